use super::Size;

/// An 8-bit picture with no row padding: a mask, a probability image or labels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GreyImage {
    size: Size,
    pixels: Vec<u8>,
}

impl GreyImage {
    /// A picture of zeros.
    pub fn new(size: Size) -> Self {
        Self { size, pixels: vec![0; size.area()] }
    }

    /// Takes a new size in the same memory where it fits. The pixels are left for the caller to write.
    pub fn reshape(&mut self, size: Size) -> &mut [u8] {
        self.size = size;
        self.pixels.resize(size.area(), 0);
        &mut self.pixels
    }

    /// The size.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The pixels, row by row.
    pub fn pixels(&self) -> &[u8] {
        &self.pixels
    }

    /// The pixel in column `x` of row `y`.
    pub fn at(&self, x: usize, y: usize) -> u8 {
        self.pixels[y * self.size.width() + x]
    }
}

impl Default for GreyImage {
    fn default() -> Self {
        Self::new(Size::default())
    }
}
