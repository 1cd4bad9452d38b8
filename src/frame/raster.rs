//! The shape of a picture whose pixels may not be square.

use super::Size;

/// A pixel's width to its height, which video calls the sample aspect ratio.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PixelAspect {
    width: u32,
    height: u32,
}

impl PixelAspect {
    /// As wide as high.
    pub const SQUARE: Self = Self { width: 1, height: 1 };
    /// No video standard comes near this ratio.
    const MOST_STRETCH: u64 = 8;

    /// `None` for a side of zero, which files write for unknown, and for a ratio beyond 8 to 1.
    pub fn new(width: u32, height: u32) -> Option<Self> {
        let (short, long) = (u64::from(width.min(height)), u64::from(width.max(height)));
        let aspect = if width == height { Self::SQUARE } else { Self { width, height } };
        (short > 0 && long <= Self::MOST_STRETCH * short).then_some(aspect)
    }

    /// The width over the height.
    pub fn ratio(self) -> f64 {
        f64::from(self.width) / f64::from(self.height)
    }

    pub(super) fn transposed(self) -> Self {
        Self { width: self.height, height: self.width }
    }
}

impl Default for PixelAspect {
    fn default() -> Self {
        Self::SQUARE
    }
}

/// An upright picture's grid of pixels. A bare [`Size`] converts to one of square pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Raster {
    /// The number of pixels.
    pub size: Size,
    /// The shape of each.
    pub pixel_aspect: PixelAspect,
}

impl Raster {
    /// The size, of the same height, that shows the picture in its true shape on square pixels.
    pub fn display_size(self) -> Size {
        let width = (self.size.width() as f64 * self.pixel_aspect.ratio()).round() as usize;
        Size::fixed(width.clamp(Size::MIN_SIDE, Size::MAX_SIDE), self.size.height())
    }
}

impl From<Size> for Raster {
    fn from(size: Size) -> Self {
        Self { size, pixel_aspect: PixelAspect::SQUARE }
    }
}
