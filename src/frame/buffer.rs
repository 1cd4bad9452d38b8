use aligned_vec::{AVec, avec};

use super::{Colour, Frame, Orientation, PixelAspect, PixelFormat, Size, Stamp};

/// libav's vector code may touch this many bytes past the last row.
const SLACK_BYTES: usize = 64;

/// A frame that owns its pixels, packed without padding, and reuses its memory.
#[derive(Clone, Debug)]
pub struct FrameBuffer {
    format: PixelFormat,
    size: Size,
    bytes: AVec<u8>,
    /// The picture's own size, where it was decoded at a fraction of that. Only the model may then read it.
    pub(crate) shrunk_from: Option<Size>,
    /// See [`Frame::stamp`].
    pub stamp: Stamp,
    /// See [`Frame::colour`].
    pub colour: Colour,
    /// See [`Frame::orientation`].
    pub orientation: Orientation,
    /// See [`Frame::pixel_aspect`].
    pub pixel_aspect: PixelAspect,
}

impl FrameBuffer {
    /// Takes a new layout, upright, square and in the format's usual colours, and returns the bytes to fill.
    /// They keep their values if the layout is the same.
    pub fn reshape(&mut self, format: PixelFormat, size: Size) -> &mut [u8] {
        (self.format, self.size, self.shrunk_from) = (format, size, None);
        (self.colour, self.orientation) = (format.usual_colour(), Orientation::UPRIGHT);
        self.pixel_aspect = PixelAspect::SQUARE;
        let length = format.packed_bytes(size);
        if self.bytes.len() < length + SLACK_BYTES {
            self.bytes = avec![0; length + SLACK_BYTES];
        }
        &mut self.bytes[..length]
    }

    /// Becomes a copy of `frame`.
    pub fn copy_from(&mut self, frame: &Frame) {
        let mut rest = self.reshape(frame.format, frame.size);
        for (shape, plane) in frame.format.plane_shapes(frame.size).zip(frame.planes) {
            let to = rest.split_off_mut(..shape.rows * shape.row_bytes).expect("sized for its planes");
            if plane.stride == shape.row_bytes {
                to.copy_from_slice(&plane.bytes[..to.len()]);
            } else {
                for (to, from) in to.chunks_exact_mut(shape.row_bytes).zip(plane.bytes.chunks(plane.stride)) {
                    to.copy_from_slice(&from[..shape.row_bytes]);
                }
            }
        }
        (self.stamp, self.colour, self.orientation) = (frame.stamp, frame.colour, frame.orientation);
        (self.pixel_aspect, self.shrunk_from) = (frame.pixel_aspect, frame.shrunk_from);
    }

    /// Becomes the upright picture of `rgb`, which must be RGB.
    pub(crate) fn copy_upright_rgb(&mut self, rgb: &Self) {
        assert_eq!(rgb.format, PixelFormat::Rgb);
        let size = rgb.frame().size();
        let upright = self.reshape(PixelFormat::Rgb, size).as_chunks_mut::<3>().0;
        rgb.orientation.apply(rgb.bytes().as_chunks().0, upright, size.width());
    }

    /// Becomes `frame`, which must be RGB, in another format. Chroma is taken from one pixel, not averaged.
    ///
    /// This stands in for a camera in tests and benchmarks; it is not fast.
    pub fn encode_from_rgb(&mut self, frame: &Frame, format: PixelFormat) {
        assert_eq!(frame.format, PixelFormat::Rgb);
        let (size, rgb) = (frame.size, frame.planes[0]);
        let [red, green, blue] = format.usual_colour().matrix.luma_weights();
        let (black, luma_gain, chroma_gain) = format.usual_colour().levels();
        let bytes = self.reshape(format, size);
        for (index, channel) in format.channels(size).enumerate() {
            let start: usize = format.plane_shapes(size).take(channel.plane).map(|s| s.rows * s.row_bytes).sum();
            let shape = format.plane_shapes(size).nth(channel.plane).expect("a channel has its plane");
            let (across, down) = (size.width().div_ceil(channel.count), size.height().div_ceil(shape.rows));
            for (y, row) in bytes[start..].chunks_exact_mut(shape.row_bytes).take(shape.rows).enumerate() {
                for x in 0..channel.count {
                    let pixel = &rgb.bytes[y * down * rgb.stride + 3 * x * across..];
                    let pixel = [pixel[0], pixel[1], pixel[2]].map(f32::from);
                    let luma = red * pixel[0] + green * pixel[1] + blue * pixel[2];
                    let value = match index {
                        _ if format.is_rgb() => pixel[index],
                        0 => black + luma / luma_gain,
                        1 => 128.0 + (pixel[2] - luma) / (2.0 * (1.0 - blue) * chroma_gain),
                        _ => 128.0 + (pixel[0] - luma) / (2.0 * (1.0 - red) * chroma_gain),
                    };
                    row[channel.offset + channel.step * x] = (value + 0.5) as u8;
                }
            }
        }
        (self.stamp, self.orientation, self.pixel_aspect) = (frame.stamp, frame.orientation, frame.pixel_aspect);
    }

    /// The planes, one after another.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.format.packed_bytes(self.size)]
    }

    /// The picture, borrowed.
    pub fn frame(&self) -> Frame<'_> {
        let frame = Frame::packed(self.format, self.size, &self.bytes, self.stamp).expect("sized by reshape");
        let Self { colour, orientation, pixel_aspect, shrunk_from, .. } = *self;
        Frame { shrunk_from, colour, orientation, pixel_aspect, ..frame }
    }
}

impl Default for FrameBuffer {
    fn default() -> Self {
        let (format, size) = Default::default();
        Self {
            format,
            size,
            bytes: avec![0; PixelFormat::packed_bytes(format, size) + SLACK_BYTES],
            shrunk_from: None,
            stamp: Stamp::default(),
            colour: format.usual_colour(),
            orientation: Orientation::UPRIGHT,
            pixel_aspect: PixelAspect::SQUARE,
        }
    }
}
