//! Where a JPEG image ends. Decoders paint what is missing grey, and grey looks like road.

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
