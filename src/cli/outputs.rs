//! Makes sure, before anything is written, that no output replaces an input or an earlier run.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// The outputs of one command. Claim each, then [`Outputs::make_room`] once all are known to be allowed.
pub(super) struct Outputs {
    overwrite: bool,
    /// The device and inode of each input, which also finds it behind a link.
    inputs: HashSet<(u64, u64)>,
    files: Vec<PathBuf>,
    folders: Vec<PathBuf>,
    earlier_images: Vec<PathBuf>,
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// The path with links resolved, as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let known = path.ancestors().find_map(|base| Some(base.canonicalize().ok()?.join(path.strip_prefix(base).ok()?)));
    known.unwrap_or(path)
}

impl Outputs {
    pub fn new<'a>(inputs: impl IntoIterator<Item = &'a PathBuf>, overwrite: bool) -> Self {
        let inputs = inputs.into_iter().filter_map(|path| identity(path)).collect();
        Self { overwrite, inputs, files: Vec::new(), folders: Vec::new(), earlier_images: Vec::new() }
    }

    fn claim(&self, flag: &str, path: &Path) -> Result<()> {
        if self.files.iter().chain(&self.folders).any(|other| resolved(other) == resolved(path)) {
            return Err(Error::Usage(format!("{flag} {} is also another output; give each its own", path.display())));
        }
        Ok(())
    }

    fn check_replaceable(&self, flag: &str, path: &Path) -> Result<()> {
        let shown = path.display();
        if identity(path).is_some_and(|identity| self.inputs.contains(&identity)) {
            return Err(Error::Usage(format!(
                "{flag} would replace or mix with the input {shown}; write somewhere else"
            )));
        }
        if !self.overwrite && path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0) {
            return Err(Error::Usage(format!(
                "{flag}: {shown} already exists; write somewhere else, or add --overwrite"
            )));
        }
        Ok(())
    }

    pub fn claim_file(&mut self, flag: &str, path: &Path) -> Result<()> {
        self.claim(flag, path)?;
        self.check_replaceable(flag, path)?;
        self.files.push(path.into());
        Ok(())
    }

    /// Claims a folder for PNGs named after `images`, or with none, after frame numbers.
    pub fn claim_folder(&mut self, flag: &str, folder: &Path, images: &[PathBuf]) -> Result<()> {
        self.claim(flag, folder)?;
        let mut stems = HashMap::new();
        for image in images {
            if let Some(other) = stems.insert(image.file_stem(), image) {
                let (image, other) = (image.display(), other.display());
                return Err(Error::Usage(format!("{other} and {image} would get masks of the same name; rename one")));
            }
        }
        let is_numbered = |stem: &OsStr| stem.len() >= 6 && stem.as_encoded_bytes().iter().all(u8::is_ascii_digit);
        for path in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
            let is_ours =
                stems.contains_key(&path.file_stem()) || images.is_empty() && path.file_stem().is_some_and(is_numbered);
            if is_ours && path.extension() == Some("png".as_ref()) {
                self.check_replaceable(flag, &path)?;
                self.earlier_images.push(path);
            }
        }
        if images.len() > 1 && images[0].parent().map(resolved) == Some(resolved(folder)) {
            return Err(Error::Usage(format!("{flag} {} is the input folder; write somewhere else", folder.display())));
        }
        self.folders.push(folder.into());
        Ok(())
    }

    /// Proves that each output can be made, then removes the images of an earlier run so that two runs never mix.
    pub fn make_room(self) -> Result<()> {
        let parents = self.files.iter().filter_map(|file| file.parent());
        for folder in self.folders.iter().map(PathBuf::as_path).chain(parents) {
            fs::create_dir_all(folder).map_err(|cause| Error::output(folder, cause))?;
        }
        // Opening a named pipe would wait for its reader, and closing it would send the reader away.
        for file in self.files.iter().filter(|file| !file.exists() || file.is_file() || file.is_dir()) {
            let is_new = file.symlink_metadata().is_err();
            let opened = File::options().create(true).append(true).open(file);
            opened
                .and_then(|_| if is_new { fs::remove_file(file) } else { Ok(()) })
                .map_err(|cause| Error::output(file, cause))?;
        }
        self.earlier_images
            .iter()
            .try_for_each(|image| fs::remove_file(image).map_err(|cause| Error::output(image, cause)))
    }
}
