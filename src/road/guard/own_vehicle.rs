//! Finds what travels with the camera: a bonnet or dashboard, black side bars and burnt-in text.
//!
//! It gathers evidence only while driving. What it finds touches the picture's border, has never been seen as
//! moving ground, and is released when it moves.

use arrayvec::ArrayVec;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::motion::Motion;
use super::outline::Outline;
use crate::road::grid::cells::{CELLS, COLUMNS, CellSet, ROWS};
use crate::road::grid::features::Features;
use crate::road::vector::{Floats, LANES, load, splat, store, zeros};

/// The driving that it takes to find anything, and the time over which evidence is averaged after that.
const LEAST_DRIVING_S: f64 = 1.5;
const MEMORY_S: f64 = 3.0;
const SEARCH_PERIOD_S: f64 = 0.45;
/// A cell that was road and moving in this share of the looks is ground, for good.
const GROUND_SHARE: f32 = 0.45;
/// A bonnet spans at least this share of the width, and shows an edge along this share of its outline.
const LEAST_SPAN: f32 = 0.45;
const LEAST_EDGE_SHARE: f32 = 0.7;
/// Below this share, in two looks running, it has moved.
const GONE_EDGE_SHARE: f32 = 0.4;
/// Black bars are darker than this log brightness: about 20 of 255.
const BAR_BRIGHTNESS: f32 = 3.26;
/// Text lies within these rows of the bottom. Its details are this strong, and change by less than this share.
const TEXT_ROWS: usize = ROWS / 6;
const TEXT_DETAIL: (f32, f32) = (0.1, 0.4);
/// A lane line can stand as still as text, but its gradients run one way; those of a word's strokes agree less than this.
const TEXT_COHERENCE: f32 = 0.4;
const WORD_STROKES: usize = 8;

/// Means over the last seconds of driving.
struct Evidence {
    colour: [Floats; 3],
    direction: [Floats; 2],
    detail: Floats,
    change: Floats,
    road: Floats,
    moving_road: Floats,
}

pub(super) struct OwnVehicle {
    pub cells: CellSet,
    evidence: Evidence,
    driven_s: f64,
    next_search_s: f64,
    ground: CellSet,
    bonnet: Option<Outline>,
    bonnet_was_missed: bool,
    bars_and_text: CellSet,
}

/// The mean of `plane` over `cells`.
fn mean(plane: &[f32], cells: &CellSet) -> f32 {
    cells.indices().map(|cell| plane[cell]).sum::<f32>() / cells.count().max(1) as f32
}

impl Evidence {
    #[simd]
    fn add<S: Simd>(&mut self, simd: S, features: &Features, motion: &Motion, road: &CellSet, step: f32) {
        let means = self.colour.iter_mut().chain(&mut self.direction).chain([&mut self.detail, &mut self.change]);
        let planes = features.planes[..3].iter().chain(&features.direction).chain([&motion.detail, &motion.change]);
        for (mean, plane) in means.zip(planes) {
            for at in (0..CELLS).step_by(LANES) {
                store(load(simd, mean, at).mul_add(1.0 - step, load(simd, plane, at) * step), mean, at);
            }
        }
        for (mean, cells) in [(&mut self.road, *road), (&mut self.moving_road, *road & motion.moved)] {
            for at in (0..CELLS).step_by(LANES) {
                // The least addend keeps a share that only decays out of the slow subnormal numbers.
                let added = cells.lanes(simd, at).select(splat(simd, step), splat(simd, 1e-9));
                store(load(simd, mean, at).mul_add(1.0 - step, added), mean, at);
            }
        }
    }
}

impl OwnVehicle {
    pub fn new() -> Self {
        let plane = || zeros(CELLS);
        let (colour, direction) = ([plane(), plane(), plane()], [plane(), plane()]);
        Self {
            cells: CellSet::EMPTY,
            evidence: Evidence {
                colour,
                direction,
                detail: plane(),
                change: plane(),
                road: plane(),
                moving_road: plane(),
            },
            driven_s: 0.0,
            next_search_s: LEAST_DRIVING_S,
            ground: CellSet::EMPTY,
            bonnet: None,
            bonnet_was_missed: false,
            bars_and_text: CellSet::EMPTY,
        }
    }

    pub fn reset(&mut self) {
        self.ground = CellSet::EMPTY;
        self.release();
    }

    fn release(&mut self) {
        (self.driven_s, self.next_search_s, self.bonnet_was_missed) = (0.0, LEAST_DRIVING_S, false);
        (self.cells, self.bars_and_text, self.bonnet) = (CellSet::EMPTY, CellSet::EMPTY, None);
    }

