//! Adam, and orthogonalised momentum (Muon) for the inner layers' weights, which learns more from each step.

use nalgebra::{DMatrix, DMatrixView};

use crate::road::network::context::{LAYERS, parameter_count};

/// Steps each parameter by its mean slope over that slope's usual size.
pub struct Adam {
    moments: Vec<(f32, f32)>,
    steps: i32,
}

impl Adam {
    const DECAYS: (f32, f32) = (0.9, 0.99);

    /// For this many parameters.
    pub fn new(parameters: usize) -> Self {
        Self { moments: vec![(0.0, 0.0); parameters], steps: 0 }
    }

    /// One step down the gradient.
    pub fn step(&mut self, parameters: &mut [f32], gradient: &[f32], rate: f32) {
        self.steps += 1;
        let (first, second) = Self::DECAYS;
        let rate = rate * (1.0 - second.powi(self.steps)).sqrt() / (1.0 - first.powi(self.steps));
        for ((parameter, slope), (mean, square)) in parameters.iter_mut().zip(gradient).zip(&mut self.moments) {
            *mean = first * *mean + (1.0 - first) * slope;
            *square = second * *square + (1.0 - second) * slope * slope;
            *parameter -= rate * *mean / (square.sqrt() + 1e-9);
        }
    }
}

pub(crate) struct ContextOptimiser {
    momentum: Vec<f32>,
    /// For each layer's biases, and all of the last layer.
    adams: Vec<Adam>,
}

impl ContextOptimiser {
    const MOMENTUM: f32 = 0.93;
    const RATE: f32 = 0.02;
    const ADAM_RATE: f32 = 0.003;
    const WEIGHT_DECAY: f32 = 0.02;

    pub fn new() -> Self {
        Self {
            momentum: vec![0.0; parameter_count()],
            adams: LAYERS.iter().map(|layer| Adam::new(layer.parameters.len())).collect(),
        }
    }

    /// `pace` scales the rates, from 0 to 1.
    pub fn step(&mut self, parameters: &mut [f32], gradient: &[f32], pace: f32) {
        for (index, (layer, adam)) in LAYERS.iter().zip(&mut self.adams).enumerate() {
            let (channels, range) = (layer.convolution.output.channels, layer.parameters.clone());
            let split = if index + 1 == LAYERS.len() { range.start } else { range.end - channels };
            adam.step(&mut parameters[split..range.end], &gradient[split..range.end], pace * Self::ADAM_RATE);
            let weights = range.start..split;
            if weights.is_empty() {
                continue;
            }
            let (momentum, slopes) = (&mut self.momentum[weights.clone()], &gradient[weights.clone()]);
            momentum
                .iter_mut()
                .zip(slopes)
                .for_each(|(momentum, slope)| *momentum = Self::MOMENTUM * *momentum + slope);
            let matrix = |values| DMatrixView::from_slice(values, channels, layer.convolution.fan_in());
            let direction = orthogonalised(matrix(momentum) * Self::MOMENTUM + matrix(slopes));
            for (weight, direction) in parameters[weights].iter_mut().zip(direction.as_slice()) {
                *weight -= pace * Self::RATE * (direction + Self::WEIGHT_DECAY * *weight);
            }
        }
    }
}

/// Brings every singular value near one by Newton-Schulz steps.
fn orthogonalised(matrix: DMatrix<f32>) -> DMatrix<f32> {
    let mut x = &matrix / (matrix.norm() + 1e-12);
    for _ in 0..5 {
        let gram = &x * x.transpose();
        let mut polynomial = &gram * &gram * 2.0315 - gram * 4.775;
        polynomial.set_diagonal(&polynomial.diagonal().add_scalar(3.4445));
        x = polynomial * x;
    }
    x
}
