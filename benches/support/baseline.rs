//! The speed baseline: Stanley's scoring in plain OpenCV calls, with no memory across frames.

use nalgebra::{Matrix3, Vector3};
use opencv::core::{self, Mat, Rect, Scalar, Size, TermCriteria, Vec2b, Vec3f};
use opencv::imgproc;
use opencv::prelude::*;

const SMALL: Size = Size::new(320, 180);
const PATCH: Rect = Rect::new(128, 130, 64, 28);
const GROUND: Rect = Rect::new(0, 72, 320, 108);
const CLUSTERS: i32 = 3;

/// The pictures in between, kept so that OpenCV reuses their memory.
#[derive(Default)]
pub struct Baseline {
    bgr: Mat,
    small: Mat,
    colour: Mat,
    clusters: Mat,
    whitened: Mat,
    squares: Mat,
    distance: Mat,
    regions: Mat,
    pub mask: Mat,
}

impl Baseline {
    pub fn segment(&mut self, yuyv: &[u8], width: i32, height: i32) -> opencv::Result<()> {
        let frame = Mat::new_rows_cols_with_bytes::<Vec2b>(height, width, yuyv)?;
        imgproc::cvt_color_def(&frame, &mut self.bgr, imgproc::COLOR_YUV2BGR_YUYV)?;
        imgproc::resize(&self.bgr, &mut self.small, SMALL, 0.0, 0.0, imgproc::INTER_AREA)?;
        self.small.convert_to_def(&mut self.colour, core::CV_32F)?;

        let patch = self.colour.roi(PATCH)?.try_clone()?;
        let five_rounds = TermCriteria::new(core::TermCriteria_COUNT, 5, 0.0)?;
        let samples = patch.reshape(1, PATCH.area())?;
        core::kmeans_def(&samples, CLUSTERS, &mut self.clusters, five_rounds, 1, core::KMEANS_PP_CENTERS)?;

        let mut best = Mat::new_size_with_default(GROUND.size(), core::CV_32F, Scalar::all(1e9))?;
        let mut spare = Mat::default();
        for cluster in 0..CLUSTERS {
            let map = whitening(patch.data_typed()?, self.clusters.data_typed()?, cluster)?;
            core::transform(&self.colour.roi(GROUND)?, &mut self.whitened, &map)?;
            core::multiply_def(&self.whitened, &self.whitened, &mut self.squares)?;
            core::transform(&self.squares, &mut self.distance, &Mat::from_slice(&[1f32; 3])?)?;
            core::min(&best, &self.distance, &mut spare)?;
            std::mem::swap(&mut best, &mut spare);
        }

        let (mut road, mut closed) = (Mat::zeros_size(SMALL, core::CV_8U)?.to_mat()?, Mat::default());
        core::compare(&best, &9.0, &mut road.roi_mut(GROUND)?, core::CMP_LT)?;
        let kernel = Mat::ones(3, 3, core::CV_8U)?.to_mat()?;
        imgproc::morphology_ex_def(&road, &mut closed, imgproc::MORPH_CLOSE, &kernel)?;
        imgproc::morphology_ex_def(&closed, &mut road, imgproc::MORPH_OPEN, &kernel)?;
        imgproc::connected_components_def(&road, &mut self.regions)?;
        core::compare(&self.regions, &f64::from(*self.regions.at_2d::<i32>(144, 160)?), &mut road, core::CMP_EQ)?;
        imgproc::resize(&road, &mut self.mask, Size::new(width, height), 0.0, 0.0, imgproc::INTER_NEAREST)
    }
}

/// The affine map that makes one cluster a unit Gaussian.
fn whitening(samples: &[Vec3f], clusters: &[i32], cluster: i32) -> opencv::Result<Mat> {
    let (mut count, mut sum, mut outer) = (0.0, Vector3::zeros(), Matrix3::zeros());
    for (sample, _) in samples.iter().zip(clusters).filter(|(_, of)| **of == cluster) {
        let x = Vector3::from(sample.0).cast::<f64>();
        (count, sum, outer) = (count + 1.0, sum + x, outer + x * x.transpose());
    }
    let mean = sum / count;
    let eigen = (outer / count - mean * mean.transpose() + Matrix3::identity() * 9.0).symmetric_eigen();
    Mat::from_slice_2d(&[0, 1, 2].map(|i| {
        let axis = eigen.eigenvectors.column(i) / eigen.eigenvalues[i].sqrt();
        [axis.x, axis.y, axis.z, -axis.dot(&mean)]
    }))
}