    /// Takes one look. What the model calls `road` on the vehicle itself does not count.
    pub fn observe<S: Simd>(&mut self, simd: S, features: &Features, motion: &Motion, road: &CellSet, elapsed_s: f64) {
        if let Some(bonnet) = &self.bonnet {
            let is_missed = bonnet.share_shown(&features.planes, &self.evidence.colour) < GONE_EDGE_SHARE;
            if std::mem::replace(&mut self.bonnet_was_missed, is_missed) && is_missed {
                self.release();
            }
        }
        if !motion.is_driving {
            return;
        }
        // A gap in the frames is no driving that was seen.
        let elapsed_s = elapsed_s.min(SEARCH_PERIOD_S);
        self.driven_s += elapsed_s;
        self.evidence.add(
            simd,
            features,
            motion,
            &(*road & !self.cells),
            (elapsed_s / self.driven_s.min(MEMORY_S)) as f32,
        );
        if self.driven_s >= self.next_search_s {
            self.next_search_s = self.driven_s + SEARCH_PERIOD_S;
            self.ground = self.ground | CellSet::above(simd, &self.evidence.moving_road, GROUND_SHARE);
            let columns = self.columns_between_bars(simd);
            self.bars_and_text = !CellSet::rectangle(columns.clone(), 0..ROWS) | self.find_text(columns.clone());
            self.bonnet = self.bonnet.or_else(|| self.find_bonnet(features, columns));
            self.cells =
                self.bars_and_text | self.bonnet.map_or(CellSet::EMPTY, |bonnet| bonnet.band(0..ROWS as isize));
        }
    }

    fn columns_between_bars<S: Simd>(&self, simd: S) -> std::ops::Range<usize> {
        let lit = CellSet::above(simd, &self.evidence.colour[0], BAR_BRIGHTNESS) | self.ground;
        // A caption may run over a bar, so its top and bottom do not count.
        let (columns, _) = (lit & CellSet::rectangle(0..COLUMNS, TEXT_ROWS..ROWS - TEXT_ROWS)).bounds();
        // Bars come in pairs; one dark side is a wall at night.
        let bar = if columns.is_empty() { 0 } else { columns.start.min(COLUMNS - columns.end) };
        bar..COLUMNS - bar
    }

    fn find_bonnet(&self, features: &Features, columns: std::ops::Range<usize>) -> Option<Outline> {
        let Evidence { colour, change, road, .. } = &self.evidence;
        let outline = Outline::trace(colour, road, columns.clone());
        let middle = CellSet::rectangle(COLUMNS * 2 / 5..COLUMNS * 3 / 5, 0..ROWS);
        let (below, above) = (outline.band(1..ROWS as isize), outline.band(-8..-2) & middle);
        let is_edge = outline.points().count() as f32 >= LEAST_SPAN * columns.len() as f32
            && outline.is_level()
            && outline.share_shown(&features.planes, colour) >= LEAST_EDGE_SHARE;
        // Behind a lorry the edge that stays is its bumper, with no road above, or its shadow, with road below.
        let is_dead =
            mean(road, &(below & middle)) < 0.5 || mean(change, &(below & middle)) < 0.3 * mean(change, &above);
        // Reflections of passing trees can pass for ground, so some of it may have seemed so.
        let was_never_ground = 5 * (below & self.ground).count() < 2 * below.count();
        (is_edge && mean(road, &above) > 0.7 && is_dead && was_never_ground).then_some(outline)
    }

    fn find_text(&self, columns: std::ops::Range<usize>) -> CellSet {
        let Evidence { detail, change, direction, road, .. } = &self.evidence;
        let band = CellSet::rectangle(columns, ROWS - TEXT_ROWS..ROWS) & !self.ground;
        let mut text = CellSet::EMPTY;
        for y in ROWS - TEXT_ROWS..ROWS {
            let is_stroke = |&x: &usize| {
                let (size, change) = (detail[y * COLUMNS + x].abs(), change[y * COLUMNS + x]);
                band.contains(x, y) && size > TEXT_DETAIL.0 && change < TEXT_DETAIL.1 * size
            };
            let strokes: ArrayVec<usize, COLUMNS> = (0..COLUMNS).filter(is_stroke).collect();
            for word in strokes
                .array_windows::<WORD_STROKES>()
                .filter(|word| word[WORD_STROKES - 1] - word[0] < 2 * WORD_STROKES)
            {
                let mean =
                    |plane: &Floats| word.iter().map(|x| plane[y * COLUMNS + x]).sum::<f32>() / WORD_STROKES as f32;
                // A number plate has no road above it.
                let is_on_road = road[(ROWS - TEXT_ROWS - 4) * COLUMNS + word[WORD_STROKES / 2]] > 0.7;
                if is_on_road && mean(&direction[0]).hypot(mean(&direction[1])) < TEXT_COHERENCE {
                    // Digits that tick stand beside those that stay.
                    text = text | CellSet::rectangle(word[0].saturating_sub(5)..word[WORD_STROKES - 1] + 6, y..y + 1);
                }
            }
        }
        text.dilated()
    }
}
