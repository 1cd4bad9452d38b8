//! The two ways of taking a filled buffer from the driver.

use std::io;
use std::mem::ManuallyDrop;
use std::path::Path;
use std::time::{Duration, SystemTime};

use v4l::buffer::{Flags, Type};
use v4l::format::{Colorspace, Quantization};
use v4l::io::traits::{CaptureStream, Stream};
use v4l::prelude::{Device, MmapStream};
use v4l::video::Capture;

use super::device::{Failure, open_in_nokhwa};
use super::modes::Mode;
use super::unpack::BufferLayout;
use crate::frame::{Colour, Matrix};
use crate::source::{GrabKind, SourceFormat};

/// The driver's queue; nokhwa asks for as many.
pub(super) const BUFFERS: u32 = 4;
const POLL_MS: i32 = 100;
const FIRST_FRAME_PATIENCE: Duration = Duration::from_secs(5);
/// A stamp that makes a frame older than this is on some other clock.
const BELIEVABLE_AGE: Duration = Duration::from_secs(86_400);

pub(super) struct Buffer<'a> {
    pub bytes: &'a [u8],
    pub layout: BufferLayout,
    /// The time since the driver's stamp, if it gave one.
    pub age: Option<Duration>,
    pub sequence: Option<u32>,
    pub is_corrupt: bool,
    /// Whether a newer buffer is already waiting.
    pub is_superseded: bool,
}

pub(super) trait Grab: Send {
    /// The oldest filled buffer, or `None` if there is none for a moment.
    fn next(&mut self) -> Result<Option<Buffer<'_>>, Failure>;
}

pub(super) fn start(kind: GrabKind, path: &Path, device: &Device, mode: Mode) -> Result<Box<dyn Grab>, Failure> {
    let layout = BufferLayout::packed(mode.format, mode.size);
    Ok(match kind {
        GrabKind::V4l => Box::new(V4lGrab::start(device, layout)?),
        GrabKind::Nokhwa => {
            let mut camera = open_in_nokhwa(path, mode.in_nokhwa().ok_or("nokhwa cannot read its mode")?)?;
            camera.open_stream()?;
            Box::new(NokhwaGrab { camera, layout, last: None })
        }
    })
}

struct V4lGrab {
    stream: ManuallyDrop<MmapStream<'static>>,
    layout: BufferLayout,
    is_streaming: bool,
}

impl V4lGrab {
    fn start(device: &Device, packed: BufferLayout) -> io::Result<Self> {
        let format = device.format()?;
        let matrix = match format.colorspace {
            Colorspace::Rec709 => Matrix::Bt709,
            Colorspace::Rec2020 => Matrix::Bt2020,
            _ => Matrix::Bt601,
        };
        let full_range = match format.quantization {
            Quantization::Default => packed.colour.full_range || matches!(format.colorspace, Colorspace::JPEG),
            declared => matches!(declared, Quantization::FullRange),
        };
        let layout = BufferLayout {
            stride: packed.stride.max(format.stride as usize),
            colour: Colour { matrix, full_range },
            ..packed
        };
        let mut stream = MmapStream::with_buffers(device, Type::VideoCapture, BUFFERS)?;
        stream.set_timeout(FIRST_FRAME_PATIENCE);
        Ok(Self { stream: ManuallyDrop::new(stream), layout, is_streaming: false })
    }
}

impl Grab for V4lGrab {
    fn next(&mut self) -> Result<Option<Buffer<'_>>, Failure> {
        // The stream's own time-out leaves it unusable, so the waiting is done here.
        let handle = self.stream.handle();
        if std::mem::replace(&mut self.is_streaming, true) {
            match handle.poll(libc::POLLIN, POLL_MS) {
                Ok(0) => return Ok(None),
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => return Ok(None),
                other => other?,
            };
        }
        let (bytes, metadata) = self.stream.next().map_err(|cause| match cause.kind() {
            io::ErrorKind::TimedOut => Failure::from("it sends no picture"),
            _ => cause.into(),
        })?;
        let now = monotonic_now();
        let is_monotonic = metadata.flags & Flags::TIMESTAMP_MASK == Flags::TIMESTAMP_MONOTONIC;
        let stamp = Some(Duration::from(metadata.timestamp)).filter(|stamp| is_monotonic && !stamp.is_zero());
        Ok(Some(Buffer {
            bytes: bytes.get(..metadata.bytesused as usize).unwrap_or(bytes),
            layout: self.layout,
            // Some drivers stamp the frame's end a little ahead of time.
            age: stamp.filter(|stamp| stamp.abs_diff(now) < BELIEVABLE_AGE).map(|stamp| now.saturating_sub(stamp)),
            sequence: Some(metadata.sequence),
            is_corrupt: metadata.flags.contains(Flags::ERROR),
            is_superseded: handle.poll(libc::POLLIN, 0).is_ok_and(|ready| ready > 0),
        }))
    }
}

impl Drop for V4lGrab {
    fn drop(&mut self) {
        // The stream's own drop panics on any failure to stop but an unplug; such a stream is leaked instead.
        if self.stream.stop().err().is_none_or(|cause| cause.raw_os_error() == Some(libc::ENODEV)) {
            // SAFETY: this is the stream's last use.
            unsafe { ManuallyDrop::drop(&mut self.stream) };
        }
    }
}

/// The clock of the driver's stamps, which `Instant` does not reveal.
fn monotonic_now() -> Duration {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is writable, and this clock always exists.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &raw mut now) };
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

struct NokhwaGrab {
    camera: nokhwa::Camera,
    layout: BufferLayout,
    last: Option<nokhwa::Buffer>,
}

impl Grab for NokhwaGrab {
    fn next(&mut self) -> Result<Option<Buffer<'_>>, Failure> {
        let (frame, layout) = (self.last.insert(self.camera.frame()?), self.layout);
        // nokhwa gives the whole buffer and no stride, so room for longer rows means that they may be padded.
        if matches!(layout.format, SourceFormat::Raw(raw) if frame.buffer().len() >= raw.packed_bytes(layout.size) + 4096)
        {
            return Err("its rows may be padded, which nokhwa does not tell; set camera.grab = \"v4l\"".into());
        }
        let age = frame.capture_timestamp().and_then(|stamp| (SystemTime::UNIX_EPOCH + stamp).elapsed().ok());
        let age = age.filter(|age| *age < BELIEVABLE_AGE);
        Ok(Some(Buffer { bytes: frame.buffer(), layout, age, sequence: None, is_corrupt: false, is_superseded: false }))
    }
}
