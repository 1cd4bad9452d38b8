//! Motion JPEG, one image at a time.

use ffmpeg_next::codec::{Context, Id};
use ffmpeg_next::{Packet, decoder};

use super::decoder::{DecodeMode, Decoder};
use crate::frame::FrameBuffer;
use crate::image_file::{JPEG_MAGIC, without_padding};

/// Decodes to the image's own YUV. libav supplies the standard Huffman tables, which webcams leave out.
#[derive(Default)]
pub(super) struct JpegDecoder(Option<Decoder>);

impl JpegDecoder {
    /// `bytes` may be padded, and may lack the end mark. A cut or corrupt image is an error, not a partly grey picture.
    pub fn decode(&mut self, bytes: &[u8], picture: &mut FrameBuffer) -> Result<(), Box<dyn std::error::Error>> {
        if !bytes.starts_with(&JPEG_MAGIC) {
            return Err("it is no JPEG image".into());
        }
        let decoder = match &mut self.0 {
            Some(decoder) => decoder,
            empty => {
                crate::libav::start();
                let codec = decoder::find(Id::MJPEG).ok_or(ffmpeg_next::Error::DecoderNotFound)?;
                empty.insert(Decoder::open(Context::new_with_codec(codec), DecodeMode::Live)?)
            }
        };
        decoder.send(Some(&Packet::copy(without_padding(bytes))))?;
        decoder.receive()?.ok_or("the JPEG image holds no picture")?;
        Ok(decoder.copy_to(picture)?)
    }
}
