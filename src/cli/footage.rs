//! Frames decoded beforehand, for benchmarks.

use std::path::Path;

use super::input::{Input, Pace};
use crate::frame::{FrameBuffer, PixelFormat, Size};
use crate::libav::Converter;
use crate::settings::Settings;
use crate::source::{Capture, Reading};
use crate::{Error, Result};

const DEMO_SIZE: Size = Size::fixed(1280, 720);
const MOST_BYTES: usize = 256 << 20;

/// The first `count` frames of a SOURCE argument, as far as they fit in 256 MiB. The demo comes as 720p YUYV.
pub fn hold_frames(
    source: &Path,
    settings: &Settings,
    size: Option<Size>,
    format: Option<PixelFormat>,
    count: usize,
) -> Result<Vec<FrameBuffer>> {
    let (input, mut settings) = (Input::identify(source)?, settings.clone());
    let is_demo = matches!(input, Input::Demo);
    let format = format.or(is_demo.then_some(PixelFormat::Yuyv));
    if is_demo {
        settings.source.size_px = Some(size.or(settings.source.size_px).unwrap_or(DEMO_SIZE));
    }
    let mut reader = input.open(&settings, Pace::Natural)?;
    let (mut capture, mut converter, mut pictures, mut bytes) =
        (Capture::default(), Converter::default(), Vec::new(), 0);
    while pictures.len() < count && bytes < MOST_BYTES {
        match reader.read(&mut capture)? {
            Reading::Frame => {}
            Reading::End => break,
            Reading::Damage(_) | Reading::Nothing => continue,
        }
        let frame = capture.picture.frame();
        let (format, size) = (format.unwrap_or(frame.format()), size.unwrap_or(frame.size()));
        converter.convert(&capture.picture, format, frame.orientation.turn(size), format.usual_colour())?;
        let mut picture = FrameBuffer::default();
        picture.copy_from(&converter.frame());
        (picture.stamp, picture.orientation) = (frame.stamp, frame.orientation);
        if size == frame.size() {
            picture.pixel_aspect = frame.pixel_aspect;
        }
        bytes += picture.bytes().len();
        pictures.push(picture);
    }
    if pictures.is_empty() {
        return Err(Error::input("the source", "none of its frames could be read"));
    }
    Ok(pictures)
}
