//! After a stop, tells a sink that is stuck from one that is still at work.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

/// After a stop, a sink that takes nothing for this long is given up.
pub(super) const STOP_GRACE: Duration = Duration::from_secs(10);

/// A worker's count of the starts and ends of calls that may never return. It is odd during one.
#[derive(Default)]
pub(super) struct Calls(AtomicU64);

impl Calls {
    pub fn watched<T>(&self, call: impl FnOnce() -> T) -> T {
        self.0.fetch_add(1, Relaxed);
        let outcome = call();
        self.0.fetch_add(1, Relaxed);
        outcome
    }
}

/// The node's view of one worker.
pub(super) struct StallWatch {
    calls: Weak<Calls>,
    /// The count, and when it was first seen.
    last: Option<(u64, Instant)>,
}

impl StallWatch {
    pub fn new(calls: &Arc<Calls>) -> Self {
        Self { calls: Arc::downgrade(calls), last: None }
    }

    /// Whether the worker has been in one call for the whole grace. That starts when this is first asked.
    pub fn is_stuck(&mut self) -> bool {
        let Some(count) = self.calls.upgrade().map(|calls| calls.0.load(Relaxed)) else { return false };
        self.last.take_if(|(last, _)| *last != count);
        let (_, since) = self.last.get_or_insert_with(|| (count, Instant::now()));
        count % 2 == 1 && since.elapsed() > STOP_GRACE
    }
}
