//! Which files are images, and the images of a folder.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use image::codecs::png::PngDecoder;
use image::{ImageFormat, ImageReader};
use tracing::warn;

use super::order::sort_naturally;
use crate::{Error, Result};

const READABLE: &str = "JPEG, PNG, BMP, PNM, TIFF or WebP";
/// The extensions of phones' and cameras' pictures that the `image` crate does not know.
const FOREIGN: [&str; 13] =
    ["heic", "heif", "hif", "jxl", "jp2", "dng", "cr2", "cr3", "nef", "arw", "raf", "orf", "rw2"];
/// In a stream of images, the second starts within this many bytes, and within this many false starts.
const SECOND_IMAGE_BYTES: u64 = 64 << 20;
const MOST_FALSE_STARTS: usize = 32;
const MAGIC_BYTES: u64 = 32;

/// Whether `path` has the extension of an image format that can be read.
pub(crate) fn is_image(path: &Path) -> bool {
    ImageFormat::from_path(path).is_ok_and(|format| format.reading_enabled())
}

/// Whether `path` has the extension of an image format that cannot.
fn is_foreign_image(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ImageFormat::from_path(path).is_ok_and(|format| !format.reading_enabled())
        || FOREIGN.iter().any(|foreign| extension.eq_ignore_ascii_case(foreign))
}

/// Empty if it is no plain file, as reading a pipe would wait and take its bytes.
fn start_of(path: &Path, length: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    let is_read = path.is_file() && File::open(path).and_then(|file| file.take(length).read_to_end(&mut bytes)).is_ok();
    if is_read { bytes } else { Vec::new() }
}

/// Whether the file is one readable image, whatever its name. A thumbnail or a gain map is no second frame.
#[cfg_attr(not(feature = "program"), allow(dead_code))]
pub(crate) fn holds_one_image(path: &Path) -> bool {
    let Some(format) = image::guess_format(&start_of(path, MAGIC_BYTES)).ok().filter(ImageFormat::reading_enabled)
    else {
        return false;
    };
    let bytes = start_of(path, SECOND_IMAGE_BYTES);
    let size_at = |start| ImageReader::with_format(Cursor::new(&bytes[start..]), format).into_dimensions().ok();
    let Some((size, magic)) = size_at(0).zip(bytes.first_chunk::<3>()) else { return false };
    let mut later_starts = memchr::memmem::find_iter(&bytes, magic).skip(1).take(MOST_FALSE_STARTS);
    !later_starts.any(|start| size_at(start) == Some(size))
        && !PngDecoder::new(Cursor::new(&bytes)).and_then(|png| png.is_apng()).unwrap_or(false)
}

/// Refuses a HEIC photo, which libav takes for a video of one of its tiles.
#[cfg(feature = "video")]
pub(crate) fn refuse_heic(path: &Path) -> Result<()> {
    match start_of(path, MAGIC_BYTES).get(4..12) {
        Some(b"ftypheic" | b"ftypheix" | b"ftypmif1") => {
            Err(Error::input(path, format!("it is a HEIC image; convert it to {READABLE}")))
        }
        _ => Ok(()),
    }
}

/// The images in `folder` in natural order (`f2` before `f10`, `10.15` before `10.2`).
///
/// Hidden and other files are passed over, with a warning for images of formats that cannot be read.
pub fn list_images(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut images, mut foreign) = (Vec::new(), Vec::new());
    for entry in folder.read_dir().map_err(|cause| Error::input(folder, cause))? {
        let entry = entry.map_err(|cause| Error::input(folder, cause))?;
        match entry.path() {
            path if entry.file_name().as_encoded_bytes().starts_with(b".") || path.is_dir() => {}
            path if is_image(&path) || path.extension().is_none() && holds_one_image(&path) => images.push(path),
            path if is_foreign_image(&path) => foreign.push(entry.file_name().into()),
            _ => {}
        }
    }
    sort_naturally(&mut images);
    match (describe_foreign(foreign), images.is_empty()) {
        (None, true) => return Err(Error::input(folder, format!("it holds no images; give {READABLE} files"))),
        (Some(foreign), true) => return Err(Error::input(folder, foreign)),
        (Some(foreign), false) => warn!("{}: {foreign}", folder.display()),
        (None, false) => {}
    }
    Ok(images)
}

/// Names the first few, and one of each further format.
fn describe_foreign(mut names: Vec<PathBuf>) -> Option<String> {
    const FEW: usize = 5;
    sort_naturally(&mut names);
    let mut shown: Vec<&PathBuf> = Vec::new();
    for name in &names {
        if shown.len() < FEW || shown.iter().all(|other| other.extension() != name.extension()) {
            shown.push(name);
        }
    }
    let listed: Vec<_> = shown.iter().map(|name| name.to_string_lossy().escape_debug().to_string()).collect();
    let more = if names.len() > shown.len() { format!(" and {} more", names.len() - shown.len()) } else { "".into() };
    (!names.is_empty()).then(|| {
        format!("images of another format are left out ({}{more}); convert them to {READABLE}", listed.join(", "))
    })
}
