//! Where the camera sits on the vehicle.

use nalgebra::{IsometryMatrix3, Matrix3, Rotation3, Translation3, Vector3};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::check_range;

/// The `[mount]` table: the camera's place in the vehicle's axes, and its turns as ROS counts them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(from = "Table", into = "Table")]
pub struct Mount {
    /// Height above the ground.
    pub height_m: f64,
    /// Positive looks down. Driving refines it, and the yaw.
    pub pitch_deg: f64,
    /// Whether `pitch_deg` is not given. There is then no range until the picture has shown it.
    pub finds_pitch: bool,
    /// Positive lowers the camera's right side.
    pub roll_deg: f64,
    /// Positive looks left.
    pub yaw_deg: f64,
    /// Ahead of the vehicle's origin.
    pub forward_m: f64,
    /// Left of the vehicle's middle.
    pub left_m: f64,
}

/// A mount as the settings file has it.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Table {
    height_m: f64,
    pitch_deg: Option<f64>,
    #[serde(default)]
    roll_deg: f64,
    #[serde(default)]
    yaw_deg: f64,
    #[serde(default)]
    forward_m: f64,
    #[serde(default)]
    left_m: f64,
}

impl From<Table> for Mount {
    fn from(Table { height_m, pitch_deg, roll_deg, yaw_deg, forward_m, left_m }: Table) -> Self {
        let (pitch_deg, finds_pitch) = (pitch_deg.unwrap_or_default(), pitch_deg.is_none());
        Self { height_m, pitch_deg, finds_pitch, roll_deg, yaw_deg, forward_m, left_m }
    }
}

impl From<Mount> for Table {
    fn from(Mount { height_m, pitch_deg, finds_pitch, roll_deg, yaw_deg, forward_m, left_m }: Mount) -> Self {
        Self { height_m, pitch_deg: (!finds_pitch).then_some(pitch_deg), roll_deg, yaw_deg, forward_m, left_m }
    }
}

/// The optical axes of a camera that looks straight ahead.
pub(super) fn level_from_optical() -> Rotation3<f64> {
    Rotation3::from_matrix_unchecked(Matrix3::new(0.0, 0.0, 1.0, -1.0, 0.0, 0.0, 0.0, -1.0, 0.0))
}

impl Mount {
    /// The camera's pose.
    pub fn vehicle_from_optical(&self) -> IsometryMatrix3<f64> {
        let [roll, pitch, yaw] = [self.roll_deg, self.pitch_deg, self.yaw_deg].map(f64::to_radians);
        let place = Translation3::new(self.forward_m, self.left_m, self.height_m);
        IsometryMatrix3::from_parts(place, Rotation3::from_euler_angles(roll, pitch, yaw) * level_from_optical())
    }

    /// The mount that has this pose.
    pub fn from_pose(vehicle_from_optical: &IsometryMatrix3<f64>) -> Self {
        let (roll, pitch, yaw) = (vehicle_from_optical.rotation * level_from_optical().inverse()).euler_angles();
        let ([roll_deg, pitch_deg, yaw_deg], place) =
            ([roll, pitch, yaw].map(f64::to_degrees), vehicle_from_optical.translation);
        Self {
            height_m: place.z,
            pitch_deg,
            finds_pitch: false,
            roll_deg,
            yaw_deg,
            forward_m: place.x,
            left_m: place.y,
        }
    }

    /// This mount, pitched and rolled so that two rays in the optical axes, left one first, lie on the horizon.
    #[must_use]
    pub fn levelled_to(self, left: &Vector3<f64>, right: &Vector3<f64>) -> Self {
        let up = level_from_optical() * right.cross(left).normalize();
        Self {
            pitch_deg: -up.x.asin().to_degrees(),
            roll_deg: up.y.atan2(up.z).to_degrees(),
            finds_pitch: false,
            ..self
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        check_range("mount.height_m", self.height_m, 0.03..=10.0)?;
        check_range("mount.pitch_deg", self.pitch_deg, -30.0..=80.0)?;
        check_range("mount.roll_deg", self.roll_deg, -45.0..=45.0)?;
        check_range("mount.yaw_deg", self.yaw_deg, -45.0..=45.0)?;
        check_range("mount.forward_m", self.forward_m, -20.0..=20.0)?;
        check_range("mount.left_m", self.left_m, -5.0..=5.0)
    }
}
