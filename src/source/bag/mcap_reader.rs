//! An MCAP file, read as a stream. With an index it goes in order of log time, past damage and past other topics.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use mcap::records::Record as McapRecord;
use mcap::sans_io::{
    LinearReadEvent, LinearReader, LinearReaderOptions, SummaryReadEvent, SummaryReader, SummaryReaderOptions,
};
use mcap::{McapError, Summary};

use super::storage::{Channel, Fault, LARGEST_RECORD_BYTES, Record, Storage, decompress, is_compressed};
use crate::frame::Stamp;

/// A record's claimed length is read in steps of this, so that a false one takes no memory.
const READ_STEP_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(super) struct McapReader {
    path: PathBuf,
    summary: Option<Summary>,
    /// The topic and the type of each channel, and the name of each schema, by their ids.
    channels: HashMap<u16, Channel>,
    schemas: HashMap<u16, String>,
    topics: Vec<String>,
    /// The first log time and the place of each chunk still to read, last first.
    chunks: Vec<(Stamp, Range<u64>)>,
    /// Messages that a later chunk may come before, by log time and then as they were read.
    waiting: BTreeMap<(Stamp, u64), Record>,
    waiting_bytes: usize,
    taken: u64,
    stream: Option<(Box<dyn Read + Send>, LinearReader)>,
}

fn options() -> LinearReaderOptions {
    LinearReaderOptions::default().with_record_length_limit(LARGEST_RECORD_BYTES)
}

fn read_summary(path: &Path) -> Result<Option<Summary>, Fault> {
    let mut file = File::open(path)?;
    let options = SummaryReaderOptions::default().with_file_size(file.metadata()?.len());
    let mut reader = SummaryReader::new_with_options(options.with_record_length_limit(LARGEST_RECORD_BYTES));
    while let Some(event) = reader.next_event() {
        match event? {
            SummaryReadEvent::ReadRequest(bytes) => {
                let read = file.read(reader.insert(bytes.min(READ_STEP_BYTES)))?;
                reader.notify_read(read);
            }
            SummaryReadEvent::SeekRequest(to) => reader.notify_seeked(file.seek(to)?),
        }
    }
    Ok(reader.finish().filter(|summary| !summary.channels.is_empty()))
}

impl McapReader {
    pub fn open(path: &Path) -> Result<Self, Fault> {
        File::open(path)?;
        // A file that was cut short has no summary, and is read from its start.
        let summary = if is_compressed(path) { None } else { read_summary(path).ok().flatten() };
        let known = summary.iter().flat_map(|summary| {
            summary.channels.iter().map(|(&id, channel)| {
                let counts = summary.stats.as_ref().map(|stats| &stats.channel_message_counts);
                let messages = counts.filter(|counts| !counts.is_empty()).map(|counts| *counts.get(&id).unwrap_or(&0));
                let type_name = channel.schema.as_ref().map(|schema| schema.name.clone()).unwrap_or_default();
                (id, Channel { topic: channel.topic.clone(), type_name, messages })
            })
        });
        let channels = known.collect();
        Ok(Self { path: path.into(), summary, channels, ..Self::default() })
    }

