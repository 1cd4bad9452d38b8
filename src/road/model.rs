//! The top of the model: from a frame to its mask, and on to metres.

use fearless_simd::{Level, Simd, dispatch};
use tracing::trace_span;

use super::guard::blindness::find_blindness;
use super::guard::learning_region::{Guidance, LearningRegion};
use super::method::Method;
use super::output::estimate::{Estimate, State};
use super::settings::{ModelKind, ModelSettings};
use crate::Result;
use crate::frame::{Frame, Raster, Stamp};
use crate::geometry::Rig;
use crate::grid::cells::CellSet;
use crate::grid::features::Features;
use crate::grid::reduce::Reduced;
use crate::ground::{GroundModel, Odometry, Regions, Sighting};

/// The time taken to have passed when stamps repeat or go back.
const USUAL_PERIOD_S: f64 = 1.0 / 30.0;
/// For the ground, a longer pause is no different.
const LONGEST_PAUSE_S: f64 = 60.0;

/// Finds the drivable area in the frames of one camera, and learns the road's colour as it goes.
pub struct RoadModel {
    level: Level,
    last_stamp: Option<Stamp>,
    raster: Option<Raster>,
    is_paused: bool,
    reduced: Reduced,
    features: Features,
    method: Method,
    threshold_logit: f32,
    rig: Option<Rig>,
    ground: Option<GroundModel>,
    /// Whether the settings place the patch in the picture, whatever the rig says.
    has_own_patch: bool,
    /// The sky by the settings' own horizon, which comes before the rig's.
    own_sky: Option<CellSet>,
}

impl RoadModel {
    /// The method, step by step.
    fn segment_with<S: Simd>(&mut self, simd: S, frame: &Frame, guidance: &Guidance, estimate: &mut Estimate) {
        let elapsed_s = self.advance_to(frame.stamp);
        trace_span!("reduce").in_scope(|| self.reduced.sample(simd, frame));
        trace_span!("features").in_scope(|| self.features.measure(simd, &self.reduced));
        estimate.blindness =
            trace_span!("sight").in_scope(|| find_blindness(simd, &self.reduced.rgb, self.method.own_vehicle()));
        let region = LearningRegion::new(guidance, self.is_paused, self.method.own_vehicle());
        let road = self.method.segment(simd, &self.reduced, &self.features, &region, elapsed_s, estimate);
        trace_span!("enlarge").in_scope(|| estimate.draw(simd, self.threshold_logit, frame.size()));
        self.follow_ground(simd, &road, guidance, elapsed_s, estimate);
    }

    /// A model that has seen nothing yet, on the best instruction set of this processor.
    pub fn new(settings: &ModelSettings) -> Result<Self> {
        settings.check()?;
        Ok(Self {
            level: Level::new(),
            last_stamp: None,
            raster: None,
            is_paused: false,
            reduced: Reduced::new(settings.kind == ModelKind::Full || settings.rig.is_some()),
            features: Features::new(),
            method: Method::new(settings),
            threshold_logit: settings.threshold_logit(),
            rig: settings.rig.clone(),
            ground: None,
            has_own_patch: !settings.patch.is_empty(),
            own_sky: settings.sky(),
        })
    }

    /// The same model on one of [`instruction_sets`](super::instruction_sets).
    #[doc(hidden)]
    #[must_use]
    pub fn with_instruction_set(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// Stops learning. Masks go on, from the road that is remembered.
    pub fn pause_learning(&mut self) {
        self.is_paused = true;
    }

    /// Learns again after a pause.
    pub fn resume_learning(&mut self) {
        self.is_paused = false;
    }

    /// Forgets what the road looks like and what the map holds. It keeps what it has found of the vehicle and the mount.
    pub fn reset_learning(&mut self) {
        self.method.forget_road();
        self.ground.iter_mut().for_each(GroundModel::forget_map);
    }

    /// Forgets every frame, so that the next is taken as unrelated.
    pub fn reset(&mut self) {
        self.last_stamp = None;
        self.reset_learning();
        self.ground.iter_mut().for_each(GroundModel::reset);
        self.start_with_camera();
    }

    /// Segments the next frame. It allocates only when the frames' size or format changes.
    ///
    /// It fails only with a rig that does not fit the frame, and then claims no road.
    pub fn segment(&mut self, frame: &Frame, estimate: &mut Estimate) -> Result<()> {
        self.segment_guided(frame, &Guidance::default(), estimate)
    }

    /// Segments the next frame, with what other sensors say about it.
    pub fn segment_guided(&mut self, frame: &Frame, guidance: &Guidance, estimate: &mut Estimate) -> Result<()> {
        if self.raster != Some(frame.raster()) {
            let ground = self.rig.as_ref().map(|rig| GroundModel::new(rig, frame.raster())).transpose();
            self.ground = ground.inspect_err(|_| estimate.clear(State::Blind, frame.size()))?;
            self.raster = Some(frame.raster());
            self.start_with_camera();
        }
        dispatch!(self.level, simd => self.segment_with(simd, frame, guidance, estimate));
        Ok(())
    }

    /// Returns the seconds since the last frame.
    fn advance_to(&mut self, stamp: Stamp) -> f64 {
        let since_last = self.last_stamp.replace(stamp).map(|last| stamp.seconds_since(last));
        since_last.filter(|&seconds| seconds > 0.0).unwrap_or(USUAL_PERIOD_S)
    }

    /// With a mount, moves the map, reads the metres off it, and passes on what it knows to the next frame's mask.
    fn follow_ground<S: Simd>(
        &mut self,
        simd: S,
        road: &CellSet,
        guidance: &Guidance,
        elapsed_s: f64,
        estimate: &mut Estimate,
    ) {
        let Some(ground) = &mut self.ground else { return estimate.ground = None };
        let seen = Sighting {
            mask: &estimate.mask,
            road,
            doubtful_road: self.method.doubtful_road(),
            plain_road: self.method.plain_road(),
            obstacles: self.method.obstacles(),
            own_vehicle: &estimate.own_vehicle,
            luma: &self.features.luma,
            fine_luma: &self.features.fine_luma,
            hue: &self.features.hue,
            is_blind: estimate.state == State::Blind,
            odometry: Odometry {
                speed_mps: guidance.forward_speed_mps.map(f64::from),
                yaw_rate_dps: guidance.yaw_rate_dps.map(f64::from),
            },
            curvature_per_m: Some(guidance.curvature_per_m).filter(|&curvature| curvature != 0.0),
            lean: guidance.lean,
            elapsed_s: elapsed_s.min(LONGEST_PAUSE_S),
        };
        ground.update(simd, &seen, estimate.ground.get_or_insert_default());
        self.method.avoid(ground.in_the_way());
        let regions = ground.moved_regions();
        self.place(regions);
    }

    /// Takes the camera to be new: the vehicle may be anywhere in its picture, and the mount is as it was given.
    fn start_with_camera(&mut self) {
        self.place(self.ground.as_ref().and_then(GroundModel::given_regions));
        self.method.forget_camera();
    }

    fn place(&mut self, regions: Option<Regions>) {
        if let Some(Regions { patch, sky }) = regions {
            self.method.set_view((!self.has_own_patch).then_some(patch), self.own_sky.unwrap_or(sky));
        }
    }
}
