//! Doubles the logits' resolution so that the mask's edges follow the picture's.
//!
//! Each fine pixel takes the four nearest cells by their bilinear weights, less for a cell of another brightness.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::grid::cells::{COLUMNS, FINE, ROWS};
use crate::grid::features::Features;
use crate::vector::{LANES, Lanes, load, neighbours, rows_around, splat, store};

/// The step of log luma at which a cell has half its weight.
const EDGE_STEP: f32 = 0.2;
/// Where every cell around is surer than this, no edge can pass, and the cell's own logit will do.
const SURE: f32 = 4.0;

#[simd]
pub(crate) fn refine<S: Simd>(simd: S, logits: &[f32], features: &Features, fine: &mut [f32]) {
    for y in 0..ROWS {
        let (logit_rows, luma_rows) = (rows_around(logits, COLUMNS, y), rows_around(&features.luma, COLUMNS, y));
        for x in (0..COLUMNS).step_by(LANES) {
            let logit = around(simd, logit_rows, x);
            let (mut least, mut most) = (logit[1][1], logit[1][1]);
            for &value in logit.as_flattened() {
                (least, most) = (least.min(value), most.max(value));
            }
            let is_sure = (least.simd_gt(SURE) | most.simd_lt(-SURE)).all_true();
            for (half, other_row) in [0, 2].into_iter().enumerate() {
                let at = (2 * y + half) * FINE.width() + 2 * x;
                let mut sides = [logit[1][1]; 2];
                if !is_sure {
                    let luma = around(simd, luma_rows, x);
                    let (left, right) =
                        load(simd, &features.fine_luma, at).deinterleave(load(simd, &features.fine_luma, at + LANES));
                    sides = [blend(left, &luma, &logit, other_row, 0), blend(right, &luma, &logit, other_row, 2)];
                }
                let (first, second) = sides[0].interleave(sides[1]);
                store(first, fine, at);
                store(second, fine, at + LANES);
            }
        }
    }
}

type Around<S> = [[Lanes<S>; 3]; 3];

#[inline(always)]
fn around<S: Simd>(simd: S, rows: [&[f32]; 3], x: usize) -> Around<S> {
    [neighbours(simd, rows[0], x), neighbours(simd, rows[1], x), neighbours(simd, rows[2], x)]
}

#[inline(always)]
fn blend<S: Simd>(
    own: Lanes<S>,
    luma: &Around<S>,
    logit: &Around<S>,
    other_row: usize,
    other_column: usize,
) -> Lanes<S> {
    let simd = own.token();
    let (mut sum, mut total) = (splat(simd, 0.0), splat(simd, 0.0));
    for (row, column, nearness) in
        [(1, 1, 9.0), (1, other_column, 3.0), (other_row, 1, 3.0), (other_row, other_column, 1.0)]
    {
        let step = own - luma[row][column];
        let weight = splat(simd, nearness) / step.mul_add(step, EDGE_STEP * EDGE_STEP);
        (sum, total) = (weight.mul_add(logit[row][column], sum), total + weight);
    }
    sum / total
}