    fn read_chunk(&mut self, chunk: Range<u64>) -> Result<(), Fault> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(chunk.start))?;
        let options = options().with_skip_start_magic(true).with_skip_end_magic(true).with_prevalidate_chunk_crcs(true);
        self.stream = Some((Box::new(file.take(chunk.end - chunk.start)), LinearReader::new_with_options(options)));
        let mut record = Record::default();
        while self.next_in_stream(&mut record)? {
            self.waiting_bytes += size_of::<Record>() + record.bytes.len();
            self.taken += 1;
            self.waiting.insert((record.logged_at, self.taken), std::mem::take(&mut record));
        }
        self.stream = None;
        Ok(())
    }

    /// Chunks may overlap in time, as when a script writes one topic after another.
    fn next_by_time(&mut self, record: &mut Record) -> Result<bool, Fault> {
        while self.waiting_bytes < LARGEST_RECORD_BYTES
            && let first = self.waiting.first_key_value().map(|((logged_at, _), _)| *logged_at)
            && let Some((_, chunk)) = self.chunks.pop_if(|(start, _)| first.is_none_or(|first| *start < first))
        {
            self.read_chunk(chunk)?;
        }
        let Some((_, first)) = self.waiting.pop_first() else { return Ok(false) };
        self.waiting_bytes -= size_of::<Record>() + first.bytes.len();
        *record = first;
        Ok(true)
    }

    /// The next wanted message of the open stream; false at its end.
    fn next_in_stream(&mut self, record: &mut Record) -> Result<bool, Fault> {
        let Some((input, reader)) = &mut self.stream else { return Ok(false) };
        while let Some(event) = reader.next_event() {
            match event? {
                LinearReadEvent::ReadRequest(bytes) => {
                    let read = input.read(reader.insert(bytes.min(READ_STEP_BYTES)))?;
                    reader.notify_read(read);
                }
                // No record starts with a zero; a power cut may leave a file that ends in them.
                LinearReadEvent::Record { opcode: 0, .. } => return Err(McapError::UnexpectedEof.into()),
                LinearReadEvent::Record { opcode, data } => match mcap::parse_record(opcode, data)? {
                    McapRecord::Schema { header, .. } => drop(self.schemas.insert(header.id, header.name)),
                    McapRecord::Channel(channel) => {
                        let type_name = self.schemas.get(&channel.schema_id).cloned().unwrap_or_default();
                        let found = Channel { topic: channel.topic, type_name, messages: Some(0) };
                        self.channels.entry(channel.id).or_insert(found);
                    }
                    McapRecord::Message { header, data } => {
                        let Some(channel) = self.channels.get_mut(&header.channel_id) else { continue };
                        if self.summary.is_none() {
                            channel.messages = channel.messages.map(|count| count + 1);
                        }
                        if let Some(topic) = self.topics.iter().position(|topic| *topic == channel.topic) {
                            (record.topic, record.logged_at) = (topic, Stamp(header.log_time as i64));
                            (*data).clone_into(&mut record.bytes);
                            return Ok(true);
                        }
                    }
                    _ => {}
                },
            }
        }
        Ok(false)
    }
}

impl Storage for McapReader {
    fn channels(&mut self) -> Result<Vec<Channel>, Fault> {
        if self.summary.is_none() {
            self.channels.clear();
            self.rewind(&[])?;
            let scanned = self.next(&mut Record::default());
            if self.channels.values().all(|channel| channel.messages == Some(0)) {
                scanned?;
            }
        }
        Ok(self.channels.values().cloned().collect())
    }

    fn rewind(&mut self, topics: &[String]) -> Result<(), Fault> {
        (self.topics, self.stream, self.waiting, self.waiting_bytes) = (topics.into(), None, BTreeMap::new(), 0);
        let Some(summary) = self.summary.as_ref().filter(|summary| !summary.chunk_indexes.is_empty()) else {
            let input: Box<dyn Read + Send> = match is_compressed(&self.path) {
                true => Box::new(BufReader::new(decompress(&self.path)?)),
                false => Box::new(BufReader::new(File::open(&self.path)?)),
            };
            // A chunk is checked as it ends, so that the messages of one that is cut short are not lost.
            self.stream = Some((input, LinearReader::new_with_options(options().with_validate_chunk_crcs(true))));
            return Ok(());
        };
        let is_wanted = |id: &u16| self.channels.get(id).is_some_and(|channel| topics.contains(&channel.topic));
        let mut indexes: Vec<_> = summary.chunk_indexes.iter().collect();
        indexes.retain(|index| {
            index.message_index_offsets.is_empty() || index.message_index_offsets.keys().any(is_wanted)
        });
        indexes.sort_by_key(|index| std::cmp::Reverse((index.message_start_time, index.chunk_start_offset)));
        let span = |start: u64, length| start..start.saturating_add(length);
        let chunks = indexes
            .iter()
            .map(|index| (Stamp(index.message_start_time as i64), span(index.chunk_start_offset, index.chunk_length)));
        self.chunks = chunks.collect();
        Ok(())
    }

    fn next(&mut self, record: &mut Record) -> Result<bool, Fault> {
        let found = if self.stream.is_some() { self.next_in_stream(record) } else { self.next_by_time(record) };
        if found.is_err() {
            self.stream = None;
        }
        found.map_err(|fault| match fault.downcast_ref() {
            Some(McapError::UnexpectedEof) => "it is cut short".into(),
            Some(McapError::BadMagic) => "it is not MCAP, or its end is damaged".into(),
            _ => fault,
        })
    }
}
