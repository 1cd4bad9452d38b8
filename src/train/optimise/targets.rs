//! What an example's labels ask of each cell, and the loss against that.

use fearless_simd::{i32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::grid::cells::{CELLS, COLUMNS, CellSet, FINE, ROWS};
use crate::grid::features::Features;
use crate::grid::reduce::halve;
use crate::label::{BODY, IGNORED, OWN_VEHICLE, ROAD};
use crate::road::cues::Cue;
use crate::train::augment::SMALL_THING;
use crate::train::augment::view::View;
use crate::vector::{Floats, LANES, exp, ln, load, sigmoid, splat, store, zeros};

/// The far third of the road has few cells, and decides how fast a vehicle may go.
const FAR_WEIGHT: f32 = 1.5;
/// So does what lies just beyond the road's end, which is a field if the road stops short of the horizon.
const BEYOND_WEIGHT: f32 = 2.5;
/// What it costs to call an obstacle or the own vehicle road, beside calling a verge road.
const OBSTACLE_WEIGHT: f32 = 5.5;
const OWN_VEHICLE_WEIGHT: f32 = 2.4;
/// What it costs to miss road: near its edge, and amid it, where a hole stops the vehicle.
const ROAD_EDGE_WEIGHT: f32 = 2.0;
const HOLE_WEIGHT: f32 = 2.6;
/// A mark's log gradient is this far above the road's. All of a view's marks count as so many more cells, up to a limit.
const MARK_STEP: f32 = 1.0;
const MARKS_WORTH_CELLS: f32 = 300.0;
const MOST_MARK_EMPHASIS: f32 = 4.0;
/// The weight of naming obstacles and the own vehicle, beside finding the road.
const SIDE_TASK_WEIGHT: f32 = 0.25;

/// For each cell, the share of it that has each label.
pub(crate) struct Targets {
    pub road: Floats,
    body: Floats,
    small_thing: Floats,
    own_vehicle: Floats,
    ignored: Floats,
    /// The cells well inside the road.
    amid_road: CellSet,
    emphasis: Floats,
    fine: Floats,
}

impl Targets {
    pub fn new() -> Self {
        let [road, body, small_thing, own_vehicle, ignored, emphasis] = [(); 6].map(|()| zeros(CELLS));
        Self {
            road,
            body,
            small_thing,
            own_vehicle,
            ignored,
            amid_road: CellSet::EMPTY,
            emphasis,
            fine: zeros(FINE.area()),
        }
    }

    #[simd]
    pub fn measure<S: Simd>(&mut self, simd: S, View { photo: view, emphasis, .. }: &View, features: &Features) {
        let far = view.road_top - 0.03..view.road_top + (1.0 - view.road_top) / 3.0;
        let beyond = view.road_top - 0.2..far.start;
        for (row, (cells, given)) in self.emphasis.chunks_mut(COLUMNS).zip(emphasis.chunks(COLUMNS)).enumerate() {
            let least = match row as f32 / ROWS as f32 {
                down if far.contains(&down) => FAR_WEIGHT,
                down if beyond.contains(&down) => BEYOND_WEIGHT,
                _ => 1.0,
            };
            cells.iter_mut().zip(given).for_each(|(cell, given)| *cell = given.max(least));
        }
        for (label, shares) in [
            (ROAD, &mut self.road),
            (BODY, &mut self.body),
            (SMALL_THING, &mut self.small_thing),
            (OWN_VEHICLE, &mut self.own_vehicle),
            (IGNORED, &mut self.ignored),
        ] {
            for (block, pixels) in view.pixels.as_chunks::<LANES>().0.iter().enumerate() {
                let labels = (i32x16::load_array(simd, bytemuck::cast(*pixels)) >> 24) & 255;
                store(
                    labels.simd_eq(i32::from(label)).select(splat(simd, 1.0), splat(simd, 0.0)),
                    &mut self.fine,
                    block * LANES,
                );
            }
            halve(simd, &self.fine, FINE.width(), shares);
        }
        self.amid_road = CellSet::above(simd, &self.road, 0.99).eroded().eroded();
        self.emphasise_marks(simd, &features.planes[3]);
    }

    /// Paint, stains and shadows on real roads must count as the pasted things do, or the network takes them for such.
    #[inline(always)]
    fn emphasise_marks<S: Simd>(&mut self, simd: S, texture: &[f32]) {
        let mut sum = splat(simd, 0.0);
        for at in (0..CELLS).step_by(LANES) {
            sum = self.amid_road.lanes(simd, at).select(sum + load(simd, texture, at), sum);
        }
        let usual = sum.reduce_sum() / self.amid_road.count().max(1) as f32;
        let marks = (CellSet::above(simd, texture, usual + MARK_STEP) & self.amid_road).dilated() & self.amid_road;
        let least = 1.0 + (MARKS_WORTH_CELLS / marks.count() as f32).min(MOST_MARK_EMPHASIS - 1.0);
        for at in (0..CELLS).step_by(LANES) {
            let emphasis = load(simd, &self.emphasis, at);
            store(marks.lanes(simd, at).select(emphasis.max(least), emphasis), &mut self.emphasis, at);
        }
    }

    /// Replaces each logit of an output by the gradient of the mean cross-entropy, and returns that mean.
    #[simd]
    pub fn loss_to_gradient<S: Simd>(&self, simd: S, output: Cue, logits: &mut [f32]) -> f32 {
        let mut loss = splat(simd, 0.0);
        for at in (0..CELLS).step_by(LANES) {
            let (body, small, own) =
                (load(simd, &self.body, at), load(simd, &self.small_thing, at), load(simd, &self.own_vehicle, at));
            let counted = splat(simd, 1.0) - load(simd, &self.ignored, at);
            let (truth, weight, task_weight) = match output {
                Cue::SeenObstacle => {
                    (body + small * OBSTACLE_WEIGHT, counted + small * (OBSTACLE_WEIGHT - 1.0), SIDE_TASK_WEIGHT)
                }
                Cue::SeenOwnVehicle => (own, counted, SIDE_TASK_WEIGHT),
                _ => {
                    let (road, is_amid) = (load(simd, &self.road, at), self.amid_road.lanes(simd, at));
                    let truth = road * is_amid.select(splat(simd, HOLE_WEIGHT), splat(simd, ROAD_EDGE_WEIGHT));
                    let extra = (body + small) * (OBSTACLE_WEIGHT - 1.0) + own * (OWN_VEHICLE_WEIGHT - 1.0);
                    (truth, counted - road + truth + extra, 1.0)
                }
            };
            let (logit, share) =
                (load(simd, logits, at), load(simd, &self.emphasis, at) * (task_weight / CELLS as f32));
            loss += (weight * (logit.max(0.0) + ln(exp(-logit.abs()) + 1.0)) - truth * logit) * share;
            store((weight * sigmoid(logit.max(-20.0)) - truth) * share, logits, at);
        }
        loss.reduce_sum()
    }
}
