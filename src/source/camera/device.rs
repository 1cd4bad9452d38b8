//! Finding and opening devices.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use nokhwa::utils::{ApiBackend, CameraFormat, CameraIndex, RequestedFormat, RequestedFormatType};
use v4l::capability::Flags;
use v4l::video::{Capture, capture::Parameters};
use v4l::{Device, FourCC};

use super::modes::{self, FORMATS, Mode};

pub(super) type Failure = Box<dyn std::error::Error>;

/// One device that `roadseg cameras` shows.
pub struct CameraListing {
    /// Its present path.
    pub path: PathBuf,
    /// Its maker's name for it.
    pub name: String,
    /// Paths that stay the same when it is plugged in again.
    pub stable_paths: Vec<PathBuf>,
    /// Its modes, or why it cannot be used.
    pub modes: Result<Vec<Mode>, String>,
}

/// Every video device of this computer, by number.
pub fn list_cameras() -> Vec<CameraListing> {
    let mut found = nokhwa::query(ApiBackend::Auto).unwrap_or_default();
    found.sort_by_key(|info| info.index().as_index().ok());
    let listing = |info: &nokhwa::utils::CameraInfo| {
        let path = PathBuf::from(format!("/dev/video{}", info.index()));
        let modes = open(&path).map(|mut camera| modes::list(&mut camera)).map_err(|cause| explain(&cause));
        CameraListing { name: info.human_name(), stable_paths: stable_paths(&path), path, modes }
    };
    // nokhwa also finds sub-devices, under the numbers of unrelated cameras.
    found.iter().filter(|info| info.description().contains("/dev/video")).map(listing).collect()
}

/// udev's links to a device: by its serial number first, then by its socket.
pub(super) fn stable_paths(path: &Path) -> Vec<PathBuf> {
    let links = ["/dev/v4l/by-id", "/dev/v4l/by-path"].into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let target = path.canonicalize().ok();
    links.map(|link| link.path()).filter(|link| target.is_some() && link.canonicalize().ok() == target).collect()
}

/// nokhwa reports an operating-system error only as text.
pub(super) fn is_os_error(cause: &dyn Display, code: i32) -> bool {
    cause.to_string().contains(&format!("(os error {code})"))
}

/// The cause, with the way out where there is one.
pub(super) fn explain(cause: &dyn Display) -> String {
    let advice = [
        (libc::EBUSY, "another program is using it; `fuser -v /dev/video*` shows which"),
        (libc::EACCES, "permission denied; run `sudo usermod -aG video $USER` and log in again"),
        (libc::ENOENT, "there is no such camera; `roadseg cameras` lists them"),
        (libc::ENODEV, "it is unplugged"),
        (libc::ENOTTY, "it is not a camera; `roadseg cameras` lists them"),
        (libc::ENOSPC, "its USB bus has no bandwidth left; use --format mjpeg, a smaller --size or another socket"),
    ];
    advice
        .into_iter()
        .find(|(code, _)| is_os_error(cause, *code))
        .map_or_else(|| cause.to_string(), |(_, text)| text.into())
}

/// Opens the device in the mode that it is in.
pub(super) fn open(path: &Path) -> Result<nokhwa::Camera, Failure> {
    let node = path.canonicalize()?;
    let current = known_mode(&Device::with_path(&node)?)?;
    let number = node.to_str().and_then(|node| node.strip_prefix("/dev/video")?.parse().ok());
    let index = CameraIndex::Index(number.ok_or("cameras open only as /dev/videoN, or through a link to one")?);
    Ok(nokhwa::Camera::new(
        index,
        RequestedFormat::with_formats(RequestedFormatType::Exact(current), &[current.format()]),
    )?)
}

/// nokhwa refuses a device that was left in a format that it does not know, or at a rate that is not whole.
fn known_mode(device: &Device) -> Result<CameraFormat, Failure> {
    const WAY_OUT: &str = "send its frames through a pipe instead (docs/cameras.md)";
    if !device.query_caps()?.capabilities.contains(Flags::VIDEO_CAPTURE) {
        return Err("it gives no pictures: it is a metadata, output or multi-planar node".into());
    }
    let known = |fourcc: FourCC| FORMATS.iter().find(|format| fourcc == FourCC::new(format.2)).map(|format| format.1);
    let mut format = device.format()?;
    if known(format.fourcc).is_none() {
        let offered = device.enum_formats()?.into_iter().find(|offered| known(offered.fourcc).is_some());
        let fourcc = offered.ok_or(format!("it offers none of YUYV, NV12, MJPEG and RGB; {WAY_OUT}"))?.fourcc;
        format = device.set_format(&v4l::Format::new(format.width, format.height, fourcc))?;
    }
    let mut interval = device.params().map_err(|_| format!("it does not tell its frame rate; {WAY_OUT}"))?.interval;
    for fps in [30, 15, 60, 10, 5] {
        if interval.numerator != 1 {
            interval = device.set_params(&Parameters::with_fps(fps))?.interval;
        }
    }
    match known(format.fourcc) {
        Some(known) if interval.numerator == 1 && interval.denominator > 0 => {
            Ok(CameraFormat::new_from(format.width, format.height, known, interval.denominator))
        }
        _ => Err(format!("it has no mode with a whole number of frames a second; {WAY_OUT}").into()),
    }
}
