//! Labelled pictures held in memory for training.

use fearless_simd::{Level, dispatch};
use image::RgbImage;
use image::imageops::{self, FilterType};
use rand::{RngExt, SeedableRng};

use super::dataset::LabelledSet;
use super::label_check::LabelCheck;
use crate::Result;
use crate::frame::{FrameBuffer, GreyImage, PixelFormat, Size, nearest_pixel};
use crate::label::ROAD;
use crate::road::cues::night::is_night;
use crate::road::grid::features::Features;
use crate::road::grid::reduce::Reduced;
use crate::scene::Scene;
use crate::train::Random;

/// Larger frames are scaled down to this many pixels; the model sees far fewer.
const MOST_PIXELS: f32 = 250_000.0;
const RENDERED_SIZE: Size = Size::fixed(448, 280);

/// Red, green, blue and the label.
pub(crate) type Pixel = [u8; 4];

#[derive(Clone, Default)]
pub(crate) struct Photo {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<Pixel>,
    /// The top of the road, as a share of the height.
    pub road_top: f32,
}

impl Photo {
    fn new(rgb: &FrameBuffer, labels: &GreyImage) -> Self {
        let size = labels.size();
        let scale = (MOST_PIXELS / size.area() as f32).sqrt().min(1.0);
        let [width, height] =
            [size.width(), size.height()].map(|side| ((side as f32 * scale) as usize).max(Size::MIN_SIDE));
        let whole = RgbImage::from_raw(size.width() as u32, size.height() as u32, rgb.bytes().to_vec()).expect("RGB");
        let small = if scale < 1.0 {
            imageops::resize(&whole, width as u32, height as u32, FilterType::CatmullRom)
        } else {
            whole
        };
        let label = |x: usize, y: usize| {
            labels.at(nearest_pixel(x, width, size.width()), nearest_pixel(y, height, size.height()))
        };
        let pixels =
            small.enumerate_pixels().map(|(x, y, p)| [p[0], p[1], p[2], label(x as usize, y as usize)]).collect();
        let mut photo = Self { width, height, pixels, road_top: 0.0 };
        photo.find_road_top();
        photo
    }

    pub fn load(set: &LabelledSet, index: usize) -> Result<Self> {
        let (mut rgb, mut labels) = Default::default();
        set.read(index, &mut rgb, &mut labels)?;
        Ok(Self::new(&rgb, &labels))
    }

    /// Why the labels of a set's photos cannot be meant as they were read.
    pub fn doubt<'a>(photos: impl IntoIterator<Item = &'a Self>) -> Option<&'static str> {
        let mut label_check = LabelCheck::default();
        for Self { width, height, pixels, .. } in photos {
            label_check.add(*width, *height, |x, y| pixels[y * width + x][3]);
        }
        label_check.doubt()
    }

    pub fn render(seed: u64) -> Self {
        let (mut rgb, mut labels) = Default::default();
        let along_m = Random::seed_from_u64(!seed).random_range(0.0..2.0);
        Scene::random(seed).render(along_m, RENDERED_SIZE, &mut rgb, &mut labels);
        Self::new(&rgb, &labels)
    }

    pub fn copy_colours_to(&self, picture: &mut FrameBuffer) {
        let rgb = picture.reshape(PixelFormat::Rgb, Size::fixed(self.width, self.height)).as_chunks_mut::<3>().0;
        rgb.iter_mut().zip(&self.pixels).for_each(|(to, &[red, green, blue, _])| *to = [red, green, blue]);
    }

    /// Whether the model takes it for dark and noisy.
    pub fn is_night(&self) -> bool {
        let (mut picture, mut reduced, mut features) = (FrameBuffer::default(), Reduced::new(true), Features::new());
        self.copy_colours_to(&mut picture);
        dispatch!(Level::new(), simd => {
            reduced.sample(simd, &picture.frame());
            features.measure(simd, &reduced);
            is_night(simd, &features, false)
        })
    }

    pub fn find_road_top(&mut self) {
        let first = self.pixels.iter().position(|pixel| pixel[3] == ROAD);
        self.road_top = first.map_or(0.5, |first| (first / self.width) as f32 / self.height as f32);
    }

    /// The interpolated colour and the nearest label at a place in pixels.
    pub fn sample(&self, x: f32, y: f32) -> ([f32; 3], u8) {
        let (x, y) = (x.clamp(0.0, self.width as f32 - 1.001), y.clamp(0.0, self.height as f32 - 1.001));
        let (first, across, down) =
            (y as usize * self.width + x as usize, x - x as usize as f32, y - y as usize as f32);
        let corners = [first, first + 1, first + self.width, first + self.width + 1].map(|index| self.pixels[index]);
        let shares = [(1.0 - across) * (1.0 - down), across * (1.0 - down), (1.0 - across) * down, across * down];
        let colour = [0, 1, 2].map(|channel| (0..4).map(|i| f32::from(corners[i][channel]) * shares[i]).sum());
        (colour, corners[2 * usize::from(down > 0.5) + usize::from(across > 0.5)][3])
    }
}
