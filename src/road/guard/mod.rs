//! Stands in for Stanley's laser: decides which cells may be learned from.

pub(crate) mod blindness;
pub(crate) mod learning_region;
mod motion;
mod outline;
mod own_vehicle;
mod standing;

use fearless_simd::Simd;

use super::grid::cells::{CellSet, ROWS};
use super::grid::features::Features;
use super::settings::ModelSettings;
use motion::Motion;
use own_vehicle::OwnVehicle;
use standing::find_standing;

/// The patch is blocked when less than this share of it is road.
const LEAST_CLEAR_SHARE: f32 = 0.5;
/// Learning is provisional until the patch has been road, and moving, for this long.
const PROOF_S: f64 = 0.4;
/// The patch moves when no more than this share of it is strong detail that stays.
const MOST_STAYING_SHARE: f32 = 0.25;
const LEAST_PATCH_ROWS: usize = 5;

/// What the guard makes of the patch.
pub(crate) struct Verdict {
    /// The cells that may be learned from as road.
    pub passed: CellSet,
    pub is_blocked: bool,
}

pub(crate) struct Guard {
    /// Where the settings put the patch, and whether it may move from there.
    usual_patch: CellSet,
    patch_may_move: bool,
    patch: CellSet,
    /// The vehicle as the settings give it; if they do not, it is looked for.
    given_vehicle: CellSet,
    found_vehicle: Option<OwnVehicle>,
    motion: Motion,
    /// What stays in the patch while the ground moves.
    pub standing: CellSet,
    proven_s: f64,
}

impl Guard {
    pub fn new(settings: &ModelSettings) -> Self {
        let given = settings.own_vehicle.given_cells();
        let mut guard = Self {
            usual_patch: settings.patch_cells(),
            patch_may_move: settings.patch.is_empty()
                && settings.rig.as_ref().is_none_or(|rig| rig.ground.patch_range_m.is_none()),
            patch: CellSet::EMPTY,
            given_vehicle: given.unwrap_or_default(),
            found_vehicle: given.is_none().then(OwnVehicle::new),
            motion: Motion::new(),
            standing: CellSet::EMPTY,
            proven_s: 0.0,
        };
        guard.place_patch();
        guard
    }

    /// Forgets the camera: what moved, and where the vehicle is.
    pub fn reset(&mut self) {
        self.motion.reset();
        self.standing = CellSet::EMPTY;
        if let Some(found) = &mut self.found_vehicle {
            found.reset();
        }
        self.place_patch();
        self.distrust_memory();
    }

    pub fn set_usual_patch(&mut self, patch: CellSet) {
        self.usual_patch = patch;
        self.place_patch();
    }

    pub fn distrust_memory(&mut self) {
        self.proven_s = 0.0;
    }

    /// Whether what has been learned may still be a van that the run started behind.
    pub fn is_provisional(&self) -> bool {
        self.proven_s < PROOF_S
    }

    pub fn patch(&self) -> &CellSet {
        &self.patch
    }

    pub fn own_vehicle(&self) -> &CellSet {
        self.found_vehicle.as_ref().map_or(&self.given_vehicle, |found| &found.cells)
    }

    /// Judges the patch by the cells that the model calls road. A cell at the road's edge may be half obstacle.
    pub fn judge(&self, road: &CellSet) -> Verdict {
        let clear = self.patch & *road;
        let is_blocked =
            (clear.count() as f32) < LEAST_CLEAR_SHARE * self.patch.count() as f32 || clear == CellSet::EMPTY;
        Verdict { passed: self.patch & road.eroded(), is_blocked }
    }

    /// Follows the motion in the picture, and moves the patch if the vehicle is found or released.
    pub fn observe<S: Simd>(
        &mut self,
        simd: S,
        features: &Features,
        road: &CellSet,
        verdict: &Verdict,
        elapsed_s: f64,
    ) {
        let Some(since_look_s) = self.motion.look(simd, &features.luma, elapsed_s) else { return };
        self.standing = find_standing(&self.motion, &self.patch, self.own_vehicle(), road, &self.standing);
        let staying = (self.patch & self.motion.stayed).count() as f32;
        if self.motion.is_driving && !verdict.is_blocked && staying <= MOST_STAYING_SHARE * self.patch.count() as f32 {
            self.proven_s += since_look_s.min(PROOF_S / 2.0);
        }
        if let Some(found) = &mut self.found_vehicle {
            let (cells, patch) = (found.cells, self.patch);
            found.observe(simd, features, &self.motion, road, since_look_s);
            if found.cells != cells {
                // What was learned may be the bonnet.
                if 4 * (patch & found.cells).count() > patch.count() {
                    self.distrust_memory();
                }
                self.place_patch();
            }
        }
    }

    /// Keeps the patch off the vehicle. The usual one also rises, and shrinks as the ground above does.
    fn place_patch(&mut self) {
        let (usual, hidden) = (self.usual_patch, self.own_vehicle().dilated());
        let (columns, rows) = usual.bounds();
        let in_the_way = hidden & CellSet::rectangle(columns.clone(), ROWS / 2..rows.end);
        let patch = if self.patch_may_move && in_the_way != CellSet::EMPTY {
            let end = in_the_way.bounds().1.start;
            let height = rows.len().saturating_sub((rows.end - end) / 2).max(LEAST_PATCH_ROWS);
            CellSet::rectangle(columns, end.saturating_sub(height)..end)
        } else {
            usual
        };
        self.patch = patch & !*self.own_vehicle();
    }
}
