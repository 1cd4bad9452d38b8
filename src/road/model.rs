//! The top of the model: reduce, learn, score, enlarge.

use fearless_simd::{Level, Simd, dispatch};
use tracing::trace_span;

use super::cells::{CellSet, GRID};
use super::estimate::{Estimate, State};
use super::full::Full;
use super::reduce::Reduced;
use super::settings::{ModelKind, ModelSettings};
use super::stanley::Stanley;
use crate::Result;
use crate::frame::{Frame, Stamp};

/// The time taken to have passed when stamps repeat or go back.
const USUAL_PERIOD_S: f64 = 1.0 / 30.0;

/// Finds the drivable area in the frames of one camera, and learns the road's colour as it goes.
pub struct RoadModel {
    level: Level,
    patch: CellSet,
    last_stamp: Option<Stamp>,
    reduced: Reduced,
    method: Method,
    threshold_logit: f32,
}

enum Method {
    Full(Box<Full>),
    Stanley(Box<Stanley>),
}

impl RoadModel {
    /// A model that has seen nothing yet, on the best instruction set of this processor.
    pub fn new(settings: &ModelSettings) -> Result<Self> {
        settings.check()?;
        let odds = settings.threshold_probability / (1.0 - settings.threshold_probability);
        let (method, threshold_logit) = match settings.kind {
            ModelKind::Full => (Method::Full(Full::new(settings).into()), odds.ln()),
            ModelKind::Stanley => (Method::Stanley(Stanley::new(settings).into()), 0.0),
        };
        Ok(Self {
            level: Level::new(),
            patch: settings.patch_cells(),
            last_stamp: None,
            reduced: Reduced::new(settings.kind == ModelKind::Full),
            method,
            threshold_logit,
        })
    }

    /// The same model on one of [`instruction_sets`](super::instruction_sets).
    #[must_use]
    pub fn with_instruction_set(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// Forgets everything that was learned.
    pub fn reset(&mut self) {
        self.last_stamp = None;
        match &mut self.method {
            Method::Full(full) => full.reset(),
            Method::Stanley(stanley) => stanley.reset(),
        }
    }

    /// Segments the next frame. It allocates only when the frames' size or format changes.
    pub fn segment(&mut self, frame: &Frame, estimate: &mut Estimate) {
        dispatch!(self.level, simd => self.segment_with(simd, frame, estimate));
    }

    fn segment_with<S: Simd>(&mut self, simd: S, frame: &Frame, estimate: &mut Estimate) {
        let since_last = self.last_stamp.replace(frame.stamp).map(|last| frame.stamp.seconds_since(last));
        let elapsed_s = since_last.filter(|&seconds| seconds > 0.0).unwrap_or(USUAL_PERIOD_S);

        trace_span!("reduce").in_scope(|| self.reduced.sample(simd, frame));
        match &mut self.method {
            Method::Full(full) => full.segment(simd, &self.reduced, &self.patch, elapsed_s, estimate),
            Method::Stanley(stanley) => {
                trace_span!("learn").in_scope(|| stanley.learn(simd, &self.reduced.rgb, &self.patch, elapsed_s));
                trace_span!("score").in_scope(|| stanley.score(simd, &self.patch, estimate.logits_mut(GRID)));
            }
        }
        trace_span!("enlarge").in_scope(|| estimate.draw(simd, self.threshold_logit, frame.size()));
        (estimate.state, estimate.patch) = (State::Tracking, self.patch);
    }
}
