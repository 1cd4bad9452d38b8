//! The choice among a container's video tracks, and what the container declares of one.

use std::path::Path;

use ffmpeg_next::format::{context::Input, stream::Disposition};
use ffmpeg_next::{Stream, ffi, media};
use tracing::warn;

use crate::frame::PixelAspect;
use crate::libav::pixel_aspect_of;
use crate::{Error, Result};

/// Demuxers that draw a text file as a picture.
const TEXT_FORMATS: [&str; 5] = ["tty", "bin", "xbin", "adf", "idf"];

/// Video track number `wanted`, from 0. Unasked it is the first, which is a dashcam's front, and the rest are named.
pub(super) fn choose<'a>(name: &Path, input: &'a Input, wanted: Option<usize>) -> Result<Stream<'a>> {
    let is_video = |stream: &Stream| {
        stream.parameters().medium() == media::Type::Video && !stream.disposition().contains(Disposition::ATTACHED_PIC)
    };
    let mut tracks: Vec<_> = input.streams().filter(is_video).collect();
    if tracks.is_empty() || TEXT_FORMATS.contains(&input.format().name()) {
        return Err(Error::input(name, "it holds no video"));
    }
    let describe = |(number, track): (usize, &Stream)| {
        let [width, height] = declared_sides(track);
        format!("{number} ({width}x{height})")
    };
    let (name, listed) = (name.display(), tracks.iter().enumerate().map(describe).collect::<Vec<_>>().join(", "));
    match wanted {
        Some(number) if number >= tracks.len() => {
            return Err(Error::Usage(format!("{name} has no video track {number}; --track can be {listed}")));
        }
        None if tracks.len() > 1 => {
            warn!("{name} has the video tracks {listed}; reading the first, unless --track or source.track chooses");
        }
        _ => {}
    }
    Ok(tracks.swap_remove(wanted.unwrap_or(0)))
}

/// The width and the height; zeros if no frame has shown them yet.
pub(super) fn declared_sides(track: &Stream) -> [usize; 2] {
    // SAFETY: the pointer is to live parameters that the track's container owns.
    let parameters = unsafe { &*track.parameters().as_ptr() };
    [parameters.width, parameters.height].map(|side| side.max(0) as usize)
}

/// The container's word on the pixels' shape, which players put before the codec's.
pub(super) fn declared_pixel_aspect(track: &Stream) -> Option<PixelAspect> {
    // SAFETY: the pointer is to the live stream behind `track`.
    pixel_aspect_of(unsafe { (*track.as_ptr()).sample_aspect_ratio }.into())
}

/// How long the file says that the track plays. An edit list shortens the track, and not always the whole file.
pub(super) fn declared_duration_s(input: &Input, track: &Stream) -> Option<f64> {
    // SAFETY: the pointer is to the live context that `input` owns.
    let method = unsafe { (*input.as_ptr()).duration_estimation_method };
    let durations_s = [
        input.duration() as f64 / f64::from(ffi::AV_TIME_BASE),
        track.duration() as f64 * f64::from(track.time_base()),
    ];
    let shortest_s = durations_s.into_iter().filter(|&seconds| seconds > 0.0).reduce(f64::min);
    shortest_s.filter(|_| method == ffi::AVDurationEstimationMethod::AVFMT_DURATION_FROM_STREAM)
}
