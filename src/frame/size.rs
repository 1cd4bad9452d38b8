use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A picture size within the limits that the model works with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Size {
    width: usize,
    height: usize,
}

impl Size {
    /// The shortest side, in pixels.
    pub const MIN_SIDE: usize = 32;
    /// The longest side, in pixels.
    pub const MAX_SIDE: usize = 8192;

    /// Refuses a picture that is too small to use or too large to allocate.
    pub fn new(width: usize, height: usize) -> Result<Self> {
        if width.min(height) < Self::MIN_SIDE || width.max(height) > Self::MAX_SIDE {
            let (min, max) = (Self::MIN_SIDE, Self::MAX_SIDE);
            return Err(Error::Picture(format!(
                "the picture is {width}x{height}; scale it so that each side has {min} to {max} pixels"
            )));
        }
        Ok(Self { width, height })
    }

    /// A size for constants; out of range, it panics.
    pub const fn fixed(width: usize, height: usize) -> Self {
        assert!(width >= Self::MIN_SIDE && height >= Self::MIN_SIDE);
        assert!(width <= Self::MAX_SIDE && height <= Self::MAX_SIDE);
        Self { width, height }
    }

    /// Pixels across.
    pub const fn width(self) -> usize {
        self.width
    }

    /// Pixels down.
    pub const fn height(self) -> usize {
        self.height
    }

    /// Pixels in all.
    pub const fn area(self) -> usize {
        self.width * self.height
    }

    /// The same shape, shrunk if need be so that no side is longer than `longest`.
    pub fn within(self, longest: usize) -> Self {
        let side =
            |pixels: usize| (pixels * longest / self.width().max(self.height()).max(longest)).max(Self::MIN_SIDE);
        Self::fixed(side(self.width()), side(self.height()))
    }
}

impl Default for Size {
    fn default() -> Self {
        Self::fixed(Self::MIN_SIDE, Self::MIN_SIDE)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let sides = text.split_once(['x', 'X', '×']);
        match sides.map(|(width, height)| (width.trim().parse(), height.trim().parse())) {
            Some((Ok(width), Ok(height))) => Self::new(width, height),
            _ => Err(Error::Usage(format!("{text:?} is not a size; write it like 1280x720"))),
        }
    }
}

impl TryFrom<String> for Size {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Size> for String {
    fn from(size: Size) -> Self {
        size.to_string()
    }
}

/// Of a side of `others` pixels, the one under the middle of pixel `place` of `count`.
pub(crate) fn nearest_pixel(place: usize, count: usize, others: usize) -> usize {
    (2 * place + 1) * others / (2 * count)
}
