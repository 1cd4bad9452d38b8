//! The flags that say what labels mean.

use std::path::PathBuf;

use clap::Args;

use crate::Result;
use crate::source::SourceSettings;
use crate::train::{LabelValue, LabelledSet, Legend};

#[derive(Args)]
#[command(next_help_heading = "Labels")]
pub(super) struct LegendArgs {
    /// The road's grey level, palette index or colour (128,64,128 or #804080), where labels are not 0/1 or 0/255.
    /// It may be given several times
    #[arg(long, value_name = "VALUE")]
    road_value: Vec<LabelValue>,
    /// The same for people and vehicles, which it costs more to call road
    #[arg(long, value_name = "VALUE")]
    vehicle_value: Vec<LabelValue>,
    /// The same for pixels that do not count
    #[arg(long, value_name = "VALUE")]
    ignore_value: Vec<LabelValue>,
    /// The road's class in LabelMe's or COCO's JSON, if it is not named road. It may be given several times
    #[arg(long, value_name = "NAME")]
    road_class: Vec<String>,
}

impl LegendArgs {
    pub fn open(&self, folders: &[PathBuf], source: &SourceSettings) -> Result<Vec<LabelledSet>> {
        let legend = Legend {
            road: self.road_value.clone(),
            body: self.vehicle_value.clone(),
            ignored: self.ignore_value.clone(),
        };
        let open = |folder: &PathBuf| {
            let mut set = LabelledSet::open_with_classes(folder, &self.road_class)?;
            (set.legend, set.upside_down) = (legend.clone(), source.upside_down);
            Ok(set)
        };
        folders.iter().map(open).collect()
    }
}
