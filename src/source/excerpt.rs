use std::num::NonZeroU32;
use std::time::Duration;

use super::{Capture, Goal, Reading, Source, SourceInfo};
use crate::frame::Stamp;
use crate::{Error, Result};

/// Stamps are rounded, so a frame this much before the start is on it.
const ROUNDING_S: f64 = 1e-6;

/// A recording from some time on, or only every so many of its frames. They keep their numbers and stamps.
pub struct Excerpt<S> {
    recording: S,
    start_s: f64,
    every: NonZeroU32,
    first_stamp: Option<Stamp>,
    /// The number of the next frame that is wanted, once the start is reached.
    next: Option<u64>,
    goal: Option<Goal>,
}

impl<S: Source> Excerpt<S> {
    /// `start_s` counts from the recording's first frame.
    pub fn new(recording: S, start_s: f64, every: NonZeroU32) -> Self {
        Self { recording, start_s, every, first_stamp: None, next: None, goal: None }
    }
}

impl<S: Source> Source for Excerpt<S> {
    fn info(&self) -> SourceInfo {
        let whole = self.recording.info();
        let before = (self.start_s / whole.period.as_secs_f64()) as u64;
        let frames = whole.frames.map(|frames| frames.saturating_sub(before).div_ceil(self.every.get().into()));
        SourceInfo { period: whole.period * self.every.get(), frames, ..whole }
    }

    fn skip(&mut self, span: Duration) -> u64 {
        if self.next.is_none() { 0 } else { self.recording.skip(span) / u64::from(self.every.get()) }
    }

    fn read(&mut self, capture: &mut Capture) -> Result<Reading> {
        if let Some(goal) = self.goal.take() {
            self.recording.approach(goal);
        }
        match self.recording.read(capture)? {
            Reading::Frame => {}
            Reading::End if self.next.is_none() && self.first_stamp.is_some() => {
                return Err(Error::Usage(format!("the recording ends before its start at {} s", self.start_s)));
            }
            other => return Ok(other),
        }
        let (number, stamp, is_first) = (capture.origin.number, capture.picture.stamp, self.first_stamp.is_none());
        let since_first_s = stamp.seconds_since(*self.first_stamp.get_or_insert(stamp));
        if self.next.map_or(since_first_s < self.start_s - ROUNDING_S, |next| number < next) {
            self.goal = is_first.then_some(Goal::Seconds(self.start_s));
            return Ok(Reading::Nothing);
        }
        self.next = Some(number + u64::from(self.every.get()));
        self.goal = self.next.filter(|_| self.every.get() > 1).map(Goal::Frame);
        Ok(Reading::Frame)
    }
}
