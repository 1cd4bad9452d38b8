//! A picture of a calibration's coverage and errors.

use image::RgbImage;
use nalgebra::Point2;
use opencv::core::{Mat, Point, Scalar, Vec3b};
use opencv::imgproc::{self, FILLED, FONT_HERSHEY_SIMPLEX, LINE_AA};

use super::solve::{Calibration, ZONES};
use crate::Result;

const LONGER_SIDE_PX: f64 = 1280.0;
const ERROR_GAIN: f64 = 10.0;

/// Each corner as a dot, with a line ten times its error; zones that no corner reached are red.
pub fn draw_sheet(calibration: &Calibration) -> Result<RgbImage> {
    let (size, zones) = (calibration.intrinsics.size(), calibration.covered_zones());
    let scale = LONGER_SIDE_PX / size.width().max(size.height()) as f64;
    let [width, height] = [size.width(), size.height()].map(|side| (side as f64 * scale).ceil() as u32);
    let is_covered = |x: u32, y: u32| zones[y as usize * ZONES / height as usize][x as usize * ZONES / width as usize];
    let mut sheet =
        RgbImage::from_fn(width, height, |x, y| if is_covered(x, y) { [250; 3] } else { [252, 214, 208] }.into());

    let mut canvas = Mat::new_rows_cols_with_bytes_mut::<Vec3b>(height as i32, width as i32, &mut sheet)?;
    let (ink, error) = (Scalar::new(30.0, 60.0, 130.0, 0.0), Scalar::new(220.0, 110.0, 20.0, 0.0));
    let place = |pixel: Point2<f64>| Point::new((pixel.x * scale) as i32, (pixel.y * scale) as i32);
    for (seen, fitted) in
        calibration.views.iter().flat_map(|view| &view.corners).zip(calibration.reprojected.iter().flatten())
    {
        imgproc::line(&mut canvas, place(*seen), place(seen + (fitted - seen) * ERROR_GAIN), error, 1, LINE_AA, 0)?;
        imgproc::circle(&mut canvas, place(*seen), 2, ink, FILLED, LINE_AA, 0)?;
    }
    let (views, error_px, coverage) = (calibration.views.len(), calibration.error_px(), 100.0 * calibration.coverage());
    let caption = format!("{views} views, error {error_px:.2} px (drawn 10 times as long), coverage {coverage:.0}%");
    imgproc::put_text(&mut canvas, &caption, Point::new(12, 28), FONT_HERSHEY_SIMPLEX, 0.6, ink, 1, LINE_AA, false)?;
    Ok(sheet)
}
