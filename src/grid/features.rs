//! What the mixtures see of each cell. In logarithms, a change of light moves brightness and little else.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::cells::{CELLS, COLUMNS, FINE, ROWS};
use super::reduce::{Reduced, halve};
use crate::vector::{Floats, LANES, Unfused, ln, load, neighbours, rows_around, splat, store, zeros};

/// Added to 8-bit values before their logarithm, so that noise near black does not look like colour.
pub(crate) const DARK_OFFSET: f32 = 6.0;

/// The least standard deviation of log brightness, log(R/G) and log(B/G). A flat patch gets exactly these.
pub(crate) const COLOUR_NOISE: [f64; 3] = [0.1, 0.012, 0.012];

/// The same for the four [`Features::planes`].
pub(crate) const FEATURE_NOISE: [f64; 4] = [COLOUR_NOISE[0], COLOUR_NOISE[1], COLOUR_NOISE[2], 0.3];

/// Squared steps of log luma below this are lost in sensor noise and compression.
const LEAST_ENERGY: f32 = 1e-4;

/// What the `full` model measures of a frame.
pub(crate) struct Features {
    /// Log brightness, log(R/G), log(B/G) and log gradient strength.
    pub planes: [Floats; 4],
    /// The gradient's direction as the cosine and sine of its doubled angle, shrunk where it has none.
    pub direction: [Floats; 2],
    /// The steps of log luma within each cell, across and down, which place an edge inside it.
    pub slope: [Floats; 2],
    /// Log luma at twice the grid's resolution.
    pub fine_luma: Floats,
    /// Its mean over each cell.
    pub luma: Floats,
    /// log(R/B), which tells most things from a road of their own brightness.
    pub hue: Floats,
}

impl Features {
    pub fn new() -> Self {
        let plane = |_| zeros(CELLS);
        let (planes, direction) = (std::array::from_fn(plane), std::array::from_fn(plane));
        Self {
            planes,
            direction,
            slope: std::array::from_fn(plane),
            fine_luma: zeros(FINE.area()),
            luma: zeros(CELLS),
            hue: zeros(CELLS),
        }
    }

    /// A frame that was reduced without its fine luma has no use for them.
    #[simd]
    pub fn measure<S: Simd>(&mut self, simd: S, reduced: &Reduced) {
        if reduced.fine_luma.is_empty() {
            return;
        }
        measure_colour(simd, &reduced.rgb, &mut self.planes);
        for at in (0..CELLS).step_by(LANES) {
            store(load(simd, &self.planes[1], at) - load(simd, &self.planes[2], at), &mut self.hue, at);
        }
        let fine_luma = &mut self.fine_luma[..];
        for at in (0..FINE.area()).step_by(LANES) {
            store(ln(load(simd, &reduced.fine_luma, at) + DARK_OFFSET), fine_luma, at);
        }
        halve(simd, fine_luma, FINE.width(), &mut self.luma);
        for y in 0..ROWS {
            let rows = [rows_around(fine_luma, FINE.width(), 2 * y), rows_around(fine_luma, FINE.width(), 2 * y + 1)];
            for x in (0..COLUMNS).step_by(LANES) {
                // The gradient tensor, summed over the four fine pixels of each cell.
                let mut halves = [[splat(simd, 0.0); 3]; 2];
                for (half, [xx, yy, xy]) in halves.iter_mut().enumerate() {
                    let x = 2 * x + half * LANES;
                    for [above, row, below] in rows {
                        let [left, middle, right] = neighbours(simd, row, x);
                        let (up, down) = (middle - load(simd, above, x), load(simd, below, x) - middle);
                        let (back, on) = (middle - left, right - middle);
                        *xx = back.times_plus(back, on.times_plus(on, *xx));
                        *yy = up.times_plus(up, down.times_plus(down, *yy));
                        *xy = (back + on).times_plus(up + down, *xy);
                    }
                }
                let mut sums = halves[0];
                for (sum, right) in sums.iter_mut().zip(halves[1]) {
                    let (even, odd) = sum.deinterleave(right);
                    *sum = (even + odd) * 0.125;
                }
                let ([xx, yy, xy], at) = (sums, y * COLUMNS + x);
                let energy = xx + yy + LEAST_ENERGY;
                let inverse = energy.recip();
                store(ln(energy) * 0.5, &mut self.planes[3], at);
                store((xx - yy) * inverse, &mut self.direction[0], at);
                store(xy * inverse, &mut self.direction[1], at);

                let (upper, lower) = (rows[0][1], rows[1][1]);
                let (upper_left, upper_right) = load(simd, upper, 2 * x).deinterleave(load(simd, upper, 2 * x + LANES));
                let (lower_left, lower_right) = load(simd, lower, 2 * x).deinterleave(load(simd, lower, 2 * x + LANES));
                let (falling, rising) = (lower_right - upper_left, upper_right - lower_left);
                store((falling + rising) * 0.5, &mut self.slope[0], at);
                store((falling - rising) * 0.5, &mut self.slope[1], at);
            }
        }
    }
}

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

/// The colour that has these three features.
pub(crate) fn colour_of([brightness, redness, blueness]: [f32; 3]) -> [u8; 3] {
    let green = brightness - (redness + blueness) / 3.0;
    [green + redness, green, green + blueness].map(|logarithm| (logarithm.exp() - DARK_OFFSET + 0.5) as u8)
}
