//! What has moved, judged about ten times a second from the picture's fine detail.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::road::grid::cells::{CELLS, COLUMNS, CellSet, ROWS};
use crate::road::vector::{Floats, LANES, load, store, zeros};

/// The least time between two looks. Over it a slow vehicle moves by a cell or more.
const LOOK_PERIOD_S: f64 = 0.09;
/// A detail of this much log luma stands clear of noise.
const STRONG_DETAIL: f32 = 0.06;
/// A change of detail by this much, and by half the detail itself, is movement.
const LEAST_CHANGE: f32 = 0.025;
/// The vehicle is driving when this share of the strong details has moved on each side of the picture.
const DRIVING_SHARE: f32 = 0.2;

pub(crate) struct Motion {
    /// Log luma less its mean two rows above and below, which exposure leaves alone.
    pub detail: Floats,
    /// How much each cell's detail changed between the last two looks.
    pub change: Floats,
    /// The cells that moved between them.
    pub moved: CellSet,
    /// The strong details that stayed as they were.
    pub stayed: CellSet,
    pub is_driving: bool,
    /// The time since the last look, if there was one.
    since_look_s: Option<f64>,
}

impl Motion {
    pub fn new() -> Self {
        let (moved, stayed) = Default::default();
        Self { detail: zeros(CELLS), change: zeros(CELLS), moved, stayed, is_driving: false, since_look_s: None }
    }

    pub fn reset(&mut self) {
        (self.moved, self.stayed, self.is_driving, self.since_look_s) = (CellSet::EMPTY, CellSet::EMPTY, false, None);
    }

    /// Looks again if it is time, and then returns the time since the last look.
    #[simd]
    pub fn look<S: Simd>(&mut self, simd: S, luma: &[f32], elapsed_s: f64) -> Option<f64> {
        let since_s = self.since_look_s.map(|since_s| since_s + elapsed_s);
        if since_s.is_some_and(|since_s| since_s < LOOK_PERIOD_S) {
            self.since_look_s = since_s;
            return None;
        }
        let (mut strong, mut moved) = (CellSet::EMPTY, CellSet::EMPTY);
        for at in (0..CELLS).step_by(LANES) {
            let (above, below) = (at.checked_sub(2 * COLUMNS), Some(at + 2 * COLUMNS).filter(|&below| below < CELLS));
            let around = load(simd, luma, above.unwrap_or(at)) + load(simd, luma, below.unwrap_or(at));
            let (now, before) = (around.mul_add(-0.5, load(simd, luma, at)), load(simd, &self.detail, at));
            let (change, size) = ((now - before).abs(), now.abs().max(before.abs()));
            strong.set_lane_bits(at, size.simd_gt(STRONG_DETAIL).to_bitmask());
            moved.set_lane_bits(at, change.simd_gt((size * 0.5).max(LEAST_CHANGE)).to_bitmask());
            store(now, &mut self.detail, at);
            store(change, &mut self.change, at);
        }
        self.since_look_s = Some(0.0);
        since_s?;
        // Traffic may cross one side while the vehicle stands.
        self.is_driving = [0..COLUMNS / 2, COLUMNS / 2..COLUMNS].into_iter().all(|columns| {
            let details = strong & CellSet::rectangle(columns, 0..ROWS);
            (details & moved).count() as f32 > DRIVING_SHARE * details.count() as f32
        });
        (self.moved, self.stayed) = (moved, strong & !moved);
        since_s
    }
}
