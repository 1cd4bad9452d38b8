//! How much a few frames tell. Ten from one second of video tell little more than one.

use std::sync::Arc;

use nalgebra::DMatrix;

use crate::train::data::photo::Photo;

const BLOCKS_ACROSS: usize = 16;
const BLOCKS_DOWN: usize = 12;
/// Frames of one camera in unrelated places correlate up to the first; from the second, they show the same place.
const UNRELATED_LIKENESS: f32 = 0.3;
const SAME_PLACE_LIKENESS: f32 = 0.75;

/// The steps of brightness from block to block across, of length one. The broad layout is that of every road.
fn thumbnail(photo: &Photo) -> DMatrix<f32> {
    let mut blocks = DMatrix::<f32>::zeros(BLOCKS_ACROSS, BLOCKS_DOWN);
    let mut counts = blocks.clone();
    for (place, pixel) in photo.pixels.iter().enumerate().step_by(3) {
        let at = (place % photo.width * BLOCKS_ACROSS / photo.width, place / photo.width * BLOCKS_DOWN / photo.height);
        (blocks[at], counts[at]) = (blocks[at] + f32::from(pixel[1]), counts[at] + 1.0);
    }
    blocks.zip_apply(&counts, |block, count| *block = (*block / count.max(1.0) + 16.0).ln());
    let steps = blocks.rows(1, BLOCKS_ACROSS - 1) - blocks.rows(0, BLOCKS_ACROSS - 1);
    steps.try_normalize(1e-6).unwrap_or(steps)
}

/// Each frame counts as one over the number of frames that are like it.
pub(crate) fn count_scenes(photos: &[Arc<Photo>]) -> f32 {
    let thumbnails: Vec<_> = photos.iter().map(|photo| thumbnail(photo)).collect();
    let likeness = |a: &DMatrix<f32>, b| {
        ((a.dot(b) - UNRELATED_LIKENESS) / (SAME_PLACE_LIKENESS - UNRELATED_LIKENESS)).clamp(0.0, 1.0).powi(2)
    };
    thumbnails.iter().map(|one| thumbnails.iter().map(|other| likeness(one, other)).sum::<f32>().max(1.0).recip()).sum()
}
