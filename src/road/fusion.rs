//! Logistic regression over the cues. Its weights are the mean of a Gaussian posterior.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::cues::{Cues, FUSED_CUES};
use super::grid::cells::CELLS;
use super::vector::{LANES, load, splat, store};

/// One weight for each fused cue, and last a constant.
pub(crate) const FUSION_WEIGHTS: usize = FUSED_CUES + 1;

/// Writes each cell's logit of road.
#[simd]
pub(crate) fn fuse<S: Simd>(simd: S, cues: &Cues, weights: &[f32; FUSION_WEIGHTS], logits: &mut [f32]) {
    let planes = cues.for_fusion().each_ref().map(|plane| &plane[..CELLS]);
    for at in (0..CELLS).step_by(LANES) {
        let mut logit = splat(simd, weights[FUSED_CUES]);
        for (plane, &weight) in planes.iter().zip(weights) {
            logit = load(simd, plane, at).mul_add(weight, logit);
        }
        store(logit, logits, at);
    }
}
