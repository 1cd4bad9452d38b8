//! What the mixtures see of each cell. In logarithms, a change of light moves brightness and little else.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::cells::CELLS;
use super::vector::{Floats, LANES, ln, load, store};

/// Added to 8-bit values before their logarithm, so that noise near black does not look like colour.
pub(crate) const DARK_OFFSET: f32 = 6.0;

/// The least standard deviation of log brightness, log(R/G) and log(B/G). A flat patch gets exactly these.
pub(crate) const COLOUR_NOISE: [f64; 3] = [0.1, 0.012, 0.012];

/// Writes log brightness, log(R/G) and log(B/G) to the first three planes of `features`.
#[simd]
pub(crate) fn measure_colour<S: Simd>(simd: S, rgb: &[Floats; 3], features: &mut [Floats]) {
    let [brightness, redness, blueness, ..] = features else { unreachable!("colour has three features") };
    for at in (0..CELLS).step_by(LANES) {
        let red = ln(load(simd, &rgb[0], at) + DARK_OFFSET);
        let green = ln(load(simd, &rgb[1], at) + DARK_OFFSET);
        let blue = ln(load(simd, &rgb[2], at) + DARK_OFFSET);
        store((red + green + blue) * (1.0 / 3.0), brightness, at);
        store(red - green, redness, at);
        store(blue - green, blueness, at);
    }
}
