//! Any picture as upright RGB, for people to look at.

use super::Converter;
use crate::Result;
use crate::frame::{FrameBuffer, Orientation, PixelFormat, Size};

#[derive(Default)]
pub(crate) struct UprightConverter {
    converter: Converter,
    stored: FrameBuffer,
    turned: FrameBuffer,
}

impl UprightConverter {
    /// The upright picture, scaled to `size`.
    pub fn upright(&mut self, picture: &FrameBuffer, size: Size) -> Result<&mut FrameBuffer> {
        let (rgb, orientation) = (PixelFormat::Rgb, picture.orientation);
        self.converter.convert(picture, rgb, orientation.turn(size), rgb.usual_colour())?;
        self.stored.copy_from(&self.converter.frame());
        if orientation == Orientation::UPRIGHT {
            return Ok(&mut self.stored);
        }
        self.stored.orientation = orientation;
        self.turned.copy_upright_rgb(&self.stored);
        Ok(&mut self.turned)
    }

    /// A black picture.
    pub fn blank(&mut self, size: Size) -> &mut FrameBuffer {
        self.stored.reshape(PixelFormat::Rgb, size).fill(0);
        &mut self.stored
    }
}
