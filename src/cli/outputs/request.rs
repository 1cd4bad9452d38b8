//! The outputs that a command asks for, and whether they keep out of each other's way.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::Kind;
use crate::whole_file::followed;
use crate::{Error, Result};

/// One output, with the flag that names it.
pub(in crate::cli) struct Request<'a> {
    pub(super) flag: &'a str,
    pub(super) path: &'a Path,
    pub(super) shape: OutputShape<'a>,
}

pub(super) enum OutputShape<'a> {
    File(Kind),
    Pictures(PictureNames<'a>),
}

/// The input images by their stems, which their PNGs take. With none, the PNGs are numbered.
pub(super) struct PictureNames<'a>(HashMap<&'a OsStr, &'a PathBuf>);

/// The one spelling of a path whose folder exists.
fn place(path: &Path) -> PathBuf {
    let path = followed(&Path::new(".").join(path));
    let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or(path)
}

impl<'a> Request<'a> {
    pub fn file(flag: &'a str, path: &'a Path, kind: Kind) -> Self {
        Self { flag, path, shape: OutputShape::File(kind) }
    }

    /// A folder for PNGs named after `images`, or with none, after frame numbers.
    pub fn pictures(flag: &'a str, path: &'a Path, images: impl IntoIterator<Item = &'a PathBuf>) -> Result<Self> {
        let mut stems = HashMap::new();
        for image in images {
            if let Some(other) = stems.insert(image.file_stem().unwrap_or_default(), image) {
                let (image, other) = (image.display(), other.display());
                return Err(Error::Usage(format!("{other} and {image} would get masks of the same name; rename one")));
            }
        }
        Ok(Self { flag, path, shape: OutputShape::Pictures(PictureNames(stems)) })
    }

    /// The folder that is written in.
    pub(super) fn folder(&self) -> &Path {
        match self.shape {
            OutputShape::File(_) => self.path.parent().unwrap_or(self.path),
            OutputShape::Pictures(_) => self.path,
        }
    }

    /// Whether it may write at the place `other`.
    fn covers(&self, other: &Path) -> bool {
        let own = place(self.path);
        own == other
            || matches!(&self.shape, OutputShape::Pictures(names) if other.parent() == Some(&own) && names.include(other))
    }
}

pub(super) fn check_apart(requests: &[Request]) -> Result<()> {
    for Request { flag, path, .. } in requests {
        let place = place(path);
        if requests.iter().filter(|request| request.covers(&place)).count() > 1 {
            return Err(Error::Usage(format!("{flag} {} is also another output; give each its own", path.display())));
        }
    }
    Ok(())
}

impl PictureNames<'_> {
    pub fn include(&self, file: &Path) -> bool {
        let stem = file.file_stem().unwrap_or_default();
        let is_numbered = stem.len() >= 6 && stem.as_encoded_bytes().iter().all(u8::is_ascii_digit);
        file.extension() == Some("png".as_ref()) && (self.0.contains_key(stem) || self.0.is_empty() && is_numbered)
    }

    /// The picture's name, if there is just one.
    pub fn only(&self) -> Option<PathBuf> {
        let stem = self.0.keys().next().filter(|_| self.0.len() == 1)?;
        Some(Path::new(stem).with_added_extension("png"))
    }

    /// The images of one source are all in one folder.
    pub fn are_of_images_in(&self, folder: &Path) -> bool {
        self.0.values().next().and_then(|image| image.parent()).is_some_and(|parent| place(parent) == place(folder))
    }
}
