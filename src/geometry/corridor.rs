//! How far a corridor of the vehicle's width is clear.

use nalgebra::{Point2, Vector2};

/// The lines along the corridor are at most this far apart, so that a post between two of them is rare.
const LINE_SPACING_M: f64 = 0.1;
const LINES: std::ops::RangeInclusive<usize> = 9..=64;
/// Each step along the corridor is this share of the distance from the camera.
const STEP_SHARE: f64 = 0.015;

/// How far the vehicle may go, and how fast.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Clearance {
    /// From the vehicle's front, along the corridor, to the first ground that is not seen to be road.
    pub range_m: f64,
    /// The speed from which the vehicle stops within that.
    pub speed_limit_mps: f64,
    /// The corridor that was measured.
    pub corridor: Corridor,
}

impl Clearance {
    pub(crate) fn stop(&mut self) {
        (self.range_m, self.speed_limit_mps) = (0.0, 0.0);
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

    /// The clear range. `look` says whether a point is road, or `None` if it is not in view.
    ///
    /// The ground between the vehicle and the picture's edge is never seen. Each line counts as clear there if the
    /// first ground that it shows is road; if that is not, the obstacle may be anywhere nearer.
    pub(super) fn clear_range_m(
        &self,
        foot: &Point2<f64>,
        near_m: f64,
        far_m: f64,
        look: impl Fn(&Point2<f64>) -> Option<bool>,
    ) -> f64 {
        let lines = ((self.width_m / LINE_SPACING_M).ceil() as usize + 1).clamp(*LINES.start(), *LINES.end());
        // Past a quarter turn the corridor no longer leads away.
        let end_m = (foot.x + far_m).min(std::f64::consts::FRAC_PI_2 / self.curvature_per_m.abs());
        let (all, mut seen) = (u64::MAX >> (64 - lines), 0u64);
        let (mut along_m, mut clear_m) = ((foot.x + near_m).max(self.front_m), self.front_m);
        'walk: while along_m <= end_m {
            let (middle, left) = self.section(along_m);
            for line in 0..lines {
                let offset_m = self.width_m * (line as f64 / (lines - 1) as f64 - 0.5);
                match (look(&(middle + left * offset_m)), seen >> line & 1 == 1) {
                    (Some(true), _) => seen |= 1 << line,
                    (None, false) => {}
                    (_, true) => break 'walk,
                    (Some(false), false) => return 0.0,
                }
            }
            clear_m = along_m;
            along_m += STEP_SHARE * (along_m - foot.x).max(near_m);
        }
        if seen == all { clear_m - self.front_m } else { 0.0 }
    }
}
