use std::io::{self, Write};
use std::path::PathBuf;

use super::report::append_line;
use super::{Publication, Sink};
use crate::{Error, Result};

/// Masks as binary PGM images, one after another, each with its report line as the header's comment.
///
/// A stale notice is an image too, with no road, so a reader never goes on with an old mask.
pub struct MaskStream<W> {
    name: PathBuf,
    writer: W,
    header: Vec<u8>,
}

impl<W: Write + Send> MaskStream<W> {
    /// `name` is what error messages call `writer`.
    pub fn new(name: impl Into<PathBuf>, writer: W) -> Self {
        Self { name: name.into(), writer, header: Vec::new() }
    }

    fn send(&mut self, publication: &Publication) -> io::Result<()> {
        let mask = &publication.estimate.mask;
        self.header.clear();
        self.header.extend(b"P5\n# ");
        append_line(publication, &mut self.header);
        write!(self.header, "{} {}\n255\n", mask.size().width(), mask.size().height())?;
        self.writer.write_all(&self.header)?;
        self.writer.write_all(mask.pixels())?;
        self.writer.flush()
    }
}

impl<W: Write + Send> Sink for MaskStream<W> {
    fn write(&mut self, publication: &Publication) -> Result<()> {
        self.send(publication).map_err(|cause| Error::output(&self.name, cause))
    }
}
