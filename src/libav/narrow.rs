//! 16-bit pictures that use only their low bits, as 8-bit ones.

use ffmpeg_next::format::Pixel;
use ffmpeg_next::frame::Video;

use crate::frame::BitDepth;

/// The little-endian and big-endian layouts of a sensor's samples, their 8-bit layout, and the samples of one pixel.
const LAYOUTS: [(Pixel, Pixel, Pixel, usize); 7] = [
    (Pixel::GRAY16LE, Pixel::GRAY16BE, Pixel::GRAY8, 1),
    (Pixel::RGB48LE, Pixel::RGB48BE, Pixel::RGB24, 3),
    (Pixel::BGR48LE, Pixel::BGR48BE, Pixel::BGR24, 3),
    (Pixel::BAYER_RGGB16LE, Pixel::BAYER_RGGB16BE, Pixel::BAYER_RGGB8, 1),
    (Pixel::BAYER_BGGR16LE, Pixel::BAYER_BGGR16BE, Pixel::BAYER_BGGR8, 1),
    (Pixel::BAYER_GBRG16LE, Pixel::BAYER_GBRG16BE, Pixel::BAYER_GBRG8, 1),
    (Pixel::BAYER_GRBG16LE, Pixel::BAYER_GRBG16BE, Pixel::BAYER_GRBG8, 1),
];

/// Follows the pictures of one camera.
#[derive(Default)]
pub(crate) struct Narrower {
    depth: BitDepth,
    result: Option<Video>,
}

impl Narrower {
    /// The picture itself, unless it leaves the high bits of its samples unused.
    pub fn narrow<'a>(&'a mut self, video: &'a Video) -> &'a Video {
        let layout = LAYOUTS.into_iter().find(|layout| [layout.0, layout.1].contains(&video.format()));
        // A bottom-up picture has a negative stride.
        let Some((_, big_endian, narrow, samples)) = layout.filter(|_| video.stride(0).cast_signed() > 0) else {
            return video;
        };
        let (is_big_endian, row_bytes) = (video.format() == big_endian, 2 * samples * video.width() as usize);
        let value =
            move |&pair: &[u8; 2]| if is_big_endian { u16::from_be_bytes(pair) } else { u16::from_le_bytes(pair) };
        let rows = || video.data(0).chunks(video.stride(0)).map(|row| row[..row_bytes].as_chunks().0.iter().map(value));
        let Some(shift) = self.depth.shift_for(rows().flatten()) else { return video };

        let result = super::reuse(&mut self.result, narrow, video.width(), video.height());
        let stride = result.stride(0);
        for (to, from) in result.data_mut(0).chunks_mut(stride).zip(rows()) {
            to.iter_mut().zip(from).for_each(|(to, from)| *to = (from >> shift) as u8);
        }
        result
    }
}
