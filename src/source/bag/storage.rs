//! What the two kinds of storage file have in common.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::frame::Stamp;

/// The largest message or chunk: the largest picture, with four channels, and as much again.
pub(super) const LARGEST_RECORD_BYTES: usize = 512 << 20;

/// Why part of a file cannot be read.
pub(super) type Fault = Box<dyn std::error::Error>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Mcap,
    Sqlite,
}

impl Kind {
    pub fn of(path: &Path) -> Option<Self> {
        let plain = if is_compressed(path) { &path.with_extension("") } else { path };
        match plain.extension()?.to_ascii_lowercase().to_str()? {
            "mcap" => Some(Self::Mcap),
            "db3" => Some(Self::Sqlite),
            _ => None,
        }
    }
}

pub(super) fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zstd" || extension == "zst")
}

/// The bytes of a file that rosbag2 compressed as a whole.
pub(super) fn decompress(path: &Path) -> io::Result<impl Read + Send + use<>> {
    zstd::Decoder::new(File::open(path)?)
}

#[derive(Clone, Debug)]
pub(super) struct Channel {
    pub topic: String,
    pub type_name: String,
    pub messages: Option<u64>,
}

/// One message. Its memory is reused.
#[derive(Default)]
pub(super) struct Record {
    /// Its place among the topics asked for.
    pub topic: usize,
    pub logged_at: Stamp,
    pub bytes: Vec<u8>,
}

pub(super) trait Storage: Send {
    /// The topics, as far as the file can be read.
    fn channels(&mut self) -> Result<Vec<Channel>, Fault>;

    /// Goes back to the start, to read these topics.
    fn rewind(&mut self, topics: &[String]) -> Result<(), Fault>;

    /// Reads the next message; false at the end. After a fault it goes on, where it can, with what follows.
    fn next(&mut self, record: &mut Record) -> Result<bool, Fault>;
}
