//! Black-box variational search: a Gaussian over settings climbs an objective that has no gradient.

use nalgebra::SVector;
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::train::Random;
use crate::train::optimise::optimiser::Adam;

/// Each round scores this many draws, and their mirror images about the mean.
const PAIRS: usize = 4;
const RATE: f32 = 0.15;
const FIRST_LOG_DEVIATION: f32 = -0.3;

/// Maximises the mean of `objective` less `caution` times the divergence from the standard normal prior, and returns
/// the mean. `objective` gets the round, so that all of a round's draws can be scored on the same frames.
pub(crate) fn search<const N: usize>(
    rounds: usize,
    caution: f32,
    random: &mut Random,
    objective: impl Fn(usize, &SVector<f32, N>) -> f32 + Sync,
) -> SVector<f32, N> {
    // The means, then the logarithms of the deviations.
    let mut parameters = [[0.0; N], [FIRST_LOG_DEVIATION; N]];
    let mut optimiser = Adam::new(2 * N);
    for round in 0..rounds {
        let (mean, deviation) = (SVector::from(parameters[0]), SVector::from(parameters[1].map(f32::exp)));
        let draw = |_| SVector::<f32, N>::from_fn(|_, _| random.sample(StandardNormal));
        let noises: Vec<_> = (0..PAIRS).map(draw).flat_map(|noise| [noise, -noise]).collect();
        let scores: Vec<_> =
            noises.par_iter().map(|noise| objective(round, &(mean + deviation.component_mul(noise)))).collect();
        let baseline = scores.iter().sum::<f32>() / scores.len() as f32;

        // The slopes of the loss: the divergence's are exact, and the objective's come from the score function.
        let mut slopes = [mean * caution, deviation.map(|deviation| caution * (deviation * deviation - 1.0))];
        for (noise, score) in noises.iter().zip(&scores) {
            let advantage = (score - baseline) / scores.len() as f32;
            slopes[0] -= noise.component_div(&deviation) * advantage;
            slopes[1] -= noise.map(|noise| noise * noise - 1.0) * advantage;
        }
        let (slopes, pace) = (slopes.map(<[f32; N]>::from), 1.0 - round as f32 / rounds as f32);
        optimiser.step(parameters.as_flattened_mut(), slopes.as_flattened(), RATE * pace);
    }
    parameters[0].into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;

    #[test]
    fn it_climbs_a_staircase_and_leaves_alone_what_does_not_matter() {
        let stairs = |_, x: &SVector<f32, 3>| -(4.0 * (x[0] - 1.5)).round().abs() - (4.0 * (x[1] + 1.0)).round().abs();
        let found = search(400, 0.5, &mut Random::seed_from_u64(1), stairs);
        assert!((found - SVector::from([1.5, -1.0, 0.0])).amax() < 0.25, "{found}");
    }
}
