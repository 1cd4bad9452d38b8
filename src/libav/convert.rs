//! Conversion between pixel formats and sizes, by swscale.

use ffmpeg_next::ffi;
use ffmpeg_next::format::Pixel;
use ffmpeg_next::frame::Video;

use super::fast_yuv;
use super::picture::{borrow_frame, colour_of, describe_colour, pixel_of};
use super::scaler::{Layout, Scaler};
use crate::frame::{Colour, Frame, FrameBuffer, PixelFormat, Size};
use crate::{Error, Result};

/// Converts pictures, and keeps its tables and its result's memory while their layout stays the same.
pub(crate) struct Converter {
    scaler: Option<Scaler>,
    result: Video,
    result_layout: Option<Layout>,
}

impl Default for Converter {
    fn default() -> Self {
        Self { scaler: None, result: Video::empty(), result_layout: None }
    }
}

impl Converter {
    /// A decoded frame in a layout that the model reads: itself, or else a conversion to RGB or YUV 4:2:0.
    pub fn readable<'a>(&'a mut self, video: &'a Video) -> Result<Frame<'a>> {
        if let Some(frame) = borrow_frame(video)? {
            return Ok(frame);
        }
        let (size, colour) = (Size::new(video.width() as usize, video.height() as usize)?, colour_of(video));
        // SAFETY: the pointer is to the live frame behind `video`.
        let raw = unsafe { &*video.as_ptr() };
        let (planes, strides) = (raw.data.map(<*mut u8>::cast_const), raw.linesize);
        // SAFETY: descriptors are static.
        let flags = video.format().descriptor().map_or(0, |descriptor| unsafe { (*descriptor.as_ptr()).flags });
        let to = match flags & (ffi::AV_PIX_FMT_FLAG_RGB | ffi::AV_PIX_FMT_FLAG_PAL) as u64 {
            0 => (Pixel::YUV420P, size, colour),
            _ => (Pixel::RGB24, size, PixelFormat::Rgb.usual_colour()),
        };
        self.prepare(to)?;
        // SAFETY: a decoded frame's planes match its own layout, and libav pads them.
        unsafe { self.scale(&planes, &strides, (video.format(), size, colour), to)? };
        Ok(self.frame())
    }

    /// The stored picture of `from` in another layout. It is not turned upright.
    pub fn convert(
        &mut self,
        from: &FrameBuffer,
        format: PixelFormat,
        size: Size,
        colour: Colour,
    ) -> Result<&mut Video> {
        let frame = from.frame();
        self.prepare((pixel_of(format), size, colour))?;
        if frame.stored_size() == size && fast_yuv::convert(&frame, &mut self.result, format, colour) {
            return Ok(&mut self.result);
        }
        let (mut planes, mut strides) = ([std::ptr::null(); 8], [0; 8]);
        for (index, plane) in frame.planes().iter().enumerate() {
            (planes[index], strides[index]) = (plane.bytes.as_ptr(), plane.stride as i32);
        }
        let from = (pixel_of(frame.format()), frame.stored_size(), frame.colour);
        // SAFETY: `Frame` has checked its planes against the layout, and `FrameBuffer` pads the last one.
        unsafe { self.scale(&planes, &strides, from, (pixel_of(format), size, colour))? };
        Ok(&mut self.result)
    }

    /// The result of the last conversion.
    pub fn frame(&self) -> Frame<'_> {
        borrow_frame(&self.result).ok().flatten().expect("converted to a layout of this crate")
    }

    /// Gives the result its layout. An encoder may still hold the last one, so it is made writable too.
    fn prepare(&mut self, to: Layout) -> Result<()> {
        if self.result_layout.replace(to) != Some(to) {
            self.result = Video::new(to.0, to.1.width() as u32, to.1.height() as u32);
            let (space, range) = describe_colour(to.2);
            self.result.set_color_space(space);
            self.result.set_color_range(range);
        }
        // SAFETY: the frame is live.
        match unsafe { ffi::av_frame_make_writable(self.result.as_mut_ptr()) } {
            0 => Ok(()),
            failure => {
                Err(Error::Picture(format!("cannot hold a {} picture: {}", to.1, ffmpeg_next::Error::from(failure))))
            }
        }
    }

    /// # Safety
    /// `planes` and `strides` describe a readable, padded picture of the layout `from`, and `to` has been prepared.
    unsafe fn scale(&mut self, planes: &[*const u8; 8], strides: &[i32; 8], from: Layout, to: Layout) -> Result<()> {
        let failed = |cause| Error::Picture(format!("cannot convert {:?} pictures to {:?}: {cause}", from.0, to.0));
        if self.scaler.as_ref().is_none_or(|scaler| scaler.layouts != (from, to)) {
            self.scaler = Some(Scaler::new(from, to).map_err(failed)?);
        }
        // SAFETY: the caller vouches for the source and the result.
        unsafe { self.scaler.as_mut().expect("set above").run(planes, strides, &mut self.result) }.map_err(failed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ffmpeg_next::color::Range;

    const SIZE: Size = Size::fixed(64, 64);

    /// The first pixel's brightness, from 0 to 255 whatever the range.
    fn brightness(frame: &Frame) -> f32 {
        let (black, gain, _) = frame.colour.levels();
        (f32::from(frame.planes()[0].bytes[0]) - black) * gain
    }

    #[test]
    fn a_deep_picture_keeps_its_brightness_in_either_range() {
        for (pixel, range, sample) in [
            (Pixel::YUV420P10LE, Range::JPEG, 128u16),
            (Pixel::YUV420P10LE, Range::MPEG, 174),
            (Pixel::YUV444P10LE, Range::JPEG, 128),
            (Pixel::GRAY16LE, Range::Unspecified, 32 * 257),
        ] {
            let mut video = Video::new(pixel, 64, 64);
            video.set_color_range(range);
            (0..video.planes()).for_each(|plane| video.data_mut(plane).as_chunks_mut().0.fill(sample.to_le_bytes()));
            let found = brightness(&Converter::default().readable(&video).unwrap());
            assert!((found - 32.0).abs() < 1.5, "{pixel:?} in {range:?}: {found}");
        }
    }

    #[test]
    fn a_change_of_range_alone_is_carried_out() {
        let pixels = vec![32; 3 * SIZE.area()];
        let rgb = Frame::packed(PixelFormat::Rgb, SIZE, &pixels, Default::default()).unwrap();
        for (format, full_range) in PixelFormat::ALL.into_iter().flat_map(|format| [(format, false), (format, true)]) {
            let (mut picture, mut converter) = (FrameBuffer::default(), Converter::default());
            picture.encode_from_rgb(&rgb, format);
            converter.convert(&picture, PixelFormat::Yuv420, SIZE, Colour { full_range, ..picture.colour }).unwrap();
            let found = brightness(&converter.frame());
            assert!((found - 32.0).abs() < 1.5, "{format} to full range {full_range}: {found}");
        }
    }
}
