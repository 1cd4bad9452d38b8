//! What an earlier run left under the outputs' names. It stays until this run has a result to put there.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::Kind;
use crate::sink::{Needs, Publication, Sink};
use crate::{Error, Result};

#[derive(Default)]
pub(in crate::cli) struct Earlier {
    files: Vec<(Kind, PathBuf)>,
    /// The outcome of the removal, for each sink that waits on it: the file that would not go, and why.
    removal: OnceLock<Option<(PathBuf, String)>>,
}

fn remove(kind: Kind, path: &Path) -> io::Result<()> {
    match kind {
        Kind::Picture | Kind::Summary => fs::remove_file(path),
        // The lock is on this very file.
        _ if kind.grows() => File::create(path).map(drop),
        // Its successor replaces it.
        _ => Ok(()),
    }
}

impl Earlier {
    pub(super) fn new(mut files: Vec<(Kind, PathBuf)>) -> Self {
        // A summary goes before anything that it describes.
        files.sort_by_key(|&(kind, _)| kind != Kind::Summary);
        Self { files, removal: OnceLock::new() }
    }

    /// Whether there are earlier outputs, and they are not out of the way yet.
    pub fn is_in_place(&self) -> bool {
        !self.files.is_empty() && self.removal.get() != Some(&None)
    }

    /// Whether no sink will see to the removal.
    pub fn is_only_a_summary(&self) -> bool {
        matches!(self.files[..], [(Kind::Summary, _)])
    }

    /// Clears the way, once, so that two runs never mix.
    pub fn remove(&self) -> Result<()> {
        let failure = self.removal.get_or_init(|| {
            self.files.iter().find_map(|(kind, path)| {
                let cause = remove(*kind, path).err().filter(|cause| cause.kind() != io::ErrorKind::NotFound)?;
                Some((path.clone(), cause.to_string()))
            })
        });
        failure.as_ref().map_or(Ok(()), |(path, cause)| Err(Error::output(path, cause)))
    }

    /// Holds `sink` back until the first mask, which proves the settings, the source and the threads.
    pub fn guard(self: &Arc<Self>, sink: impl Sink + 'static) -> Box<dyn Sink> {
        Box::new(Guarded { sink, earlier: self.clone() })
    }
}

struct Guarded<S> {
    sink: S,
    earlier: Arc<Earlier>,
}

impl<S: Sink> Sink for Guarded<S> {
    fn needs(&self) -> Needs {
        self.sink.needs()
    }

    fn backlog(&self) -> usize {
        self.sink.backlog()
    }

    fn write(&mut self, publication: &Publication) -> Result<()> {
        if !publication.is_stale() {
            self.earlier.remove()?;
        }
        if self.earlier.is_in_place() { Ok(()) } else { self.sink.write(publication) }
    }

    fn finish_may_stall(&self) -> bool {
        self.sink.finish_may_stall()
    }

    fn finish(&mut self) -> Result<()> {
        if self.earlier.is_in_place() { Ok(()) } else { self.sink.finish() }
    }
}
