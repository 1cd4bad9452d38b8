//! Rays to places in the picture, sixteen at a time, for any lens.
//!
//! The pitch changes with each frame, so no table of the ground could be built beforehand. A short polynomial is fitted
//! to the lens instead. Places are shares of the picture from its top left corner.

use fearless_simd::{mask32x16, prelude::*};
use nalgebra::{Matrix3, Point2, SMatrix, SVector, Vector2, Vector3};

use crate::geometry::Intrinsics;
use crate::grid::cells::{CELLS, COLUMNS, ROWS};
use crate::vector::{Lanes, splat};

const TERMS: usize = 10;
/// The polynomial is believed this far beyond the widest ray that it was fitted to, in squared radius.
const REACH: f32 = 1.1;

/// Sixteen rays in the optical axes.
pub(super) type Rays<S> = [Lanes<S>; 3];

#[derive(Clone, Copy)]
pub(super) struct Places<S: Simd> {
    pub across: Lanes<S>,
    pub down: Lanes<S>,
    pub is_in_view: mask32x16<S>,
}

pub(super) struct Projector {
    /// The unit ray of each cell's centre, if the lens shows one there.
    pub cell_rays: Vec<Option<Vector3<f32>>>,
    fit: Fit,
}

/// A polynomial in (x, y) ÷ (z + `roundness` × length) × `scale`, which is at most one within the picture.
#[derive(Clone, Copy)]
struct Fit {
    /// 0 suits a perspective lens, and 1 a fisheye.
    roundness: f32,
    scale: f32,
    coefficients: [[f32; TERMS]; 2],
}

/// `own` is the coordinate along the axis that is wanted.
fn terms(own: f64, other: f64) -> SVector<f64, TERMS> {
    let radial = |power: i32| own * (own * own + other * other).powi(power);
    [1.0, other, other * other, own * other, own * own, own, radial(1), radial(2), radial(3), radial(4)].into()
}

impl Fit {
    /// With its squared error.
    fn to(samples: &[(Vector3<f64>, Vector2<f64>)], roundness: f64) -> (Self, f64) {
        let flattened = |ray: &Vector3<f64>| ray.xy() / (ray.z + roundness).max(1e-3);
        let scale = samples.iter().map(|(ray, _)| flattened(ray).norm()).fold(1e-6, f64::max).recip();
        let mut error = 0.0;
        let coefficients = [0, 1].map(|axis| {
            let rows = samples.iter().map(|(ray, place)| {
                (terms(scale * flattened(ray)[axis], scale * flattened(ray)[1 - axis]), place[axis])
            });
            let (mut normal, mut moment) = (SMatrix::<f64, TERMS, TERMS>::identity() * 1e-9, SVector::zeros());
            rows.clone().for_each(|(terms, place)| {
                (normal, moment) = (normal + terms * terms.transpose(), moment + terms * place)
            });
            let solution = normal.cholesky().map_or(moment, |normal| normal.solve(&moment));
            error += rows.map(|(terms, place)| (terms.dot(&solution) - place).powi(2)).sum::<f64>();
            solution.cast::<f32>().into()
        });
        (Self { roundness: roundness as f32, scale: scale as f32, coefficients }, error)
    }
}

impl Projector {
    pub fn new(camera: &Intrinsics) -> Self {
        let size = Vector2::new(camera.size().width() as f64, camera.size().height() as f64);
        let place = |cell: usize| {
            Vector2::new(
                ((cell % COLUMNS) as f64 + 0.5) / COLUMNS as f64,
                ((cell / COLUMNS) as f64 + 0.5) / ROWS as f64,
            )
        };
        let rays: Vec<_> = (0..CELLS)
            .map(|cell| camera.ray(&Point2::from(place(cell).component_mul(&size).add_scalar(-0.5))))
            .collect();
        let samples: Vec<_> = (0..CELLS).step_by(3).filter_map(|cell| Some((rays[cell]?, place(cell)))).collect();
        let [(flat, flat_error), (round, round_error)] = [0.0, 1.0].map(|roundness| Fit::to(&samples, roundness));
        let cell_rays = rays.iter().map(|ray| ray.map(Vector3::cast)).collect();
        Self { cell_rays, fit: if flat_error <= round_error { flat } else { round } }
    }

