//! Packets of any codec to frames that the model reads.

use ffmpeg_next::codec::{Context, threading};
use ffmpeg_next::{Dictionary, Error as AvError, Packet, decoder, frame};

use crate::Result;
use crate::frame::{FrameBuffer, Orientation, Size};
use crate::libav::{Converter, DecoderLog, Narrower, pixel_aspect_of};

/// More decode faster than the model segments.
const MOST_THREADS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DecodeMode {
    /// One thread, so that no frame is held back.
    Live,
    /// One thread, so that damage is reported and concealed in the same way each time.
    Careful,
    /// Several threads, whose frames are sure only until the first damage.
    Threads,
}

pub(super) struct Decoder {
    codec: decoder::Opened,
    decoded: frame::Video,
    narrower: Narrower,
    converter: Converter,
    decoder_log: Option<DecoderLog>,
}

/// libav refuses a larger picture before it allocates it. The excess is room for its own alignment.
pub(super) fn size_limit() -> Dictionary<'static> {
    let mut options = Dictionary::new();
    options.set("max_pixels", &((Size::MAX_SIDE + 64) * Size::MAX_SIDE).to_string());
    options
}

/// Starts from the first packets, and waits for no more to measure the rate.
pub(super) fn live_options() -> Dictionary<'static> {
    let mut options = size_limit();
    options.set("fpsprobesize", "0");
    options.set("analyzeduration", "100000");
    options
}

impl Decoder {
    pub fn open(context: Context, mode: DecodeMode) -> Result<Self, AvError> {
        Self::open_with(context, mode, size_limit())
    }

    pub fn open_with(mut context: Context, mode: DecodeMode, mut options: Dictionary) -> Result<Self, AvError> {
        let codec = decoder::find(context.id()).ok_or(AvError::DecoderNotFound)?;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let decoder_log = (mode == DecodeMode::Threads && cores > 1).then(|| DecoderLog::watch(&mut context));
        let count = if decoder_log.is_some() { (cores + 1).min(MOST_THREADS) } else { 1 };
        context.set_threading(threading::Config { kind: threading::Type::Frame, ..threading::Config::count(count) });
        // The JPEG decoder tells of damage in no other way.
        if mode == DecodeMode::Live && context.id() == ffmpeg_next::codec::Id::MJPEG {
            options.set("err_detect", "explode");
        }
        let codec = context.decoder().open_as_with(codec, options)?;
        let (narrower, converter) = Default::default();
        Ok(Self { codec, decoded: frame::Video::empty(), narrower, converter, decoder_log })
    }

    /// Whether it has threads, and has met something that makes their frames unsure.
    pub fn is_unsure(&self, has_failed: bool) -> bool {
        self.decoder_log.as_ref().is_some_and(|decoder_log| has_failed || decoder_log.any())
    }

    /// Takes a packet, or with `None` the end of the stream.
    pub fn send(&mut self, packet: Option<&Packet>) -> Result<(), AvError> {
        match packet {
            Some(packet) => self.codec.send_packet(packet),
            None => self.codec.send_eof(),
        }
    }

    /// The next frame, or `None` if it needs another packet first.
    pub fn receive(&mut self) -> Result<Option<&frame::Video>, AvError> {
        match self.codec.receive_frame(&mut self.decoded) {
            Ok(()) => Ok(Some(&self.decoded)),
            Err(AvError::Other { errno: libc::EAGAIN }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Forgets the stream so far, and returns how many frames that lost. The next packet must be a key frame.
    pub fn reset(&mut self) -> u64 {
        let _ = self.send(None);
        let lost = std::iter::from_fn(|| self.receive().ok()?.map(drop)).count();
        self.codec.flush();
        lost as u64
    }

    /// The frames that the codec holds back to put them in order.
    pub fn frames_held(&self) -> u32 {
        // SAFETY: the pointer is to the live context that `codec` owns.
        unsafe { (*self.codec.as_ptr()).has_b_frames.unsigned_abs() }
    }

    /// Copies out the last frame received.
    pub fn copy_to(&mut self, picture: &mut FrameBuffer) -> Result<()> {
        picture.copy_from(&self.converter.readable(self.narrower.narrow(&self.decoded))?);
        picture.pixel_aspect = pixel_aspect_of(self.decoded.aspect_ratio()).unwrap_or_default();
        Ok(())
    }
}

/// The nearest orientation to a libav display matrix, which takes (x, y) to (a·x + c·y, b·x + d·y).
pub(super) fn orientation_of(display_matrix: &[u8]) -> Option<Orientation> {
    let [a, b, _, c, d, ..] = bytemuck::try_pod_read_unaligned::<[i32; 9]>(display_matrix).ok()?;
    Some(match b.unsigned_abs() > a.unsigned_abs() {
        true => Orientation { transpose: true, flip_x: c < 0, flip_y: b < 0 },
        false => Orientation { transpose: false, flip_x: a < 0, flip_y: d < 0 },
    })
}
