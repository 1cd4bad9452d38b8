//! The node: capture, perception and publisher threads, and one worker for each sink.
//!
//! The frame path holds no lock of this crate's and allocates nothing once warm. crossbeam's channels are lock-free
//! while both sides are awake; they take a mutex to wake a sleeping thread.

mod capture;
mod frame_predictor;
mod grace;
mod handover;
mod node;
mod perception;
mod publisher;
pub(crate) mod scheduling;
mod settings;
mod shared_pool;
mod summary;
mod worker;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

pub use node::Node;
pub use perception::Perception;
pub use settings::LiveSettings;
pub use summary::{Durations, Percentiles, StateCounts, Summary};

/// How often a waiting thread looks for a stop.
const POLL_PERIOD: Duration = Duration::from_millis(50);

/// How a [`Node`] runs.
#[derive(Clone, Debug, Default)]
pub struct NodeOptions {
    /// Stop after this many frames of the source.
    pub frame_limit: Option<u64>,
    /// Turn every frame by half a turn.
    pub upside_down: bool,
    /// The watchdog's patience and the threads' scheduling, for a live source.
    pub live: LiveSettings,
    /// Whether there is a mount, so that range and speed are given, as zeros, even before they can be measured.
    pub has_mount: bool,
    /// Set this, from any thread or a signal handler, to end the run with every output complete.
    pub stop: Arc<AtomicBool>,
}

/// The counters that the threads share.
#[derive(Default)]
struct Shared {
    stopping: AtomicBool,
    /// The stop is so long ago that the sinks wait for the publisher no longer.
    past_grace: AtomicBool,
    /// No sink has wanted the picture for a while.
    is_picture_unread: AtomicBool,
    published: AtomicU64,
    stale_notices: AtomicU64,
    perception_turns: AtomicU64,
    /// Live, the silence after which the node is stale. A pipe tells its rate only once it runs.
    patience_ms: AtomicU64,
    damaged: AtomicU64,
    skipped_by_source: AtomicU64,
    dropped_before_perception: AtomicU64,
    dropped_before_publisher: AtomicU64,
    dropped_as_old: AtomicU64,
    dropped_by_sinks: AtomicU64,
}

impl Shared {
    fn set_patience(&self, source: crate::source::SourceInfo, settings: &LiveSettings) {
        let patience_ms = settings.stale_after_ms.unwrap_or(source.patience().as_millis() as u64);
        self.patience_ms.store(if source.live { patience_ms } else { u64::MAX }, Relaxed);
    }

    fn patience(&self) -> Duration {
        Duration::from_millis(self.patience_ms.load(Relaxed))
    }

    fn is_stopping(&self) -> bool {
        self.stopping.load(Relaxed)
    }

    fn is_past_grace(&self) -> bool {
        self.past_grace.load(Relaxed)
    }

    fn dropped(&self) -> u64 {
        let counters = [
            &self.skipped_by_source,
            &self.dropped_before_perception,
            &self.dropped_before_publisher,
            &self.dropped_as_old,
        ];
        counters.iter().map(|counter| counter.load(Relaxed)).sum()
    }
}
