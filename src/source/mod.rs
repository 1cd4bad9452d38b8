//! Where frames come from: one adapter per file, behind [`Source`].

#[cfg(feature = "ros2")]
mod bag;
#[cfg(feature = "camera")]
mod camera;
#[cfg(feature = "video")]
mod decoder;
mod demo;
mod excerpt;
#[cfg(feature = "video")]
mod freeze;
mod images;
#[cfg(feature = "video")]
mod jpeg;
#[cfg(feature = "video")]
mod live;
#[cfg(feature = "video")]
mod lookahead;
mod looped;
mod paced;
#[cfg(feature = "video")]
mod pipe;
mod reopening;
#[cfg(feature = "ros2")]
mod ros;
#[cfg(feature = "video")]
mod rtsp;
mod settings;
#[cfg(feature = "video")]
mod track;
#[cfg(feature = "video")]
mod video;

use std::ffi::OsString;
use std::time::{Duration, Instant};

use arrayvec::ArrayString;
use serde::Serialize;

#[cfg(feature = "camera")]
#[doc(hidden)]
pub use camera::{BufferLayout, BufferUnpacker};
#[cfg(feature = "camera")]
pub use camera::{Camera, CameraListing, Mode, list_cameras};
pub use demo::Demo;
pub use excerpt::Excerpt;
pub use images::Images;
#[doc(hidden)]
pub use looped::Looped;
pub use paced::Paced;
pub use reopening::Reopening;
#[cfg(feature = "program")]
pub(crate) use rtsp::redact_address;
pub use settings::{CameraSettings, GrabKind, SourceFormat, SourceSettings};
#[cfg(feature = "ros2")]
pub use {
    bag::{Bag, BagFiles},
    ros::{ImageTopic, OnGraph},
};
#[cfg(feature = "video")]
pub use {
    pipe::{Pipe, RawLayout},
    rtsp::Rtsp,
    video::{Video, VideoOptions},
};

use crate::Result;
use crate::frame::FrameBuffer;
use crate::geometry::{Intrinsics, LimitedBy};
use crate::switches::SwitchStates;

/// A supply of frames. The node calls it on the capture thread.
pub trait Source: Send {
    /// What kind of source this is.
    fn info(&self) -> SourceInfo;

    /// Waits for the next frame and writes it to `capture`, whose memory is there to be reused.
    fn read(&mut self, capture: &mut Capture) -> Result<Reading>;

    /// Passes over about `span` of a recording without reading its pictures, and returns how many frames that was.
    /// [`Paced`] asks for this when reading cannot keep up.
    fn skip(&mut self, _span: Duration) -> u64 {
        0
    }

    /// Moves towards `goal` without reading pictures, as far as the format allows, and never past it. Later frames keep
    /// their numbers and stamps. It is called only after a first frame.
    fn approach(&mut self, _goal: Goal) {}

    /// Tells a live source whether the model alone reads its pictures. It may then decode them at a fraction of their size.
    #[doc(hidden)]
    fn allow_shrinking(&mut self, _is_allowed: bool) {}
}

/// A place in a recording.
#[derive(Clone, Copy, Debug)]
pub enum Goal {
    /// The frame of this number.
    Frame(u64),
    /// The first frame that is this long after the first of all.
    Seconds(f64),
}

/// What the node needs to know of a source.
#[derive(Clone, Copy, Debug)]
pub struct SourceInfo {
    /// Whether frames come at their own pace. If so the newest wins; if not, none is dropped.
    pub live: bool,
    /// The usual time between frames.
    pub period: Duration,
    /// The number of frames, where it is known.
    pub frames: Option<u64>,
}

impl SourceInfo {
    /// The silence, or the age of a frame, that is too long: three periods, and at least 100 ms.
    pub fn patience(&self) -> Duration {
        (3 * self.period).max(Duration::from_millis(100))
    }

    /// How many frames fit in `span`, of those from number `next` on.
    fn frames_within(&self, span: Duration, next: u64) -> u64 {
        (span.div_duration_f64(self.period) as u64).min(self.frames.map_or(u64::MAX, |all| all.saturating_sub(next)))
    }
}

/// What one read gave.
#[derive(Debug, PartialEq, Eq)]
pub enum Reading {
    /// The capture holds a new frame.
    Frame,
    /// Part of the input could not be used, for this reason. Reading goes on.
    Damage(String),
    /// Nothing yet. A live source says this now and then, so that it can be stopped.
    Nothing,
    /// There are no more frames.
    End,
}

