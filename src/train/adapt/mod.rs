//! Adapts fitted weights and the settings to one camera and terrain, and checks the gain on frames that it held out.

mod scenes;
mod search;
mod tuning;

use std::sync::Arc;

use rand::SeedableRng;
use rayon::prelude::*;

use super::Random;
use super::augment::material::Material;
use super::data::dataset::LabelledSet;
use super::data::photo::Photo;
use super::optimise::fit::diverged;
use super::optimise::fusion_fit::fit_fusion;
use super::optimise::network_fit::NetworkFit;
use super::optimise::posterior::Posterior;
use super::score::tally::Tally;
use crate::road::{Adaptation, Weights};
use crate::{Error, ModelSettings, Result};
use scenes::count_scenes;
use tuning::{Still, score, tune};

const LEAST_FRAMES: usize = 3;
/// Of more frames than this, an even spread is taken.
const MOST_FRAMES: usize = 240;
/// Each part of the frames is held out in turn. Parts are unbroken runs, since neighbours are alike.
const PARTS: usize = 3;
/// Rendered scenes, with their people and vehicles, keep it from forgetting what the few frames do not show.
const RENDERED_SCENES: u64 = 60;
const RENDERED_SHARE: f32 = 0.3;
/// The share of examples that are just as the camera sees them; the rest are staged as for a fit from nothing.
const OWN_VIEW_SHARE: f64 = 0.3;
const PLAIN_SHARE: f64 = 0.2;
const STEPS: usize = 200;
const EXAMPLES_PER_STEP: usize = 16;
const FUSION_STEPS: usize = 30;
const RANGE_EXAMPLES: usize = 100;
const WARM_UP_STEPS: f32 = 10.0;
/// Of the learning rates of a fit from nothing.
const RATE_SHARE: f32 = 0.25;
/// The fusion posterior is of all vehicles together; one vehicle's weights may lie this many times further out.
const WIDENING: f32 = 20.0;
/// The network ends between where it started and where the steps took it, as if the start were this many scenes.
const PRIOR_SCENES: f32 = 3.0;
/// The held-out IoU must gain the first, and the second over the scenes squared: frames that are alike prove little.
const LEAST_GAIN: f64 = 0.005;
const LEAST_GAIN_OF_ONE_SCENE: f64 = 0.4;
const GOOD_IOU: f64 = 0.9;
const MOST_ADDED_LEAK: f64 = 0.01;

/// Figures on held-out frames.
#[derive(Clone, Copy, Debug)]
pub struct Scores {
    /// Road intersection over union.
    pub iou: f64,
    /// The share of person and vehicle pixels that are marked drivable, if any are labelled.
    pub leak: Option<f64>,
}

/// What adapting came to.
pub struct Adapted {
    /// The settings to use.
    pub model: ModelSettings,
    /// The number of frames that it took.
    pub frames: usize,
    /// How many unrelated frames they are worth.
    pub scenes: f32,
    /// The figures with the settings as given, and no adaptation.
    pub before: Scores,
    /// Those of each frame under a model that was adapted without it.
    pub after: Scores,
    /// Why `model` is not adapted, if it is not, and what would help.
    pub refusal: Option<&'static str>,
}

fn adapt_weights(
    start: &ModelSettings,
    own: &[Arc<Photo>],
    rendered: &[Arc<Photo>],
    random: &mut Random,
) -> Result<Weights> {
    let mut material =
        Material::new(vec![own.into(), rendered.into()], vec![1.0 - RENDERED_SHARE, RENDERED_SHARE], PLAIN_SHARE);
    material.own_view_share = OWN_VIEW_SHARE;
    let (scenes, mut weights) = (count_scenes(own), start.base_weights());
    let [joined, alone] = [true, false].map(|with_network| weights.fusion(with_network).clone());
    // The network learns from the picture alone, so one that reads the mixtures stays as it is.
    if start.context && !weights.architecture().reads_mixtures() {
        let mut fit = NetworkFit::new(weights.architecture().clone(), (*weights.parameters).clone());
        for step in 0..STEPS {
            let rate_share = RATE_SHARE * ((step + 1) as f32 / WARM_UP_STEPS).min(1.0 - step as f32 / STEPS as f32);
            fit.step(&material, EXAMPLES_PER_STEP, rate_share, random);
        }
        let kept = PRIOR_SCENES / (PRIOR_SCENES + scenes);
        fit.parameters
            .iter_mut()
            .zip(weights.parameters.iter())
            .for_each(|(weight, base)| *weight += kept * (base - *weight));
        let ranges = fit.find_ranges(&material, RANGE_EXAMPLES, random);
        weights = Weights::new(&fit.architecture, &fit.parameters, &ranges, joined.clone(), alone.clone())
            .map_err(diverged)?;
    }
    let settings = ModelSettings { weights: Some(weights.clone()), ..start.clone() };
    let prior = Posterior::after(weights.fusion(start.context), WIDENING);
    let fusion = fit_fusion(&settings, prior, &material, scenes, FUSION_STEPS, random);
    if start.context { weights.with_fusion(fusion, alone) } else { weights.with_fusion(joined, fusion) }
        .map_err(diverged)
}

