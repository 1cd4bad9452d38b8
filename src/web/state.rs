//! What the node posts for its viewers. They come and read it; nothing is ever queued for one.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use tokio::sync::watch;
use tokio::time::{sleep_until, timeout};

use super::pictures::{Pictures, Studio};
use crate::Result;
use crate::frame::FrameBuffer;
use crate::geometry::Intrinsics;
use crate::sink::{Needs, Publication, Sink, Status};

/// The latency plot's length, in frames.
const KEPT_FRAMES: usize = 300;
/// However many look, pictures are made no more often than this.
const SHOT_PERIOD: Duration = Duration::from_millis(60);
/// With no picture by then, a viewer gets the state alone.
const SHOT_PATIENCE: Duration = Duration::from_millis(400);

/// The state, from every publication.
#[derive(Default)]
pub(super) struct News {
    pub status: Status,
    pub frames: u64,
    /// When each recent mask was published, and its latency.
    pub recent: VecDeque<(Instant, Duration)>,
}

/// One frame, from those that a viewer asked for.
pub(super) struct Shot {
    pub number: u64,
    pub taken_at: Instant,
    pub status: Status,
    pub pictures: Pictures,
    /// The frame itself and its source's camera, for previews.
    pub frame: FrameBuffer,
    pub camera: Option<Intrinsics>,
}

#[derive(Default)]
pub(super) struct Board {
    pub news: watch::Sender<News>,
    pub shot: watch::Sender<Option<Arc<Shot>>>,
    wants_shot: Arc<AtomicBool>,
}

impl Board {
    /// A frame that is newer than this call, if one comes soon.
    pub async fn next_shot(&self) -> Option<Arc<Shot>> {
        let mut shots = self.shot.subscribe();
        let due = shots.borrow().as_ref().map_or_else(Instant::now, |last| last.taken_at + SHOT_PERIOD);
        sleep_until(due.into()).await;
        if !shots.has_changed().ok()? {
            self.wants_shot.store(true, Relaxed);
            timeout(SHOT_PATIENCE, shots.changed()).await.ok()?.ok()?;
        }
        shots.borrow().clone()
    }
}

pub(super) fn sinks(view_state: &Arc<Board>) -> Vec<Box<dyn Sink>> {
    vec![Box::new(Reporter(view_state.clone())), Box::new(Photographer(view_state.clone(), Studio::default()))]
}

struct Reporter(Arc<Board>);

impl Sink for Reporter {
    fn needs(&self) -> Needs {
        Needs::Status
    }

    fn backlog(&self) -> usize {
        64
    }

    fn write(&mut self, publication: &Publication) -> Result<()> {
        self.0.news.send_modify(|news| {
            news.status = publication.status;
            if !publication.is_stale() {
                news.frames += 1;
                news.recent.drain(..news.recent.len().saturating_sub(KEPT_FRAMES - 1));
                news.recent.push_back((Instant::now(), publication.status.latency));
            }
        });
        Ok(())
    }
}

struct Photographer(Arc<Board>, Studio);

impl Sink for Photographer {
    fn needs(&self) -> Needs {
        Needs::Picture
    }

    fn demand(&self) -> Option<Arc<AtomicBool>> {
        Some(self.0.wants_shot.clone())
    }

    fn write(&mut self, publication: &Publication) -> Result<()> {
        let Self(view_state, studio) = self;
        if !publication.is_stale() && view_state.wants_shot.swap(false, Relaxed) {
            let Publication { status, origin, estimate, picture } = publication;
            view_state.shot.send_replace(Some(Arc::new(Shot {
                number: origin.number,
                taken_at: Instant::now(),
                status: *status,
                pictures: studio.develop(picture, estimate)?,
                // A copy, so that the node gets its buffer back.
                frame: FrameBuffer::clone(picture),
                camera: origin.telemetry.camera,
            })));
        }
        Ok(())
    }
}
