//! How alike the ground of two frames has been of late, at each of a ladder of speeds.
//!
//! On bare or dark road no one pair of frames tells the speed, but their noise averages out and the speed stays.

use nalgebra::SVector;

/// The long mean finds the speed. It lags a vehicle that brakes, which the short one shows.
const LONG_S: f64 = 0.45;
const SHORT_S: f64 = 0.12;
/// It says nothing until this share of the long memory is filled.
const LEAST_WEIGHT: f32 = 0.4;
/// The first rung is a standstill, and the second is this many camera heights a second. Each is then so many times the last.
const SLOWEST: f64 = 1.15;
const RATIO: f64 = 1.2;
const RUNGS: usize = 23;
/// The best speed must be this alike, and lead by so much over a standstill, and over all that is these rungs or more away.
const LEAST_LIKENESS: f32 = 0.2;
const STANDSTILL_LEAD: f32 = 0.08;
const FAR_LEAD: f32 = 0.04;
const FAR_RUNGS: usize = 4;
/// The vehicle has slowed if a speed that is these rungs or more lower now leads.
const SLOWER_RUNGS: usize = 2;
/// With a lead of this much, that also refutes a speed that one pair of frames gave.
const REFUTING_LEAD: f32 = 0.09;

type Likenesses = SVector<f32, RUNGS>;

pub(super) struct SpeedProfile {
    height_m: f64,
    long: Likenesses,
    short: Likenesses,
    /// What `long` would be if every likeness were one.
    weight: f32,
}

impl SpeedProfile {
    pub fn new(height_m: f64) -> Self {
        Self { height_m, long: Likenesses::zeros(), short: Likenesses::zeros(), weight: 0.0 }
    }

    pub fn reset(&mut self) {
        *self = Self::new(self.height_m);
    }

    fn speed_mps(&self, rung: f64) -> f64 {
        if rung < 1.0 { 0.0 } else { self.height_m * SLOWEST * RATIO.powf(rung - 1.0) }
    }

    /// Takes a pair of frames, as their likeness at any speed.
    pub fn observe(&mut self, elapsed_s: f64, mut likeness: impl FnMut(f64) -> f32) {
        let [long, short] = [LONG_S, SHORT_S].map(|memory_s| 1.0 - (-elapsed_s / memory_s).exp() as f32);
        let now = Likenesses::from_fn(|rung, _| likeness(self.speed_mps(rung as f64)));
        (self.long, self.short) = (self.long.lerp(&now, long), self.short.lerp(&now, short));
        self.weight += long * (1.0 - self.weight);
    }

    /// The speed that is ahead, however little, once a few frames have been seen.
    pub fn leading_mps(&self) -> Option<f64> {
        (self.weight > LEAST_WEIGHT / 2.0).then(|| self.speed_mps(self.long.imax() as f64))
    }

    /// The speed that stands out, if one does and the vehicle has not slowed since.
    pub fn best_mps(&self) -> Option<f64> {
        let (best, means) = (self.long.imax(), self.long / self.weight);
        let lead = |rung: usize| means[best] - means[rung];
        let stands_out = self.weight > LEAST_WEIGHT
            && (SLOWER_RUNGS..RUNGS - 1).contains(&best)
            && means[best] > LEAST_LIKENESS.max(means[0] + STANDSTILL_LEAD)
            && (1..RUNGS).all(|rung| rung.abs_diff(best) < FAR_RUNGS || lead(rung) > FAR_LEAD)
            && (0..=best - SLOWER_RUNGS).all(|rung| self.short[rung] < self.short[best]);
        let top_of_parabola = || {
            let (slower, faster) = (lead(best - 1), lead(best + 1));
            self.speed_mps(best as f64 + f64::from((slower - faster) / (2.0 * (slower + faster) + 1e-9)))
        };
        stands_out.then(top_of_parabola)
    }

    /// Whether the last few frames have been clearly more alike at a speed well below this.
    pub fn is_slower_than(&self, speed_mps: f64) -> bool {
        let rung = (0..RUNGS).rfind(|&rung| self.speed_mps(rung as f64) < speed_mps * RATIO.sqrt()).unwrap_or(0);
        (0..=rung.saturating_sub(SLOWER_RUNGS)).any(|slower| self.short[slower] > self.short[rung] + REFUTING_LEAD)
    }
}
