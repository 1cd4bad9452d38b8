//! What the live sources share: their count of frames, and their stamps.

use std::time::{Instant, SystemTime};

use super::{Capture, Reading, StampSource};
use crate::frame::Stamp;

/// Numbers frames across reconnections, so that no mask's name comes twice.
#[derive(Default)]
pub(super) struct LiveCount {
    next: u64,
    skipped: u64,
}

impl LiveCount {
    /// Counts frames that came, or should have, and get no mask.
    pub fn skip(&mut self, frames: u64) -> Reading {
        (self.next, self.skipped) = (self.next + frames, self.skipped + frames);
        Reading::Nothing
    }

    /// Marks a frame taken at `at`. Only its stamp reads the wall clock; its latency counts from `at`.
    pub fn mark(&mut self, capture: &mut Capture, at: Instant, stamp_source: StampSource) -> Reading {
        let unix_time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(at.elapsed());
        capture.picture.stamp = Stamp(unix_time.as_nanos() as i64);
        let origin = &mut capture.origin;
        (origin.number, origin.skipped) = (self.next, self.skipped);
        (origin.captured_at, origin.stamp_source) = (Some(at), stamp_source);
        self.next += 1;
        Reading::Frame
    }
}
