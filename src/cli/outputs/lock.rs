//! Keeps other runs off an output. The kernel lets go when the process ends, however it does.

use std::fs::{self, File, Metadata, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::whole_file::{beside, followed};

/// The device and inode, which are the same under every name of a file.
pub(super) fn identity(found: io::Result<Metadata>) -> Option<(u64, u64)> {
    found.ok().map(|found| (found.dev(), found.ino()))
}

pub(super) struct Lock {
    file: File,
    /// The file, if it was made only to be locked. It goes with the lock unless it has been written.
    made: Option<PathBuf>,
}

impl Lock {
    /// On a file that is written in place. This also proves that it can be.
    pub fn file(path: &Path) -> io::Result<Self> {
        let made = (!path.exists()).then(|| followed(path));
        Self::hold(File::options().create(true).append(true).open(path)?, path, File::try_lock, made)
    }

    /// On the name of a file that will be replaced as a whole, and must not exist in part before that.
    pub fn name(path: &Path) -> io::Result<Self> {
        // Renaming would get past a file's write protection.
        if path.exists() {
            File::options().append(true).open(path)?;
        }
        let stand_in = beside(&followed(path), "lock");
        let mut lock = Self::file(&stand_in)?;
        lock.made = Some(stand_in);
        Ok(lock)
    }

    pub fn folder(path: &Path) -> io::Result<Self> {
        Self::hold(File::open(path)?, path, File::try_lock, None)
    }

    /// Keeps off only those who want the whole folder.
    pub fn part_of_folder(path: &Path) -> io::Result<Self> {
        Self::hold(File::open(path)?, path, File::try_lock_shared, None)
    }

    fn hold(
        file: File,
        path: &Path,
        lock: fn(&File) -> Result<(), TryLockError>,
        made: Option<PathBuf>,
    ) -> io::Result<Self> {
        // Any other failure is that of a file system without locks, which is no reason not to write there.
        let is_taken = matches!(lock(&file), Err(TryLockError::WouldBlock));
        // The other run may have removed the file between the opening and the locking.
        if is_taken || identity(file.metadata()) != identity(path.metadata()) {
            return Err(io::Error::other("another run is writing it; wait for that, or write somewhere else"));
        }
        Ok(Self { file, made })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if let Some(made) = self.made.as_ref().filter(|_| self.file.metadata().is_ok_and(|found| found.len() == 0)) {
            let _ = fs::remove_file(made);
        }
    }
}
