//! Runs a model over a labelled set.

use image::RgbImage;
use tracing::warn;

use super::tally::{Figures, Tally};
use crate::frame::{FrameBuffer, GreyImage, Stamp};
use crate::label::{IGNORED, ROAD};
use crate::train::data::dataset::LabelledSet;
use crate::train::data::label_check::LabelCheck;
use crate::{Estimate, Result, RoadModel};

/// One of the worst frames.
pub struct Mistake {
    /// Its place in the set.
    pub index: usize,
    /// Its own IoU.
    pub iou: f64,
    /// The frame with found road in green, missed road in blue and false road in red.
    pub picture: RgbImage,
}

/// How a model did on a set.
pub struct Evaluation {
    /// The pooled figures.
    pub figures: Figures,
    /// The worst frames, worst first.
    pub worst: Vec<Mistake>,
}

/// Scores `model` on `set` as a drive at `fps`, or with none as unrelated stills, and keeps the `worst` frames.
pub fn evaluate(model: &mut RoadModel, set: &LabelledSet, fps: Option<f64>, worst: usize) -> Result<Evaluation> {
    let (mut estimate, mut tally, mut mistakes) = (Estimate::default(), Tally::default(), Vec::<Mistake>::new());
    let (mut probability, mut label_check) = (GreyImage::default(), LabelCheck::default());
    let mut score = |index: usize, (picture, labels): &mut (FrameBuffer, GreyImage)| -> Result<()> {
        label_check.add(labels.size().width(), labels.size().height(), |x, y| labels.at(x, y));
        picture.stamp = Stamp::from_seconds(fps.map_or(0.0, |fps| index as f64 / fps));
        if fps.is_none() || index == 0 {
            model.reset();
        }
        model.segment(&picture.frame(), &mut estimate)?;
        estimate.probability(&mut probability);
        tally.add_probability(&probability, labels);
        let iou = tally.add(&estimate.mask, labels);

        let rank = mistakes.partition_point(|mistake| mistake.iou <= iou);
        if rank < worst {
            mistakes.insert(rank, Mistake { index, iou, picture: colour_errors(picture, &estimate.mask, labels) });
            mistakes.truncate(worst);
        }
        Ok(())
    };
    // Each frame is decoded while the last is scored.
    let (count, mut current, mut next) = (set.frames().len(), Default::default(), Default::default());
    let read = |index, (picture, labels): &mut _| if index < count { set.read(index, picture, labels) } else { Ok(()) };
    read(0, &mut current)?;
    for index in 0..count {
        let (scored, was_read) = rayon::join(|| score(index, &mut current), || read(index + 1, &mut next));
        scored.and(was_read)?;
        std::mem::swap(&mut current, &mut next);
    }
    label_check.doubt().inspect(|doubt| warn!("{}: {doubt}", set.path.display()));
    let figures = tally.figures();
    Ok(Evaluation { figures: Figures { flicker: fps.and(figures.flicker), ..figures }, worst: mistakes })
}

fn colour_errors(rgb: &FrameBuffer, mask: &GreyImage, labels: &GreyImage) -> RgbImage {
    let (width, height) = (mask.size().width() as u32, mask.size().height() as u32);
    let mut picture = RgbImage::from_raw(width, height, rgb.bytes().to_vec()).expect("a frame of the mask's size");
    for ((pixel, &marked), &label) in picture.pixels_mut().zip(mask.pixels()).zip(labels.pixels()) {
        let (tint, share) = match (marked != 0, label) {
            (true, ROAD) => ([0.0, 255.0, 0.0], 0.15),
            (false, ROAD) => ([40.0, 90.0, 255.0], 0.5),
            (_, IGNORED) | (false, _) => continue,
            (true, _) => ([255.0, 0.0, 0.0], 0.5),
        };
        pixel.0 = [0, 1, 2].map(|channel| (f32::from(pixel[channel]) * (1.0 - share) + tint[channel] * share) as u8);
    }
    picture
}
