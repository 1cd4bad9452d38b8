use std::path::PathBuf;
use std::time::Duration;

use super::{Capture, FrameClock, Goal, Reading, Source, SourceInfo};
use crate::Result;
use crate::image_file::read_image;

/// Image files, read in the given order.
pub struct Images {
    paths: Vec<PathBuf>,
    clock: FrameClock,
}

impl Images {
    /// The images as frames `1 / fps` seconds apart.
    pub fn new(paths: Vec<PathBuf>, fps: f64) -> Self {
        Self { paths, clock: FrameClock::new(fps) }
    }
}

impl Source for Images {
    fn info(&self) -> SourceInfo {
        self.clock.info(Some(self.paths.len() as u64))
    }

    fn skip(&mut self, span: Duration) -> u64 {
        self.clock.skip(span, self.info().frames)
    }

    fn approach(&mut self, goal: Goal) {
        self.clock.approach(goal, self.info().frames);
    }

    fn read(&mut self, capture: &mut Capture) -> Result<Reading> {
        let Some(path) = self.paths.get(self.clock.next as usize) else {
            return Ok(Reading::End);
        };
        match read_image(path, &mut capture.picture) {
            Ok(()) => {
                path.file_stem().unwrap_or_default().clone_into(&mut capture.origin.name);
                Ok(self.clock.mark(capture))
            }
            Err(error) if self.paths.len() == 1 => Err(error),
            Err(error) => {
                self.clock.next += 1;
                Ok(Reading::Damage(error.to_string()))
            }
        }
    }
}
