//! A Gaussian mixture with memory, learned by stochastic variational inference.
//!
//! The posterior is a Dirichlet over the weights and a Normal-Wishart for each component. Its natural parameters are
//! the prior's plus a component's [`Moments`], so a natural-gradient step is a blend of old moments and new.

use fearless_simd::Simd;
use special::Gamma;

use super::gaussian::{Moments, Scorer, Square};
use super::samples::{Components, Samples};

/// The number of samples that the memory stands for.
const MEMORY_SAMPLES: f64 = 400.0;
/// The Dirichlet prior. Below one, a component that explains little loses the rest.
const PRIOR_COUNT: f64 = 0.5;
/// The Wishart prior's degrees of freedom beyond the dimension. The prior on the mean is flat.
const PRIOR_FREEDOM: f64 = 2.0;
/// A component that stands for fewer samples has faded.
const FADED_SAMPLES: f64 = 1.0;
/// An unmatched Gaussian with this share of a frame's samples is a new surface.
const NEW_SURFACE_SHARE: f64 = 0.15;
/// A new surface enters with this part of its share at once, rather than at the pace of forgetting.
const NEW_SURFACE_STEP: f64 = 0.3;

pub(crate) struct Mixture<const D: usize> {
    components: Components<Moments<D>>,
    capacity: usize,
    /// The covariance that the prior expects.
    prior_covariance: Square<D>,
}

impl<const D: usize> Mixture<D> {
    /// `noise` is the least standard deviation of each feature; the prior expects twice that.
    pub fn new(capacity: usize, noise: [f64; D]) -> Self {
        let prior_covariance = Square::from_diagonal(&noise.map(|deviation| 4.0 * deviation * deviation).into());
        Self { components: Components::new(), capacity, prior_covariance }
    }

    pub fn clear(&mut self) {
        self.components.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.components.is_empty()
    }

    pub fn components(&self) -> &[Moments<D>] {
        &self.components
    }

    /// The moments of the whole mixture.
    pub fn total(&self) -> Moments<D> {
        self.components.iter().fold(Moments::zero(), |total, component| total + *component)
    }

    /// Each component's expected weight, mean and covariance.
    pub fn expected(&self) -> Components<Moments<D>> {
        let all = self.total().mass + PRIOR_COUNT * self.components.len() as f64;
        let expected = |c: &Moments<D>| Moments::of((PRIOR_COUNT + c.mass) / all, c.mean(), self.posterior(c).1);
        self.components.iter().map(expected).collect()
    }

    /// A component's degrees of freedom, and the inverse of its expected precision.
    fn posterior(&self, component: &Moments<D>) -> (f64, Square<D>) {
        let prior_freedom = D as f64 + PRIOR_FREEDOM;
        let freedom = prior_freedom + component.mass;
        (freedom, (self.prior_covariance * prior_freedom + component.covariance() * component.mass) / freedom)
    }

    /// The mean-field responsibility of a component, up to terms that all components share.
    fn responsibility(&self, component: &Moments<D>) -> Scorer<D> {
        let (freedom, covariance) = self.posterior(component);
        let log_weight = (PRIOR_COUNT + component.mass).digamma();
        // E[ln|Λ|] less ln|E[Λ]|, which the scorer adds.
        let log_precision_gap: f64 =
            (0..D).map(|i| ((freedom - i as f64) / 2.0).digamma() - (freedom / 2.0).ln()).sum();
        let mean_doubt = D as f64 / component.mass;
        Scorer::new(component.mean(), covariance, log_weight + 0.5 * (log_precision_gap - mean_doubt))
    }

    /// One step of size `step`, from 0 to 1, towards what `samples` say. An empty mixture takes a whole step.
    pub fn learn<S: Simd>(&mut self, simd: S, samples: &mut Samples<D>, step: f64) {
        let fitted = samples.fit(simd, self.capacity - 1);
        if self.is_empty() || fitted.is_empty() {
            self.components.extend(fitted.iter().map(|gaussian| *gaussian * MEMORY_SAMPLES));
            return;
        }
        self.admit_new_surfaces(&fitted);
        let scorers: Components<_> = self.components.iter().map(|c| self.responsibility(c)).collect();
        for (component, seen) in self.components.iter_mut().zip(samples.divide(simd, &scorers)) {
            *component = *component * (1.0 - step) + seen * (step * MEMORY_SAMPLES);
        }
        self.components.retain(|component| component.mass >= FADED_SAMPLES);
    }