fn adapt_to(
    start: &ModelSettings,
    frames: &[(&Arc<Photo>, &Still)],
    rendered: &[Arc<Photo>],
    random: &mut Random,
) -> Result<ModelSettings> {
    let (photos, stills): (Vec<_>, Vec<_>) = frames.iter().map(|&(photo, still)| (photo.clone(), still)).unzip();
    let weights = adapt_weights(start, &photos, rendered, random)?;
    let adapted = ModelSettings { weights: Some(weights.clone()), ..start.clone() };
    let tuned = tune(&adapted, &stills, random);
    Ok(ModelSettings { weights: start.weights.clone(), adaptation: Some(Adaptation::new(weights)), ..tuned })
}

fn load(sets: &[LabelledSet]) -> Result<Vec<Arc<Photo>>> {
    let all: Vec<_> = sets.iter().flat_map(|set| (0..set.frames().len()).map(move |index| (set, index))).collect();
    let count = all.len().min(MOST_FRAMES);
    if count < LEAST_FRAMES {
        return Err(Error::Usage(format!(
            "{count} frames leave none to check on; label at least {LEAST_FRAMES}, and better ten"
        )));
    }
    let chosen: Vec<_> = (0..count).map(|place| all[place * all.len() / count]).collect();
    let photos: Vec<_> =
        chosen.par_iter().map(|&(set, index)| Photo::load(set, index).map(Arc::new)).collect::<Result<_>>()?;
    let owned: Vec<_> = chosen.iter().map(|(set, _)| &set.path).zip(&photos).collect();
    for of_one_set in owned.chunk_by(|a, b| a.0 == b.0) {
        if let Some(doubt) = Photo::doubt(of_one_set.iter().map(|(_, photo)| photo.as_ref())) {
            return Err(Error::input(of_one_set[0].0, doubt));
        }
    }
    Ok(photos)
}

/// Starts from the weights of `start`, whatever adaptation it has. `progress` gets the share that is done.
pub fn adapt(start: &ModelSettings, sets: &[LabelledSet], seed: u64, mut progress: impl FnMut(f32)) -> Result<Adapted> {
    let (start, random) = (ModelSettings { adaptation: None, ..start.clone() }, &mut Random::seed_from_u64(seed));
    let photos = load(sets)?;
    let stills: Vec<_> = photos.iter().map(|photo| Still::of(photo)).collect();
    let frames: Vec<_> = photos.iter().zip(&stills).collect();
    let rendered: Vec<_> = (0..RENDERED_SCENES)
        .into_par_iter()
        .map(|scene| Arc::new(Photo::render((seed << 16).wrapping_add(scene), false)))
        .collect();

    let (mut before, mut after, mut ious) = (Tally::default(), Tally::default(), Vec::new());
    let first_ious = score(&start, stills.iter(), &mut before)?;
    for part in 0..PARTS {
        progress((part + 1) as f32 / (PARTS + 2) as f32);
        let held = part * frames.len() / PARTS..(part + 1) * frames.len() / PARTS;
        let model = adapt_to(&start, &[&frames[..held.start], &frames[held.end..]].concat(), &rendered, random)?;
        ious.extend(score(&model, stills[held].iter(), &mut after)?);
    }
    progress((PARTS + 1) as f32 / (PARTS + 2) as f32);
    let [before, after] =
        [before, after].map(|tally| Scores { iou: tally.figures().iou.unwrap_or(0.0), leak: tally.figures().leak });
    let scenes = count_scenes(&photos);
    tracing::debug!("each frame's IoU before: {first_ious:.2?}; held out after: {ious:.2?}");
    let gainers = ious.iter().zip(&first_ious).filter(|(after, before)| after > before).count();
    let refusal = match () {
        () if after.iou < before.iou + LEAST_GAIN && before.iou > GOOD_IOU => {
            Some("they already do well on these frames; label some that they get wrong, which `roadseg review` finds")
        }
        () if after.iou < before.iou + LEAST_GAIN + LEAST_GAIN_OF_ONE_SCENE / f64::from(scenes).powi(2) => {
            Some("adapting gains too little to be sure of; label more frames, from places that are unlike each other")
        }
        () if 2 * gainers < frames.len() => Some(
            "adapting makes most frames worse; check that all labels count the same ground as road, with `roadseg eval --worst`",
        ),
        () if after.leak.zip(before.leak).is_some_and(|(after, before)| after > before + MOST_ADDED_LEAK) => Some(
            "adapting calls more people and vehicles road; keep the labelled road off them, and add frames that have some",
        ),
        () => None,
    };
    let model = if refusal.is_none() { adapt_to(&start, &frames, &rendered, random)? } else { start };
    Ok(Adapted { model: ModelSettings { rig: None, ..model }, frames: frames.len(), scenes, before, after, refusal })
}
