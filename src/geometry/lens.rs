//! Lens models, as OpenCV and ROS define them.

use nalgebra::{Matrix2, Vector2, Vector3};
use serde::{Deserialize, Serialize};

/// The family of a lens model, for a file that does not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "program", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum LensKind {
    /// Radial and tangential distortion: `plumb_bob`, `rational_polynomial` or `radtan`.
    Pinhole,
    /// The equidistant model of OpenCV's fisheye module.
    Fisheye,
}

impl LensKind {
    /// From a distortion model's name in a file or a `CameraInfo`.
    pub(crate) fn of_model(name: &str) -> Result<Self, String> {
        match name.trim_matches(['"', ' ']).to_ascii_lowercase().as_str() {
            "plumb_bob" | "rational_polynomial" | "radtan" | "radial-tangential" | "none" => Ok(Self::Pinhole),
            "equidistant" | "equi" | "fisheye" | "kannala_brandt" => Ok(Self::Fisheye),
            _ => Err(format!(
                "its distortion model is {name:.40?}; plumb_bob, rational_polynomial, radtan and equidistant can be read"
            )),
        }
    }
}

/// How a lens bends rays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lens {
    /// k1, k2, p1, p2, k3, k4, k5, k6.
    Pinhole([f64; 8]),
    /// k1 to k4.
    Fisheye([f64; 4]),
}

impl Lens {
    /// No distortion.
    pub const PERFECT: Self = Self::Pinhole([0.0; 8]);

    /// From OpenCV's list of coefficients.
    pub(crate) fn new(kind: Option<LensKind>, distortion: &[f64]) -> Result<Self, String> {
        let are_zero_from = |first| distortion.iter().skip(first).all(|&coefficient| coefficient == 0.0);
        match (kind, distortion.len()) {
            // Drivers pad the list to the five that most have.
            (Some(LensKind::Fisheye), 4..) if are_zero_from(4) => {
                Ok(Self::Fisheye(std::array::from_fn(|index| distortion[index])))
            }
            (Some(LensKind::Fisheye), count) => {
                Err(format!("a fisheye lens has 4 distortion coefficients, not {count}"))
            }
            (None, 0 | 4) => {
                Err("it does not say whether its lens is pinhole or fisheye; give --lens or calibration.lens".into())
            }
            (_, 0 | 4 | 5 | 8 | 12 | 14) if are_zero_from(8) => {
                Ok(Self::Pinhole(std::array::from_fn(|index| distortion.get(index).copied().unwrap_or(0.0))))
            }
            (_, 12 | 14) => {
                Err("it uses OpenCV's thin-prism or tilt terms, which cannot be read; calibrate without them".into())
            }
            (_, count) => Err(format!("no lens model has {count} distortion coefficients")),
        }
    }

    /// The model's name in a ROS `CameraInfo`, and its coefficients.
    pub(crate) fn ros_model(&self) -> (&'static str, &[f64]) {
        match self {
            Self::Pinhole(coefficients) if coefficients[5..] == [0.0; 3] => ("plumb_bob", &coefficients[..5]),
            Self::Pinhole(coefficients) => ("rational_polynomial", coefficients),
            Self::Fisheye(coefficients) => ("equidistant", coefficients),
        }
    }

    /// Where a ray in the optical axes lands, in focal lengths from the centre.
    #[inline]
    pub(super) fn bend(&self, ray: &Vector3<f64>) -> Vector2<f64> {
        match *self {
            Self::Pinhole([k1, k2, p1, p2, k3, k4, k5, k6]) => {
                let flat = ray.xy() * ray.z.recip();
                let (r2, xy) = (flat.norm_squared(), 2.0 * flat.x * flat.y);
                let gain = (1.0 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1.0 + r2 * (k4 + r2 * (k5 + r2 * k6)));
                flat * gain
                    + Vector2::new(
                        p1 * xy + p2 * (r2 + 2.0 * flat.x * flat.x),
                        p2 * xy + p1 * (r2 + 2.0 * flat.y * flat.y),
                    )
            }
            Self::Fisheye([k1, k2, k3, k4]) => {
                let aside = ray.xy().norm().max(1e-12);
                let angle = aside.atan2(ray.z);
                let a2 = angle * angle;
                ray.xy() * (angle * (1.0 + a2 * (k1 + a2 * (k2 + a2 * (k3 + a2 * k4)))) / aside)
            }
        }
    }

    pub(crate) fn coefficients(&self) -> &[f64] {
        match self {
            Self::Pinhole(coefficients) => coefficients,
            Self::Fisheye(coefficients) => coefficients,
        }
    }

    /// The angle from the axis up to which the model is one to one. Beyond it, it folds back into the picture.
    pub(super) fn widest_angle(&self) -> f64 {
        let limit_deg = if matches!(self, Self::Pinhole(_)) { 85 } else { 110 };
        let angle = |step: i32| (f64::from(step) / 4.0).to_radians();
        let radius = |step| self.bend(&ray_at(&Vector2::new(angle(step), 0.0))).x;
        angle((0..4 * limit_deg).find(|&step| radius(step + 1) <= radius(step)).unwrap_or(4 * limit_deg))
    }

    /// The unit ray that lands at `target`, if one within `widest_angle` does. By Newton's method.
    pub(super) fn unbend(&self, target: &Vector2<f64>, widest_angle: f64) -> Option<Vector3<f64>> {
        const NUDGE: f64 = 1e-6;
        let miss = |turn: Vector2<f64>| self.bend(&ray_at(&turn)) - target;
        let radius = target.norm().max(1e-12);
        let mut turn = (target * (radius.atan() / radius)).cap_magnitude(0.9 * widest_angle);
        for _ in 0..30 {
            let error = miss(turn);
            if error.norm() < 1e-9 {
                return Some(ray_at(&turn));
            }
            let slopes = [Vector2::x(), Vector2::y()].map(|axis| (miss(turn + axis * NUDGE) - error) / NUDGE);
            let step = Matrix2::from_columns(&slopes).try_inverse()? * error;
            turn = (turn - step.cap_magnitude(0.3)).cap_magnitude(widest_angle);
        }
        None
    }
}

/// The unit ray that is turned from the axis towards `turn`, by its length in radians.
fn ray_at(turn: &Vector2<f64>) -> Vector3<f64> {
    let angle = turn.norm().max(1e-12);
    (turn * (angle.sin() / angle)).push(angle.cos())
}
