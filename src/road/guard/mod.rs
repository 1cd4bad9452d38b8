//! Stands in for Stanley's laser: decides which cells may be learned from, and which can never be road.

pub(crate) mod blindness;
pub(crate) mod learning_region;
mod own_vehicle;
mod stillness;

use fearless_simd::Simd;

use super::cues::{Cue, Cues};
use super::mixture::appearance::surroundings;
use super::output::estimate::NO_ROAD_LOGIT;
use super::settings::ModelSettings;
use crate::grid::cells::{COLUMNS, CellSet, ROWS};
use crate::grid::features::Features;
use own_vehicle::OwnVehicle;

/// The patch is blocked when less than this share of it is road.
const LEAST_CLEAR_SHARE: f32 = 0.5;
/// The network vouches for a cell, or rules it out, from this logit.
const SURE_LOGIT: f32 = 1.5;
/// Not-road is learned from this many rows above the road's far end down. The sky is no rival of the road.
const ROWS_BEYOND_ROAD: usize = 3;
/// A patch that has risen above the vehicle has this many rows, and keeps this many from it, as the mask does.
const RISEN_ROWS: usize = 4;
const RISEN_GAP_ROWS: usize = 3;

/// The cells that the mixtures may learn from.
pub(crate) struct Trusted {
    pub road: CellSet,
    pub not_road: CellSet,
}

pub(crate) struct Guard {
    /// The cells above the horizon, where a mount or the settings tell it.
    pub sky: CellSet,
    /// The cells where the map holds something to stand, whatever they look like.
    pub in_the_way: CellSet,
    /// Where the settings put the patch, and whether it is the user's own choice.
    usual_patch: CellSet,
    is_patch_given: bool,
    patch: CellSet,
    /// The vehicle as the settings give it; if they do not, it is looked for.
    given_vehicle: CellSet,
    found_vehicle: Option<OwnVehicle>,
}

impl Guard {
    pub fn new(settings: &ModelSettings) -> Self {
        let given = settings.own_vehicle.given_cells();
        let mut guard = Self {
            sky: settings.sky().unwrap_or_default(),
            in_the_way: CellSet::EMPTY,
            usual_patch: settings.patch_cells(),
            is_patch_given: !settings.patch.is_empty()
                || settings.rig.as_ref().is_some_and(|rig| rig.ground.patch_range_m.is_some()),
            patch: CellSet::EMPTY,
            given_vehicle: given.unwrap_or_default(),
            found_vehicle: given.is_none().then(OwnVehicle::new),
        };
        guard.place_patch();
        guard
    }

    /// Forgets where the vehicle is.
    pub fn reset(&mut self) {
        self.found_vehicle.iter_mut().for_each(OwnVehicle::reset);
        self.place_patch();
    }

    pub fn set_usual_patch(&mut self, patch: CellSet) {
        self.usual_patch = patch;
        self.place_patch();
    }

    pub fn patch(&self) -> &CellSet {
        &self.patch
    }

    pub fn own_vehicle(&self) -> &CellSet {
        self.found_vehicle.as_ref().map_or(&self.given_vehicle, |found| &found.cells)
    }

    /// Follows the own vehicle, and returns what the network is sure of. With no network, it must trust the patch.
    pub fn trust<S: Simd>(&mut self, simd: S, features: &Features, seen: Option<&Cues>, elapsed_s: f64) -> Trusted {
        let Some(seen) = seen else {
            return Trusted { road: self.patch & !self.in_the_way, not_road: surroundings() & !*self.own_vehicle() };
        };
        if let Some(found) = &mut self.found_vehicle {
            found.observe(simd, features, seen, elapsed_s);
            self.place_patch();
        }
        let above = |cue, logit| CellSet::above(simd, seen.plane(cue), logit);
        let ground = !(above(Cue::SeenObstacle, 0.0) | *self.own_vehicle()).dilated();
        let road = above(Cue::SeenRoad, SURE_LOGIT).eroded() & ground & !(self.sky | self.in_the_way);
        let beside = CellSet::rectangle(0..COLUMNS, road.bounds().1.start.saturating_sub(ROWS_BEYOND_ROAD)..ROWS);
        Trusted {
            road: if self.is_patch_given { road & self.patch } else { road },
            not_road: !above(Cue::SeenRoad, -SURE_LOGIT) & ground & beside,
        }
    }

    /// Takes the sky and the own vehicle out of the logits of road.
    pub fn keep_out<S: Simd>(&self, simd: S, logits: &mut [f32]) {
        (self.sky | self.given_vehicle).fill(simd, logits, NO_ROAD_LOGIT);
        self.found_vehicle.iter().for_each(|found| found.keep_out(simd, logits));
    }

    /// The parts of `road` that neither the patch nor any `plain` road leads to. The road goes on behind an obstacle.
    pub fn islands(&self, road: &CellSet, plain: &CellSet, obstacles: &CellSet) -> CellSet {
        let seeds = self.patch | *plain;
        *road & !(*road | obstacles.dilated().dilated()).dilated().connected_to(&seeds)
    }

    /// Whether there is no road just beyond the vehicle.
    pub fn is_blocked(&self, road: &CellSet) -> bool {
        let clear = (self.patch & *road).count();
        clear == 0 || (clear as f32) < LEAST_CLEAR_SHARE * self.patch.count() as f32
    }

    /// Keeps the patch off the vehicle. Unless it is the user's own, it rises over the vehicle, to lie along its edge.
    fn place_patch(&mut self) {
        let (usual, vehicle) = (self.usual_patch, *self.own_vehicle());
        let (columns, rows) = usual.bounds();
        self.patch = usual & !vehicle;
        let is_near_vehicle = |x: &usize| vehicle.touches(*x..x + 1, rows.start..ROWS.min(rows.end + RISEN_GAP_ROWS));
        for x in columns.filter(|_| !self.is_patch_given).filter(is_near_vehicle) {
            self.patch = self.patch & !CellSet::rectangle(x..x + 1, 0..ROWS);
            // From the patch's foot, climb to the first place with room for it.
            let has_room =
                |end: &usize| (end - RISEN_ROWS..ROWS.min(end + RISEN_GAP_ROWS)).all(|y| !vehicle.contains(x, y));
            if let Some(end) = (RISEN_ROWS..=rows.end).rev().find(has_room) {
                (end - RISEN_ROWS..end).for_each(|y| self.patch.insert(x, y));
            }
        }
    }
}
