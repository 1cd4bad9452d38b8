//! The line that the vehicle can drive, and what a user may ask of it.

use nalgebra::Point2;
use serde::{Deserialize, Serialize};

/// A line over the road for the vehicle's origin, with room for its width and its margin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Path {
    /// At even steps, from the origin to where the vehicle's front will be at the end.
    pub points_m: [Point2<f64>; Self::POINTS],
    /// How far the vehicle may go along it.
    pub range_m: f64,
    /// The curvature to steer now: one over the radius, positive to the left.
    pub steer_curvature_per_m: f64,
}

impl Path {
    /// The number of its points.
    pub const POINTS: usize = 24;
}

/// Where across the road the path runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Keep {
    /// As far from the nearer edge as the vehicle was found to be.
    #[default]
    Place,
    /// Along the left edge.
    Left,
    /// Half-way between the edges.
    Middle,
    /// Along the right edge.
    Right,
}

/// Which way the path goes where there are two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lean {
    /// The left one.
    Left = 1,
    /// The one that is nearer to where it was heading.
    #[default]
    None = 0,
    /// The right one.
    Right = -1,
}

impl Lean {
    pub(crate) fn of_sign(sign: i8) -> Self {
        [Self::Right, Self::None, Self::Left][(sign.signum() + 1) as usize]
    }
}
