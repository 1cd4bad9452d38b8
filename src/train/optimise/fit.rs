//! Fits the network and the fusion posteriors to labelled sets and rendered scenes.

use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use tracing::warn;

use super::fusion_fit::fit_fusion;
use super::network_fit::NetworkFit;
use super::posterior::Posterior;
use super::recipe::{FUSED, FUSED_ALONE, architecture, first_parameters};
use crate::label::BODY;
use crate::road::Weights;
use crate::road::fusion::Fusion;
use crate::train::Random;
use crate::train::augment::material::Material;
use crate::train::data::dataset::LabelledSet;
use crate::train::data::photo::Photo;
use crate::{Error, ModelSettings, Result};

const EXAMPLES_PER_STEP: usize = 32;
const WARM_UP_STEPS: f32 = 60.0;
/// The learning rates fall to nothing over this last share of the steps.
const COOLING_SHARE: f32 = 0.75;
const MOST_RENDERED: usize = 3000;
/// With fewer real frames that have people or vehicles, most rendered scenes are streets.
const LEAST_STREETS: usize = 500;
/// Rendered scenes, whose edges are exact, are drawn this many times as often as a set of their size.
const RENDERED_TIMES: f32 = 2.5;
/// A large set counts for more than a small one, and a hard one for more than an easy one, but not in proportion.
const SIZE_POWER: f32 = 0.3;
const LOSS_POWER: f32 = 0.7;
/// The share that each example takes in its set's running loss.
const LOSS_STEP: f32 = 0.002;
/// The share of views with nothing added, before the rates fall and at the last step.
const FIRST_PLAIN_SHARE: f64 = 0.3;
const LAST_PLAIN_SHARE: f64 = 0.52;
/// Fusion must learn how far to believe the network on frames that are new to it, so one run of this many is held out.
const RUNS_PER_HELD_OUT: usize = 25;
const RUNS: usize = 100;
/// A fit that goes on from fitted weights begins at this share of the learning rates, and cools from there.
const FURTHER_HEAT: f32 = 0.5;
const MOST_FUSION_STEPS: usize = 400;
const MOST_RANGE_EXAMPLES: usize = 400;

/// How long to fit, and from which seed.
#[derive(Clone, Copy, Debug)]
pub struct FitOptions {
    /// Steps of 32 examples.
    pub steps: usize,
    /// The same seed, sets and instruction set give the same weights.
    pub seed: u64,
}

/// A fit from nothing, to labelled sets and rendered scenes. Take its steps, then finish it.
pub struct Fit {
    options: FitOptions,
    material: Material,
    held_out: Vec<Vec<Arc<Photo>>>,
    network: NetworkFit,
    /// The running loss of each set.
    losses: Vec<f32>,
    /// That of the weights it goes on from, which owes nothing to their network.
    fusion_alone: Option<Fusion>,
    /// The steps in which the learning rates would fall from their full size to nothing.
    cooling_steps: f32,
    /// Tells this fit's checkpoints from those of other frames or options.
    identity: u32,
}

impl Fit {
    /// Reads every frame into memory.
    pub fn new(sets: &[LabelledSet], options: FitOptions) -> Result<Self> {
        let random = &mut Random::seed_from_u64(options.seed);
        let mut photos = Vec::<Vec<_>>::new();
        for set in sets {
            photos.push(
                (0..set.frames().len())
                    .into_par_iter()
                    .map(|index| Photo::load(set, index).map(Arc::new))
                    .collect::<Result<_>>()?,
            );
            Photo::doubt(photos.last().into_iter().flatten().map(Arc::as_ref))
                .inspect(|doubt| warn!("{}: {doubt}", set.path.display()));
        }
        let has_traffic = |photo: &&Arc<Photo>| photo.pixels.iter().any(|pixel| pixel[3] == BODY);
        let needs_towns = photos.iter().flatten().filter(has_traffic).count() < LEAST_STREETS;
        let first_scene = u64::from(random.random::<u32>()) << 16;
        let scenes = (0..MOST_RENDERED.min(options.steps / 4 + 4)).into_par_iter();
        photos.push(scenes.map(|scene| Arc::new(Photo::render(first_scene + scene as u64, needs_towns))).collect());

        let mut identity = crc32fast::Hasher::new();
        identity.update([options.steps as u64, options.seed].map(u64::to_le_bytes).as_flattened());
        photos.iter().flatten().for_each(|photo| identity.update(photo.pixels.as_flattened()));
        let (fitted, held_out): (Vec<_>, _) = photos.iter().map(|photos| hold_out(photos)).unzip();
        let architecture = architecture();
        let parameters = first_parameters(&architecture, random);
        Ok(Self {
            options,
            losses: vec![1.0; fitted.len()],
            material: Material::new(fitted, Vec::new(), FIRST_PLAIN_SHARE),
            held_out,
            network: NetworkFit::new(architecture, parameters),
            fusion_alone: None,
            cooling_steps: COOLING_SHARE * options.steps as f32,
            identity: identity.finalize(),
        })
    }

    /// Starts from fitted weights instead, more gently. Their terms then stay.
    pub fn going_on_from(mut self, weights: &Weights) -> Result<Self> {
        if weights.architecture().reads_mixtures() {
            return Err(Error::Usage("weights of layout 1 cannot be fitted further; fit --from-scratch".into()));
        }
        self.identity ^= crc32fast::hash(bytemuck::cast_slice(&weights.parameters[..]));
        self.network = NetworkFit::new(weights.architecture().clone(), (*weights.parameters).clone());
        self.cooling_steps = self.options.steps as f32 / FURTHER_HEAT;
        self.fusion_alone = Some(weights.fusion(false).clone());
        Ok(self)
    }

