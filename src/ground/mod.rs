//! All that is in metres: the vehicle's own motion, a map of the ground that moves with it, and what is read off that.
//! It knows no thread, clock or file.

mod cell_words;
mod evidence;
mod layout;
mod map;
mod motion;
mod path;
mod projector;
mod range;
mod relief;
mod survey;
mod verdicts;

use fearless_simd::Simd;
use tracing::trace_span;

use crate::Result;
use crate::frame::{GreyImage, Raster};
use crate::geometry::{Clearance, Corridor, Ground, Intrinsics, Lean, LimitedBy, Mount, Rig, View};
use crate::grid::cells::CellSet;
pub(crate) use layout::Regions;
use map::GroundMap;
use motion::MotionTracker;
pub(crate) use motion::Odometry;
use path::{Planner, Situation};
use projector::Projector;
use range::{Reopening, Steering};
use relief::Relief;
use survey::Survey;

/// The patch and the sky are placed again when the mount has turned out to be off by this much more.
const REPLACING_DEG: f64 = 0.5;

/// What the model has made of one frame.
pub(crate) struct Sighting<'a> {
    pub mask: &'a GreyImage,
    pub road: &'a CellSet,
    /// The part of it that only just passes.
    pub doubtful_road: CellSet,
    /// The part that is plainly road. A pavement that passes for road seldom is.
    pub plain_road: CellSet,
    pub obstacles: &'a CellSet,
    pub own_vehicle: &'a CellSet,
    /// Log luma on the grid, and at twice its resolution.
    pub luma: &'a [f32],
    pub fine_luma: &'a [f32],
    /// log(R/B) on the grid.
    pub hue: &'a [f32],
    pub is_blind: bool,
    pub odometry: Odometry,
    /// The arc that the caller gives.
    pub curvature_per_m: Option<f64>,
    pub lean: Lean,
    pub elapsed_s: f64,
}

/// Follows the ground for one rig and one size of frame.
pub(crate) struct GroundModel {
    rig: Rig,
    camera: Intrinsics,
    projector: Projector,
    far_m: f64,
    tracker: MotionTracker,
    relief: Relief,
    map: GroundMap,
    survey: Survey,
    steering: Steering,
    planner: Planner,
    reopening: Reopening,
    blank: Ground,
    given_regions: Option<Regions>,
    /// The mount that the regions were last placed for.
    placed_for: Option<Mount>,
}

impl GroundModel {
    pub fn new(rig: &Rig, raster: Raster) -> Result<Self> {
        let view = rig.view(raster)?;
        let (projector, extent) = (Projector::new(view.camera()), layout::extent(rig, &view));
        let given = Some(rig.mount).filter(|mount| !mount.finds_pitch);
        Ok(Self {
            given_regions: given.map(|_| Regions::given(rig, &projector, extent.most_m.x)).transpose()?,
            placed_for: given,
            rig: rig.clone(),
            camera: *view.camera(),
            projector,
            far_m: extent.most_m.x,
            tracker: MotionTracker::new(rig.mount),
            relief: Relief::new(),
            map: GroundMap::new(extent),
            survey: Survey::new(extent),
            steering: Steering::default(),
            planner: Planner::new(rig, &extent),
            reopening: Reopening::default(),
            blank: layout::blank_ground(rig, &view),
        })
    }

    /// Takes the next frame, and writes its outputs.
    pub fn update<S: Simd>(&mut self, simd: S, seen: &Sighting, ground: &mut Ground) {
        // Kerbs and the first of the verge lie on the plane too, and bare road has little else to follow.
        let plane = seen.road.dilated() & !(*seen.obstacles | *seen.own_vehicle).dilated().dilated();
        trace_span!("motion").in_scope(|| {
            self.tracker.follow(simd, seen.fine_luma, &plane, seen.odometry, seen.elapsed_s, &self.projector)
        });
        let step = self.tracker.step();
        let driven = step.map(|step| step.shift_m.x / self.rig.mount.height_m);
        self.relief.follow(seen.fine_luma, seen.road, self.tracker.homography().zip(driven));
        ground.copy_from(&self.blank);
        (ground.motion, ground.mount) = (self.tracker.motion(), self.tracker.present_mount());
        ground.found_mount = self.tracker.steady_mount().filter(|_| self.tracker.is_settled());
        let Some(mount) = ground.mount else {
            return ground.clearance.stop(if seen.is_blind { LimitedBy::Blind } else { LimitedBy::NoPitch });
        };
        ground.view = Some(View::new(self.camera, &mount));
        trace_span!("map").in_scope(|| {
            let flat = self.relief.flat_cells(simd, &(*seen.road & !self.in_the_way()), seen, &self.projector);
            self.map.update(simd, seen, &flat, &self.projector, &mount, &self.tracker);
        });
        trace_span!("survey").in_scope(|| self.survey(simd, seen, step.is_some(), ground));
    }

