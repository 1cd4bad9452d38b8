//! Fits the fusion posterior and the context stage from nothing.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;
use tracing::warn;

use super::learner::Material;
use super::posterior::Posterior;
use super::steps::{Steps, diverged};
use crate::Result;
use crate::road::Weights;
use crate::road::network::context::{LAYERS, parameter_count};
use crate::road::vector::{Floats, zeros};
use crate::train::Random;
use crate::train::augment::paste::find_cut_outs;
use crate::train::data::dataset::LabelledSet;
use crate::train::data::photo::Photo;

const MOST_RENDERED: usize = 1200;
/// The chance that an example is of a rendered scene.
const RENDERED_SHARE: f32 = 0.12;
/// The cells of a frame are far from independent; a frame counts as this many observations.
pub(crate) const OBSERVATIONS_PER_FRAME: f32 = 10.0;
/// Towards the end, ever more views are left as a camera would see them, up to this share.
const LAST_PLAIN_SHARE: f64 = 0.45;
const WARM_UP_STEPS: f32 = 100.0;
/// The weights for the night start from those for the day, with gentler steps and a prior this many times as wide.
const NIGHT_PACE: f32 = 0.5;
const NIGHT_WIDENING: f32 = 20.0;

/// How long to fit, and from which seed.
#[derive(Clone, Copy, Debug)]
pub struct FitOptions {
    /// Steps of sixteen examples.
    pub steps: usize,
    /// The same seed, sets and instruction set give the same weights.
    pub seed: u64,
}

impl FitOptions {
    /// The further steps that fit the weights for the night.
    pub fn night_steps(&self) -> usize {
        self.steps / 6
    }
}

/// He's initialisation; small in layers that add to another, and zero in the last.
pub(crate) fn first_parameters(random: &mut Random) -> Floats {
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
    for (set, photos) in sets.iter().zip(&real) {
        Photo::doubt(photos).inspect(|doubt| warn!("{}: {doubt}", set.path.display()));
    }
    let first_scene = u64::from(random.random::<u32>()) << 16;
    let scenes = (0..MOST_RENDERED.min(options.steps / 8 + 4)).into_par_iter();
    let rendered: Vec<Photo> = scenes.map(|scene| Photo::render(first_scene + scene as u64)).collect();

    // A large set counts for more than a small one, but not in proportion.
    let mut chances: Vec<_> = real.iter().map(|photos| (&photos[..], (photos.len() as f32).powf(0.25))).collect();
    let all_real = chances.iter().map(|set| set.1).sum::<f32>().max(1.0);
    chances.push((&rendered, all_real * RENDERED_SHARE / (1.0 - RENDERED_SHARE)));
    let photos = || real.iter().flatten().chain(&rendered);
    let mut material = Material {
        sets: chances,
        own_camera: None,
        is_for_night: false,
        plain_share: 0.0,
        cut_outs: photos().flat_map(find_cut_outs).collect(),
    };
    let observations = OBSERVATIONS_PER_FRAME * photos().count() as f32;

    let mut climb = |start, context, count: usize, top_pace: f32, random: &mut Random, is_for_night| {
        let mut steps = Steps::new(start, context, observations, false);
        for step in 0..count {
            (material.plain_share, material.is_for_night) =
                (LAST_PLAIN_SHARE * step as f64 / count as f64, is_for_night);
            let pace = top_pace * ((step + 1) as f32 / WARM_UP_STEPS).min(1.0 - step as f32 / count as f32);
            progress(steps.take(&material, random, pace, pace));
        }
        steps.weights()
    };
    let day = climb(Posterior::new(), first_parameters(random), options.steps, 1.0, random, false)?;
    let (start, random) = (Posterior::after(&day, NIGHT_WIDENING), &mut Random::seed_from_u64(!options.seed));
    let night = climb(start, (*day.context).clone(), options.night_steps(), NIGHT_PACE, random, true)?;
    day.with_night(Some(&night)).map_err(diverged)
}
