//! The steps of a fit: sixteen examples, their gradients, and one move of the posterior and the context stage.

use fearless_simd::{Level, dispatch};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::backward::turn_weights;
use super::learner::{Learner, Material, Parameters};
use super::optimiser::{Adam, ContextOptimiser};
use super::posterior::{FusionVector, Posterior};
use crate::road::Weights;
use crate::road::network::context::parameter_count;
use crate::road::vector::{Floats, zeros};
use crate::train::Random;
use crate::{Error, Result};

/// A step's examples are split into fixed shares, so the result does not depend on the number of cores.
const SHARES: usize = 2;
const EXAMPLES_PER_SHARE: usize = 8;
const FUSION_RATE: f32 = 0.01;

pub(crate) struct Steps {
    posterior: Posterior,
    pub context: Floats,
    turned: Floats,
    observations: f32,
    is_joint: bool,
    optimisers: (Adam, ContextOptimiser),
    learners: [Learner; SHARES],
}

impl Steps {
    /// With `is_joint`, fusion is fitted to the sum of its logit and the context stage's; otherwise to stand alone.
    pub fn new(posterior: Posterior, context: Floats, observations: f32, is_joint: bool) -> Self {
        let optimisers = (Adam::new(posterior.parameters.len()), ContextOptimiser::new());
        let (turned, learners) = (zeros(parameter_count()), std::array::from_fn(|_| Learner::new()));
        Self { posterior, context, turned, observations, is_joint, optimisers, learners }
    }

    /// The paces scale the two optimisers' rates. It returns the mean loss.
    pub fn take(&mut self, material: &Material, random: &mut Random, fusion_pace: f32, context_pace: f32) -> f32 {
        let noise = FusionVector::from_fn(|_, _| random.sample(StandardNormal));
        turn_weights(&self.context, &mut self.turned);
        let parameters = Parameters {
            fusion_mean: Some(self.posterior.mean()).filter(|_| !self.is_joint),
            fusion_draw: self.posterior.draw(&noise),
            context: &self.context,
            turned_context: &self.turned,
        };
        let seeds: [u64; SHARES] = random.random();
        self.learners.par_iter_mut().zip(seeds).for_each(|(learner, seed)| {
            let random = &mut Random::seed_from_u64(seed);
            learner.clear();
            for _ in 0..EXAMPLES_PER_SHARE {
                dispatch!(Level::new(), simd => learner.prepare(simd, material, random));
                dispatch!(Level::new(), simd => learner.learn(simd, &parameters));
            }
        });
        let [Learner { gradients: sum, .. }, others @ ..] = &mut self.learners;
        for other in others.iter().map(|learner| &learner.gradients) {
            (sum.loss, sum.fusion) = (sum.loss + other.loss, sum.fusion + other.fusion);
            sum.context.iter_mut().zip(other.context.iter()).for_each(|(sum, slope)| *sum += slope);
        }

        let examples = (SHARES * EXAMPLES_PER_SHARE) as f32;
        let fusion_gradient = self.posterior.gradient(&noise, &(sum.fusion / examples), self.observations);
        self.optimisers.0.step(&mut self.posterior.parameters, &fusion_gradient, fusion_pace * FUSION_RATE);
        self.optimisers.1.step(&mut self.context, &sum.context, context_pace);
        sum.loss / examples
    }

    pub fn weights(&self) -> Result<Weights> {
        let weights = Weights::new(self.posterior.mean().as_slice(), &self.posterior.cholesky(), &self.context);
        weights.map_err(diverged)
    }
}

/// Weights are refused only if their numbers have run away.
pub(crate) fn diverged(_: String) -> Error {
    Error::Picture("the fit diverged; try another --seed".into())
}
