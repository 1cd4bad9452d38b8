//! Fits the fusion posterior and the context stage from nothing.

use fearless_simd::{Level, dispatch};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::Random;
use super::backward::turn_weights;
use super::dataset::LabelledSet;
use super::learner::{Learner, Material, Parameters};
use super::optimiser::{Adam, ContextOptimiser};
use super::paste::find_cut_outs;
use super::photo::Photo;
use super::posterior::{FusionVector, Posterior};
use crate::road::Weights;
use crate::road::context::{LAYERS, parameter_count};
use crate::road::fusion::FUSION_WEIGHTS;
use crate::road::vector::{Floats, zeros};
use crate::{Error, Result};

/// A step's examples are split into fixed shares, so the result does not depend on the number of cores.
const SHARES: usize = 2;
const EXAMPLES_PER_SHARE: usize = 8;
const MOST_RENDERED: usize = 1200;
/// The chance that an example is of a rendered scene.
const RENDERED_SHARE: f32 = 0.12;
/// The cells of a frame are far from independent; a frame counts as this many observations.
const OBSERVATIONS_PER_FRAME: f32 = 10.0;
/// Towards the end, ever more views are left as a camera would see them, up to this share.
const LAST_PLAIN_SHARE: f64 = 0.45;
const FUSION_RATE: f32 = 0.01;
const WARM_UP_STEPS: f32 = 100.0;

/// How long to fit, and from which seed.
#[derive(Clone, Copy, Debug)]
pub struct FitOptions {
    /// Steps of sixteen examples.
    pub steps: usize,
    /// The same seed, sets and instruction set give the same weights.
    pub seed: u64,
}

/// He's initialisation; small in layers that add to another, and zero in the last.
pub(super) fn first_parameters(random: &mut Random) -> Floats {
    let mut parameters = zeros(parameter_count());
    for layer in &LAYERS[..LAYERS.len() - 1] {
        let (fan_in, gain) = (layer.convolution.fan_in(), if layer.adds.is_some() { 0.3 } else { 2.0 });
        for weight in &mut parameters[layer.parameters.start..][..fan_in * layer.convolution.output.channels] {
            *weight = (gain / fan_in as f32).sqrt() * random.sample::<f32, _>(StandardNormal);
        }
    }
    parameters
}

/// Fits new weights to `sets` and rendered scenes. `progress` gets the loss of each step.
pub fn fit_from_scratch(sets: &[LabelledSet], options: FitOptions, mut progress: impl FnMut(f32)) -> Result<Weights> {
    let random = &mut Random::seed_from_u64(options.seed);
    let load =
        |set: &LabelledSet| (0..set.frames().len()).into_par_iter().map(|index| Photo::load(set, index)).collect();
    let real: Vec<Vec<Photo>> = sets.iter().map(load).collect::<Result<_>>()?;
    let first_scene = u64::from(random.random::<u32>()) << 16;
    let scenes = (0..MOST_RENDERED.min(options.steps / 8 + 4)).into_par_iter();
    let rendered: Vec<Photo> = scenes.map(|scene| Photo::render(first_scene + scene as u64)).collect();

    // A large set counts for more than a small one, but not in proportion.
    let mut chances: Vec<_> = real.iter().map(|photos| (&photos[..], (photos.len() as f32).powf(0.25))).collect();
    let all_real = chances.iter().map(|set| set.1).sum::<f32>().max(1.0);
    chances.push((&rendered, all_real * RENDERED_SHARE / (1.0 - RENDERED_SHARE)));
    let photos = || real.iter().flatten().chain(&rendered);
    let mut material =
        Material { sets: chances, plain_share: 0.0, cut_outs: photos().flat_map(find_cut_outs).collect() };
    let observations = OBSERVATIONS_PER_FRAME * photos().count() as f32;

    let (mut posterior, mut context, mut turned) =
        (Posterior::new(), first_parameters(random), zeros(parameter_count()));
    let (mut fusion_optimiser, mut context_optimiser) =
        (Adam::new(posterior.parameters.len()), ContextOptimiser::new());
    let mut learners: [Learner; SHARES] = std::array::from_fn(|_| Learner::new());
    for step in 0..options.steps {
        material.plain_share = LAST_PLAIN_SHARE * step as f64 / options.steps as f64;
        let noise = FusionVector::from_fn(|_, _| random.sample(StandardNormal));
        turn_weights(&context, &mut turned);
        let (fusion_mean, fusion_draw) = (posterior.mean(), posterior.draw(&noise));
        let parameters = Parameters { fusion_mean, fusion_draw, context: &context, turned_context: &turned };
        let seeds: [u64; SHARES] = random.random();
        learners.par_iter_mut().zip(seeds).for_each(|(learner, seed)| {
            let random = &mut Random::seed_from_u64(seed);
            learner.clear();
            for _ in 0..EXAMPLES_PER_SHARE {
                dispatch!(Level::new(), simd => learner.prepare(simd, &material, random));
                dispatch!(Level::new(), simd => learner.learn(simd, &parameters));
            }
        });
        let [Learner { gradients: sum, .. }, others @ ..] = &mut learners;
        for other in others.iter().map(|learner| &learner.gradients) {
            (sum.loss, sum.fusion) = (sum.loss + other.loss, sum.fusion + other.fusion);
            sum.context.iter_mut().zip(other.context.iter()).for_each(|(sum, slope)| *sum += slope);
        }

        let examples = (SHARES * EXAMPLES_PER_SHARE) as f32;
        let pace = ((step + 1) as f32 / WARM_UP_STEPS).min(1.0 - step as f32 / options.steps as f32);
        let fusion_gradient = posterior.gradient(&noise, &(sum.fusion / examples), observations);
        fusion_optimiser.step(&mut posterior.parameters, &fusion_gradient, pace * FUSION_RATE);
        context_optimiser.step(&mut context, &sum.context, pace);
        progress(sum.loss / examples);
    }
    let (mean, cholesky) = posterior.parameters.split_at(FUSION_WEIGHTS);
    Weights::new(mean, cholesky, &context).map_err(|_| Error::Picture("the fit diverged; try another --seed".into()))
}
