//! The publisher thread: results to every sink's queue, and the watchdog that speaks when there are none.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use ringbuf::HeapProd;
use ringbuf::traits::Producer;
use tracing::trace_span;

use super::Shared;
use super::lane::{Inlet, Outlet};
use super::perception::Perceived;
use super::summary::Timing;
use crate::frame::Stamp;
use crate::road::State;
use crate::sink::{Needs, Publication, Status};

/// The way to one sink's worker.
pub(super) struct Feed {
    pub needs: Needs,
    pub inlet: Inlet<Publication>,
    pub demand: Option<Arc<AtomicBool>>,
    /// The demand, read once for each publication.
    pub is_wanted: bool,
    pub closed: bool,
}

impl Feed {
    /// The last sink to need a part takes the part itself, and leaves its old buffer.
    fn fill(&mut self, from: &mut Publication, is_last: bool) {
        let slot = self.inlet.slot();
        slot.origin.copy_from(&from.origin);
        match self.needs {
            Needs::Status => {}
            _ if is_last => std::mem::swap(&mut slot.estimate, &mut from.estimate),
            _ => slot.estimate.copy_from(&from.estimate),
        }
        match self.needs {
            Needs::Picture if is_last => std::mem::swap(&mut slot.picture, &mut from.picture),
            Needs::Picture => slot.picture.copy_from(&from.picture.frame()),
            _ => {}
        }
    }

    fn send(&mut self, status: Status, shared: &Shared) {
        self.inlet.slot().status = status;
        let dropped = self.inlet.dropped;
        self.closed = self.inlet.send().is_err();
        shared.dropped_by_sinks.fetch_add(self.inlet.dropped - dropped, Relaxed);
    }
}

pub(super) struct Publisher<'a> {
    pub feeds: Vec<Feed>,
    pub timings: HeapProd<Timing>,
    pub has_mount: bool,
    pub shared: &'a Shared,
}

impl Publisher<'_> {
    pub fn run(mut self, mut outlet: Outlet<Perceived>) {
        let had_sinks = !self.feeds.is_empty();
        let (mut last, mut last_at) = (Status::default(), Instant::now());
        let mut spoke_at = last_at;
        while let Ok(received) = outlet.receive(self.shared.patience().saturating_sub(spoke_at.elapsed())) {
            for feed in &mut self.feeds {
                feed.is_wanted = feed.demand.as_ref().is_none_or(|demand| demand.load(Relaxed));
            }
            match received {
                // The watchdog has spoken for the time since this frame came, so its mask is no longer news.
                Some(result) if result.handed_over_at.is_some_and(|at| at.elapsed() > self.shared.patience()) => {
                    self.shared.dropped_as_old.fetch_add(1, Relaxed);
                    continue;
                }
                Some(result) => {
                    (last, last_at) = (trace_span!("publish").in_scope(|| self.publish(result)), Instant::now())
                }
                None => self.announce_stale(last, last_at.elapsed()),
            }
            spoke_at = Instant::now();
            self.feeds.retain(|feed| !feed.closed);
            if had_sinks && self.feeds.is_empty() {
                self.shared.stopping.store(true, Relaxed);
                return;
            }
        }
    }

    fn publish(&mut self, result: &mut Perceived) -> Status {
        let (publication, last) = (&mut result.publication, self.feeds.iter().rposition(|feed| feed.is_wanted));
        // A frame takes longer to copy than a mask, so sinks that need one come last.
        for (place, feed) in
            self.feeds.iter_mut().enumerate().filter(|(_, feed)| feed.is_wanted && feed.needs < Needs::Picture)
        {
            feed.fill(publication, last == Some(place));
        }
        let latency = publication.origin.captured_at.map_or(Duration::ZERO, |at| at.elapsed());
        let status = self.completed(Status { latency, ..publication.status });
        for (place, feed) in self.feeds.iter_mut().enumerate().filter(|(_, feed)| feed.is_wanted) {
            if feed.needs == Needs::Picture {
                feed.fill(publication, last == Some(place));
            }
            feed.send(status, self.shared);
        }
        self.shared.published.fetch_add(1, Relaxed);
        // A full ring loses a sample, and never a mask.
        let _ = self.timings.try_push(Timing { waited: result.waited, segment: status.segment, latency });
        status
    }

    fn completed(&self, status: Status) -> Status {
        let clearance = status.clearance.or(self.has_mount.then(Default::default));
        Status { clearance, dropped: self.shared.dropped(), damaged: self.shared.damaged.load(Relaxed), ..status }
    }

    fn announce_stale(&mut self, last: Status, silence: Duration) {
        let stamp = Stamp(last.stamp.0.saturating_add(silence.as_nanos() as i64));
        let clearance = last.clearance.map(|_| Default::default());
        let status = self.completed(Status { stamp, size: last.size, clearance, ..Status::default() });
        for feed in self.feeds.iter_mut().filter(|feed| feed.is_wanted) {
            if feed.needs >= Needs::Estimate {
                feed.inlet.slot().estimate.clear(State::Stale, last.size);
            }
            feed.send(status, self.shared);
        }
        self.shared.stale_notices.fetch_add(1, Relaxed);
    }
}
