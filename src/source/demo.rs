use super::{Capture, Metronome, Reading, Source, SourceInfo};
use crate::Result;
use crate::frame::{GreyImage, Size};
use crate::scene::Scene;

const DURATION_S: f64 = 20.0;

/// A twenty-second drive through [`Scene::demo`].
pub struct Demo {
    scene: Scene,
    size: Size,
    metronome: Metronome,
    frames: Option<u64>,
    labels: GreyImage,
}

impl Demo {
    /// The size when none is asked for.
    pub const USUAL_SIZE: Size = Size::fixed(640, 360);

    /// The drive, once.
    pub fn new(size: Size, fps: f64) -> Self {
        let frames = Some((DURATION_S * fps).ceil() as u64);
        Self { scene: Scene::demo(), size, metronome: Metronome::new(fps), frames, labels: GreyImage::default() }
    }

    /// The same drive, over and over.
    #[must_use]
    pub fn endless(self) -> Self {
        Self { frames: None, ..self }
    }

    /// The true labels of the last frame read.
    pub fn labels(&self) -> &GreyImage {
        &self.labels
    }
}

impl Source for Demo {
    fn info(&self) -> SourceInfo {
        self.metronome.info(self.frames)
    }

    fn read(&mut self, capture: &mut Capture) -> Result<Reading> {
        if self.frames == Some(self.metronome.next) {
            return Ok(Reading::End);
        }
        let along_m = (self.metronome.seconds() % DURATION_S) as f32 * Scene::DEMO_SPEED_MPS;
        self.scene.render(along_m, self.size, &mut capture.picture, &mut self.labels);
        Ok(self.metronome.mark(capture))
    }
}
