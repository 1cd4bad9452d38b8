//! The conversions of a picture that is painted and encoded. swscale takes them by way of its scaler, five times slower.

use ffmpeg_next::frame::Video;
use yuv::{
    BufferStoreMut, YuvBiPlanarImage, YuvConversionMode, YuvPackedImage, YuvPlanarImageMut, YuvRange, YuvStandardMatrix,
};

use crate::frame::{Colour, Frame, Matrix, PixelFormat};

fn describe(colour: Colour) -> (YuvRange, YuvStandardMatrix) {
    let matrix = match colour.matrix {
        Matrix::Bt601 => YuvStandardMatrix::Bt601,
        Matrix::Bt709 => YuvStandardMatrix::Bt709,
        Matrix::Bt2020 => YuvStandardMatrix::Bt2020,
    };
    (if colour.full_range { YuvRange::Full } else { YuvRange::Limited }, matrix)
}

/// Writes `from` to `to`, which is writable and has its size; false if this is not one of those conversions.
pub(super) fn convert(from: &Frame, to: &mut Video, format: PixelFormat, colour: Colour) -> bool {
    let (width, height, mode) = (to.width(), to.height(), YuvConversionMode::Balanced);
    let (first, stride, to_stride) = (from.planes()[0].bytes, from.planes()[0].stride as u32, to.stride(0) as u32);
    let (range, matrix) = describe(if from.format().is_rgb() { colour } else { from.colour });
    let packed = YuvPackedImage { yuy: first, yuy_stride: stride, width, height };
    let converted = match (from.format(), format) {
        (PixelFormat::Yuyv, PixelFormat::Rgb) => yuv::yuyv422_to_rgb(&packed, to.data_mut(0), to_stride, range, matrix),
        (PixelFormat::Uyvy, PixelFormat::Rgb) => yuv::uyvy422_to_rgb(&packed, to.data_mut(0), to_stride, range, matrix),
        (PixelFormat::Nv12, PixelFormat::Rgb) => {
            let (uv_plane, uv_stride) = (from.planes()[1].bytes, from.planes()[1].stride as u32);
            let planes = YuvBiPlanarImage { y_plane: first, y_stride: stride, uv_plane, uv_stride, width, height };
            yuv::yuv_nv12_to_rgb(&planes, to.data_mut(0), to_stride, range, matrix, mode)
        }
        (PixelFormat::Rgb, PixelFormat::Yuv420) => {
            let (u_stride, v_stride) = (to.stride(1) as u32, to.stride(2) as u32);
            let [y_plane, u_plane, v_plane] = [0, 1, 2].map(|plane| {
                // SAFETY: the three planes are apart, and `to` is not used while they are borrowed.
                BufferStoreMut::Borrowed(unsafe { &mut *std::ptr::from_mut(to.data_mut(plane)) })
            });
            let mut planes =
                YuvPlanarImageMut { y_plane, y_stride: to_stride, u_plane, u_stride, v_plane, v_stride, width, height };
            yuv::rgb_to_yuv420(&mut planes, first, stride, range, matrix, mode)
        }
        _ => return false,
    };
    converted.is_ok()
}
