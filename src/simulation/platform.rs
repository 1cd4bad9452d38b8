//! The two simulated vehicles, as their owners would describe them.

use crate::geometry::{CalibrationSettings, GroundSettings, Mount, VehicleSettings};
use crate::scene::SceneCamera;
use crate::settings::Settings;

/// A simulated vehicle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    /// 1.8 m wide, at up to 12 m/s, with a camera behind its windscreen.
    Car,
    /// 0.45 m wide, at up to 1.5 m/s. It turns on the spot.
    Rover,
}

impl Platform {
    /// Puts its camera, mount, vehicle and grid into the settings.
    pub fn describe(self, settings: &mut Settings) {
        let (camera, usual) =
            (self.camera(), VehicleSettings { keep: settings.vehicle.keep, ..VehicleSettings::default() });
        settings.calibration =
            CalibrationSettings { field_of_view_deg: Some(camera.field_of_view_deg.into()), ..Default::default() };
        settings.mount = Some(Mount { forward_m: self.camera_forward_m().into(), ..camera.mount() });
        (settings.vehicle, settings.ground) = match self {
            Self::Car => (
                VehicleSettings {
                    front_m: Some(3.6),
                    deceleration_mps2: 3.0,
                    top_speed_mps: 12.0,
                    turning_radius_m: Some(5.5),
                    ..usual
                },
                GroundSettings::default(),
            ),
            Self::Rover => (
                VehicleSettings {
                    width_m: 0.45,
                    front_m: Some(0.3),
                    deceleration_mps2: 1.0,
                    reaction_time_s: 0.4,
                    top_speed_mps: 1.5,
                    turning_radius_m: Some(0.0),
                    margin_m: Some(0.1),
                    ..usual
                },
                GroundSettings { cell_m: 0.05, length_m: 8.0, width_m: 5.0, ..GroundSettings::default() },
            ),
        };
    }

    pub(super) fn camera(self) -> SceneCamera {
        match self {
            Self::Car => SceneCamera { height_m: 1.4, pitch_deg: 5.0, field_of_view_deg: 75.0 },
            Self::Rover => SceneCamera { height_m: 0.35, pitch_deg: 10.0, field_of_view_deg: 80.0 },
        }
    }

    pub(super) fn camera_forward_m(self) -> f32 {
        if self == Self::Car { 1.9 } else { 0.2 }
    }

    /// How far its body reaches behind its origin.
    pub(super) fn rear_m(self) -> f32 {
        if self == Self::Car { 0.9 } else { 0.25 }
    }

    /// What its curvature can change by in a second.
    pub(super) fn steering_rate(self) -> f32 {
        if self == Self::Car { 0.12 } else { 2.0 }
    }

    /// The size of its world, beside a car's.
    pub(super) fn world_scale(self) -> f32 {
        if self == Self::Car { 1.0 } else { 0.25 }
    }
}
