//! Notices a live source that goes on sending its last picture.

use std::time::{Duration, Instant};

use tracing::warn;

/// A sensor's noise changes every frame, so bytes that stay the same for this long are not a picture of now.
const FROZEN_AFTER: Duration = Duration::from_millis(500);

/// Checksums of the last frame. The whole is read only when a sample of it has not changed.
#[derive(Default)]
pub(super) struct FreezeDetector {
    sample: u32,
    whole: Option<u32>,
    changed_at: Option<Instant>,
    was_frozen: bool,
}

impl FreezeDetector {
    /// Takes the bytes of a frame that came at `now`. The start of each freeze is logged.
    pub fn is_frozen(&mut self, bytes: &[u8], now: Instant) -> bool {
        let mut hasher = crc32fast::Hasher::new();
        bytes.chunks(bytes.len() / 16 + 256).for_each(|part| hasher.update(&part[..part.len().min(256)]));
        let sample = hasher.finalize();
        let whole = (std::mem::replace(&mut self.sample, sample) == sample).then(|| crc32fast::hash(bytes));
        let last_whole = std::mem::replace(&mut self.whole, whole);
        if whole.is_none() || last_whole.is_some_and(|last| Some(last) != whole) {
            self.changed_at = Some(now);
        }
        let is_frozen = now - *self.changed_at.get_or_insert(now) >= FROZEN_AFTER;
        if !std::mem::replace(&mut self.was_frozen, is_frozen) && is_frozen {
            warn!("the camera is frozen: its frames repeat byte for byte, and get no mask until they change");
        }
        is_frozen
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identical_bytes_freeze_after_half_a_second_and_one_changed_byte_thaws_them() {
        let (mut freeze, mut bytes, start) = (FreezeDetector::default(), vec![7; 100_000], Instant::now());
        let mut at = |bytes: &[u8], ms| freeze.is_frozen(bytes, start + Duration::from_millis(ms));
        assert_eq!([0, 200, 400, 500, 900].map(|ms| at(&bytes, ms)), [false, false, false, true, true]);
        bytes[1000] = 8;
        assert_eq!([1000, 1400, 1500].map(|ms| at(&bytes, ms)), [false, false, true]);
    }
}
