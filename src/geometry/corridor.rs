//! How far a corridor of the vehicle's width is clear.

use std::fmt;

use nalgebra::{Point2, Vector2};
use serde::Serialize;

/// What ends the clear range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LimitedBy {
    /// A person, a vehicle or a thing.
    Obstacle,
    /// The road ends: a verge, a kerb or a wall.
    Edge,
    /// Something was seen there, and has not been seen to go.
    Memory,
    /// The nearest ground in view is not road, so the obstacle may be anywhere nearer.
    NearGround,
    /// The corridor leaves the picture, or the ground that is resolved.
    View,
    /// The way has only just opened, and the range is still growing.
    Growth,
    /// The mount gives no pitch, and the picture has not yet shown it.
    NoPitch,
    /// The camera cannot see.
    Blind,
    /// The image's stamp is too old.
    Lag,
    /// The image's stamp is ahead of this computer's clock.
    Clock,
    /// There is no fresh frame.
    #[default]
    Stale,
}

impl LimitedBy {
    /// Whether the ground is known at all.
    pub fn is_measured(self) -> bool {
        !matches!(self, Self::NoPitch | Self::Blind | Self::Lag | Self::Clock | Self::Stale)
    }
}

impl fmt::Display for LimitedBy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// How far the vehicle may go, and how fast.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Clearance {
    /// From the vehicle's front, along the corridor, to the first ground that is not held to be road.
    pub range_m: f64,
    /// The speed from which the vehicle stops within that and within the path, and at which it takes their bends.
    pub speed_limit_mps: f64,
    /// Why the range is no longer.
    pub limited_by: LimitedBy,
    /// The corridor that was measured.
    pub corridor: Corridor,
}

impl Clearance {
    /// The clear part of the corridor: up its left side, and back down its right.
    pub fn outline(&self) -> impl Iterator<Item = Point2<f64>> {
        const STEPS: u8 = 12;
        let corner = |(step, side): (u8, f64)| {
            let (middle, left) =
                self.corridor.section(self.corridor.front_m + self.range_m * f64::from(step) / f64::from(STEPS));
            middle + left * side * self.corridor.width_m
        };
        (0..=STEPS).map(|step| (step, 0.5)).chain((0..=STEPS).rev().map(|step| (step, -0.5))).map(corner)
    }

    /// The range, unless there is no pitch yet to measure by.
    pub(crate) fn reported_range_m(&self) -> Option<f64> {
        (self.limited_by != LimitedBy::NoPitch).then_some(self.range_m)
    }

    pub(crate) fn stop(&mut self, cause: LimitedBy) {
        (self.range_m, self.speed_limit_mps, self.limited_by) = (0.0, 0.0, cause);
    }
}

/// The strip that the vehicle will cover: an arc through its origin.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Corridor {
    /// One over the radius; positive turns left.
    pub curvature_per_m: f64,
    /// The vehicle's width.
    pub width_m: f64,
    /// Where along the arc the vehicle's front is.
    pub front_m: f64,
}

impl Corridor {
    /// The middle of the corridor `along_m` from the origin, and the direction to its left.
    pub fn section(&self, along_m: f64) -> (Point2<f64>, Vector2<f64>) {
        if self.curvature_per_m.abs() < 1e-9 {
            return (Point2::new(along_m, 0.0), Vector2::y());
        }
        let (sin, cos) = (along_m * self.curvature_per_m).sin_cos();
        (Point2::new(sin, 1.0 - cos) / self.curvature_per_m, Vector2::new(-sin, cos))
    }
}
