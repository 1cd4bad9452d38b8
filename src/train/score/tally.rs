//! Accuracy figures, pooled over the pixels of many frames.

use serde::Serialize;

use crate::frame::GreyImage;
use crate::label::{BODY, IGNORED, OWN_VEHICLE, ROAD};

const CALIBRATION_BINS: usize = 16;

/// The accuracy of some masks. A figure with nothing to measure is `None`.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Figures {
    /// The number of frames.
    pub frames: u64,
    /// Road intersection over union.
    pub iou: Option<f64>,
    /// The same, from the top of the picture to a third of the way down the labelled road.
    pub far: Option<f64>,
    /// The share of person and vehicle pixels that are marked drivable.
    pub leak: Option<f64>,
    /// The share of the camera's own vehicle that is marked drivable.
    pub own: Option<f64>,
    /// The share of frames whose own IoU is under 0.5.
    pub lost: Option<f64>,
    /// Pixels that flip and flip back within three frames, per labelled road pixel.
    pub flicker: Option<f64>,
    /// The share of drivable pixels that are road.
    pub precision: Option<f64>,
    /// The share of road pixels that are marked drivable.
    pub recall: Option<f64>,
    /// The best F1 score over all thresholds of the probability.
    pub max_f: Option<f64>,
    /// The mean gap between the probability and the share of road among pixels of about that probability.
    pub calibration_error: Option<f64>,
}

#[derive(Clone, Copy, Default)]
struct Overlap {
    hit: u64,
    false_road: u64,
    missed: u64,
}

impl Overlap {
    fn add(&mut self, mask: &[u8], labels: &[u8]) {
        self.hit += count(mask, labels, |marked, label| (marked != 0) & (label == ROAD));
        self.false_road += count(mask, labels, |marked, label| (marked != 0) & (label != ROAD) & (label != IGNORED));
        self.missed += count(mask, labels, |marked, label| (marked == 0) & (label == ROAD));
    }

    fn iou(&self) -> Option<f64> {
        ratio(self.hit, self.hit + self.false_road + self.missed)
    }
}

/// The pairs of pixels that pass. Blocks are summed in bytes, which the compiler does many at a time.
fn count(first: &[u8], second: &[u8], passes: impl Fn(u8, u8) -> bool) -> u64 {
    let block =
        |(first, second): (&[u8], &[u8])| first.iter().zip(second).map(|(&a, &b)| u8::from(passes(a, b))).sum::<u8>();
    first.chunks(224).zip(second.chunks(224)).map(block).map(u64::from).sum()
}

