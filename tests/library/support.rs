use roadseg::frame::{FrameBuffer, GreyImage, Size, Stamp};
use roadseg::road::ModelKind;
use roadseg::scene::Scene;
use roadseg::{Estimate, ModelSettings, RoadModel};

pub const SIZE: Size = Size::fixed(384, 216);

pub fn model(kind: ModelKind) -> RoadModel {
    RoadModel::new(&ModelSettings { kind, ..Default::default() }).unwrap()
}

/// A rendered frame and its truth.
#[derive(Clone, Default)]
pub struct Shot {
    pub picture: FrameBuffer,
    pub labels: GreyImage,
}

impl Shot {
    pub fn of(scene: &Scene, along_m: f32, seconds: f64, size: Size) -> Self {
        let mut shot = Self::default();
        scene.render(along_m, size, &mut shot.picture, &mut shot.labels);
        shot.picture.stamp = Stamp::from_seconds(seconds);
        shot
    }

    /// The same shot with each RGB pixel changed; `change` also gets its place, in shares of the picture.
    pub fn retouched(&self, mut change: impl FnMut([u8; 3], f32, f32) -> [u8; 3]) -> Self {
        let (mut shot, frame) = (self.clone(), self.picture.frame());
        let (width, height) = (frame.size().width(), frame.size().height());
        for (index, pixel) in
            shot.picture.reshape(frame.format(), frame.size()).as_chunks_mut().0.iter_mut().enumerate()
        {
            *pixel = change(*pixel, (index % width) as f32 / width as f32, (index / width) as f32 / height as f32);
        }
        shot
    }

    pub fn through(&self, model: &mut RoadModel) -> Estimate {
        let mut estimate = Estimate::default();
        model.segment(&self.picture.frame(), &mut estimate).unwrap();
        estimate
    }
}

/// A drive at the demo's speed from `start_m`.
pub fn drive(scene: &Scene, start_m: f32, frames: usize, fps: f64) -> impl Iterator<Item = Shot> {
    (0..frames).map(move |frame| {
        let seconds = frame as f64 / fps;
        Shot::of(scene, start_m + Scene::DEMO_SPEED_MPS * seconds as f32, seconds, SIZE)
    })
}

/// The overlap of a mask with another, or with labels.
pub fn iou(mask: &GreyImage, other: &GreyImage) -> f64 {
    roadseg::train::Tally::default().add(mask, other)
}
