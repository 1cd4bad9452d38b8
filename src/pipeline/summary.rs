//! What a run did, and how fast.

use std::time::Duration;

use hdrhistogram::Histogram;
use serde::Serialize;

/// The times of one frame.
#[derive(Clone, Copy)]
pub(super) struct Timing {
    pub waited: Duration,
    pub segment: Duration,
    pub latency: Duration,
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

/// The counts and timings of a run.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// Masks published.
    pub frames: u64,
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
    pub(super) fn record(&mut self, Timing { waited, segment, latency }: Timing) {
        self.latency.record(latency);
        self.waiting.record(waited);
        self.segmenting.record(segment);
        self.publishing.record(latency.saturating_sub(waited + segment));
    }
}