    /// The rays need not have a length of one.
    #[inline(always)]
    pub fn project<S: Simd>(&self, [x, y, z]: Rays<S>) -> Places<S> {
        let (simd, Fit { roundness, scale, coefficients }) = (x.token(), &self.fit);
        let depth = if *roundness == 0.0 { z } else { z + x.mul_add(x, y.mul_add(y, z * z)).sqrt() };
        let shrink = splat(simd, *scale) / depth.max(1e-6);
        let (x, y) = (x * shrink, y * shrink);
        let radius = x.mul_add(x, y * y);
        let (across, down) = (polynomial(&coefficients[0], x, y, radius), polynomial(&coefficients[1], y, x, radius));
        let is_in_view =
            radius.simd_lt(REACH) & depth.simd_gt(1e-6) & (across - 0.5).abs().max((down - 0.5).abs()).simd_lt(0.4999);
        Places { across, down, is_in_view }
    }

    /// The width and height of a cell in the middle of the picture, in radians.
    pub fn cell_angles(&self) -> Vector2<f32> {
        let middle = ROWS / 2 * COLUMNS + COLUMNS / 2;
        Vector2::new(1, COLUMNS)
            .map(|step| self.cell_rays[middle].zip(self.cell_rays[middle + step]).map_or(1.0, |(a, b)| (a - b).norm()))
    }

    /// The ray at a place in cells, from the nearest cell's and its neighbours'.
    #[inline(always)]
    pub fn ray_at(&self, x: f32, y: f32) -> Option<Vector3<f32>> {
        let (column, row) = ((x as usize).min(COLUMNS - 2), (y as usize).min(ROWS - 2));
        let cell = row * COLUMNS + column;
        let (ray, right, below) = (self.cell_rays[cell]?, self.cell_rays[cell + 1]?, self.cell_rays[cell + COLUMNS]?);
        Some(ray + (right - ray) * (x - 0.5 - column as f32) + (below - ray) * (y - 0.5 - row as f32))
    }
}

#[inline(always)]
fn polynomial<S: Simd>(c: &[f32; TERMS], own: Lanes<S>, other: Lanes<S>, radius: Lanes<S>) -> Lanes<S> {
    let radial = radius.mul_add(c[9], c[8]).mul_add(radius, c[7]).mul_add(radius, c[6]).mul_add(radius, c[5]);
    own.mul_add(own.mul_add(c[4], other.mul_add(c[3], radial)), other.mul_add(other.mul_add(c[2], c[1]), c[0]))
}

#[inline(always)]
pub(super) fn transform<S: Simd>(matrix: &Matrix3<f32>, [x, y, z]: Rays<S>) -> Rays<S> {
    let mut turned = [x; 3];
    for (row, lanes) in turned.iter_mut().enumerate() {
        *lanes = x.mul_add(matrix[(row, 0)], y.mul_add(matrix[(row, 1)], z * matrix[(row, 2)]));
    }
    turned
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};
    use nalgebra::matrix;

    use super::*;
    use crate::frame::Size;
    use crate::geometry::Lens;

    #[test]
    fn every_kind_of_lens_is_followed_to_half_a_fine_pixel() {
        let size = Size::fixed(640, 400);
        let camera = |focal: f64, lens| {
            Intrinsics::new(size, matrix![focal, 0.0, 326.0; 0.0, focal, 190.0; 0.0, 0.0, 1.0], lens).unwrap()
        };
        for camera in [
            Intrinsics::from_field_of_view(size, 150.0).unwrap(),
            camera(500.0, Lens::Pinhole([-0.28, 0.08, 0.002, -0.001, 0.0, 0.0, 0.0, 0.0])),
            camera(200.0, Lens::Fisheye([-0.02, 0.01, -0.002, 0.0])),
        ] {
            let projector = Projector::new(&camera);
            let rays = projector.cell_rays.iter().enumerate().filter_map(|(cell, ray)| Some((cell, (*ray)?)));
            assert!(rays.clone().count() > CELLS / 2);
            for (cell, ray) in rays {
                let (across, down, is_in_view) = dispatch!(Level::new(), simd => {
                    let places = projector.project([splat(simd, 3.0 * ray.x), splat(simd, 3.0 * ray.y), splat(simd, 3.0 * ray.z)]);
                    (places.across[0], places.down[0], places.is_in_view.all_true())
                });
                let miss = (across * COLUMNS as f32 - 0.5 - (cell % COLUMNS) as f32)
                    .hypot(down * ROWS as f32 - 0.5 - (cell / COLUMNS) as f32);
                assert!(is_in_view && miss < 0.25, "{camera:?}: cell {cell} is off by {miss}");
            }
        }
    }
}
