//! The pixels of an `Image` or a `CompressedImage`. Every size in a message is checked against its data.

use std::error::Error;

use ffmpeg_next::format::Pixel;
use ffmpeg_next::frame::Video;

use crate::frame::{Frame, FrameBuffer, PixelFormat, Plane, Size, Stamp, decode_image};
use crate::libav::Converter;
use crate::ros::messages::{CompressedImage, Image};

enum Layout {
    /// The model reads it as it is.
    Own(PixelFormat),
    /// libav converts it; with the bytes of one pixel.
    Foreign(Pixel, usize),
}

fn layout(encoding: &str, is_big_endian: bool) -> Option<Layout> {
    let wide = |little, big, bytes| Layout::Foreign(if is_big_endian { big } else { little }, bytes);
    Some(match encoding {
        "rgb8" => Layout::Own(PixelFormat::Rgb),
        "bgr8" | "8UC3" => Layout::Own(PixelFormat::Bgr),
        "mono8" | "8UC1" => Layout::Own(PixelFormat::Grey),
        "yuv422" | "uyvy" => Layout::Own(PixelFormat::Uyvy),
        "yuv422_yuy2" | "yuyv" => Layout::Own(PixelFormat::Yuyv),
        "rgba8" => Layout::Foreign(Pixel::RGBA, 4),
        "bgra8" | "8UC4" => Layout::Foreign(Pixel::BGRA, 4),
        "bayer_rggb8" => Layout::Foreign(Pixel::BAYER_RGGB8, 1),
        "bayer_bggr8" => Layout::Foreign(Pixel::BAYER_BGGR8, 1),
        "bayer_gbrg8" => Layout::Foreign(Pixel::BAYER_GBRG8, 1),
        "bayer_grbg8" => Layout::Foreign(Pixel::BAYER_GRBG8, 1),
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

#[derive(Default)]
pub(super) struct Unpacker {
    /// A foreign picture, in the aligned and padded memory that libav needs.
    staged: Option<Video>,
    converter: Converter,
}

impl Unpacker {
    pub fn raw(&mut self, image: &Image, picture: &mut FrameBuffer) -> Result<(), Box<dyn Error>> {
        let Image { width, height, step, encoding, data, .. } = image;
        let layout = layout(encoding, image.is_bigendian != 0).ok_or_else(|| {
            format!("its encoding {encoding:.40?} is not RGB, BGR, mono, YUV 4:2:2 or Bayer; choose a camera's topic")
        })?;
        let (size, stride) = (Size::new(*width as usize, *height as usize)?, *step as usize);
        if data.len() as u64 != u64::from(*step) * u64::from(*height) {
            return Err(format!("it has {} bytes, not its {height} rows of {step}", data.len()).into());
        }
        match layout {
            Layout::Own(format) => {
                picture.copy_from(&Frame::new(format, size, &[Plane { bytes: data, stride }], Stamp::default())?);
            }
            Layout::Foreign(_, bytes) if stride < bytes * size.width() => {
                return Err(format!("its step of {step} bytes cannot hold {width} pixels of {encoding}").into());
            }
            Layout::Foreign(..) if encoding.starts_with("bayer") && (width | height) & 1 == 1 => {
                return Err(format!("a Bayer picture has even sides, not {size}").into());
            }
            Layout::Foreign(pixel, bytes) => {
                self.staged
                    .take_if(|staged| (staged.format(), staged.width(), staged.height()) != (pixel, *width, *height));
                let staged = self.staged.get_or_insert_with(|| Video::new(pixel, *width, *height));
                let (staged_stride, row_bytes) = (staged.stride(0), bytes * size.width());
                for (to, from) in staged.data_mut(0).chunks_mut(staged_stride).zip(data.chunks(stride)) {
                    to[..row_bytes].copy_from_slice(&from[..row_bytes]);
                }
                picture.copy_from(&self.converter.readable(staged)?);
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
