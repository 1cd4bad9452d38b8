//! The publisher thread: results to every sink's queue, and the watchdog that speaks when there are none.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use ringbuf::HeapProd;
use ringbuf::traits::Producer;
use tracing::trace_span;

use super::Shared;
use super::handover::{Inlet, Outlet};
use super::perception::Perceived;
use super::shared_pool::SharedPool;
use super::summary::{StateCounts, Timing};
use crate::frame::{FrameBuffer, Stamp};
use crate::road::{Estimate, State};
use crate::sink::{Needs, Publication, Status};

/// A viewer asks for each picture anew, so pictures stay whole for this long after the last was wanted.
const PICTURE_LINGER: Duration = Duration::from_secs(2);

/// The way to one sink's worker.
pub(super) struct SinkQueue {
    pub needs: Needs,
    pub inlet: Inlet<Publication>,
    pub demand: Option<Arc<AtomicBool>>,
    /// The demand, read once for each publication.
    pub is_wanted: bool,
    pub closed: bool,
}

impl SinkQueue {
    fn send(&mut self, status: Status, shared: &Shared) {
        self.inlet.slot().status = status;
        let dropped = self.inlet.dropped;
        self.closed = self.inlet.send().is_err();
        shared.dropped_by_sinks.fetch_add(self.inlet.dropped - dropped, Relaxed);
    }
}

/// The next publication of each sink that wants one, and reads `part` of it.
fn slots(queues: &mut [SinkQueue], part: Needs) -> impl Iterator<Item = &mut Publication> {
    queues.iter_mut().filter(move |queue| queue.is_wanted && queue.needs >= part).map(|queue| queue.inlet.slot())
}

pub(super) struct Publisher<'a> {
    queues: Vec<SinkQueue>,
    estimates: SharedPool<Estimate>,
    pictures: SharedPool<FrameBuffer>,
    timings: HeapProd<Timing>,
    states: StateCounts,
    has_mount: bool,
    picture_wanted_at: Option<Instant>,
    shared: &'a Shared,
}

impl<'a> Publisher<'a> {
    pub fn new(queues: Vec<SinkQueue>, timings: HeapProd<Timing>, has_mount: bool, shared: &'a Shared) -> Self {
        let held = |part| queues.iter().filter(|queue| queue.needs >= part).map(|queue| queue.inlet.buffers()).sum();
        let (estimates, pictures) = (SharedPool::new(held(Needs::Estimate)), SharedPool::new(held(Needs::Picture)));
        Self {
            queues,
            estimates,
            pictures,
            timings,
            states: StateCounts::default(),
            has_mount,
            picture_wanted_at: None,
            shared,
        }
    }

    pub fn run(mut self, mut outlet: Outlet<Perceived>) {
        let had_sinks = !self.queues.is_empty();
        let (mut last, mut last_at) = (Status::default(), Instant::now());
        let mut spoke_at = last_at;
        while let Ok(received) = outlet.receive(self.shared.patience().saturating_sub(spoke_at.elapsed())) {
            self.read_demands(received.as_ref().is_some_and(|result| result.picture.shrunk_from.is_some()));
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
            self.queues.retain(|queue| !queue.closed);
            if had_sinks && self.queues.is_empty() {
                self.shared.stopping.store(true, Relaxed);
                return;
            }
        }
    }

    /// A sink that has just begun to want pictures waits for the first whole one.
    fn read_demands(&mut self, is_shrunk: bool) {
        for queue in &mut self.queues {
            queue.is_wanted = queue.demand.as_ref().is_none_or(|demand| demand.load(Relaxed));
            if queue.is_wanted && queue.needs == Needs::Picture {
                (self.picture_wanted_at, queue.is_wanted) = (Some(Instant::now()), !is_shrunk);
            }
        }
        let is_unread = self.picture_wanted_at.is_none_or(|at| at.elapsed() > PICTURE_LINGER);
        self.shared.is_picture_unread.store(is_unread, Relaxed);
    }

    fn publish(&mut self, result: &mut Perceived) -> Status {
        for slot in slots(&mut self.queues, Needs::Status) {
            slot.origin.copy_from(&result.origin);
        }
        let slots_for_masks = slots(&mut self.queues, Needs::Estimate).map(|slot| &mut slot.estimate);
        self.estimates.share(&mut result.estimate, slots_for_masks);
        self.pictures.share(&mut result.picture, slots(&mut self.queues, Needs::Picture).map(|slot| &mut slot.picture));
        let latency = result.origin.captured_at.map_or(Duration::ZERO, |at| at.elapsed());
        let status = self.send(Status { latency, ..result.status });
        self.shared.published.fetch_add(1, Relaxed);
        // A full ring loses a sample, and never a mask.
        let _ = self.timings.try_push(Timing {
            waited: result.waited,
            segment: status.segment,
            latency,
            states: self.states,
        });
        status
    }

    /// Completes the status, and hands it over with whatever the slots hold.
    fn send(&mut self, status: Status) -> Status {
        let (shared, clearance) = (self.shared, status.clearance.or(self.has_mount.then(Default::default)));
        let status = Status { clearance, dropped: shared.dropped(), damaged: shared.damaged.load(Relaxed), ..status };
        self.states.count(&status);
        self.queues.iter_mut().filter(|queue| queue.is_wanted).for_each(|queue| queue.send(status, shared));
        status
    }

    fn announce_stale(&mut self, last: Status, silence: Duration) {
        let stamp = Stamp(last.stamp.0.saturating_add(silence.as_nanos() as i64));
        let clearance = last.clearance.map(|_| Default::default());
        let claim_no_road = |estimate: &mut Estimate, newest: &Estimate| {
            newest.ground.iter().for_each(|ground| estimate.ground.get_or_insert_default().copy_from(ground));
            estimate.clear(State::Stale, last.size);
        };
        self.estimates
            .share_with(claim_no_road, slots(&mut self.queues, Needs::Estimate).map(|slot| &mut slot.estimate));
        self.send(Status { stamp, size: last.size, pixel_aspect: last.pixel_aspect, clearance, ..Status::default() });
        self.shared.stale_notices.fetch_add(1, Relaxed);
    }
}
