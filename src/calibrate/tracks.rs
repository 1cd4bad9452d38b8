//! Follows corners from one frame to the next.

use nalgebra::{Point2, Vector2};
use opencv::core::{self, Mat, Point, Rect, Vector};
use opencv::imgproc;
use opencv::prelude::*;

/// Half the side of the patch that is matched, and how far it is looked for, in pixels.
const HALF_PATCH: i32 = 5;
const REACH: i32 = 20;
const MOST_CORNERS: i32 = 250;
const LEAST_CORRELATION: f64 = 0.85;

/// Pairs of places, before and after, to a fraction of a pixel.
pub(super) fn track(before: &Mat, after: &Mat) -> opencv::Result<Vec<[Point2<f64>; 2]>> {
    let (mut corners, mut scores, mut tracks) = (Vector::<Point>::new(), Mat::default(), Vec::new());
    imgproc::good_features_to_track_def(before, &mut corners, MOST_CORNERS, 0.01, 10.0)?;
    let picture = Rect::new(0, 0, before.cols(), before.rows());
    for corner in corners {
        let around = |half: i32| Rect::new(corner.x - half, corner.y - half, 2 * half + 1, 2 * half + 1);
        if around(HALF_PATCH + REACH) & picture != around(HALF_PATCH + REACH) {
            continue;
        }
        let (window, patch) = (after.roi(around(HALF_PATCH + REACH))?, before.roi(around(HALF_PATCH))?);
        imgproc::match_template_def(&window, &patch, &mut scores, imgproc::TM_CCOEFF_NORMED)?;
        let (mut best, mut at) = (0.0, Point::default());
        core::min_max_loc(&scores, None, Some(&mut best), None, Some(&mut at), &core::no_array())?;
        if best < LEAST_CORRELATION || at.x.min(at.y) == 0 || at.x.max(at.y) == 2 * REACH {
            continue;
        }
        // The top of a parabola through the best score and its two neighbours.
        let fraction = |dx: i32, dy: i32| -> opencv::Result<f64> {
            let (less, more) = (
                f64::from(*scores.at_2d::<f32>(at.y - dy, at.x - dx)?),
                f64::from(*scores.at_2d::<f32>(at.y + dy, at.x + dx)?),
            );
            Ok(0.5 * (more - less) / (2.0 * best - less - more).max(1e-6))
        };
        let from = Point2::new(corner.x.into(), corner.y.into());
        tracks.push([
            from,
            from + Vector2::new(f64::from(at.x - REACH) + fraction(1, 0)?, f64::from(at.y - REACH) + fraction(0, 1)?),
        ]);
    }
    Ok(tracks)
}
