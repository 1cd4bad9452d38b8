//! The top of the model: reduce, learn, score, enlarge.

use fearless_simd::{Level, Simd, dispatch};
use tracing::trace_span;

use super::cells::{CellSet, GRID};
use super::estimate::{Estimate, State};
use super::reduce::Reduced;
use super::settings::ModelSettings;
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
    stanley: Stanley,
}

impl RoadModel {
    /// A model that has seen nothing yet, on the best instruction set of this processor.
    pub fn new(settings: &ModelSettings) -> Result<Self> {
        settings.check()?;
        Ok(Self {
            level: Level::new(),
            patch: settings.patch_cells(),
            last_stamp: None,
            reduced: Reduced::new(false),
            stanley: Stanley::new(settings),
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
        self.stanley.reset();
    }

    /// Segments the next frame. It allocates only when the frames' size or format changes.
    pub fn segment(&mut self, frame: &Frame, estimate: &mut Estimate) {
        dispatch!(self.level, simd => self.segment_with(simd, frame, estimate));
    }

    fn segment_with<S: Simd>(&mut self, simd: S, frame: &Frame, estimate: &mut Estimate) {
        let since_last = self.last_stamp.replace(frame.stamp).map(|last| frame.stamp.seconds_since(last));
        let elapsed_s = since_last.filter(|&seconds| seconds > 0.0).unwrap_or(USUAL_PERIOD_S);

        trace_span!("reduce").in_scope(|| self.reduced.sample(simd, frame));
        trace_span!("learn").in_scope(|| self.stanley.learn(simd, &self.reduced.rgb, &self.patch, elapsed_s));
        trace_span!("score").in_scope(|| self.stanley.score(simd, &self.patch, estimate.logits_mut(GRID)));
        trace_span!("enlarge").in_scope(|| estimate.draw(simd, 0.0, frame.size()));
        (estimate.state, estimate.patch) = (State::Tracking, self.patch);
    }
}
