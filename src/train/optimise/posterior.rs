//! The Gaussian posterior over the fusion weights, fitted on the evidence lower bound.

use nalgebra::{SMatrix, SVector};

use crate::road::Weights;
use crate::road::fusion::FUSION_WEIGHTS as N;

pub(crate) type FusionVector = SVector<f32, N>;

type Factor = SMatrix<f32, N, N>;

/// With nothing known, each weight has an independent Gaussian prior of this standard deviation.
const PRIOR_DEVIATION: f32 = 2.0;
const FIRST_LOG_DEVIATION: f32 = -3.0;

/// It is fitted in coordinates in which the prior is that of knowing nothing.
pub(crate) struct Posterior {
    /// The mean, then the Cholesky factor by rows with the logarithm of each diagonal entry.
    pub parameters: Vec<f32>,
    /// The weights are `origin + axes * coordinates`.
    origin: FusionVector,
    axes: Factor,
}

/// The row and column of each stored entry of the factor.
fn entries() -> impl Iterator<Item = (usize, usize)> {
    (0..N).flat_map(|row| (0..=row).map(move |column| (row, column)))
}

fn unpack(stored: &[f32]) -> Factor {
    let mut factor = Factor::zeros();
    for ((row, column), &value) in entries().zip(stored) {
        factor[(row, column)] = if row == column { value.exp() } else { value };
    }
    factor
}

impl Posterior {
    pub fn new() -> Self {
        let factor = entries().map(|(row, column)| if row == column { FIRST_LOG_DEVIATION } else { 0.0 });
        Self {
            parameters: [0.0; N].into_iter().chain(factor).collect(),
            origin: FusionVector::zeros(),
            axes: Factor::identity(),
        }
    }

    /// Starts from an earlier posterior as the prior, `widening` times as wide.
    pub fn after(earlier: &Weights, widening: f32) -> Self {
        let axes = unpack(earlier.fusion_cholesky()) * (widening / PRIOR_DEVIATION);
        Self { origin: earlier.fusion_mean.into(), axes, ..Self::new() }
    }

    fn centre(&self) -> FusionVector {
        FusionVector::from_column_slice(&self.parameters[..N])
    }

    fn factor(&self) -> Factor {
        unpack(&self.parameters[N..])
    }

    pub fn mean(&self) -> FusionVector {
        self.origin + self.axes * self.centre()
    }

    /// The weights' Cholesky factor, as a file stores it.
    pub fn cholesky(&self) -> Vec<f32> {
        let factor = self.axes * self.factor();
        entries()
            .map(|(row, column)| if row == column { factor[(row, row)].ln() } else { factor[(row, column)] })
            .collect()
    }

    /// The reparameterised draw for standard normal `noise`.
    pub fn draw(&self, noise: &FusionVector) -> FusionVector {
        self.origin + self.axes * (self.centre() + self.factor() * noise)
    }

    /// The gradient of the negative lower bound per observation, given the mean loss's slope at the draw for `noise`.
    pub fn gradient(&self, noise: &FusionVector, slope: &FusionVector, observations: f32) -> Vec<f32> {
        let (factor, pull) = (self.factor(), 1.0 / (PRIOR_DEVIATION * PRIOR_DEVIATION * observations));
        let slope = self.axes.tr_mul(slope);
        let of_factor = entries().map(|(row, column)| {
            let entry = factor[(row, column)];
            let plain = slope[row] * noise[column] + pull * entry;
            if row == column { plain * entry - 1.0 / observations } else { plain }
        });
        (slope + self.centre() * pull).iter().copied().chain(of_factor).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lower_bound_s_gradient_matches_finite_differences() {
        let (noise, target) =
            (FusionVector::from_fn(|i, _| (i as f32).sin()), FusionVector::from_fn(|i, _| (i as f32).cos()));
        let bound = |posterior: &Posterior| {
            let factor = posterior.factor().cast::<f64>();
            let spread = (factor.norm_squared() + posterior.mean().cast::<f64>().norm_squared()) / 8.0;
            let divergence = spread - factor.diagonal().map(f64::ln).sum();
            (posterior.draw(&noise) - target).cast::<f64>().norm_squared() / 2.0 + divergence / 3.0
        };
        let mut posterior = Posterior::new();
        posterior.parameters.iter_mut().enumerate().for_each(|(i, value)| *value = 0.4 * (1.7 * i as f32).sin());
        let gradient = posterior.gradient(&noise, &(posterior.draw(&noise) - target), 3.0);
        for (index, &slope) in gradient.iter().enumerate() {
            let nudged = |by: f32| {
                let mut parameters = posterior.parameters.clone();
                parameters[index] += by;
                bound(&Posterior { parameters, ..Posterior::new() })
            };
            let measured = (nudged(0.01) - nudged(-0.01)) / 0.02;
            assert!((measured - f64::from(slope)).abs() < 2e-3, "parameter {index}: {slope} for {measured}");
        }
    }
}