    /// Stanley's replacement: a fitted Gaussian that matches nothing takes the place of the lightest.
    fn admit_new_surfaces(&mut self, fitted: &[Moments<D>]) {
        for new in fitted.iter().filter(|new| new.mass >= NEW_SURFACE_SHARE) {
            if self.components.iter().all(|old| old.separation(new) > 1.0) {
                self.components.sort_unstable_by(|a, b| b.mass.total_cmp(&a.mass));
                self.components.truncate(self.capacity - 1);
                self.components.push(*new * (NEW_SURFACE_STEP * MEMORY_SAMPLES));
                let scale = MEMORY_SAMPLES / self.total().mass;
                self.components.iter_mut().for_each(|component| *component = *component * scale);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::cells::{CELLS, CellSet};
    use crate::vector::zeros;
    use fearless_simd::{Level, dispatch};
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
    use rand_distr::StandardNormal;

    const NOISE: [f64; 2] = [0.02, 0.02];

    /// Learns from frames drawn from Gaussians given as weight, mean and standard deviation.
    fn learn(mixture: &mut Mixture<2>, truth: &[(f32, [f32; 2], f32)], frames: usize) {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(frames as u64);
        let (mut features, mut samples) = ([zeros(CELLS), zeros(CELLS)], Samples::new(NOISE));
        let cells = CellSet::rectangle(0..128, 0..3);
        for _ in 0..frames {
            for cell in cells.indices() {
                let mut left: f32 = random.random();
                let chosen = truth.iter().find(|(weight, ..)| (left -= weight, left <= 0.0).1).unwrap_or(&truth[0]);
                for (plane, mean) in features.iter_mut().zip(chosen.1) {
                    plane[cell] = mean + chosen.2 * random.sample::<f32, _>(StandardNormal);
                }
            }
            samples.gather(&features, &cells);
            dispatch!(Level::new(), simd => mixture.learn(simd, &mut samples, 0.05));
        }
    }

    #[test]
    fn a_known_mixture_is_recovered() {
        let truth = [(0.5, [0.0, 0.0], 0.2), (0.3, [2.0, 1.0], 0.3), (0.2, [4.0, -1.0], 0.15)];
        let mut mixture = Mixture::new(4, NOISE);
        learn(&mut mixture, &truth, 300);
        let mut found = mixture.expected();
        found.sort_by(|a, b| b.mass.total_cmp(&a.mass));
        assert_eq!(found.len(), 3);
        for (found, (weight, mean, deviation)) in found.iter().zip(truth) {
            assert!((found.mass - f64::from(weight)).abs() < 0.02);
            assert!((found.mean() - nalgebra::Vector2::from(mean).cast()).norm() < 0.02);
            assert!((found.covariance()[0].sqrt() / f64::from(deviation) - 1.0).abs() < 0.08);
        }
    }

    #[test]
    fn a_new_surface_is_admitted_at_once_and_the_old_one_fades() {
        let mut mixture = Mixture::new(4, NOISE);
        let weight_beyond =
            |mixture: &Mixture<2>| mixture.expected().iter().filter(|c| c.mean()[0] > 2.0).map(|c| c.mass).sum::<f64>();
        learn(&mut mixture, &[(1.0, [0.0, 0.0], 0.1)], 20);
        learn(&mut mixture, &[(1.0, [5.0, 0.0], 0.1)], 1);
        assert!(weight_beyond(&mixture) > 0.12);
        learn(&mut mixture, &[(1.0, [5.0, 0.0], 0.1)], 150);
        assert!(mixture.expected().iter().all(|component| component.mean()[0] > 4.0));
    }

    #[test]
    fn a_flat_colour_has_a_regular_covariance() {
        let mut mixture = Mixture::new(4, NOISE);
        learn(&mut mixture, &[(1.0, [5.5, 5.5], 0.0)], 200);
        assert!(!mixture.is_empty());
        assert!(mixture.expected().iter().all(|c| c.covariance().symmetric_eigenvalues().min() >= 0.02 * 0.02));
    }
}
