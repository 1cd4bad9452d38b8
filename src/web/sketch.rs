//! The ground's metres and the horizon, where a mount puts them in the picture. All places are fractions of it.

use nalgebra::Point2;
use serde::Serialize;

use crate::geometry::View;

/// Where the horizon's two handles are, across the picture.
pub(super) const HORIZON_COLUMNS: [f64; 2] = [0.15, 0.85];
/// Beyond this many camera heights the lines run together.
const REACH_HEIGHTS: f64 = 14.0;
/// Each line is drawn through this many points, since a lens bends it.
const POINTS: i32 = 240;

#[derive(Serialize)]
pub(super) struct Sketch {
    /// An SVG path of a line at each metre.
    grid: String,
    /// Metres ahead of the camera, and their places.
    marks: Vec<(i32, [f64; 2])>,
    /// Its heights at [`HORIZON_COLUMNS`]; at the picture's edge if it is beyond that.
    horizon: [f64; 2],
}

impl Sketch {
    pub fn of(view: &View) -> Self {
        let (width, height) = (view.camera().size().width() as f64, view.camera().size().height() as f64);
        let reach = (REACH_HEIGHTS * view.height_m()).clamp(3.0, 40.0) as i32;
        let place = |ahead_m: f64, left_m: f64| {
            let pixel = view.pixel_of(&Point2::new(view.foot().x + ahead_m, left_m))?;
            Some([(pixel.x + 0.5) / width, (pixel.y + 0.5) / height])
        };
        let (side, mut grid) = (reach / 3, String::new());
        let mut line = |point: &dyn Fn(f64) -> Option<[f64; 2]>| {
            let mut pen = 'M';
            for point in (0..=POINTS).map(|step| point(f64::from(step) / f64::from(POINTS))) {
                point.inspect(|[x, y]| grid += &format!("{pen}{x:.4} {y:.4}"));
                pen = if point.is_some() { 'L' } else { 'M' };
            }
        };
        (1..=reach).for_each(|ahead| line(&|share| place(ahead.into(), f64::from(side) * (2.0 * share - 1.0))));
        (-side..=side).for_each(|left| line(&|share| place(f64::from(reach) * share * share, left.into())));

        let marked = [1, 2, 3, 5, 10, 20].into_iter().filter(|ahead| *ahead <= reach);
        let horizon = HORIZON_COLUMNS.map(|column| {
            let is_sky = |row: &f64| {
                view.ray(&Point2::new(column * width - 0.5, row * height - 0.5)).is_none_or(|ray| ray.z > 0.0)
            };
            (0..=1000).map(|row| f64::from(row) / 1000.0).find(|row| !is_sky(row)).unwrap_or(1.0)
        });
        Self { grid, marks: marked.filter_map(|ahead| Some((ahead, place(ahead.into(), 0.0)?))).collect(), horizon }
    }
}
