//! Frames from another program: Y4M, MJPEG, raw frames, or any stream that libav reads, such as H.264.

mod mjpeg;
mod y4m;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::os::fd::{AsFd, AsRawFd};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ffmpeg_next::format::{self, context::StreamIo};

use super::decoder::{DecodeMode, live_options, size_limit};
use super::freeze::FreezeDetector;
use super::live::LiveCount;
use super::{Capture, FrameClock, Reading, Source, SourceInfo, StampSource, Video, VideoOptions};
use crate::frame::{Colour, FrameBuffer, PixelFormat, Size};
use crate::image_file::JPEG_MAGIC;
use crate::{Error, Result};

/// The layout of frames that come without headers or padding.
#[derive(Clone, Copy, Debug)]
pub struct RawLayout {
    /// The pixel format.
    pub format: PixelFormat,
    /// The size.
    pub size: Size,
    /// The colours.
    pub colour: Colour,
}

impl RawLayout {
    /// Reads one frame straight into `picture`.
    fn read(&self, reader: &mut Reader, picture: &mut FrameBuffer) -> io::Result<Reading> {
        if reader.fill_buf()?.is_empty() {
            return Ok(Reading::End);
        }
        let filled = reader.read_exact(picture.reshape(self.format, self.size));
        picture.colour = self.colour;
        match filled {
            Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => {
                Ok(Reading::Damage(format!("the pipe ends within a frame of {} {}", self.size, self.format)))
            }
            other => other.map(|()| Reading::Frame),
        }
    }
}

/// The bytes that told the stream's kind, and then the rest.
type Reader = BufReader<io::Chain<Cursor<Vec<u8>>, File>>;

enum Stream {
    Raw(Reader, RawLayout),
    Y4m(y4m::Y4m),
    Mjpeg(mjpeg::Mjpeg),
    Other(Box<Video>),
}

/// Standard input or a named pipe. After its end, the next read waits for a new sender.
pub struct Pipe {
    path: Option<PathBuf>,
    raw: Option<RawLayout>,
    live: bool,
    stream: Option<Stream>,
    clock: FrameClock,
    track: Option<usize>,
    count: LiveCount,
    freeze: FreezeDetector,
}

impl Pipe {
    /// With no `path`, standard input. A `live` pipe is stamped on arrival, and any other by its rate.
    ///
    /// Nothing is opened or read before the first frame is asked for, so the watchdog covers a late sender.
    pub fn new(path: Option<&Path>, raw: Option<RawLayout>, options: impl Into<VideoOptions>, live: bool) -> Self {
        let VideoOptions { fps, track } = options.into();
        Self {
            path: path.map(Into::into),
            raw,
            live,
            stream: None,
            clock: FrameClock::new(fps),
            track,
            count: LiveCount::default(),
            freeze: FreezeDetector::default(),
        }
    }

    fn name(&self) -> &Path {
        self.path.as_deref().unwrap_or("standard input".as_ref())
    }

    fn connect(&self) -> Result<Stream> {
        let failed = |cause| Error::input(self.name(), cause);
        let opened =
            self.path.as_ref().map_or_else(|| io::stdin().as_fd().try_clone_to_owned().map(File::from), File::open);
        let (mut file, mut head) = (opened.map_err(failed)?, Vec::new());
        // A larger pipe takes a frame in fewer turns. SAFETY: the descriptor is open; for a file the call just fails.
        unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETPIPE_SZ, 1 << 20) };
        file.by_ref().take(y4m::MAGIC.len() as u64).read_to_end(&mut head).map_err(failed)?;
        if head.is_empty() {
            return Err(Error::input(self.name(), "the sender closed it before the first frame"));
        }
        let (is_y4m, is_mjpeg) = (head == y4m::MAGIC, head.starts_with(&JPEG_MAGIC));
        let reader = BufReader::new(Cursor::new(head).chain(file));
        Ok(match self.raw {
            _ if self.track > Some(0) && (is_y4m || is_mjpeg || self.raw.is_some()) => {
                return Err(Error::Usage(format!(
                    "{} has just one video track; leave out --track",
                    self.name().display()
                )));
            }
            _ if is_y4m => Stream::Y4m(y4m::Y4m::new(reader)),
            Some(layout) => Stream::Raw(reader, layout),
            None if is_mjpeg => Stream::Mjpeg(mjpeg::Mjpeg::new(reader)),
            None => {
                crate::libav::start();
                let mut options = if self.live { live_options() } else { size_limit() };
                options.set("protocol_whitelist", "none");
                let input =
                    StreamIo::from_read(reader).and_then(|io| format::input_from_stream(io, None, Some(options)));
                let unknown = |_| {
                    Error::input(self.name(), "it is not Y4M, MJPEG or H.264; for raw frames give --format and --size")
                };
                Stream::Other(Box::new(Video::from_input(
                    self.name(),
                    input.map_err(unknown)?,
                    VideoOptions { fps: self.clock.fps, track: self.track },
                    if self.live { DecodeMode::Live } else { DecodeMode::Careful },
                )?))
            }
        })
    }
}

impl Source for Pipe {
    fn info(&self) -> SourceInfo {
        let info = match &self.stream {
            Some(Stream::Other(video)) => video.info(),
            _ => self.clock.info(None),
        };
        SourceInfo { live: self.live, ..info }
    }

    fn allow_shrinking(&mut self, is_allowed: bool) {
        if let Some(Stream::Mjpeg(mjpeg)) = &mut self.stream {
            mjpeg.decoder.may_shrink = is_allowed;
        }
    }

    fn read(&mut self, capture: &mut Capture) -> Result<Reading> {
        let mut stream = self.stream.take().map_or_else(|| self.connect(), Ok)?;
        let (reading, arrived_at) = match &mut stream {
            Stream::Raw(reader, layout) => (layout.read(reader, &mut capture.picture), Instant::now()),
            Stream::Y4m(y4m) => (y4m.read(&mut capture.picture, &mut self.clock.fps), Instant::now()),
            Stream::Mjpeg(mjpeg) => {
                let patience = if self.live { self.clock.info(None).patience() } else { Duration::MAX };
                (mjpeg.read(&mut capture.picture, patience), mjpeg.arrived_at)
            }
            Stream::Other(video) => (Ok(video.read(capture)?), video.packet_read_at()),
        };
        // A codec that predicts from frame to frame may rightly give a still scene the same pixels.
        let is_bare = !matches!(stream, Stream::Other(_));
        let reading = match reading.map_err(|cause| Error::input(self.name(), cause))? {
            Reading::End => return Ok(Reading::End),
            Reading::Nothing => self.count.skip(1),
            Reading::Frame if self.live && is_bare && self.freeze.is_frozen(capture.picture.bytes(), arrived_at) => {
                self.count.skip(1)
            }
            Reading::Frame if self.live => self.count.mark(capture, arrived_at, StampSource::Arrival),
            Reading::Frame if is_bare => self.clock.mark(capture),
            other => other,
        };
        self.stream = Some(stream);
        Ok(reading)
    }
}
