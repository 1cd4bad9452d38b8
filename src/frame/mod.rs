//! Pictures as sources deliver them, and the masks made from them.

mod buffer;
mod depth;
mod format;
mod grey;
mod orientation;
mod raster;
mod size;
mod stamp;

pub use buffer::FrameBuffer;
pub(crate) use depth::BitDepth;
pub(crate) use format::{Channel, PlaneShape};
pub use format::{Colour, Matrix, PixelFormat};
pub use grey::GreyImage;
pub use orientation::Orientation;
pub use raster::{PixelAspect, Raster};
pub use size::Size;
pub(crate) use size::nearest_pixel;
pub use stamp::Stamp;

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
    /// The picture's own size, where it was decoded at a fraction of that.
    shrunk_from: Option<Size>,
    /// The bytes from one pixel of RGB, BGR or grey to the next, where others lie between. Only the model may then read it.
    pub(crate) pixel_step: Option<usize>,
    planes: [Plane<'a>; 3],
    /// When the picture was taken. The model forgets by these stamps.
    pub stamp: Stamp,
    /// How YUV and grey values map to colours. Limited-range BT.601 for YUV unless set.
    pub colour: Colour,
    /// How to turn the stored picture upright.
    pub orientation: Orientation,
    /// The shape of a stored pixel. Square unless set.
    pub pixel_aspect: PixelAspect,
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
            shrunk_from: None,
            pixel_step: None,
            planes: checked,
            stamp,
            colour: format.usual_colour(),
            orientation: Orientation::UPRIGHT,
            pixel_aspect: PixelAspect::SQUARE,
        })
    }

    /// A frame whose planes follow each other in `bytes`, with no padding.
    pub fn packed(format: PixelFormat, size: Size, bytes: &'a [u8], stamp: Stamp) -> Result<Self> {
        Self::contiguous(format, size, bytes, stamp, |_, shape| shape.row_bytes)
    }

    /// A frame whose planes follow each other as V4L2 lays them: a plane of U or V alone has half the `stride`.
    #[cfg(any(feature = "camera", feature = "ros2"))]
    pub(crate) fn strided(format: PixelFormat, size: Size, bytes: &'a [u8], stride: usize) -> Result<Self> {
        let stride_of = |plane, _| if plane == 0 || format == PixelFormat::Nv12 { stride } else { stride.div_ceil(2) };
        Self::contiguous(format, size, bytes, Stamp::default(), stride_of)
    }

    fn contiguous(
        format: PixelFormat,
        size: Size,
        mut bytes: &'a [u8],
        stamp: Stamp,
        stride_of: impl Fn(usize, PlaneShape) -> usize,
    ) -> Result<Self> {
        let mut planes = [Plane::default(); 3];
        for (index, (shape, plane)) in format.plane_shapes(size).zip(&mut planes).enumerate() {
            let stride = stride_of(index, shape);
            let (head, rest) = bytes.split_at(shape.rows.saturating_mul(stride).min(bytes.len()));
            (*plane, bytes) = (Plane { bytes: head, stride }, rest);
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
        self.orientation.turn(self.shrunk_from.unwrap_or(self.size))
    }

    /// The upright picture's size, and the shape of its pixels.
    pub fn raster(&self) -> Raster {
        let pixel_aspect = if self.orientation.transpose { self.pixel_aspect.transposed() } else { self.pixel_aspect };
        Raster { size: self.size(), pixel_aspect }
    }

    /// The planes that the format has.
    pub fn planes(&self) -> &[Plane<'a>] {
        &self.planes[..self.format.plane_shapes(self.size).count()]
    }
}
