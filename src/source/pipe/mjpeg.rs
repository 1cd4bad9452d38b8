//! JPEG images one after another. Each is decoded at its own end; libav's parser would wait for the next one.

use std::io::{self, BufRead};
use std::time::{Duration, Instant};

use super::Reader;
use crate::frame::FrameBuffer;
use crate::image_file::{JPEG_MAGIC, Jpeg, find_jpeg_end};
use crate::source::Reading;
use crate::source::jpeg::JpegDecoder;

const LARGEST_IMAGE_BYTES: usize = 64 << 20;

pub(super) struct Mjpeg {
    reader: Reader,
    pub decoder: JpegDecoder,
    bytes: Vec<u8>,
    /// When the last image's last byte came.
    pub arrived_at: Instant,
    /// When the newest bytes came.
    filled_at: Instant,
    /// How long the last image waited for the next one to show its end.
    last_hold: Duration,
}

impl Mjpeg {
    pub fn new(reader: Reader) -> Self {
        let now = Instant::now();
        Self {
            reader,
            decoder: JpegDecoder::default(),
            bytes: Vec::new(),
            arrived_at: now,
            filled_at: now,
            last_hold: Duration::MAX,
        }
    }

    /// An image with no end mark ends when the next starts. One that waits far longer than usual, and longer than
    /// `patience`, gives nothing.
    pub fn read(&mut self, picture: &mut FrameBuffer, patience: Duration) -> io::Result<Reading> {
        // How many bytes there were before the last wait for more, and when they had come.
        let (mut from, mut earlier) = (0, (0, self.filled_at));
        let length = loop {
            if !self.bytes.starts_with(&JPEG_MAGIC) {
                let start = memchr::memmem::find(&self.bytes, &JPEG_MAGIC);
                self.bytes.drain(..start.unwrap_or(self.bytes.len().saturating_sub(2)));
            }
            let has_started = self.bytes.starts_with(&JPEG_MAGIC);
            match has_started.then(|| find_jpeg_end(&self.bytes, from)) {
                Some(Jpeg::Whole(length) | Jpeg::Interrupted(length)) => break length,
                Some(Jpeg::Unfinished(next)) => from = next,
                None => {}
            }
            earlier = (self.bytes.len(), self.filled_at);
            let more = self.reader.fill_buf()?;
            self.filled_at = Instant::now();
            if more.is_empty() && !has_started {
                return Ok(Reading::End);
            } else if more.is_empty() || self.bytes.len() > LARGEST_IMAGE_BYTES {
                break self.bytes.len();
            }
            let taken = more.len();
            self.bytes.extend_from_slice(more);
            self.reader.consume(taken);
        };
        self.arrived_at = if length <= earlier.0 { earlier.1 } else { Instant::now() };
        let decoded = self.decoder.decode(&self.bytes[..length], picture);
        self.bytes.drain(..length);
        let hold = self.filled_at.saturating_duration_since(self.arrived_at);
        let usual = std::mem::replace(&mut self.last_hold, hold);
        if decoded.is_ok() && hold > patience.max(usual.saturating_mul(3)) {
            return Ok(Reading::Nothing);
        }
        Ok(decoded.map_or_else(
            |cause| Reading::Damage(format!("a frame of the pipe is corrupt: {cause}")),
            |()| Reading::Frame,
        ))
    }
}
