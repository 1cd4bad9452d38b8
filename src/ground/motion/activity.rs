//! Where the picture's detail has been changing of late.
//!
//! Lines along the road, reflections and dirt on the glass stay as they are at any speed, and are often the sharpest
//! things in view. Left to count as much as the rest, they would say that the vehicle stands.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::grid::cells::{CELLS, COLUMNS, CellSet, ROWS};
use crate::vector::{Floats, LANES, load, store, zeros};

const MEMORY_S: f64 = 0.3;
/// Detail and change of this much log luma may be noise.
const NOISE: f32 = 0.005;
/// Detail counts in full if its change has this share of its energy, and is now that of a shift by this much.
const FULL_SHARE: f32 = 0.6;
const FULL_SHIFT_PX: f32 = 0.7;
const LEAST_WEIGHT: f32 = 0.14;

/// Scenery flows where detail of this strength changes by this share of its energy.
const STRONG_DETAIL: f32 = 0.025;
const FLOWING_SHARE: f32 = 0.3;

/// The shares of the strong detail that must do so. Most of the ground's is in lines.
const FLOWING_SCENERY: f32 = 0.33;
const FLOWING_GROUND: f32 = 0.15;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    Nowhere,
    /// Traffic may pass a vehicle that stands.
    OnOneSide,
    /// It is driving.
    Everywhere,
}

/// Running means for each cell of the grid.
pub(super) struct Activity {
    energy: Floats,
    change: Floats,
}

impl Activity {
    pub fn new() -> Self {
        Self { energy: zeros(CELLS), change: zeros(CELLS) }
    }

    pub fn reset(&mut self) {
        self.energy.fill(0.0);
        self.change.fill(0.0);
    }

    /// Takes the detail of two frames on the grid.
    #[simd]
    pub fn observe<S: Simd>(&mut self, simd: S, present: &[f32], last: &[f32], elapsed_s: f64) {
        let is_first = self.energy[0] == 0.0;
        let step = if is_first { 1.0 } else { (1.0 - (-elapsed_s / MEMORY_S).exp()) as f32 };
        for at in (0..CELLS).step_by(LANES) {
            let (now, before) = (load(simd, present, at), load(simd, last, at));
            // The least addend keeps a mean that only decays out of the slow subnormal numbers.
            let (energy, change) =
                (now.mul_add(now, before.mul_add(before, 1e-12)) * 0.5, (now - before).mul_add(now - before, 1e-12));
            store(load(simd, &self.energy, at).mul_add(1.0 - step, energy * step), &mut self.energy, at);
            store(load(simd, &self.change, at).mul_add(1.0 - step, change * step), &mut self.change, at);
        }
    }

    /// Where the picture is changing: on `ground`, or in the scenery to its sides.
    #[simd]
    pub fn flow<S: Simd>(&self, simd: S, ground: &CellSet) -> Flow {
        let (rows, mut changing) = (ground.bounds().1, CellSet::EMPTY);
        for at in (0..CELLS).step_by(LANES) {
            changing.set_lane_bits(
                at,
                load(simd, &self.change, at).simd_gt(load(simd, &self.energy, at) * FLOWING_SHARE).to_bitmask(),
            );
        }
        let strong = CellSet::above(simd, &self.energy, STRONG_DETAIL * STRONG_DETAIL);
        let flows = |cells: CellSet, share: f32| {
            (cells & strong & changing).count() as f32 > share * (cells & strong).count() as f32 + 4.0
        };
        let side = |columns| {
            CellSet::rectangle(columns, rows.start.saturating_sub(ROWS / 10)..rows.start.midpoint(rows.end)) & !*ground
        };
        match [0..COLUMNS / 3, COLUMNS * 2 / 3..COLUMNS].map(|columns| flows(side(columns), FLOWING_SCENERY)) {
            [true, true] => Flow::Everywhere,
            _ if flows(*ground, FLOWING_GROUND) => Flow::Everywhere,
            [false, false] => Flow::Nowhere,
            _ => Flow::OnOneSide,
        }
    }

    /// How much a point says of the speed, from its cell, which is not at the grid's edge, and its own present change.
    #[inline(always)]
    pub fn weight(&self, cell: usize, squared_shift_px: f32) -> f32 {
        // Detail is zero where its gradient is steepest, so the cells above and below count too.
        let around = |plane: &[f32]| (plane[cell - COLUMNS] + plane[cell] + plane[cell + COLUMNS]) / 3.0;
        let share = (around(&self.change) - NOISE * NOISE).max(0.0) / (around(&self.energy) + NOISE * NOISE);
        [share / FULL_SHARE, squared_shift_px.sqrt() / FULL_SHIFT_PX]
            .map(|share| share.clamp(LEAST_WEIGHT, 1.0))
            .iter()
            .product()
    }
}
