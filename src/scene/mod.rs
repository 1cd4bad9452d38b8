//! Drives rendered in code, with true labels and a known camera: the demo, the tests' ground truth and extra
//! training scenes.

mod catalogue;
mod ground;
pub(crate) mod noise;
mod render;
mod things;
pub(crate) mod town;
pub(crate) mod viewpoint;

use std::ops::Range;

pub use ground::Surface;
pub use things::{Shape, Thing};

use crate::geometry::Mount;

/// Red, green and blue, from 0 to 255.
pub type Rgb = [f32; 3];

/// A pinhole camera that looks along the road, with square pixels and no roll.
#[derive(Clone, Copy, Debug)]
pub struct SceneCamera {
    /// Height above the ground.
    pub height_m: f32,
    /// Tilt below the horizon.
    pub pitch_deg: f32,
    /// The horizontal field of view.
    pub field_of_view_deg: f32,
}

impl SceneCamera {
    /// Its true mount.
    pub fn mount(&self) -> Mount {
        Mount { height_m: self.height_m.into(), pitch_deg: self.pitch_deg.into(), ..Mount::default() }
    }
}

/// A road on flat ground. Places are metres `along` it and `across` from its centre line, right positive.
#[derive(Clone, Debug)]
pub struct Scene {
    /// The camera on the vehicle.
    pub camera: SceneCamera,
    /// How far the centre line swings to each side.
    pub bend_m: f32,
    /// The length of one full swing.
    pub bend_length_m: f32,
    /// Half the road's width.
    pub half_width_m: f32,
    /// How far the road's edge wanders.
    pub ragged_m: f32,
    /// The road.
    pub road: Surface,
    /// A stretch of the road that has another surface.
    pub change: Option<(Range<f32>, Surface)>,
    /// The width and surface of the strip beside the road; with a smooth edge it has a kerb.
    pub shoulder: (f32, Surface),
    /// The ground beyond the shoulder.
    pub verge: Surface,
    /// The share of light that a shadow takes.
    pub shade: f32,
    /// The sky overhead.
    pub sky: Rgb,
    /// The wooded hills on the horizon.
    pub hills: Rgb,
    /// Trees, bushes, walls and vehicles.
    pub things: Vec<Thing>,
    /// Where the vehicle drives, across the road.
    pub lane_m: f32,
    /// The middle of a 70 m swerve into the other lane, along the road.
    pub swerve_at_m: Option<f32>,
    /// Moves every texture, so that scenes differ in detail.
    pub texture_offset: f32,
}

fn mix(from: Rgb, to: Rgb, share: f32) -> Rgb {
    [0, 1, 2].map(|channel| from[channel] + (to[channel] - from[channel]) * share)
}

fn lit(colour: Rgb, light: f32) -> Rgb {
    colour.map(|channel| channel * light)
}

/// Rises from 0 to 1 over `width` around zero.
fn ramp(value: f32, width: f32) -> f32 {
    (value / width + 0.5).clamp(0.0, 1.0)
}
