//! Gaussians over cell features: their statistics, and their vector scoring.

use std::ops::{Add, Mul};

use fearless_simd::prelude::*;
use nalgebra::{SMatrix, SVector};

use crate::vector::{Floats, Lanes, load, splat};

pub(crate) type Vector<const D: usize> = SVector<f64, D>;
pub(crate) type Square<const D: usize> = SMatrix<f64, D, D>;

/// Weighted sums of 1, x and x·xᵀ. Merging Gaussians adds them, and forgetting scales them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Moments<const D: usize> {
    pub mass: f64,
    pub sum: Vector<D>,
    pub outer: Square<D>,
}

impl<const D: usize> Moments<D> {
    pub fn zero() -> Self {
        Self { mass: 0.0, sum: Vector::zeros(), outer: Square::zeros() }
    }

    pub fn of(mass: f64, mean: Vector<D>, covariance: Square<D>) -> Self {
        Self { mass, sum: mean * mass, outer: (covariance + mean * mean.transpose()) * mass }
    }

    pub fn mean(&self) -> Vector<D> {
        self.sum / self.mass
    }

    pub fn covariance(&self) -> Square<D> {
        self.outer / self.mass - self.mean() * self.mean().transpose()
    }

    /// Δμᵀ(Σ₁+Σ₂)⁻¹Δμ. Stanley takes two Gaussians for one surface when this is at most 1.
    pub fn separation(&self, other: &Self) -> f64 {
        let apart = self.mean() - other.mean();
        let both = (self.covariance() + other.covariance()).cholesky();
        both.map_or(f64::INFINITY, |both| apart.dot(&both.solve(&apart)))
    }

    /// The moments of `N` features alone, from feature `first` on.
    pub fn marginal<const N: usize>(&self, first: usize) -> Moments<N> {
        Moments {
            mass: self.mass,
            sum: self.sum.fixed_rows::<N>(first).into(),
            outer: self.outer.fixed_view::<N, N>(first, first).into(),
        }
    }

    /// The Gaussian with these moments, weighted by their mass.
    pub fn scorer(&self) -> Scorer<D> {
        Scorer::new(self.mean(), self.covariance(), self.mass.ln())
    }
}

impl<const D: usize> Add for Moments<D> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { mass: self.mass + other.mass, sum: self.sum + other.sum, outer: self.outer + other.outer }
    }
}

impl<const D: usize> Mul<f64> for Moments<D> {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self { mass: self.mass * factor, sum: self.sum * factor, outer: self.outer * factor }
    }
}

/// A weighted Gaussian, ready to score sixteen cells at a time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scorer<const D: usize> {
    /// The inverse of the covariance's Cholesky factor, by rows.
    whitening: [[f32; D]; D],
    whitened_mean: [f32; D],
    /// The log of weight times density at the mean, less the constant that all Gaussians share.
    log_peak: f32,
}

impl<const D: usize> Scorer<D> {
    pub fn new(mean: Vector<D>, covariance: Square<D>, log_weight: f64) -> Self {
        let factor = covariance.cholesky().expect("sensor noise keeps every covariance positive").unpack();
        let whitening = factor.solve_lower_triangular_unchecked(&Square::<D>::identity());
        Self {
            whitening: whitening.transpose().cast::<f32>().into(),
            whitened_mean: (whitening * mean).cast::<f32>().into(),
            log_peak: (log_weight - factor.diagonal().product().ln()) as f32,
        }
    }

    /// The squared Mahalanobis distance.
    #[inline(always)]
    pub fn distance<S: Simd>(&self, x: &[Lanes<S>; D]) -> Lanes<S> {
        let simd = x[0].token();
        let mut total = splat(simd, 0.0);
        for (row, (weights, mean)) in self.whitening.iter().zip(self.whitened_mean).enumerate() {
            let mut z = splat(simd, -mean);
            for column in 0..=row {
                z = x[column].mul_add(weights[column], z);
            }
            total = z.mul_add(z, total);
        }
        total
    }

    /// The log of weight times density at a squared distance.
    #[inline(always)]
    pub fn log_density<S: Simd>(&self, distance: Lanes<S>) -> Lanes<S> {
        distance.mul_add(-0.5, self.log_peak)
    }
}

/// The squared Mahalanobis distance to the nearest of `scorers`.
#[inline(always)]
pub(crate) fn nearest<S: Simd, const D: usize>(scorers: &[Scorer<D>], x: &[Lanes<S>; D]) -> Lanes<S> {
    let mut least = splat(x[0].token(), 1e6);
    for scorer in scorers {
        least = least.min(scorer.distance(x));
    }
    least
}

/// The features of the sixteen cells from index `at`.
#[inline(always)]
pub(crate) fn load_features<S: Simd, const D: usize>(simd: S, planes: &[Floats; D], at: usize) -> [Lanes<S>; D] {
    let mut x = [splat(simd, 0.0); D];
    for (lanes, plane) in x.iter_mut().zip(planes) {
        *lanes = load(simd, plane, at);
    }
    x
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::road::instruction_sets;
    use fearless_simd::dispatch;
    use nalgebra::{matrix, vector};

    #[test]
    fn each_instruction_set_agrees_with_the_plain_mahalanobis_distance() {
        let covariance = matrix![0.04, 0.001, -0.002; 0.001, 0.0004, 0.0001; -0.002, 0.0001, 0.0009];
        let (mean, point) = (vector![4.5, 0.02, -0.05], vector![4.1, 0.07, 0.03]);
        let expected: f64 = (point - mean).dot(&(covariance.try_inverse().unwrap() * (point - mean)));
        let scorer = Moments::of(2.0, mean, covariance).scorer();
        for (name, level) in instruction_sets() {
            let got = dispatch!(level, simd => scorer.distance(&[0, 1, 2].map(|i| splat(simd, point[i] as f32)))[5]);
            assert!((f64::from(got) / expected - 1.0).abs() < 1e-4, "{name}: {got} for {expected}");
        }
    }

    #[test]
    fn merging_weighs_by_mass() {
        let merged = Moments::of(3.0, vector![0.0], matrix![1.0]) + Moments::of(1.0, vector![4.0], matrix![1.0]);
        assert_eq!((merged.mass, merged.mean()[0], merged.covariance()[0]), (4.0, 1.0, 4.0));
    }
}
