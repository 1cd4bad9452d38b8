use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::encoder::{Encoder, EncoderSettings};
use super::{Durable, Needs, Publication, Sink};
use crate::frame::{Colour, PixelFormat, Size};
use crate::libav::{Circumstances, Converter, FrameMetadata, tag_pixel_aspect};
use crate::source::Telemetry;
use crate::whole_file::is_device;
use crate::{Error, Result};

/// Matroska needs no index to be read, and its clusters are written out every half second.
const CONTAINER_OPTIONS: &[(&str, &str)] = &[("cluster_time_limit", "500"), ("flush_packets", "1")];
const LOSSLESS: EncoderSettings = EncoderSettings {
    container: "matroska",
    container_options: CONTAINER_OPTIONS,
    codec: "ffvhuff",
    codec_options: &[],
};
/// With no frame held back or out of order.
const SMALL: EncoderSettings = EncoderSettings {
    codec: "libx264",
    codec_options: &[("preset", "superfast"), ("tune", "zerolatency"), ("crf", "18")],
    ..LOSSLESS
};

/// How a [`Recording`] keeps its frames.
#[derive(Clone, Copy, Debug)]
pub struct RecordingOptions {
    /// The usual time between frames.
    pub period: Duration,
    /// Keep every pixel; otherwise H.264, which is far smaller.
    pub lossless: bool,
    /// Whether the node turns the frames. They are kept as the camera gave them, to replay with the same settings.
    pub upside_down: bool,
}

impl RecordingOptions {
    fn encoding(self) -> &'static EncoderSettings {
        if self.lossless { &LOSSLESS } else { &SMALL }
    }
}

/// The frames, their exact stamps and what came with them, in a Matroska file that can be replayed even if it is cut off.
///
/// It has the first frame's size, shape and colours; later frames are converted to those.
pub struct Recording {
    path: PathBuf,
    options: RecordingOptions,
    converter: Converter,
    layout: Option<(PixelFormat, Size, Colour)>,
    open: Option<(Encoder, Durable)>,
}

impl Recording {
    /// The file is written from the first frame on.
    pub fn new(path: &Path, options: RecordingOptions) -> Self {
        Self { path: path.into(), options, converter: Converter::default(), layout: None, open: None }
    }

    /// Finds before the run what would fail it at the first frame.
    pub fn checked(self) -> Result<Self> {
        self.options.encoding().check(&self.path).map(|()| self)
    }

    fn append(&mut self, publication: &Publication) -> Result<(), Box<dyn std::error::Error>> {
        let (picture, RecordingOptions { period, lossless, upside_down }) = (publication.picture.frame(), self.options);
        let (format, size, colour) = *self.layout.get_or_insert_with(|| {
            let (size, colour) = (picture.stored_size(), picture.colour);
            let even = Size::fixed(size.width() & !1, size.height() & !1);
            match picture.format() {
                _ if !lossless => (PixelFormat::Yuv420, even, colour),
                PixelFormat::Yuv420 | PixelFormat::Nv12 if size == even => (PixelFormat::Yuv420, size, colour),
                PixelFormat::Yuv422 | PixelFormat::Yuyv | PixelFormat::Uyvy if size.width() == even.width() => {
                    (PixelFormat::Yuv422, size, colour)
                }
                PixelFormat::Grey => (PixelFormat::Grey, size, colour),
                // The codec takes no subsampled picture of an odd size.
                _ => (PixelFormat::Rgb, size, PixelFormat::Rgb.usual_colour()),
            }
        });
        let frame = self.converter.convert(&publication.picture, format, size, colour)?;
        tag_pixel_aspect(frame, picture.pixel_aspect);
        let (encoder, file) = match &mut self.open {
            Some(open) => open,
            empty => {
                let encoder = Encoder::create(&self.path, self.options.encoding(), frame, period.as_secs_f64())?;
                empty.insert((encoder, Durable::new(File::options().append(true).open(&self.path)?)))
            }
        };
        let orientation = if upside_down { picture.orientation.half_turned() } else { picture.orientation };
        let Telemetry { untimely, camera, forward_speed_mps, yaw_rate_dps, .. } = publication.origin.telemetry;
        let camera = camera.map(|camera| if upside_down { camera.half_turned() } else { camera });
        let circumstances = Circumstances {
            forward_speed_mps,
            yaw_rate_dps,
            switches: publication.estimate.switches,
            untimely,
            camera,
        };
        encoder.write(
            frame,
            picture.stamp,
            Some(FrameMetadata { stamp: picture.stamp, orientation, circumstances }),
        )?;
        Ok(file.flush()?)
    }
}

impl Sink for Recording {
    fn needs(&self) -> Needs {
        Needs::Picture
    }

    /// Rides out a disk that pauses.
    fn backlog(&self) -> usize {
        12
    }

    fn write(&mut self, publication: &Publication) -> Result<()> {
        if publication.is_stale() {
            return Ok(());
        }
        self.append(publication).map_err(|cause| Error::output(&self.path, cause))
    }

    fn finish_may_stall(&self) -> bool {
        is_device(&self.path)
    }

    fn finish(&mut self) -> Result<()> {
        self.open
            .take()
            .map_or(Ok(()), |(encoder, _)| encoder.finish())
            .map_err(|cause| Error::output(&self.path, cause))
    }
}
