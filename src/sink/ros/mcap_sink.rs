//! The node's messages in an MCAP file that `ros2 bag play` takes.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use mcap::records::MessageHeader;
use mcap::{Compression, McapResult, WriteOptions, Writer};

use super::composer::Composer;
use super::topic::Topic;
use crate::ros::definition::to_cdr;
use crate::sink::signature::WRITER;
use crate::sink::{Needs, Publication, Sink};
use crate::whole_file::is_device;
use crate::{Error, Result};

/// A live run ends its chunk and brings it to the disk this often, so that a power cut loses no more.
const SYNC_PERIOD: Duration = Duration::from_secs(1);

/// Before compression. Each chunk leaves an entry in memory until the end, and one mask would fill the usual size.
const CHUNK_BYTES: u64 = 32 << 20;

/// Every topic that `--ros2` would publish, logged at its frame's stamp.
pub struct McapSink {
    path: PathBuf,
    composer: Composer,
    topics: Vec<(Topic, String)>,
    is_live: bool,
    open: Option<OpenBag>,
    bytes: Vec<u8>,
}

struct OpenBag {
    writer: Writer<File>,
    channels: Vec<(Topic, u16)>,
    /// Live, the file and when it was last brought to the disk.
    synced: Option<(File, Instant)>,
}

/// As rosbag2 writes it with numbers, which every release reads: reliable, and volatile or transient local.
fn offered_qos(topic: Topic) -> String {
    let (durability, never) = (if topic.is_latched() { 1 } else { 2 }, "{sec: 9223372036, nsec: 854775807}");
    format!(
        "- history: 1\n  depth: 1\n  reliability: 1\n  durability: {durability}\n  deadline: {never}\n  \
         lifespan: {never}\n  liveliness: 1\n  liveliness_lease_duration: {never}\n  \
         avoid_ros_namespace_conventions: false"
    )
}

impl McapSink {
    /// Any file at `path` is replaced at the first frame, or at the end if none comes.
    pub fn create(path: &Path, composer: Composer, is_live: bool) -> Result<Self> {
        Ok(Self { path: path.into(), topics: composer.topics()?, composer, is_live, open: None, bytes: Vec::new() })
    }

    fn start(&self) -> McapResult<OpenBag> {
        let file = File::create(&self.path)?;
        let is_file = file.metadata()?.is_file();
        let synced = if self.is_live && is_file { Some((file.try_clone()?, Instant::now())) } else { None };
        let options = WriteOptions::new().profile("ros2").library(format!("{WRITER} {}", env!("CARGO_PKG_VERSION")));
        // Without seeking, a chunk reaches the file only when it is whole.
        let options = options.compression(Some(Compression::Zstd)).compression_level(1).compression_threads(0);
        let mut writer = options.chunk_size(Some(CHUNK_BYTES)).disable_seeking(true).create(file)?;
        let add = |(topic, name): &(Topic, String)| {
            let (type_name, schema) = topic.schema();
            let schema_id = writer.add_schema(&type_name, "ros2msg", schema.as_bytes())?;
            let metadata = BTreeMap::from([("offered_qos_profiles".into(), offered_qos(*topic))]);
            Ok((*topic, writer.add_channel(schema_id, name, "cdr", &metadata)?))
        };
        Ok(OpenBag { channels: self.topics.iter().map(add).collect::<McapResult<_>>()?, writer, synced })
    }
}

impl Sink for McapSink {
    fn needs(&self) -> Needs {
        Needs::Picture
    }

    fn backlog(&self) -> usize {
        4
    }

    fn write(&mut self, publication: &Publication) -> Result<()> {
        let (stamp, failed) = (publication.status.stamp, |cause| Error::output(&self.path, cause));
        if self.open.is_none() && !publication.is_stale() {
            self.open = Some(self.start().map_err(failed)?);
        }
        // Before the first frame there is no time line to log on.
        let Some(OpenBag { writer, channels, synced }) = &mut self.open else { return Ok(()) };
        for &(topic, channel_id) in &*channels {
            if let Some(message) = self.composer.compose(topic, publication, stamp)? {
                to_cdr(&message, &mut self.bytes);
                let time = stamp.0.max(0).cast_unsigned();
                let header = MessageHeader { channel_id, sequence: 0, log_time: time, publish_time: time };
                writer.write_to_known_channel(&header, &self.bytes).map_err(failed)?;
            }
        }
        if let Some((file, at)) = synced.as_mut().filter(|(_, at)| at.elapsed() >= SYNC_PERIOD) {
            *at = Instant::now();
            writer.flush().and_then(|()| Ok(file.sync_data()?)).map_err(failed)?;
        }
        Ok(())
    }

    fn finish_may_stall(&self) -> bool {
        is_device(&self.path)
    }

    fn finish(&mut self) -> Result<()> {
        let bag = self.open.take().map_or_else(|| self.start(), Ok);
        bag.and_then(|mut bag| bag.writer.finish()).map(drop).map_err(|cause| Error::output(&self.path, cause))
    }
}
