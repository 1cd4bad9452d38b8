//! One training example at a time: stage it, measure its cues as the model would, and take its gradients.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::backward::Backward;
use super::posterior::FusionVector;
use super::targets::{Targets, loss_to_slope};
use crate::frame::FrameBuffer;
use crate::road::cues::{Cues, FUSED_CUES};
use crate::road::fusion::fuse;
use crate::road::grid::cells::{CELLS, COLUMNS};
use crate::road::grid::features::Features;
use crate::road::grid::reduce::Reduced;
use crate::road::mixture::appearance::{Appearance, near_field, surroundings};
use crate::road::network::context::{Context, FUSION_SHARE, Output, parameter_count};
use crate::road::vector::{Floats, LANES, load, splat, zeros};
use crate::road::{CellSet, Patch};
use crate::train::Random;
use crate::train::augment::lighting::Lighting;
use crate::train::augment::paste::{CutOut, paste_body, paste_scenery};
use crate::train::augment::staging::{
    add_band, add_bonnet, add_litter, add_markings, add_side_bars, add_smooth_verge, moved_patch, nudge, reframe,
};
use crate::train::data::photo::Photo;

/// Calling a person or vehicle road costs this many times any other mistake.
const BODY_WEIGHT: f32 = 4.5;
/// The weight of naming obstacles, beside finding the road.
const OBSTACLE_TASK_WEIGHT: f32 = 0.3;

/// Weights for the night also see some frames by day, since the switch between the two is not sharp.
const NIGHT_SHARE: f64 = 0.85;

/// What examples are made from.
pub(crate) struct Material<'a> {
    /// Sets of photos, each with its chance of being drawn.
    pub sets: Vec<(&'a [Photo], f32)>,
    pub cut_outs: Vec<CutOut<'a>>,
    /// The chance that nothing is added to a view.
    pub plain_share: f64,
    /// Whether most examples are made dark and noisy.
    pub is_for_night: bool,
    /// If the first set is from the very camera that will be used: the chance that a view is just as that sees it, and its patch.
    pub own_camera: Option<(f64, CellSet)>,
}

impl Material<'_> {
    fn draw(&self, random: &mut Random) -> &Photo {
        let set = self.sets.choose_weighted(random, |set| set.1).expect("there is a set");
        set.0.choose(random).expect("no set is empty")
    }
}

/// The parameters of one step.
pub(crate) struct Parameters<'a> {
    /// What the context stage adds to. With none it adds to the draw, and fusion is fitted to their sum.
    pub fusion_mean: Option<FusionVector>,
    pub fusion_draw: FusionVector,
    pub context: &'a [f32],
    pub turned_context: &'a [f32],
}

/// The mean loss of a cell and its slopes, added up over examples.
pub(crate) struct Gradients {
    pub loss: f32,
    pub fusion: FusionVector,
    pub context: Floats,
}

pub(crate) struct Learner {
    pub gradients: Gradients,
    view: Photo,
    picture: FrameBuffer,
    reduced: Reduced,
    lighting: Lighting,
    features: Features,
    earlier: Features,
    appearance: Appearance,
    cues: Cues,
    context: Context,
    backward: Backward,
    targets: Targets,
    logits: Floats,
}

impl Learner {
    pub fn new() -> Self {
        Self {
            gradients: Gradients { loss: 0.0, fusion: FusionVector::zeros(), context: zeros(parameter_count()) },
            view: Photo::default(),
            picture: FrameBuffer::default(),
            reduced: Reduced::new(true),
            lighting: Lighting::new(),
            features: Features::new(),
            earlier: Features::new(),
            appearance: Appearance::new(),
            cues: Cues::new(),
            context: Context::new(),
            backward: Backward::new(),
            targets: Targets::new(),
            logits: zeros(CELLS),
        }
    }

    pub fn clear(&mut self) {
        (self.gradients.loss, self.gradients.fusion) = (0.0, FusionVector::zeros());
        self.gradients.context.fill(0.0);
    }

