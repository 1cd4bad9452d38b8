//! The `full` model: mixtures with memory give cues, and fusion and context decide.

use fearless_simd::Simd;
use tracing::trace_span;

use super::appearance::{Appearance, near_field, surroundings};
use super::cells::{CELLS, CellSet, FINE};
use super::context::{Context, FUSION_SHARE, Output};
use super::cues::Cues;
use super::estimate::Estimate;
use super::features::Features;
use super::fusion::fuse;
use super::reduce::Reduced;
use super::refine::refine;
use super::settings::ModelSettings;
use super::smoothing::Smoothing;
use super::vector::{Floats, zeros};
use super::weights::Weights;

pub(crate) struct Full {
    half_life_s: f64,
    weights: Weights,
    features: Features,
    appearance: Appearance,
    cues: Cues,
    context: Option<Context>,
    smoothing: Smoothing,
    logits: Floats,
}

impl Full {
    pub fn new(settings: &ModelSettings) -> Self {
        Self {
            half_life_s: settings.half_life_s,
            weights: settings.weights.clone().unwrap_or_else(Weights::shipped),
            features: Features::new(),
            appearance: Appearance::new(),
            cues: Cues::new(),
            context: settings.context.then(Context::new),
            smoothing: Smoothing::new(settings.smoothing_s),
            logits: zeros(CELLS),
        }
    }

    pub fn reset(&mut self) {
        self.appearance.forget();
        self.smoothing.reset();
    }

    pub fn segment<S: Simd>(
        &mut self,
        simd: S,
        reduced: &Reduced,
        patch: &CellSet,
        elapsed_s: f64,
        estimate: &mut Estimate,
    ) {
        trace_span!("features").in_scope(|| self.features.measure(simd, reduced));
        if self.appearance.road.is_empty() {
            self.first_look(simd, patch);
        } else {
            let road = self.decide(simd, patch);
            let step = 1.0 - 0.5f64.powf(elapsed_s / self.half_life_s);
            let _span = trace_span!("learn").entered();
            self.appearance.learn(simd, &self.features, &(*patch & road), &(surroundings() & !road), step);
        }
        let _span = trace_span!("refine").entered();
        self.smoothing.apply(simd, &mut self.logits, &self.features.luma, elapsed_s);
        refine(simd, &self.logits, &self.features, estimate.logits_mut(FINE));
    }

    /// With no memory, takes the patch for road; if the result says otherwise, starts again from the road it found.
    fn first_look<S: Simd>(&mut self, simd: S, patch: &CellSet) {
        self.appearance.forget();
        self.appearance.learn(simd, &self.features, patch, &surroundings(), 1.0);
        let road = self.decide(simd, patch);
        if 10 * (*patch & road).count() < 8 * patch.count() {
            self.appearance.forget();
            self.appearance.learn(
                simd,
                &self.features,
                &(near_field() & road.eroded()),
                &(surroundings() & !road),
                1.0,
            );
            if !self.appearance.road.is_empty() {
                self.decide(simd, patch);
            }
        }
    }

    /// Writes the logits, and returns the cells that are more likely road than not.
    fn decide<S: Simd>(&mut self, simd: S, patch: &CellSet) -> CellSet {
        trace_span!("cues").in_scope(|| self.cues.measure(simd, &self.features, &mut self.appearance, patch));
        trace_span!("fusion").in_scope(|| fuse(simd, &self.cues, &self.weights.fusion_mean, &mut self.logits));
        if let Some(context) = &mut self.context {
            let _span = trace_span!("context").entered();
            context.run(simd, &self.cues, &self.weights.context);
            context.add_output(Output::Road, FUSION_SHARE, &mut self.logits);
        }
        CellSet::above(simd, &self.logits, 0.0)
    }
}
