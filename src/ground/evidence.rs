//! What one frame does to the map's cells.
//!
//! A cell's evidence is in seconds: positive for road, and negative where something is in the way.

use fearless_simd::{i32x16, mask32x16, prelude::*};
use nalgebra::Matrix3;

use super::Sighting;
use super::cell_words::{CellWords, Words, has_changed};
use super::projector::{Places, Projector, transform};
use super::verdicts::{PLAIN, Verdict};
use crate::grid::cells::{COLUMNS, CellSet, ROWS, TEXT_ROWS};
use crate::vector::{LANES, Lanes, splat};

/// Ground that has long been road, and looks as before, outlasts this much doubt.
const MOST_ROAD_S: f32 = 0.25;
/// The evidence that a second adds: of road, of an edge, and of an obstacle that the network has named.
const ROAD_RATE: f32 = 0.6;
const EDGE_RATE: f32 = 0.4;
const OBSTACLE_RATE: f32 = 1.0;
/// The most evidence of an edge, and of an obstacle.
const MOST_EDGE_S: f32 = 0.2;
const MOST_OBSTACLE_S: f32 = 1.5;
/// What a second takes from a thing that is called road although its place looks as before.
const EROSION_RATE: f32 = 0.4;
/// The same beside what is still seen, or in the blind zone once a thing's body has given way to road.
const GONE_RATE: f32 = 2.5;
/// And for all with no motion known.
const LOST_RATE: f32 = 1.0;
/// What a second takes from road that is out of view.
const UNSEEN_RATE: f32 = 0.05;
/// A thing's body is looked for at this share of its height.
const BODY_SHARE: f32 = 0.6;
/// Where the picture's foot begins, as a share of its height: at the berth that the highest text is given.
const FOOT: f32 = (ROWS - TEXT_ROWS - 3) as f32 / ROWS as f32;
/// A mark's look is taken this many rows above its place, as the mask's rim around a thing looks like the road.
const RAISED_ROWS: usize = 2;
/// The most evidence that a mark keeps when its look changes.
const INHERITED_S: f32 = 0.1;
/// The mask's edge is about this unsure, as a share of the picture's height, and a range must err short.
const EDGE_MARGIN: f32 = 0.5 / ROWS as f32;

/// Sixteen cells of a row.
#[derive(Clone, Copy, Default)]
pub(super) struct Block {
    evidence: [f32; LANES],
    /// How each looked when it was last road, or how the thing on it did.
    look: [i32; LANES],
    /// How high the thing on it stands, as a share of the camera's height.
    rise: [f32; LANES],
    /// The memory wraps around, so this says which ground it holds, and for which frame.
    pub holds: [i32; 3],
}

/// What is the same for every block of one frame.
pub(super) struct Observation<'a> {
    pub seen: &'a Sighting<'a>,
    pub words: &'a CellWords,
    pub projector: &'a Projector,
    pub optical_from_level: Matrix3<f32>,
    pub height_m: f32,
    pub far_m: f32,
    /// A quarter of a cell at a depth of one metre, as a share of the picture's width.
    pub quarter_cell: f32,
    pub elapsed_s: f32,
    pub knows_motion: bool,
    /// With no motion known, whether the vehicle may still be where the map has it.
    pub may_stand: bool,
}

#[inline(always)]
fn verdicts<S: Simd>(simd: S, verdict: Verdict) -> i32x16<S> {
    i32x16::splat(simd, verdict as i32)
}

#[inline(always)]
fn plain_bit<S: Simd>(words: Words<S>) -> i32x16<S> {
    let none = i32x16::splat(words.0.token(), 0);
    words.is_by_plain().select(none + i32::from(PLAIN), none)
}

#[inline(always)]
fn more_road<S: Simd>(evidence: Lanes<S>, elapsed_s: f32) -> Lanes<S> {
    (evidence.max(0.0) + ROAD_RATE * elapsed_s).min(MOST_ROAD_S)
}

/// The index of each place in a picture of this size; 0 where it is out of view.
#[inline(always)]
fn indices<S: Simd>(places: &Places<S>, aside: Lanes<S>, width: usize, height: usize) -> [i32; LANES] {
    let x = ((places.across + aside) * width as f32).max(0.0).min(width as f32 - 1.0).to_int::<i32x16<S>>();
    let at = (places.down * height as f32).to_int::<i32x16<S>>() * width as i32 + x;
    places.is_in_view.select(at, i32x16::splat(aside.token(), 0)).into()
}

