//! The vehicle's size and steering, and the ground that it sweeps along a curve.

use fearless_simd::prelude::*;
use nalgebra::{Point2, Vector2};

use super::curve::{Curve, STATIONS, Stations};
use crate::geometry::Rig;
use crate::ground::survey::Strip;
use crate::ground::verdicts::{Verdict, Verdicts};
use crate::vector::{LANES, Lanes};

/// The margin to the road's edge grows over this many widths of the view, so that a vehicle that is within it can get out.
const EASING_WIDTHS: f64 = 3.0;
const LINES_PER_WIDTH: f64 = 8.0;

pub(super) struct Body {
    pub width_m: f64,
    pub margin_m: f64,
    pub front_m: f64,
    /// Where the view begins, or the front if that is further on. The margin has had its say on what is nearer.
    pub view_from_m: f64,
    pub most_curvature_per_m: f64,
    /// The step in which the ground beside the path is looked at.
    pub line_m: f64,
}

impl Body {
    pub fn new(rig: &Rig, cell_m: f64) -> Self {
        let (width_m, margin_m) = (rig.vehicle.width_m, rig.vehicle.margin_m());
        Self {
            width_m,
            margin_m,
            front_m: rig.front_m(),
            view_from_m: rig.front_m(),
            most_curvature_per_m: rig.vehicle.most_curvature_per_m(),
            line_m: (width_m / LINES_PER_WIDTH).max(cell_m / 2.0),
        }
    }

    /// From 0 where the view begins to 1 where the whole margin is needed.
    pub fn eased(&self, along_m: f64) -> f64 {
        ((along_m - self.view_from_m) / (EASING_WIDTHS * self.width_m)).clamp(0.0, 1.0)
    }

    pub fn half_width_m(&self, along_m: f64) -> f64 {
        self.width_m / 2.0 + self.margin_m * self.eased(along_m)
    }
}

/// All that the body passes over, with its margin.
pub(super) struct Sweep<'a> {
    body: &'a Body,
    stations: &'a Stations,
    end_m: f64,
    width_m: f64,
    sections: [(Point2<f64>, Vector2<f64>); STATIONS],
}

impl<'a> Sweep<'a> {
    pub fn new(body: &'a Body, curve: &Curve<'a>) -> Self {
        let (swings_m, stations) = (curve.swings_m(body.front_m), curve.stations);
        let width_at = |station: usize| 2.0 * body.half_width_m(stations.along_m[station]) + swings_m[station].abs();
        let width_m = (0..curve.count).map(width_at).fold(body.width_m, f64::max);
        let sections = std::array::from_fn(|station| {
            let left = curve.lefts[station];
            (curve.points_m[station] + left * swings_m[station] / 2.0, left * width_at(station) / width_m)
        });
        Self { body, stations, end_m: stations.along_m[curve.count - 1], width_m, sections }
    }

    /// The way from the front to the first obstacle within the whole margin, in the stretch where that is eased.
    /// The map places nothing finely enough to pass it closer. `foot_m` is the camera's.
    #[inline(always)]
    pub fn near_obstacle_m<S: Simd>(&self, simd: S, verdicts: &Verdicts, foot_m: Vector2<f64>) -> Option<f64> {
        let (body, lines) = (self.body, Lanes::from_fn(simd, |lane| lane as f32 / (LANES - 1) as f32 - 0.5));
        let mut way_m = 0.0;
        while body.eased(body.front_m + way_m) < 1.0 && body.front_m + way_m < self.end_m {
            let (middle, left) = self.across(body.front_m + way_m);
            let missing_m = 2.0 * body.margin_m * (1.0 - body.eased(body.front_m + way_m));
            let span = (left * self.width_m + left.normalize() * missing_m).cast::<f32>();
            let middle = (middle.coords - foot_m).cast::<f32>();
            let across = verdicts.bytes_at(lines.mul_add(span.x, middle.x), lines.mul_add(span.y, middle.y));
            if across.contains(&(Verdict::Obstacle as u8)) || across.contains(&(Verdict::Remembered as u8)) {
                return Some(way_m);
            }
            way_m += body.line_m / 2.0;
        }
        None
    }
}

impl Strip for Sweep<'_> {
    fn span_m(&self) -> [f64; 2] {
        [self.body.front_m, self.end_m]
    }

    fn width_m(&self) -> f64 {
        self.width_m
    }

    #[inline(always)]
    fn across(&self, along_m: f64) -> (Point2<f64>, Vector2<f64>) {
        let (before, share) = self.stations.locate(along_m);
        let [(from, from_left), (to, to_left)] = [self.sections[before], self.sections[before + 1]];
        (from.lerp(&to, share), from_left.lerp(&to_left, share.max(0.0)))
    }
}
