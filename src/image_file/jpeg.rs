//! Where a JPEG image ends. Decoders paint what is missing grey, and grey looks like road.

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{bytestream::ZCursor, options::DecoderOptions};

const START_OF_IMAGE: u8 = 0xd8;
const END_OF_IMAGE: u8 = 0xd9;

/// What the bytes so far hold.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Jpeg {
    /// A whole image of this length.
    Whole(usize),
    /// An image that breaks off here, where another starts.
    Interrupted(usize),
    /// No end yet; with more bytes, go on from here.
    Unfinished(usize),
}

/// The first bytes of every JPEG image.
pub(crate) const JPEG_MAGIC: [u8; 3] = [0xff, START_OF_IMAGE, 0xff];

/// Walks the markers of the image that starts `bytes`, from offset `from` on. Thumbnails lie inside segments.
pub(crate) fn find_jpeg_end(bytes: &[u8], from: usize) -> Jpeg {
    let mut at = from.max(2);
    loop {
        let Some(found) = bytes.get(at..).and_then(|rest| memchr::memchr(0xff, rest)) else {
            return Jpeg::Unfinished(at.max(bytes.len()));
        };
        at += found;
        at += match bytes[at + 1..] {
            [END_OF_IMAGE, ..] => return Jpeg::Whole(at + 2),
            [START_OF_IMAGE, ..] => return Jpeg::Interrupted(at),
            // A stuffed byte, a restart marker or padding.
            [0 | 1 | 0xd0..=0xd7 | 0xff, ..] => 1,
            [_, high, low, ..] => 2 + usize::from(u16::from_be_bytes([high, low])),
            _ => return Jpeg::Unfinished(at),
        };
    }
}

/// The image that starts `bytes`, up to its end mark. With none, the zeros that follow go, as they would decode.
pub(crate) fn without_padding(bytes: &[u8]) -> &[u8] {
    /// The last blocks of a flat picture can be coded as this many zeros.
    const OWN_ZEROS: usize = 2;
    let unmarked = match find_jpeg_end(bytes, 0) {
        Jpeg::Whole(length) => return &bytes[..length],
        Jpeg::Interrupted(length) => &bytes[..length],
        Jpeg::Unfinished(_) => bytes,
    };
    let zeros = unmarked.iter().rev().take_while(|&&byte| byte == 0).count();
    &unmarked[..unmarked.len() - zeros.saturating_sub(OWN_ZEROS)]
}

/// The size that an image's header gives.
#[cfg(feature = "video")]
pub(crate) fn jpeg_size(bytes: &[u8]) -> Option<crate::frame::Size> {
    let mut decoder = JpegDecoder::new(ZCursor::new(bytes));
    let (width, height) = decoder.decode_headers().ok().and(decoder.dimensions())?;
    crate::frame::Size::new(width, height).ok()
}

/// The image with the end mark that it lacks; `None` if it is no JPEG, or has one. Some cameras leave it out.
pub(super) fn with_end_mark(bytes: &[u8]) -> Option<Vec<u8>> {
    let lacks_it = bytes.starts_with(&JPEG_MAGIC) && !matches!(find_jpeg_end(bytes, 0), Jpeg::Whole(_));
    lacks_it.then(|| [without_padding(bytes), &[0xff, END_OF_IMAGE]].concat())
}

/// Whether the data run out before the picture does, which only decoding tells.
pub(super) fn is_cut_short(bytes: &[u8]) -> bool {
    let strict = DecoderOptions::default().set_strict_mode(true);
    JpegDecoder::new_with_options(ZCursor::new(bytes), strict).decode().is_err()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thumbnail_s_end_is_not_the_image_s_however_the_bytes_arrive() {
        let image = b"\xff\xd8\xff\xe1\x00\x06\xff\xd8\xff\xd9\xff\xda\x00\x02 \xff\x00 \xff\xd3 \xff\xd9";
        let mut from = 0;
        for length in 3..image.len() {
            let Jpeg::Unfinished(next) = find_jpeg_end(&image[..length], from) else { panic!("ended at {length}") };
            from = next;
        }
        assert_eq!(find_jpeg_end(image, from), Jpeg::Whole(image.len()));
        assert_eq!(find_jpeg_end(&[&image[..18], &image[..]].concat(), 0), Jpeg::Interrupted(18));
    }
}
