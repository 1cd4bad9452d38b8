//! From a driver's buffer to a frame: one copy, or one JPEG decode, and the check for a frozen picture.

use std::time::{Duration, Instant};

use crate::frame::{Colour, Frame, FrameBuffer, Plane, Size, Stamp};
use crate::source::jpeg::JpegDecoder;
use crate::source::{Reading, SourceFormat};

/// A sensor's noise changes every frame, so bytes that stay the same for this long are not a picture of now.
const FROZEN_AFTER: Duration = Duration::from_millis(500);

/// How a driver's buffer is laid out.
#[derive(Clone, Copy, Debug)]
pub struct BufferLayout {
    /// The format. Raw planes follow each other at one stride.
    pub format: SourceFormat,
    /// The size of a raw frame.
    pub size: Size,
    /// Bytes from one raw row to the next.
    pub stride: usize,
    /// The colours of a raw frame.
    pub colour: Colour,
}

impl BufferLayout {
    /// Rows without padding, in the format's usual colours.
    pub fn packed(format: SourceFormat, size: Size) -> Self {
        let (stride, colour) = match format {
            SourceFormat::Mjpeg => Default::default(),
            SourceFormat::Raw(raw) => {
                (raw.plane_shapes(size).map(|shape| shape.row_bytes).max().unwrap_or(0), raw.usual_colour())
            }
        };
        Self { format, size, stride, colour }
    }
}

/// Checksums of a buffer. The whole is read only when a sample of it has not changed.
#[derive(Default)]
struct Freeze {
    sample: u32,
    whole: Option<u32>,
    changed_at: Option<Instant>,
}

impl Freeze {
    fn is_frozen(&mut self, bytes: &[u8], now: Instant) -> bool {
        let mut hasher = crc32fast::Hasher::new();
        bytes.chunks(bytes.len() / 16 + 256).for_each(|part| hasher.update(&part[..part.len().min(256)]));
        let sample = hasher.finalize();
        let whole = (std::mem::replace(&mut self.sample, sample) == sample).then(|| crc32fast::hash(bytes));
        let last_whole = std::mem::replace(&mut self.whole, whole);
        if whole.is_none() || last_whole.is_some_and(|last| Some(last) != whole) {
            self.changed_at = Some(now);
        }
        now - *self.changed_at.get_or_insert(now) >= FROZEN_AFTER
    }
}

/// All that the capture thread does with a camera's buffer.
#[derive(Default)]
pub struct Unpacker {
    freeze: Freeze,
    jpeg: JpegDecoder,
}

impl Unpacker {
    /// Fills `picture` from a buffer that came at `now`. A frozen picture gives nothing, and a corrupt one damage.
    pub fn unpack(&mut self, bytes: &[u8], layout: BufferLayout, now: Instant, picture: &mut FrameBuffer) -> Reading {
        if self.freeze.is_frozen(bytes, now) {
            return Reading::Nothing;
        }
        let unpacked = match layout.format {
            SourceFormat::Mjpeg => self.jpeg.decode(bytes, picture),
            SourceFormat::Raw(format) => {
                let second = bytes.get(layout.stride * layout.size.height()..).unwrap_or_default();
                let planes = [bytes, second].map(|bytes| Plane { bytes, stride: layout.stride });
                let count = format.plane_shapes(layout.size).count().min(planes.len());
                Frame::new(format, layout.size, &planes[..count], Stamp::default()).map_err(Into::into).map(|frame| {
                    picture.copy_from(&frame);
                    picture.colour = layout.colour;
                })
            }
        };
        unpacked
            .map_or_else(|cause| Reading::Damage(format!("a camera frame is corrupt: {cause}")), |()| Reading::Frame)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::PixelFormat;

    const SIZE: Size = Size::fixed(64, 32);

    #[test]
    fn padding_is_left_behind_and_a_short_buffer_is_damage() {
        let layout = BufferLayout { stride: 80, ..BufferLayout::packed(SourceFormat::Raw(PixelFormat::Nv12), SIZE) };
        let bytes: Vec<u8> = (0..48).flat_map(|row| [[row; 64].as_slice(), &[255; 16]].concat()).collect();
        let (mut unpacker, mut picture) = (Unpacker::default(), FrameBuffer::default());
        assert_eq!(unpacker.unpack(&bytes, layout, Instant::now(), &mut picture), Reading::Frame);
        assert!(picture.bytes().iter().copied().eq((0..48).flat_map(|row| [row; 64])));
        assert!(matches!(unpacker.unpack(&bytes[..3000], layout, Instant::now(), &mut picture), Reading::Damage(_)));
    }

    #[test]
    fn identical_bytes_freeze_after_half_a_second_and_one_changed_byte_thaws_them() {
        let (mut freeze, mut bytes, start) = (Freeze::default(), vec![7; 100_000], Instant::now());
        let mut at = |bytes: &[u8], ms| freeze.is_frozen(bytes, start + Duration::from_millis(ms));
        assert_eq!([0, 200, 400, 500, 900].map(|ms| at(&bytes, ms)), [false, false, false, true, true]);
        bytes[1000] = 8;
        assert_eq!([1000, 1400, 1500].map(|ms| at(&bytes, ms)), [false, false, true]);
    }
}
