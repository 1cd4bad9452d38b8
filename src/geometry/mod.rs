//! From pixels to metres: the camera, its mount, and the flat ground before it.
//!
//! | Axes | Origin | x | y | z |
//! |---|---|---|---|---|
//! | vehicle | on the ground | forward | left | up |
//! | optical | the camera | right | down | forward |
//! | pixel | the middle of the upright picture's top left pixel | right | down | |
//!
//! A transform named `a_from_b` takes a point in the axes `b` to the axes `a`.

mod camera;
mod corridor;
mod file;
mod ground;
mod lens;
mod mount;
mod path;
mod precedence;
mod rig;
mod settings;
mod view;

pub use camera::Intrinsics;
pub use corridor::{Clearance, Corridor, LimitedBy};
pub use file::{CalibrationFile, read_calibration, write_ros_yaml};
pub use ground::{Cell, Ground, Motion, Ray, Reach};
pub use lens::{Lens, LensKind};
pub use mount::Mount;
pub use path::{Keep, Lean, Path};
pub use rig::Rig;
pub use settings::{CalibrationSettings, GroundSettings, VehicleSettings};
pub use view::View;
