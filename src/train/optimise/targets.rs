//! What an example's labels ask of each cell, and the loss against that.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::frame::nearest_pixel;
use crate::label::{BODY, IGNORED, ROAD};
use crate::road::grid::cells::{CELLS, COLUMNS, FINE, ROWS};
use crate::road::vector::{Floats, LANES, exp, ln, load, sigmoid, splat, store, zeros};
use crate::train::data::photo::Photo;

/// The far third of the road has few cells, and decides how fast a vehicle may go.
const FAR_WEIGHT: f32 = 2.5;

/// For each cell, the shares that count, that are road and that are a person or vehicle.
pub(crate) struct Targets {
    counted: Floats,
    /// How much each row matters.
    emphasis: [f32; ROWS],
    pub road: Floats,
    pub body: Floats,
}

impl Targets {
    pub fn new() -> Self {
        Self { counted: zeros(CELLS), emphasis: [1.0; ROWS], road: zeros(CELLS), body: zeros(CELLS) }
    }

    /// Reads four labels in each cell.
    pub fn measure(&mut self, view: &Photo) {
        let columns: [usize; FINE.width()] = std::array::from_fn(|x| nearest_pixel(x, FINE.width(), view.width));
        let far = view.road_top - 0.03..view.road_top + (1.0 - view.road_top) / 3.0;
        self.emphasis =
            std::array::from_fn(|row| if far.contains(&(row as f32 / ROWS as f32)) { FAR_WEIGHT } else { 1.0 });
        let mut counts = [0u32; 256];
        (counts[usize::from(IGNORED)], counts[usize::from(ROAD)], counts[usize::from(BODY)]) = (1, 1 << 8, 1 << 16);
        for cell in 0..CELLS {
            let (x, y) = (2 * (cell % COLUMNS), 2 * (cell / COLUMNS));
            let count = |x: usize, y: usize| {
                counts[usize::from(
                    view.pixels[nearest_pixel(y, FINE.height(), view.height) * view.width + columns[x]][3],
                )]
            };
            let [ignored, road, body, _] =
                (count(x, y) + count(x + 1, y) + count(x, y + 1) + count(x + 1, y + 1)).to_le_bytes();
            self.counted[cell] = f32::from(4 - ignored) / 4.0;
            (self.road[cell], self.body[cell]) = (f32::from(road) / 4.0, f32::from(body) / 4.0);
        }
    }
}

/// Replaces each logit by the slope of the mean cross-entropy against `truth`, and returns that mean.
#[simd]
pub(crate) fn loss_to_slope<S: Simd>(
    simd: S,
    logits: &mut [f32],
    targets: &Targets,
    truth: &[f32],
    body_weight: f32,
) -> f32 {
    let mut loss = splat(simd, 0.0);
    for at in (0..CELLS).step_by(LANES) {
        let (logit, truth) = (load(simd, logits, at), load(simd, truth, at));
        let weight = load(simd, &targets.body, at).mul_add(body_weight - 1.0, load(simd, &targets.counted, at));
        let emphasis = targets.emphasis[at / COLUMNS] / CELLS as f32;
        loss += (weight * (logit.max(0.0) + ln(exp(-logit.abs()) + 1.0)) - truth * logit) * emphasis;
        store((weight * sigmoid(logit) - truth) * emphasis, logits, at);
    }
    loss.reduce_sum()
}