    /// The steps that have been taken, those before a checkpoint included.
    pub fn steps_taken(&self) -> usize {
        self.network.steps_taken
    }

    /// One until the rates begin to fall, and zero at the end.
    fn heat(&self) -> f32 {
        ((self.options.steps - self.steps_taken()) as f32 / self.cooling_steps).min(1.0)
    }

    /// Sets how examples are drawn at this step, and returns the step's own random numbers.
    fn prepare_step(&mut self) -> Random {
        self.material.plain_share =
            FIRST_PLAIN_SHARE + (LAST_PLAIN_SHARE - FIRST_PLAIN_SHARE) * f64::from(1.0 - self.heat());
        let chance = |(set, loss): (&Vec<_>, &f32)| (set.len() as f32).powf(SIZE_POWER) * loss.powf(LOSS_POWER);
        self.material.chances = self.material.sets.iter().zip(&self.losses).map(chance).collect();
        *self.material.chances.last_mut().expect("the rendered scenes are last") *= RENDERED_TIMES;
        Random::seed_from_u64(self.options.seed ^ (self.steps_taken() as u64 + 1) << 32)
    }

    /// Takes one step on every core and returns its mean loss; `None` once all are taken.
    pub fn step(&mut self) -> Option<f32> {
        let step = Some(self.steps_taken()).filter(|&step| step < self.options.steps)? as f32;
        let rate_share = ((step + 1.0) / WARM_UP_STEPS).min(1.0) * self.heat();
        let random = &mut self.prepare_step();
        let losses = self.network.step(&self.material, EXAMPLES_PER_STEP, rate_share, random);
        losses.iter().for_each(|&(set, loss)| self.losses[set] += LOSS_STEP * (loss - self.losses[set]));
        Some(losses.iter().map(|(_, loss)| loss).sum::<f32>() / losses.len() as f32)
    }

    /// Bytes from which [`Fit::resume`] goes on to the very same weights.
    pub fn checkpoint(&mut self) -> Vec<u8> {
        let mut words = vec![self.identity, self.steps_taken() as u32];
        words.extend(self.network.state().chain(&mut self.losses).map(|number| number.to_bits()));
        let mut bytes: Vec<_> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// Goes on from a checkpoint. It refuses one that is damaged, or of other frames or options.
    pub fn resume(&mut self, checkpoint: &[u8]) -> Result<()> {
        let own = self.checkpoint();
        let is_whole = |(bytes, sum): &(&[u8], &[u8; 4])| crc32fast::hash(bytes).to_le_bytes() == **sum;
        let whole = checkpoint.split_last_chunk().filter(is_whole).filter(|_| checkpoint.len() == own.len());
        let Some([_, steps, numbers @ ..]) =
            whole.filter(|(bytes, _)| bytes[..4] == own[..4]).map(|(bytes, _)| bytes.as_chunks().0)
        else {
            return Err(Error::Usage("it is damaged, or is of other sets, --steps or --seed".into()));
        };
        self.network.steps_taken = u32::from_le_bytes(*steps) as usize;
        let state = self.network.state().chain(&mut self.losses);
        state.zip(numbers).for_each(|(number, bytes)| *number = f32::from_le_bytes(*bytes));
        Ok(())
    }

    /// Finds the ranges of the network's bytes, and fits fusion to it.
    pub fn finish(&mut self) -> Result<Weights> {
        let random = &mut self.prepare_step();
        let ranges = self.network.find_ranges(&self.material, MOST_RANGE_EXAMPLES.min(self.options.steps + 16), random);
        let [joined, alone] = [Posterior::new(&FUSED), Posterior::new(&FUSED_ALONE)];
        let NetworkFit { architecture, parameters, .. } = &self.network;
        let weights =
            Weights::new(architecture, parameters, &ranges, joined.fusion(), alone.fusion()).map_err(diverged)?;

        let (frames, steps) =
            (self.held_out.iter().flatten().count() as f32, MOST_FUSION_STEPS.min(self.options.steps));
        let mut material = Material::new(self.held_out.clone(), self.material.chances.clone(), LAST_PLAIN_SHARE);
        let settings = ModelSettings { weights: Some(weights.clone()), ..Default::default() };
        let joined = fit_fusion(&settings, joined, &material, frames, steps, random);
        // Nothing without the network could make sense of what is staged.
        material.plain_share = 1.0;
        let fit_alone =
            || fit_fusion(&ModelSettings { context: false, ..settings }, alone, &material, frames, steps, random);
        let alone = self.fusion_alone.clone().unwrap_or_else(fit_alone);
        weights.with_fusion(joined, alone).map_err(diverged)
    }
}

/// The photos for the network, and those for fusion. Neighbours are alike, so whole runs go. A small set serves both.
fn hold_out(photos: &[Arc<Photo>]) -> (Vec<Arc<Photo>>, Vec<Arc<Photo>>) {
    if photos.len() < RUNS {
        return (photos.into(), photos.into());
    }
    let is_held = |index: usize| index * RUNS / photos.len() % RUNS_PER_HELD_OUT == RUNS_PER_HELD_OUT / 2;
    let part = |held: bool| {
        photos.iter().enumerate().filter(|(index, _)| is_held(*index) == held).map(|(_, photo)| photo.clone()).collect()
    };
    (part(false), part(true))
}

/// Weights are refused only if their numbers have run away.
pub(crate) fn diverged(_: String) -> Error {
    Error::Picture("the fit diverged; try another --seed".into())
}
