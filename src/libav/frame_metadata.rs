//! What a recording keeps beside each frame, so that a replay gives what the live run gave.
//!
//! After the prefix come the stamp as `i64`, since Matroska's own times have only milliseconds, and a byte for each of
//! the orientation's three flags. Then, in all but the first recordings, come `f64`s: see [`Circumstances::numbers`].
//! All are little-endian.

use ffmpeg_next::{Packet, ffi, packet::side_data::Type};

use nalgebra::Matrix3;

use crate::frame::{Orientation, Size, Stamp};
use crate::geometry::{Intrinsics, Lean, Lens, LimitedBy};
use crate::switches::SwitchStates;

/// Matroska's id for an opaque block addition, then this format's name and version.
const PREFIX: &[u8; 16] = b"\0\0\0\0\0\0\0\x01roadseg1";

const UNTIMELY: [Option<LimitedBy>; 3] = [None, Some(LimitedBy::Lag), Some(LimitedBy::Clock)];

#[derive(Clone, Copy, Debug)]
pub(crate) struct FrameMetadata {
    pub stamp: Stamp,
    pub orientation: Orientation,
    pub circumstances: Circumstances,
}

/// All but the picture that the model was told of a frame.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Circumstances {
    pub forward_speed_mps: Option<f32>,
    pub yaw_rate_dps: Option<f32>,
    pub switches: SwitchStates,
    pub untimely: Option<LimitedBy>,
    pub camera: Option<Intrinsics>,
}

impl Circumstances {
    /// The two switches and the lean; its place in [`UNTIMELY`]; whether there is a speed, and it; the same for the yaw rate; and for a camera its width, its
    /// height, its matrix by columns, and four coefficients for a fisheye or eight for a pinhole.
    fn numbers(&self) -> Vec<f64> {
        let mut numbers =
            vec![self.switches.is_paused.into(), self.switches.was_reset.into(), (self.switches.lean as i8).into()];
        numbers.push(UNTIMELY.iter().position(|cause| *cause == self.untimely).unwrap_or(0) as f64);
        for value in [self.forward_speed_mps, self.yaw_rate_dps] {
            numbers.extend([value.is_some().into(), f64::from(value.unwrap_or_default())]);
        }
        if let Some(camera) = &self.camera {
            numbers.extend([camera.size().width() as f64, camera.size().height() as f64]);
            numbers.extend(camera.matrix().iter().chain(camera.lens().coefficients()));
        }
        numbers
    }

    fn of(numbers: &[f64]) -> Option<Self> {
        let (&[is_paused, was_reset, lean, untimely, has_speed, speed, has_yaw_rate, yaw_rate], camera) =
            numbers.split_first_chunk()?;
        let camera = camera.split_first_chunk::<11>().and_then(|([width, height, matrix @ ..], coefficients)| {
            let lens =
                coefficients.try_into().map(Lens::Fisheye).or(coefficients.try_into().map(Lens::Pinhole)).ok()?;
            Intrinsics::new(
                Size::new(*width as usize, *height as usize).ok()?,
                Matrix3::from_column_slice(matrix),
                lens,
            )
            .ok()
        });
        Some(Self {
            forward_speed_mps: (has_speed != 0.0).then_some(speed as f32),
            yaw_rate_dps: (has_yaw_rate != 0.0).then_some(yaw_rate as f32),
            switches: SwitchStates {
                is_paused: is_paused != 0.0,
                was_reset: was_reset != 0.0,
                lean: Lean::of_sign(lean as i8),
            },
            untimely: UNTIMELY.get(untimely as usize).copied().flatten(),
            camera,
        })
    }
}

impl FrameMetadata {
    pub fn attach_to(self, packet: &mut Packet) {
        let Orientation { transpose, flip_x, flip_y } = self.orientation;
        let mut bytes = [&PREFIX[..], &self.stamp.0.to_le_bytes(), &[transpose, flip_x, flip_y].map(u8::from)].concat();
        bytes.extend(self.circumstances.numbers().into_iter().flat_map(f64::to_le_bytes));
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
        let (stamp, rest) = addition.data().strip_prefix(PREFIX)?.split_first_chunk()?;
        let (turns, rest) = rest.split_first_chunk()?;
        let [transpose, flip_x, flip_y] = turns.map(|flag| flag != 0);
        let numbers: Vec<_> = rest.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect();
        Some(Self {
            stamp: Stamp(i64::from_le_bytes(*stamp)),
            orientation: Orientation { transpose, flip_x, flip_y },
            circumstances: Circumstances::of(&numbers).unwrap_or_default(),
        })
    }
}
