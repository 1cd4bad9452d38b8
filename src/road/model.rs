//! The top of the model: reduce, check for sight, segment, enlarge.

use fearless_simd::{Level, Simd, dispatch};
use tracing::trace_span;

use super::full::Full;
use super::grid::cells::{CellSet, GRID};
use super::grid::reduce::Reduced;
use super::ground_projection::GroundProjection;
use super::guard::blindness::find_blindness;
use super::guard::learning_region::{Guidance, LearningRegion};
use super::mixture::palette::Palette;
use super::output::estimate::{Estimate, NO_ROAD_LOGIT, State};
use super::settings::{ModelKind, ModelSettings};
use super::stanley::Stanley;
use crate::Result;
use crate::frame::{Frame, Raster, Stamp};
use crate::geometry::Rig;

/// The time taken to have passed when stamps repeat or go back.
const USUAL_PERIOD_S: f64 = 1.0 / 30.0;

/// Finds the drivable area in the frames of one camera, and learns the road's colour as it goes.
pub struct RoadModel {
    level: Level,
    last_stamp: Option<Stamp>,
    raster: Option<Raster>,
    is_paused: bool,
    reduced: Reduced,
    method: Method,
    threshold_logit: f32,
    rig: Option<Rig>,
    projection: Option<GroundProjection>,
    /// Whether the settings place the patch in the picture, whatever the rig says.
    has_own_patch: bool,
    /// The sky by the settings' own horizon, which comes before the rig's.
    own_sky: Option<CellSet>,
}

enum Method {
    Full(Box<Full>),
    Stanley(Box<Stanley>),
}

impl Method {
    /// The patch, and the cells of the vehicle itself.
    fn places(&self) -> (CellSet, CellSet) {
        match self {
            Self::Full(full) => (*full.guard.patch(), *full.guard.own_vehicle()),
            Self::Stanley(stanley) => (stanley.patch, stanley.own_vehicle),
        }
    }

    fn palette(&self) -> Palette {
        match self {
            Self::Full(full) => Palette::of(full.appearance.road.components(), full.appearance.not_road.components()),
            Self::Stanley(stanley) => Palette::of(&stanley.remembered, &[]),
        }
    }

    fn set_view(&mut self, patch: Option<CellSet>, sky: CellSet) {
        match self {
            Self::Full(full) => {
                full.sky = sky;
                patch.into_iter().for_each(|patch| full.guard.set_usual_patch(patch));
            }
            Self::Stanley(stanley) => {
                (stanley.sky, stanley.patch) = (sky, patch.unwrap_or(stanley.patch) & !stanley.own_vehicle)
            }
        }
    }

    fn forget_camera(&mut self) {
        if let Self::Full(full) = self {
            full.guard.reset();
        }
    }
}

impl RoadModel {
    /// A model that has seen nothing yet, on the best instruction set of this processor.
    pub fn new(settings: &ModelSettings) -> Result<Self> {
        settings.check()?;
        let odds = settings.threshold_probability / (1.0 - settings.threshold_probability);
        let (method, threshold_logit) = match settings.kind {
            ModelKind::Full => {
                let weights = settings.adapted_weights()?.unwrap_or_else(|| settings.base_weights());
                (Method::Full(Full::new(settings, &weights).into()), odds.ln())
            }
            ModelKind::Stanley => (Method::Stanley(Stanley::new(settings).into()), 0.0),
        };
        let reduced = Reduced::new(settings.kind == ModelKind::Full);
        Ok(Self {
            level: Level::new(),
            last_stamp: None,
            raster: None,
            is_paused: false,
            reduced,
            method,
            threshold_logit,
            rig: settings.rig.clone(),
            projection: None,
            has_own_patch: !settings.patch.is_empty(),
            own_sky: settings.sky(),
        })
    }

    /// The same model on one of [`instruction_sets`](super::instruction_sets).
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

    /// Forgets what the road looks like, and keeps what it has found of the vehicle.
    pub fn reset_learning(&mut self) {
        match &mut self.method {
            Method::Full(full) => full.forget_road(),
            Method::Stanley(stanley) => stanley.reset(),
        }
    }

    /// Forgets every frame, so that the next is taken as unrelated.
    pub fn reset(&mut self) {
        self.last_stamp = None;
        self.reset_learning();
        self.method.forget_camera();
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
            self.resize(frame.raster()).inspect_err(|_| estimate.clear(State::Blind, frame.size()))?;
        }
        dispatch!(self.level, simd => self.segment_with(simd, frame, guidance, estimate));
        match &mut self.projection {
            Some(projection) => {
                trace_span!("ground").in_scope(|| projection.survey(estimate, guidance.curvature_per_m))
            }
            None => estimate.ground = None,
        }
        Ok(())
    }

    fn segment_with<S: Simd>(&mut self, simd: S, frame: &Frame, guidance: &Guidance, estimate: &mut Estimate) {
        let since_last = self.last_stamp.replace(frame.stamp).map(|last| frame.stamp.seconds_since(last));
        let elapsed_s = since_last.filter(|&seconds| seconds > 0.0).unwrap_or(USUAL_PERIOD_S);
        trace_span!("reduce").in_scope(|| self.reduced.sample(simd, frame));
        let own_vehicle = self.method.places().1;
        estimate.blindness = trace_span!("sight").in_scope(|| find_blindness(simd, &self.reduced.rgb, &own_vehicle));
        let region = LearningRegion::new(guidance, self.is_paused, &own_vehicle);
        match &mut self.method {
            method if estimate.blindness.is_some() => {
                if let Method::Full(full) = method {
                    full.skip_frame();
                }
                estimate.state = State::Blind;
                estimate.logits_mut(GRID).fill(NO_ROAD_LOGIT);
            }
            Method::Full(full) => full.segment(simd, &self.reduced, &region, elapsed_s, estimate),
            Method::Stanley(stanley) => stanley.segment(simd, &self.reduced, &region, elapsed_s, estimate),
        }
        (estimate.patch, estimate.own_vehicle) = self.method.places();
        estimate.palette = self.method.palette();
        trace_span!("enlarge").in_scope(|| estimate.draw(simd, self.threshold_logit, frame.size()));
    }

    /// Prepares for frames of a new size, in which the vehicle may be anywhere.
    fn resize(&mut self, raster: Raster) -> Result<()> {
        self.projection = self.rig.as_ref().map(|rig| GroundProjection::new(rig, raster)).transpose()?;
        if let Some(projection) = &self.projection {
            self.method.set_view(
                Some(projection.patch).filter(|_| !self.has_own_patch),
                self.own_sky.unwrap_or(projection.sky),
            );
        }
        self.method.forget_camera();
        self.raster = Some(raster);
        Ok(())
    }
}
