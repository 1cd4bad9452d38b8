//! What a mount tells the model, and what it makes of the model's mask.

use nalgebra::Point2;

use super::grid::cells::{COLUMNS, CellSet, FINE, ROWS};
use super::output::estimate::{Estimate, State};
use super::settings::Patch;
use crate::frame::Raster;
use crate::geometry::{Rig, Survey};
use crate::{Error, Result};

/// A road may climb, and a vehicle pitches; nothing higher above the horizon than this is road.
const STEEPEST_ROAD_DEG: f64 = 4.0;

/// The rig's tables for one size of frame.
pub(crate) struct GroundProjection {
    survey: Survey,
    pub patch: CellSet,
    /// The cells too far above the horizon to be road.
    pub sky: CellSet,
    /// The grid's column and row of each column and row of pixels.
    cells: [Vec<u8>; 2],
}

impl GroundProjection {
    pub fn new(rig: &Rig, raster: Raster) -> Result<Self> {
        let (survey, size) = (Survey::new(rig, raster, FINE.height())?, raster.size);
        let middle =
            |cell: usize, cells: usize, pixels: usize| (cell as f64 + 0.5) * pixels as f64 / cells as f64 - 0.5;
        let pixel = |x, y| Point2::new(middle(x, COLUMNS, size.width()), middle(y, ROWS, size.height()));
        let patch = CellSet::from_fn(|x, y| {
            survey.view.ground_at(&pixel(x, y)).is_some_and(|ground| survey.is_in_patch(&ground))
        });
        if patch.count() < Patch::LEAST_CELLS {
            return Err(Error::Usage(
                "the patch is out of view or too small; change ground.patch_range_m, or check the mount".into(),
            ));
        }
        let steepest = STEEPEST_ROAD_DEG.to_radians().sin();
        let sky = CellSet::from_fn(|x, y| survey.view.ray(&pixel(x, y)).is_some_and(|ray| ray.z > steepest));
        let cells = [(size.width(), COLUMNS), (size.height(), ROWS)]
            .map(|(pixels, cells)| (0..pixels).map(|pixel| (pixel * cells / pixels) as u8).collect());
        Ok(Self { survey, patch, sky, cells })
    }

    /// Writes the estimate's ground outputs from its mask and its state.
    pub fn survey(&mut self, estimate: &mut Estimate, curvature_per_m: f64) {
        let ground = estimate.ground.get_or_insert_default();
        if estimate.state == State::Blind {
            return self.survey.clear(ground);
        }
        // The mask gives the vehicle a wide berth, which is no edge of the road.
        let (hidden, [columns, rows]) = (estimate.own_vehicle.dilated().dilated(), &self.cells);
        let width = columns.len() as u32;
        let is_hidden = |pixel: usize| {
            hidden
                .contains(columns[(pixel as u32 % width) as usize].into(), rows[(pixel as u32 / width) as usize].into())
        };
        self.survey.measure(&estimate.mask, is_hidden, curvature_per_m, ground);
        if estimate.state != State::Tracking {
            ground.clearance.stop();
        }
    }
}
