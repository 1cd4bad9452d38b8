//! The steps that fit a network: examples, their gradients, and one move of the parameters.

use std::sync::Mutex;

use fearless_simd::{Level, Simd, dispatch};
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::backward::{Backward, turn_weights};
use super::example::Example;
use super::optimiser::step_network;
use crate::road::cues::{Cues, measure_picture};
use crate::road::network::architecture::{Architecture, OUTPUTS};
use crate::road::network::convolution::TensorShape;
use crate::road::network::float::{FloatNetwork, RangeFinder, fold_plane};
use crate::train::Random;
use crate::train::augment::material::Material;
use crate::vector::{Floats, zeros};

/// A step's examples are split into fixed shares, so the result does not depend on the number of cores.
const SHARES: usize = 16;
/// The share that each step takes in the running means of the tensors.
const MEAN_STEP: f32 = 0.03;
/// About that of a middling example.
const USUAL_LOSS: f32 = 0.35;

/// What one thread needs for an example.
struct Learner {
    example: Example,
    cues: Cues,
    network: FloatNetwork,
    backward: Backward,
}

impl Learner {
    fn new(architecture: &Architecture) -> Self {
        let (network, backward) = (FloatNetwork::new(architecture), Backward::new(architecture));
        Self { example: Example::new(), cues: Cues::new(architecture.inputs.iter().copied()), network, backward }
    }

    fn look<S: Simd>(&mut self, simd: S, architecture: &Architecture, parameters: &[f32]) {
        measure_picture(simd, &self.example.features, 0, &mut self.cues);
        self.network.run(simd, architecture, parameters, &mut self.cues);
    }

    /// Adds the gradient of the example that it looked at to `sums`, and returns its loss.
    fn learn<S: Simd>(&mut self, simd: S, architecture: &Architecture, turned: &[f32], sums: &mut [f32]) -> f32 {
        let (last, mut loss) = (self.backward.start(), 0.0);
        for (place, output) in OUTPUTS.into_iter().enumerate() {
            loss += self.example.targets.loss_to_gradient(simd, output, self.cues.plane_mut(output));
            fold_plane(self.cues.plane(output), place, &architecture.shapes[architecture.layers.len()], last);
        }
        // The gradient is that of the loss's logarithm, so that views which nobody could read do not drown the rest.
        last.iter_mut().for_each(|gradient| *gradient /= USUAL_LOSS + loss);
        self.backward.run(simd, architecture, &self.network, turned, sums);
        loss
    }

    fn channel_means(&self, architecture: &Architecture) -> Vec<Vec<f32>> {
        let of_tensor = |(tensor, shape): (&Floats, &TensorShape)| {
            let mut sums = vec![0.0; shape.channels];
            shape.pixels().for_each(|pixel| sums.iter_mut().zip(&tensor[pixel]).for_each(|(sum, value)| *sum += value));
            sums.into_iter().map(|sum| sum / (shape.width * shape.height) as f32).collect()
        };
        self.network.tensors.iter().zip(&architecture.shapes).map(of_tensor).collect()
    }
}

/// A network that reads the picture alone, on its way to being fitted.
pub(crate) struct NetworkFit {
    pub architecture: Architecture,
    pub parameters: Floats,
    pub steps_taken: usize,
    moments: Vec<[f32; 2]>,
    means: Vec<Vec<f32>>,
    turned: Floats,
    gradients: Vec<Floats>,
    idle: Mutex<Vec<Learner>>,
}

impl NetworkFit {
    pub fn new(architecture: Architecture, parameters: Floats) -> Self {
        Self {
            steps_taken: 0,
            moments: vec![[0.0; 2]; parameters.len()],
            means: architecture.shapes.iter().map(|shape| vec![0.0; shape.channels]).collect(),
            turned: zeros(parameters.len()),
            gradients: vec![zeros(parameters.len()); SHARES],
            idle: Mutex::default(),
            architecture,
            parameters,
        }
    }

    /// Every number that the next step depends on.
    pub fn state(&mut self) -> impl Iterator<Item = &mut f32> {
        self.parameters.iter_mut().chain(self.moments.as_flattened_mut()).chain(self.means.iter_mut().flatten())
    }

