//! How much a few frames tell. Ten from one second of video tell little more than one.

use nalgebra::DMatrix;

use crate::train::data::photo::Photo;

const THUMBNAIL: (usize, usize) = (16, 12);
/// Frames of one camera in unrelated places correlate up to the first; from the second, they show the same place.
const LIKENESS: (f32, f32) = (0.3, 0.75);

/// The steps of brightness from block to block across, of length one. The broad layout is that of every road.
fn thumbnail(photo: &Photo) -> DMatrix<f32> {
    let mut blocks = DMatrix::<f32>::zeros(THUMBNAIL.0, THUMBNAIL.1);
    let mut counts = blocks.clone();
    for (place, pixel) in photo.pixels.iter().enumerate().step_by(3) {
        let at = (place % photo.width * THUMBNAIL.0 / photo.width, place / photo.width * THUMBNAIL.1 / photo.height);
        (blocks[at], counts[at]) = (blocks[at] + f32::from(pixel[1]), counts[at] + 1.0);
    }
    blocks.zip_apply(&counts, |block, count| *block = (*block / count.max(1.0) + 16.0).ln());
    let steps = blocks.rows(1, THUMBNAIL.0 - 1) - blocks.rows(0, THUMBNAIL.0 - 1);
    steps.try_normalize(1e-6).unwrap_or(steps)
}

/// Each frame counts as one over the number of frames that are like it.
pub(crate) fn count_scenes(photos: &[Photo]) -> f32 {
    let thumbnails: Vec<_> = photos.iter().map(thumbnail).collect();
    let likeness = |a: &DMatrix<f32>, b| ((a.dot(b) - LIKENESS.0) / (LIKENESS.1 - LIKENESS.0)).clamp(0.0, 1.0).powi(2);
    thumbnails.iter().map(|one| thumbnails.iter().map(|other| likeness(one, other)).sum::<f32>().max(1.0).recip()).sum()
}
