//! A camera's modes, and the choice among them.

use std::fmt;
use std::path::Path;

use nokhwa::utils::{CameraFormat, FrameFormat, RequestedFormat, RequestedFormatType};

use super::device::{explain, is_os_error};
use crate::frame::{PixelFormat, Size};
use crate::source::{SourceFormat, SourceSettings};
use crate::{Error, Result};

/// The formats that nokhwa can set, best first, each with its names in nokhwa and in V4L2.
pub(super) const FORMATS: [(SourceFormat, FrameFormat, &[u8; 4]); 5] = [
    (SourceFormat::Raw(PixelFormat::Yuyv), FrameFormat::YUYV, b"YUYV"),
    (SourceFormat::Raw(PixelFormat::Nv12), FrameFormat::NV12, b"NV12"),
    (SourceFormat::Raw(PixelFormat::Rgb), FrameFormat::RAWRGB, b"RGB3"),
    (SourceFormat::Raw(PixelFormat::Bgr), FrameFormat::RAWBGR, b"BGR3"),
    (SourceFormat::Mjpeg, FrameFormat::MJPEG, b"MJPG"),
];

/// More pixels than this cost time, and the model sees little more.
const GOOD_AREA: f64 = 640.0 * 480.0;

/// A size, format and rate that a camera offers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode {
    /// The format.
    pub format: SourceFormat,
    /// The size.
    pub size: Size,
    /// Frames per second.
    pub fps: u32,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} at {} fps", self.format, self.size, self.fps)
    }
}

impl Mode {
    fn of(mode: CameraFormat) -> Option<Self> {
        let format = FORMATS.iter().find(|format| format.1 == mode.format())?.0;
        let size = Size::new(mode.width() as usize, mode.height() as usize).ok()?;
        (1..=1000).contains(&mode.frame_rate()).then_some(Self { format, size, fps: mode.frame_rate() })
    }

    fn format_rank(&self) -> usize {
        FORMATS.iter().position(|format| format.0 == self.format).expect("listed from these formats")
    }

    /// Lower is better. A slow rate costs most; MJPEG takes time to decode, so it must be clearly nearer to win.
    fn cost(&self, fps: f64) -> f64 {
        let (rate, area) = ((f64::from(self.fps) / fps).log2(), (self.size.area() as f64 / GOOD_AREA).log2());
        let format = if self.format == SourceFormat::Mjpeg { 1.2 } else { 0.01 * self.format_rank() as f64 };
        rate.max(-4.0 * rate) + area.max(-1.5 * area) + format
    }

    /// One line for each format and size, with its rates.
    pub fn describe(modes: &[Self]) -> Vec<String> {
        let line = |same: &[Self]| {
            let rates: Vec<_> = same.iter().map(|mode| mode.fps.to_string()).collect();
            format!("{} {} at {} fps", same[0].format, same[0].size, rates.join("/"))
        };
        modes.chunk_by(|a, b| (a.format, a.size) == (b.format, b.size)).map(line).collect()
    }
}

/// The present mode is always among them, since nokhwa misreads a device that offers a range of rates.
pub(super) fn list(camera: &mut nokhwa::Camera) -> Vec<Mode> {
    let mut offered = vec![camera.camera_format()];
    for (_, format, _) in FORMATS {
        for (size, rates) in camera.compatible_list_by_resolution(format).unwrap_or_default() {
            offered.extend(rates.into_iter().map(|fps| CameraFormat::new(size, format, fps)));
        }
    }
    let mut modes: Vec<_> = offered.into_iter().filter_map(Mode::of).collect();
    modes.sort_by_key(|mode| (mode.format_rank(), mode.size.width(), mode.size.height(), u32::MAX - mode.fps));
    modes.dedup();
    modes
}

fn candidates(modes: &[Mode], wanted: &SourceSettings) -> Vec<Mode> {
    let fits = |mode: &Mode| {
        wanted.format.is_none_or(|format| format == mode.format)
            && wanted.size_px.is_none_or(|size| size == mode.size)
            && wanted.rate_fps.is_none_or(|fps| fps.round() == f64::from(mode.fps))
    };
    let mut candidates: Vec<_> = modes.iter().copied().filter(fits).collect();
    candidates.sort_by(|a, b| a.cost(wanted.fps()).total_cmp(&b.cost(wanted.fps())));
    candidates
}

/// Sets the best mode that fits `wanted` and that the driver takes; nokhwa lists 7.5 frames a second as 15.
pub(super) fn choose(camera: &mut nokhwa::Camera, name: &Path, wanted: &SourceSettings) -> Result<Mode> {
    let (mut modes, present) = (list(camera), Mode::of(camera.camera_format()));
    for mode in candidates(&modes, wanted) {
        let format = FORMATS[mode.format_rank()].1;
        let exact = CameraFormat::new_from(mode.size.width() as u32, mode.size.height() as u32, format, mode.fps);
        if present == Some(mode) && camera.refresh_camera_format().is_ok_and(|now| now == exact) {
            return Ok(mode);
        }
        match camera.set_camera_requset(RequestedFormat::with_formats(RequestedFormatType::Exact(exact), &[format])) {
            Ok(_) => return Ok(mode),
            Err(cause) if is_os_error(&cause, libc::EBUSY) => return Err(Error::input(name, explain(&cause))),
            Err(_) => modes.retain(|other| *other != mode),
        }
    }
    let offered = Mode::describe(&modes).join(", ");
    Err(Error::Usage(format!("{} has no mode of that --format, --size and --fps; it has {offered}", name.display())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_webcam_gets_a_fast_mode_and_is_spared_decoding_where_it_can_be() {
        let mode =
            |format: &str, size: &str, fps| Mode { format: format.parse().unwrap(), size: size.parse().unwrap(), fps };
        let modes = [
            mode("yuyv", "160x120", 30),
            mode("yuyv", "640x480", 30),
            mode("yuyv", "640x480", 15),
            mode("yuyv", "1280x720", 10),
            mode("mjpeg", "640x480", 30),
            mode("mjpeg", "1280x720", 30),
        ];
        let best = |size: Option<&str>, rate_fps| {
            let wanted =
                SourceSettings { size_px: size.map(|size| size.parse().unwrap()), rate_fps, ..Default::default() };
            candidates(&modes, &wanted).first().copied()
        };
        assert_eq!([best(None, None), best(Some("1280x720"), None)], [Some(modes[1]), Some(modes[5])]);
        assert_eq!([best(None, Some(10.0)), best(Some("800x600"), None)], [Some(modes[3]), None]);
    }
}
