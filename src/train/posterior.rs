//! The Gaussian posterior over the fusion weights, fitted on the evidence lower bound.

use nalgebra::{SMatrix, SVector};

use crate::road::fusion::FUSION_WEIGHTS as N;

pub(super) type FusionVector = SVector<f32, N>;

/// The prior is an independent Gaussian of this standard deviation for each weight.
const PRIOR_DEVIATION: f32 = 2.0;
const FIRST_LOG_DEVIATION: f32 = -3.0;

/// The mean, then the Cholesky factor by rows with the logarithm of each diagonal entry.
pub(super) struct Posterior {
    pub parameters: Vec<f32>,
}

/// The row and column of each stored entry of the factor.
fn entries() -> impl Iterator<Item = (usize, usize)> {
    (0..N).flat_map(|row| (0..=row).map(move |column| (row, column)))
}

impl Posterior {
    pub fn new() -> Self {
        let factor = entries().map(|(row, column)| if row == column { FIRST_LOG_DEVIATION } else { 0.0 });
        Self { parameters: [0.0; N].into_iter().chain(factor).collect() }
    }

    pub fn mean(&self) -> FusionVector {
        FusionVector::from_column_slice(&self.parameters[..N])
    }

    fn factor(&self) -> SMatrix<f32, N, N> {
        let mut factor = SMatrix::zeros();
        for ((row, column), &value) in entries().zip(&self.parameters[N..]) {
            factor[(row, column)] = if row == column { value.exp() } else { value };
        }
        factor
    }

    /// The reparameterised draw for standard normal `noise`.
    pub fn draw(&self, noise: &FusionVector) -> FusionVector {
        self.mean() + self.factor() * noise
    }

    /// The gradient of the negative lower bound per observation, given the mean loss's slope at the draw for `noise`.
    pub fn gradient(&self, noise: &FusionVector, slope: &FusionVector, observations: f32) -> Vec<f32> {
        let (factor, pull) = (self.factor(), 1.0 / (PRIOR_DEVIATION * PRIOR_DEVIATION * observations));
        let of_factor = entries().map(|(row, column)| {
            let entry = factor[(row, column)];
            let plain = slope[row] * noise[column] + pull * entry;
            if row == column { plain * entry - 1.0 / observations } else { plain }
        });
        (slope + self.mean() * pull).iter().copied().chain(of_factor).collect()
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
                bound(&Posterior { parameters })
            };
            let measured = (nudged(0.01) - nudged(-0.01)) / 0.02;
            assert!((measured - f64::from(slope)).abs() < 2e-3, "parameter {index}: {slope} for {measured}");
        }
    }
}
