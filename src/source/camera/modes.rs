//! A camera's modes, and the choice among them.

use std::fmt;

use nokhwa::utils::{CameraFormat, FrameFormat};
use v4l::frameinterval::FrameIntervalEnum;
use v4l::framesize::FrameSizeEnum;
use v4l::video::Capture;
use v4l::{Device, FourCC, Fraction};

use crate::frame::{PixelFormat, Size};
use crate::source::{SourceFormat, SourceSettings};

struct FormatNames {
    format: SourceFormat,
    v4l: &'static [u8; 4],
    nokhwa: Option<FrameFormat>,
}

/// The formats that the model reads, best first. nokhwa has a name for grey too, but asks the driver for `GRAY`.
const FORMATS: [FormatNames; 9] = [
    FormatNames { format: SourceFormat::Raw(PixelFormat::Yuyv), v4l: b"YUYV", nokhwa: Some(FrameFormat::YUYV) },
    FormatNames { format: SourceFormat::Raw(PixelFormat::Nv12), v4l: b"NV12", nokhwa: Some(FrameFormat::NV12) },
    FormatNames { format: SourceFormat::Raw(PixelFormat::Rgb), v4l: b"RGB3", nokhwa: Some(FrameFormat::RAWRGB) },
    FormatNames { format: SourceFormat::Raw(PixelFormat::Bgr), v4l: b"BGR3", nokhwa: Some(FrameFormat::RAWBGR) },
    FormatNames { format: SourceFormat::Raw(PixelFormat::Uyvy), v4l: b"UYVY", nokhwa: None },
    FormatNames { format: SourceFormat::Raw(PixelFormat::Yuv420), v4l: b"YU12", nokhwa: None },
    FormatNames { format: SourceFormat::Raw(PixelFormat::Yuv422), v4l: b"422P", nokhwa: None },
    FormatNames { format: SourceFormat::Mjpeg, v4l: b"MJPG", nokhwa: Some(FrameFormat::MJPEG) },
    FormatNames { format: SourceFormat::Raw(PixelFormat::Grey), v4l: b"GREY", nokhwa: None },
];

/// More pixels than this cost time, and the model sees little more.
const GOOD_AREA: f64 = 640.0 * 480.0;
/// The rates that are listed of a device that takes any within a range.
const USUAL_FPS: [u32; 7] = [60, 30, 25, 20, 15, 10, 5];

/// A size, format and rate that a camera offers.
#[derive(Clone, Copy, Debug)]
pub struct Mode {
    /// The format.
    pub format: SourceFormat,
    /// The size.
    pub size: Size,
    /// Seconds per frame, as the driver states them.
    interval: Fraction,
}

impl PartialEq for Mode {
    fn eq(&self, other: &Self) -> bool {
        (self.format, self.size, self.shown_fps()) == (other.format, other.size, other.shown_fps())
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} at {} fps", self.format, self.size, self.shown_fps())
    }
}

fn fps_of(interval: Fraction) -> f64 {
    f64::from(interval.denominator) / f64::from(interval.numerator)
}

impl Mode {
    fn new(fourcc: FourCC, width: u32, height: u32, interval: Fraction) -> Option<Self> {
        let format = FORMATS.iter().find(|names| *names.v4l == fourcc.repr)?.format;
        let size = Size::new(width as usize, height as usize).ok()?;
        (0.01..=1000.0).contains(&fps_of(interval)).then_some(Self { format, size, interval })
    }

    /// The mode that the device is in, if it can be read.
    pub(super) fn present(device: &Device) -> Option<Self> {
        let format = device.format().ok()?;
        Self::new(format.fourcc, format.width, format.height, device.params().ok()?.interval)
    }

    /// Frames per second.
    pub fn fps(&self) -> f64 {
        fps_of(self.interval)
    }

    /// To a hundredth, as a driver may state one rate by two fractions.
    fn shown_fps(&self) -> f64 {
        (100.0 * self.fps()).round() / 100.0
    }

    pub(super) fn interval(&self) -> Fraction {
        self.interval
    }

    pub(super) fn fourcc(&self) -> FourCC {
        FourCC::new(FORMATS[self.format_rank()].v4l)
    }

    /// The same mode in nokhwa's terms, if it has them.
    pub(super) fn in_nokhwa(self) -> Option<CameraFormat> {
        let format = FORMATS[self.format_rank()].nokhwa.filter(|_| self.interval.numerator == 1)?;
        let (width, height) = (self.size.width() as u32, self.size.height() as u32);
        Some(CameraFormat::new_from(width, height, format, self.interval.denominator))
    }

    fn format_rank(&self) -> usize {
        FORMATS.iter().position(|names| names.format == self.format).expect("every format is listed")
    }

    /// Lower is better. A slow rate costs most; MJPEG takes time to decode, so it must be clearly nearer to win.
    /// Grey comes after every mode with colour.
    fn cost(&self, fps: f64) -> f64 {
        let (rate, area) = ((self.fps() / fps).log2(), (self.size.area() as f64 / GOOD_AREA).log2());
        let format = match self.format {
            SourceFormat::Mjpeg => 1.2,
            SourceFormat::Raw(PixelFormat::Grey) => 1000.0,
            SourceFormat::Raw(_) => 0.01 * self.format_rank() as f64,
        };
        rate.max(-4.0 * rate) + area.max(-1.5 * area) + format
    }

