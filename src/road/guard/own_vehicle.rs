//! What travels with the camera: a bonnet or dashboard, handlebars, black bars and burnt-in text.
//!
//! The network marks it in each frame. It does not move, so the mean of those verdicts is surer than any one.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::stillness::Stillness;
use crate::grid::cells::{CELLS, COLUMNS, CellSet, ROWS, TEXT_ROWS};
use crate::grid::features::Features;
use crate::road::cues::{Cue, Cues};
use crate::vector::{Floats, LANES, load, store, zeros};

/// The time over which verdicts are averaged.
const MEMORY_S: f64 = 2.0;
/// No frame counts as surer than these logits. Plain road thus outweighs the memory at once, if the bonnet has gone.
const SUREST_FOR: f32 = 3.0;
const SUREST_AGAINST: f32 = -7.0;
/// The present frame's share in the verdict.
const PRESENT_SHARE: f32 = 0.35;
/// The vehicle grows from cells above the first logit, over those above the second that are neither road nor obstacle.
const SURE_LOGIT: f32 = 0.7;
const POSSIBLE_LOGIT: f32 = -1.0;
/// What is added to the logit of a band that stays as it is while the road beyond it flows.
const STILL_LOGIT: f32 = 3.0;

pub(super) struct OwnVehicle {
    pub cells: CellSet,
    memory: Floats,
    logits: Floats,
    frames: u32,
    stillness: Stillness,
}

impl OwnVehicle {
    pub fn new() -> Self {
        Self {
            cells: CellSet::EMPTY,
            memory: zeros(CELLS),
            logits: zeros(CELLS),
            frames: 0,
            stillness: Stillness::new(),
        }
    }

    pub fn reset(&mut self) {
        (self.cells, self.frames) = (CellSet::EMPTY, 0);
    }

    #[simd]
    pub fn observe<S: Simd>(&mut self, simd: S, features: &Features, cues: &Cues, elapsed_s: f64) {
        self.frames = self.frames.saturating_add(1);
        let step = (1.0 - (-elapsed_s / MEMORY_S).exp()).max(f64::from(self.frames).recip()) as f32;
        self.stillness.observe(simd, &features.luma, self.frames == 1, elapsed_s);
        let road = CellSet::above(simd, cues.plane(Cue::SeenRoad), 0.0);
        let (text, still) = (self.stillness.text(features, &road), self.stillness.band(&road));
        for at in (0..CELLS).step_by(LANES) {
            let now = load(simd, cues.plane(Cue::SeenOwnVehicle), at).max(SUREST_AGAINST).min(SUREST_FOR);
            let memory = load(simd, &self.memory, at).mul_add(1.0 - step, now * step);
            store(memory, &mut self.memory, at);
            let logit = (now - memory).mul_add(PRESENT_SHARE, memory);
            store(still.lanes(simd, at).select(logit.max(memory) + STILL_LOGIT, logit), &mut self.logits, at);
        }
        text.fill(simd, &mut self.logits, SUREST_FOR);
        // Text floats a little way inside the picture; nothing else of the vehicle does.
        let inside = CellSet::rectangle(1..COLUMNS - 1, 1..ROWS - TEXT_ROWS);
        let above = |logit| CellSet::above(simd, &self.logits, logit);
        let taken = road.dilated() | CellSet::above(simd, cues.plane(Cue::SeenObstacle), 0.0);
        let possible = above(0.0) | above(POSSIBLE_LOGIT) & !taken;
        self.cells = possible.connected_to(&(above(SURE_LOGIT) & above(0.0).connected_to(&!inside)));
    }

    /// Holds each logit of road at the vehicle to that of its not being the vehicle, which keeps the edge smooth.
    #[simd]
    pub fn keep_out<S: Simd>(&self, simd: S, road: &mut [f32]) {
        let near = self.cells.dilated();
        for at in (near.bounds().1.start * COLUMNS..CELLS).step_by(LANES) {
            let logit = load(simd, road, at);
            store(near.lanes(simd, at).select(logit.min(-load(simd, &self.logits, at)), logit), road, at);
        }
    }
}
