//! The ground's detail of a few frames ago.
//!
//! From one frame to the next, slow ground moves by about a cell, which noise and compression hide. The points are also
//! chosen where those two frames differ, so between them any speed looks likelier than a standstill.

use crate::grid::cells::CELLS;
use crate::vector::{Floats, zeros};

/// The picture to compare with is from one to two times this old, if the frames come often enough.
const LEAST_AGE_S: f64 = 0.06;

pub(super) struct Earlier {
    /// On the grid.
    pub detail: Floats,
    pub pitch: f64,
    pub age_s: f64,
}

pub(super) struct Lookback {
    /// The one to compare with, and the one that will take its place.
    pictures: [Earlier; 2],
    kept: usize,
}

impl Lookback {
    pub fn new() -> Self {
        Self { pictures: [(); 2].map(|()| Earlier { detail: zeros(CELLS), pitch: 0.0, age_s: 0.0 }), kept: 0 }
    }

    pub fn reset(&mut self) {
        self.kept = 0;
    }

    /// Takes the frame before the present one, and returns the picture to compare with, once one is old enough.
    pub fn follow(&mut self, last_detail: &[f32], last_pitch: f64, elapsed_s: f64) -> Option<&Earlier> {
        self.pictures.iter_mut().for_each(|picture| picture.age_s += elapsed_s);
        if self.kept == 0 || self.pictures[1].age_s >= LEAST_AGE_S {
            self.pictures.swap(0, 1);
            let newer = &mut self.pictures[1];
            newer.detail.copy_from_slice(last_detail);
            (newer.pitch, newer.age_s, self.kept) = (last_pitch, elapsed_s, self.kept.min(1) + 1);
        }
        (self.kept == 2).then_some(&self.pictures[0])
    }
}
