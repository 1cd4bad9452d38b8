//! Which files make a bag, and what its `metadata.yaml` says of them.

use std::path::{Path, PathBuf};

use super::storage::{Channel, Kind};
use crate::image_file::sort_naturally;
use crate::text::{parse_yaml, read_text};
use crate::{Error, Result};

const METADATA: &str = "metadata.yaml";

/// The files of one bag, in the order in which they were recorded.
#[derive(Clone, Debug)]
pub struct BagFiles {
    /// The bag as the user named it.
    pub(super) name: PathBuf,
    /// The storage files, and last the metadata if there is any.
    all: Vec<PathBuf>,
    /// The topics, if the metadata lists them.
    pub(super) channels: Option<Vec<Channel>>,
}

impl BagFiles {
    /// The bag at `path`, which is a storage file, a folder of them or its `metadata.yaml`; `None` if it is no bag.
    pub fn find(path: &Path) -> Result<Option<Self>> {
        if path.extension() == Some("bag".as_ref()) && path.is_file() {
            return Err(Error::input(path, "it is a ROS 1 bag; convert it first, as with rosbags-convert"));
        }
        let folder = match path.file_name() {
            _ if path.is_dir() => path,
            Some(name) if name == METADATA => path.parent().filter(|folder| !folder.is_empty()).unwrap_or(".".as_ref()),
            _ => return Ok(Kind::of(path).map(|_| Self { name: path.into(), all: vec![path.into()], channels: None })),
        };
        let entries = folder.read_dir().map_err(|cause| Error::input(folder, cause))?;
        let is_hidden = |file: &Path| file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let files = entries.flatten().map(|entry| entry.path());
        let mut all: Vec<_> = files.filter(|file| Kind::of(file).is_some() && !is_hidden(file)).collect();
        sort_naturally(&mut all);
        // While rosbag2 compresses a file, or plays one back, both forms are there; the plain one is whole.
        all.dedup_by(|compressed, plain| compressed.with_extension("") == *plain);
        let mut bag = Self { name: path.into(), all, channels: None };
        // A recorder that was cut off leaves no metadata, or half of it.
        if let Some((listed, channels)) = read_metadata(folder) {
            // Files that were renamed together with their folder are still the bag.
            if listed.iter().any(|file| file.exists()) || bag.all.is_empty() {
                bag.all = listed;
            }
            bag.all.push(folder.join(METADATA));
            bag.channels = Some(channels);
        } else if bag.all.is_empty() {
            return Ok(None);
        } else {
            bag.check_is_one()?;
        }
        Ok(Some(bag))
    }

    /// The parts of a split bag differ only in the number after their last underscore.
    fn check_is_one(&self) -> Result<()> {
        let base = |file: &PathBuf| {
            let name = file.file_name()?.to_string_lossy();
            let (base, number) = name.rsplit_once('_')?;
            number.split('.').next()?.parse::<u16>().ok().map(|_| base.to_owned())
        };
        match &self.all[..] {
            [first, _, ..] if self.all.iter().any(|file| base(file).is_none() || base(file) != base(first)) => {
                Err(Error::input(&self.name, "it holds several bags; give one of them, or see launch/batch.sh"))
            }
            _ => Ok(()),
        }
    }

    /// Every file that is read.
    pub fn all(&self) -> &[PathBuf] {
        &self.all
    }

    pub(super) fn storage(&self) -> &[PathBuf] {
        &self.all[..self.all.len() - usize::from(self.channels.is_some())]
    }
}

fn read_metadata(folder: &Path) -> Option<(Vec<PathBuf>, Vec<Channel>)> {
    let tree = parse_yaml(&read_text(&folder.join(METADATA)).ok()?).ok()?;
    let bag = &tree["rosbag2_bagfile_information"];
    // Old versions put the folder's name before each file's. Only the folder's own files are ever read.
    let file = |name: &serde_json::Value| Some(folder.join(Path::new(name.as_str()?).file_name()?));
    let channel = |topic: &serde_json::Value| {
        let text = |key: &str| Some(topic["topic_metadata"][key].as_str()?.to_owned());
        Some(Channel { topic: text("name")?, type_name: text("type")?, messages: topic["message_count"].as_u64() })
    };
    Some((
        bag["relative_file_paths"].as_array()?.iter().map(file).collect::<Option<_>>()?,
        bag["topics_with_message_count"].as_array()?.iter().map(channel).collect::<Option<_>>()?,
    ))
}
