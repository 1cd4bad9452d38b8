//! Steadies doubtful cells from frame to frame, without ever keeping road under something new.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::cells::CELLS;
use super::vector::{Floats, LANES, load, store, zeros};

/// The past can raise a logit by at most this, so a cell that is clearly not road now is not road.
const MOST_RAISED: f32 = 1.0;
/// And it can lower one by at most this, so road that is uncovered is soon road.
const MOST_LOWERED: f32 = 2.5;

pub(crate) struct Smoothing {
    time_s: f64,
    last: Floats,
    has_last: bool,
}

impl Smoothing {
    pub fn new(time_s: f64) -> Self {
        Self { time_s, last: zeros(CELLS), has_last: false }
    }

    pub fn reset(&mut self) {
        self.has_last = false;
    }

    #[simd]
    pub fn apply<S: Simd>(&mut self, simd: S, logits: &mut [f32], elapsed_s: f64) {
        let kept = if self.has_last { (-elapsed_s / self.time_s).exp() as f32 } else { 0.0 };
        for at in (0..CELLS).step_by(LANES) {
            let now = load(simd, logits, at);
            let steady = now + ((load(simd, &self.last, at) - now) * kept).max(-MOST_LOWERED).min(MOST_RAISED);
            store(steady, logits, at);
            store(steady, &mut self.last, at);
        }
        self.has_last = true;
    }
}
