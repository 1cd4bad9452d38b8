//! Another camera's horizon, zoom, shape, roll and side, and the bars that surround its picture.

use rand::RngExt;

use super::view::{HEIGHT, View, WIDTH, ramp, tint};
use crate::label::{IGNORED, NOT_ROAD, OWN_VEHICLE, ROAD};
use crate::train::Random;
use crate::train::data::photo::Photo;
use crate::vector::prefetch;

/// From this many of the photo's pixels to one of the view's, one sample would be sharper than the model's averaging.
const TWO_SAMPLES_FROM: f32 = 2.1;

/// The part of a photo that a view shows, in shares of the photo. Beyond its edges it is mirrored.
#[derive(Clone, Copy, Default)]
pub(super) struct Framing {
    middle: f32,
    width: f32,
    top: f32,
    bottom: f32,
    roll: f32,
    /// Moving the camera sideways shears the ground about the horizon.
    shear: f32,
    /// Swings the far road to one side.
    bend: f32,
    /// How much larger things are at the bottom than in the middle. Looking up makes a house's edges meet as a road's do.
    keystone: f32,
    is_mirrored: bool,
}

impl Framing {
    pub fn nudged(random: &mut Random) -> Self {
        let [left, right, top, bottom] = [(); 4].map(|()| random.random_range(0.0..0.05));
        let (middle, width, is_mirrored) = (0.5 + (left - right) / 2.0, 1.0 - left - right, random.random_bool(0.35));
        Self { middle, width, top, bottom: 1.0 - bottom, is_mirrored, ..Self::default() }
    }

    pub fn random(photo: &Photo, random: &mut Random) -> Self {
        let (horizon, ground, shape) = (photo.road_top, 1.0 - photo.road_top, photo.width as f32 / photo.height as f32);
        let (width, top, bottom): (f32, f32, f32) = match random.random_range(0..100) {
            // The camera faces a wall, a hedge or the sky.
            0 | 99 => (random.random_range(0.25..0.8), 0.0, horizon.max(0.2)),
            // It looks down, and sees no horizon.
            1..3 => (random.random_range(0.5..1.0), horizon + ground * random.random_range(0.0..0.35), 1.0),
            3..48 => (random.random_range(0.85..1.05), random.random_range(-0.05..0.1), random.random_range(0.92..1.0)),
            // It has more sky than ground.
            48..56 => (
                random.random_range(0.8..1.25),
                random.random_range(-0.45..0.0),
                1.0 - ground * random.random_range(0.0..0.4),
            ),
            // A wide strip, around the horizon or from the bottom up.
            56..72 => {
                let width = random.random_range(0.9..1.15);
                let height = width * shape / random.random_range(2.5..3.7);
                let bottom =
                    if random.random_bool(0.4) { 1.0 } else { horizon + height * random.random_range(0.4..0.9) };
                (width, bottom.min(1.0) - height, bottom.min(1.0))
            }
            // A telephone held upright.
            72..76 => (random.random_range(0.4..0.7), random.random_range(-0.6..0.0), 1.0),
            _ => {
                let top = random.random_range(-0.3..horizon + 0.02 * ground);
                (random.random_range(0.5..1.2), top, 1.0 - ground * random.random_range(0.0..0.4))
            }
        };
        let slack = ((1.0 - width).abs() / 2.0 + 0.05).min(0.2);
        let is_above_road =
            bottom <= horizon.max(0.2) || !photo.pixels.iter().step_by(61).any(|pixel| pixel[3] == ROAD);
        let keystone = if is_above_road { random.random_range(-0.3..0.7f32).max(0.0) } else { 0.0 };
        let mut sometimes =
            |chance: f64, most: f32| if random.random_bool(chance) { random.random_range(-most..most) } else { 0.0 };
        Self {
            middle: 0.5 + sometimes(1.0, slack),
            roll: sometimes(0.45, 0.08) + sometimes(0.05, 0.3),
            shear: sometimes(0.3, 0.5),
            bend: sometimes(0.12, 0.18),
            keystone,
            width,
            top: top.min(bottom - 0.15),
            bottom,
            is_mirrored: random.random(),
        }
    }

    /// The same in the view's rows down to `share`, which leaves room for a bonnet.
    pub fn above(self, share: f32) -> Self {
        Self { bottom: self.top + (self.bottom - self.top) / share, ..self }
    }

    /// The same within a window of the view.
    pub fn within(self, window: &Window) -> Self {
        let extra = (self.bottom - self.top) * (1.0 / window.height.min(1.0) - 1.0) / 2.0;
        Self { width: self.width / window.width.min(1.0), top: self.top - extra, bottom: self.bottom + extra, ..self }
    }