    fn survey<S: Simd>(&mut self, simd: S, seen: &Sighting, knows_motion: bool, ground: &mut Ground) {
        let (verdicts, height_m) = (&self.map.verdicts, self.rig.mount.height_m);
        let driven_per_m = self.steering.follow(&ground.motion, height_m, seen.elapsed_s);
        let corridor =
            Corridor { curvature_per_m: seen.curvature_per_m.unwrap_or(driven_per_m), ..ground.clearance.corridor };
        if seen.is_blind {
            self.reopening.close();
            return ground.clearance.stop(LimitedBy::Blind);
        }
        self.survey.fill_grid(simd, verdicts, ground);
        self.survey.trace_rays(simd, verdicts, &mut ground.rays);
        if !corridor.curvature_per_m.is_finite() {
            self.reopening.close();
            return ground.clearance.stop(LimitedBy::View);
        }
        let foot_m = ground.foot_m.coords;
        let measured = match self.survey.has_overrun(simd, verdicts, &corridor, foot_m, self.tracker.overrun_m) {
            true => (0.0, LimitedBy::Memory),
            false => self.survey.clear_range(simd, verdicts, &corridor, foot_m, knows_motion),
        };
        let (range_m, limited_by) = self.reopening.limit(measured, knows_motion, height_m, seen.elapsed_s);
        let situation = Situation {
            foot_m,
            blind_zone_m: ground.rays[ground.rays.len() / 2].near_m.into(),
            speed_mps: ground.motion.speed_mps,
            driven_per_m: corridor.curvature_per_m,
            lean: seen.lean,
            elapsed_s: seen.elapsed_s,
        };
        let planned = trace_span!("path").in_scope(|| self.planner.plan(simd, verdicts, &self.survey, &situation));
        let vehicle = &self.rig.vehicle;
        let on_arc_mps = vehicle.speed_limit_mps(range_m).min(vehicle.bend_limit_mps(0.0, corridor.curvature_per_m));
        let speed_limit_mps = planned.map_or(0.0, |(_, on_path_mps)| on_path_mps.min(on_arc_mps));
        (ground.clearance, ground.path) =
            (Clearance { range_m, speed_limit_mps, limited_by, corridor }, planned.map(|(path, _)| path));
    }

    /// Forgets every frame.
    pub fn reset(&mut self) {
        self.tracker.reset();
        self.relief.reset();
        self.forget_map();
        self.planner.reset();
        (self.steering, self.reopening) = Default::default();
        self.placed_for = self.given_regions.map(|_| self.rig.mount);
    }

    pub fn forget_map(&mut self) {
        self.map.forget();
    }

    /// The regions of the mount as it was given, if its pitch was.
    pub fn given_regions(&self) -> Option<Regions> {
        self.given_regions
    }

    /// New regions, if driving has shown that the mount is not what the last were placed for.
    pub fn moved_regions(&mut self) -> Option<Regions> {
        let mount = self.tracker.steady_mount()?;
        let is_near = |old: Mount| (old.pitch_deg - mount.pitch_deg).hypot(old.yaw_deg - mount.yaw_deg) < REPLACING_DEG;
        if self.placed_for.is_some_and(is_near) {
            return None;
        }
        self.placed_for = Some(mount);
        Regions::of(&self.rig, &mount, &self.projector, self.far_m).ok()
    }

    /// The cells of the last frame that passed for road, but where the map holds something to stand.
    pub fn in_the_way(&self) -> CellSet {
        self.map.in_the_way.dilated()
    }
}

#[cfg(test)]
mod tests;
