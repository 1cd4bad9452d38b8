//! From views of a board to a camera, and whether to trust it.

use nalgebra::{IsometryMatrix3, Matrix3, Point2, Point3, Vector3};
use opencv::calib3d;
use opencv::core::{self, Mat, Point2f, Point3f, TermCriteria, Vector};
use opencv::prelude::*;

use super::board::BoardView;
use crate::frame::Size;
use crate::geometry::{Intrinsics, Lens, LensKind};
use crate::{Error, Result};

const LEAST_VIEWS: usize = 8;
/// A view is left out if its error is this many times the median.
const OUTLIER_MEDIANS: f64 = 4.0;
/// An error within this share of the picture's diagonal makes no outlier, however small the median.
const OUTLIER_FLOOR_SHARE: f64 = 0.001;
/// The error that is still trusted, as a share of the diagonal: 2.2 px at 720p.
const MOST_ERROR_SHARE: f64 = 0.0015;
/// Coverage counts the zones of this many each way that hold a corner.
pub(super) const ZONES: usize = 8;
const LEAST_COVERAGE: f64 = 0.35;
/// Boards that all face one way leave the focal length open.
const LEAST_TILT_DEG: f64 = 15.0;
/// Starting focal lengths for a fisheye, as shares of the longer side: from 230° to 100° across.
const FISHEYE_GUESSES: [f64; 4] = [0.32, 0.25, 0.42, 0.57];

/// A view that was not used, and why.
#[derive(Clone, Debug)]
pub struct LeftOut {
    /// The view's name.
    pub name: String,
    /// The reason.
    pub reason: String,
}

/// A camera, with the evidence for it.
pub struct Calibration {
    /// The result.
    pub intrinsics: Intrinsics,
    /// The views that were used.
    pub views: Vec<BoardView>,
    /// For each of them, where the result puts its corners.
    pub reprojected: Vec<Vec<Point2<f64>>>,
    /// The views that did not fit the rest.
    pub left_out: Vec<LeftOut>,
    /// The largest angle between two of the boards.
    pub tilt_deg: f64,
}

impl Calibration {
    /// The root mean square of the distance from each corner to where the result puts it.
    pub fn error_px(&self) -> f64 {
        (self.view_errors_px().iter().map(|error| error * error).sum::<f64>() / self.views.len() as f64).sqrt()
    }

    fn view_errors_px(&self) -> Vec<f64> {
        let error = |(view, fitted): (&BoardView, &Vec<Point2<f64>>)| {
            (view.corners.iter().zip(fitted).map(|(seen, fitted)| (seen - fitted).norm_squared()).sum::<f64>()
                / fitted.len() as f64)
                .sqrt()
        };
        self.views.iter().zip(&self.reprojected).map(error).collect()
    }

    pub(super) fn covered_zones(&self) -> [[bool; ZONES]; ZONES] {
        let (size, mut zones) = (self.intrinsics.size(), [[false; ZONES]; ZONES]);
        let zone = |place: f64, pixels: usize| (place as usize * ZONES / pixels).min(ZONES - 1);
        for corner in self.views.iter().flat_map(|view| &view.corners) {
            zones[zone(corner.y, size.height())][zone(corner.x, size.width())] = true;
        }
        zones
    }

    /// The share of the picture in which a corner was seen.
    pub fn coverage(&self) -> f64 {
        self.covered_zones().as_flattened().iter().filter(|&&covered| covered).count() as f64 / (ZONES * ZONES) as f64
    }

    /// Why the result should not be used, and what to do about it.
    pub fn objection(&self) -> Option<String> {
        let (error_px, most_px) = (self.error_px(), MOST_ERROR_SHARE * diagonal_px(self.intrinsics.size()));
        if error_px > most_px {
            let hint = if matches!(self.intrinsics.lens(), Lens::Pinhole(_)) {
                "; a very wide lens needs --fisheye"
            } else {
                ""
            };
            Some(format!(
                "the error of {error_px:.2} px is over {most_px:.2}; keep the board flat, still and in focus{hint}"
            ))
        } else if self.coverage() < LEAST_COVERAGE {
            Some(format!(
                "the board covers only {:.0}% of the picture; take it into every corner",
                100.0 * self.coverage()
            ))
        } else if self.tilt_deg < LEAST_TILT_DEG {
            Some(format!("the boards differ in tilt by only {:.0}°; lean the board each way", self.tilt_deg))
        } else {
            None
        }
    }
}

fn diagonal_px(size: Size) -> f64 {
    (size.width() as f64).hypot(size.height() as f64)
}

