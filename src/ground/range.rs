//! The arc that the vehicle is on, and how quickly the clear range may grow.

use crate::geometry::{LimitedBy, Motion};

/// Yaw rate and speed are averaged over this time for the arc.
const ARC_MEMORY_S: f64 = 0.25;
/// Slower than this many camera heights a second, the arc is kept as it was.
const LEAST_SPEED: f64 = 0.5;
/// A driver who keeps a lane turns this fast, to and fro. It is no arc.
const WEAVE_DPS: f64 = 1.0;
/// No vehicle that goes forwards turns within this many camera heights.
const LEAST_RADIUS: f64 = 2.0;

/// In a second the range may gain so many camera heights, and so many times itself.
struct Growth {
    heights: f64,
    times: f64,
}

const WITH_MOTION: Growth = Growth { heights: 25.0, times: 4.0 };
const WITHOUT_MOTION: Growth = Growth { heights: 2.5, times: 0.7 };
/// With no motion known, the range grows again from most of a fall that has lasted this long.
const LASTING_S: f64 = 0.08;

#[derive(Default)]
pub(super) struct Steering {
    yaw_rate_dps: f64,
    curvature_per_m: f64,
}

impl Steering {
    /// One over the radius, positive to the left. With no motion known it slowly straightens.
    pub fn follow(&mut self, motion: &Motion, height_m: f64, elapsed_s: f64) -> f64 {
        let step = 1.0 - (-elapsed_s / ARC_MEMORY_S).exp();
        match motion.speed_mps.zip(motion.yaw_rate_dps) {
            Some((speed_mps, _)) if speed_mps.abs() < LEAST_SPEED * height_m => {}
            Some((speed_mps, yaw_rate_dps)) => {
                self.yaw_rate_dps += step * (yaw_rate_dps - self.yaw_rate_dps);
                let share = 1.0 - (WEAVE_DPS / self.yaw_rate_dps).powi(2).min(1.0);
                let most = (LEAST_RADIUS * height_m).recip();
                self.curvature_per_m = (share * self.yaw_rate_dps.to_radians() / speed_mps).clamp(-most, most);
            }
            None => {
                (self.yaw_rate_dps, self.curvature_per_m) =
                    (self.yaw_rate_dps * (1.0 - step / 4.0), self.curvature_per_m * (1.0 - step / 4.0))
            }
        }
        self.curvature_per_m
    }
}

/// The range falls at once, but a way that opens must stay open for a while.
#[derive(Default)]
pub(super) struct Reopening {
    last_m: Option<f64>,
    /// The range as far as its falls have lasted. With no motion known, it stands for what may have left the view.
    lasting_m: Option<f64>,
}

impl Reopening {
    pub fn limit(
        &mut self,
        measured: (f64, LimitedBy),
        knows_motion: bool,
        height_m: f64,
        elapsed_s: f64,
    ) -> (f64, LimitedBy) {
        let grown = |last_m: Option<f64>, Growth { heights, times }| {
            last_m.map_or(f64::INFINITY, |last_m| last_m + (heights * height_m + times * last_m) * elapsed_s)
        };
        let lasting_m = if knows_motion { f64::INFINITY } else { grown(self.lasting_m, WITHOUT_MOTION) };
        let range_m = measured.0.min(grown(self.last_m, WITH_MOTION)).min(lasting_m);
        let lasted =
            |before_m: f64| before_m - (before_m - measured.0).max(0.0) * (1.0 - (-elapsed_s / LASTING_S).exp());
        (self.last_m, self.lasting_m) =
            (Some(range_m), Some(if lasting_m.is_finite() { lasted(lasting_m) } else { range_m }));
        (range_m, if range_m < measured.0 { LimitedBy::Growth } else { measured.1 })
    }

    /// Nothing could be measured.
    pub fn close(&mut self) {
        (self.last_m, self.lasting_m) = (Some(0.0), Some(0.0));
    }
}