    /// `rate_share` scales the learning rates. It returns each example's set and loss.
    pub fn step(
        &mut self,
        material: &Material,
        examples: usize,
        rate_share: f32,
        random: &mut Random,
    ) -> Vec<(usize, f32)> {
        let Self { ref architecture, ref parameters, ref mut turned, ref idle, .. } = *self;
        turn_weights(architecture, parameters, turned);
        let seeds: [u64; SHARES] = random.random();
        let learn_share = |(share, (sums, seed)): (usize, (&mut Floats, u64))| {
            let learner = idle.lock().expect("learners do not panic").pop();
            let (mut learner, random) =
                (learner.unwrap_or_else(|| Learner::new(architecture)), &mut Random::seed_from_u64(seed));
            sums.fill(0.0);
            let learn = |_| {
                dispatch!(Level::new(), simd => {
                    let set = learner.example.draw(simd, material, random);
                    learner.look(simd, architecture, parameters);
                    (set, learner.learn(simd, architecture, turned, sums))
                })
            };
            let losses: Vec<_> = (0..examples / SHARES).map(learn).collect();
            let means = (share == 0).then(|| learner.channel_means(architecture));
            idle.lock().expect("learners do not panic").push(learner);
            (losses, means)
        };
        let (losses, means): (Vec<_>, Vec<_>) =
            self.gradients.par_iter_mut().zip(seeds).enumerate().with_max_len(1).map(learn_share).unzip();

        self.steps_taken += 1;
        let share = MEAN_STEP.max(1.0 / self.steps_taken as f32);
        let seen = means.iter().flatten().flatten().flatten();
        self.means.iter_mut().flatten().zip(seen).for_each(|(mean, seen)| *mean += share * (seen - *mean));
        let (sum, others) = self.gradients.split_first_mut().expect("there are shares");
        sum.par_chunks_mut(4096).enumerate().for_each(|(chunk, sums)| {
            others
                .iter()
                .for_each(|other| sums.iter_mut().zip(&other[4096 * chunk..]).for_each(|(sum, part)| *sum += part));
        });
        step_network(
            &self.architecture,
            &mut self.parameters,
            &mut self.moments,
            sum,
            &self.means,
            (self.steps_taken, rate_share),
        );
        losses.concat()
    }

    /// The range of each channel of each tensor, over so many examples.
    pub fn find_ranges(&self, material: &Material, examples: usize, random: &mut Random) -> Vec<f32> {
        let (mut learner, mut finder) = (Learner::new(&self.architecture), RangeFinder::new(&self.architecture));
        for _ in 0..examples {
            dispatch!(Level::new(), simd => {
                learner.example.draw(simd, material, random);
                learner.look(simd, &self.architecture, &self.parameters);
            });
            finder.add(&learner.network);
        }
        finder.ranges()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::road::instruction_sets;
    use crate::train::data::photo::Photo;
    use crate::train::optimise::recipe::{architecture, first_parameters};

    #[test]
    fn every_gradient_matches_finite_differences() {
        let material = Material::new(vec![vec![Arc::new(Photo::render(5, false))]], vec![1.0], 0.0);
        let (architecture, random) = (architecture(), &mut Random::seed_from_u64(5));
        let (mut parameters, mut turned) =
            (first_parameters(&architecture, random), zeros(architecture.parameter_count()));
        parameters.iter_mut().for_each(|value| *value += random.random_range(-0.06..0.06));
        turn_weights(&architecture, &parameters, &mut turned);

        for (name, level) in instruction_sets() {
            let mut learner = Learner::new(&architecture);
            dispatch!(level, simd => learner.example.draw(simd, &material, &mut Random::seed_from_u64(6)));
            let mut loss = |parameters: &[f32]| {
                let mut gradient = zeros(parameters.len());
                dispatch!(level, simd => learner.look(simd, &architecture, parameters));
                (dispatch!(level, simd => learner.learn(simd, &architecture, &turned, &mut gradient)), gradient)
            };
            let (_, gradient) = loss(&parameters);
            // The steepest weight and bias of each layer, whose differences stand clear of rounding.
            for (number, (layer, convolution)) in architecture.convolutions().enumerate() {
                let first_bias = layer.parameters.start + convolution.weights();
                for range in [layer.parameters.start..first_bias, first_bias..layer.parameters.end] {
                    let index = range.max_by(|&a, &b| gradient[a].abs().total_cmp(&gradient[b].abs())).unwrap();
                    let mut nudged = |by: f32| {
                        let mut parameters = parameters.clone();
                        parameters[index] += by;
                        (USUAL_LOSS + loss(&parameters).0).ln()
                    };
                    let (measured, found) = ((nudged(0.01) - nudged(-0.01)) / 0.02, gradient[index]);
                    assert!((measured / found - 1.0).abs() < 0.05, "{name}: layer {number}: {found} for {measured}");
                }
            }
        }
    }
}
