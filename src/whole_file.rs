//! Files that are of no use in part: the old one stays until the new one is whole.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// Linux follows no more.
const MOST_LINKS: usize = 40;

/// The name at the end of a chain of links, whether or not a file has it yet.
pub(crate) fn followed(path: &Path) -> PathBuf {
    let chain = std::iter::successors(Some(path.to_owned()), |link| Some(link.parent()?.join(link.read_link().ok()?)));
    chain.take(MOST_LINKS + 1).last().expect("the chain starts with the path")
}

/// Whether it is a pipe, a device or the like, which has no contents to lose and can only be written in place.
pub(crate) fn is_device(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_dir()) && !followed(path).is_file()
}

/// A hidden file's name beside `file`. It is always the same, so the next run reuses what a killed one leaves.
pub(crate) fn beside(file: &Path, extension: &str) -> PathBuf {
    // The name itself may be too long to add to.
    let checksum = crc32fast::hash(file.file_name().unwrap_or_default().as_encoded_bytes());
    file.with_file_name(format!(".roadseg-{checksum:08x}.{extension}"))
}

/// A file in the making. Dropped before [`Replacement::commit`], it leaves no trace.
pub(crate) struct Replacement {
    /// Where to write.
    pub draft: PathBuf,
    file: File,
    /// The name that the draft will take; none for a device.
    target: Option<PathBuf>,
}

impl Replacement {
    /// A link stays a link, and the file keeps its permissions.
    pub fn begin(path: &Path) -> io::Result<Self> {
        if is_device(path) {
            return Ok(Self { draft: path.into(), file: File::create(path)?, target: None });
        }
        let target = followed(path);
        let (draft, old) = (beside(&target, "partial"), target.metadata());
        let _ = fs::remove_file(&draft);
        let replacement = Self { file: File::create_new(&draft)?, draft, target: Some(target) };
        // FAT has no permissions to set.
        let _ = old.and_then(|old| replacement.file.set_permissions(old.permissions()));
        Ok(replacement)
    }

    pub fn commit(mut self) -> io::Result<()> {
        if let Some(target) = &self.target {
            // So that a power cut leaves one of the two. With no old file to lose, masks need not wait for the disk.
            if target.exists() {
                self.file.sync_all()?;
            }
            fs::rename(&self.draft, target)?;
        }
        self.target = None;
        Ok(())
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        if self.target.is_some() {
            let _ = fs::remove_file(&self.draft);
        }
    }
}

/// Writes a file wholly or not at all.
pub(crate) fn replace(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    Replacement::begin(path)
        .and_then(|mut replacement| replacement.file.write_all(bytes.as_ref()).and_then(|()| replacement.commit()))
        .map_err(|cause| Error::output(path, cause))
}
