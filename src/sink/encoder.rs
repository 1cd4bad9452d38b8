//! Frames to a video file.

use std::path::Path;

use ffmpeg_next::format::{self, context::Output};
use ffmpeg_next::{Dictionary, Error as AvError, Packet, Rational, codec, encoder, frame};

use super::signature::WRITER;
use crate::Error;
use crate::frame::Stamp;
use crate::libav::FrameMetadata;

/// Stamps are written in these ticks per second.
const TICKS_PER_S: i32 = 90_000;

/// A container and a codec, with their options.
pub(super) struct EncoderSettings {
    pub container: &'static str,
    pub container_options: &'static [(&'static str, &'static str)],
    pub codec: &'static str,
    pub codec_options: &'static [(&'static str, &'static str)],
}

impl EncoderSettings {
    /// Finds what would fail [`Encoder::create`] whatever the frames are.
    pub fn check(&self, path: &Path) -> crate::Result<()> {
        crate::libav::start();
        path.to_str().ok_or_else(|| Error::output(path, "its name is not UTF-8; give another"))?;
        let missing = || Error::output(path, format!("this libavcodec has no {}; install one that has", self.codec));
        encoder::find_by_name(self.codec).map(drop).ok_or_else(missing)
    }
}

pub(super) struct Encoder {
    output: Output,
    codec: encoder::Video,
    period_ticks: i64,
    /// The last frame's stamp and its place on the file's time line.
    last: Option<(Stamp, i64)>,
}

impl Encoder {
    /// Starts a file for frames with the layout of `first`.
    pub fn create(
        path: &Path,
        encoding: &EncoderSettings,
        first: &frame::Video,
        period_s: f64,
    ) -> Result<Self, AvError> {
        crate::libav::start();
        let name = path.to_str().ok_or(AvError::Other { errno: libc::EILSEQ })?;
        let mut output = format::output_as(&format!("file:{name}"), encoding.container)?;
        let found = encoder::find_by_name(encoding.codec).ok_or(AvError::EncoderNotFound)?;
        let (time_base, rate) = (Rational(1, TICKS_PER_S), Rational::from(1.0 / period_s));
        let mut settings = codec::Context::new_with_codec(found).encoder().video()?;
        settings.set_width(first.width());
        settings.set_height(first.height());
        settings.set_format(first.format());
        settings.set_colorspace(first.color_space());
        settings.set_color_range(first.color_range());
        settings.set_aspect_ratio(first.aspect_ratio());
        settings.set_time_base(time_base);
        settings.set_frame_rate(Some(rate));
        settings.set_flags(codec::Flags::GLOBAL_HEADER);
        let codec = settings.open_with(encoding.codec_options.iter().collect::<Dictionary>())?;

        let mut stream = output.add_stream(found)?;
        stream.set_parameters(&codec);
        stream.set_time_base(time_base);
        stream.set_avg_frame_rate(rate);
        // SAFETY: the pointer is to the live stream, whose field Matroska reads instead of the codec's.
        unsafe { (*stream.as_mut_ptr()).sample_aspect_ratio = first.aspect_ratio().into() };
        output.set_metadata([("encoding_tool", WRITER)].iter().collect());
        output.write_header_with(encoding.container_options.iter().collect())?;
        Ok(Self {
            output,
            codec,
            period_ticks: (period_s.max(0.001) * f64::from(TICKS_PER_S)).round() as i64,
            last: None,
        })
    }

    /// Appends a frame. Where stamps repeat or go back, it follows the last by one period.
    ///
    /// Metadata needs a codec that holds no frame back.
    pub fn write(
        &mut self,
        frame: &mut frame::Video,
        stamp: Stamp,
        metadata: Option<FrameMetadata>,
    ) -> Result<(), AvError> {
        let tick = self.last.map_or(0, |(last_stamp, last_tick)| {
            let step = (stamp.seconds_since(last_stamp) * f64::from(TICKS_PER_S)).round() as i64;
            // Matroska holds no shorter step, and MP4 no longer one.
            last_tick
                + if (i64::from(TICKS_PER_S / 1000)..i64::from(i32::MAX)).contains(&step) {
                    step
                } else {
                    self.period_ticks
                }
        });
        self.last = Some((stamp, tick));
        frame.set_pts(Some(tick));
        self.codec.send_frame(frame)?;
        self.drain(metadata)
    }

    /// Writes the frames that the codec still holds, and the index.
    pub fn finish(mut self) -> Result<(), AvError> {
        self.codec.send_eof()?;
        self.drain(None)?;
        self.output.write_trailer()
    }

    fn drain(&mut self, metadata: Option<FrameMetadata>) -> Result<(), AvError> {
        let time_base = self.output.stream(0).expect("added on creation").time_base();
        let mut packet = Packet::empty();
        loop {
            match self.codec.receive_packet(&mut packet) {
                Ok(()) => {
                    metadata.inspect(|metadata| metadata.attach_to(&mut packet));
                    packet.set_duration(self.period_ticks);
                    packet.rescale_ts(Rational(1, TICKS_PER_S), time_base);
                    packet.write_interleaved(&mut self.output)?;
                }
                Err(AvError::Eof | AvError::Other { errno: libc::EAGAIN }) => return Ok(()),
                Err(cause) => return Err(cause),
            }
        }
    }
}
