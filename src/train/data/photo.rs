//! Labelled pictures held in memory for training.

use image::RgbImage;
use image::imageops::{self, FilterType};
use rand::{RngExt, SeedableRng};

use super::dataset::LabelledSet;
use super::label_check::LabelCheck;
use crate::Result;
use crate::frame::{FrameBuffer, GreyImage, PixelFormat, Size, nearest_pixel};
use crate::label::ROAD;
use crate::scene::Scene;
use crate::scene::town::Town;
use crate::simulation::snapshot;
use crate::train::Random;

/// Larger frames are scaled down to this many pixels; the model sees far fewer.
const MOST_PIXELS: f32 = 250_000.0;
const RENDERED_SIZE: Size = Size::fixed(448, 280);

/// Red, green, blue and the label.
pub(crate) type Pixel = [u8; 4];

/// Red, green and blue, from 0 to 255.
pub(crate) type Colour = nalgebra::Vector3<f32>;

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

    /// Four in ten are streets with traffic, or seven if it `needs_towns`.
    pub fn render(seed: u64, needs_towns: bool) -> Self {
        let ((mut rgb, mut labels), random) = (<(FrameBuffer, _)>::default(), &mut Random::seed_from_u64(!seed));
        let is_town = random.random_bool(if needs_towns { 0.7 } else { 0.4 });
        match () {
            () if is_town => Town::new(seed).render(RENDERED_SIZE, &mut rgb, &mut labels),
            () if random.random_bool(0.25) => Scene::random(seed).render(0.0, RENDERED_SIZE, &mut rgb, &mut labels),
            () => snapshot(seed, RENDERED_SIZE, &mut rgb, &mut labels),
        }
        if (is_town || needs_towns) && random.random_bool(0.7) {
            Scene::grade(seed, rgb.reshape(PixelFormat::Rgb, RENDERED_SIZE));
        }
        Self::new(&rgb, &labels)
    }

    pub fn copy_colours_to(&self, picture: &mut FrameBuffer) {
        let rgb = picture.reshape(PixelFormat::Rgb, Size::fixed(self.width, self.height)).as_chunks_mut::<3>().0;
        rgb.iter_mut().zip(&self.pixels).for_each(|(to, &[red, green, blue, _])| *to = [red, green, blue]);
    }

    pub fn find_road_top(&mut self) {
        let first = self.pixels.iter().position(|pixel| pixel[3] == ROAD);
        self.road_top = first.map_or(0.5, |first| (first / self.width) as f32 / self.height as f32);
    }

    /// The label at a place in pixels, from the top left corner.
    #[inline]
    pub fn label_at(&self, x: f32, y: f32) -> u8 {
        self.pixels[(y as usize).min(self.height - 1) * self.width + (x as usize).min(self.width - 1)][3]
    }

    /// The interpolated colour there.
    #[inline(always)]
    pub fn colour_at(&self, x: f32, y: f32) -> Colour {
        let fixed =
            |place: f32, length: usize| (((place - 0.5) * 256.0) as i32).clamp(0, 256 * (length as i32 - 1) - 1);
        colour_of(self.interpolate(fixed(x, self.width), fixed(y, self.height)))
    }

    /// The same in 256ths of a pixel from the first one's centre, short of the last one's. Its label means nothing.
    #[inline(always)]
    pub fn interpolate(&self, x: i32, y: i32) -> Pixel {
        const LOW_BYTES: u64 = 0x00ff_00ff_00ff_00ff;
        let (first, across, down) =
            ((y >> 8) as usize * self.width + (x >> 8) as usize, x as u64 & 255, y as u64 & 255);
        let block = &self.pixels[first..first + self.width + 2];
        // Each channel gets sixteen bits of one word.
        let spread = |at: usize| {
            let word = u64::from(u32::from_le_bytes(block[at]));
            (word | word << 24) & LOW_BYTES
        };
        let mix = |a: u64, b: u64, share: u64| (a * (256 - share) + b * share + 0x0080_0080_0080_0080) >> 8 & LOW_BYTES;
        let word =
            mix(mix(spread(0), spread(1), across), mix(spread(self.width), spread(self.width + 1), across), down);
        ((word | word >> 24) as u32).to_le_bytes()
    }
}

#[inline(always)]
pub(crate) fn colour_of([red, green, blue, _]: Pixel) -> Colour {
    Colour::new(red.into(), green.into(), blue.into())
}
