//! Where results go: one adapter per file, behind [`Sink`].

#[cfg(all(feature = "video", feature = "opencv"))]
mod drawing;
mod durable;
#[cfg(feature = "video")]
mod encoder;
mod images;
#[cfg(all(feature = "video", feature = "opencv"))]
mod inset;
#[cfg(all(feature = "video", feature = "opencv"))]
mod overlay;
#[cfg(all(feature = "video", feature = "opencv"))]
mod pen;
#[cfg(feature = "video")]
mod recording;
mod report;
mod stream;

use std::time::Duration;

pub use durable::Durable;
pub use images::{ImageFolder, Layer};
#[cfg(all(feature = "video", feature = "opencv"))]
pub use overlay::Overlay;
#[cfg(feature = "video")]
pub use recording::{Recording, RecordingOptions};
pub use report::Report;
pub use stream::MaskStream;

use crate::Result;
use crate::frame::{FrameBuffer, Size, Stamp};
use crate::geometry::Clearance;
use crate::road::{Estimate, State};
use crate::source::Origin;

/// A destination for results. Each sink runs on a thread of its own, so it may block.
pub trait Sink: Send {
    /// What the sink reads of each publication. Nothing else is copied for it.
    fn needs(&self) -> Needs {
        Needs::Estimate
    }

    /// How many publications may wait for it. Live, the oldest is dropped for a new one.
    fn backlog(&self) -> usize {
        1
    }

    /// Takes the next result, or a notice that there is none.
    fn write(&mut self, publication: &Publication) -> Result<()>;

    /// Completes the output. It is called once, also when the run is stopped or another part fails.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

/// How much of a [`Publication`] a sink reads; each includes the ones before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Needs {
    /// The status and the origin.
    Status,
    /// The estimate too.
    Estimate,
    /// The frame too.
    Picture,
}

/// The figures of one publication.
#[derive(Clone, Copy, Debug, Default)]
pub struct Status {
    /// How far to trust the mask. When `Stale` there is no frame, and the mask is all zeros.
    pub state: State,
    /// The frame's stamp. When stale, the last frame's stamp plus the time since.
    pub stamp: Stamp,
    /// The size of the upright frame; when stale, of the last one.
    pub size: Size,
    /// The share of the mask that is drivable.
    pub road_fraction: f32,
    /// With a mount, the clear range and the speed limit; zeros unless tracking.
    pub clearance: Option<Clearance>,
    /// From frame in hand to full-size mask.
    pub segment: Duration,
    /// From capture to hand-over to the sinks.
    pub latency: Duration,
    /// The frames so far that got no mask because a newer one won.
    pub dropped: u64,
}

/// One result, as a sink receives it.
#[derive(Debug, Default)]
pub struct Publication {
    /// The state and the timings.
    pub status: Status,
    /// Which frame it is of; without meaning when stale.
    pub origin: Origin,
    /// The mask, from [`Needs::Estimate`] up.
    pub estimate: Estimate,
    /// The frame, with [`Needs::Picture`]; without meaning when stale.
    pub picture: FrameBuffer,
}

impl Publication {
    /// Whether this only says that there is no fresh frame.
    pub fn is_stale(&self) -> bool {
        self.status.state == State::Stale
    }
}
