//! The top-down map in the overlay's corner.

use nalgebra::Point2;
use opencv::core::{Point, Vec3b, Vector};
use opencv::imgproc::{self, LINE_8, LINE_AA};
use opencv::prelude::*;

use super::map_colours::{PATH, cell_colour};
use super::pen::{Canvas, label, scalar};
use crate::geometry::Ground;

const CORRIDOR: [u8; 3] = [255, 255, 255];
const MARK: [u8; 3] = [110, 116, 128];
/// The map's height, as a share of the picture's shorter side.
const HEIGHT_SHARE: f64 = 0.5;

/// Draws the grid with forward up, a mark at each fifth of its length, the corridor, the path, the range, the speed and their cause.
pub(super) fn draw(canvas: &mut Canvas, ground: &Ground) -> opencv::Result<()> {
    let [length_m, width_m] = ground.grid_size.map(|cells| cells as f64 * ground.cell_m);
    let px_per_m = HEIGHT_SHARE * f64::from(canvas.rows().min(canvas.cols())) / length_m.max(width_m);
    let (width, height) = ((width_m * px_per_m) as i32, (length_m * px_per_m) as i32);
    let left = canvas.cols() - width;
    let far_left = ground.corner_m + nalgebra::Vector2::new(length_m, width_m);
    for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
        let point =
            Point2::new(far_left.x - (f64::from(y) + 0.5) / px_per_m, far_left.y - (f64::from(x) + 0.5) / px_per_m);
        *canvas.at_2d_mut(y, left + x)? = Vec3b::from(cell_colour(ground.at(&point)));
    }
    for y in (1..5).map(|fifth| height * fifth / 5) {
        imgproc::line(canvas, Point::new(left, y), Point::new(left + width / 12, y), scalar(MARK), 1, LINE_8, 0)?;
    }

    let clearance = &ground.clearance;
    let pixel = |corner: Point2<f64>| {
        let place = (far_left - corner) * px_per_m;
        Point::new(left + (place.y as i32).clamp(0, width), (place.x as i32).clamp(0, height))
    };
    let outline: Vector<Point> = clearance.outline().map(pixel).collect();
    imgproc::polylines(canvas, &outline, false, scalar(CORRIDOR), 1, LINE_AA, 0)?;
    if let Some(path) = &ground.path {
        let line: Vector<Point> = path.points_m.into_iter().map(pixel).collect();
        imgproc::polylines(canvas, &line, false, scalar(PATH), 1 + width / 80, LINE_AA, 0)?;
    }

    let mut top = height;
    let scale = f64::from(width.min(height / 2)) / 175.0;
    for (text, scale) in [
        (format!("{:.1} m", clearance.range_m), scale),
        (format!("{:.1} m/s", clearance.speed_limit_mps), scale),
        (clearance.limited_by.to_string().replace('_', " "), 0.75 * scale),
    ] {
        top = label(canvas, &text, Point::new(left, top), width, scale.max(0.1), CORRIDOR)?;
    }
    Ok(())
}
