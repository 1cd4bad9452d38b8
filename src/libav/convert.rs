//! Conversion between pixel formats and sizes, by swscale.

use ffmpeg_next::ffi;
use ffmpeg_next::format::Pixel;
use ffmpeg_next::frame::Video;
use ffmpeg_next::software::scaling::{Context, Flags};

use super::picture::{borrow_frame, colour_of, describe_colour, pixel_of};
use super::quick;
use crate::frame::{Colour, Frame, FrameBuffer, PixelFormat, Size};
use crate::{Error, Result};

type Layout = (Pixel, Size, Colour);

/// Converts pictures, and keeps its tables and its result's memory while their layout stays the same.
pub(crate) struct Converter {
    scaler: Option<(Layout, Layout, Context)>,
    result: Video,
    result_layout: Option<Layout>,
}

// SAFETY: a swscale context belongs to no thread, and `&mut self` keeps its use exclusive.
unsafe impl Send for Converter {}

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
            0 => (Pixel::YUV420P, size, Colour { full_range: false, ..colour }),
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
        if frame.stored_size() == size && quick::convert(&frame, &mut self.result, format, colour) {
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
        if self.scaler.as_ref().is_none_or(|(old_from, old_to, _)| (*old_from, *old_to) != (from, to)) {
            self.scaler = Some((from, to, scaler(from, to).map_err(failed)?));
        }
        let (context, rows) = (&mut self.scaler.as_mut().expect("set above").2, from.1.height() as i32);
        // SAFETY: the caller vouches for the source and the result.
        let status = unsafe {
            let result = &*self.result.as_mut_ptr();
            ffi::sws_scale(
                context.as_mut_ptr(),
                planes.as_ptr(),
                strides.as_ptr(),
                0,
                rows,
                result.data.as_ptr(),
                result.linesize.as_ptr(),
            )
        };
        if status < 0 { Err(failed(status.into())) } else { Ok(()) }
    }
}

fn scaler(from: Layout, to: Layout) -> Result<Context, ffmpeg_next::Error> {
    let sides = |size: Size| (size.width() as u32, size.height() as u32);
    let ((from_width, from_height), (to_width, to_height)) = (sides(from.1), sides(to.1));
    let mut context = Context::get(from.0, from_width, from_height, to.0, to_width, to_height, Flags::BILINEAR)?;
    // SAFETY: the context is live, and the coefficient tables are static.
    unsafe {
        let table = |colour| ffi::sws_getCoefficients(ffi::AVColorSpace::from(describe_colour(colour).0) as i32);
        let (from_full, to_full, unchanged) = (from.2.full_range.into(), to.2.full_range.into(), 1 << 16);
        ffi::sws_setColorspaceDetails(
            context.as_mut_ptr(),
            table(from.2),
            from_full,
            table(to.2),
            to_full,
            0,
            unchanged,
            unchanged,
        );
    }
    Ok(context)
}
