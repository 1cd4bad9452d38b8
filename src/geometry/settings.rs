//! The `[calibration]`, `[vehicle]` and `[ground]` tables of the settings file.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::lens::LensKind;
use super::path::Keep;
use crate::error::check_range;
use crate::frame::Size;
use crate::{Error, Result};

/// Where the camera's geometry comes from: a file, or just a field of view.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct CalibrationSettings {
    /// A ROS, OpenCV, Kalibr or KITTI file. Its path starts at the settings file.
    pub file: Option<PathBuf>,
    /// Which camera, where the file holds several.
    pub camera: Option<String>,
    /// The lens model, where the file does not say.
    pub lens: Option<LensKind>,
    /// The size that it was calibrated at, where the file does not say.
    pub size_px: Option<Size>,
    /// Instead of a file: the horizontal field of view of a lens with no distortion.
    pub field_of_view_deg: Option<f64>,
}

/// The vehicle's width, steering and brakes.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct VehicleSettings {
    /// The width of the corridor that must be clear.
    pub width_m: f64,
    /// How far ahead of the origin the vehicle's front is; ranges count from there. If not given, at the camera.
    pub front_m: Option<f64>,
    /// The braking that it can rely on, on its worst surface.
    pub deceleration_mps2: f64,
    /// The time from a frame's capture to full braking.
    pub reaction_time_s: f64,
    /// The speed limit when the way is clear.
    pub top_speed_mps: f64,
    /// The sideways acceleration that the speed limit allows in a bend.
    pub sideways_acceleration_mps2: f64,
    /// The least radius on which its origin turns; 0 if it turns on the spot. If not given, three times its width.
    pub turning_radius_m: Option<f64>,
    /// The least gap that the path leaves to each side and at its end. If not given, a tenth of the width.
    pub margin_m: Option<f64>,
    /// Where across the road the path runs.
    pub keep: Keep,
}

impl Default for VehicleSettings {
    fn default() -> Self {
        Self {
            width_m: 1.8,
            front_m: None,
            deceleration_mps2: 2.0,
            reaction_time_s: 0.5,
            top_speed_mps: 10.0,
            sideways_acceleration_mps2: 2.0,
            turning_radius_m: None,
            margin_m: None,
            keep: Keep::Place,
        }
    }
}

/// The top-down grid, and the training patch in metres ahead of the camera.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct GroundSettings {
    /// The side of a cell. Smaller shows more, and the time grows with the number of cells.
    pub cell_m: f64,
    /// How far ahead of the camera the grid and every range reach, at most.
    pub length_m: f64,
    /// How wide the grid is.
    pub width_m: f64,
    /// The near and far ends of the patch. If not given, it starts a little beyond the nearest ground in view.
    pub patch_range_m: Option<[f64; 2]>,
    /// The width of the patch. If not given, the vehicle's, or the camera's height if that is less.
    pub patch_width_m: Option<f64>,
}

impl Default for GroundSettings {
    fn default() -> Self {
        Self { cell_m: 0.25, length_m: 50.0, width_m: 24.0, patch_range_m: None, patch_width_m: None }
    }
}

impl GroundSettings {
    const MOST_CELLS: f64 = 1e6;

    pub(crate) fn check(&self) -> Result<()> {
        check_range("ground.cell_m", self.cell_m, 0.005..=5.0)?;
        check_range("ground.length_m", self.length_m, self.cell_m..=500.0)?;
        check_range("ground.width_m", self.width_m, self.cell_m..=500.0)?;
        let cells = (self.length_m * self.width_m / self.cell_m.powi(2)).round();
        check_range(
            "the number of cells (ground.length_m by ground.width_m, in ground.cell_m)",
            cells,
            1.0..=Self::MOST_CELLS,
        )?;
        if let Some([near, far]) = self.patch_range_m {
            check_range("the near end of ground.patch_range_m", near, 0.0..=100.0)?;
            check_range("the far end of ground.patch_range_m", far, near..=100.0)?;
        }
        self.patch_width_m.map_or(Ok(()), |width| check_range("ground.patch_width_m", width, 0.01..=20.0))
    }
}

impl VehicleSettings {
    pub(crate) fn check(&self) -> Result<()> {
        check_range("vehicle.width_m", self.width_m, 0.05..=10.0)?;
        self.front_m.map_or(Ok(()), |front| check_range("vehicle.front_m", front, -20.0..=20.0))?;
        check_range("vehicle.deceleration_mps2", self.deceleration_mps2, 0.01..=15.0)?;
        check_range("vehicle.reaction_time_s", self.reaction_time_s, 0.0..=10.0)?;
        check_range("vehicle.sideways_acceleration_mps2", self.sideways_acceleration_mps2, 0.01..=15.0)?;
        self.turning_radius_m.map_or(Ok(()), |radius| check_range("vehicle.turning_radius_m", radius, 0.0..=100.0))?;
        check_range("vehicle.margin_m", self.margin_m(), 0.0..=2.0 * self.width_m)?;
        check_range("vehicle.top_speed_mps", self.top_speed_mps, 0.01..=100.0)
    }

    /// The speed from which it stops within `range_m`; 0 if a value is not a number.
    pub fn speed_limit_mps(&self, range_m: f64) -> f64 {
        self.slowing_from_mps(range_m, 0.0)
    }

    /// The speed from which it slows in time for a bend that is `range_m` ahead.
    pub(crate) fn bend_limit_mps(&self, range_m: f64, curvature_per_m: f64) -> f64 {
        let in_bend_mps = (self.sideways_acceleration_mps2 / curvature_per_m.abs()).sqrt().min(self.top_speed_mps);
        self.slowing_from_mps(range_m, in_bend_mps).max(in_bend_mps)
    }

    fn slowing_from_mps(&self, range_m: f64, end_mps: f64) -> f64 {
        let lost = self.deceleration_mps2 * self.reaction_time_s;
        let squared = lost * lost + end_mps * end_mps + 2.0 * self.deceleration_mps2 * range_m;
        (squared.sqrt() - lost).max(0.0).min(self.top_speed_mps.max(0.0))
    }

    pub(crate) fn margin_m(&self) -> f64 {
        self.margin_m.unwrap_or(self.width_m / 10.0)
    }

    /// One that turns on the spot drives no tighter than about one of its wheels.
    pub(crate) fn most_curvature_per_m(&self) -> f64 {
        self.turning_radius_m.unwrap_or(3.0 * self.width_m).max(self.width_m / 2.0).recip()
    }
}

impl CalibrationSettings {
    pub(crate) fn check(&self) -> Result<()> {
        if self.file.is_some() && self.field_of_view_deg.is_some() {
            return Err(Error::Usage(
                "calibration.file and calibration.field_of_view_deg are both given; keep one".into(),
            ));
        }
        self.field_of_view_deg.map_or(Ok(()), |angle| check_range("calibration.field_of_view_deg", angle, 10.0..=150.0))
    }
}
