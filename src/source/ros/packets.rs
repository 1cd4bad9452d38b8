//! A camera's video, with one packet in each message.

use std::collections::VecDeque;
use std::error::Error;

use ffmpeg_next::codec::{Context, Id};
use ffmpeg_next::{Error as AvError, Packet, decoder};

use crate::frame::FrameBuffer;
use crate::libav;
use crate::ros::messages::{CompressedImage, Header};
use crate::source::decoder::{DecodeMode, Decoder};

/// No codec holds back more frames.
const MOST_HELD: usize = 32;
/// A stream that has given no frame for this many packets is not merely waiting for a key frame.
const LONGEST_WAIT: i64 = 600;

/// The codec of a message's format, which may also be an encoder's name, as `h264_nvenc`.
pub(super) fn codec_of(format: &str) -> Option<Id> {
    let names = [("264", Id::H264), ("265", Id::HEVC), ("hevc", Id::HEVC), ("vp9", Id::VP9), ("av1", Id::AV1)];
    names.into_iter().find(|(name, _)| format.to_ascii_lowercase().contains(name)).map(|(_, id)| id)
}

pub(super) struct PacketDecoder {
    pub codec: Id,
    decoder: Decoder,
    /// The headers of the packets whose frames have not come out yet, by the packets' count.
    held: VecDeque<(i64, Header)>,
    count: i64,
    /// Until a key frame comes, the count at which the stream began or broke.
    awaits_key_since: Option<i64>,
}

impl PacketDecoder {
    pub fn open(codec: Id) -> Result<Self, AvError> {
        libav::start();
        let context = Context::new_with_codec(decoder::find(codec).ok_or(AvError::DecoderNotFound)?);
        let decoder = Decoder::open(context, DecodeMode::Live)?;
        Ok(Self { codec, decoder, held: VecDeque::new(), count: 0, awaits_key_since: Some(0) })
    }

    /// Packets were lost. What rests on them would decode to a wrong picture with no error.
    pub fn break_stream(&mut self) {
        self.decoder.reset();
        self.held.clear();
        self.awaits_key_since = self.awaits_key_since.or(Some(self.count));
    }

    /// The packets that were taken after that of the last frame.
    pub fn frames_held(&self) -> usize {
        self.held.len()
    }

    /// Takes a packet, or with `None` the end of the stream. It returns the header of the frame, if it wrote one.
    pub fn decode(
        &mut self,
        message: Option<&CompressedImage>,
        picture: &mut FrameBuffer,
    ) -> Result<Option<Header>, Box<dyn Error>> {
        let sent = match message {
            // libav would take it for the end.
            Some(message) if message.data.is_empty() => return Err("it is empty".into()),
            Some(message) => {
                let mut packet = Packet::copy(&message.data);
                packet.set_pts(Some(self.count));
                self.held.drain(..self.held.len().saturating_sub(MOST_HELD));
                self.held.push_back((self.count, message.header.clone()));
                self.count += 1;
                self.decoder.send(Some(&packet))
            }
            None => self.decoder.send(None).or(Ok(())),
        };
        let frame: Result<_, Box<dyn Error>> = match sent.and_then(|()| self.decoder.receive()) {
            Ok(Some(frame)) if frame.is_corrupt() || frame.has_decode_errors() => {
                Err("part of its picture is missing".into())
            }
            Ok(Some(frame)) if frame.is_key() || self.awaits_key_since.is_none() => Ok(Some(frame.pts())),
            Ok(_) | Err(AvError::Eof) => Ok(None),
            Err(_) if self.awaits_key_since.is_some() => Ok(None),
            Err(cause) => Err(cause.into()),
        };
        let Some(count) = frame.inspect_err(|_| self.break_stream())? else {
            return match self.awaits_key_since.filter(|since| self.count - since > LONGEST_WAIT) {
                Some(_) => {
                    Err(format!("no key frame of {} has come in {LONGEST_WAIT} messages", self.codec.name()).into())
                }
                None => Ok(None),
            };
        };
        if self.awaits_key_since.take().is_some() {
            self.held.retain(|(held, _)| Some(*held) >= count);
        }
        self.decoder.copy_to(picture)?;
        let place = self.held.iter().position(|(held, _)| Some(*held) == count);
        Ok(place.and_then(|place| self.held.remove(place)).map(|(_, header)| header))
    }
}
