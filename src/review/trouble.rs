//! How bad each frame looks, and why.

use crate::frame::{Frame, GreyImage, Size};
use crate::road::State;
use crate::sink::Publication;

/// The road is judged on this grid.
const COARSE: Size = Size::fixed(64, 40);
/// Levels of probability between these are in doubt.
const DOUBTFUL: std::ops::Range<u8> = 40..216;
/// The road, and the picture's noise, are compared with their means over these times.
const ROAD_MEMORY_S: f64 = 0.3;
const NOISE_MEMORY_S: f64 = 3.0;
/// A share of the road that is lost, and times the usual noise: from ordinary to as bad as a frame that sees road can be.
const LOSS: std::ops::Range<f32> = 0.07..0.3;
const NOISE_TIMES: std::ops::Range<f32> = 1.5..3.0;
/// The scores of the states, and the highest of each lesser trouble.
const BLIND: f32 = 1.0;
const BLOCKED: f32 = 0.9;
const SUDDEN: f32 = 0.8;
const STOPPED: f32 = 0.7;
const DOUBTED: f32 = 0.4;
const SAMPLES: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Trouble {
    /// From 0 to 1.
    pub score: f32,
    pub reason: &'static str,
    /// The share of the possible road that it is sure of.
    pub confidence: f32,
}

#[derive(Default)]
pub(super) struct TroubleGauge {
    pub probability: GreyImage,
    usual_road: Vec<f32>,
    usual_noise: Option<f32>,
}

/// Bytes from all over the first plane, each with the one below it.
pub(super) fn samples<'a>(frame: &Frame<'a>) -> impl Iterator<Item = [u8; 2]> + use<'a> {
    let (plane, rows) = (frame.planes()[0], frame.stored_size().height() - 1);
    let row_bytes = plane.bytes.len() - rows * plane.stride;
    (0..SAMPLES * SAMPLES).map(move |sample| {
        let at =
            sample / SAMPLES * rows / SAMPLES * plane.stride + sample % SAMPLES * row_bytes.min(plane.stride) / SAMPLES;
        [plane.bytes[at], plane.bytes[at + plane.stride]]
    })
}

impl TroubleGauge {
    pub fn judge(&mut self, publication: &Publication, elapsed_s: f64) -> Trouble {
        let status = &publication.status;
        publication.estimate.probability_at(COARSE, &mut self.probability);
        if status.state == State::Blind {
            return Trouble { score: BLIND, reason: status.cause(), confidence: 0.0 };
        }
        let count = |levels: std::ops::RangeFrom<u8>| {
            self.probability.pixels().iter().filter(|level| levels.contains(level)).count() as f32
        };
        let confidence = count(DOUBTFUL.end..) / count(DOUBTFUL.start..).max(1.0);
        let step = |memory_s: f64| 1.0 - (-elapsed_s / memory_s).exp() as f32;
        let (loss, noise_times) =
            (self.road_lost(step(ROAD_MEMORY_S)), self.noise_times(&publication.picture.frame(), step(NOISE_MEMORY_S)));
        let is_stopped = status
            .clearance
            .is_some_and(|clearance| clearance.speed_limit_mps == 0.0 && clearance.limited_by.is_measured());
        let sudden = |value: f32, range: std::ops::Range<f32>| {
            SUDDEN * ((value - range.start) / (range.end - range.start)).min(1.0)
        };
        let troubles = [
            (DOUBTED * (1.0 - confidence), "much of the road is in doubt"),
            (STOPPED * f32::from(is_stopped), "the speed limit is 0"),
            (sudden(loss, LOSS), "road has suddenly gone from the way ahead"),
            (sudden(noise_times, NOISE_TIMES), "the picture is suddenly noisy"),
            (BLOCKED * f32::from(status.state == State::Blocked), status.cause()),
        ];
        let (score, reason) = troubles.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or(troubles[0]);
        Trouble { score, reason, confidence }
    }

    /// The share of the usual road that is not there. The middle of the picture counts most.
    fn road_lost(&mut self, step: f32) -> f32 {
        self.usual_road.resize(COARSE.area(), 0.0);
        let (mut lost, mut usual) = (0.0, 255.0);
        for (usual_row, row) in
            self.usual_road.chunks_mut(COARSE.width()).zip(self.probability.pixels().chunks(COARSE.width()))
        {
            for (column, (usual_level, &level)) in usual_row.iter_mut().zip(row).enumerate() {
                let weight = (1.0 - (2.0 * (column as f32 + 0.5) / COARSE.width() as f32 - 1.0).abs()).powi(2);
                (lost, usual) =
                    (lost + weight * (*usual_level - f32::from(level)).max(0.0), usual + weight * *usual_level);
                *usual_level += step * (f32::from(level) - *usual_level);
            }
        }
        lost / usual
    }

    fn noise_times(&mut self, frame: &Frame, step: f32) -> f32 {
        let noise = 1.0
            + samples(frame).map(|[above, below]| f32::from(above.abs_diff(below))).sum::<f32>()
                / (SAMPLES * SAMPLES) as f32;
        let usual = self.usual_noise.unwrap_or(noise);
        self.usual_noise = Some(usual + step * (noise - usual));
        noise / usual
    }
}
