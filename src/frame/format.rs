use std::fmt;

use serde::{Deserialize, Serialize};

use super::Size;

/// The 8-bit pixel layouts that the model reads without conversion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "program", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum PixelFormat {
    /// Y, U and V planes; chroma at half the width and height (I420).
    Yuv420,
    /// Y, U and V planes; chroma at half the width.
    Yuv422,
    /// A Y plane, then one of U and V in turn at half the width and height.
    Nv12,
    /// One plane of Y, U, Y, V.
    Yuyv,
    /// One plane of U, Y, V, Y.
    Uyvy,
    /// One plane of R, G, B.
    Rgb,
    /// One plane of B, G, R.
    Bgr,
    /// One plane of brightness.
    #[default]
    Grey,
}

/// The rows of one plane, without padding.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlaneShape {
    pub rows: usize,
    pub row_bytes: usize,
}

/// Where the samples of one channel lie: `count` of them in each row, at `offset + step * x`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Channel {
    pub plane: usize,
    pub offset: usize,
    pub step: usize,
    pub count: usize,
}

impl PixelFormat {
    /// Every format.
    pub const ALL: [Self; 8] =
        [Self::Yuv420, Self::Yuv422, Self::Nv12, Self::Yuyv, Self::Uyvy, Self::Rgb, Self::Bgr, Self::Grey];

    /// The length of a frame with no padding.
    pub fn packed_bytes(self, size: Size) -> usize {
        self.plane_shapes(size).map(|shape| shape.rows * shape.row_bytes).sum()
    }

    pub(crate) fn is_rgb(self) -> bool {
        matches!(self, Self::Rgb | Self::Bgr)
    }

    pub(crate) fn usual_colour(self) -> Colour {
        Colour { matrix: Matrix::Bt601, full_range: self.is_rgb() || self == Self::Grey }
    }

    pub(crate) fn plane_shapes(self, size: Size) -> impl Iterator<Item = PlaneShape> {
        let (width, height) = (size.width(), size.height());
        let (half_width, half_height) = (width.div_ceil(2), height.div_ceil(2));
        let (first_row_bytes, chroma_planes, rows, row_bytes) = match self {
            Self::Yuv420 => (width, 2, half_height, half_width),
            Self::Yuv422 => (width, 2, height, half_width),
            Self::Nv12 => (width, 1, half_height, 2 * half_width),
            Self::Yuyv | Self::Uyvy => (4 * half_width, 0, 0, 0),
            Self::Rgb | Self::Bgr => (3 * width, 0, 0, 0),
            Self::Grey => (width, 0, 0, 0),
        };
        std::iter::once(PlaneShape { rows: height, row_bytes: first_row_bytes })
            .chain(std::iter::repeat_n(PlaneShape { rows, row_bytes }, chroma_planes))
    }

    /// Y, U and V, or R, G and B, or Y alone.
    pub(crate) fn channels(self, size: Size) -> impl Iterator<Item = Channel> {
        let places: &[(usize, usize, usize)] = match self {
            Self::Yuv420 | Self::Yuv422 => &[(0, 0, 1), (1, 0, 1), (2, 0, 1)],
            Self::Nv12 => &[(0, 0, 1), (1, 0, 2), (1, 1, 2)],
            Self::Yuyv => &[(0, 0, 2), (0, 1, 4), (0, 3, 4)],
            Self::Uyvy => &[(0, 1, 2), (0, 0, 4), (0, 2, 4)],
            Self::Rgb => &[(0, 0, 3), (0, 1, 3), (0, 2, 3)],
            Self::Bgr => &[(0, 2, 3), (0, 1, 3), (0, 0, 3)],
            Self::Grey => &[(0, 0, 1)],
        };
        places.iter().enumerate().map(move |(index, &(plane, offset, step))| {
            let count = if index == 0 || self.is_rgb() { size.width() } else { size.width().div_ceil(2) };
            Channel { plane, offset, step, count }
        })
    }
}

impl fmt::Display for PixelFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// The weights that make luma from red, green and blue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Matrix {
    /// Webcams, JPEG and standard-definition video.
    #[default]
    Bt601,
    /// High-definition video.
    Bt709,
    /// Ultra-high-definition and HDR video.
    Bt2020,
}

impl Matrix {
    /// The shares of red, green and blue in luma.
    pub(crate) fn luma_weights(self) -> [f32; 3] {
        let (red, blue) = match self {
            Self::Bt601 => (0.299, 0.114),
            Self::Bt709 => (0.2126, 0.0722),
            Self::Bt2020 => (0.2627, 0.0593),
        };
        [red, 1.0 - red - blue, blue]
    }
}

/// How YUV values map to colours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Colour {
    /// The luma weights.
    pub matrix: Matrix,
    /// Whether luma spans 0 to 255, rather than 16 to 235.
    pub full_range: bool,
}

impl Colour {
    /// The luma of black, and the gains that bring luma and chroma to full range.
    pub(crate) fn levels(self) -> (f32, f32, f32) {
        if self.full_range { (0.0, 1.0, 1.0) } else { (16.0, 255.0 / 219.0, 255.0 / 224.0) }
    }
}
