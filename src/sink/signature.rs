//! The marks by which roadseg knows its own pictures and videos again.

/// The name of the writing program, where a container has a field for it.
#[cfg(feature = "video")]
pub(crate) const WRITER: &str = "roadseg";

/// An empty private chunk with its checksum. The last capital tells an editor to drop it if the pixels change.
pub(crate) const PNG_MARK: &[u8; 12] = b"\0\0\0\0rsEG\xd3\x73\x0e\x71";
/// After the signature and the header chunk.
pub(crate) const PNG_MARK_OFFSET: usize = 33;

pub(crate) fn sign_png(encoded: &mut Vec<u8>) {
    encoded.splice(PNG_MARK_OFFSET..PNG_MARK_OFFSET, *PNG_MARK);
}
