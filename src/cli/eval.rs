//! `roadseg eval`

use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;

use super::legend::LegendArgs;
use super::outputs::{Outputs, Request, save_picture};
use super::{Exit, SettingsArgs, terminal};
use crate::train::{Figures, LabelledSet, Mistake, evaluate};
use crate::{Result, RoadModel};

/// Score the model on labelled frames
#[derive(Args)]
#[command(
    after_help = "A label is an image with 255 or 1 on road and 0 elsewhere; 64 marks a person or vehicle, and 128 what does not count. Other values need --road-value.

Examples:
  roadseg eval farm forest --stills --worst mistakes
  roadseg eval drive --fps 15 --json"
)]
pub(super) struct EvalArgs {
    /// Folders that each hold frames/ and labels/, or pictures with LabelMe's or COCO's JSON
    #[arg(value_name = "SET", required = true)]
    sets: Vec<PathBuf>,
    /// Treat each frame as unrelated to the last
    #[arg(long)]
    stills: bool,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    /// Folder for pictures of each set's worst frames: missed road is blue, false road red
    #[arg(long, value_name = "DIR")]
    worst: Option<PathBuf>,
    /// How many of the worst frames to keep for each set
    #[arg(long, value_name = "N", default_value_t = 12, requires = "worst")]
    worst_count: u16,
    /// Replace the pictures of an earlier run
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    settings: SettingsArgs,
    #[command(flatten)]
    legend: LegendArgs,
}

#[derive(Serialize)]
struct Row {
    set: String,
    #[serde(flatten)]
    figures: Figures,
}

#[derive(Serialize)]
struct Results {
    sets: Vec<Row>,
    mean_iou: f64,
}

pub(super) fn run(arguments: &EvalArgs) -> Result<Exit> {
    let settings = arguments.settings.load()?;
    let mut model = RoadModel::new(&settings.mounted_model()?)?;
    let sets = arguments.legend.open(&arguments.sets, &settings.source)?;
    let folders: Vec<_> = sets
        .iter()
        .enumerate()
        .map(|(index, set)| Some(arguments.worst.as_ref()?.join(folder_name(index, set))))
        .collect();
    let requests = sets.iter().zip(folders.iter().flatten());
    let requests = requests.map(|(set, folder)| Request::pictures("--worst", folder, set.frames()));
    let inputs = sets.iter().flat_map(LabelledSet::files).chain(settings.files());
    let outputs = Outputs::claim(&requests.collect::<Result<Vec<_>>>()?, inputs, arguments.overwrite)?;

    let fps = (!arguments.stills).then(|| settings.source.fps());
    let (mut rows, mut worst) = (Vec::new(), Vec::new());
    for (set, folder) in sets.iter().zip(&folders) {
        let evaluation = evaluate(&mut model, set, fps, folder.as_ref().map_or(0, |_| arguments.worst_count.into()))?;
        worst.extend(folder.as_ref().map(|folder| (folder, set, evaluation.worst)));
        rows.push(Row { set: set.path.display().to_string(), figures: evaluation.figures });
    }
    outputs.earlier.remove()?;
    worst.iter().try_for_each(|(folder, set, mistakes)| save_mistakes(folder, set, mistakes))?;
    outputs.keep();
    let ious: Vec<f64> = rows.iter().filter_map(|row| row.figures.iou).collect();
    let results = Results { mean_iou: ious.iter().sum::<f64>() / ious.len() as f64, sets: rows };
    terminal::print(&if arguments.json {
        serde_json::to_string(&results).expect("plain data")
    } else {
        results.table()
    })?;
    Ok(Exit::Done)
}

/// Numbered, because sets in different places may share a name.
fn folder_name(index: usize, set: &LabelledSet) -> String {
    format!("{}-{}", index + 1, set.path.file_name().unwrap_or("set".as_ref()).display())
}

fn save_mistakes(folder: &Path, set: &LabelledSet, mistakes: &[Mistake]) -> Result<()> {
    mistakes.iter().try_for_each(|mistake| {
        let name = set.frames().nth(mistake.index).and_then(|frame| frame.file_name()).unwrap_or_default();
        save_picture(&folder.join(name).with_extension("png"), &mistake.picture)
    })
}

impl Results {
    fn table(&self) -> String {
        let names =
            ["frames", "iou", "far", "leak", "own", "lost", "flicker", "precision", "recall", "max_f", "calib_err"];
        let mut lines = vec![names.map(|name| format!("{name:>10}")).concat() + "  set"];
        for Row { set, figures: f } in &self.sets {
            let values =
                [f.iou, f.far, f.leak, f.own, f.lost, f.flicker, f.precision, f.recall, f.max_f, f.calibration_error];
            let cells = values.map(|value| value.map_or(format!("{:>10}", "-"), |value| format!("{value:>10.3}")));
            lines.push(format!("{:>10}{}  {set}", f.frames, cells.concat()));
        }
        if self.sets.len() > 1 {
            lines.push(format!("{:>10}{:>10.3}", "mean", self.mean_iou));
        }
        lines.join("\n")
    }
}
