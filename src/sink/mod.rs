//! Where results go: one adapter per file, behind [`Sink`].

#[cfg(all(feature = "video", feature = "drawing"))]
pub(crate) mod drawing;
#[cfg(feature = "video")]
mod durable;
#[cfg(feature = "video")]
mod encoder;
mod images;
#[cfg(all(feature = "video", feature = "drawing"))]
mod inset;
#[cfg(all(feature = "video", feature = "drawing"))]
pub(crate) mod map_colours;
#[cfg(feature = "program")]
mod newest;
#[cfg(all(feature = "video", feature = "drawing"))]
mod overlay;
#[cfg(all(feature = "video", feature = "drawing"))]
mod pen;
#[cfg(feature = "video")]
mod recording;
mod report;
#[cfg(feature = "ros2")]
mod ros;
pub(crate) mod signature;
mod stream;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

#[cfg(feature = "video")]
pub(crate) use durable::Durable;
pub use images::{ImageFolder, Layer};
#[cfg(feature = "program")]
pub(crate) use newest::Newest;
#[cfg(all(feature = "video", feature = "drawing"))]
pub use overlay::Overlay;
#[cfg(feature = "video")]
pub use recording::{Recording, RecordingOptions};
pub use report::Report;
#[cfg(feature = "ros2")]
pub use ros::{Composer, McapSink, Topics};
pub use stream::MaskStream;

use crate::Result;
use crate::frame::{FrameBuffer, PixelAspect, Raster, Size, Stamp};
use crate::geometry::{Clearance, LimitedBy, Motion, Path};
use crate::road::{Blindness, Estimate, State};
use crate::source::Origin;

/// A destination for results. Each sink runs on a thread of its own, so it may block.
pub trait Sink: Send {
    /// What the sink reads of each publication. Nothing else is kept for it.
    fn needs(&self) -> Needs {
        Needs::Estimate
    }

    /// How many publications may wait for it. Live, the oldest is dropped for a new one.
    fn backlog(&self) -> usize {
        1
    }

    /// A switch that the sink sets while it wants publications. While it is off, nothing is sent.
    fn demand(&self) -> Option<Arc<AtomicBool>> {
        None
    }

    /// Whether its reader can take another now. Until then results wait in the backlog, unless the run ends.
    fn is_ready(&self) -> bool {
        true
    }

    /// Takes the next result, or a notice that there is none.
    fn write(&mut self, publication: &Publication) -> Result<()>;

    /// Whether [`Sink::finish`] depends on a reader, and so may be given up after a stop, as a write may.
    /// Otherwise it is waited for however long it takes.
    fn finish_may_stall(&self) -> bool {
        false
    }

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
    /// When blind, why.
    pub blindness: Option<Blindness>,
    /// The frame's stamp. When stale, the last frame's stamp plus the time since.
    pub stamp: Stamp,
    /// The size of the upright frame; when stale, of the last one.
    pub size: Size,
    /// The shape of its pixels, and of the mask's.
    pub pixel_aspect: PixelAspect,
    /// The share of the mask that is drivable.
    pub road_fraction: f32,
    /// With a mount, the clear range and the speed limit; zeros when blind or stale.
    pub clearance: Option<Clearance>,
    /// With a mount, the line to drive, if there is a safe one.
    pub path: Option<Path>,
    /// With a mount, the vehicle's own motion.
    pub motion: Motion,
    /// From frame in hand to full-size mask.
    pub segment: Duration,
    /// From capture to hand-over to the sinks.
    pub latency: Duration,
    /// The frames so far that got no mask because a newer one won.
    pub dropped: u64,
    /// The corrupt frames, packets and messages that were passed over so far.
    pub damaged: u64,
}

impl Status {
    /// The upright frame's size and the shape of its pixels.
    pub fn raster(&self) -> Raster {
        Raster { size: self.size, pixel_aspect: self.pixel_aspect }
    }

    fn untimely_cause(&self) -> Option<&'static str> {
        match self.clearance?.limited_by {
            LimitedBy::Lag => Some("the images lag, or their clock is behind this computer's, so there are no metres"),
            LimitedBy::Clock => Some("the images' clock is ahead of this computer's, so there are no metres"),
            _ => None,
        }
    }

    /// Why the node is in its state, or gives no metres, in words.
    pub fn cause(&self) -> &'static str {
        self.untimely_cause().unwrap_or_else(|| self.cause_of_state())
    }

    fn cause_of_state(&self) -> &'static str {
        match (self.state, self.blindness) {
            (State::Tracking, _) => "there is road just ahead",
            (State::Blocked, _) => "there is no road just ahead",
            (State::Blind, Some(Blindness::Dark)) => "the picture is too dark",
            (State::Blind, Some(Blindness::Glared)) => "the picture is glared",
            (State::Blind, _) => "the picture shows no detail, as when the lens is covered or fogged",
            (State::Stale, _) => "the source gives no fresh frame",
        }
    }
}

/// One result, as a sink receives it. The sinks share its mask and frame.
///
/// A sink may keep either, but the node may then have to allocate another.
#[derive(Debug, Default)]
pub struct Publication {
    /// The state and the timings.
    pub status: Status,
    /// Which frame it is of; without meaning when stale.
    pub origin: Origin,
    /// The mask, from [`Needs::Estimate`] up.
    pub estimate: Arc<Estimate>,
    /// The frame, with [`Needs::Picture`]; without meaning when stale.
    pub picture: Arc<FrameBuffer>,
}

impl Publication {
    /// Whether this only says that there is no fresh frame.
    pub fn is_stale(&self) -> bool {
        self.status.state == State::Stale
    }
}
