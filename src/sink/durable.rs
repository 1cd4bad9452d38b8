use std::fs::File;
use std::io::{self, Write};
use std::time::{Duration, Instant};

const SYNC_PERIOD: Duration = Duration::from_secs(1);

/// A file that a flush brings to the disk once a second, so that a power cut loses no more than that.
pub(crate) struct Durable {
    file: File,
    synced_at: Option<Instant>,
}

impl Durable {
    /// Pipes and devices are written, but have nothing to bring to a disk.
    pub fn new(file: File) -> Self {
        Self { synced_at: file.metadata().is_ok_and(|metadata| metadata.is_file()).then(Instant::now), file }
    }
}

impl Write for Durable {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        if let Some(synced_at) = self.synced_at.as_mut().filter(|at| at.elapsed() >= SYNC_PERIOD) {
            *synced_at = Instant::now();
            self.file.sync_data()?;
        }
        Ok(())
    }
}
