//! Motion JPEG, one image at a time.

use ffmpeg_next::codec::{Context, Id};
use ffmpeg_next::{Packet, decoder};

use super::decoder::{DecodeMode, Decoder, size_limit};
use crate::frame::{FrameBuffer, Size};
use crate::grid::cells::FINE;
use crate::image_file::{JPEG_MAGIC, jpeg_size, without_padding};

/// A block of 8 by 8 can be decoded to 4, 2 or 1 pixels a side.
const MOST_HALVINGS: usize = 3;

type Decoded = Result<(), Box<dyn std::error::Error>>;

/// Decodes to the image's own YUV. libav supplies the standard Huffman tables, which webcams leave out.
#[derive(Default)]
pub(super) struct JpegDecoder {
    /// Whether only the model reads the pictures, so that they need no more pixels than it has cells.
    pub may_shrink: bool,
    /// One for each number of halvings.
    decoders: Box<[Option<Decoder>; MOST_HALVINGS + 1]>,
}

/// How often a picture halves evenly and still has a pixel for each of the model's finest cells.
fn halvings(size: Size) -> usize {
    let fits = |side: usize, least: usize, times: usize| side.is_multiple_of(1 << times) && side >> times >= least;
    let fit = |&times: &usize| fits(size.width(), FINE.width(), times) && fits(size.height(), FINE.height(), times);
    (1..=MOST_HALVINGS).take_while(fit).count()
}

impl JpegDecoder {
    /// `bytes` may be padded, and may lack the end mark. A cut or corrupt image is an error, not a partly grey picture.
    pub fn decode(&mut self, bytes: &[u8], picture: &mut FrameBuffer) -> Decoded {
        if !bytes.starts_with(&JPEG_MAGIC) {
            return Err("it is no JPEG image".into());
        }
        let packet = Packet::copy(without_padding(bytes));
        // libav shrinks no image with rare chroma ratios, and joins two fields into one of twice the height.
        if let Some(size) = self.may_shrink.then(|| jpeg_size(bytes)).flatten()
            && let times @ 1.. = halvings(size)
            && self.decode_halved(&packet, times, picture).is_ok()
            && picture.frame().stored_size().height() << times == size.height()
        {
            picture.shrunk_from = Some(size);
            return Ok(());
        }
        self.decode_halved(&packet, 0, picture)
    }

    fn decode_halved(&mut self, packet: &Packet, times: usize, picture: &mut FrameBuffer) -> Decoded {
        let decoder = match &mut self.decoders[times] {
            Some(decoder) => decoder,
            empty => {
                crate::libav::start();
                let codec = decoder::find(Id::MJPEG).ok_or(ffmpeg_next::Error::DecoderNotFound)?;
                let mut options = size_limit();
                options.set("lowres", &times.to_string());
                empty.insert(Decoder::open_with(Context::new_with_codec(codec), DecodeMode::Live, options)?)
            }
        };
        decoder.send(Some(packet))?;
        decoder.receive()?.ok_or("the JPEG image holds no picture")?;
        Ok(decoder.copy_to(picture)?)
    }
}

#[cfg(all(test, feature = "program"))]
mod tests {
    use super::*;
    use crate::libav::JpegEncoder;
    use crate::scene::Scene;
    use crate::{Estimate, ModelSettings, RoadModel};

    fn jpeg_of(size: Size) -> Vec<u8> {
        let (mut picture, mut labels) = Default::default();
        Scene::demo().render(80.0, size, &mut picture, &mut labels);
        JpegEncoder::default().encode(&picture, size).unwrap()
    }

    #[test]
    fn a_shrunk_picture_gives_nearly_the_mask_of_the_whole_one() {
        let mut decoder = JpegDecoder::default();
        for (width, height, shrunk_width) in [(1280, 720, 320), (640, 480, 320), (320, 240, 320), (1282, 722, 641)] {
            let (bytes, mut picture) = (jpeg_of(Size::fixed(width, height)), FrameBuffer::default());
            let [whole, shrunk] = [false, true].map(|may_shrink| {
                decoder.may_shrink = may_shrink;
                decoder.decode(&bytes, &mut picture).unwrap();
                assert_eq!(picture.frame().stored_size().width(), if may_shrink { shrunk_width } else { width });
                let mut estimate = Estimate::default();
                RoadModel::new(&ModelSettings::default()).unwrap().segment(&picture.frame(), &mut estimate).unwrap();
                estimate.mask
            });
            let differing = whole.pixels().iter().zip(shrunk.pixels()).filter(|(a, b)| a != b).count();
            assert!(shrunk.size() == Size::fixed(width, height) && differing < width * height / 100, "{differing}");
        }
    }

    #[test]
    fn a_cut_image_is_an_error_when_shrunk_too() {
        let (bytes, mut decoder) = (jpeg_of(Size::fixed(640, 480)), JpegDecoder::default());
        decoder.may_shrink = true;
        assert!(decoder.decode(&bytes[..bytes.len() / 2], &mut FrameBuffer::default()).is_err());
    }
}
