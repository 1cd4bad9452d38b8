//! Image files.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use image::metadata::Orientation as Exif;
use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use super::jpeg::{is_cut_short, with_end_mark};
use crate::frame::{BitDepth, FrameBuffer, Orientation, PixelFormat, Size};
use crate::{Error, Result};

/// The largest picture, uncompressed with four 16-bit channels, and its headers.
const LARGEST_FILE_BYTES: u64 = 520 << 20;

type DecodeError = Box<dyn std::error::Error>;

/// Decodes an image file to RGB, with its EXIF orientation. Its size is checked before it is decoded.
pub fn read_image(path: &Path, into: &mut FrameBuffer) -> Result<()> {
    let decoded = decode_image(&read_image_file(path)?, ImageFormat::from_path(path).ok(), into);
    decoded.map_err(|cause| Error::input(path, cause))
}

pub(crate) fn read_image_file(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(LARGEST_FILE_BYTES).read_to_end(&mut bytes)) {
        Ok(0) => Err(Error::input(path, "the file is empty")),
        Ok(_) => Ok(bytes),
        Err(cause) => Err(Error::input(path, cause)),
    }
}

/// Decodes the bytes of an image file. `named` is the format to assume if they do not show one.
pub(crate) fn decode_image(
    bytes: &[u8],
    named: Option<ImageFormat>,
    into: &mut FrameBuffer,
) -> Result<(), DecodeError> {
    let (decoder, size, orientation) = open_image(bytes, named)?;
    let pixels = into.reshape(PixelFormat::Rgb, size);
    match decoder.color_type() {
        ColorType::Rgb8 => decoder.read_image(pixels)?,
        _ => narrow(DynamicImage::from_decoder(decoder)?, pixels),
    }
    into.orientation = orientation;
    Ok(())
}

/// Writes any image as 8-bit RGB.
fn narrow(image: DynamicImage, pixels: &mut [u8]) {
    if image.color().bytes_per_pixel() == 2 * image.color().channel_count() {
        let samples = image.to_rgb16();
        if let Some(shift) = BitDepth::default().shift_for(samples.iter().copied()) {
            return pixels.iter_mut().zip(samples.iter()).for_each(|(to, from)| *to = (from >> shift) as u8);
        }
    }
    pixels.copy_from_slice(&image.into_rgb8());
}

/// Reads the header: the stored size, and how to turn the picture upright.
pub(crate) fn open_image(
    bytes: &[u8],
    named: Option<ImageFormat>,
) -> Result<(impl ImageDecoder, Size, Orientation), DecodeError> {
    let mended = with_end_mark(bytes);
    let mut reader = ImageReader::new(Cursor::new(mended.clone().map_or(Cow::Borrowed(bytes), Cow::Owned)));
    named.into_iter().for_each(|format| reader.set_format(format));
    let mut decoder = reader.with_guessed_format()?.into_decoder()?;
    let (width, height) = decoder.dimensions();
    let size = Size::new(width as usize, height as usize)?;
    if mended.as_deref().is_some_and(is_cut_short) {
        return Err("the image is cut short".into());
    }
    let (transpose, flip_x, flip_y) = match decoder.orientation()? {
        Exif::NoTransforms => (false, false, false),
        Exif::FlipHorizontal => (false, true, false),
        Exif::FlipVertical => (false, false, true),
        Exif::Rotate180 => (false, true, true),
        Exif::Rotate90 => (true, true, false),
        Exif::Rotate270 => (true, false, true),
        Exif::Rotate90FlipH => (true, false, false),
        Exif::Rotate270FlipH => (true, true, true),
    };
    Ok((decoder, size, Orientation { transpose, flip_x, flip_y }))
}
