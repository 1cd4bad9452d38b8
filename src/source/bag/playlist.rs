//! The messages of a bag's files, one file after another.

use std::io::Read;
use std::path::Path;

use super::files::BagFiles;
use super::mcap_reader::McapReader;
use super::sqlite_reader::SqliteReader;
use super::storage::{Channel, Fault, Kind, LARGEST_RECORD_BYTES, Record, Storage};
use crate::{Error, Result};

/// CDR starts with a zero, so a message that starts like this is one that rosbag2 compressed.
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

pub(super) struct Playlist {
    pub files: BagFiles,
    topics: Vec<String>,
    /// The file being read, and whether it has been rewound for `topics`.
    place: (usize, bool),
    /// The last file opened, which is kept because opening may mean unpacking.
    open: Option<(usize, Box<dyn Storage>)>,
}

fn open(path: &Path) -> Result<Box<dyn Storage>, Fault> {
    Ok(match Kind::of(path).ok_or("it is neither MCAP nor sqlite3")? {
        Kind::Mcap => Box::new(McapReader::open(path)?),
        Kind::Sqlite => Box::new(SqliteReader::open(path)?),
    })
}

impl Playlist {
    pub fn new(files: BagFiles) -> Self {
        Self { files, topics: Vec::new(), place: (0, false), open: None }
    }

    fn storage(&mut self, index: usize) -> Result<&mut dyn Storage, Fault> {
        if self.open.as_ref().is_none_or(|(open, _)| *open != index) {
            self.open = None;
            self.open = Some((index, open(&self.files.storage()[index])?));
        }
        Ok(self.open.as_mut().expect("opened above").1.as_mut())
    }

    /// Each topic once, by name. It fails only if no file can be read.
    pub fn channels(&mut self) -> Result<Vec<Channel>> {
        let (mut channels, mut failure) = (self.files.channels.clone().unwrap_or_default(), None);
        let unlisted = if self.files.channels.is_some() { 0 } else { self.files.storage().len() };
        for index in (0..unlisted).rev() {
            match self.storage(index).and_then(|storage| storage.channels()) {
                Ok(found) => channels.extend(found),
                Err(fault) => failure = Some(Error::input(&self.files.storage()[index], fault)),
            }
        }
        channels.sort_by(|a, b| a.topic.cmp(&b.topic));
        channels.dedup_by(|later, first| {
            let is_same = later.topic == first.topic;
            if is_same {
                first.messages = first.messages.zip(later.messages).map(|(a, b)| a.saturating_add(b));
            }
            is_same
        });
        failure.filter(|_| channels.is_empty()).map_or(Ok(channels), Err)
    }

    pub fn rewind(&mut self, topics: &[String]) {
        (self.topics, self.place) = (topics.into(), (0, false));
    }

    /// Reads the next message; false at the end. After an error it goes on with what follows.
    pub fn next(&mut self, record: &mut Record) -> Result<bool> {
        while let (index, is_rewound) = self.place
            && index < self.files.storage().len()
        {
            // A file that cannot be started is left behind.
            self.place = (index + 1, false);
            let found = (|| {
                if !is_rewound {
                    let topics = self.topics.clone();
                    self.storage(index)?.rewind(&topics)?;
                }
                self.place = (index, true);
                Ok::<_, Fault>(self.storage(index)?.next(record)? && unpack(&mut record.bytes).map(|()| true)?)
            })();
            if found.map_err(|fault| Error::input(&self.files.storage()[index], fault))? {
                return Ok(true);
            }
            self.place = (index + 1, false);
        }
        Ok(false)
    }
}

fn unpack(bytes: &mut Vec<u8>) -> std::io::Result<()> {
    if bytes.starts_with(&ZSTD_MAGIC) {
        let packed = std::mem::take(bytes);
        zstd::Decoder::with_buffer(&packed[..])?.take(LARGEST_RECORD_BYTES as u64).read_to_end(bytes)?;
    }
    Ok(())
}
