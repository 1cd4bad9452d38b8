//! Finding devices, opening them and setting their modes.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use nokhwa::utils::{ApiBackend, CameraFormat, CameraIndex, RequestedFormat, RequestedFormatType};
use v4l::Device;
use v4l::capability::Flags;
use v4l::video::{Capture, capture::Parameters};

use super::modes::{self, Mode};
use crate::Error;
use crate::source::{GrabKind, SourceSettings};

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
        let modes = open(&path).map_err(|cause| explain(&cause)).and_then(|device| modes::list(&device));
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
fn is_os_error(cause: &dyn Display, code: i32) -> bool {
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

/// Opens a device that gives pictures. Its mode stays as it is.
pub(super) fn open(path: &Path) -> Result<Device, Failure> {
    let device = Device::with_path(path)?;
    if !device.query_caps()?.capabilities.contains(Flags::VIDEO_CAPTURE) {
        return Err("it gives no pictures: it is a metadata, output or multi-planar node".into());
    }
    Ok(device)
}

/// Opens a device in nokhwa, which refuses it unless it can name the `present` mode.
pub(super) fn open_in_nokhwa(path: &Path, present: CameraFormat) -> Result<nokhwa::Camera, Failure> {
    let node = path.canonicalize()?;
    let number = node.to_str().and_then(|node| node.strip_prefix("/dev/video")?.parse().ok());
    let index = CameraIndex::Index(number.ok_or("cameras open only as /dev/videoN, or through a link to one")?);
    Ok(nokhwa::Camera::new(
        index,
        RequestedFormat::with_formats(RequestedFormatType::Exact(present), &[present.format()]),
    )?)
}

/// Puts the device in `mode`. nokhwa has no name for UYVY, grey or a rate such as 29.97, so those go through `v4l`.
fn set_mode(path: &Path, device: &Device, mode: Mode) -> Result<(), Failure> {
    let present = Mode::present(device);
    if present == Some(mode) {
        return Ok(());
    }
    if let Some((from, to)) = present.and_then(Mode::in_nokhwa).zip(mode.in_nokhwa()) {
        let request = RequestedFormatType::Exact(to);
        open_in_nokhwa(path, from)?.set_camera_requset(RequestedFormat::with_formats(request, &[to.format()]))?;
    } else {
        device.set_format(&v4l::Format::new(mode.size.width() as u32, mode.size.height() as u32, mode.fourcc()))?;
        device.set_params(&Parameters::new(mode.interval()))?;
    }
    // A driver takes the nearest mode that it has, and calls that success.
    if Mode::present(device) == Some(mode) { Ok(()) } else { Err("the driver chose another mode".into()) }
}

/// Sets the best mode that fits `wanted`, that `grab` can read and that the driver takes. `name` is for messages.
pub(super) fn choose_mode(
    (name, path): (&Path, &Path),
    device: &Device,
    wanted: &SourceSettings,
    grab: GrabKind,
) -> crate::Result<Mode> {
    let mut modes = modes::list(device).map_err(|cause| Error::input(name, cause))?;
    let mut advice = "";
    for mode in modes::candidates(&modes, wanted) {
        if grab == GrabKind::Nokhwa && mode.in_nokhwa().is_none() {
            advice = " that nokhwa can read (set camera.grab = \"v4l\")";
            continue;
        }
        match set_mode(path, device, mode) {
            Ok(()) => return Ok(mode),
            Err(cause) if is_os_error(&cause, libc::EBUSY) => return Err(Error::input(name, explain(&cause))),
            Err(_) => modes.retain(|other| *other != mode),
        }
    }
    let (name, offered) = (name.display(), Mode::describe(&modes).join(", "));
    Err(Error::Usage(format!("{name} has no mode of that --format, --size and --fps{advice}; it has {offered}")))
}
