//! Which way the camera is going. On a straight, that is the vehicle's x axis, which gives pitch and yaw.

use nalgebra::{Rotation3, SMatrix, SVector, Vector3};
use opencv::core::{self, Mat};
use opencv::imgproc;

use super::as_mat;
use super::tracks::track;
use crate::frame::{GreyImage, Size};
use crate::geometry::{Intrinsics, Mount};
use crate::{Error, Result};

const WORKING_SIDE_PX: usize = 640;
/// A pair of frames counts if this many corners agree on its motion, and move by this many pixels because of it.
const LEAST_TRACKS: usize = 25;
const LEAST_PARALLAX_PX: f64 = 0.8;
/// A track that moves less is of the bonnet, or of a vehicle that keeps pace.
const STILL_PX: f64 = 0.3;
/// A pair in which the camera turns faster than this is no straight.
const MOST_TURN_DEG_PER_S: f64 = 3.0;
const LEAST_PAIRS: usize = 15;
const MOST_SCATTER_DEG: f64 = 2.5;

/// The camera's angles on the vehicle.
#[derive(Clone, Copy, Debug)]
pub struct Heading {
    /// Positive looks down.
    pub pitch_deg: f64,
    /// Positive looks left.
    pub yaw_deg: f64,
    /// The pairs of frames that showed straight driving.
    pub pairs: usize,
    /// The median angle between one pair's answer and the result.
    pub scatter_deg: f64,
}

/// Gathers the direction of travel from pairs of frames.
pub struct HeadingFinder {
    camera: Intrinsics,
    last: Option<Mat>,
    /// In the optical axes.
    directions: Vec<Vector3<f64>>,
}

impl HeadingFinder {
    /// For the upright frames of `camera`.
    pub fn new(camera: &Intrinsics) -> Result<Self> {
        let (size, longer) = (camera.size(), camera.size().width().max(camera.size().height()).max(WORKING_SIDE_PX));
        let [width, height] = [size.width(), size.height()].map(|side| (side * WORKING_SIDE_PX + longer / 2) / longer);
        Ok(Self { camera: camera.scaled_to(Size::new(width, height)?)?, last: None, directions: Vec::new() })
    }

    /// The pairs of frames so far that showed straight driving.
    pub fn pairs(&self) -> usize {
        self.directions.len()
    }

    /// Takes the next frame, `elapsed_s` after the last.
    pub fn add(&mut self, picture: &GreyImage, elapsed_s: f64) -> Result<()> {
        let (size, mut small) = (self.camera.size(), Mat::default());
        imgproc::resize(
            &as_mat(picture)?,
            &mut small,
            core::Size::new(size.width() as i32, size.height() as i32),
            0.0,
            0.0,
            imgproc::INTER_AREA,
        )?;
        if let Some(last) = &self.last {
            let moving = track(last, &small)?.into_iter().filter(|[from, to]| (to - from).norm() > STILL_PX);
            let rays: Vec<_> =
                moving.filter_map(|[from, to]| Some([self.camera.ray(&from)?, self.camera.ray(&to)?])).collect();
            let motion = fit_motion(&rays, 1.0 / self.camera.matrix().m11);
            let is_straight =
                |(_, turn): &(_, Vector3<f64>)| turn.y.abs().to_degrees() < MOST_TURN_DEG_PER_S * elapsed_s;
            self.directions.extend(motion.filter(is_straight).map(|(direction, _)| direction));
        }
        self.last = Some(small);
        Ok(())
    }

    /// The median of the pairs' answers, for a camera with this roll. It refuses too few, or too scattered.
    pub fn finish(&self, roll_deg: f64) -> Result<Heading> {
        let pairs = self.pairs();
        if pairs < LEAST_PAIRS {
            return Err(Error::Picture(format!(
                "only {pairs} pairs of frames show straight, forward driving; give ten seconds of it, past trees or buildings"
            )));
        }
        let optical =
            Vector3::from_fn(|axis, _| median(self.directions.iter().map(|direction| direction[axis]))).normalize();
        let scatter_deg = median(self.directions.iter().map(|direction| direction.angle(&optical).to_degrees()));
        if scatter_deg > MOST_SCATTER_DEG {
            return Err(Error::Picture(format!(
                "the direction of travel scatters by {scatter_deg:.1}°; drive straight on a smoother road"
            )));
        }
        let ahead = Mount { roll_deg, ..Mount::default() }.vehicle_from_optical() * optical;
        Ok(Heading {
            pitch_deg: ahead.z.atan2(ahead.x).to_degrees(),
            yaw_deg: -ahead.y.asin().to_degrees(),
            pairs,
            scatter_deg,
        })
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The direction of travel and the small turn between two frames, by reweighted Gauss-Newton steps.
///
/// With the turn undone, a point's two rays lie in one plane with the direction. `pixel` is the angle of one.
fn fit_motion(rays: &[[Vector3<f64>; 2]], pixel: f64) -> Option<(Vector3<f64>, Vector3<f64>)> {
    type Motion = SVector<f64, 5>;
    let parts =
        |motion: &Motion| (Vector3::new(motion[0], motion[1], 1.0).normalize(), motion.fixed_rows::<3>(2) * 1.0);
    // How far each second ray lies off that plane, and how far outwards along it, in pixels.
    let offsets = |motion: &Motion| {
        let (direction, undo) = (parts(motion).0, Rotation3::new(parts(motion).1));
        rays.iter().map(move |[from, to]| {
            let (normal, moved) =
                (direction.cross(from) / direction.cross(from).norm().max(0.02), (undo * to - from) / pixel);
            (normal.dot(&moved), normal.cross(from).dot(&moved))
        })
    };
    let mut motion = Motion::zeros();
    for tolerance_px in [8.0, 4.0, 4.0, 2.0, 2.0, 1.0, 1.0, 0.5, 0.5, 0.3, 0.3, 0.3] {
        let misses = |motion: Motion| offsets(&motion).map(|(miss, _)| miss).collect::<Vec<_>>();
        let (now, nudged) = (misses(motion), [0, 1, 2, 3, 4].map(|axis| misses(motion + Motion::ith(axis, 1e-6))));
        let (mut curvature, mut slope) = (SMatrix::<f64, 5, 5>::identity() * 1e-6, Motion::zeros());
        for (index, miss) in now.iter().enumerate() {
            let (row, weight) = (
                Motion::from_fn(|axis, _| (nudged[axis][index] - miss) / 1e-6),
                1.0 / (1.0 + (miss / tolerance_px).powi(2)),
            );
            (curvature, slope) = (curvature + row * row.transpose() * weight, slope + row * (weight * miss));
        }
        motion -= curvature.cholesky()?.solve(&slope).cap_magnitude(0.3);
    }
    let agreeing =
        offsets(&motion).filter(|(miss, outwards)| miss.abs() < 0.6 && *outwards > LEAST_PARALLAX_PX).count();
    (agreeing >= LEAST_TRACKS.max(rays.len() / 4)).then(|| parts(&motion))
}
