//! What the trials in `benches/` borrow of the model's own code. It is no part of the API.

use fearless_simd::{Level, dispatch};
use nalgebra::{DMatrix, SMatrix, SVector};

pub use super::optimise::optimiser::Adam;
use crate::frame::{Frame, Matrix};
use crate::grid::cells::{CELLS, COLUMNS, ROWS};
use crate::grid::reduce::Reduced;
use crate::road::CellSet;
use crate::road::mixture::gaussian::Moments;
use crate::road::mixture::samples::{CAPACITY, Components, Samples};
use crate::vector::{Floats, zeros};

/// Expectation-maximisation from a first grouping of the points. It gives each weight, mean and covariance.
pub fn fit_mixture<const D: usize>(
    groups: &[Vec<[f32; D]>],
    noise: f64,
    rounds: usize,
) -> Vec<(f64, SVector<f64, D>, SMatrix<f64, D, D>)> {
    let (mut samples, mut planes): (_, [Floats; D]) = (Samples::new([noise; D]), std::array::from_fn(|_| zeros(CELLS)));
    let mut divide = |points: &[[f32; D]], among: &[Moments<D>]| {
        let scorers: Components<_> = among.iter().map(Moments::scorer).collect();
        let mut sums = vec![Moments::zero(); among.len()];
        for batch in points.chunks(CAPACITY) {
            for (cell, point) in batch.iter().enumerate() {
                planes.iter_mut().zip(point).for_each(|(plane, value)| plane[cell] = *value);
            }
            samples.gather(&planes, &CellSet::from_fn(|x, y| y * COLUMNS + x < batch.len()));
            let shares = dispatch!(Level::new(), simd => samples.divide(simd, &scorers));
            sums.iter_mut().zip(shares).for_each(|(sum, share)| *sum = *sum + share * batch.len() as f64);
        }
        sums
    };
    let anything = Moments::of(1.0, SVector::zeros(), SMatrix::identity());
    let (mut mixture, points): (Vec<_>, _) =
        (groups.iter().flat_map(|group| divide(group, &[anything])).collect(), groups.concat());
    for _ in 0..rounds {
        mixture.retain(|component| component.mass >= 1.0);
        mixture = divide(&points, &mixture);
    }
    mixture
        .iter()
        .map(|component| (component.mass / points.len() as f64, component.mean(), component.covariance()))
        .collect()
}

/// What the model sees of a frame: luma at twice the grid's resolution, and U and V at its own. Columns are rows.
pub fn reduce_to_planes(frame: &Frame) -> [DMatrix<f32>; 3] {
    let mut reduced = Reduced::new(true);
    dispatch!(Level::new(), simd => reduced.sample(simd, frame));
    let ([red, green, blue], weights) = (
        reduced.rgb.each_ref().map(|plane| DMatrix::from_column_slice(COLUMNS, ROWS, plane)),
        Matrix::Bt601.luma_weights(),
    );
    let luma = &red * weights[0] + green * weights[1] + &blue * weights[2];
    let chroma = |plane: DMatrix<f32>, weight: f32| ((plane - &luma) / (2.0 * (1.0 - weight))).add_scalar(128.0);
    [
        DMatrix::from_column_slice(2 * COLUMNS, 2 * ROWS, &reduced.fine_luma),
        chroma(blue, weights[2]),
        chroma(red, weights[0]),
    ]
}
