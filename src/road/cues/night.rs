//! Whether a frame is so dark and noisy that the weights for the night should take it.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::road::grid::cells::{COLUMNS, FINE, ROWS};
use crate::road::grid::features::Features;
use crate::road::vector::{LANES, Lanes, load, splat};

/// By day the noise is about 0.02, and at night 0.1 and more. The night begins at the first, and ends below the second.
const NIGHT_NOISE: (f32, f32) = (0.06, 0.045);
/// Grain in brightness may be the ground's own. It counts as noise only below this log brightness, the more the darker.
const DIM: f32 = 4.0;
const DIMNESS_GAIN: f32 = 0.8;

/// For sixteen blocks of two by two, the difference that is zero for any even slope.
#[inline(always)]
fn grain<S: Simd>(simd: S, plane: &[f32], at: usize, width: usize) -> Lanes<S> {
    let left = load(simd, plane, at) - load(simd, plane, at + width);
    let (even, odd) = left.deinterleave(load(simd, plane, at + LANES) - load(simd, plane, at + width + LANES));
    (even - odd).abs()
}

/// A scene's texture is alike in all colours and a sensor's noise is not, so grain in log(R/G) is noise.
#[simd]
pub(crate) fn is_night<S: Simd>(simd: S, features: &Features, was_night: bool) -> bool {
    let ([mut brightness, mut chroma, mut luma], mut count) = ([splat(simd, 0.0); 3], 0.0);
    for y in (ROWS / 2..ROWS).step_by(2) {
        for x in (0..COLUMNS).step_by(2 * LANES) {
            brightness += load(simd, &features.planes[0], y * COLUMNS + x + LANES / 2);
            chroma += grain(simd, &features.planes[1], y * COLUMNS + x, COLUMNS);
            luma += grain(simd, &features.fine_luma, 2 * (y * FINE.width() + x) + LANES, FINE.width());
            count += LANES as f32;
        }
    }
    let [brightness, chroma, luma] =
        [brightness.reduce_sum(), chroma.reduce_sum(), luma.reduce_sum()].map(|sum| sum / count);
    chroma.max(luma * DIMNESS_GAIN * (DIM - brightness)) > if was_night { NIGHT_NOISE.1 } else { NIGHT_NOISE.0 }
}
