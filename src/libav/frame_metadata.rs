//! What a recording keeps beside each frame, since Matroska's own times have only milliseconds.

use ffmpeg_next::{Packet, ffi, packet::side_data::Type};

use crate::frame::{Orientation, Stamp};

/// Matroska's id for an opaque block addition, then this format's name and version.
const PREFIX: &[u8; 16] = b"\0\0\0\0\0\0\0\x01roadseg1";

#[derive(Clone, Copy, Debug)]
pub(crate) struct FrameMetadata {
    pub stamp: Stamp,
    pub orientation: Orientation,
}

impl FrameMetadata {
    pub fn attach_to(self, packet: &mut Packet) {
        let Orientation { transpose, flip_x, flip_y } = self.orientation;
        let bytes = [&PREFIX[..], &self.stamp.0.to_le_bytes(), &[transpose, flip_x, flip_y].map(u8::from)].concat();
        // SAFETY: the packet is live, and a non-null result has room for the length that was asked for.
        unsafe {
            let packet = ffmpeg_next::packet::Mut::as_mut_ptr(packet);
            let room = ffi::av_packet_new_side_data(packet, Type::MatroskaBlockAdditional.into(), bytes.len() as _);
            assert!(!room.is_null(), "out of memory");
            room.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        }
    }

    pub fn of(packet: &Packet) -> Option<Self> {
        let addition = packet.side_data().find(|data| data.kind() == Type::MatroskaBlockAdditional)?;
        let (stamp, turns) = addition.data().strip_prefix(PREFIX)?.split_first_chunk()?;
        let [transpose, flip_x, flip_y] = turns.first_chunk()?.map(|flag| flag != 0);
        Some(Self { stamp: Stamp(i64::from_le_bytes(*stamp)), orientation: Orientation { transpose, flip_x, flip_y } })
    }
}
