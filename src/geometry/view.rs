//! A mounted camera over flat ground.

use nalgebra::{IsometryMatrix3, Point2, Vector3};

use super::camera::Intrinsics;
use super::mount::Mount;

/// Maps between the ground and the pixels of one size of picture, with the lens's distortion.
#[derive(Clone, Copy, Debug)]
pub struct View {
    camera: Intrinsics,
    vehicle_from_optical: IsometryMatrix3<f64>,
    optical_from_vehicle: IsometryMatrix3<f64>,
}

impl View {
    /// The view of `camera` from `mount`.
    pub fn new(camera: Intrinsics, mount: &Mount) -> Self {
        let vehicle_from_optical = mount.vehicle_from_optical();
        Self { camera, vehicle_from_optical, optical_from_vehicle: vehicle_from_optical.inverse() }
    }

    /// The camera.
    pub fn camera(&self) -> &Intrinsics {
        &self.camera
    }

    /// The point of the ground under the camera.
    pub fn foot(&self) -> Point2<f64> {
        self.vehicle_from_optical.translation.vector.xy().into()
    }

    /// The camera's height above the ground.
    pub fn height_m(&self) -> f64 {
        self.vehicle_from_optical.translation.z
    }

    /// The pixel that shows a point of the ground, if the picture holds it.
    #[inline]
    pub fn pixel_of(&self, ground: &Point2<f64>) -> Option<Point2<f64>> {
        let pixel = self
            .camera
            .project(&(self.optical_from_vehicle * nalgebra::Point3::new(ground.x, ground.y, 0.0)).coords)?;
        let is_within = |place: f64, pixels: usize| place > -0.5 && place < pixels as f64 - 0.5;
        (is_within(pixel.x, self.camera.size().width()) && is_within(pixel.y, self.camera.size().height()))
            .then_some(pixel)
    }

    /// The unit ray of a pixel, in the vehicle's axes.
    pub fn ray(&self, pixel: &Point2<f64>) -> Option<Vector3<f64>> {
        Some(self.vehicle_from_optical * self.camera.ray(pixel)?)
    }

    /// The point of the ground that a pixel shows, if it is below the horizon.
    pub fn ground_at(&self, pixel: &Point2<f64>) -> Option<Point2<f64>> {
        let ray = self.ray(pixel).filter(|ray| ray.z < 0.0)?;
        Some(self.foot() + ray.xy() * (self.height_m() / -ray.z))
    }
}