/// Where a frame's stamp came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum StampSource {
    /// The frame's number and the given rate.
    #[default]
    Rate,
    /// The recording's or the stream's own time line.
    Stream,
    /// The camera driver's capture time, as Unix time.
    Driver,
    /// The time of arrival, as Unix time.
    Arrival,
    /// The header of a ROS message.
    Header,
    /// The time of capture on the ROS clock.
    Clock,
}

/// What a source knows of a frame beside its pixels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Telemetry {
    /// The camera that took the upright picture.
    pub camera: Option<Intrinsics>,
    /// The name of its optical frame in ROS; empty if there is none.
    pub(crate) optical_frame: ArrayString<128>,
    /// The vehicle's speed, negative in reverse.
    pub forward_speed_mps: Option<f32>,
    /// How fast it turns, positive to the left.
    pub yaw_rate_dps: Option<f32>,
    /// Why the frame is not of the present, if it is not.
    pub(crate) untimely: Option<LimitedBy>,
    /// In a recording, the switches of the run that made it.
    pub(crate) switches: SwitchStates,
}

#[cfg(feature = "ros2")]
impl Telemetry {
    fn set_twist(&mut self, twist: Option<crate::ros::Twist>) {
        self.forward_speed_mps = twist.map(|twist| twist.forward_speed_mps);
        self.yaw_rate_dps = twist.map(|twist| twist.yaw_rate_dps);
    }
}

/// Which frame this is. It travels with the frame to every output.
#[derive(Debug, Default)]
pub struct Origin {
    /// The source's count of its frames, from 0.
    pub number: u64,
    /// The image's file name without its extension; empty for other sources.
    pub name: OsString,
    /// Where the stamp came from.
    pub stamp_source: StampSource,
    /// When a live frame was taken. With none, latency counts from the end of the read.
    pub captured_at: Option<Instant>,
    /// The frames that the source itself has passed over so far.
    pub skipped: u64,
    /// What came with the frame.
    pub telemetry: Telemetry,
}

impl Origin {
    /// Becomes a copy of `other`, reusing its own memory.
    pub fn copy_from(&mut self, other: &Self) {
        let mut name = std::mem::take(&mut self.name);
        name.clear();
        // No file name is longer, so this allocates once.
        name.reserve(256);
        name.push(&other.name);
        *self = Self { name, ..*other };
    }
}

/// A frame from a source.
#[derive(Debug, Default)]
pub struct Capture {
    /// The pixels and the stamp.
    pub picture: FrameBuffer,
    /// Which frame it is.
    pub origin: Origin,
}

impl<S: Source + ?Sized> Source for Box<S> {
    fn info(&self) -> SourceInfo {
        (**self).info()
    }

    fn read(&mut self, capture: &mut Capture) -> Result<Reading> {
        (**self).read(capture)
    }

    fn skip(&mut self, span: Duration) -> u64 {
        (**self).skip(span)
    }

    fn approach(&mut self, goal: Goal) {
        (**self).approach(goal);
    }

    fn allow_shrinking(&mut self, is_allowed: bool) {
        (**self).allow_shrinking(is_allowed);
    }
}

/// Numbers and stamps the frames of a source that has no times of its own.
#[derive(Clone, Copy, Debug)]
struct FrameClock {
    fps: f64,
    next: u64,
}

impl FrameClock {
    fn new(fps: f64) -> Self {
        Self { fps, next: 0 }
    }

    fn info(&self, frames: Option<u64>) -> SourceInfo {
        SourceInfo { live: false, period: Duration::from_secs_f64(1.0 / self.fps), frames }
    }

    fn seconds(&self) -> f64 {
        self.next as f64 / self.fps
    }

    fn skip(&mut self, span: Duration, frames: Option<u64>) -> u64 {
        let skipped = self.info(frames).frames_within(span, self.next);
        self.next += skipped;
        skipped
    }

    /// The last frame that is not after `goal`.
    fn number_of(&self, goal: Goal) -> u64 {
        match goal {
            Goal::Frame(number) => number,
            Goal::Seconds(seconds) => (seconds * self.fps) as u64,
        }
    }

    fn approach(&mut self, goal: Goal, frames: Option<u64>) {
        self.next = self.number_of(goal).min(frames.unwrap_or(u64::MAX)).max(self.next);
    }

    fn mark(&mut self, capture: &mut Capture) -> Reading {
        capture.picture.stamp = crate::frame::Stamp::from_seconds(self.seconds());
        (capture.origin.number, capture.origin.stamp_source) = (self.next, StampSource::Rate);
        self.next += 1;
        Reading::Frame
    }
}