/// Fits a camera to `views` of a board with corners at `board_m`, leaving out those that do not fit the rest.
pub fn calibrate(
    mut views: Vec<BoardView>,
    board_m: &[Point3<f64>],
    size: Size,
    kind: LensKind,
) -> Result<Calibration> {
    let mut left_out = Vec::new();
    loop {
        if views.len() < LEAST_VIEWS {
            let count = views.len();
            return Err(Error::Picture(format!(
                "only {count} different views show the whole board; it takes {LEAST_VIEWS}. Does --board count the inner corners?"
            )));
        }
        let guesses = if kind == LensKind::Fisheye { &FISHEYE_GUESSES[..] } else { &[1.0] };
        let fits = guesses.iter().filter_map(|&guess| fit(&views, board_m, size, kind, guess).ok());
        let Some(best) = fits.min_by(|a, b| a.error_px().total_cmp(&b.error_px())) else {
            return Err(Error::Picture(
                "no camera fits these views; lean the board each way, and take it into every corner".into(),
            ));
        };
        let mut errors: Vec<_> = best.view_errors_px().into_iter().zip(0..).collect();
        errors.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (median_px, (worst_px, worst)) = (errors[errors.len() / 2].0, errors[errors.len() - 1]);
        if worst_px <= (OUTLIER_MEDIANS * median_px).max(OUTLIER_FLOOR_SHARE * diagonal_px(size)) {
            return Ok(Calibration { left_out, ..best });
        }
        left_out.push(LeftOut {
            name: views.remove(worst).name,
            reason: format!("its error is {worst_px:.1} px, where most have {median_px:.1}"),
        });
    }
}

fn fit(
    views: &[BoardView],
    board_m: &[Point3<f64>],
    size: Size,
    kind: LensKind,
    focal_share: f64,
) -> Result<Calibration> {
    let board: Vector<Point3f> = board_m.iter().map(|p| Point3f::new(p.x as f32, p.y as f32, p.z as f32)).collect();
    let boards: Vector<Vector<Point3f>> = views.iter().map(|_| board.clone()).collect();
    let corners = |view: &BoardView| view.corners.iter().map(|p| Point2f::new(p.x as f32, p.y as f32)).collect();
    let seen: Vector<Vector<Point2f>> = views.iter().map(corners).collect();

    let (width, height) = (size.width() as f64, size.height() as f64);
    let focal = focal_share * width.max(height);
    let mut matrix = Mat::from_slice_2d(&[[focal, 0.0, width / 2.0], [0.0, focal, height / 2.0], [0.0, 0.0, 1.0]])?;
    let (mut distortion, mut turns, mut places) = (Mat::default(), Vector::<Mat>::new(), Vector::<Mat>::new());
    let pixels = core::Size::new(size.width() as i32, size.height() as i32);
    let until = TermCriteria::new(core::TermCriteria_COUNT + core::TermCriteria_EPS, 100, 1e-9)?;
    let lens = match kind {
        LensKind::Pinhole => {
            calib3d::calibrate_camera(
                &boards,
                &seen,
                pixels,
                &mut matrix,
                &mut distortion,
                &mut turns,
                &mut places,
                0,
                until,
            )?;
            let found = distortion.data_typed::<f64>()?;
            Lens::Pinhole(std::array::from_fn(|index| found.get(index).copied().unwrap_or(0.0)))
        }
        LensKind::Fisheye => {
            let flags = calib3d::Fisheye_CALIB_USE_INTRINSIC_GUESS
                | calib3d::Fisheye_CALIB_RECOMPUTE_EXTRINSIC
                | calib3d::Fisheye_CALIB_FIX_SKEW;
            distortion = Mat::from_slice_2d(&[[0.0f64]; 4])?;
            calib3d::calibrate(
                &boards,
                &seen,
                pixels,
                &mut matrix,
                &mut distortion,
                &mut turns,
                &mut places,
                flags,
                until,
            )?;
            let found = distortion.data_typed::<f64>()?;
            Lens::Fisheye(std::array::from_fn(|index| found[index]))
        }
    };
    let intrinsics = Intrinsics::new(size, Matrix3::from_row_slice(matrix.data_typed()?), lens)?;

    let vector = |mat: Mat| Ok::<_, Error>(Vector3::from_row_slice(mat.data_typed::<f64>()?));
    let optical_from_boards =
        turns.into_iter().zip(places).map(|(turn, place)| Ok(IsometryMatrix3::new(vector(place)?, vector(turn)?)));
    let optical_from_boards = optical_from_boards.collect::<Result<Vec<_>>>()?;
    // A corner that the lens model cannot reach counts as far off.
    let project = |pose: &IsometryMatrix3<f64>, corner| {
        intrinsics.project(&(pose * corner as &Point3<f64>).coords).unwrap_or(Point2::new(-width, -height))
    };
    let reprojected =
        optical_from_boards.iter().map(|pose| board_m.iter().map(|corner| project(pose, corner)).collect()).collect();
    let normals = || optical_from_boards.iter().map(|pose| pose * Vector3::z());
    let least_cosine = normals().flat_map(|a| normals().map(move |b| a.dot(&b).abs())).fold(1.0, f64::min);
    Ok(Calibration {
        intrinsics,
        views: views.to_vec(),
        reprojected,
        left_out: Vec::new(),
        tilt_deg: least_cosine.acos().to_degrees(),
    })
}
