//! libav's frames as this crate's, and back.

use ffmpeg_next::Rational;
use ffmpeg_next::color::{Range, Space};
use ffmpeg_next::format::Pixel;
use ffmpeg_next::frame::Video;

use crate::Result;
use crate::frame::{Colour, Frame, Matrix, PixelAspect, PixelFormat, Plane, Size, Stamp};

pub(super) fn pixel_of(format: PixelFormat) -> Pixel {
    match format {
        PixelFormat::Yuv420 => Pixel::YUV420P,
        PixelFormat::Yuv422 => Pixel::YUV422P,
        PixelFormat::Nv12 => Pixel::NV12,
        PixelFormat::Yuyv => Pixel::YUYV422,
        PixelFormat::Uyvy => Pixel::UYVY422,
        PixelFormat::Rgb => Pixel::RGB24,
        PixelFormat::Bgr => Pixel::BGR24,
        PixelFormat::Grey => Pixel::GRAY8,
    }
}

fn format_of(pixel: Pixel) -> Option<PixelFormat> {
    match pixel {
        Pixel::YUVJ420P => Some(PixelFormat::Yuv420),
        Pixel::YUVJ422P => Some(PixelFormat::Yuv422),
        _ => PixelFormat::ALL.into_iter().find(|&format| pixel_of(format) == pixel),
    }
}

/// The colours that a frame declares, or else the ones that libav assumes.
pub(super) fn colour_of(video: &Video) -> Colour {
    let matrix = match video.color_space() {
        Space::BT709 => Matrix::Bt709,
        Space::BT2020NCL | Space::BT2020CL => Matrix::Bt2020,
        _ => Matrix::Bt601,
    };
    let full_range = match video.color_range() {
        Range::Unspecified if video.format().descriptor().is_some_and(|pixel| pixel.nb_components() < 3) => true,
        Range::Unspecified => format_of(video.format()).is_some_and(|format| format.usual_colour().full_range),
        declared => declared == Range::JPEG,
    };
    Colour { matrix, full_range }
}

pub(super) fn describe_colour(colour: Colour) -> (Space, Range) {
    let space = match colour.matrix {
        Matrix::Bt601 => Space::SMPTE170M,
        Matrix::Bt709 => Space::BT709,
        Matrix::Bt2020 => Space::BT2020NCL,
    };
    (space, if colour.full_range { Range::JPEG } else { Range::MPEG })
}

/// `None` if libav does not know it.
pub(crate) fn pixel_aspect_of(Rational(width, height): Rational) -> Option<PixelAspect> {
    PixelAspect::new(width.try_into().ok()?, height.try_into().ok()?)
}

/// Square pixels stay untagged, which every reader takes for square.
pub(crate) fn tag_pixel_aspect(video: &mut Video, aspect: PixelAspect) {
    let ratio = if aspect == PixelAspect::SQUARE { Rational(0, 1) } else { aspect.ratio().into() };
    // SAFETY: the pointer is to the live frame behind `video`.
    unsafe { (*video.as_mut_ptr()).sample_aspect_ratio = ratio.into() };
}

/// The frame without a copy, or `None` if the model does not read its layout.
pub(super) fn borrow_frame(video: &Video) -> Result<Option<Frame<'_>>> {
    let size = Size::new(video.width() as usize, video.height() as usize)?;
    // A bottom-up picture has a negative stride.
    let Some(format) = format_of(video.format()).filter(|_| video.stride(0).cast_signed() > 0) else {
        return Ok(None);
    };
    let (mut planes, count) = ([Plane::default(); 3], format.plane_shapes(size).count());
    for (index, plane) in planes[..count].iter_mut().enumerate() {
        *plane = Plane { bytes: video.data(index), stride: video.stride(index) };
    }
    let mut frame = Frame::new(format, size, &planes[..count], Stamp::default())?;
    frame.colour = colour_of(video);
    Ok(Some(frame))
}
