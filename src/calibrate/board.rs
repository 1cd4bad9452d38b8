//! Finding a chessboard's corners.

use std::str::FromStr;

use nalgebra::{Point2, Point3};
use opencv::core::{self, Mat, Point2f, TermCriteria, Vector};
use opencv::{calib3d, imgproc};

use super::as_mat;
use crate::frame::GreyImage;
use crate::{Error, Result};

/// The search slows badly on large photos, so it runs on a copy no wider than this.
const SEARCH_SIDE_PX: f64 = 1600.0;

/// A chessboard, by its inner corners.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Board {
    across: i32,
    down: i32,
}

impl FromStr for Board {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once(['x', 'X']).map(|(across, down)| (across.parse(), down.parse())) {
            Some((Ok(across @ 3..=50), Ok(down @ 3..=50))) => Ok(Self { across, down }),
            _ => {
                Err(Error::Usage("give the inner corners, 3 to 50 each way: a board of 10 by 7 squares is 9x6".into()))
            }
        }
    }
}

/// One picture's corners, row by row.
#[derive(Clone, Debug)]
pub struct BoardView {
    /// What messages call the picture.
    pub name: String,
    /// In pixels.
    pub corners: Vec<Point2<f64>>,
}

impl BoardView {
    /// How far the corners lie from those of `other`, on average, whichever end the board was read from.
    pub fn distance_px(&self, other: &Self) -> f64 {
        let gap = |(own, other): (&Point2<f64>, &Point2<f64>)| (own - other).norm() / self.corners.len() as f64;
        let own = || self.corners.iter();
        own().zip(&other.corners).map(gap).sum::<f64>().min(own().rev().zip(&other.corners).map(gap).sum())
    }
}

impl Board {
    /// The corners on the board itself, row by row.
    pub fn corners_m(&self, square_m: f64) -> Vec<Point3<f64>> {
        (0..self.down)
            .flat_map(|y| (0..self.across).map(move |x| Point3::new(x.into(), y.into(), 0.0) * square_m))
            .collect()
    }

    /// The corners in a picture, if it shows the whole board. A `quick` search gives up sooner, as suits video.
    pub fn find(&self, picture: &GreyImage, quick: bool) -> Result<Option<Vec<Point2<f64>>>> {
        let (whole, mut small, mut corners) = (as_mat(picture)?, Mat::default(), Vector::<Point2f>::new());
        let scale = (SEARCH_SIDE_PX / picture.size().width().max(picture.size().height()) as f64).min(1.0);
        imgproc::resize(&whole, &mut small, core::Size::default(), scale, scale, imgproc::INTER_AREA)?;
        let flags = calib3d::CALIB_CB_ADAPTIVE_THRESH | calib3d::CALIB_CB_NORMALIZE_IMAGE;
        let flags = if quick { flags | calib3d::CALIB_CB_FAST_CHECK } else { flags };
        if !calib3d::find_chessboard_corners(&small, core::Size::new(self.across, self.down), &mut corners, flags)? {
            return Ok(None);
        }
        let corners: Vec<Point2f> = corners
            .iter()
            .map(|corner| (corner + Point2f::new(0.5, 0.5)) / scale as f32 - Point2f::new(0.5, 0.5))
            .collect();

        // The window must hold one corner and no part of the next.
        let row = self.across as usize;
        let beside = corners.chunks(row).flat_map(|row| row.iter().zip(&row[1..]));
        let nearest_px =
            beside.chain(corners.iter().zip(&corners[row..])).map(|(a, b)| (*a - *b).norm()).fold(f64::MAX, f64::min);
        let (reach, mut corners) =
            (((0.35 * nearest_px) as i32).clamp(2, (11.0 / scale) as i32), Vector::<Point2f>::from(corners));
        let until = TermCriteria::new(core::TermCriteria_COUNT + core::TermCriteria_EPS, 50, 0.001)?;
        imgproc::corner_sub_pix(&whole, &mut corners, core::Size::new(reach, reach), core::Size::new(-1, -1), until)?;
        Ok(Some(corners.iter().map(|corner| Point2::new(corner.x.into(), corner.y.into())).collect()))
    }
}
