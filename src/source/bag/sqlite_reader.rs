//! A sqlite3 file of rosbag2, read one row at a time.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use rusqlite::{Connection, OpenFlags, OptionalExtension};
use tempfile::NamedTempFile;

use super::storage::{Channel, Fault, Record, Storage, decompress, is_compressed};
use crate::frame::Stamp;

/// After a fault, this many rows in a row may fail before the rest of the file is given up.
const MOST_BAD_ROWS: i64 = 10_000;

pub(super) struct SqliteReader {
    connection: Connection,
    is_cut: bool,
    /// For each topic in the file that was asked for, its id and its place in the request.
    wanted: Vec<(i64, usize)>,
    /// Whether rows are read by time, through the index. If not, they come as they were written.
    is_by_time: bool,
    /// The time and the id of the last row; `None` once there are no more.
    last: Option<(i64, i64)>,
}

impl SqliteReader {
    pub fn open(path: &Path) -> Result<Self, Fault> {
        if !is_compressed(path) {
            return Self::open_plain(path);
        }
        // SQLite must seek, so it gets a copy on disk, which lasts as long as it is open.
        let (mut copy, mut unpacked) = (NamedTempFile::new()?, BufReader::new(decompress(path)?));
        if !unpacked.fill_buf().is_ok_and(|start| start.starts_with(b"SQLite format 3")) {
            return Err("it is no sqlite3 file that zstd has compressed".into());
        }
        match std::io::copy(&mut unpacked, &mut copy) {
            Err(cause) if cause.raw_os_error().is_some() => {
                Err(format!("it cannot be unpacked in {}: {cause}; set TMPDIR", std::env::temp_dir().display()).into())
            }
            unpacked => Self::open_plain(copy.path()).map(|file| Self { is_cut: unpacked.is_err(), ..file }),
        }
    }

    fn open_plain(path: &Path) -> Result<Self, Fault> {
        let (mut file, mut header) = (File::open(path)?, [0; 32]);
        file.read_exact(&mut header).map_err(|_| "it is empty")?;
        let page_bytes = match u16::from_be_bytes([header[16], header[17]]) {
            1 => 65_536,
            bytes => u64::from(bytes),
        };
        let pages = u32::from_be_bytes(header.as_chunks().0[7]);
        let is_cut = file.metadata()?.len() < u64::from(pages) * page_bytes;

        // With no write-ahead log to take in, it is opened as unchanging, which needs no locks and writes nothing.
        let has_log = path.with_extension("db3-wal").metadata().is_ok_and(|log| log.len() > 0);
        let name = std::path::absolute(path)?.into_os_string().into_encoded_bytes();
        let escaped: String = name.iter().map(|byte| format!("%{byte:02x}")).collect();
        let address = format!("file:{escaped}?immutable={}", u8::from(!has_log));
        let connection =
            Connection::open_with_flags(address, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
        // This makes SQLite read a file that is shorter than its header says.
        connection.pragma_update(None, "writable_schema", true)?;
        let tables = "SELECT count(*) FROM sqlite_master WHERE type = 'table' AND name IN ('topics', 'messages')";
        if connection.query_row(tables, [], |row| row.get::<_, i64>(0))? != 2 {
            return Err("it is no ROS 2 bag".into());
        }
        Ok(Self { connection, is_cut, wanted: Vec::new(), is_by_time: false, last: None })
    }

    fn read_after(&self, (time, id): (i64, i64), record: &mut Record) -> rusqlite::Result<Option<i64>> {
        let ids: Vec<_> = self.wanted.iter().map(|(id, _)| id.to_string()).collect();
        let order = match self.is_by_time {
            true => "timestamp >= ?1 AND (timestamp > ?1 OR id > ?2) ORDER BY timestamp, id",
            false => "?1 = ?1 AND id > ?2 ORDER BY id",
        };
        let query = format!(
            "SELECT id, topic_id, timestamp, data FROM messages WHERE topic_id IN ({}) AND {order} LIMIT 1",
            ids.join(",")
        );
        let read = self.connection.query_row(&query, [time, id], |row| {
            let topic_id: i64 = row.get(1)?;
            record.topic = self.wanted.iter().find(|(id, _)| *id == topic_id).map_or(0, |(_, place)| *place);
            record.logged_at = Stamp(row.get(2)?);
            row.get_ref(3)?.as_blob().unwrap_or_default().clone_into(&mut record.bytes);
            row.get(0)
        });
        read.optional()
    }
}

impl Storage for SqliteReader {
    fn channels(&mut self) -> Result<Vec<Channel>, Fault> {
        let mut query = self.connection.prepare("SELECT id, name, type FROM topics")?;
        let channels = query.query_map([], |row| {
            let count = "SELECT count(*) FROM messages WHERE topic_id = ?1";
            let messages = self.connection.query_row(count, [row.get::<_, i64>(0)?], |row| row.get::<_, i64>(0));
            Ok(Channel { topic: row.get(1)?, type_name: row.get(2)?, messages: messages.ok().map(i64::cast_unsigned) })
        })?;
        Ok(channels.collect::<Result<_, _>>()?)
    }

    fn rewind(&mut self, topics: &[String]) -> Result<(), Fault> {
        let mut query = self.connection.prepare("SELECT id, name FROM topics")?;
        let rows =
            query.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<Vec<(_, String)>, _>>()?;
        let place = |name: &String| topics.iter().position(|topic| topic == name);
        self.wanted = rows.iter().filter_map(|(id, name)| Some((*id, place(name)?))).collect();
        let index = "SELECT count(*) FROM sqlite_master WHERE type = 'index' AND name = 'timestamp_idx'";
        self.is_by_time = !self.is_cut && self.connection.query_row(index, [], |row| row.get(0))?;
        self.last = Some((i64::MIN, i64::MIN));
        Ok(())
    }

    fn next(&mut self, record: &mut Record) -> Result<bool, Fault> {
        let Some((time, id)) = self.last.take() else { return Ok(false) };
        let fault: Fault = match self.read_after((time, id), record) {
            Ok(Some(id)) => {
                self.last = Some((record.logged_at.0, id));
                return Ok(true);
            }
            Ok(None) if !self.is_cut => return Ok(false),
            Err(fault) if !self.is_cut => fault.into(),
            _ => return Err("it is cut short".into()),
        };
        self.is_by_time = false;
        let mut later = (1..MOST_BAD_ROWS).map(|step| (time, id.max(0).saturating_add(step)));
        self.last = later.find(|&place| self.read_after(place, record).is_ok());
        Err(fault)
    }
}
