//! The `[source]` and `[camera]` tables of the settings file.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::check_range;
use crate::frame::{Matrix, PixelFormat, Size};

/// The frames to ask for or to expect.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct SourceSettings {
    /// The rate to ask of a camera, and to assume of a source that has none; 30 if not given.
    pub rate_fps: Option<f64>,
    /// The size of the demo, of a camera's frames or of a pipe's raw frames.
    pub size_px: Option<Size>,
    /// The format of a camera's frames or of a pipe's raw frames.
    pub format: Option<SourceFormat>,
    /// Whether a pipe's raw YUV spans 0 to 255, rather than 16 to 235.
    pub full_range: bool,
    /// The luma weights of a pipe's raw YUV.
    pub matrix: Matrix,
    /// Whether the camera is mounted upside down.
    pub upside_down: bool,
    /// The image topic of a bag that has several.
    pub topic: Option<String>,
    /// The video track, from 0, of a file or stream that has several.
    pub track: Option<usize>,
}

impl SourceSettings {
    /// The rate to assume, in frames per second.
    pub fn fps(&self) -> f64 {
        self.rate_fps.unwrap_or(30.0)
    }

    pub(crate) fn check(&self) -> Result<()> {
        check_range("source.rate_fps (--fps)", self.fps(), 0.01..=10_000.0)
    }
}

/// How a camera or a pipe sends its frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub enum SourceFormat {
    /// Motion JPEG.
    Mjpeg,
    /// Uncompressed.
    Raw(PixelFormat),
}

impl fmt::Display for SourceFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mjpeg => f.write_str("mjpeg"),
            Self::Raw(format) => format.fmt(f),
        }
    }
}

impl std::str::FromStr for SourceFormat {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let all = || PixelFormat::ALL.map(Self::Raw).into_iter().chain([Self::Mjpeg]);
        all().find(|format| format.to_string().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names: Vec<_> = all().map(String::from).collect();
            format!("{name:?} is not a format; use one of {}", names.join(", "))
        })
    }
}

impl TryFrom<String> for SourceFormat {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl From<SourceFormat> for String {
    fn from(format: SourceFormat) -> Self {
        format.to_string()
    }
}

/// Which library takes the frames from the driver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum GrabKind {
    /// Notices a silent camera, reads padded rows and copies each frame once.
    #[default]
    V4l,
    /// nokhwa's portable stream. It copies each frame twice, cannot reopen a silent camera and reads fewer modes.
    Nokhwa,
}

/// A USB camera's controls. Those that are not set stay as the device has them.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct CameraSettings {
    /// Let exposure settle for a second, then hold it. Steadier colours; a tunnel or low sun may then blind it.
    pub lock_exposure: bool,
    /// Hold exposure at this time instead. Shorter blurs less and is darker.
    pub exposure_us: Option<u32>,
    /// Let white balance settle for a second, then hold it.
    pub lock_white_balance: bool,
    /// Hold white balance at this colour temperature instead.
    pub white_balance_k: Option<u32>,
    /// Which library takes the frames.
    pub grab: GrabKind,
}

impl CameraSettings {
    pub(crate) fn check(&self) -> Result<()> {
        self.exposure_us.map_or(Ok(()), |time| check_range("camera.exposure_us", time, 100..=1_000_000))?;
        self.white_balance_k.map_or(Ok(()), |kelvin| check_range("camera.white_balance_k", kelvin, 1000..=15_000))
    }
}
