//! A drive as a node's source. The node sees the very frames that the drive's own model steers by.

use std::time::Duration;

use tracing::info;

use super::{Drive, Score};
use crate::Result;
use crate::source::{Capture, Reading, Source, SourceInfo};

impl Source for Drive {
    fn info(&self) -> SourceInfo {
        SourceInfo { live: false, period: Duration::from_secs_f64(self.fps.recip()), frames: None }
    }

    fn read(&mut self, capture: &mut Capture) -> Result<Reading> {
        capture.origin.number = self.frames.into();
        if self.step(&mut capture.picture)? {
            return Ok(Reading::Frame);
        }
        let Score { distance_m, collisions, departures, needless_stops, .. } = self.score();
        info!(
            "it drove {distance_m:.0} m: {collisions} collisions, {departures} departures from the road, {needless_stops} needless stops"
        );
        Ok(Reading::End)
    }
}
