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
use crate::geometry::{Intrinsics, Mount};
use crate::road::CellSet;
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
    pub has_ended: bool,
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
    /// What the node has found by itself.
    pub found_mount: Option<Mount>,
    pub own_vehicle: CellSet,
}

#[derive(Default)]
pub(super) struct ViewState {
    pub latest: watch::Sender<RecentStatus>,
    pub snapshot: watch::Sender<Option<Arc<Snapshot>>>,
    pub has_mount: bool,
    /// Whether a page has asked for the state, and has not heard that the run has ended.
    pub is_followed: AtomicBool,
    wants_snapshot: Arc<AtomicBool>,
}

impl ViewState {
    pub fn new(has_mount: bool, wants_snapshot: bool) -> Self {
        Self { has_mount, wants_snapshot: Arc::new(wants_snapshot.into()), ..Self::default() }
    }

    /// A frame that is newer than this call if one comes soon, or else the last, if no frame has come since that.
    pub async fn next_snapshot(&self) -> Option<Arc<Snapshot>> {
        let mut snapshots = self.snapshot.subscribe();
        let due = snapshots.borrow().as_ref().map_or_else(Instant::now, |last| last.taken_at + SNAPSHOT_PERIOD);
        sleep_until(due.into()).await;
        if !snapshots.has_changed().ok()? {
            self.wants_snapshot.store(true, Relaxed);
            if timeout(SNAPSHOT_PATIENCE, snapshots.changed()).await.is_err() {
                let latest = self.latest.borrow();
                return snapshots
                    .borrow()
                    .clone()
                    .filter(|last| latest.has_ended || last.status.stamp == latest.status.stamp);
            }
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
                found_mount: estimate.ground.as_ref().and_then(|ground| ground.found_mount.or(ground.mount)),
                own_vehicle: estimate.own_vehicle,
            })));
        }
        Ok(())
    }
}
