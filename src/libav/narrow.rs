//! 16-bit pictures that use only their low bits, as 8-bit ones.

use ffmpeg_next::format::Pixel;
use ffmpeg_next::frame::Video;

use crate::frame::BitDepth;

/// A sensor's 16-bit layout in both byte orders, and its 8-bit one.
struct WideLayout {
    little: Pixel,
    big: Pixel,
    narrow: Pixel,
    /// Of one pixel.
    samples: usize,
}

const LAYOUTS: [WideLayout; 7] = [
    WideLayout { little: Pixel::GRAY16LE, big: Pixel::GRAY16BE, narrow: Pixel::GRAY8, samples: 1 },
    WideLayout { little: Pixel::RGB48LE, big: Pixel::RGB48BE, narrow: Pixel::RGB24, samples: 3 },
    WideLayout { little: Pixel::BGR48LE, big: Pixel::BGR48BE, narrow: Pixel::BGR24, samples: 3 },
    WideLayout { little: Pixel::BAYER_RGGB16LE, big: Pixel::BAYER_RGGB16BE, narrow: Pixel::BAYER_RGGB8, samples: 1 },
    WideLayout { little: Pixel::BAYER_BGGR16LE, big: Pixel::BAYER_BGGR16BE, narrow: Pixel::BAYER_BGGR8, samples: 1 },
    WideLayout { little: Pixel::BAYER_GBRG16LE, big: Pixel::BAYER_GBRG16BE, narrow: Pixel::BAYER_GBRG8, samples: 1 },
    WideLayout { little: Pixel::BAYER_GRBG16LE, big: Pixel::BAYER_GRBG16BE, narrow: Pixel::BAYER_GRBG8, samples: 1 },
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
        let layout = LAYOUTS.into_iter().find(|layout| [layout.little, layout.big].contains(&video.format()));
        // A bottom-up picture has a negative stride.
        let Some(WideLayout { big, narrow, samples, .. }) = layout.filter(|_| video.stride(0).cast_signed() > 0) else {
            return video;
        };
        let (is_big_endian, row_bytes) = (video.format() == big, 2 * samples * video.width() as usize);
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
