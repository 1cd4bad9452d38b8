//! A swscale context that is told the ranges before it chooses its method.
//!
//! ffmpeg-next's is told afterwards, when pictures of equal size are already set to be copied as they are.

use std::ptr::null_mut;

use ffmpeg_next::format::Pixel;
use ffmpeg_next::frame::Video;
use ffmpeg_next::software::scaling::Flags;
use ffmpeg_next::{Error as AvError, ffi};

use super::picture::describe_colour;
use crate::frame::{Colour, Size};

pub(super) type Layout = (Pixel, Size, Colour);

pub(super) struct Scaler {
    context: *mut ffi::SwsContext,
    pub layouts: (Layout, Layout),
}

// SAFETY: a swscale context belongs to no thread, and `&mut self` keeps its use exclusive.
unsafe impl Send for Scaler {}

fn checked(status: i32) -> Result<(), AvError> {
    if status < 0 { Err(status.into()) } else { Ok(()) }
}

impl Scaler {
    pub fn new(from: Layout, to: Layout) -> Result<Self, AvError> {
        super::start();
        let values = |(pixel, size, colour): Layout| {
            [
                size.width() as i64,
                size.height() as i64,
                ffi::AVPixelFormat::from(pixel) as i64,
                colour.full_range.into(),
            ]
        };
        let options = ([c"srcw", c"srch", c"src_format", c"src_range"].into_iter().zip(values(from)))
            .chain([c"dstw", c"dsth", c"dst_format", c"dst_range"].into_iter().zip(values(to)))
            .chain([(c"sws_flags", Flags::BILINEAR.bits().into())]);
        // SAFETY: a null context fails the first option and is freed harmlessly; the coefficient tables are static.
        unsafe {
            let scaler = Self { context: ffi::sws_alloc_context(), layouts: (from, to) };
            for (name, value) in options {
                checked(ffi::av_opt_set_int(scaler.context.cast(), name.as_ptr(), value, 0))?;
            }
            checked(ffi::sws_init_context(scaler.context, null_mut(), null_mut()))?;
            let [(from_table, from_full), (to_table, to_full)] = [from.2, to.2].map(|colour| {
                let space = ffi::AVColorSpace::from(describe_colour(colour).0);
                (ffi::sws_getCoefficients(space as i32), colour.full_range.into())
            });
            let unchanged = 1 << 16;
            ffi::sws_setColorspaceDetails(
                scaler.context,
                from_table,
                from_full,
                to_table,
                to_full,
                0,
                unchanged,
                unchanged,
            );
            Ok(scaler)
        }
    }

    /// # Safety
    /// `planes` and `strides` describe a readable, padded picture of the first layout; `to` is writable and has the second.
    pub unsafe fn run(&mut self, planes: &[*const u8; 8], strides: &[i32; 8], to: &mut Video) -> Result<(), AvError> {
        let rows = self.layouts.0.1.height() as i32;
        // SAFETY: the caller vouches for both pictures.
        checked(unsafe {
            let ffi::AVFrame { data, linesize, .. } = &*to.as_mut_ptr();
            ffi::sws_scale(self.context, planes.as_ptr(), strides.as_ptr(), 0, rows, data.as_ptr(), linesize.as_ptr())
        })
    }
}

impl Drop for Scaler {
    fn drop(&mut self) {
        // SAFETY: the context is this scaler's own, or null.
        unsafe { ffi::sws_freeContext(self.context) }
    }
}
