//! Chooses, as the frames go by, the worst moments and the frames most worth labelling.

use super::trouble::Trouble;
use crate::sink::Publication;

const MOST_MOMENTS: usize = 12;
/// A moment is over once its frames have scored under this share of its worst for so long.
const LASTING_SHARE: f32 = 0.5;
const CALM_S: f64 = 0.6;
/// Where nothing stands out, a moment lasts no longer than this.
const MILD_SCORE: f32 = 0.5;
const LONGEST_MILD_S: f64 = 5.0;
/// A frame that it is sure of is still worth this much, beside a share of doubt.
const LEAST_DOUBT: f32 = 0.05;

/// A frame that is kept.
pub(super) struct Kept {
    /// The place of its recording.
    pub recording: usize,
    pub time_s: f64,
    pub trouble: Trouble,
    pub publication: Publication,
}

pub(super) struct Moment {
    pub worst: Kept,
    pub span_s: [f64; 2],
}

#[derive(Default)]
pub(super) struct Moments {
    /// The worst first.
    pub over: Vec<Moment>,
    present: Option<Moment>,
}

impl Moments {
    pub fn add(&mut self, time_s: f64, score: f32, keep: impl FnOnce() -> Kept) {
        let is_over = |Moment { worst, span_s: [from_s, to_s] }: &Moment| {
            time_s - to_s > CALM_S && score < LASTING_SHARE * worst.trouble.score
                || worst.trouble.score < MILD_SCORE && time_s - from_s > LONGEST_MILD_S
        };
        if self.present.as_ref().is_some_and(is_over) {
            self.close();
        }
        match &mut self.present {
            Some(moment) if score < LASTING_SHARE * moment.worst.trouble.score => {}
            Some(moment) if LASTING_SHARE * score <= moment.worst.trouble.score => {
                moment.span_s[1] = time_s;
                if score > moment.worst.trouble.score {
                    moment.worst = keep();
                }
            }
            // What came before was only its lead-in.
            present => *present = Some(Moment { worst: keep(), span_s: [time_s; 2] }),
        }
    }

    /// Of two that are as bad, the longer is worse.
    pub fn close(&mut self) {
        self.over.extend(self.present.take());
        let length_s = |moment: &Moment| moment.span_s[1] - moment.span_s[0];
        self.over.sort_by(|a, b| {
            b.worst.trouble.score.total_cmp(&a.worst.trouble.score).then(length_s(b).total_cmp(&length_s(a)))
        });
        self.over.truncate(MOST_MOMENTS);
    }
}

pub(super) struct Draft {
    pub frame: Kept,
    /// Samples of its picture and its road, by which frames are alike or not.
    pub look: Vec<u8>,
}

/// Frames that are doubtful, and unlike each other.
pub(super) struct Drafts {
    pub chosen: Vec<Draft>,
    wanted: usize,
}

impl Drafts {
    pub fn new(wanted: usize) -> Self {
        Self { chosen: Vec::new(), wanted }
    }

    /// With one too many, the frame goes whose doubt times its distance from the nearest other is least.
    pub fn offer(&mut self, draft: Draft) {
        self.chosen.push(draft);
        let worth = |place: usize| {
            let Draft { frame, look } = &self.chosen[place];
            let others = self.chosen.iter().enumerate().filter(|(other, _)| *other != place);
            let distances = others
                .map(|(_, other)| look.iter().zip(&other.look).map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>());
            (LEAST_DOUBT + 1.0 - frame.trouble.confidence).sqrt() * distances.min().unwrap_or(0) as f32
        };
        if self.chosen.len() > self.wanted {
            let worths = (0..self.chosen.len()).map(|place| (place, worth(place)));
            let least = worths.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(place, _)| place);
            self.chosen.remove(least);
        }
    }
}
