//! Image files and folders of them.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use image::metadata::Orientation as Exif;
use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use super::jpeg::{JPEG_MAGIC, Jpeg, find_jpeg_end};
use super::{FrameBuffer, Orientation, PixelFormat, Size};
use crate::{Error, Result};

/// The largest picture, uncompressed with four 16-bit channels, and its headers.
const LARGEST_FILE_BYTES: u64 = 520 << 20;

type Fault = Box<dyn std::error::Error>;

/// Whether `path` has the extension of an image format that can be read.
pub fn is_image(path: &Path) -> bool {
    ImageFormat::from_path(path).is_ok_and(|format| format.reading_enabled())
}

/// The images in `folder` in natural order (`f2` before `f10`). Hidden and other files are passed over.
pub fn list_images(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut images = Vec::new();
    for entry in folder.read_dir().map_err(|cause| Error::input(folder, cause))? {
        let entry = entry.map_err(|cause| Error::input(folder, cause))?;
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        if is_image(&path) && !name.starts_with('.') && !path.is_dir() {
            images.push((name, path));
        }
    }
    if images.is_empty() {
        return Err(Error::input(
            folder,
            "it holds no images; give a folder of JPEG, PNG, BMP, PNM, TIFF or WebP files",
        ));
    }
    images.sort_by(|(a, _), (b, _)| natural_key(a).cmp(&natural_key(b)).then_with(|| a.cmp(b)));
    Ok(images.into_iter().map(|(_, path)| path).collect())
}

/// Runs of digits compare by value, however they are padded; other text compares without case.
pub(crate) fn natural_key(name: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| match run[0].is_ascii_digit() {
        true => {
            let digits: Vec<u8> = run.iter().copied().skip_while(|&digit| digit == b'0').collect();
            (digits.len(), digits)
        }
        false => (usize::MAX, run.to_ascii_lowercase()),
    })
    .collect()
}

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
pub(crate) fn decode_image(bytes: &[u8], named: Option<ImageFormat>, into: &mut FrameBuffer) -> Result<(), Fault> {
    let (decoder, size, orientation) = open_image(bytes, named)?;
    let pixels = into.reshape(PixelFormat::Rgb, size);
    match decoder.color_type() {
        ColorType::Rgb8 => decoder.read_image(pixels)?,
        _ => pixels.copy_from_slice(&DynamicImage::from_decoder(decoder)?.into_rgb8()),
    }
    into.orientation = orientation;
    Ok(())
}

/// Reads no more than the header: the stored size, and how to turn the picture upright.
pub(crate) fn open_image(
    bytes: &[u8],
    named: Option<ImageFormat>,
) -> Result<(impl ImageDecoder, Size, Orientation), Fault> {
    if bytes.starts_with(&JPEG_MAGIC) && !matches!(find_jpeg_end(bytes, 0), Jpeg::Whole(_)) {
        return Err("the image is cut short".into());
    }
    let mut reader = ImageReader::new(Cursor::new(bytes));
    named.into_iter().for_each(|format| reader.set_format(format));
    let mut decoder = reader.with_guessed_format()?.into_decoder()?;
    let (width, height) = decoder.dimensions();
    let size = Size::new(width as usize, height as usize)?;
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
