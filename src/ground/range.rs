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
pub(super) fn limit_growth(
    measured: (f64, LimitedBy),
    last_m: Option<f64>,
    knows_motion: bool,
    height_m: f64,
    elapsed_s: f64,
) -> (f64, LimitedBy) {
    let Growth { heights, times } = if knows_motion { WITH_MOTION } else { WITHOUT_MOTION };
    let most_m = last_m.map(|last_m| last_m + (heights * height_m + times * last_m) * elapsed_s);
    most_m.filter(|&most_m| most_m < measured.0).map_or(measured, |most_m| (most_m, LimitedBy::Growth))
}
