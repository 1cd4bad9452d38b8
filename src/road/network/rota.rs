//! What lies well above the road is only context to it, so there the network's layers take turns over a few frames.
//!
//! The rows that wait were not road, so waiting claims none.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::grid::cells::{COLUMNS, ROWS};
use crate::vector::{LANES, load, splat};

/// Each layer has its turn once in this time. Frames that come under two to a round are read whole.
const ROUND_S: f64 = 0.12;
/// So many rows above the road are read in every frame.
const MARGIN_ROWS: usize = 4;
/// If the waiting rows' mean log luma jumps by this, they show something else, and are read at once.
const JUMP: f32 = 0.08;

/// One frame's part of the work.
#[derive(Clone, Copy)]
pub(crate) struct Turn {
    /// Of the grid. From here down every layer runs.
    first_row: usize,
    /// The layers that run above it too, as shares of the network's work, which wrap round.
    start: f32,
    length: f32,
}

impl Turn {
    pub const WHOLE: Self = Self { first_row: 0, start: 0.0, length: 1.0 };

    /// The rows to make of a tensor that is `height` high, and whose layer follows `work_before` of the work.
    pub fn rows(&self, work_before: f32, height: usize) -> Range<usize> {
        let is_due = (work_before - self.start).rem_euclid(1.0) < self.length;
        (if is_due { 0 } else { self.first_row * height / ROWS })..height
    }
}

pub(crate) struct Rota {
    last: Turn,
    /// Mean log luma in the last frame.
    row_lumas: [f32; ROWS],
}

impl Rota {
    pub fn new() -> Self {
        Self { last: Turn::WHOLE, row_lumas: [0.0; ROWS] }
    }

    /// `road_top` is the highest row that could be road in the last frame, or 0 to read this one whole.
    #[simd]
    pub fn next<S: Simd>(&mut self, simd: S, luma: &[f32], road_top: usize, elapsed_s: f64) -> Turn {
        let (first_row, mut jumps) = (road_top.saturating_sub(MARGIN_ROWS), 0.0);
        for (y, last) in self.row_lumas.iter_mut().enumerate() {
            let mut sum = splat(simd, 0.0);
            for x in (0..COLUMNS).step_by(LANES) {
                sum += load(simd, luma, y * COLUMNS + x);
            }
            // In the order of the lanes, so that every instruction set takes the same turns.
            let mean = <[f32; LANES]>::from(sum).iter().sum::<f32>() / COLUMNS as f32;
            jumps += if y < first_row { (mean - *last).abs() } else { 0.0 };
            *last = mean;
        }
        let (start, length) = ((self.last.start + self.last.length).fract(), (elapsed_s / ROUND_S) as f32);
        let may_wait = jumps < JUMP * first_row as f32 && length < 0.5;
        self.last = if may_wait { Turn { first_row, start, length } } else { Turn::WHOLE };
        self.last
    }
}