fn ratio(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// Counts pixels frame by frame, in order.
#[derive(Default)]
pub struct Tally {
    all: Overlap,
    far: Overlap,
    leaked: u64,
    body: u64,
    on_own_vehicle: u64,
    own_vehicle: u64,
    lost: u64,
    frames: u64,
    flips: u64,
    recent: Vec<GreyImage>,
    /// For each level of probability, the pixels that are not road and those that are.
    levels: Vec<[u64; 2]>,
}

impl Tally {
    /// Adds a mask and labels of the same size, and returns that frame's own IoU.
    pub fn add(&mut self, mask: &GreyImage, labels: &GreyImage) -> f64 {
        assert_eq!(mask.size(), labels.size());
        let (marked, truth, width) = (mask.pixels(), labels.pixels(), mask.size().width());
        let mut own = Overlap::default();
        own.add(marked, truth);
        self.all.add(marked, truth);
        let rows = [truth.iter().position(|&label| label == ROAD), truth.iter().rposition(|&label| label == ROAD)];
        if let [Some(first), Some(last)] = rows.map(|pixel| Some(pixel? / width)) {
            self.far.add(&marked[..(first + (last - first) / 3) * width], truth);
        }
        self.body += count(marked, truth, |_, label| label == BODY);
        self.leaked += count(marked, truth, |marked, label| (marked != 0) & (label == BODY));
        self.own_vehicle += count(marked, truth, |_, label| label == OWN_VEHICLE);
        self.on_own_vehicle += count(marked, truth, |marked, label| (marked != 0) & (label == OWN_VEHICLE));
        self.recent.retain(|earlier| earlier.size() == mask.size());
        if let [first, second] = &self.recent[..] {
            let triples = first.pixels().iter().zip(second.pixels()).zip(marked);
            self.flips += triples.filter(|((a, b), c)| a != b && b != c).count() as u64;
            self.recent.remove(0);
        }
        self.recent.push(mask.clone());
        let iou = own.iou().unwrap_or(1.0);
        (self.frames, self.lost) = (self.frames + 1, self.lost + u64::from(iou < 0.5));
        iou
    }

    /// Adds a probability image, for MaxF and the calibration error.
    pub fn add_probability(&mut self, probability: &GreyImage, labels: &GreyImage) {
        self.levels.resize(256, [0; 2]);
        for (levels, labels) in probability.pixels().chunks(32).zip(labels.pixels().chunks(32)) {
            // Most blocks are sure and of one label, and count at once.
            let is_even = count(levels, labels, |level, label| (level != levels[0]) | (label != labels[0])) == 0;
            let (taken, weight) = if is_even { (1, levels.len()) } else { (levels.len(), 1) };
            for (&level, &label) in levels.iter().zip(labels).take(taken).filter(|(_, label)| **label != IGNORED) {
                self.levels[usize::from(level)][usize::from(label == ROAD)] += weight as u64;
            }
        }
    }

    /// The figures so far.
    pub fn figures(&self) -> Figures {
        let Overlap { hit, false_road, missed } = self.all;
        Figures {
            frames: self.frames,
            iou: self.all.iou(),
            far: self.far.iou(),
            leak: ratio(self.leaked, self.body),
            own: ratio(self.on_own_vehicle, self.own_vehicle),
            lost: ratio(self.lost, self.frames),
            flicker: ratio(self.flips, hit + missed),
            precision: ratio(hit, hit + false_road),
            recall: ratio(hit, hit + missed),
            max_f: self.max_f(),
            calibration_error: self.calibration_error(),
        }
    }

    fn max_f(&self) -> Option<f64> {
        let (road, mut hit, mut marked) = (self.levels.iter().map(|counts| counts[1]).sum::<u64>(), 0, 0);
        let scores = self.levels.iter().rev().filter_map(|[not_road, is_road]| {
            (hit, marked) = (hit + is_road, marked + not_road + is_road);
            ratio(2 * hit, marked + road)
        });
        scores.reduce(f64::max)
    }

    fn calibration_error(&self) -> Option<f64> {
        let mut gaps = [0.0f64; CALIBRATION_BINS];
        for (level, [not_road, road]) in self.levels.iter().enumerate() {
            gaps[level * CALIBRATION_BINS / 256] += level as f64 / 255.0 * (not_road + road) as f64 - *road as f64;
        }
        let pixels: u64 = self.levels.as_flattened().iter().sum();
        (pixels > 0).then(|| gaps.iter().map(|gap| gap.abs()).sum::<f64>() / pixels as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::Size;

    /// A 32 by 32 picture of bands, each given as its number of rows and its value.
    fn bands(bands: &[(usize, u8)]) -> GreyImage {
        let mut image = GreyImage::default();
        let pixels: Vec<u8> = bands.iter().flat_map(|&(rows, value)| vec![value; 32 * rows]).collect();
        image.reshape(Size::fixed(32, 32)).copy_from_slice(&pixels);
        image
    }

    #[test]
    fn figures_match_a_count_by_hand() {
        let labels = bands(&[(8, 0), (4, BODY), (16, ROAD), (4, IGNORED)]);
        let (wide, narrow) = (bands(&[(11, 0), (21, 255)]), bands(&[(14, 0), (18, 255)]));
        let mut tally = Tally::default();
        assert_eq!(
            [&wide, &narrow, &wide].map(|mask| tally.add(mask, &labels)),
            [16.0 / 17.0, 14.0 / 16.0, 16.0 / 17.0]
        );
        tally.add_probability(&bands(&[(8, 0), (24, 204)]), &labels);
        let figures = tally.figures();
        assert_eq!([figures.iou, figures.far, figures.leak], [46.0 / 50.0, 13.0 / 17.0, 2.0 / 12.0].map(Some));
        assert_eq!(
            [figures.flicker, figures.precision, figures.recall],
            [3.0 / 48.0, 46.0 / 48.0, 46.0 / 48.0].map(Some)
        );
        assert_eq!(figures.max_f, Some(32.0 / 36.0));
        assert!(figures.calibration_error.unwrap() < 1e-9, "four fifths of the pixels at 0.8 are road");
    }
}
