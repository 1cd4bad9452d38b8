//! Makes sure, before anything is written, that no output replaces an input, a user's file or another run's work.

mod authorship;
mod earlier;
mod lock;
mod request;

use std::collections::HashSet;
use std::fs;
use std::io::Cursor;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(super) use authorship::Kind;
pub(super) use earlier::Earlier;
use lock::{Lock, identity};
pub(super) use request::Request;
use request::{OutputShape, PictureNames};

use crate::sink::signature::sign_png;
use crate::whole_file::{followed, is_device, replace};
use crate::{Error, Result};

/// The outputs of one command, which are its alone until this is dropped.
///
/// Without [`Outputs::keep`], the folders that were made for them go again if they are empty.
pub(super) struct Outputs {
    pub earlier: Arc<Earlier>,
    overwrite: bool,
    inputs: HashSet<(u64, u64)>,
    locks: Vec<Lock>,
    made_folders: Vec<PathBuf>,
}

impl Outputs {
    pub fn claim<'a>(
        requests: &[Request],
        inputs: impl IntoIterator<Item = &'a PathBuf>,
        overwrite: bool,
    ) -> Result<Self> {
        let inputs = inputs.into_iter().filter_map(|path| identity(path.metadata())).collect();
        let mut outputs = Self { earlier: Arc::default(), overwrite, inputs, locks: vec![], made_folders: vec![] };
        // Where `..` and links lead is settled only once every folder exists.
        requests.iter().try_for_each(|request| outputs.make_folder(request.folder()))?;
        request::check_apart(requests)?;
        let mut earlier = Vec::new();
        for Request { flag, path, shape } in requests {
            match shape {
                OutputShape::File(kind) => {
                    earlier.extend(outputs.claim_file(flag, path, *kind)?.map(|file| (*kind, file)))
                }
                OutputShape::Pictures(names) => {
                    earlier
                        .extend(outputs.claim_folder(flag, path, names)?.into_iter().map(|file| (Kind::Picture, file)));
                }
            }
        }
        outputs.earlier = Arc::new(Earlier::new(earlier));
        Ok(outputs)
    }

    /// Ends a command that has written its outputs.
    pub fn keep(mut self) {
        self.made_folders.clear();
    }

    fn make_folder(&mut self, folder: &Path) -> Result<()> {
        let steps = folder.ancestors().collect::<Vec<_>>().into_iter().rev();
        self.made_folders.extend(steps.filter(|step| fs::create_dir(step).is_ok()).map(Into::into));
        fs::create_dir_all(folder).map_err(|cause| Error::output(folder, cause))
    }

    fn hold(&mut self, path: &Path, lock: fn(&Path) -> std::io::Result<Lock>) -> Result<()> {
        self.locks.push(lock(path).map_err(|cause| Error::output(path, cause))?);
        Ok(())
    }

    fn check_not_input(&self, flag: &str, path: &Path) -> Result<()> {
        if identity(path.metadata()).is_some_and(|identity| self.inputs.contains(&identity)) {
            let shown = path.display();
            return Err(Error::Usage(format!(
                "{flag} would replace or mix with the input {shown}; write somewhere else"
            )));
        }
        Ok(())
    }

    /// Refuses what is at `path` unless it is an empty file, or an earlier output that may be replaced.
    /// Says whether it is the latter.
    fn is_earlier(&self, flag: &str, path: &Path, kind: Kind) -> Result<bool> {
        let Ok(found) = path.symlink_metadata() else { return Ok(false) };
        let objection = match () {
            () if found.is_file() && found.len() == 0 => return Ok(false),
            () if !(found.is_file() && kind.is_own(path)) => {
                format!("is not {} that roadseg wrote; move it, or write somewhere else", kind.name())
            }
            () if !self.overwrite => "already exists; write somewhere else, or add --overwrite".into(),
            () => return Ok(true),
        };
        Err(Error::Usage(format!("{flag}: {} {objection}", path.display())))
    }

    /// Returns the earlier output, if there is one.
    fn claim_file(&mut self, flag: &str, path: &Path, kind: Kind) -> Result<Option<PathBuf>> {
        self.check_not_input(flag, path)?;
        // Opening a named pipe would wait for its reader, and closing it would send the reader away.
        if is_device(path) && !path.metadata().is_ok_and(|found| found.file_type().is_block_device()) {
            return Ok(None);
        }
        self.hold(path, if kind.grows() { Lock::file } else { Lock::name })?;
        let file = followed(path);
        Ok(self.is_earlier(flag, &file, kind)?.then_some(file))
    }

    /// Returns the earlier pictures.
    fn claim_folder(&mut self, flag: &str, folder: &Path, names: &PictureNames) -> Result<Vec<PathBuf>> {
        // Runs of one image each may share a folder.
        if let Some(name) = names.only() {
            self.hold(folder, Lock::part_of_folder)?;
            self.check_not_input(flag, &folder.join(&name))?;
            self.hold(&folder.join(name), Lock::name)?;
        } else if names.are_of_images_in(folder) {
            return Err(Error::Usage(format!("{flag} {} is the input folder; write somewhere else", folder.display())));
        } else {
            self.hold(folder, Lock::folder)?;
        }
        let (mut earlier, unreadable) = (Vec::new(), |cause| Error::output(folder, cause));
        for entry in folder.read_dir().map_err(unreadable)? {
            let path = entry.map_err(unreadable)?.path();
            if names.include(&path) {
                self.check_not_input(flag, &path)?;
                self.is_earlier(flag, &path, Kind::Picture)?;
                earlier.push(path);
            }
        }
        Ok(earlier)
    }
}

impl Drop for Outputs {
    fn drop(&mut self) {
        self.locks.clear();
        // Only empty folders go, and none that another run has taken since.
        for folder in self.made_folders.iter().rev() {
            let _ = Lock::folder(folder).and_then(|_held| fs::remove_dir(folder));
        }
    }
}

/// As a PNG that a later `--overwrite` knows for roadseg's.
pub(super) fn save_picture(path: &Path, picture: &image::RgbImage) -> Result<()> {
    let mut encoded = Vec::new();
    picture
        .write_to(&mut Cursor::new(&mut encoded), image::ImageFormat::Png)
        .map_err(|cause| Error::output(path, cause))?;
    sign_png(&mut encoded);
    replace(path, encoded)
}
