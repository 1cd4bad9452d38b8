use super::{Capture, FrameClock, Reading, Source, SourceInfo};
use crate::Result;
use crate::frame::FrameBuffer;

/// Frames held in memory and played forwards and backwards without end, so that a benchmark times no decoder.
pub struct Looped {
    pictures: Vec<FrameBuffer>,
    clock: FrameClock,
}

impl Looped {
    /// The pictures as frames `1 / fps` seconds apart.
    pub fn new(pictures: Vec<FrameBuffer>, fps: f64) -> Self {
        Self { pictures, clock: FrameClock::new(fps) }
    }
}

impl Source for Looped {
    fn info(&self) -> SourceInfo {
        self.clock.info(None)
    }

    fn read(&mut self, capture: &mut Capture) -> Result<Reading> {
        let round = 2 * self.pictures.len();
        let Some(step) = (self.clock.next as usize).checked_rem(round) else {
            return Ok(Reading::End);
        };
        capture.picture.copy_from(&self.pictures[step.min(round - 1 - step)].frame());
        Ok(self.clock.mark(capture))
    }
}
