//! What a run did, and how fast.

use std::time::Duration;

use hdrhistogram::Histogram;
use serde::Serialize;

use crate::road::{Blindness, State};
use crate::sink::Status;

/// The times of one frame.
#[derive(Clone, Copy)]
pub(super) struct Timing {
    pub waited: Duration,
    pub segment: Duration,
    pub latency: Duration,
    /// The counts up to this frame, so that a sample that is lost loses none.
    pub states: StateCounts,
}

/// Durations of up to an hour, kept to three digits in constant memory.
#[derive(Clone, Debug)]
pub struct Durations(Histogram<u64>);

/// The spread of some [`Durations`], in microseconds.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Percentiles {
    /// The median.
    pub p50: f64,
    /// One in a hundred takes longer.
    pub p99: f64,
    /// One in a thousand takes longer.
    pub p99_9: f64,
    /// The longest.
    pub max: f64,
}

impl Default for Durations {
    fn default() -> Self {
        Self(Histogram::new_with_max(3_600_000_000_000, 3).expect("the bounds are valid"))
    }
}

impl Durations {
    /// Adds one duration.
    pub fn record(&mut self, duration: Duration) {
        self.0.saturating_record(duration.as_nanos() as u64);
    }

    /// The spread so far; zeros if nothing was recorded.
    pub fn percentiles(&self) -> Percentiles {
        let at = |quantile| self.0.value_at_quantile(quantile) as f64 / 1e3;
        Percentiles { p50: at(0.5), p99: at(0.99), p99_9: at(0.999), max: at(1.0) }
    }
}

/// How many frames were in each state, and how often the vehicle was told to stop.
#[derive(Clone, Copy, Debug, Default)]
pub struct StateCounts {
    /// Frames with road just ahead.
    pub tracking: u64,
    /// Frames with none.
    pub blocked: u64,
    /// Blind frames: the dark ones, the glared ones, and those with no detail.
    pub blind: [u64; 3],
    /// The times that the speed limit fell to 0 or, with no mount, that the state left `tracking`.
    pub stops: u64,
    could_go: bool,
}

impl StateCounts {
    pub(crate) fn count(&mut self, status: &Status) {
        match (status.state, status.blindness) {
            (State::Tracking, _) => self.tracking += 1,
            (State::Blocked, _) => self.blocked += 1,
            (State::Blind, Some(Blindness::Dark)) => self.blind[0] += 1,
            (State::Blind, Some(Blindness::Glared)) => self.blind[1] += 1,
            (State::Blind, _) => self.blind[2] += 1,
            (State::Stale, _) => {}
        }
        let can_go =
            status.clearance.map_or(status.state == State::Tracking, |clearance| clearance.speed_limit_mps > 0.0);
        self.stops += u64::from(std::mem::replace(&mut self.could_go, can_go) && !can_go);
    }

    /// All blind frames.
    pub fn blind(&self) -> u64 {
        self.blind.iter().sum()
    }

    /// If most frames were not `tracking`: the likely cause, and what to try.
    pub fn advice(&self) -> Option<&'static str> {
        let causes = [
            (self.blind[0], "the picture is too dark; check the lens cap, the exposure and the lights"),
            (self.blind[1], "the picture is glared; shorten the exposure, or shade the lens"),
            (self.blind[2], "the picture shows no detail; check that the lens is clean, uncovered and in focus"),
            (
                self.blocked,
                "no road was found just ahead. Unless it stood behind something, check that the camera is upright \
                 (--upside-down) and sees the road, outline a bonnet with --view, or teach it with `roadseg review`",
            ),
        ];
        let commonest = causes.into_iter().max_by_key(|(frames, _)| *frames);
        commonest.filter(|_| self.blocked + self.blind() > self.tracking).map(|(_, advice)| advice)
    }
}

/// The counts and timings of a run.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// Masks published.
    pub frames: u64,
    /// Their states.
    pub states: StateCounts,
    /// Frames that got no mask because a newer one won.
    pub dropped: u64,
    /// Publications that a slow sink missed, added up over the sinks.
    pub dropped_by_sinks: u64,
    /// Corrupt frames and packets that were passed over.
    pub damaged: u64,
    /// Times that the watchdog announced `stale`.
    pub stale_notices: u64,
    /// Times that the perception thread looked for a frame. This stands still only if the thread hangs.
    pub perception_turns: u64,
    /// Sinks of a live run that failed, and were left behind.
    pub failed_sinks: u64,
    /// Whether the run was stopped before its source ended.
    pub was_stopped: bool,
    /// The time since the start.
    pub elapsed: Duration,
    /// From capture to hand-over to the sinks.
    pub latency: Durations,
    /// The part of it from capture to frame in hand.
    pub waiting: Durations,
    /// The part from frame in hand to full-size mask.
    pub segmenting: Durations,
    /// The rest: from mask to hand-over to the sinks.
    pub publishing: Durations,
}

impl Summary {
    pub(super) fn record(&mut self, Timing { waited, segment, latency, states }: Timing) {
        self.states = states;
        self.latency.record(latency);
        self.waiting.record(waited);
        self.segmenting.record(segment);
        self.publishing.record(latency.saturating_sub(waited + segment));
    }
}
