//! What the video source and the video sinks share of libav.

mod complaints;
mod convert;
#[cfg(feature = "ros2")]
mod jpeg;
mod note;
mod picture;
mod quick;
#[cfg(feature = "opencv")]
mod scaler;
mod upright;

use std::sync::Once;

pub(crate) use complaints::Complaints;
pub(crate) use convert::Converter;
#[cfg(feature = "ros2")]
pub(crate) use jpeg::JpegEncoder;
pub(crate) use note::FrameNote;
#[cfg(feature = "opencv")]
pub(crate) use upright::Turner;

/// Registers libav and silences its log; its failures reach the user as errors.
pub(crate) fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        ffmpeg_next::init().expect("registering libav cannot fail");
        complaints::start_listening();
    });
}
