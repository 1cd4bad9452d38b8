//! The settings that have no gradient, tuned for IoU: the threshold, the horizon and the patch.

use nalgebra::SVector;

use super::search::search;
use crate::frame::{FrameBuffer, GreyImage, Size};
use crate::road::Patch;
use crate::train::Random;
use crate::train::data::photo::Photo;
use crate::train::score::tally::Tally;
use crate::{Estimate, ModelSettings, Result, RoadModel};

const ROUNDS: usize = 24;
const FRAMES_PER_ROUND: usize = 8;
/// What a step of one standard deviation from the defaults must gain, about, in IoU.
const CAUTION: f32 = 0.002;
/// A setting is changed only if that alone gains this much.
const LEAST_GAIN: f64 = 0.002;

/// The threshold; the horizon; and the patch's middle, bottom, width and height. Zero is as the settings have it.
type Point = SVector<f32, 6>;
const GROUPS: [std::ops::Range<usize>; 3] = [0..1, 1..2, 2..6];

/// A labelled frame as the model takes it.
pub(crate) struct Still {
    picture: FrameBuffer,
    labels: GreyImage,
    road_top: f32,
}

impl Still {
    pub fn of(photo: &Photo) -> Self {
        let (mut picture, mut labels) = (FrameBuffer::default(), GreyImage::default());
        photo.copy_colours_to(&mut picture);
        let pixels = labels.reshape(Size::fixed(photo.width, photo.height));
        pixels.iter_mut().zip(&photo.pixels).for_each(|(label, pixel)| *label = pixel[3]);
        Self { picture, labels, road_top: photo.road_top }
    }
}

/// Adds the frames, each taken alone, to `tally`, and returns the IoU of each.
pub(crate) fn score<'a>(
    settings: &ModelSettings,
    stills: impl Iterator<Item = &'a Still>,
    tally: &mut Tally,
) -> Result<Vec<f64>> {
    let (mut model, mut estimate) = (RoadModel::new(settings)?, Estimate::default());
    let score = |still: &Still| {
        model.reset();
        model.segment(&still.picture.frame(), &mut estimate).map(|()| tally.add(&estimate.mask, &still.labels))
    };
    stills.map(score).collect()
}

/// A mount places the patch and the horizon itself, and two patches are the user's own choice.
fn settings_at(start: &ModelSettings, highest_road: f32, point: &Point) -> ModelSettings {
    let (mut settings, rounded) = (start.clone(), |value: f32| (value * 1000.0).round() / 1000.0);
    let [threshold, horizon, patch] =
        GROUPS.map(|group| Some(&point.as_slice()[group]).filter(|part| part.iter().any(|x| *x != 0.0)));
    if let Some(&[step]) = threshold {
        // Under a half, what is more likely not road would be drivable.
        settings.threshold_probability = rounded(start.threshold_probability + 0.08 * step).clamp(0.5, 0.95);
    }
    if let (Some(&[step]), None) = (horizon, &start.rig) {
        settings.horizon_fraction =
            Some(rounded(start.horizon_fraction.unwrap_or(highest_road) + 0.04 * step).clamp(0.0, 0.9));
    }
    if let (Some(&[across, down, wider, taller]), None, [] | [_]) = (patch, &start.rig, &start.patch[..]) {
        let Patch { left_fraction, right_fraction, top_fraction, bottom_fraction } =
            *start.patch.first().unwrap_or(&Patch::AHEAD);
        let middle = (left_fraction + right_fraction) / 2.0 + 0.05 * across;
        let half_width = ((right_fraction - left_fraction) / 2.0 * (0.3 * wider).exp()).max(0.03);
        let bottom = (bottom_fraction + 0.06 * down).min(1.0);
        let height = ((bottom_fraction - top_fraction) * (0.3 * taller).exp()).max(0.06);
        let [left_fraction, right_fraction, top_fraction, bottom_fraction] =
            [middle - half_width, middle + half_width, bottom - height, bottom]
                .map(|edge| rounded(edge).clamp(0.0, 1.0));
        settings.patch = vec![Patch { left_fraction, right_fraction, top_fraction, bottom_fraction }];
    }
    settings
}

pub(crate) fn tune(start: &ModelSettings, stills: &[&Still], random: &mut Random) -> ModelSettings {
    let highest_road = stills.iter().map(|still| still.road_top).fold(1.0, f32::min);
    // Settings that the model refuses count as finding no road.
    let iou = |point: &Point, frames: &mut dyn Iterator<Item = &Still>| {
        let mut tally = Tally::default();
        score(&settings_at(start, highest_road, point), frames, &mut tally).ok().and(tally.figures().iou).unwrap_or(0.0)
    };
    let mut best = search(ROUNDS, CAUTION, random, |round, point| {
        let frames = stills.iter().copied().cycle().skip(round * FRAMES_PER_ROUND % stills.len());
        iou(point, &mut frames.take(FRAMES_PER_ROUND.min(stills.len()))) as f32
    });
    for group in GROUPS.into_iter().rev() {
        let mut plain = best;
        plain.as_mut_slice()[group].fill(0.0);
        if iou(&best, &mut stills.iter().copied()) < iou(&plain, &mut stills.iter().copied()) + LEAST_GAIN {
            best = plain;
        }
    }
    settings_at(start, highest_road, &best)
}
