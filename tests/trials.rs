//! The candidates of the trials in `benches/`, each against an answer that is known.

#[path = "../benches/night/epll.rs"]
mod epll;
#[path = "../benches/novelty/models.rs"]
mod models;

use models::{Autoencoder, Factors, Kernel, Novelty, Principal};
use nalgebra::{DMatrix, DVector, SMatrix, dmatrix};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rand_distr::StandardNormal;

fn normal(rows: usize, columns: usize, seed: u64) -> DMatrix<f32> {
    DMatrix::from_iterator(
        rows,
        columns,
        Xoshiro256PlusPlus::seed_from_u64(seed).sample_iter(StandardNormal).take(rows * columns),
    )
}

fn loadings() -> DMatrix<f32> {
    dmatrix![2.0, 0.0; 1.0, 1.0; 0.0, 1.5; -1.0, 1.0; 1.0, -0.5; 0.5, 1.0]
}

/// Two factors, and this noise on each of six values.
fn planar(noise: &[f32; 6]) -> DMatrix<f32> {
    loadings() * normal(2, 20_000, 1) + DMatrix::from_diagonal(&DVector::from_row_slice(noise)) * normal(6, 20_000, 2)
}

fn mean(scores: Vec<f32>) -> f32 {
    scores.iter().sum::<f32>() / scores.len() as f32
}

#[test]
fn principal_components_find_the_plane_and_score_as_chi_squared() {
    let model = Principal::fit(&planar(&[0.1; 6]), 0.95);
    assert_eq!(model.axes.ncols(), 2);
    assert!((&model.axes * model.axes.transpose() * loadings() - loadings()).amax() < 0.01);
    assert!((mean(model.score(&planar(&[0.1; 6]))) - 6.0).abs() < 0.05);
}

#[test]
fn factor_analysis_recovers_each_value_s_own_noise() {
    let noise = [0.3, 0.6, 0.4, 0.8, 0.5, 0.7];
    let model = Factors::fit(&planar(&noise), 2, 2000);
    assert!((model.noise.map(f32::sqrt) - DVector::from_row_slice(&noise)).amax() < 0.05, "{}", model.noise);
    assert!((mean(model.score(&planar(&noise))) - 6.0).abs() < 0.05);
}

#[test]
fn kernel_pca_knows_that_the_middle_of_a_ring_is_not_on_it() {
    let ring = |count: usize| {
        DMatrix::from_fn(2, count, |axis, index| {
            (std::f32::consts::TAU * (index as f32 / count as f32 + axis as f32 / 4.0)).cos()
        })
    };
    let model = Kernel::fit(ring(60), 0.4, 0.999);
    assert_eq!(model.score(&ring(7)).iter().filter(|score| score.abs() < 0.005).count(), 7);
    assert!(model.score(&dmatrix![0.0; 0.0])[0] > 0.9);
}

#[test]
fn the_autoencoder_s_slopes_are_true_and_its_bound_nears_the_likelihood() {
    let (data, random) = (planar(&[0.3; 6]), &mut Xoshiro256PlusPlus::seed_from_u64(3));
    let (model, few, noise) = (Autoencoder::fit(&data, 2, 1, random), data.columns(0, 4).into_owned(), normal(2, 4, 4));
    let gradients = model.loss(&few, &noise, true).1;
    assert_eq!(gradients.len(), 4);
    for (layer, slopes) in gradients.iter().enumerate() {
        let at = slopes.iamax_full();
        let nudged = |by: f32| {
            let mut model = model.clone();
            model.layers[layer][at] += by;
            model.loss(&few, &noise, false).0.iter().sum::<f32>()
        };
        assert!(((nudged(0.002) - nudged(-0.002)) / 0.004 / slopes[at] - 1.0).abs() < 0.02, "layer {layer}");
    }
    let truth = 0.5 * (6.0 + (loadings() * loadings().transpose() + DMatrix::identity(6, 6) * 0.09).determinant().ln());
    let bound = mean(Autoencoder::fit(&data, 2, 6000, random).loss(&data, &normal(2, 20_000, 5), false).0);
    assert!((-0.05..0.15).contains(&(bound - truth)), "{bound} for {truth}");
}

#[test]
fn epll_with_one_white_component_is_the_wiener_filter() {
    let (patch, prior) = (normal(5, 5, 6), epll::Prior(vec![(1.0, SMatrix::identity() * 12.0)]));
    let expected = patch.add_scalar(-patch.mean()) * (12.0 / 16.0);
    assert!((prior.denoiser(2.0, 1, 1).denoise(&patch) - expected.add_scalar(patch.mean())).amax() < 1e-5);
}

#[test]
fn epll_learns_edges_and_removes_most_of_the_noise() {
    let tiles = |turn: f32| {
        let (sin, cos) = turn.sin_cos();
        DMatrix::from_fn(200, 200, |x, y| 60.0 * ((cos * x as f32 + sin * y as f32) / 17.0).floor().rem_euclid(2.0))
    };
    let prior = epll::Prior::fit(&(0..24).map(|step| tiles(0.13 * step as f32)).collect::<Vec<_>>());
    let cleaned = prior.denoiser(10.0, 1, 4).denoise(&(tiles(0.5) + normal(200, 200, 7) * 10.0));
    assert!((cleaned - tiles(0.5)).variance().sqrt() < 6.0);
}
