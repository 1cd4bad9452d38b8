//! Four models of road patches. Each takes patches as columns, and scores a strange one high.

#[path = "autoencoder.rs"]
mod autoencoder;

pub use autoencoder::Autoencoder;
use nalgebra::{DMatrix, DVector};

pub type Patches = DMatrix<f32>;

pub trait Novelty {
    fn score(&self, patches: &Patches) -> Vec<f32>;
}

fn centred(patches: &Patches, mean: &DVector<f32>) -> Patches {
    patches - mean * DMatrix::repeat(1, patches.ncols(), 1.0)
}

/// The leading eigenvectors that hold `share` of the trace, and all eigenvalues, largest first.
fn leading(symmetric: DMatrix<f32>, share: f32) -> (DMatrix<f32>, Vec<f32>) {
    let eigen = symmetric.cast::<f64>().symmetric_eigen();
    let mut order: Vec<_> = (0..eigen.eigenvalues.len()).collect();
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    let values: Vec<_> = order.iter().map(|&index| eigen.eigenvalues[index] as f32).collect();
    let total: f32 = values.iter().sum();
    let count = (1..values.len())
        .find(|&count| values[..count].iter().sum::<f32>() >= share * total)
        .unwrap_or(values.len() - 1);
    (eigen.eigenvectors.select_columns(&order[..count]).cast(), values)
}

fn covariance(centred: &Patches) -> DMatrix<f32> {
    centred * centred.transpose() / centred.ncols() as f32
}

/// Eigen-patches. The score is the distance within their span plus that from it, each over its own variance.
pub struct Principal {
    mean: DVector<f32>,
    pub axes: DMatrix<f32>,
    variances: Vec<f32>,
}

impl Principal {
    pub fn fit(patches: &Patches, explained_share: f32) -> Self {
        let mean = patches.column_mean();
        let (axes, variances) = leading(covariance(&centred(patches, &mean)), explained_share);
        Self { mean, axes, variances }
    }
}

impl Novelty for Principal {
    fn score(&self, patches: &Patches) -> Vec<f32> {
        let (centred, (kept, rest)) = (centred(patches, &self.mean), self.variances.split_at(self.axes.ncols()));
        let (along, rest) = (self.axes.transpose() * &centred, rest.iter().sum::<f32>() / rest.len() as f32);
        let score = |index| {
            let within: f32 = along.column(index).iter().zip(kept).map(|(z, variance)| z * z / variance).sum();
            within + (centred.column(index).norm_squared() - along.column(index).norm_squared()) / rest
        };
        (0..patches.ncols()).map(score).collect()
    }
}

/// Factor analysis, by expectation-maximisation. The score is the squared Mahalanobis distance.
pub struct Factors {
    mean: DVector<f32>,
    pub noise: DVector<f32>,
    precision: DMatrix<f32>,
}

impl Factors {
    pub fn fit(patches: &Patches, factors: usize, rounds: usize) -> Self {
        let mean = patches.column_mean();
        let seen = covariance(&centred(patches, &mean));
        let (axes, variances) = leading(seen.clone(), 1.0);
        let mut loadings = DMatrix::from_fn(mean.len(), factors, |row, factor| {
            f64::from(axes[(row, factor)] * variances[factor].sqrt())
        });
        let (seen, invert) = (seen.cast::<f64>(), |matrix: DMatrix<f64>| matrix.try_inverse().expect("it is positive"));
        let mut noise = seen.diagonal() / 2.0;
        let precision = |loadings: &DMatrix<f64>, noise: &DVector<f64>| {
            invert(loadings * loadings.transpose() + DMatrix::from_diagonal(noise))
        };
        for _ in 0..rounds {
            let regression = loadings.transpose() * precision(&loadings, &noise);
            let cross = &regression * &seen;
            let second =
                DMatrix::identity(factors, factors) - &regression * &loadings + &cross * regression.transpose();
            loadings = cross.transpose() * invert(second);
            noise = (&seen - &loadings * cross).diagonal().map(|variance| variance.max(1e-8));
        }
        Self { mean, precision: precision(&loadings, &noise).cast(), noise: noise.cast() }
    }
}

impl Novelty for Factors {
    fn score(&self, patches: &Patches) -> Vec<f32> {
        let centred = centred(patches, &self.mean);
        (&self.precision * &centred).component_mul(&centred).row_sum().iter().copied().collect()
    }
}

/// Kernel PCA with a Gaussian kernel. The score is the reconstruction error in its feature space.
pub struct Kernel {
    landmarks: Patches,
    width: f32,
    /// The mean of each row of the landmarks' kernel matrix.
    row_means: DVector<f32>,
    axes: DMatrix<f32>,
}

fn gaussian(landmarks: &Patches, patches: &Patches, width: f32) -> DMatrix<f32> {
    let [own, other] = [landmarks, patches].map(|columns| columns.component_mul(columns).row_sum());
    (landmarks.transpose() * patches)
        .map_with_location(|i, j, dot| ((2.0 * dot - own[i] - other[j]) / (2.0 * width * width)).exp())
}

impl Kernel {
    pub fn fit(landmarks: Patches, width: f32, explained_share: f32) -> Self {
        let kernel = gaussian(&landmarks, &landmarks, width);
        let (row_means, all) = (kernel.column_mean(), kernel.mean());
        let (axes, values) =
            leading(kernel.map_with_location(|i, j, k| k - row_means[i] - row_means[j] + all), explained_share);
        Self {
            landmarks,
            width,
            row_means,
            axes: axes.map_with_location(|_, axis, value| value / values[axis].sqrt()).transpose(),
        }
    }
}

impl Novelty for Kernel {
    fn score(&self, patches: &Patches) -> Vec<f32> {
        let kernel = gaussian(&self.landmarks, patches, self.width);
        let (means, all) = (kernel.row_mean(), self.row_means.mean());
        let along = &self.axes * kernel.map_with_location(|i, j, k| k - self.row_means[i] - means[j] + all);
        (0..patches.ncols()).map(|index| 1.0 - 2.0 * means[index] + all - along.column(index).norm_squared()).collect()
    }
}
