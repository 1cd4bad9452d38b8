//! A camera's own geometry.

use nalgebra::{Matrix3, Point2, Vector2, Vector3};

use super::lens::Lens;
use crate::frame::{Raster, Size};
use crate::{Error, Result};

/// Two sizes have the same shape if scaling one gives the other to within this many pixels.
const SHAPE_SLACK_PX: f64 = 2.0;

/// The camera matrix and the lens, for upright pictures of one size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Intrinsics {
    size: Size,
    matrix: Matrix3<f64>,
    lens: Lens,
    widest_angle: f64,
    widest_cosine: f64,
}

impl Intrinsics {
    /// Refuses numbers that no camera of `size` has, as those of an uncalibrated or misread file are.
    pub fn new(size: Size, matrix: Matrix3<f64>, lens: Lens) -> Result<Self> {
        let (width, height) = (size.width() as f64, size.height() as f64);
        let coefficients = lens.coefficients();
        let widest_angle = lens.widest_angle();
        let fault = if !matrix.iter().chain(coefficients).all(|value| value.is_finite()) {
            "it holds a value that is not a number"
        } else if [matrix.m21, matrix.m31, matrix.m32, matrix.m33] != [0.0, 0.0, 0.0, 1.0] {
            "its camera matrix is not of the form [fx, s, cx, 0, fy, cy, 0, 0, 1]"
        } else if !(0.05 * width..100.0 * width).contains(&matrix.m11)
            || !(0.4..2.5).contains(&(matrix.m22 / matrix.m11))
        {
            "its focal lengths are not those of a calibrated camera, in pixels"
        } else if !(0.2 * width..0.8 * width).contains(&matrix.m13)
            || !(0.1 * height..0.9 * height).contains(&matrix.m23)
        {
            "its principal point is far from the middle of the picture"
        } else if widest_angle < 0.1 {
            "its distortion folds the picture over"
        } else {
            return Ok(Self { size, matrix, lens, widest_angle, widest_cosine: widest_angle.cos() });
        };
        Err(Error::Usage(format!("the calibration for {size} cannot be right: {fault}")))
    }

    /// A perfect lens with this horizontal field of view.
    pub fn from_field_of_view(raster: impl Into<Raster>, field_of_view_deg: f64) -> Result<Self> {
        let Raster { size, pixel_aspect } = raster.into();
        let (width, height) = (size.width() as f64, size.height() as f64);
        let focal = width / 2.0 / (field_of_view_deg.to_radians() / 2.0).tan();
        let matrix = Matrix3::new(focal, 0.0, (width - 1.0) / 2.0, 0.0, focal, (height - 1.0) / 2.0, 0.0, 0.0, 1.0);
        let mut camera = Self::new(size, matrix, Lens::PERFECT)?;
        camera.matrix.m22 *= pixel_aspect.ratio();
        Ok(camera)
    }

    /// The same camera at another resolution, whose shape is the calibration's as it is stored or as it is shown.
    ///
    /// Another shape is an error, because it is cropped in an unknown way.
    pub fn scaled_to(&self, raster: impl Into<Raster>) -> Result<Self> {
        let Raster { size, pixel_aspect } = raster.into();
        let (across, down) =
            (size.width() as f64 / self.size.width() as f64, size.height() as f64 / self.size.height() as f64);
        let shorter_side = self.size.height().min(self.size.width()) as f64;
        let is_same_shape = |across: f64| (across - down).abs() * shorter_side <= SHAPE_SLACK_PX * across.max(1.0);
        if !is_same_shape(across) && !is_same_shape(across * pixel_aspect.ratio()) {
            let calibrated = self.size;
            return Err(Error::Usage(format!(
                "the frames are {size}, but the calibration is for {calibrated}, another shape; calibrate at {size}"
            )));
        }
        let new_from_old =
            Matrix3::new(across, 0.0, (across - 1.0) / 2.0, 0.0, down, (down - 1.0) / 2.0, 0.0, 0.0, 1.0);
        Ok(Self { size, matrix: new_from_old * self.matrix, ..*self })
    }

    /// The camera whose pictures are this one's, turned by half a turn.
    #[must_use]
    pub fn half_turned(&self) -> Self {
        let (mut turned, size) = (*self, self.size);
        turned.matrix.m13 = size.width() as f64 - 1.0 - self.matrix.m13;
        turned.matrix.m23 = size.height() as f64 - 1.0 - self.matrix.m23;
        if let Lens::Pinhole([_, _, p1, p2, ..]) = &mut turned.lens {
            (*p1, *p2) = (-*p1, -*p2);
        }
        turned
    }

    /// The size of the pictures.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The camera matrix, in pixels.
    pub fn matrix(&self) -> &Matrix3<f64> {
        &self.matrix
    }

    /// The lens.
    pub fn lens(&self) -> &Lens {
        &self.lens
    }

    /// The pixel, perhaps outside the picture, at which a ray in the optical axes lands; `None` beyond the lens.
    #[inline]
    pub fn project(&self, ray: &Vector3<f64>) -> Option<Point2<f64>> {
        (ray.z > self.widest_cosine * ray.norm()).then(|| (self.matrix * self.lens.bend(ray).push(1.0)).xy().into())
    }

    /// The unit ray, in the optical axes, that lands at a pixel.
    pub fn ray(&self, pixel: &Point2<f64>) -> Option<Vector3<f64>> {
        let y = (pixel.y - self.matrix.m23) / self.matrix.m22;
        let x = (pixel.x - self.matrix.m13 - self.matrix.m12 * y) / self.matrix.m11;
        self.lens.unbend(&Vector2::new(x, y), self.widest_angle)
    }
}
