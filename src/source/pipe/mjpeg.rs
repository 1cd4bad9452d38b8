//! JPEG images one after another. Each is decoded at its own end; libav's parser would wait for the next one.

use std::io::{self, BufRead};
use std::time::Instant;

use super::Reader;
use crate::frame::{FrameBuffer, JPEG_MAGIC, Jpeg, find_jpeg_end};
use crate::source::Reading;
use crate::source::jpeg::JpegDecoder;

const LARGEST_IMAGE_BYTES: usize = 64 << 20;

pub(super) struct Mjpeg {
    reader: Reader,
    decoder: JpegDecoder,
    bytes: Vec<u8>,
    /// When the last image's last byte came.
    pub arrived_at: Instant,
}

impl Mjpeg {
    pub fn new(reader: Reader) -> Self {
        Self { reader, decoder: JpegDecoder::default(), bytes: Vec::new(), arrived_at: Instant::now() }
    }

    pub fn read(&mut self, picture: &mut FrameBuffer) -> io::Result<Reading> {
        let mut from = 0;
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
            let more = self.reader.fill_buf()?;
            if more.is_empty() && !has_started {
                return Ok(Reading::End);
            } else if more.is_empty() || self.bytes.len() > LARGEST_IMAGE_BYTES {
                break self.bytes.len();
            }
            let taken = more.len();
            self.bytes.extend_from_slice(more);
            self.reader.consume(taken);
        };
        self.arrived_at = Instant::now();
        let decoded = self.decoder.decode(&self.bytes[..length], picture);
        self.bytes.drain(..length);
        Ok(decoded.map_or_else(
            |cause| Reading::Damage(format!("a frame of the pipe is corrupt: {cause}")),
            |()| Reading::Frame,
        ))
    }
}