    pub fn draw(&self, photo: &Photo, view: &mut View) {
        view.emphasis.fill(1.0);
        let (full_width, full_height) = (photo.width as f32, photo.height as f32);
        let (across, down) = (self.width * full_width / WIDTH, (self.bottom - self.top) * full_height / HEIGHT);
        let step_x = if self.is_mirrored { -across } else { across };
        // Two samples this far to each side have the spread of an average over the step.
        let [aside_x, aside_y] =
            [across, down].map(|step| (256.0 * ((step * step - 1.0).max(0.0) / 12.0).sqrt()) as i32);
        let takes_two = across.max(down) >= TWO_SAMPLES_FROM;
        let [last_x, last_y] = [photo.width, photo.height].map(|length| 256 * (length as i32 - 1) - 1);
        let mirrored = |place: i32, last: i32| place.abs().min(2 * last - place.abs()).max(0);
        for (row, pixels) in view.photo.pixels.as_chunks_mut::<{ WIDTH as usize }>().0.iter_mut().enumerate() {
            let y = self.top * full_height + (row as f32 + 0.5) * down;
            let below_horizon = (y - photo.road_top * full_height).max(0.0);
            let swing =
                self.shear * below_horizon + self.bend * full_width * (-9.0 * below_horizon / full_height).exp();
            let step_x = step_x / (1.0 + self.keystone * (2.0 * row as f32 / HEIGHT - 1.0));
            let (left, rolled) = ((0.5 - WIDTH / 2.0) * step_x, self.roll * down * (row as f32 - HEIGHT / 2.0));
            let start = [self.middle * full_width + left + swing - rolled - 0.5, y + self.roll * left - 0.5];
            let [mut x, mut y, step_x, step_y] =
                [start[0], start[1], step_x, self.roll * step_x].map(|value| (value * 65536.0) as i32);
            for pixel in pixels {
                let (here_x, here_y) = (mirrored(x >> 8, last_x), mirrored(y >> 8, last_y));
                let nearest = ((here_y + 128) >> 8) as usize * photo.width + ((here_x + 128) >> 8) as usize;
                // The photo is never in the cache.
                prefetch(photo.pixels.as_ptr().wrapping_add(nearest + 6 * photo.width).cast());
                prefetch(photo.pixels.as_ptr().wrapping_add(nearest + 7 * photo.width).cast());
                *pixel = if takes_two {
                    let first = photo.interpolate((here_x - aside_x).max(0), (here_y - aside_y).max(0));
                    let second = photo.interpolate((here_x + aside_x).min(last_x), (here_y + aside_y).min(last_y));
                    let [first, second] = [first, second].map(u32::from_le_bytes);
                    ((first | second) - ((first ^ second) >> 1 & 0x7f7f_7f7f)).to_le_bytes()
                } else {
                    photo.interpolate(here_x, here_y)
                };
                pixel[3] = photo.pixels[nearest][3];
                // Ground that is mirrored at the bottom runs the wrong way.
                if y >> 8 > last_y + 256 * 8 && pixel[3] != OWN_VEHICLE {
                    pixel[3] = IGNORED;
                }
                (x, y) = (x + step_x, y + step_y);
            }
        }
        view.stretch = down / across;
        view.photo.find_road_top();
    }
}

/// The part of the view that shows the scene, in shares of it: between bars, or within a fisheye's circle.
#[derive(Clone, Copy)]
pub(super) struct Window {
    width: f32,
    height: f32,
    is_round: bool,
}

impl Window {
    pub fn random(random: &mut Random) -> Self {
        let (width, height, is_round) = match random.random_range(0..10) {
            0..4 => (random.random_range(0.65..0.97), if random.random_bool(0.25) { 0.92 } else { 2.0 }, false),
            4 => (random.random_range(0.3..0.6), 2.0, false),
            5..8 => (2.0, random.random_range(0.28..0.95), false),
            _ => (random.random_range(0.6..1.3), random.random_range(0.9..1.4), true),
        };
        Self { width, height, is_round }
    }

    /// Where a share of its height lies in the view.
    pub fn row_at(&self, share: f32) -> f32 {
        0.5 + (share - 0.5) * self.height.min(1.0)
    }

    /// Bars are black or grey, or a blurred copy of the picture.
    pub fn cover_outside(&self, view: &mut View, random: &mut Random) {
        let level = if random.random_bool(0.7) {
            20.0 * random.random::<f32>().powi(3)
        } else {
            random.random_range(20.0..250.0)
        };
        let (plain, copy) = (tint(random, 0.03) * level, random.random_bool(0.12).then(|| view.blurred(16)));
        let edge = if self.is_round { random.random_range(1.0..8.0) } else { 1.0 };
        view.cover(0.0..WIDTH, 0.0..HEIGHT, OWN_VEHICLE, |x, y| {
            let (across, down) =
                ((2.0 * x / WIDTH - 1.0).abs() / self.width, (2.0 * y / HEIGHT - 1.0).abs() / self.height);
            let outside = if self.is_round { (across * across + down * down).sqrt() } else { across.max(down) };
            let share = Some(ramp((outside - 1.0) * HEIGHT / 2.0, edge)).filter(|&share| share > 0.0)?;
            Some((copy.as_ref().map_or(plain, |copy| copy.at(0.5 * x + WIDTH / 4.0, 0.5 * y + HEIGHT / 4.0)), share))
        });
    }
}

/// Nothing is road to a camera that hangs the wrong way up. With no horizon in view, nobody could tell that it does.
pub(super) fn turn_upside_down(view: &mut View) {
    if view.photo.road_top > 0.25 {
        view.photo.pixels.reverse();
        view.photo.pixels.iter_mut().for_each(|pixel| pixel[3] = NOT_ROAD);
    }
}
