//! Denoising by the expected patch log likelihood of a Gaussian mixture (Zoran and Weiss, 2011).

use nalgebra::{DMatrix, SMatrix};
use roadseg::train::workbench::fit_mixture;

const SIDE: usize = 5;
pub const PIXELS: usize = SIDE * SIDE;
type Covariance = SMatrix<f64, PIXELS, PIXELS>;
/// The half-quadratic splitting's weights, in units of the noise's precision.
const BETAS: [f64; 4] = [1.0, 4.0, 8.0, 16.0];

/// The weight and covariance of each component, for patches less their own mean.
pub struct Prior(pub Vec<(f64, Covariance)>);

/// For one level of noise, every component's whitening stacked, its log peak, and its Wiener filter.
struct Pass {
    beta: f32,
    whitening: DMatrix<f32>,
    components: Vec<(f32, SMatrix<f32, PIXELS, PIXELS>)>,
}

pub struct Denoiser {
    passes: Vec<Pass>,
    stride: usize,
}

/// The top left corner of each patch. The last row and column are always taken.
fn corners(picture: &DMatrix<f32>, stride: usize) -> Vec<(usize, usize)> {
    let starts = |length: usize| (0..length - SIDE).step_by(stride).chain([length - SIDE]);
    starts(picture.ncols()).flat_map(|column| starts(picture.nrows()).map(move |row| (row, column))).collect()
}

fn patch_at(picture: &DMatrix<f32>, (row, column): (usize, usize)) -> (SMatrix<f32, SIDE, SIDE>, f32) {
    let patch = picture.fixed_view::<SIDE, SIDE>(row, column);
    (patch.add_scalar(-patch.mean()), patch.mean())
}

impl Prior {
    /// Starts from four degrees of smoothness and six directions of edge.
    pub fn fit(pictures: &[DMatrix<f32>]) -> Self {
        let mut groups = vec![Vec::new(); 10];
        for (patch, _) in
            pictures.iter().flat_map(|picture| corners(picture, 9).into_iter().map(|at| patch_at(picture, at)))
        {
            let (down, across) =
                (patch.row(4).sum() - patch.row(0).sum(), patch.column(4).sum() - patch.column(0).sum());
            let direction = (6.0 * (down.atan2(across) / std::f32::consts::PI).rem_euclid(1.0)) as usize % 6;
            let roughness = (patch.norm() / 4.0).log2().max(0.0) as usize;
            groups[if roughness < 4 { roughness } else { 4 + direction }]
                .push(std::array::from_fn(|place| patch[place]));
        }
        let mixture = fit_mixture::<PIXELS>(&groups, 0.1, 12);
        Self(
            mixture
                .into_iter()
                .map(|(weight, mean, covariance)| (weight, covariance + mean * mean.transpose()))
                .collect(),
        )
    }

    /// `stride` is the step between patches; `passes` is up to four.
    pub fn denoiser(&self, noise: f32, stride: usize, passes: usize) -> Denoiser {
        let pass = |&beta: &f64| {
            let mut whitening = DMatrix::zeros(PIXELS * self.0.len(), PIXELS);
            let component = |(index, (weight, clean)): (usize, &(f64, Covariance))| {
                let noisy = (clean + Covariance::identity() * f64::from(noise * noise) / beta)
                    .cholesky()
                    .expect("noise makes it positive");
                let inverse = noisy.l().solve_lower_triangular_unchecked(&Covariance::identity());
                whitening.rows_mut(PIXELS * index, PIXELS).copy_from(&inverse.cast());
                ((weight.ln() - 0.5 * noisy.ln_determinant()) as f32, (clean * noisy.inverse()).cast())
            };
            let components = self.0.iter().enumerate().map(component).collect();
            Pass { beta: beta as f32, whitening, components }
        };
        Denoiser { passes: BETAS[..passes].iter().map(pass).collect(), stride }
    }
}

impl Denoiser {
    pub fn denoise(&self, noisy: &DMatrix<f32>) -> DMatrix<f32> {
        let (corners, mut picture) = (corners(noisy, self.stride), noisy.clone());
        for (number, Pass { beta, whitening, components }) in self.passes.iter().enumerate() {
            let (mut sums, mut counts) = (noisy * 0.0, noisy * 0.0);
            for corners in corners.chunks(256) {
                let cut: Vec<_> = corners.iter().map(|&at| patch_at(&picture, at)).collect();
                let patches =
                    DMatrix::from_iterator(PIXELS, cut.len(), cut.iter().flat_map(|(patch, _)| patch.iter().copied()));
                for (((patch, mean), &(row, column)), whitened) in
                    cut.iter().zip(corners).zip((whitening * patches).column_iter())
                {
                    let distances =
                        whitened.as_slice().chunks(PIXELS).map(|part| part.iter().map(|z| z * z).sum::<f32>());
                    let scored =
                        distances.zip(components).map(|(distance, (peak, filter))| (peak - 0.5 * distance, filter));
                    let (_, filter) = scored.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are components");
                    let cleaned = filter * SMatrix::<f32, PIXELS, 1>::from_column_slice(patch.as_slice());
                    let mut sum = sums.fixed_view_mut::<SIDE, SIDE>(row, column);
                    sum += SMatrix::<f32, SIDE, SIDE>::from_column_slice(cleaned.as_slice()).add_scalar(*mean);
                    counts.fixed_view_mut::<SIDE, SIDE>(row, column).add_scalar_mut(1.0);
                }
            }
            // The last pass is not pulled back to the noisy picture, which matters when there are few.
            let pull = if number + 1 == self.passes.len() { 0.0 } else { 1.0 };
            picture = (noisy * pull + sums.component_div(&counts) * *beta) / (pull + beta);
        }
        picture
    }
}
