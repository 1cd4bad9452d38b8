//! What the video source and the video sinks share of libav.

mod convert;
mod decoder_log;
mod fast_yuv;
mod frame_metadata;
#[cfg(any(feature = "ros2", feature = "program"))]
mod jpeg;
mod narrow;
mod picture;
mod scaler;
#[cfg(feature = "drawing")]
mod upright;

use std::sync::Once;

use ffmpeg_next::format::Pixel;
use ffmpeg_next::frame::Video;

pub(crate) use convert::Converter;
pub(crate) use decoder_log::DecoderLog;
pub(crate) use frame_metadata::{Circumstances, FrameMetadata};
#[cfg(any(feature = "ros2", feature = "program"))]
pub(crate) use jpeg::JpegEncoder;
pub(crate) use narrow::Narrower;
pub(crate) use picture::{pixel_aspect_of, tag_pixel_aspect};
#[cfg(feature = "drawing")]
pub(crate) use upright::UprightConverter;

/// Registers libav and silences its log; its failures reach the user as errors.
pub(crate) fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        ffmpeg_next::init().expect("registering libav cannot fail");
        decoder_log::start_listening();
    });
}

/// The picture in `slot` if it has this layout, or else a new one.
pub(crate) fn reuse(slot: &mut Option<Video>, pixel: Pixel, width: u32, height: u32) -> &mut Video {
    slot.take_if(|kept| (kept.format(), kept.width(), kept.height()) != (pixel, width, height));
    slot.get_or_insert_with(|| Video::new(pixel, width, height))
}
