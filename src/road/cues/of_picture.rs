//! The cues that need no memory: place, brightness, colour and texture.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{Cue, Cues, limit, measure};
use crate::grid::cells::{CELLS, COLUMNS, ROWS};
use crate::grid::features::Features;
use crate::vector::{LANES, Unfused, load, neighbours, rows_around, store};

pub(super) fn measure_places(cues: &mut Cues) {
    for (y, row) in cues.plane_mut(Cue::Row).as_chunks_mut::<COLUMNS>().0.iter_mut().enumerate() {
        row.fill(3.0 * (y as f32 + 0.5) / ROWS as f32 - 1.5);
    }
    for (cell, offside) in cues.plane_mut(Cue::Offside).iter_mut().enumerate() {
        *offside = (4.0 * ((cell % COLUMNS) as f32 + 0.5) / COLUMNS as f32 - 2.0).abs() - 1.0;
    }
}

/// The rows above `first_row` stay as they were.
#[simd]
pub(crate) fn measure_picture<S: Simd>(simd: S, features: &Features, first_row: usize, cues: &mut Cues) {
    let [_, redness, blueness, texture] = features.planes.each_ref().map(|plane| &plane[..CELLS]);
    let (luma, slope, direction) = (&features.luma[..CELLS], &features.slope, &features.direction);
    measure!(cues, Cue::Luma, first_row, |at| (load(simd, luma, at) - 4.2) * 1.3);
    measure!(cues, Cue::Detail, first_row, |at| {
        let ([above, row, below], x) = (rows_around(luma, COLUMNS, at / COLUMNS), at % COLUMNS);
        let [left, middle, right] = neighbours(simd, row, x);
        limit((left + right + load(simd, above, x) + load(simd, below, x)).times_plus(-0.25, middle) * 16.0)
    });
    measure!(cues, Cue::RedOverGreen, first_row, |at| limit(load(simd, redness, at) * 10.0));
    measure!(cues, Cue::BlueOverGreen, first_row, |at| limit(load(simd, blueness, at) * 8.0));
    measure!(cues, Cue::SlopeAcross, first_row, |at| limit(load(simd, &slope[0], at) * 12.0));
    measure!(cues, Cue::SlopeDown, first_row, |at| limit(load(simd, &slope[1], at) * 12.0));
    measure!(cues, Cue::Texture, first_row, |at| load(simd, texture, at) + 2.7);
    measure!(cues, Cue::DirectionCos, first_row, |at| load(simd, &direction[0], at) * 1.5);
    measure!(cues, Cue::DirectionSin, first_row, |at| load(simd, &direction[1], at) * 2.0);
}
