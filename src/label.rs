//! The values of a label image.

/// The label of a drivable pixel.
pub const ROAD: u8 = 255;
/// The label of the camera's own vehicle, which is not road.
pub const OWN_VEHICLE: u8 = 192;
/// The label of a pixel that does not count.
pub const IGNORED: u8 = 128;
/// The label of a person or vehicle.
pub const BODY: u8 = 64;
/// The label of everything else.
pub const NOT_ROAD: u8 = 0;
