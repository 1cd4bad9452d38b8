//! Bayesian logistic regression over the cues. A frame uses the mean of the posterior.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use serde::{Deserialize, Serialize};

use super::cues::{Cue, Cues};
use crate::grid::cells::{CELLS, COLUMNS};
use crate::vector::{LANES, load, splat, store};

/// A Gaussian posterior over one weight for each cue, and last a constant.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Fusion {
    pub cues: Vec<Cue>,
    pub mean: Vec<f32>,
    /// By rows, with the logarithm of each diagonal entry.
    pub cholesky: Vec<f32>,
}

impl Fusion {
    pub fn is_whole(&self) -> bool {
        let weights = self.cues.len() + 1;
        self.mean.len() == weights && self.cholesky.len() == weights * (weights + 1) / 2
    }
}

/// Writes each cell's logit of road.
#[simd]
pub(crate) fn fuse<S: Simd>(simd: S, cues: &Cues, fused: &[Cue], weights: &[f32], logits: &mut [f32]) {
    for start in (0..CELLS).step_by(COLUMNS) {
        let mut sums = [splat(simd, weights[fused.len()]); COLUMNS / LANES];
        for (&cue, &weight) in fused.iter().zip(weights) {
            let row = &cues.plane(cue)[start..][..COLUMNS];
            for (block, sum) in sums.iter_mut().enumerate() {
                *sum = load(simd, row, block * LANES).mul_add(weight, *sum);
            }
        }
        for (block, sum) in sums.into_iter().enumerate() {
            store(sum, logits, start + block * LANES);
        }
    }
}
