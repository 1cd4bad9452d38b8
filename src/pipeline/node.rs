//! Starts the threads, watches them and gathers their results.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use crossbeam_channel::{Receiver, Sender, unbounded};
use ringbuf::traits::{Consumer, Split};
use ringbuf::{HeapCons, HeapRb};
use tracing::error;

use super::grace::{Calls, STOP_GRACE, StallWatch};
use super::handover::handover;
use super::publisher::{Publisher, SinkQueue};
use super::summary::{Summary, Timing};
use super::{NodeOptions, POLL_PERIOD, Perception, Shared, capture, perception, scheduling, worker};
use crate::sink::{Needs, Sink};
use crate::source::Source;
use crate::{Error, Result};

/// Room for the timings of one poll period at any frame rate.
const TIMINGS: usize = 8192;

/// A thread that has waited for a core finds this many frames kept for it.
const BURST_FRAMES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Capture,
    Core,
    Sink,
}

type Ending = (Role, Result<()>);

/// A running pipeline. Dropping it stops the threads without waiting for them.
pub struct Node {
    options: NodeOptions,
    shared: Arc<Shared>,
    live: bool,
    started_at: Instant,
    timings: HeapCons<Timing>,
    endings: (Sender<Ending>, Receiver<Ending>),
    running: usize,
    watches: Vec<StallWatch>,
}

impl Node {
    /// Starts the threads. [`Node::wait`] sees the run through.
    pub fn start(
        source: impl Source + 'static,
        perception: impl Perception + 'static,
        mut sinks: Vec<Box<dyn Sink>>,
        options: NodeOptions,
    ) -> Result<Self> {
        options.live.check()?;
        let info = source.info();
        let (timing_producer, timings) = HeapRb::new(TIMINGS).split();
        let mut node = Self {
            options: options.clone(),
            shared: Arc::default(),
            live: info.live,
            started_at: Instant::now(),
            timings,
            endings: unbounded(),
            running: 0,
            watches: Vec::new(),
        };

        node.shared.set_patience(info, &options.live);
        sinks.sort_by_key(|sink| sink.needs());
        let mut queues = Vec::new();
        for sink in sinks {
            let (inlet, outlet) = handover(sink.backlog().max(1), info.live);
            queues.push(SinkQueue {
                needs: sink.needs(),
                inlet,
                demand: sink.demand(),
                is_wanted: true,
                closed: false,
            });
            let calls = Arc::<Calls>::default();
            node.watches.push(StallWatch::new(&calls));
            node.spawn("sink", Role::Sink, move |shared| {
                // Whatever needs the picture encodes it, which takes many times as long as a mask.
                if info.live && sink.needs() == Needs::Picture {
                    scheduling::lower_priority();
                }
                worker::run(sink, outlet, &calls, shared)
            })?;
        }
        let depth = if info.live { BURST_FRAMES } else { 1 };
        let (captured_inlet, captured_outlet) = handover(depth, info.live);
        let (perceived_inlet, perceived_outlet) = handover(depth, info.live);
        // A replay must give the same masks whatever its outputs are.
        let (has_mount, may_shrink) = (options.has_mount, info.live && perception.takes_shrunk_frames());
        node.spawn("publisher", Role::Core, move |shared| {
            Publisher::new(queues, timing_producer, has_mount, shared).run(perceived_outlet);
            Ok(())
        })?;
        node.spawn("perception", Role::Core, move |shared| {
            perception::run(perception, captured_outlet, perceived_inlet, info.live, shared)
        })?;
        node.spawn("capture", Role::Capture, move |shared| {
            capture::run(source, captured_inlet, &options, may_shrink, shared)
        })?;
        Ok(node)
    }

    fn spawn(
        &mut self,
        name: &'static str,
        role: Role,
        job: impl FnOnce(&Shared) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let (shared, endings) = (self.shared.clone(), self.endings.0.clone());
        let settings = if self.live && role != Role::Sink { self.options.live.clone() } else { Default::default() };
        let thread = std::thread::Builder::new().name(name.into()).spawn(move || {
            let outcome =
                catch_unwind(AssertUnwindSafe(|| scheduling::raise_priority(&settings).and_then(|()| job(&shared))))
                    .unwrap_or_else(|_| Err(Error::Thread(name.into(), "it panicked, which is a bug".into())));
            let _ = endings.send((role, outcome));
        });
        thread.map_err(|cause| Error::Thread(name.into(), cause.to_string()))?;
        self.running += 1;
        Ok(())
    }

    /// Waits for the source to end, a stop or a failure. `progress` sees the figures so far, twenty times a second.
    ///
    /// In replay a failed sink ends the run. Live, it is logged and counted, and the others go on.
    pub fn wait(mut self, mut progress: impl FnMut(&Summary)) -> Result<Summary> {
        let (mut summary, mut failure) = (Summary::default(), None);
        let (mut capturing, mut sinks, mut stopped_at) = (true, self.watches.len(), None::<Instant>);
        // Once stopping, capture is not waited for: a source may block for good.
        while self.running > usize::from(capturing && stopped_at.is_some()) {
            let mut must_stop = self.options.stop.load(Relaxed);
            let ending = self.endings.1.recv_timeout(POLL_PERIOD);
            let is_quiet = ending.is_err();
            if let Ok((role, outcome)) = ending {
                self.running -= 1;
                capturing &= role != Role::Capture;
                sinks -= usize::from(role == Role::Sink);
                match outcome {
                    Err(cause) if self.live && role == Role::Sink && !matches!(cause, Error::Thread(..)) => {
                        error!("{cause}");
                        summary.failed_sinks += 1;
                    }
                    Err(cause) => failure = failure.or(Some(cause)),
                    Ok(()) => {}
                }
                must_stop |= failure.is_some() || self.shared.is_stopping();
            }
            if must_stop {
                self.shared.stopping.store(true, Relaxed);
                stopped_at.get_or_insert_with(Instant::now);
            }
            if stopped_at.is_some_and(|at| self.is_past_hope(at, sinks)) && is_quiet {
                let stuck =
                    Error::Thread("sink".into(), "its output takes nothing more, and is left incomplete".into());
                return Err(failure.unwrap_or(stuck));
            }
            self.update(&mut summary);
            progress(&summary);
        }
        failure.map_or(Ok(summary), Err)
    }

    /// Whether the grace is over, and every one of the `sinks` that still run is stuck.
    fn is_past_hope(&mut self, stopped_at: Instant, sinks: usize) -> bool {
        let stuck: usize = self.watches.iter_mut().map(|watch| usize::from(watch.is_stuck())).sum();
        self.shared.past_grace.store(stopped_at.elapsed() > STOP_GRACE, Relaxed);
        self.shared.is_past_grace() && stuck == sinks
    }

    fn update(&mut self, summary: &mut Summary) {
        self.timings.pop_iter().for_each(|timing| summary.record(timing));
        summary.frames = self.shared.published.load(Relaxed);
        summary.dropped = self.shared.dropped();
        summary.dropped_by_sinks = self.shared.dropped_by_sinks.load(Relaxed);
        summary.damaged = self.shared.damaged.load(Relaxed);
        summary.stale_notices = self.shared.stale_notices.load(Relaxed);
        summary.perception_turns = self.shared.perception_turns.load(Relaxed);
        summary.was_stopped = self.shared.is_stopping();
        summary.elapsed = self.started_at.elapsed();
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.shared.stopping.store(true, Relaxed);
    }
}
