//! Compares the ground of this frame with that of the last, under a homography of their rays.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use nalgebra::{Matrix3, SMatrix, SVector};

use super::points::Points;
use super::pyramid::{MARGIN, size_of};
use crate::ground::projector::{Projector, transform};
use crate::vector::{LANES, bilinear, load, splat, store};

/// A residual of this many times the mean one has half its weight.
const OUTLIER: f32 = 1.6;
/// Detail that adds up to less than this, in squared expected residuals, is not much like anything.
const FAINT_ENERGY: f32 = 4.0;

/// The normal equations for a small change to the homography, taken on the right and by columns.
pub(super) struct Equations {
    pub curvature: SMatrix<f64, 9, 9>,
    pub slope: SVector<f64, 9>,
}

/// How alike two frames are, from -1 to 1.
#[derive(Clone, Copy, Default)]
pub(super) struct Likeness {
    pub of_all: f32,
    /// Of the points that would differ at another speed. Lines along the road look the same at any.
    pub along_flow: f32,
}

impl Points {
    /// Looks each point up in the last frame, and returns how alike the two are.
    #[simd]
    pub fn compare<S: Simd>(
        &mut self,
        simd: S,
        last: &[f32],
        last_from_present: &Matrix3<f32>,
        projector: &Projector,
    ) -> Likeness {
        let (width, height) = size_of(self.level);
        let (most_x, most_y, zero) = ((width - MARGIN - 1) as f32, (height - MARGIN - 1) as f32, splat(simd, 0.0));
        let (mut products, mut energies) = ([zero; 2], [zero; 2]);
        for at in (0..self.count).step_by(LANES) {
            let rays = [load(simd, &self.rays[0], at), load(simd, &self.rays[1], at), load(simd, &self.rays[2], at)];
            let places = projector.project(transform(last_from_present, rays));
            let x = places.across.mul_add(width as f32, load(simd, &self.offsets[0], at));
            let y = places.down.mul_add(height as f32, load(simd, &self.offsets[1], at));
            let scales = load(simd, &self.scales, at);
            let is_seen = places.is_in_view
                & x.min(y).simd_ge(MARGIN as f32)
                & x.simd_lt(most_x)
                & y.simd_lt(most_y)
                & scales.simd_gt(0.0);
            let (x, y) = (is_seen.select(x, zero), is_seen.select(y, zero));
            let before = is_seen.select(bilinear(last, width, x, y) * scales, zero);
            let now = is_seen.select(load(simd, &self.values, at), zero);
            store(before - now, &mut self.residuals, at);
            store(is_seen.select(splat(simd, 1.0), zero), &mut self.weights, at);
            // One bright thing that has moved by itself must not outweigh the rest.
            let energy = before.mul_add(before, now * now);
            let weight = energy.mul_add(0.1, 1.0).recip();
            for (kind, weight) in [weight, weight * load(simd, &self.flow_shares, at)].into_iter().enumerate() {
                (products[kind], energies[kind]) =
                    ((before * now).mul_add(weight, products[kind]), energy.mul_add(weight, energies[kind]));
            }
        }
        let [of_all, along_flow] =
            [0, 1].map(|kind| 2.0 * products[kind].reduce_sum() / (energies[kind].reduce_sum() + FAINT_ENERGY));
        Likeness { of_all, along_flow }
    }

    /// The equations at the last comparison, as if its residuals were independent.
    #[simd]
    pub fn equations<S: Simd>(&mut self, simd: S) -> Equations {
        let zero = splat(simd, 0.0);
        let (mut size, mut seen) = (zero, zero);
        for at in (0..self.count).step_by(LANES) {
            (size, seen) = (size + load(simd, &self.residuals, at).abs(), seen + load(simd, &self.weights, at));
        }
        let usual = (size.reduce_sum() / seen.reduce_sum().max(1.0)).max(0.1);
        let (mut curvature, mut slope) = ([[zero; 9]; 9], [zero; 9]);
        for at in (0..self.count).step_by(LANES) {
            let residuals = load(simd, &self.residuals, at);
            let weights = load(simd, &self.weights, at)
                / (residuals * residuals).mul_add(1.0 / (OUTLIER * OUTLIER), usual * usual);
            let mut row = [zero; 9];
            for (entry, lanes) in row.iter_mut().enumerate() {
                *lanes = load(simd, &self.gradients[entry % 3], at) * load(simd, &self.rays[entry / 3], at);
            }
            for first in 0..9 {
                let weighted = row[first] * weights;
                slope[first] = weighted.mul_add(residuals, slope[first]);
                for second in 0..=first {
                    curvature[first][second] = weighted.mul_add(row[second], curvature[first][second]);
                }
            }
        }
        let mut equations = Equations { curvature: SMatrix::zeros(), slope: SVector::zeros() };
        for (first, row) in curvature.iter().enumerate() {
            equations.slope[first] = slope[first].reduce_sum().into();
            for (second, sums) in row[..=first].iter().enumerate() {
                equations.curvature[(first, second)] = sums.reduce_sum().into();
            }
        }
        equations.curvature.fill_upper_triangle_with_lower_triangle();
        equations
    }
}
