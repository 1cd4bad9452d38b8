//! The pixels of an `Image` or a `CompressedImage`. Every size in a message is checked against its data.

use std::error::Error;

use ffmpeg_next::format::Pixel;
use ffmpeg_next::frame::Video;

use crate::frame::{Frame, FrameBuffer, PixelFormat, Size};
use crate::image_file::decode_image;
use crate::libav::{self, Converter, Narrower};
use crate::ros::messages::{CompressedImage, Image};

enum EncodingLayout {
    /// The model reads it as it is.
    Own(PixelFormat),
    /// libav converts it; with the bytes of one pixel in the first plane.
    Foreign(Pixel, usize),
}

fn layout(encoding: &str, is_big_endian: bool) -> Option<EncodingLayout> {
    let wide = |little, big, bytes| EncodingLayout::Foreign(if is_big_endian { big } else { little }, bytes);
    Some(match encoding {
        "rgb8" => EncodingLayout::Own(PixelFormat::Rgb),
        "bgr8" | "8UC3" => EncodingLayout::Own(PixelFormat::Bgr),
        "mono8" | "8UC1" => EncodingLayout::Own(PixelFormat::Grey),
        "yuv422" | "uyvy" => EncodingLayout::Own(PixelFormat::Uyvy),
        "yuv422_yuy2" | "yuyv" => EncodingLayout::Own(PixelFormat::Yuyv),
        "nv12" => EncodingLayout::Own(PixelFormat::Nv12),
        "nv21" => EncodingLayout::Foreign(Pixel::NV21, 1),
        "nv24" => EncodingLayout::Foreign(Pixel::NV24, 1),
        "rgba8" => EncodingLayout::Foreign(Pixel::RGBA, 4),
        "bgra8" | "8UC4" => EncodingLayout::Foreign(Pixel::BGRA, 4),
        "bayer_rggb8" => EncodingLayout::Foreign(Pixel::BAYER_RGGB8, 1),
        "bayer_bggr8" => EncodingLayout::Foreign(Pixel::BAYER_BGGR8, 1),
        "bayer_gbrg8" => EncodingLayout::Foreign(Pixel::BAYER_GBRG8, 1),
        "bayer_grbg8" => EncodingLayout::Foreign(Pixel::BAYER_GRBG8, 1),
        "bayer_rggb16" => wide(Pixel::BAYER_RGGB16LE, Pixel::BAYER_RGGB16BE, 2),
        "bayer_bggr16" => wide(Pixel::BAYER_BGGR16LE, Pixel::BAYER_BGGR16BE, 2),
        "bayer_gbrg16" => wide(Pixel::BAYER_GBRG16LE, Pixel::BAYER_GBRG16BE, 2),
        "bayer_grbg16" => wide(Pixel::BAYER_GRBG16LE, Pixel::BAYER_GRBG16BE, 2),
        "mono16" => wide(Pixel::GRAY16LE, Pixel::GRAY16BE, 2),
        "rgb16" => wide(Pixel::RGB48LE, Pixel::RGB48BE, 6),
        "bgr16" => wide(Pixel::BGR48LE, Pixel::BGR48BE, 6),
        _ => return None,
    })
}

/// The rows of the plane of U and V that follows the luma, if there is one, and their length in luma rows.
fn chroma_plane(encoding: &str, height: usize) -> (usize, usize) {
    match encoding {
        "nv12" | "nv21" => (height.div_ceil(2), 1),
        "nv24" => (height, 2),
        _ => (0, 0),
    }
}

/// The bytes from one row of the first plane to the next. Some drivers' `step` counts in a row's share of the chroma.
fn stride_of(Image { height, step, encoding, data, .. }: &Image) -> Result<usize, String> {
    let (height, step) = (*height as usize, *step as usize);
    let (chroma_rows, times) = chroma_plane(encoding, height);
    let rows = height + chroma_rows * times;
    if data.len().is_multiple_of(rows) && [rows, height].iter().any(|rows| rows.checked_mul(step) == Some(data.len())) {
        return Ok(data.len() / rows);
    }
    Err(format!("it has {} bytes, not its {rows} rows of {step}", data.len()))
}

#[derive(Default)]
pub(super) struct MessageUnpacker {
    /// A foreign picture, in the aligned and padded memory that libav needs.
    staged: Option<Video>,
    narrower: Narrower,
    converter: Converter,
}

impl MessageUnpacker {
    pub fn raw(&mut self, image: &Image, picture: &mut FrameBuffer) -> Result<(), Box<dyn Error>> {
        let Image { width, height, step, encoding, data, .. } = image;
        let layout = layout(encoding, image.is_bigendian != 0).ok_or_else(|| {
            format!("its encoding {encoding:.40?} is not RGB, BGR, mono, YUV or Bayer; choose a camera's topic")
        })?;
        let size = Size::new(*width as usize, *height as usize)?;
        let (stride, (chroma_rows, chroma_times)) = (stride_of(image)?, chroma_plane(encoding, size.height()));
        match layout {
            EncodingLayout::Own(format) => picture.copy_from(&Frame::strided(format, size, data, stride)?),
            EncodingLayout::Foreign(_, bytes) if stride < bytes * size.width() => {
                return Err(format!("its step of {step} bytes cannot hold {width} pixels of {encoding}").into());
            }
            EncodingLayout::Foreign(..)
                if (encoding.starts_with("bayer") || encoding == "nv21") && (width | height) & 1 == 1 =>
            {
                return Err(format!("a picture in {encoding} has even sides, not {size}").into());
            }
            EncodingLayout::Foreign(pixel, bytes) => {
                let staged = libav::reuse(&mut self.staged, pixel, *width, *height);
                let (first, chroma) = data.split_at(stride * size.height());
                let planes = [(first, 1), (chroma, chroma_times)];
                for (plane, (rows, times)) in planes.into_iter().take(1 + usize::from(chroma_rows > 0)).enumerate() {
                    let (staged_stride, row_bytes) = (staged.stride(plane), times * bytes * size.width());
                    for (to, from) in staged.data_mut(plane).chunks_mut(staged_stride).zip(rows.chunks(times * stride))
                    {
                        to[..row_bytes].copy_from_slice(&from[..row_bytes]);
                    }
                }
                picture.copy_from(&self.converter.readable(self.narrower.narrow(staged))?);
            }
        }
        Ok(())
    }

    /// The decoder is that of image files, so both give the same masks.
    pub fn compressed(&mut self, image: &CompressedImage, picture: &mut FrameBuffer) -> Result<(), Box<dyn Error>> {
        decode_image(&image.data, None, picture)?;
        // image_transport compresses a Bayer mosaic as grey, and says so before the semicolon.
        match image.format.split_once(';') {
            Some((mosaic, how)) if mosaic.starts_with("bayer_") && !how.contains("bgr") && !how.contains("rgb8") => {
                let size = picture.frame().stored_size();
                let (width, height) = (size.width() as u32, size.height() as u32);
                let data = picture.bytes().iter().step_by(3).copied().collect::<Vec<_>>().into();
                let encoding = mosaic.replace("16", "8");
                self.raw(&Image { width, height, step: width, encoding, data, ..Image::default() }, picture)
            }
            _ => Ok(()),
        }
    }
}
