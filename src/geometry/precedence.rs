//! Which camera counts, where both the settings and the source describe one.

use super::camera::Intrinsics;
use super::settings::CalibrationSettings;
#[cfg(any(feature = "ros2", feature = "program"))]
use crate::{Result, frame::Raster};

impl CalibrationSettings {
    /// The source's camera, if it counts: the settings' own comes first, for the model and every output.
    pub(crate) fn accept_source_camera(&self, offered: Option<Intrinsics>) -> Option<Intrinsics> {
        offered.filter(|_| !self.is_given())
    }

    /// The camera that counts, for upright frames of this raster.
    #[cfg(any(feature = "ros2", feature = "program"))]
    pub(crate) fn camera_for(&self, raster: Raster, offered: Option<Intrinsics>) -> Result<Option<Intrinsics>> {
        match self.accept_source_camera(offered) {
            Some(camera) => camera.scaled_to(raster).map(Some),
            None => self.is_given().then(|| self.intrinsics(raster)).transpose(),
        }
    }
}
