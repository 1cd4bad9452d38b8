//! Pictures as sources deliver them, and the masks made from them.

mod buffer;
mod format;
mod grey;
mod jpeg;
mod orientation;
mod png;
mod size;
mod stamp;
mod still;

pub use buffer::FrameBuffer;
pub(crate) use format::{Channel, PlaneShape};
pub use format::{Colour, Matrix, PixelFormat};
pub use grey::GreyImage;
#[cfg(feature = "video")]
pub(crate) use jpeg::{JPEG_MAGIC, Jpeg, find_jpeg_end};
pub use orientation::Orientation;
pub(crate) use png::encode_png;
pub use size::Size;
pub(crate) use size::nearest_pixel;
pub use stamp::Stamp;
#[cfg(feature = "ros2")]
pub(crate) use still::{decode_image, natural_key};
pub use still::{is_image, list_images, read_image};
pub(crate) use still::{open_image, read_image_file};

use crate::{Error, Result};

/// One plane of a picture: rows of bytes, `stride` bytes apart.
#[derive(Clone, Copy, Debug, Default)]
pub struct Plane<'a> {
    /// The rows. The last one needs no padding.
    pub bytes: &'a [u8],
    /// Bytes from the start of one row to the start of the next.
    pub stride: usize,
}

/// A borrowed picture in the pixel format that its source gave it.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    format: PixelFormat,
    size: Size,
    planes: [Plane<'a>; 3],
    /// When the picture was taken. The model forgets by these stamps.
    pub stamp: Stamp,
    /// How YUV and grey values map to colours. Limited-range BT.601 for YUV unless set.
    pub colour: Colour,
    /// How to turn the stored picture upright.
    pub orientation: Orientation,
}

impl<'a> Frame<'a> {
    /// A frame over separate planes, which are checked against `format` and `size`.
    pub fn new(format: PixelFormat, size: Size, planes: &[Plane<'a>], stamp: Stamp) -> Result<Self> {
        let wanted = format.plane_shapes(size).count();
        if planes.len() != wanted {
            return Err(Error::Picture(format!("{format} has {wanted} planes, but {} were given", planes.len())));
        }
        let mut checked = [Plane::default(); 3];
        for ((shape, plane), slot) in format.plane_shapes(size).zip(planes).zip(&mut checked) {
            let needed = plane.stride.saturating_mul(shape.rows - 1).saturating_add(shape.row_bytes);
            if plane.stride < shape.row_bytes || plane.bytes.len() < needed {
                return Err(Error::Picture(format!(
                    "a plane of {size} {format} needs {} rows of {} bytes, but has {} bytes at a stride of {}",
                    shape.rows,
                    shape.row_bytes,
                    plane.bytes.len(),
                    plane.stride
                )));
            }
            *slot = *plane;
        }
        Ok(Self {
            format,
            size,
            planes: checked,
            stamp,
            colour: format.usual_colour(),
            orientation: Orientation::UPRIGHT,
        })
    }

    /// A frame whose planes follow each other in `bytes`, with no padding.
    pub fn packed(format: PixelFormat, size: Size, mut bytes: &'a [u8], stamp: Stamp) -> Result<Self> {
        let mut planes = [Plane::default(); 3];
        for (shape, plane) in format.plane_shapes(size).zip(&mut planes) {
            let (head, rest) = bytes.split_at((shape.rows * shape.row_bytes).min(bytes.len()));
            (*plane, bytes) = (Plane { bytes: head, stride: shape.row_bytes }, rest);
        }
        Self::new(format, size, &planes[..format.plane_shapes(size).count()], stamp)
    }

    /// The pixel format.
    pub fn format(&self) -> PixelFormat {
        self.format
    }

    /// The size as stored, before [`Frame::orientation`] is applied.
    pub fn stored_size(&self) -> Size {
        self.size
    }

    /// The size of the upright picture, and so of its mask.
    pub fn size(&self) -> Size {
        self.orientation.turn(self.size)
    }

    /// The planes that the format has.
    pub fn planes(&self) -> &[Plane<'a>] {
        &self.planes[..self.format.plane_shapes(self.size).count()]
    }
}