    /// Makes a new example, up to its cues.
    pub fn prepare<S: Simd>(&mut self, simd: S, material: &Material, random: &mut Random) {
        let own_patch = material.own_camera.filter(|(share, _)| random.random_bool(*share)).map(|(_, patch)| patch);
        if own_patch.is_some() {
            nudge(material.sets[0].0.choose(random).expect("no set is empty"), random, &mut self.view);
        }
        let patch = own_patch.unwrap_or_else(|| self.stage(material, random));
        self.view.copy_colours_to(&mut self.picture);
        self.reduced.sample(simd, &self.picture.frame());
        if own_patch.is_none() {
            let is_night = material.is_for_night && random.random_bool(NIGHT_SHARE);
            self.lighting.vary(simd, &mut self.reduced, is_night, random);
        }
        self.features.measure(simd, &self.reduced);
        self.targets.measure(&self.view);

        self.appearance.forget();
        if random.random_bool(0.5) {
            self.invent_memory(simd, random);
        }
        if self.appearance.road.is_empty() {
            self.appearance.forget();
            self.appearance.learn(simd, &self.features, &patch, &surroundings(), 1.0);
        }
        self.cues.measure(simd, &self.features, &mut self.appearance, &patch);
    }

    /// Stages a view, and returns its patch.
    fn stage(&mut self, material: &Material, random: &mut Random) -> CellSet {
        let view = &mut self.view;
        reframe(material.draw(random), random, view);
        if random.random_bool(material.plain_share) {
            return Patch::AHEAD.cells();
        }
        if random.random_bool(0.09) {
            add_smooth_verge(view, random);
        }
        match random.random_range(0..100) {
            0..18 => add_band(view, random),
            18..38 => add_litter(view, random),
            38..42 => add_markings(view, random),
            _ => {}
        }
        match random.random_range(0..100) {
            0..10 => paste_body(view, &material.cut_outs, true, random),
            10..18 => paste_scenery(view, material.draw(random), random),
            18..42 => paste_body(view, &material.cut_outs, false, random),
            _ => {}
        }
        let bonnet_top = random.random_bool(0.12).then(|| add_bonnet(view, random));
        if random.random_bool(0.03) {
            add_side_bars(view, random);
        }
        match bonnet_top {
            Some(top) if random.random() => moved_patch(random, top - 0.05..top - 0.01),
            _ if random.random_bool(0.3) => moved_patch(random, 0.75..1.0),
            _ => Patch::AHEAD.cells(),
        }
    }

    /// Teaches the mixtures what earlier frames might have: other near road, in other light or of another surface.
    fn invent_memory<S: Simd>(&mut self, simd: S, random: &mut Random) {
        let road = CellSet::above(simd, &self.targets.road, 0.9);
        let in_patch = moved_patch(random, 0.75..1.0) & road;
        let lesson = if in_patch.count() >= 60 && random.random_bool(0.8) { in_patch } else { near_field() & road };
        let spreads = match random.random_range(0..10) {
            0 => [0.8, 0.2, 0.25, 0.8],
            1 | 2 => [0.35, 0.05, 0.06, 0.4],
            _ => [0.1, 0.012, 0.012, 0.15],
        };
        for ((earlier, now), spread) in self.earlier.planes.iter_mut().zip(&self.features.planes).zip(spreads) {
            let shift = spread * random.random_range(-1.0..1.0f32);
            earlier.iter_mut().zip(now.iter()).for_each(|(earlier, now)| *earlier = now + shift);
        }
        // New light moves the surroundings too; a new surface does not.
        let around = if random.random() { &self.earlier } else { &self.features };
        self.appearance.learn(simd, around, &CellSet::EMPTY, &(surroundings() & !road), 1.0);
        self.appearance.learn(simd, &self.earlier, &lesson, &CellSet::EMPTY, 1.0);
    }

    /// Adds the prepared example's loss and slopes to the gradients, and returns the loss of fusion alone.
    pub fn learn<S: Simd>(&mut self, simd: S, parameters: &Parameters) -> f32 {
        let targets = &self.targets;
        let mut fusion_loss = 0.0;
        fuse(simd, &self.cues, parameters.fusion_draw.as_ref(), &mut self.logits);
        if let Some(mean) = &parameters.fusion_mean {
            fusion_loss = loss_to_slope(simd, &mut self.logits, targets, &targets.road, BODY_WEIGHT);
            self.gradients.fusion += fusion_slope(simd, &self.cues, &self.logits);
            fuse(simd, &self.cues, mean.as_ref(), &mut self.logits);
        }
        self.context.run(simd, &self.cues, parameters.context);
        let last_slope = self.backward.start();
        for (output, share, truth, body_weight, task_weight) in [
            (Output::Road, FUSION_SHARE, &targets.road, BODY_WEIGHT, 1.0),
            (Output::Obstacle, 0.0, &targets.body, 1.0, OBSTACLE_TASK_WEIGHT),
        ] {
            self.context.add_output(output, share, &mut self.logits);
            self.gradients.loss += task_weight * loss_to_slope(simd, &mut self.logits, targets, truth, body_weight);
            if share > 0.0 && parameters.fusion_mean.is_none() {
                self.gradients.fusion += fusion_slope(simd, &self.cues, &self.logits) * share;
            }
            for (cell, slope) in self.logits.iter().enumerate() {
                last_slope[output.index(cell % COLUMNS, cell / COLUMNS)] = task_weight * slope;
            }
        }
        self.backward.run(simd, &self.context, parameters.turned_context, &mut self.gradients.context);
        fusion_loss
    }
}

