//! One camera's messages to captures, whether they come from a topic or from a bag.

use std::time::Duration;

use arrayvec::{ArrayString, ArrayVec};
use tracing::warn;

use super::unpack::MessageUnpacker;
use crate::frame::Stamp;
use crate::geometry::Intrinsics;
use crate::ros::camera_info;
use crate::ros::definition::Message;
use crate::ros::messages::{CameraInfo, CompressedImage, Header, Image};
use crate::source::{Capture, Reading, StampSource, Telemetry};

/// The period is the median of this many steps, so that neither a burst nor a pause moves it.
const STEPS: usize = 9;
/// A camera slower than this is failing, and must not make the watchdog ever more patient.
const LONGEST_PERIOD_S: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ImageKind {
    Raw,
    Compressed,
}

impl ImageKind {
    pub fn of(type_name: &str) -> Option<Self> {
        let kinds = [(Image::full_name(), Self::Raw), (CompressedImage::full_name(), Self::Compressed)];
        kinds.into_iter().find(|(name, _)| name == type_name).map(|(_, kind)| kind)
    }

    pub fn read(self, cdr: &[u8]) -> Result<ImageMessage, String> {
        match self {
            Self::Raw => Image::from_cdr(cdr).map(ImageMessage::Raw),
            Self::Compressed => CompressedImage::from_cdr(cdr).map(ImageMessage::Compressed),
        }
    }
}

pub(crate) enum ImageMessage {
    Raw(Image),
    Compressed(CompressedImage),
}

impl ImageMessage {
    pub fn header(&self) -> &Header {
        match self {
            Self::Raw(Image { header, .. }) | Self::Compressed(CompressedImage { header, .. }) => header,
        }
    }
}

pub(crate) struct CameraStream {
    pub topic: String,
    pub camera: Option<Intrinsics>,
    unpacker: MessageUnpacker,
    /// The rate that the user gave, which is not second-guessed.
    given_period_s: Option<f64>,
    last_at: Option<Stamp>,
    steps_s: ArrayVec<f64, STEPS>,
    has_complained: bool,
    /// Whether any image has had a stamp, so that zero is a time too, as at the start of a simulation.
    has_stamps: bool,
}

impl CameraStream {
    pub fn new(topic: String, fps: Option<f64>) -> Self {
        let (camera, unpacker, last_at, steps_s, has_complained, has_stamps) = Default::default();
        Self {
            topic,
            camera,
            unpacker,
            given_period_s: fps.map(f64::recip),
            last_at,
            steps_s,
            has_complained,
            has_stamps,
        }
    }

    /// An unusable `CameraInfo` leaves no camera, and so no metres.
    pub fn describe_camera(&mut self, info: &CameraInfo) {
        let camera = camera_info::read(info, &self.topic);
        if let (Err(cause), false) = (&camera, self.has_complained) {
            warn!("the CameraInfo of {} is not used: {cause}", self.topic);
            self.has_complained = true;
        }
        self.camera = camera.ok();
    }

    /// Notes that an image came.
    pub fn record_arrival(&mut self, at: Stamp) {
        if let Some(step_s) = self.last_at.replace(at).map(|last| at.seconds_since(last)).filter(|step| *step > 0.0) {
            if self.steps_s.is_full() {
                self.steps_s.remove(0);
            }
            self.steps_s.push(step_s.min(LONGEST_PERIOD_S));
        }
    }

    pub fn note_stamp(&mut self, header: &Header) {
        self.has_stamps |= Stamp::from(&header.stamp) != Stamp(0);
    }

    pub fn period(&self) -> Duration {
        let mut steps_s = self.steps_s.clone();
        steps_s.sort_by(f64::total_cmp);
        let measured_s = steps_s.get(steps_s.len().saturating_sub(1) / 2).map(|step_s| step_s.max(1e-4));
        Duration::from_secs_f64(self.given_period_s.or(measured_s).unwrap_or(1.0 / 30.0))
    }

    /// `came_at` stands in for a stamp of zero, which is how a careless driver leaves it.
    pub fn fill(&mut self, message: Result<ImageMessage, String>, came_at: Stamp, capture: &mut Capture) -> Reading {
        let Capture { picture, origin } = capture;
        let unpacked = message.map_err(Into::into).and_then(|message| {
            match &message {
                ImageMessage::Raw(image) => self.unpacker.raw(image, picture),
                ImageMessage::Compressed(image) => self.unpacker.compressed(image, picture),
            }
            .map(|()| message)
        });
        let message = match unpacked {
            Ok(message) => message,
            Err(cause) => return Reading::Damage(format!("a message on {} is dropped: {cause}", self.topic)),
        };
        self.note_stamp(message.header());
        (picture.stamp, origin.stamp_source) = match Stamp::from(&message.header().stamp) {
            Stamp(0) if came_at.0 > 0 && !self.has_stamps => (came_at, StampSource::Arrival),
            stamp => (stamp, StampSource::Header),
        };
        let optical_frame = ArrayString::from(&message.header().frame_id).unwrap_or_default();
        origin.telemetry = Telemetry { camera: self.camera, optical_frame, ..Telemetry::default() };
        Reading::Frame
    }
}