    /// One line for each format and size, with its rates.
    pub fn describe(modes: &[Self]) -> Vec<String> {
        let line = |same: &[Self]| {
            let rates: Vec<_> = same.iter().map(|mode| mode.shown_fps().to_string()).collect();
            format!("{} {} at {} fps", same[0].format, same[0].size, rates.join("/"))
        };
        modes.chunk_by(|a, b| (a.format, a.size) == (b.format, b.size)).map(line).collect()
    }
}

/// The modes that can be read, or why there are none. Of a range of sizes, they have its ends and the present one.
pub(super) fn list(device: &Device) -> Result<Vec<Mode>, String> {
    let mut modes = Vec::from_iter(Mode::present(device));
    let fourccs: Vec<_> = device.enum_formats().unwrap_or_default().iter().map(|format| format.fourcc).collect();
    for &fourcc in &fourccs {
        let sizes = device.enum_framesizes(fourcc).unwrap_or_default().into_iter().flat_map(|size| match size.size {
            FrameSizeEnum::Discrete(size) => vec![(size.width, size.height)],
            FrameSizeEnum::Stepwise(range) => {
                vec![(range.min_width, range.min_height), (range.max_width, range.max_height)]
            }
        });
        for (width, height) in sizes {
            let offered = device.enum_frameintervals(fourcc, width, height).unwrap_or_default();
            let intervals = offered.into_iter().flat_map(|offered| intervals_of(offered.interval));
            modes.extend(intervals.filter_map(|interval| Mode::new(fourcc, width, height, interval)));
        }
    }
    if modes.is_empty() {
        let offered: Vec<_> = fourccs.iter().map(|fourcc| fourcc.repr.escape_ascii().to_string()).collect();
        return Err(format!(
            "it tells of no mode, with a rate, in 8-bit YUV, RGB, grey or MJPEG (its formats: {}); send its frames \
             through a pipe instead (docs/cameras.md)",
            offered.join(", ")
        ));
    }
    let layout = |mode: &Mode| (mode.format_rank(), mode.size.width(), mode.size.height());
    modes.sort_by(|a, b| layout(a).cmp(&layout(b)).then(b.fps().total_cmp(&a.fps())));
    modes.dedup();
    Ok(modes)
}

fn intervals_of(offered: FrameIntervalEnum) -> Vec<Fraction> {
    match offered {
        FrameIntervalEnum::Discrete(interval) => vec![interval],
        FrameIntervalEnum::Stepwise(range) => {
            let is_within = |usual: &Fraction| (fps_of(range.max)..=fps_of(range.min)).contains(&fps_of(*usual));
            USUAL_FPS.map(|fps| Fraction::new(1, fps)).into_iter().filter(is_within).chain([range.min]).collect()
        }
    }
}

/// The modes that fit `wanted`, best first. A rate fits to the nearest whole one, so 30 finds 29.97.
pub(super) fn candidates(modes: &[Mode], wanted: &SourceSettings) -> Vec<Mode> {
    let fits = |mode: &Mode| {
        wanted.format.is_none_or(|format| format == mode.format)
            && wanted.size_px.is_none_or(|size| size == mode.size)
            && wanted.rate_fps.is_none_or(|fps| (fps - mode.fps()).abs() <= 0.5)
    };
    let mut candidates: Vec<_> = modes.iter().copied().filter(fits).collect();
    candidates.sort_by(|a, b| a.cost(wanted.fps()).total_cmp(&b.cost(wanted.fps())));
    candidates
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_webcam_gets_a_fast_mode_and_is_spared_decoding_where_it_can_be() {
        let mode = |format: &str, size: &str, fps| Mode {
            format: format.parse().unwrap(),
            size: size.parse().unwrap(),
            interval: Fraction::new(1, fps),
        };
        let modes = [
            mode("yuyv", "160x120", 30),
            mode("yuyv", "640x480", 30),
            mode("yuyv", "640x480", 15),
            mode("yuyv", "1280x720", 10),
            mode("mjpeg", "640x480", 30),
            mode("mjpeg", "1280x720", 30),
            mode("grey", "1280x720", 30),
            Mode { interval: Fraction::new(1001, 60_000), ..mode("uyvy", "1920x1080", 60) },
        ];
        let best = |size: Option<&str>, rate_fps| {
            let wanted =
                SourceSettings { size_px: size.map(|size| size.parse().unwrap()), rate_fps, ..Default::default() };
            candidates(&modes, &wanted).first().copied()
        };
        assert_eq!([best(None, None), best(Some("1280x720"), None)], [Some(modes[1]), Some(modes[5])]);
        assert_eq!([best(None, Some(10.0)), best(Some("800x600"), None)], [Some(modes[3]), None]);
        assert_eq!([best(None, Some(60.0)), best(None, Some(59.94))], [Some(modes[7]); 2]);
        assert_eq!(modes[7].to_string(), "uyvy 1920x1080 at 59.94 fps");
    }
}