#[simd]
fn fusion_slope<S: Simd>(simd: S, cues: &Cues, logit_slopes: &[f32]) -> FusionVector {
    let mut sums = [splat(simd, 0.0); FUSED_CUES + 1];
    for at in (0..CELLS).step_by(LANES) {
        let slope = load(simd, logit_slopes, at);
        for (sum, plane) in sums.iter_mut().zip(cues.for_fusion()) {
            *sum = load(simd, plane, at).mul_add(slope, *sum);
        }
        sums[FUSED_CUES] += slope;
    }
    FusionVector::from(sums.map(SimdBase::reduce_sum))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::road::instruction_sets;
    use crate::road::network::context::LAYERS;
    use crate::train::optimise::backward::turn_weights;
    use crate::train::optimise::fit::first_parameters;
    use fearless_simd::dispatch;
    use rand::SeedableRng;

    #[test]
    fn every_gradient_matches_finite_differences() {
        let photos = [Photo::render(4)];
        let material = Material {
            sets: vec![(&photos, 1.0)],
            cut_outs: Vec::new(),
            plain_share: 0.0,
            is_for_night: false,
            own_camera: None,
        };
        let random = &mut Random::seed_from_u64(5);
        let (mut context, mut turned) = (first_parameters(random), zeros(parameter_count()));
        context.iter_mut().for_each(|value| *value += random.random_range(-0.03..0.03));
        turn_weights(&context, &mut turned);
        let fusion = FusionVector::from_fn(|_, _| random.random_range(-0.3..0.3));

        for (name, level) in instruction_sets() {
            let mut learner = Learner::new();
            dispatch!(level, simd => learner.prepare(simd, &material, &mut Random::seed_from_u64(6)));
            let mut losses = |fusion_draw: FusionVector, context: &[f32]| {
                learner.clear();
                let parameters =
                    Parameters { fusion_mean: Some(fusion), fusion_draw, context, turned_context: &turned };
                let fusion_loss = dispatch!(level, simd => learner.learn(simd, &parameters));
                (fusion_loss, learner.gradients.loss, learner.gradients.fusion, learner.gradients.context.clone())
            };
            let (_, _, fusion_gradient, gradient) = losses(fusion, &context);
            for (index, slope) in fusion_gradient.iter().enumerate() {
                let nudge = FusionVector::from_fn(|row, _| if row == index { 0.02 } else { 0.0 });
                let measured = (losses(fusion + nudge, &context).0 - losses(fusion - nudge, &context).0) / 0.04;
                assert!((measured - slope).abs() < 1e-3, "{name}: fusion weight {index}: {slope} for {measured}");
            }
            // The steepest weight and bias of each layer, whose differences stand clear of rounding.
            for (number, layer) in LAYERS.iter().enumerate() {
                let first_bias = layer.parameters.end - layer.convolution.output.channels;
                for range in [layer.parameters.start..first_bias, first_bias..layer.parameters.end] {
                    let index = range.max_by(|&a, &b| gradient[a].abs().total_cmp(&gradient[b].abs())).unwrap();
                    let mut nudged = |by: f32| {
                        let mut context = context.clone();
                        context[index] += by;
                        losses(fusion, &context).1
                    };
                    let (measured, slope) = ((nudged(0.01) - nudged(-0.01)) / 0.02, gradient[index]);
                    assert!((measured / slope - 1.0).abs() < 0.05, "{name}: layer {number}: {slope} for {measured}");
                }
            }
        }
    }
}
