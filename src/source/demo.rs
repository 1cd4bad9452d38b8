use std::time::Duration;

use super::{Capture, FrameClock, Goal, Reading, Source, SourceInfo};
use crate::Result;
use crate::frame::{FrameBuffer, GreyImage, PixelFormat, Size, nearest_pixel};
use crate::scene::Scene;

const DURATION_S: f64 = 20.0;
/// More pixels than this cannot be drawn thirty times a second.
const MOST_LIVE_PIXELS: f64 = 640.0 * 360.0;

/// A twenty-second drive through [`Scene::demo`].
pub struct Demo {
    scene: Scene,
    size: Size,
    clock: FrameClock,
    frames: Option<u64>,
    labels: GreyImage,
    /// If it is drawn smaller and then enlarged, at which size.
    sketch: Option<(Size, FrameBuffer)>,
}

impl Demo {
    /// The size when none is asked for.
    pub const USUAL_SIZE: Size = Size::fixed(640, 360);

    /// The drive, once.
    pub fn new(size: Size, fps: f64) -> Self {
        let frames = Some((DURATION_S * fps).ceil() as u64);
        Self {
            scene: Scene::demo(),
            size,
            clock: FrameClock::new(fps),
            frames,
            labels: GreyImage::default(),
            sketch: None,
        }
    }

    /// The same drive, over and over. To keep pace, a large picture is drawn small and enlarged.
    #[must_use]
    pub fn endless(self) -> Self {
        let scale = (MOST_LIVE_PIXELS / self.size.area() as f64).sqrt();
        let [width, height] =
            [self.size.width(), self.size.height()].map(|side| (side as f64 * scale).round() as usize);
        let sketch = Size::new(width, height).ok().filter(|_| scale < 1.0).map(|size| (size, FrameBuffer::default()));
        Self { frames: None, sketch, ..self }
    }

    /// The true labels of the last frame read, at the size that it was drawn.
    pub fn labels(&self) -> &GreyImage {
        &self.labels
    }
}

impl Source for Demo {
    fn info(&self) -> SourceInfo {
        self.clock.info(self.frames)
    }

    fn skip(&mut self, span: Duration) -> u64 {
        self.clock.skip(span, self.frames)
    }

    fn approach(&mut self, goal: Goal) {
        self.clock.approach(goal, self.frames);
    }

    fn read(&mut self, capture: &mut Capture) -> Result<Reading> {
        if self.frames == Some(self.clock.next) {
            return Ok(Reading::End);
        }
        let along_m = (self.clock.seconds() % DURATION_S) as f32 * Scene::DEMO_SPEED_MPS;
        match &mut self.sketch {
            None => self.scene.render(along_m, self.size, &mut capture.picture, &mut self.labels),
            Some((size, sketch)) => {
                self.scene.render(along_m, *size, sketch, &mut self.labels);
                enlarge(
                    sketch.bytes().as_chunks().0,
                    *size,
                    capture.picture.reshape(PixelFormat::Rgb, self.size).as_chunks_mut().0,
                    self.size,
                );
            }
        }
        Ok(self.clock.mark(capture))
    }
}

fn enlarge(small: &[[u8; 3]], from: Size, large: &mut [[u8; 3]], to: Size) {
    let (columns, width): (Vec<_>, _) =
        ((0..to.width()).map(|x| nearest_pixel(x, to.width(), from.width())).collect(), to.width());
    let row_of = |y| nearest_pixel(y, to.height(), from.height());
    for y in 0..to.height() {
        if y > 0 && row_of(y) == row_of(y - 1) {
            large.copy_within((y - 1) * width..y * width, y * width);
        } else {
            let source = &small[row_of(y) * from.width()..];
            large[y * width..].iter_mut().zip(&columns).for_each(|(pixel, &x)| *pixel = source[x]);
        }
    }
}
