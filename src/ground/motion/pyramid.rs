//! The picture's detail at three scales. Exposure, vignetting and a pool of headlight leave it alone.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::grid::cells::FINE;
use crate::grid::reduce::halve;
use crate::vector::{Floats, LANES, Lanes, load, store, zeros};

pub(super) const LEVELS: usize = 3;
/// The level that has a pixel for each cell.
pub(super) const GRID_LEVEL: usize = 1;
/// This many pixels at each edge of a level hold nothing of use.
pub(super) const MARGIN: usize = 3;

/// The width and height of a level.
pub(super) const fn size_of(level: usize) -> (usize, usize) {
    (FINE.width() >> level, FINE.height() >> level)
}

/// Band-passed log luma, finest first.
pub(super) struct Pyramid {
    pub levels: [Floats; LEVELS],
    halved: [Floats; LEVELS - 1],
    smooth: Floats,
}

impl Pyramid {
    pub fn new() -> Self {
        let plane = |level: usize| zeros(size_of(level).0 * size_of(level).1);
        Self {
            levels: std::array::from_fn(plane),
            halved: std::array::from_fn(|level| plane(level + 1)),
            smooth: plane(0),
        }
    }

    /// Only the rows from `top`, a share of the height, are wanted.
    #[simd]
    pub fn build<S: Simd>(&mut self, simd: S, fine_luma: &[f32], top: f32) {
        let [second, third] = &mut self.halved;
        // In pixels of the coarsest level, before the first that its filters read.
        let skipped = ((top * size_of(2).1 as f32) as usize).saturating_sub(MARGIN + 1) * size_of(2).0;
        halve(simd, &fine_luma[16 * skipped..], size_of(0).0, &mut second[4 * skipped..]);
        halve(simd, &second[4 * skipped..], size_of(1).0, &mut third[skipped..]);
        for (level, (luma, detail)) in [fine_luma, second, third].into_iter().zip(&mut self.levels).enumerate() {
            let (width, height) = size_of(level);
            let first = ((top * height as f32) as usize).clamp(MARGIN, height - MARGIN);
            for at in ((first - 2) * width..(height - 1) * width).step_by(LANES) {
                store(
                    load(simd, luma, at).mul_add(1.0 / 3.0, around(simd, luma, at, 1, width) * (1.0 / 6.0)),
                    &mut self.smooth,
                    at,
                );
            }
            for at in (first * width..(height - MARGIN) * width).step_by(LANES) {
                store(
                    around(simd, &self.smooth, at, 2, width).mul_add(-0.25, load(simd, &self.smooth, at)),
                    detail,
                    at,
                );
            }
        }
    }
}

/// The sum of the four values at a distance across and down.
#[inline(always)]
fn around<S: Simd>(simd: S, plane: &[f32], at: usize, distance: usize, width: usize) -> Lanes<S> {
    let plane = &plane[at - distance * width..at + distance * width + LANES];
    let middle = distance * width;
    load(simd, plane, 0)
        + load(simd, plane, middle - distance)
        + load(simd, plane, middle + distance)
        + load(simd, plane, 2 * middle)
}
