//! The Gaussian posterior over the fusion weights, fitted on the evidence lower bound.

use nalgebra::{DMatrix, DVector};

use crate::road::cues::Cue;
use crate::road::fusion::Fusion;

/// With nothing known, each weight has an independent Gaussian prior of this standard deviation.
const PRIOR_DEVIATION: f32 = 2.0;
const FIRST_LOG_DEVIATION: f32 = -3.0;

/// It is fitted in coordinates in which the prior is that of knowing nothing.
#[derive(Clone)]
pub(crate) struct Posterior {
    pub cues: Vec<Cue>,
    /// The mean, then the Cholesky factor by rows with the logarithm of each diagonal entry.
    pub parameters: Vec<f32>,
    /// The weights are `origin + axes * coordinates`.
    origin: DVector<f32>,
    axes: DMatrix<f32>,
}

/// The row and column of each stored entry of the factor.
fn entries(weights: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..weights).flat_map(|row| (0..=row).map(move |column| (row, column)))
}

fn unpack(weights: usize, stored: &[f32]) -> DMatrix<f32> {
    let mut factor = DMatrix::zeros(weights, weights);
    for ((row, column), &value) in entries(weights).zip(stored) {
        factor[(row, column)] = if row == column { value.exp() } else { value };
    }
    factor
}

impl Posterior {
    /// The prior expects the network's logit to be right, and the other cues to add nothing.
    pub fn new(cues: &[Cue]) -> Self {
        let weights = cues.len() + 1;
        let factor = entries(weights).map(|(row, column)| if row == column { FIRST_LOG_DEVIATION } else { 0.0 });
        Self {
            cues: cues.into(),
            parameters: std::iter::repeat_n(0.0, weights).chain(factor).collect(),
            origin: DVector::from_fn(weights, |row, _| f32::from(cues.get(row) == Some(&Cue::SeenRoad))),
            axes: DMatrix::identity(weights, weights),
        }
    }

    /// Starts from an earlier posterior as the prior, `widening` times as wide.
    pub fn after(earlier: &Fusion, widening: f32) -> Self {
        let axes = unpack(earlier.mean.len(), &earlier.cholesky) * (widening / PRIOR_DEVIATION);
        Self { origin: earlier.mean.clone().into(), axes, ..Self::new(&earlier.cues) }
    }

    pub fn weights(&self) -> usize {
        self.origin.len()
    }

    fn centre(&self) -> DVector<f32> {
        DVector::from_column_slice(&self.parameters[..self.weights()])
    }

    fn factor(&self) -> DMatrix<f32> {
        unpack(self.weights(), &self.parameters[self.weights()..])
    }

    pub fn fusion(&self) -> Fusion {
        let (mean, factor) = (&self.origin + &self.axes * self.centre(), &self.axes * self.factor());
        let stored = |(row, column)| if row == column { factor[(row, row)].ln() } else { factor[(row, column)] };
        Fusion {
            cues: self.cues.clone(),
            mean: mean.as_slice().into(),
            cholesky: entries(self.weights()).map(stored).collect(),
        }
    }

    /// The reparameterised draw for standard normal `noise`.
    pub fn draw(&self, noise: &DVector<f32>) -> DVector<f32> {
        &self.origin + &self.axes * (self.centre() + self.factor() * noise)
    }

    /// The gradient of the negative lower bound per observation, given the mean loss's at the draw for `noise`.
    pub fn gradient(&self, noise: &DVector<f32>, of_loss: &DVector<f32>, observations: f32) -> Vec<f32> {
        let (factor, pull) = (self.factor(), 1.0 / (PRIOR_DEVIATION * PRIOR_DEVIATION * observations));
        let of_loss = self.axes.tr_mul(of_loss);
        let of_factor = entries(self.weights()).map(|(row, column)| {
            let entry = factor[(row, column)];
            let plain = of_loss[row] * noise[column] + pull * entry;
            if row == column { plain * entry - 1.0 / observations } else { plain }
        });
        (&of_loss + self.centre() * pull).iter().copied().chain(of_factor).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lower_bound_s_gradient_matches_finite_differences() {
        let (noise, target) =
            (DVector::from_fn(3, |i, _| (i as f32).sin()), DVector::from_fn(3, |i, _| (i as f32).cos()));
        let bound = |posterior: &Posterior| {
            let factor = posterior.factor().cast::<f64>();
            let spread = (factor.norm_squared() + posterior.centre().cast::<f64>().norm_squared()) / 8.0;
            let divergence = spread - factor.diagonal().map(f64::ln).sum();
            (posterior.draw(&noise) - &target).cast::<f64>().norm_squared() / 2.0 + divergence / 3.0
        };
        let mut posterior = Posterior::new(&[Cue::Ratio, Cue::Row]);
        posterior.parameters.iter_mut().enumerate().for_each(|(i, value)| *value = 0.4 * (1.7 * i as f32).sin());
        let gradient = posterior.gradient(&noise, &(posterior.draw(&noise) - &target), 3.0);
        for (index, &slope) in gradient.iter().enumerate() {
            let nudged = |by: f32| {
                let mut parameters = posterior.parameters.clone();
                parameters[index] += by;
                bound(&Posterior { parameters, ..posterior.clone() })
            };
            let measured = (nudged(0.01) - nudged(-0.01)) / 0.02;
            assert!((measured - f64::from(slope)).abs() < 2e-3, "parameter {index}: {slope} for {measured}");
        }
    }
}
