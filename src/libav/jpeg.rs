//! Pictures to JPEG.

use ffmpeg_next::{Dictionary, Error as AvError, Packet, codec, encoder, frame};

use super::{Converter, UprightConverter};
use crate::frame::{Colour, FrameBuffer, Matrix, Orientation, PixelFormat, Size};
use crate::{Error, Result};

const COLOUR: Colour = Colour { matrix: Matrix::Bt601, full_range: true };
/// A fixed quantiser, about a quality of 80, and the standard Huffman tables, which take one pass.
/// FFmpeg 4.4 calls `yuv420p` unofficial even in full range.
const OPTIONS: [(&str, &str); 5] =
    [("qmin", "5"), ("qmax", "5"), ("huffman", "default"), ("threads", "1"), ("strict", "unofficial")];

#[derive(Default)]
pub(crate) struct JpegEncoder {
    upright: UprightConverter,
    converter: Converter,
    codec: Option<(Size, encoder::Video)>,
    count: i64,
}

impl JpegEncoder {
    /// The upright picture, scaled to `size`.
    pub fn encode(&mut self, picture: &FrameBuffer, size: Size) -> Result<Vec<u8>> {
        let picture =
            if picture.orientation == Orientation::UPRIGHT { picture } else { self.upright.upright(picture, size)? };
        let frame = self.converter.convert(picture, PixelFormat::Yuv420, size, COLOUR)?;
        let failed = |cause| Error::Picture(format!("cannot encode a JPEG: {cause}"));
        if self.codec.as_ref().is_none_or(|(known, _)| *known != size) {
            self.codec = Some((size, open(frame).map_err(failed)?));
        }
        let (codec, mut packet) = (&mut self.codec.as_mut().expect("opened above").1, Packet::empty());
        self.count += 1;
        frame.set_pts(Some(self.count));
        codec.send_frame(frame).and_then(|()| codec.receive_packet(&mut packet)).map_err(failed)?;
        Ok(packet.data().unwrap_or_default().to_vec())
    }
}

fn open(first: &frame::Video) -> Result<encoder::Video, AvError> {
    super::start();
    let found = encoder::find(codec::Id::MJPEG).ok_or(AvError::EncoderNotFound)?;
    let mut settings = codec::Context::new_with_codec(found).encoder().video()?;
    settings.set_width(first.width());
    settings.set_height(first.height());
    settings.set_format(first.format());
    settings.set_color_range(first.color_range());
    settings.set_time_base((1, 30));
    settings.open_with(OPTIONS.iter().collect::<Dictionary>())
}
