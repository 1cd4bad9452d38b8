//! Dead ends and T-junctions. In nearly every real frame the road goes on to the horizon, which a network learns too well.

use rand::RngExt;

use super::view::{HEIGHT, View, WIDTH};
use crate::label::{NOT_ROAD, ROAD};
use crate::train::Random;

/// In pixels: the narrowest verge that can be repeated, and how much next to the road is left out.
const LEAST_VERGE: usize = 14;
const FRINGE: usize = 3;

/// Grows the verge over the road, from some row up. Each row takes its own verge, which keeps the perspective.
pub(super) fn end_road(view: &mut View, random: &mut Random) {
    let (top, width) = (view.photo.road_top * HEIGHT, view.photo.width);
    let (end, slope) = (top + (HEIGHT - top) * random.random_range(0.08..0.75), random.random_range(-0.05..0.05f32));
    let mut verge = Vec::new();
    let rows = view.photo.pixels.chunks_exact_mut(width).enumerate().take((end + slope.abs() * WIDTH / 2.0) as usize);
    for (y, row) in rows.rev() {
        let runs = row.split(|pixel| pixel[3] != NOT_ROAD);
        if let Some(run) = runs.max_by_key(|run| run.len()).filter(|run| run.len() >= LEAST_VERGE + 2 * FRINGE) {
            verge = run[FRINGE..run.len() - FRINGE].to_vec();
        }
        for (x, pixel) in row.iter_mut().enumerate().filter(|_| !verge.is_empty()) {
            if pixel[3] == ROAD && (y as f32) < end + slope * (x as f32 - WIDTH / 2.0) {
                let there_and_back = x % (2 * verge.len());
                *pixel = verge[there_and_back.min(2 * verge.len() - 1 - there_and_back)];
            }
        }
    }
}
