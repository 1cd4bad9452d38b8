//! One camera's messages to captures, whether they come from a topic or from a bag.

use std::error::Error;
use std::time::Duration;

use arrayvec::{ArrayString, ArrayVec};
use tracing::warn;

use super::kind::ImageMessage;
use super::packets::{PacketDecoder, codec_of};
use super::unpack::MessageUnpacker;
use crate::frame::{FrameBuffer, Stamp};
use crate::geometry::Intrinsics;
use crate::ros::camera_info;
use crate::ros::messages::{CameraInfo, Header};
use crate::source::{Capture, Reading, StampSource, Telemetry};

/// The period is the median of this many steps, so that neither a burst nor a pause moves it.
const STEPS: usize = 9;
/// A camera slower than this is failing, and must not make the watchdog ever more patient.
const LONGEST_PERIOD_S: f64 = 0.5;

pub(crate) struct CameraStream {
    pub topic: String,
    pub camera: Option<Intrinsics>,
    unpacker: MessageUnpacker,
    video: Option<PacketDecoder>,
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
            video: None,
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

    /// Says that messages were lost or passed over.
    pub fn note_gap(&mut self) {
        self.video.iter_mut().for_each(PacketDecoder::break_stream);
    }

    pub fn is_video(&self) -> bool {
        self.video.is_some()
    }

    /// How many messages came after that of the last frame. Only video holds any back.
    pub fn frames_held(&self) -> u64 {
        self.video.as_ref().map_or(0, |video| video.frames_held() as u64)
    }

    /// `came_at` stands in for a stamp of zero, which is how a careless driver leaves it.
    pub fn fill(&mut self, message: Result<ImageMessage, String>, came_at: Stamp, capture: &mut Capture) -> Reading {
        let message = message.inspect_err(|_| self.note_gap());
        let unpacked = message.map_err(Into::into).and_then(|message| self.unpack(message, &mut capture.picture));
        self.finish(unpacked, came_at, capture)
    }

    /// After the last message, the next frame that the decoder still holds.
    pub fn drain(&mut self, came_at: Stamp, capture: &mut Capture) -> Reading {
        let unpacked = self.video.as_mut().map_or(Ok(None), |video| video.decode(None, &mut capture.picture));
        match self.finish(unpacked, came_at, capture) {
            Reading::Frame => Reading::Frame,
            _ => Reading::End,
        }
    }

    /// Returns the header of the picture, if there is one yet.
    fn unpack(&mut self, message: ImageMessage, picture: &mut FrameBuffer) -> Result<Option<Header>, Box<dyn Error>> {
        match &message {
            ImageMessage::Raw(image) => self.unpacker.raw(image, picture)?,
            ImageMessage::Compressed(image) => match codec_of(&image.format) {
                Some(codec) => {
                    let video = self.video.take().filter(|video| video.codec == codec);
                    let video = video.map_or_else(|| PacketDecoder::open(codec), Ok)?;
                    return self.video.insert(video).decode(Some(image), picture);
                }
                None => self.unpacker.compressed(image, picture)?,
            },
        }
        Ok(Some(message.header().clone()))
    }

    fn finish(
        &mut self,
        unpacked: Result<Option<Header>, Box<dyn Error>>,
        came_at: Stamp,
        capture: &mut Capture,
    ) -> Reading {
        let Capture { picture, origin } = capture;
        let header = match unpacked {
            Ok(Some(header)) => header,
            Ok(None) => return Reading::Nothing,
            Err(cause) => return Reading::Damage(format!("a message on {} is dropped: {cause}", self.topic)),
        };
        self.note_stamp(&header);
        (picture.stamp, origin.stamp_source) = match Stamp::from(&header.stamp) {
            Stamp(0) if came_at.0 > 0 && !self.has_stamps => (came_at, StampSource::Arrival),
            stamp => (stamp, StampSource::Header),
        };
        let optical_frame = ArrayString::from(&header.frame_id).unwrap_or_default();
        origin.telemetry = Telemetry { camera: self.camera, optical_frame, ..Telemetry::default() };
        Reading::Frame
    }
}
