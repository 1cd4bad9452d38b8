//! What the node posts for its viewers. They come and read it; nothing is ever queued for one.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use tokio::sync::watch;
use tokio::time::{sleep_until, timeout};

use super::pictures::{Pictures, PreviewEncoder};
use crate::Result;
use crate::frame::FrameBuffer;
use crate::geometry::Intrinsics;
use crate::sink::{Needs, Publication, Sink, Status};

/// The latency plot's length, in frames.
const KEPT_FRAMES: usize = 300;
/// However many look, pictures are made no more often than this.
const SNAPSHOT_PERIOD: Duration = Duration::from_millis(60);
/// With no picture by then, a viewer gets the state alone.
const SNAPSHOT_PATIENCE: Duration = Duration::from_millis(400);

/// The state, from every publication.
#[derive(Default)]
pub(super) struct RecentStatus {
    pub status: Status,
    pub frames: u64,
    /// When each recent mask was published, and its latency.
    pub recent: VecDeque<(Instant, Duration)>,
}

/// One frame, from those that a viewer asked for.
pub(super) struct Snapshot {
    pub number: u64,
    pub taken_at: Instant,
    pub status: Status,
    pub pictures: Pictures,
    /// The frame itself and its source's camera, for previews.
    pub frame: FrameBuffer,
    pub camera: Option<Intrinsics>,
}

#[derive(Default)]
pub(super) struct ViewState {
    pub latest: watch::Sender<RecentStatus>,
    pub snapshot: watch::Sender<Option<Arc<Snapshot>>>,
    wants_snapshot: Arc<AtomicBool>,
}

impl ViewState {
    /// A frame that is newer than this call, if one comes soon.
    pub async fn next_snapshot(&self) -> Option<Arc<Snapshot>> {
        let mut snapshots = self.snapshot.subscribe();
        let due = snapshots.borrow().as_ref().map_or_else(Instant::now, |last| last.taken_at + SNAPSHOT_PERIOD);
        sleep_until(due.into()).await;
        if !snapshots.has_changed().ok()? {
            self.wants_snapshot.store(true, Relaxed);
            timeout(SNAPSHOT_PATIENCE, snapshots.changed()).await.ok()?.ok()?;
        }
        snapshots.borrow().clone()
    }
}

pub(super) fn sinks(view_state: &Arc<ViewState>) -> Vec<Box<dyn Sink>> {
    vec![
        Box::new(StatusSink(view_state.clone())),
        Box::new(SnapshotSink(view_state.clone(), PreviewEncoder::default())),
    ]
}

struct StatusSink(Arc<ViewState>);

impl Sink for StatusSink {
    fn needs(&self) -> Needs {
        Needs::Status
    }

    fn backlog(&self) -> usize {
        64
    }

    fn write(&mut self, publication: &Publication) -> Result<()> {
        self.0.latest.send_modify(|latest| {
            latest.status = publication.status;
            if !publication.is_stale() {
                latest.frames += 1;
                latest.recent.drain(..latest.recent.len().saturating_sub(KEPT_FRAMES - 1));
                latest.recent.push_back((Instant::now(), publication.status.latency));
            }
        });
        Ok(())
    }
}

struct SnapshotSink(Arc<ViewState>, PreviewEncoder);

impl Sink for SnapshotSink {
    fn needs(&self) -> Needs {
        Needs::Picture
    }

    fn demand(&self) -> Option<Arc<AtomicBool>> {
        Some(self.0.wants_snapshot.clone())
    }

    fn write(&mut self, publication: &Publication) -> Result<()> {
        let Self(view_state, encoder) = self;
        if !publication.is_stale() && view_state.wants_snapshot.swap(false, Relaxed) {
            let Publication { status, origin, estimate, picture } = publication;
            view_state.snapshot.send_replace(Some(Arc::new(Snapshot {
                number: origin.number,
                taken_at: Instant::now(),
                status: *status,
                pictures: encoder.encode(picture, estimate)?,
                // A copy, so that the node gets its buffer back.
                frame: FrameBuffer::clone(picture),
                camera: origin.telemetry.camera,
            })));
        }
        Ok(())
    }
}
