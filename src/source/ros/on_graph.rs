use std::sync::Arc;

use crate::Result;
use crate::frame::Stamp;
use crate::ros::Graph;
use crate::source::{Capture, Reading, Source, SourceInfo, StampSource};

/// A live source on a ROS graph: its frames get stamps on the graph's clock, and the speed from its odometry.
pub struct OnGraph<S> {
    source: S,
    graph: Arc<Graph>,
}

impl<S: Source> OnGraph<S> {
    /// Stamps that are already on that clock are kept.
    pub fn new(source: S, graph: Arc<Graph>) -> Self {
        Self { source, graph }
    }
}

impl<S: Source> Source for OnGraph<S> {
    fn info(&self) -> SourceInfo {
        self.source.info()
    }

    fn allow_shrinking(&mut self, is_allowed: bool) {
        self.source.allow_shrinking(is_allowed);
    }

    fn read(&mut self, capture: &mut Capture) -> Result<Reading> {
        let reading = self.source.read(capture)?;
        let Capture { picture, origin } = capture;
        let is_on_clock = match origin.stamp_source {
            StampSource::Header => true,
            StampSource::Driver | StampSource::Arrival => !self.graph.uses_sim_time(),
            _ => false,
        };
        if reading == Reading::Frame && !is_on_clock {
            let age = origin.captured_at.filter(|_| !self.graph.uses_sim_time()).map(|at| at.elapsed());
            picture.stamp = Stamp(self.graph.now().0 - age.unwrap_or_default().as_nanos() as i64);
            origin.stamp_source = StampSource::Clock;
        }
        origin.telemetry.set_twist(self.graph.twist());
        Ok(reading)
    }
}
