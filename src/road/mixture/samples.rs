//! The cells that a mixture learns from, and how they divide among its components.

use arrayvec::ArrayVec;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::gaussian::{Moments, Scorer, Square, Vector, load_features};
use crate::grid::cells::CellSet;
use crate::vector::{Floats, LANES, exp, load, splat, store, zeros};

/// The most components that any mixture has.
pub(crate) const MAX_COMPONENTS: usize = 10;
/// One value for each component of a mixture, without allocation.
pub(crate) type Components<T> = ArrayVec<T, MAX_COMPONENTS>;

/// Larger sets of cells are thinned evenly to this many.
pub(crate) const CAPACITY: usize = 384;
/// A component with less than this share of the samples is left out of a fit.
const LEAST_SHARE: f64 = 0.01;
const FIT_ROUNDS: usize = 3;

pub(crate) struct Samples<const D: usize> {
    /// Features less `origin`, which keeps sums of squares accurate in single precision.
    values: [Floats; D],
    origin: [f32; D],
    /// One over the count for a sample, and zero for the padding after the last.
    weights: Floats,
    count: usize,
    noise: Square<D>,
    responsibilities: [Floats; MAX_COMPONENTS],
}

impl<const D: usize> Samples<D> {
    /// `noise` is the standard deviation that the sensor adds to each feature.
    pub fn new(noise: [f64; D]) -> Self {
        Self {
            values: std::array::from_fn(|_| zeros(CAPACITY)),
            origin: [0.0; D],
            weights: zeros(CAPACITY),
            count: 0,
            noise: Square::from_diagonal(&Vector::from(noise.map(|deviation| deviation * deviation))),
            responsibilities: std::array::from_fn(|_| zeros(CAPACITY)),
        }
    }

    pub fn gather(&mut self, features: &[Floats; D], cells: &CellSet) {
        // An odd step does not fall in line with the rows.
        let step = cells.count().div_ceil(CAPACITY) | 1;
        let first = cells.indices().next().unwrap_or(0);
        self.origin = features.each_ref().map(|plane| plane[first]);
        self.count = 0;
        cells.indices().step_by(step).for_each(|cell| {
            for ((values, plane), origin) in self.values.iter_mut().zip(features).zip(self.origin) {
                values[self.count] = plane[cell] - origin;
            }
            self.count += 1;
        });
        self.weights.fill(0.0);
        self.weights[..self.count].fill(1.0 / self.count as f32);
    }

    /// Fits up to `components` Gaussians by expectation-maximisation. Their masses add up to about one.
    #[simd]
    pub fn fit<S: Simd>(&mut self, simd: S, components: usize) -> Components<Moments<D>> {
        if self.count == 0 {
            return Components::new();
        }
        // Starts from a row along the first feature's spread, so that equal samples give equal fits.
        let all = self.moments(simd, &self.weights);
        let axis = all.covariance().column(0) / all.covariance()[0].sqrt();
        let narrowed = all.covariance() - axis * axis.transpose() * 0.7;
        let place = |index: usize| (2 * index + 1) as f64 / components as f64 - 1.0;
        let mut fitted: Components<_> =
            (0..components).map(|index| Moments::of(1.0, all.mean() + axis * 1.6 * place(index), narrowed)).collect();
        for _ in 0..FIT_ROUNDS {
            fitted = self.divide(simd, &fitted.iter().map(Moments::scorer).collect::<Components<_>>());
            fitted.retain(|component| component.mass >= LEAST_SHARE);
        }
        fitted
    }

    /// Shares each sample among `scorers` by its responsibilities, and returns what each of them gets.
    #[simd]
    pub fn divide<S: Simd>(&mut self, simd: S, scorers: &[Scorer<D>]) -> Components<Moments<D>> {
        for at in (0..self.count).step_by(LANES) {
            let mut x = load_features(simd, &self.values, at);
            for (lanes, origin) in x.iter_mut().zip(self.origin) {
                *lanes += origin;
            }
            let (mut best, mut total) = (splat(simd, f32::MIN), splat(simd, 0.0));
            for (scorer, shares) in scorers.iter().zip(&mut self.responsibilities) {
                let log_density = scorer.log_density(scorer.distance(&x));
                best = best.max(log_density);
                store(log_density, shares, at);
            }
            for shares in &mut self.responsibilities[..scorers.len()] {
                let share = exp(load(simd, shares, at) - best);
                total += share;
                store(share, shares, at);
            }
            let scale = load(simd, &self.weights, at) / total;
            for shares in &mut self.responsibilities[..scorers.len()] {
                store(load(simd, shares, at) * scale, shares, at);
            }
        }
        self.responsibilities[..scorers.len()].iter().map(|shares| self.moments(simd, shares)).collect()
    }

    /// The weighted moments of the samples, widened by the sensor's noise so that they are never singular.
    #[simd]
    fn moments<S: Simd>(&self, simd: S, weights: &[f32]) -> Moments<D> {
        let zero = splat(simd, 0.0);
        let (mut mass, mut sum, mut outer) = (zero, [zero; D], [[zero; D]; D]);
        for at in (0..self.count).step_by(LANES) {
            let (x, weight) = (load_features(simd, &self.values, at), load(simd, weights, at));
            mass += weight;
            for row in 0..D {
                let weighted = x[row] * weight;
                sum[row] += weighted;
                for column in 0..=row {
                    outer[row][column] = weighted.mul_add(x[column], outer[row][column]);
                }
            }
        }
        let mut centred = Moments { mass: f64::from(mass.reduce_sum()).max(1e-30), ..Moments::<D>::zero() };
        for row in 0..D {
            centred.sum[row] = sum[row].reduce_sum().into();
            for (column, products) in outer[row].iter().enumerate().take(row + 1) {
                centred.outer[(row, column)] = products.reduce_sum().into();
            }
        }
        centred.outer.fill_upper_triangle_with_lower_triangle();
        let origin = Vector::from(self.origin.map(f64::from));
        Moments::of(centred.mass, centred.mean() + origin, centred.covariance() + self.noise)
    }
}
