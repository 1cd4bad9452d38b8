//! What stays as it is while the scene flows. One frame cannot tell burnt-in text from paint, but a few seconds can.

use arrayvec::ArrayVec;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::grid::cells::{CELLS, COLUMNS, CellSet, ROWS, TEXT_ROWS};
use crate::grid::features::Features;
use crate::vector::{Floats, LANES, load, splat, store, zeros};

/// A cell is steady within this much log luma of its mean over this time.
const STEADY: f32 = 0.04;
const STEADY_S: f64 = 0.1;
/// The vehicle is driving when this share of each half of the picture is not steady. Traffic may cross one half.
const DRIVING_SHARE: f32 = 0.1;
/// The driving over which details are averaged, and that it takes to find anything.
const DRIVING_S: f64 = 1.5;
/// A cell is still if it was steady for this share of that, and lively under this one.
const STILL_SHARE: f32 = 0.95;
const LIVELY_SHARE: f32 = 0.8;
/// A band's rim spans so many columns within so many rows.
const RIM_ROWS: usize = 2;
const LEAST_BAND_COLUMNS: usize = COLUMNS / 4;
const STROKE_DETAIL: f32 = 0.1;
const STROKE_CHANGE: f32 = 0.4;
/// A lane line can stand as still as text, but its gradients run one way; those of a word's strokes agree less than this.
const WORD_COHERENCE: f32 = 0.4;
const WORD_STROKES: usize = 8;

const FIRST_TEXT_CELL: usize = (ROWS - TEXT_ROWS) * COLUMNS;

/// Log luma less that of the rows around, which exposure leaves alone.
#[inline(always)]
fn detail_at(luma: &[f32], at: usize) -> f32 {
    luma[at] - 0.5 * (luma[at - 2 * COLUMNS] + luma.get(at + 2 * COLUMNS).unwrap_or(&luma[at]))
}

pub(super) struct Stillness {
    steady: CellSet,
    luma: Floats,
    /// Means while driving: of being steady, of the detail, and of how far it lies from its mean.
    steadiness: Floats,
    detail: Floats,
    change: Floats,
    driven_s: f64,
}

impl Stillness {
    pub fn new() -> Self {
        let [luma, steadiness, detail, change] = [(); 4].map(|()| zeros(CELLS));
        Self { steady: CellSet::EMPTY, luma, steadiness, detail, change, driven_s: 0.0 }
    }

    /// The rows of a still band along the picture's lower edge, with lively `road` just beyond it.
    ///
    /// Bare road is still all over. A bonnet's sides mirror what passes, so its middle must speak for them.
    pub fn band(&self, road: &CellSet) -> CellSet {
        let rim = |x: usize| {
            let is_still = |y: &usize| self.steadiness[y * COLUMNS + x] > STILL_SHARE && self.steady.contains(x, *y);
            let top = (ROWS / 2..ROWS).rev().take_while(is_still).last()?;
            (road.contains(x, top - 4) && self.steadiness[(top - 3) * COLUMNS + x] < LIVELY_SHARE).then_some(top)
        };
        let mut rims: ArrayVec<_, COLUMNS> =
            (0..COLUMNS).filter(|_| self.driven_s >= DRIVING_S).filter_map(rim).collect();
        rims.sort_unstable();
        let level = rims.array_windows::<LEAST_BAND_COLUMNS>().find(|[top, .., bottom]| bottom - top <= RIM_ROWS);
        level.map_or(CellSet::EMPTY, |rim| CellSet::rectangle(0..COLUMNS, rim[0]..ROWS))
    }

    /// A first frame starts it again.
    #[simd]
    pub fn observe<S: Simd>(&mut self, simd: S, luma: &[f32], is_first: bool, elapsed_s: f64) {
        let step = if is_first { 1.0 } else { (1.0 - (-elapsed_s / STEADY_S).exp()) as f32 };
        for at in (0..CELLS).step_by(LANES) {
            let (now, mean) = (load(simd, luma, at), load(simd, &self.luma, at));
            self.steady.set_lane_bits(at, (now - mean).abs().simd_lt(STEADY).to_bitmask());
            store(mean.mul_add(1.0 - step, now * step), &mut self.luma, at);
        }
        let flows = |columns| {
            (CellSet::rectangle(columns, 0..ROWS) & !self.steady).count() as f32 > DRIVING_SHARE * (CELLS / 2) as f32
        };
        if is_first {
            self.driven_s = 0.0;
        } else if flows(0..COLUMNS / 2) && flows(COLUMNS / 2..COLUMNS) {
            // A gap in the frames is no driving that was seen.
            let elapsed_s = elapsed_s.min(DRIVING_S / 4.0);
            self.driven_s += elapsed_s;
            let step = (elapsed_s / self.driven_s.min(DRIVING_S)) as f32;
            for at in (0..CELLS).step_by(LANES) {
                // The least addends keep means that only decay out of the slow subnormal numbers.
                let added = self.steady.lanes(simd, at).select(splat(simd, step), splat(simd, 1e-9));
                store(load(simd, &self.steadiness, at).mul_add(1.0 - step, added), &mut self.steadiness, at);
            }
            for at in FIRST_TEXT_CELL..CELLS {
                let now = detail_at(luma, at);
                self.detail[at] = self.detail[at] * (1.0 - step) + now * step;
                self.change[at] = self.change[at] * (1.0 - step) + ((now - self.detail[at]).abs() + 1e-9) * step;
            }
        }
    }

    /// The words that float over what passes for `road`.
    pub fn text(&self, features: &Features, road: &CellSet) -> CellSet {
        let mut text = CellSet::EMPTY;
        for y in (ROWS - TEXT_ROWS..ROWS).filter(|_| self.driven_s >= DRIVING_S) {
            let is_stroke = |x: &usize| {
                let (at, mean) = (y * COLUMNS + x, self.detail[y * COLUMNS + x]);
                let change = || self.change[at].max((detail_at(&features.luma, at) - mean).abs());
                mean.abs() > STROKE_DETAIL && change() < STROKE_CHANGE * mean.abs()
            };
            let strokes: ArrayVec<usize, COLUMNS> = (0..COLUMNS).filter(is_stroke).collect();
            for word in strokes.array_windows::<WORD_STROKES>() {
                let (first, last) = (word[0], word[WORD_STROKES - 1]);
                let mean =
                    |plane: &Floats| word.iter().map(|x| plane[y * COLUMNS + x]).sum::<f32>() / WORD_STROKES as f32;
                // A number plate has no road above it.
                if last - first < 2 * WORD_STROKES
                    && road.touches(first..last, y..y + 1)
                    && road.contains(first.midpoint(last), ROWS - TEXT_ROWS - 4)
                    && mean(&features.direction[0]).hypot(mean(&features.direction[1])) < WORD_COHERENCE
                {
                    // Digits that tick stand beside those that stay.
                    text = text | CellSet::rectangle(first.saturating_sub(5)..COLUMNS.min(last + 6), y..y + 1);
                }
            }
        }
        text.dilated()
    }
}
