//! From a driver's buffer to a frame: one copy, or one JPEG decode, and the check for a frozen picture.

use std::time::Instant;

use crate::frame::{Colour, Frame, FrameBuffer, Size};
use crate::source::freeze::FreezeDetector;
use crate::source::jpeg::JpegDecoder;
use crate::source::{Reading, SourceFormat};

/// How a driver's buffer is laid out.
#[derive(Clone, Copy, Debug)]
pub struct BufferLayout {
    /// The format. Raw planes follow each other.
    pub format: SourceFormat,
    /// The size of a raw frame.
    pub size: Size,
    /// Bytes from one row of the first plane to the next.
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

/// All that the capture thread does with a camera's buffer.
#[derive(Default)]
pub struct BufferUnpacker {
    freeze: FreezeDetector,
    jpeg: JpegDecoder,
}

impl BufferUnpacker {
    /// Lets a JPEG be decoded at the least size that the model needs.
    pub fn allow_shrinking(&mut self, is_allowed: bool) {
        self.jpeg.may_shrink = is_allowed;
    }

    /// Fills `picture` from a buffer that came at `now`. A frozen picture gives nothing, and a corrupt one damage.
    pub fn unpack(&mut self, bytes: &[u8], layout: BufferLayout, now: Instant, picture: &mut FrameBuffer) -> Reading {
        if self.freeze.is_frozen(bytes, now) {
            return Reading::Nothing;
        }
        let unpacked = match layout.format {
            SourceFormat::Mjpeg => self.jpeg.decode(bytes, picture),
            SourceFormat::Raw(format) => {
                Frame::strided(format, layout.size, bytes, layout.stride).map_err(Into::into).map(|frame| {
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
        let (mut unpacker, mut picture) = (BufferUnpacker::default(), FrameBuffer::default());
        assert_eq!(unpacker.unpack(&bytes, layout, Instant::now(), &mut picture), Reading::Frame);
        assert!(picture.bytes().iter().copied().eq((0..48).flat_map(|row| [row; 64])));
        assert!(matches!(unpacker.unpack(&bytes[..3000], layout, Instant::now(), &mut picture), Reading::Damage(_)));
    }
}
