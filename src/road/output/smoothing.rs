//! Steadies doubtful cells from frame to frame, without ever keeping road under something new.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::grid::cells::CELLS;
use crate::vector::{Floats, LANES, load, store, zeros};

/// The past can raise a logit by at most this, so a cell that is clearly not road now is not road.
const MOST_RAISED: f32 = 1.0;
/// And it can lower one by at most this, so road that is uncovered is soon road.
const MOST_LOWERED: f32 = 2.5;

/// The step of log luma at which a cell shows something else, and keeps nothing of its past.
const CHANGED: f32 = 0.15;

pub(crate) struct Smoothing {
    time_s: f64,
    last: Floats,
    last_luma: Floats,
    has_last: bool,
}

impl Smoothing {
    pub fn new(time_s: f64) -> Self {
        Self { time_s, last: zeros(CELLS), last_luma: zeros(CELLS), has_last: false }
    }

    pub fn reset(&mut self) {
        self.has_last = false;
    }

    #[simd]
    pub fn apply<S: Simd>(&mut self, simd: S, logits: &mut [f32], luma: &[f32], elapsed_s: f64) {
        let kept = if self.has_last { (-elapsed_s / self.time_s).exp() as f32 } else { 0.0 };
        for at in (0..CELLS).step_by(LANES) {
            let (now, luma) = (load(simd, logits, at), load(simd, luma, at));
            let kept = (luma - load(simd, &self.last_luma, at)).abs().mul_add(-kept / CHANGED, kept).max(0.0);
            store(luma, &mut self.last_luma, at);
            let steady = now + ((load(simd, &self.last, at) - now) * kept).max(-MOST_LOWERED).min(MOST_RAISED);
            store(steady, logits, at);
            store(steady, &mut self.last, at);
        }
        self.has_last = true;
    }
}
