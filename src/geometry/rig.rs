//! The settings and the calibration file, put together.

use super::camera::Intrinsics;
use super::file::read_calibration;
use super::mount::Mount;
use super::settings::{CalibrationSettings, GroundSettings, VehicleSettings};
use super::view::View;
use crate::frame::Raster;
use crate::{Error, Result};

impl CalibrationSettings {
    /// Whether they give a camera at all.
    pub fn is_given(&self) -> bool {
        self.file.is_some() || self.field_of_view_deg.is_some()
    }

    /// The camera for upright frames of this raster.
    pub fn intrinsics(&self, raster: impl Into<Raster>) -> Result<Intrinsics> {
        match (&self.file, self.field_of_view_deg) {
            (Some(path), _) => read_calibration(path, self)?.intrinsics.scaled_to(raster),
            (None, Some(angle)) => Intrinsics::from_field_of_view(raster, angle),
            (None, None) => Err(missing_camera()),
        }
    }
}

fn missing_camera() -> Error {
    Error::Usage("a mount needs the camera too: give --calibration FILE, or calibration.field_of_view_deg".into())
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Optics {
    Calibrated(Intrinsics),
    FieldOfView(f64),
}

/// All that it takes to turn masks into metres.
#[derive(Clone, Debug, PartialEq)]
pub struct Rig {
    optics: Optics,
    /// Where the camera sits.
    pub mount: Mount,
    /// The vehicle.
    pub vehicle: VehicleSettings,
    /// The grid and the patch.
    pub ground: GroundSettings,
}

impl Rig {
    /// Reads the calibration file, if there is one. With no mount, here or in that file, there is no rig.
    pub fn assemble(
        calibration: &CalibrationSettings,
        mount: Option<Mount>,
        vehicle: &VehicleSettings,
        ground: &GroundSettings,
    ) -> Result<Option<Self>> {
        let file = calibration.file.as_ref().map(|path| read_calibration(path, calibration)).transpose()?;
        let Some(mount) = mount.or(file.as_ref().and_then(|file| file.mount)) else { return Ok(None) };
        let optics = file
            .map(|file| Optics::Calibrated(file.intrinsics))
            .or(calibration.field_of_view_deg.map(Optics::FieldOfView));
        calibration.check()?;
        let rig = Self {
            optics: optics.ok_or_else(missing_camera)?,
            mount,
            vehicle: vehicle.clone(),
            ground: ground.clone(),
        };
        rig.check().map(|()| Some(rig))
    }

    /// A rig whose camera comes from elsewhere than the settings.
    pub fn with_camera(camera: Intrinsics, mount: Mount, vehicle: &VehicleSettings, ground: &GroundSettings) -> Self {
        Self { optics: Optics::Calibrated(camera), mount, vehicle: vehicle.clone(), ground: ground.clone() }
    }

    /// Refuses an impossible value by its key, as in a settings file.
    pub fn check(&self) -> Result<()> {
        self.mount.check().and(self.vehicle.check()).and(self.ground.check())
    }

    /// The view for upright frames of this raster. Every table of the ground starts here, so the rig is checked.
    pub fn view(&self, raster: impl Into<Raster>) -> Result<View> {
        self.check()?;
        let camera = match self.optics {
            Optics::Calibrated(camera) => camera.scaled_to(raster),
            Optics::FieldOfView(angle) => Intrinsics::from_field_of_view(raster, angle),
        };
        Ok(View::new(camera?, &self.mount))
    }

    pub(crate) fn front_m(&self) -> f64 {
        self.vehicle.front_m.unwrap_or(self.mount.forward_m)
    }
}
