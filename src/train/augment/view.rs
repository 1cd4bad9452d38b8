//! One example's picture and labels, at the finest resolution that the model sees.

use std::ops::Range;

use rand::RngExt;

use crate::grid::cells::{CELLS, COLUMNS, FINE, ROWS};
use crate::label::ROAD;
use crate::train::Random;
use crate::train::data::photo::{Colour, Photo, colour_of};

pub(super) const WIDTH: f32 = FINE.width() as f32;
pub(super) const HEIGHT: f32 = FINE.height() as f32;

/// A box of fewer cells than this to a side counts for more, up to the most.
const EMPHASISED_SIDE: f32 = 28.0;
const MOST_EMPHASIS: f32 = 6.0;

pub(crate) struct View {
    pub photo: Photo,
    /// A pixel's height over its width, in the camera's own picture.
    pub(super) stretch: f32,
    /// How much each cell of the grid counts in the loss.
    pub emphasis: Vec<f32>,
}

impl View {
    pub fn new() -> Self {
        let pixels = vec![[0; 4]; FINE.area()];
        let photo = Photo { width: FINE.width(), height: FINE.height(), pixels, road_top: 0.0 };
        Self { photo, stretch: 1.0, emphasis: vec![1.0; CELLS] }
    }

    /// Makes a box count `least` times, and more if it is small, or a cone would be lost among the picture's cells.
    pub(super) fn emphasise(&mut self, columns: Range<f32>, rows: Range<f32>, least: f32) {
        let cells = |range: Range<f32>, count: usize| {
            ((range.start / 2.0) as usize).min(count)..((range.end / 2.0 + 1.0) as usize).min(count)
        };
        let (columns, rows) = (cells(columns, COLUMNS), cells(rows, ROWS));
        let emphasis = (EMPHASISED_SIDE / ((columns.len() * rows.len()) as f32).sqrt()).clamp(least, MOST_EMPHASIS);
        for row in rows {
            self.emphasis[row * COLUMNS..][columns.clone()].iter_mut().for_each(|cell| *cell = cell.max(emphasis));
        }
    }

    /// One by day, and less in the dark. What travels with the camera has no other light.
    pub(super) fn ambient_light(&self) -> f32 {
        let samples = self.photo.pixels.iter().step_by(97);
        let mean = samples.clone().map(|pixel| f32::from(pixel[1])).sum::<f32>() / samples.count() as f32;
        ((mean + 5.0) / 80.0).min(1.0)
    }

    /// The row of the horizon. Rows below it count the camera's height at that distance.
    pub(super) fn horizon(&self) -> f32 {
        if self.photo.road_top > 0.0 { self.photo.road_top * HEIGHT - 3.0 } else { -0.3 * HEIGHT }
    }

    /// `change` gets each pixel's centre, colour and label, and may give it new ones.
    #[inline(always)]
    pub(super) fn retouch(
        &mut self,
        columns: Range<f32>,
        rows: Range<f32>,
        mut change: impl FnMut(f32, f32, Colour, u8) -> Option<(Colour, u8)>,
    ) {
        let whole = |range: Range<f32>, length: f32| range.start as usize..(range.end + 1.0).min(length) as usize;
        let columns = whole(columns, WIDTH);
        for y in whole(rows, HEIGHT) {
            let row = &mut self.photo.pixels[y * FINE.width()..][..FINE.width()];
            for x in columns.clone() {
                if let Some((colour, label)) =
                    change(x as i32 as f32 + 0.5, y as i32 as f32 + 0.5, colour_of(row[x]), row[x][3])
                {
                    row[x] = [(colour.x + 0.5) as u8, (colour.y + 0.5) as u8, (colour.z + 0.5) as u8, label];
                }
            }
        }
    }

    /// Lays a colour over the picture, by the share that `cover` gives. Where that is most of it, so is `label`.
    #[inline(always)]
    pub(super) fn cover(
        &mut self,
        columns: Range<f32>,
        rows: Range<f32>,
        label: u8,
        mut cover: impl FnMut(f32, f32) -> Option<(Colour, f32)>,
    ) {
        self.retouch(columns, rows, |x, y, behind, old| {
            let (colour, share) = cover(x, y)?;
            Some((behind.lerp(&colour, share), if share >= 0.5 { label } else { old }))
        });
    }

    /// A place on the road, as often as not in the vehicle's way. Far and near are about as likely.
    pub(super) fn place_on_road(&self, random: &mut Random) -> Option<(f32, f32)> {
        let (spread, top) =
            (if random.random() { 0.15 } else { 0.5 }, (self.photo.road_top * HEIGHT + 4.0).min(HEIGHT - 2.0));
        (0..8).find_map(|_| {
            let (x, y) = (WIDTH * (0.5 + random.random_range(-spread..spread)), random.random_range(top..HEIGHT + 6.0));
            (self.photo.label_at(x, y) == ROAD).then_some((x, y))
        })
    }

    /// The mean colour of the pixels around a place.
    pub(super) fn colour_around(&self, x: f32, y: f32) -> Colour {
        (0..9u8)
            .map(|step| self.photo.colour_at(x + 5.0 * f32::from(step) - 20.0, y - f32::from(step % 3)))
            .sum::<Colour>()
            / 9.0
    }

    /// The picture in blocks of `side` pixels, which divides 32. Sampling it blurs.
    pub(super) fn blurred(&self, side: usize) -> Blurred {
        let (width, height) = (FINE.width() / side, FINE.height() / side);
        let mut sums = vec![[0u32; 4]; width * height];
        for (y, row) in self.photo.pixels.as_chunks::<{ FINE.width() }>().0.iter().enumerate() {
            for (sum, run) in sums[y / side * width..].iter_mut().zip(row.chunks_exact(side)) {
                run.iter().for_each(|pixel| (0..4).for_each(|channel| sum[channel] += u32::from(pixel[channel])));
            }
        }
        let pixels = sums.iter().map(|sum| sum.map(|sum| (sum >> (2 * side.ilog2())) as u8)).collect();
        Blurred { photo: Photo { width, height, pixels, road_top: 0.0 }, scale: 1.0 / side as f32 }
    }
}

pub(super) struct Blurred {
    photo: Photo,
    scale: f32,
}

impl Blurred {
    #[inline]
    pub fn at(&self, x: f32, y: f32) -> Colour {
        self.photo.colour_at(x * self.scale, y * self.scale)
    }
}

/// Rises from 0 to 1 over `width` around zero.
#[inline(always)]
pub(super) fn ramp(value: f32, width: f32) -> f32 {
    (value / width + 0.5).clamp(0.0, 1.0)
}

/// Each doubling within `range` is as likely.
pub(super) fn log_uniform(random: &mut Random, range: Range<f32>) -> f32 {
    random.random_range(range.start.ln()..range.end.ln()).exp()
}

/// Gains for the three channels, each within `spread` of one.
pub(super) fn tint(random: &mut Random, spread: f32) -> Colour {
    Colour::from_fn(|_, _| 1.0 + spread * random.random_range(-1.0..1.0))
}
