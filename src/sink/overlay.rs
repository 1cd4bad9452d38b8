use std::path::{Path, PathBuf};
use std::time::Duration;

use super::drawing::Painter;
use super::encoder::{Encoder, EncoderSettings};
use super::{Needs, Publication, Sink};
use crate::frame::{Colour, Matrix, PixelFormat, Size};
use crate::libav::Converter;
use crate::whole_file::Replacement;
use crate::{Error, Result};

/// H.264 in 4:2:0 with the index first, which every browser plays.
const ENCODING: EncoderSettings = EncoderSettings {
    container: "mp4",
    container_options: &[("movflags", "+faststart")],
    codec: "libx264",
    codec_options: &[("preset", "superfast"), ("crf", "23"), ("threads", "auto")],
};
const COLOUR: Colour = Colour { matrix: Matrix::Bt709, full_range: false };

/// An MP4 of the frames with the mask, the training patch, the state and the latency.
///
/// It has the first frame's size, in square pixels and made even; later frames are scaled to that.
pub struct Overlay {
    path: PathBuf,
    period: Duration,
    painter: Painter,
    converter: Converter,
    size: Option<Size>,
    open: Option<(Encoder, Replacement)>,
}

impl Overlay {
    /// The file appears when it is finished, since it cannot be played before. `period` is the usual time between frames.
    pub fn new(path: &Path, period: Duration) -> Self {
        let (painter, converter) = Default::default();
        Self { path: path.into(), period, painter, converter, size: None, open: None }
    }

    /// Finds before the run what would fail it at the first frame.
    pub fn checked(self) -> Result<Self> {
        ENCODING.check(&self.path).map(|()| self)
    }
}

impl Sink for Overlay {
    fn needs(&self) -> Needs {
        Needs::Picture
    }

    fn backlog(&self) -> usize {
        2
    }

    fn write(&mut self, publication: &Publication) -> Result<()> {
        if publication.is_stale() && self.size.is_none() {
            return Ok(());
        }
        let own = publication.status.raster().display_size();
        let size = *self.size.get_or_insert(Size::fixed(own.width() & !1, own.height() & !1));
        let frame =
            self.converter.convert(self.painter.paint(publication, size)?, PixelFormat::Yuv420, size, COLOUR)?;
        let failed = |cause| Error::output(&self.path, cause);
        let (encoder, _) = match &mut self.open {
            Some(open) => open,
            empty => {
                let file = Replacement::begin(&self.path).map_err(|cause| Error::output(&self.path, cause))?;
                let encoder =
                    Encoder::create(&file.draft, &ENCODING, frame, self.period.as_secs_f64()).map_err(failed)?;
                empty.insert((encoder, file))
            }
        };
        encoder.write(frame, publication.status.stamp, None).map_err(failed)
    }

    fn finish(&mut self) -> Result<()> {
        let Some((encoder, file)) = self.open.take() else { return Ok(()) };
        encoder.finish().map_err(|cause| Error::output(&self.path, cause))?;
        file.commit().map_err(|cause| Error::output(&self.path, cause))
    }
}
