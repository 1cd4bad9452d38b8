//! The figures that the page shows beside the state, for the node and for a preview.

use serde::Serialize;

use crate::geometry::{Clearance, LimitedBy, Path};

#[derive(Serialize)]
pub(super) struct Metres {
    clear_range_m: Option<f64>,
    speed_limit_mps: Option<f64>,
    limited_by: Option<LimitedBy>,
    path_range_m: Option<f64>,
    steer_curvature_per_m: Option<f64>,
}

impl Metres {
    pub fn new(clearance: Option<Clearance>, path: Option<Path>) -> Self {
        Self {
            clear_range_m: clearance.and_then(|clearance| clearance.reported_range_m()),
            speed_limit_mps: clearance.map(|clearance| clearance.speed_limit_mps),
            limited_by: clearance.map(|clearance| clearance.limited_by),
            path_range_m: path.map(|path| path.range_m),
            steer_curvature_per_m: path.map(|path| path.steer_curvature_per_m),
        }
    }
}