#[inline(always)]
fn gather<S: Simd>(simd: S, plane: &[i32], cells: [i32; LANES]) -> i32x16<S> {
    let mut words = [0; LANES];
    for (word, at) in words.iter_mut().zip(cells) {
        *word = plane[at as usize];
    }
    i32x16::load_array(simd, words)
}

impl Observation<'_> {
    /// Points that are `ahead` and `left` of the camera's foot, and `rise` of its height above the ground.
    #[inline(always)]
    fn places<S: Simd>(&self, ahead: Lanes<S>, left: Lanes<S>, rise: Lanes<S>) -> Places<S> {
        self.projector.project(transform(&self.optical_from_level, [ahead, left, (rise - 1.0) * self.height_m]))
    }

    #[inline(always)]
    fn is_road<S: Simd>(&self, places: &Places<S>, aside: Lanes<S>) -> mask32x16<S> {
        let (mask, mut pixels) = (self.seen.mask, [0; LANES]);
        for (pixel, at) in pixels.iter_mut().zip(indices(places, aside, mask.size().width(), mask.size().height())) {
            *pixel = i32::from(mask.pixels()[at as usize]);
        }
        i32x16::load_array(aside.token(), pixels).simd_gt(0) & places.is_in_view
    }

    /// Brings a block up to date, and returns the verdict on each of its cells.
    #[inline(always)]
    pub fn weigh<S: Simd>(
        &self,
        block: &mut Block,
        ahead: Lanes<S>,
        left: Lanes<S>,
        in_the_way: &mut CellSet,
    ) -> i32x16<S> {
        let (simd, elapsed_s) = (ahead.token(), self.elapsed_s);
        let (zero, range) = (splat(simd, 0.0), ahead.mul_add(ahead, left * left));
        let mut places = self.places(ahead, left, zero);
        places.down = (places.down - EDGE_MARGIN).max(0.0);
        places.is_in_view &=
            range.simd_le(self.far_m * self.far_m) & splat(simd, f32::from(!self.seen.is_blind)).simd_gt(0.0);

        let mut before = Lanes::load_array_ref(simd, &block.evidence);
        if !self.knows_motion {
            // A vehicle that has stopped at a bare wall or field has no motion to follow, and has passed nothing.
            let unseen_rate = splat(simd, if self.may_stand { 0.0 } else { LOST_RATE });
            before = places.is_in_view.select(splat(simd, LOST_RATE), unseen_rate).mul_add(elapsed_s, before).min(0.0);
        }
        let mut evidence = (before - UNSEEN_RATE * elapsed_s).max(before.min(0.0));
        let was_plain = plain_bit(Words(i32x16::load_array(simd, block.look)));
        let remembered_road = verdicts(simd, Verdict::RememberedRoad) | was_plain;
        let mut verdict = evidence.simd_gt(0.0).select(remembered_road, verdicts(simd, Verdict::Unknown));
        let (mut is_seen, was_marked) = (places.is_in_view, before.simd_lt(0.0));
        let mut is_judged = is_seen;
        if is_seen.any_true() {
            let cells = indices(&places, zero, COLUMNS, ROWS);
            let (words, look) = (Words(gather(simd, &self.words.words, cells)), i32x16::load_array(simd, block.look));
            let hidden_road = verdicts(simd, Verdict::HiddenRoad) | was_plain;
            let hidden = evidence.simd_gt(0.0).select(hidden_road, verdicts(simd, Verdict::Hidden));
            verdict = (is_seen & places.down.simd_gt(FOOT) & words.is_hidden()).select(hidden, verdict);
            let road = verdicts(simd, Verdict::Road) | plain_bit(words);
            let mut is_road = is_seen & (words.is_amid_road() | words.is_flat()) & !words.is_hidden();
            let needs_mask = is_seen & words.is_at_edge() & !is_road & !words.is_discounted();
            if needs_mask.any_true() {
                // Two samples to a cell, so that a post does not pass between them.
                let aside = splat(simd, self.quarter_cell) / (range + self.height_m * self.height_m).sqrt();
                is_road |= needs_mask & self.is_road(&places, aside) & self.is_road(&places, -aside);
            } else if is_road.all_true() && !was_marked.any_true() {
                // Most blocks are all plain road, or all far from it.
                more_road(before, elapsed_s).store_array(&mut block.evidence);
                words.look().store_array(&mut block.look);
                return road;
            } else if !is_road.any_true() && before.simd_eq(0.0).all_true() {
                before.store_array(&mut block.evidence);
                return (is_seen & !words.is_hidden()).select(verdicts(simd, Verdict::Behind), verdict);
            }
            let raised = (i32x16::load_array(simd, cells) - (RAISED_ROWS * COLUMNS) as i32).max(0);
            let looked_at = was_marked.select(raised, i32x16::load_array(simd, cells)).into();
            let (has_changed, is_obstacle) =
                (has_changed(gather(simd, &self.words.bounds, looked_at), look), words.is_obstacle());
            is_seen &= is_road | !words.is_hidden();

            // Plain road undoes a mark as fast as it was made. Beside what is still seen, a mark may only be misplaced.
            let amid_road = words.is_plain().select(splat(simd, OBSTACLE_RATE), splat(simd, EROSION_RATE));
            let erosion = words.is_amid_road().select(amid_road, splat(simd, GONE_RATE)) * elapsed_s;
            let is_held = is_road & !(has_changed | words.is_flat()) & before.simd_lt(-erosion);
            let of_road = is_held.select(before + erosion, more_road(before, elapsed_s));
            let is_excused = !is_road & !has_changed & before.simd_gt(elapsed_s);
            let is_marked = is_seen & !is_road & !is_excused & words.is_at_edge();
            // What passes over a place leaves its rim there last, which must not inherit all that was seen of it.
            let kept = has_changed.select(before.max(-INHERITED_S), before).min(0.0);
            let of_edge = (kept - EDGE_RATE * elapsed_s).max(kept.min(-MOST_EDGE_S));
            let of_mark = is_obstacle.select((kept - OBSTACLE_RATE * elapsed_s).max(-MOST_OBSTACLE_S), of_edge);
            let of_rest = is_excused.select(before - elapsed_s, is_marked.select(of_mark, before.min(0.0)));
            evidence = is_seen.select(is_road.select(of_road, of_rest), evidence);
            let (mut look, is_new) =
                ((is_road & !is_held).select(words.look(), look), is_marked & (has_changed | !was_marked));
            if is_new.any_true() {
                look = is_new.select(Words(gather(simd, &self.words.words, raised.into())).look(), look);
            }
            look.store_array(&mut block.look);
            is_marked.select(words.rise(), Lanes::load_array_ref(simd, &block.rise)).store_array(&mut block.rise);

            let of_mark = is_obstacle.select(verdicts(simd, Verdict::Obstacle), verdicts(simd, Verdict::Edge));
            let of_rest = is_marked.select(of_mark, verdicts(simd, Verdict::Behind));
            verdict = is_seen.select((is_road | is_excused).select(road, of_rest), verdict);
            is_judged = is_seen & !is_held & !(was_marked & !is_road & !is_marked);
            let is_mistaken = is_held & words.is_amid_road();
            if is_mistaken.any_true() {
                let tops = self.places(ahead, left, Lanes::load_array_ref(simd, &block.rise));
                note_cells(
                    is_mistaken.to_bitmask(),
                    places.across.into(),
                    [tops.down.into(), places.down.into()],
                    in_the_way,
                );
            }
        }
        let is_unseen_mark = was_marked & !is_seen & ahead.simd_gt(0.0);
        if is_unseen_mark.any_true() {
            let bodies = self.places(ahead, left, Lanes::load_array_ref(simd, &block.rise) * BODY_SHARE);
            // The top of a thing, with its foot out of view, often passes for paint.
            let bounds = gather(simd, &self.words.bounds, indices(&bodies, zero, COLUMNS, ROWS));
            let rate = has_changed(bounds, i32x16::load_array(simd, block.look))
                .select(splat(simd, GONE_RATE), splat(simd, EROSION_RATE));
            let is_going = is_unseen_mark & self.is_road(&bodies, zero);
            evidence = is_going.select(rate.mul_add(elapsed_s, evidence).min(0.0), evidence);
        }
        evidence.store_array(&mut block.evidence);
        let of_memory = evidence
            .simd_lt(-MOST_EDGE_S)
            .select(verdicts(simd, Verdict::Remembered), verdicts(simd, Verdict::RememberedEdge));
        (evidence.simd_lt(0.0) & !is_judged).select(of_memory, verdict)
    }
}

/// Adds the cells between the top and the foot of each lane in `lanes`.
#[cold]
fn note_cells(lanes: u64, across: [f32; LANES], [tops, feet]: [[f32; LANES]; 2], cells: &mut CellSet) {
    for lane in (0..LANES).filter(|lane| lanes >> lane & 1 == 1) {
        let [top, foot] = [tops[lane], feet[lane]].map(|down| (down * ROWS as f32) as usize);
        (top..=foot).for_each(|row| cells.insert((across[lane] * COLUMNS as f32) as usize, row));
    }
}
