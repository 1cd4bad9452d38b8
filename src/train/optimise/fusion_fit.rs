//! Fits a fusion posterior to what the finished network and the mixtures say of each example.

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use nalgebra::DVector;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::example::Example;
use super::optimiser::Adam;
use super::posterior::Posterior;
use crate::ModelSettings;
use crate::grid::cells::{CELLS, CellSet};
use crate::road::classifier::Classifier;
use crate::road::cues::{Cue, Cues};
use crate::road::fusion::{Fusion, fuse};
use crate::road::guard::Guard;
use crate::road::guard::learning_region::LearningRegion;
use crate::road::mixture::appearance::Appearance;
use crate::train::Random;
use crate::train::augment::material::Material;
use crate::vector::{Floats, LANES, load, splat, zeros};

const EXAMPLES_PER_STEP: usize = 16;
const RATE: f32 = 0.05;
const LEAST_CLEAN_SHARE: f32 = 0.8;
/// The cells of a frame are far from independent; a frame counts as this many observations.
const OBSERVATIONS_PER_FRAME: f32 = 10.0;

/// The model up to its cues, for one example at a time.
struct Learner {
    example: Example,
    classifier: Classifier,
    guard: Guard,
    appearance: Appearance,
    logits: Floats,
}

impl Learner {
    fn new(settings: &ModelSettings) -> Self {
        let (classifier, guard) = (Classifier::new(&settings.weights_in_use(), settings.context), Guard::new(settings));
        Self { example: Example::new(), classifier, guard, appearance: Appearance::new(), logits: zeros(CELLS) }
    }

    /// The gradient of a new example's loss. One with no trusted road has none, since the mixtures have no say there.
    fn gradient<S: Simd>(
        &mut self,
        simd: S,
        material: &Material,
        cues: &[Cue],
        weights: &[f32],
        random: &mut Random,
    ) -> DVector<f32> {
        self.example.draw(simd, material, random);
        let features = &self.example.features;
        self.guard.reset();
        let trusted = self.guard.trust(simd, features, self.classifier.read_picture(simd, features, 1.0), 1.0);
        // With no network the patch is taken for road, and nothing can be learned from an example where it is not.
        let is_misled = !self.classifier.can_vouch
            && ((trusted.road & CellSet::above(simd, &self.example.targets.road, 0.5)).count() as f32)
                < LEAST_CLEAN_SHARE * trusted.road.count() as f32;
        if is_misled || trusted.road.count() < LearningRegion::LEAST_CELLS {
            return DVector::zeros(weights.len());
        }
        self.appearance.forget();
        self.appearance.learn(simd, features, &trusted.road, &trusted.not_road, 1.0);
        self.classifier.compare(simd, features, &mut self.appearance, &trusted.road);
        fuse(simd, &self.classifier.cues, cues, weights, &mut self.logits);
        self.example.targets.loss_to_gradient(simd, Cue::SeenRoad, &mut self.logits);
        to_weights(simd, &self.classifier.cues, cues, &self.logits)
    }
}

#[simd]
fn to_weights<S: Simd>(simd: S, cues: &Cues, fused: &[Cue], of_logits: &[f32]) -> DVector<f32> {
    let mut gradient = DVector::from_element(fused.len() + 1, of_logits.iter().sum());
    for (gradient, &cue) in gradient.iter_mut().zip(fused) {
        let mut sum = splat(simd, 0.0);
        for at in (0..CELLS).step_by(LANES) {
            sum = load(simd, cues.plane(cue), at).mul_add(load(simd, of_logits, at), sum);
        }
        *gradient = sum.reduce_sum();
    }
    gradient
}

/// Fits the posterior that `settings` run, whose weights already name its cues. `frames` is what `material` is worth.
pub(crate) fn fit_fusion(
    settings: &ModelSettings,
    mut posterior: Posterior,
    material: &Material,
    frames: f32,
    steps: usize,
    random: &mut Random,
) -> Fusion {
    let mut learners: Vec<_> = (0..EXAMPLES_PER_STEP).map(|_| Learner::new(settings)).collect();
    let mut adam = Adam::new(posterior.parameters.len());
    for step in 0..steps {
        let noise = DVector::from_fn(posterior.weights(), |_, _| random.sample(StandardNormal));
        let (weights, seeds): (_, [u64; EXAMPLES_PER_STEP]) = (posterior.draw(&noise), random.random());
        let of_example = |(learner, seed): (&mut Learner, u64)| {
            let random = &mut Random::seed_from_u64(seed);
            dispatch!(Level::new(), simd => learner.gradient(simd, material, &posterior.cues, weights.as_slice(), random))
        };
        let gradients: Vec<_> = learners.par_iter_mut().zip(seeds).map(of_example).collect();
        let of_loss = gradients.iter().sum::<DVector<f32>>() / EXAMPLES_PER_STEP as f32;
        let gradient = posterior.gradient(&noise, &of_loss, OBSERVATIONS_PER_FRAME * frames);
        adam.step(&mut posterior.parameters, &gradient, RATE * (1.0 - step as f32 / steps as f32));
    }
    posterior.fusion()
}
