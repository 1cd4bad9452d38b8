//! A recording's state, range and confidence over time, in a bounded number of bins.

use crate::road::State;
use crate::sink::Status;

const MOST_BINS: usize = 1024;

/// The worst of some frames in a row.
#[derive(Clone, Copy)]
pub(super) struct Bin {
    pub from_s: f64,
    pub state: State,
    pub range_m: Option<f64>,
    pub confidence: f32,
}

impl Bin {
    fn joined(self, later: Self) -> Self {
        Self {
            from_s: self.from_s,
            state: if later.state as u8 > self.state as u8 { later.state } else { self.state },
            range_m: self.range_m.into_iter().chain(later.range_m).reduce(f64::min),
            confidence: self.confidence.min(later.confidence),
        }
    }
}

#[derive(Default)]
pub(super) struct Timeline {
    pub bins: Vec<Bin>,
    pub end_s: f64,
    frames: u64,
    /// A bin has two to this power of frames.
    halvings: u32,
}

impl Timeline {
    pub fn add(&mut self, time_s: f64, status: &Status, confidence: f32) {
        let range_m = status.clearance.and_then(|clearance| clearance.reported_range_m());
        let bin = Bin { from_s: time_s, state: status.state, range_m, confidence };
        if self.frames >> self.halvings == MOST_BINS as u64 {
            self.bins = self.bins.as_chunks::<2>().0.iter().map(|pair| pair[0].joined(pair[1])).collect();
            self.halvings += 1;
        }
        match self.bins.get_mut((self.frames >> self.halvings) as usize) {
            Some(last) => *last = last.joined(bin),
            None => self.bins.push(bin),
        }
        (self.frames, self.end_s) = (self.frames + 1, time_s);
    }
}
