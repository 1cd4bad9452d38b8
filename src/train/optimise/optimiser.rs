//! Adam, and orthogonalised momentum (Muon) for the inner layers' weights, which learns more from each step.

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use crate::road::network::architecture::Architecture;
use crate::road::network::convolution::Convolution;

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.99;

/// Steps each parameter by its mean gradient over that gradient's usual size.
pub struct Adam {
    moments: Vec<[f32; 2]>,
    steps: usize,
}

impl Adam {
    /// For this many parameters.
    pub fn new(parameters: usize) -> Self {
        Self { moments: vec![[0.0; 2]; parameters], steps: 0 }
    }

    /// One step down the gradient.
    pub fn step(&mut self, parameters: &mut [f32], gradient: &[f32], rate: f32) {
        self.steps += 1;
        let changes = adam_changes(&mut self.moments, gradient, self.steps);
        parameters.iter_mut().zip(changes).for_each(|(parameter, change)| *parameter -= rate * change);
    }
}

/// `step` counts from one.
fn adam_changes(moments: &mut [[f32; 2]], gradient: &[f32], step: usize) -> impl Iterator<Item = f32> {
    let unbiased = (1.0 - SQUARE_DECAY.powf(step as f32)).sqrt() / (1.0 - MEAN_DECAY.powf(step as f32));
    moments.iter_mut().zip(gradient).map(move |([mean, square], gradient)| {
        *mean = MEAN_DECAY * *mean + (1.0 - MEAN_DECAY) * gradient;
        *square = SQUARE_DECAY * *square + (1.0 - SQUARE_DECAY) * gradient * gradient;
        unbiased * *mean / (square.sqrt() + 1e-9)
    })
}

const MOMENTUM: f32 = 0.93;
/// The angle by which a step turns a layer's weights, in radians.
const TURN_RATE: f32 = 0.005;
const BIAS_RATE: f32 = 0.005;
const LAST_LAYER_RATE: f32 = 0.002;

/// One step of a network. Each parameter has two `moments`, and `means` has the mean of each channel of each tensor.
///
/// Each layer learns as if its input had no mean, and its biases make up for that. Its weights turn rather than grow.
/// This gives most of what batch normalisation would, while the examples stay independent of each other.
pub(super) fn step_network(
    architecture: &Architecture,
    mut parameters: &mut [f32],
    mut moments: &mut [[f32; 2]],
    gradient: &[f32],
    means: &[Vec<f32>],
    (step, rate_share): (usize, f32),
) {
    let mut layers = Vec::new();
    for (layer, convolution) in architecture.convolutions() {
        let own =
            parameters.split_off_mut(..layer.parameters.len()).zip(moments.split_off_mut(..layer.parameters.len()));
        layers.push((layer, convolution, own.expect("each layer has its parameters")));
    }
    layers.into_par_iter().with_max_len(1).for_each(|(layer, convolution, (parameters, moments))| {
        let (gradient, count) = (&gradient[layer.parameters.clone()], convolution.weights());
        let (weights, biases) = parameters.split_at_mut(count);
        let (of_weights, of_biases) = moments.split_at_mut(count);
        let mean = DVector::from_vec(means[layer.reads].repeat(convolution.kernel.pow(2)));
        let mut centred = as_matrix(&convolution, gradient);
        centred.ger(-1.0, &DVector::from_column_slice(&gradient[count..]), &mean, 1.0);

        let is_last = layer.parameters.end == architecture.parameter_count();
        let change = if is_last {
            let changes = adam_changes(of_weights, centred.as_slice(), step);
            DMatrix::from_iterator(centred.nrows(), centred.ncols(), changes) * (LAST_LAYER_RATE * rate_share)
        } else {
            for ([momentum, _], gradient) in of_weights.iter_mut().zip(&mut centred) {
                *momentum = MOMENTUM * *momentum + *gradient;
                *gradient += MOMENTUM * *momentum;
            }
            turn(as_matrix(&convolution, weights), centred, rate_share)
        };
        for (tap, column) in change.column_iter().enumerate() {
            column
                .iter()
                .enumerate()
                .for_each(|(channel, change)| weights[convolution.weight_at(tap, channel)] -= change);
        }
        let (moved, changes) = (change * mean, adam_changes(of_biases, &gradient[count..], step));
        for ((bias, change), moved) in biases.iter_mut().zip(changes).zip(&moved) {
            *bias += moved - BIAS_RATE * rate_share * change;
        }
    });
}

/// What to take from `weights` to turn them against `gradient`, at the length that they started with.
///
/// Free steps would lengthen them as a random walk does. Each layer would then amplify the last, until the deep
/// ones drowned the fine detail that skips them.
fn turn(weights: DMatrix<f32>, gradient: DMatrix<f32>, rate_share: f32) -> DMatrix<f32> {
    let (size, direction) = (weights.norm(), orthogonalised(gradient));
    let turned = &weights - &direction * (TURN_RATE * rate_share * size / (direction.norm() + 1e-20));
    weights - &turned * (size / (turned.norm() + 1e-20))
}

/// With a row for each output channel.
fn as_matrix(convolution: &Convolution, weights: &[f32]) -> DMatrix<f32> {
    DMatrix::from_fn(convolution.output.channels, convolution.fan_in(), |channel, tap| {
        weights[convolution.weight_at(tap, channel)]
    })
}

/// Brings every singular value near one by Newton-Schulz steps.
fn orthogonalised(matrix: DMatrix<f32>) -> DMatrix<f32> {
    let x = &matrix / (matrix.norm() + 1e-12);
    // The steps multiply `x` by small square matrices, so only their product need meet it.
    let (mut gram, mut product) = (&x * x.transpose(), DMatrix::identity(x.nrows(), x.nrows()));
    for round in 0..5 {
        let mut polynomial = &gram * &gram * 2.0315 - &gram * 4.775;
        polynomial.set_diagonal(&polynomial.diagonal().add_scalar(3.4445));
        product = &polynomial * product;
        if round < 4 {
            gram = &polynomial * gram * &polynomial;
        }
    }
    product * x
}
