//! Litter, cones, boxes, animals and walls. Data sets have next to none, and their labels often call them road.

use nalgebra::Vector2;
use rand::RngExt;

use super::SMALL_THING;
use super::ground::shade;
use super::material::Material;
use super::view::{HEIGHT, View, WIDTH, log_uniform, ramp, tint};
use crate::label::{NOT_ROAD, ROAD};
use crate::scene::noise::noise;
use crate::train::Random;
use crate::train::data::photo::{Colour, Photo};

/// Anything lower, in the view's pixels, cannot be told from a speck on the road.
const LEAST_HEIGHT: f32 = 3.5;
/// The label reaches this many pixels beyond the outline, so that the mask's coarse edge falls outside the thing.
const MARGIN: f32 = 1.0;
/// This share of the things is made pale, and so must be told from paint by its shape alone.
const PALE_SHARE: f64 = 0.45;
/// In a thing's own heights.
const SLIM_HALF_WIDTH: f32 = 0.4;
/// However near a thing is, it must outweigh all the paint that it resembles.
const THING_EMPHASIS: f32 = 4.0;
/// A bare wall looks much like ground seen from above, and is the worse of the two to mistake.
const WALL_EMPHASIS: f32 = 3.0;

type Point = Vector2<f32>;

/// A rod with round ends.
#[derive(Clone, Copy)]
pub(super) struct Limb {
    pub from: Point,
    pub to: Point,
    pub radius: f32,
}

impl Limb {
    /// How far inside it a point is.
    #[inline]
    pub fn depth(&self, point: Point) -> f32 {
        let axis = self.to - self.from;
        let along = ((point - self.from).dot(&axis) / (axis.norm_squared() + 1e-6)).clamp(0.0, 1.0);
        self.radius - (point - self.from - axis * along).norm()
    }
}

/// An outline that is one high, with its foot's middle at the origin and y upwards.
enum Outline {
    /// A box, a post or a cone, by its top's share of its width.
    Block {
        taper: f32,
        lean: f32,
    },
    /// A stone, a bag, a ball or a tyre.
    Lump {
        ragged: f32,
        seed: f32,
    },
    Limbs(Vec<Limb>),
}

impl Outline {
    /// With half its width.
    fn random(random: &mut Random) -> (Self, f32) {
        let lean = if random.random_bool(0.3) { random.random_range(-0.3..0.3) } else { 0.0 };
        match random.random_range(0..100) {
            0..28 => (Self::Block { taper: random.random_range(0.9..1.05), lean }, log_uniform(random, 0.3..1.4)),
            28..44 => (Self::Block { taper: random.random_range(0.05..0.5), lean: 0.0 }, random.random_range(0.2..0.4)),
            44..50 => (Self::Block { taper: 1.0, lean: 0.2 * lean }, random.random_range(0.1..0.25)),
            50..76 => (
                Self::Lump { ragged: random.random_range(0.0..0.5), seed: random.random_range(0.0..99.0) },
                log_uniform(random, 0.4..1.6),
            ),
            76..87 => (Self::Limbs(Self::animal(random)), 1.0),
            _ => {
                let half_width = log_uniform(random, 0.5..2.2);
                let limb = |_| {
                    let radius = random.random_range(0.15..0.42);
                    let mut end = || {
                        Point::new(
                            (half_width - radius) * random.random_range(-1.0..1.0),
                            random.random_range(0.8 * radius..1.0 - radius),
                        )
                    };
                    Limb { from: end(), to: end(), radius }
                };
                (Self::Limbs((0..4).map(limb).collect()), half_width)
            }
        }
    }

    fn animal(random: &mut Random) -> Vec<Limb> {
        let (half_length, back, girth): (f32, f32, f32) =
            (random.random_range(-0.55..0.55), random.random_range(0.45..0.62), random.random_range(0.15..0.24));
        let (front, rear) = (Point::new(half_length, back), Point::new(-half_length, back));
        let head = Point::new(1.35 * half_length, random.random_range(0.4..0.86));
        let mut limbs =
            vec![Limb { from: front, to: rear, radius: girth }, Limb { from: front, to: head, radius: 0.13 }];
        for hip in [front, front, rear, rear] {
            let paw = Point::new(hip.x + random.random_range(-0.18..0.18), 0.03);
            limbs.push(Limb { from: hip, to: paw, radius: random.random_range(0.04..0.07) });
        }
        limbs
    }

    fn depth(&self, half_width: f32, point: Point) -> f32 {
        match self {
            Self::Block { taper, lean } => {
                let (x, y) = (point.x - lean * (point.y - 0.5), point.y + 0.3 * lean * point.x / half_width);
                (half_width * (1.0 + (taper - 1.0) * y) - x.abs()).min(y).min(1.0 - y)
            }
            Self::Lump { ragged, seed } => {
                let (x, y) = (point.x / half_width, (point.y - 0.4) / 0.6);
                (0.5 * (1.0 - (x * x + y * y).sqrt() + ragged * noise(2.0 * x + seed, 2.0 * y + seed))).min(point.y)
            }
            Self::Limbs(limbs) => limbs.iter().map(|limb| limb.depth(point)).fold(-1.0, f32::max),
        }
    }
}

/// What a thing is covered with. Its places are in the thing's own heights.
struct Skin<'a> {
    colour: Colour,
    second: Colour,
    /// The second colour's stripes: their number to a unit across and up, and their share.
    stripes: (Point, f32),
    /// The change of light to a unit across and up, and its step at a corner.
    shading: Point,
    corner: (f32, f32),
    mottle: f32,
    grain: f32,
    seed: f32,
    /// A piece of a photo instead: its middle, and its pixels to a unit.
    piece: Option<(&'a Photo, Point, f32)>,
    light: f32,
}

impl<'a> Skin<'a> {
    /// `road` is the colour at its foot, and `height` its size in the view's pixels.
    fn random(road: Colour, height: f32, material: &'a Material, random: &mut Random) -> Self {
        let light = ((road.mean() + 25.0) / 125.0).min(1.15) * random.random_range(0.75..1.25);
        let mut paint = || match random.random_range(0..100) {
            0..24 => Colour::from_fn(|_, _| 255.0 * random.random::<f32>().powf(1.4)),
            24..34 => Colour::new(240.0, random.random_range(50.0..200.0), random.random_range(15.0..60.0)),
            34..50 => {
                Colour::new(1.0, random.random_range(0.62..0.88), random.random_range(0.38..0.68))
                    * random.random_range(60.0..210.0)
            }
            50..62 => tint(random, 0.06) * random.random_range(180.0..250.0),
            62..76 => tint(random, 0.15) * random.random_range(10.0..50.0),
            76..88 => road.component_mul(&tint(random, 0.06)) / light * random.random_range(1.15..1.7),
            _ => road.component_mul(&tint(random, 0.06)) / light * random.random_range(0.45..0.82),
        };
        let (colour, second, photo) = (paint(), paint(), material.draw(random).1);
        let middle = Point::new(
            photo.width as f32 * random.random::<f32>(),
            photo.height as f32 * random.random_range(0.1..0.7),
        );
        let is_usable = random.random_bool(0.3) && photo.label_at(middle.x, middle.y) != ROAD;
        let stripes = match random.random_range(0..10) {
            0 | 1 => Point::new(0.0, random.random_range(1.0..4.0)),
            2 => Point::new(random.random_range(-3.0..3.0), random.random_range(-3.0..3.0)),
            _ => Point::zeros(),
        };
        let shaded = if random.random_bool(0.7) { 1.0 } else { 0.0 };
        Self {
            colour,
            second,
            stripes: (stripes, random.random_range(0.1..0.5)),
            shading: Point::new(random.random_range(-0.3..0.3), random.random_range(-0.1..0.7)) * shaded,
            corner: (random.random_range(-0.6..0.6), shaded * random.random_range(-0.3..0.3)),
            mottle: log_uniform(random, 0.015..0.4),
            grain: height / log_uniform(random, 1.5..8.0),
            seed: random.random_range(0.0..99.0),
            piece: is_usable.then(|| (photo, middle, height * log_uniform(random, 0.7..2.5))),
            light,
        }
    }

    #[inline]
    fn at(&self, point: Point) -> Colour {
        let colour = match self.piece {
            Some((photo, middle, scale)) => {
                photo.colour_at((middle.x + scale * point.x).abs(), (middle.y - scale * (point.y - 0.5)).abs())
            }
            None => {
                let phase = self.stripes.0.dot(&point) + 100.6;
                let plain = if phase - (phase as i32 as f32) < self.stripes.1 { self.second } else { self.colour };
                let (x, y) = (point.x * self.grain + self.seed, point.y * self.grain);
                plain * (1.0 + self.mottle * (noise(x, y) + noise(0.27 * x, 0.27 * y + self.seed)))
            }
        };
        let face = if point.x > self.corner.0 { self.corner.1 } else { 0.0 };
        colour * (self.light * (1.0 + face + self.shading.dot(&(point - Point::new(0.0, 0.5)))).max(0.3))
    }
}

/// Now and then a thing is so near that its foot is under the picture's edge.
pub(super) fn sunk(foot: f32, height: f32, random: &mut Random) -> f32 {
    let is_near = foot > 0.8 * HEIGHT && height > 3.0 * LEAST_HEIGHT && random.random_bool(0.3);
    if is_near { HEIGHT + (height - LEAST_HEIGHT) * random.random::<f32>() } else { foot }
}

/// Stands something on the road, from a twelfth of the camera's height to nearly all of it.
pub(super) fn add_small_thing(view: &mut View, material: &Material, random: &mut Random) {
    let Some((middle, foot)) = view.place_on_road(random) else { return };
    let height = ((foot - view.horizon()).min(0.55 * HEIGHT) * log_uniform(random, 0.07..0.8)).max(LEAST_HEIGHT);
    let foot = sunk(foot, height, random);
    let ((outline, half_width), across) = (Outline::random(random), height * view.stretch);
    let road = view.colour_around(middle, foot);
    let mut skin = Skin::random(road, height, material, random);
    // At night a large pale blur ahead is the headlights' pool. What is pale and slim is nearly always a dash.
    if random.random_bool(PALE_SHARE) && half_width > SLIM_HALF_WIDTH && view.ambient_light() >= 1.0 {
        let level = (road.mean() + 5.0) * log_uniform(random, 1.15..2.6) / skin.light;
        (skin.colour, skin.piece) = (tint(random, 0.06) * level, None);
    }
    // A cone has the outline of a dash straight ahead, and often nearly the colour of a yellow one.
    if matches!(outline, Outline::Block { taper: ..0.6, .. }) && random.random_bool(0.6) {
        skin.colour = Colour::new(1.0, random.random_range(0.2..0.65), random.random_range(0.03..0.25)) * 240.0;
        (skin.second, skin.piece) = (Colour::repeat(235.0), None);
        skin.stripes = (Point::new(0.0, random.random_range(0.0..3.0)), random.random_range(0.1..0.4));
    }
    let reach = (1.3 * half_width + 0.2) * across;
    if random.random_bool(0.6) {
        let (gains, aside) = (
            shade(random.random_range(0.35..0.85)),
            if random.random() { random.random_range(-1.2..1.2) } else { 0.0f32 },
        );
        let (centre, wide, deep) = (
            middle + aside * across,
            (half_width + aside.abs()) * across * 1.1,
            0.7 + height * random.random_range(0.04..0.18),
        );
        view.retouch(centre - wide..centre + wide, foot - deep..foot + deep, |x, y, colour, label| {
            let share = ramp(0.8 - Point::new((x - centre) / wide, (y - foot) / deep).norm(), 0.4);
            Some((colour.lerp(&colour.component_mul(&gains), share), label))
        });
    }
    view.emphasise(middle - reach..middle + reach, foot - 1.1 * height..foot + 0.1 * height, THING_EMPHASIS);
    let edge = random.random_range(1.0..2.0);
    view.retouch(middle - reach..middle + reach, foot - 1.3 * height..foot + 0.1 * height, |x, y, behind, _| {
        let point = Point::new((x - middle) / across, (foot - y) / height);
        let depth = outline.depth(half_width, point) * height;
        (depth > -MARGIN).then(|| (behind.lerp(&skin.at(point), ramp(depth, edge)), SMALL_THING))
    });
}

/// Stands a wall, a door or a barrier across the way, at any distance down to where it fills the picture.
pub(super) fn add_wall(view: &mut View, material: &Material, random: &mut Random) {
    let horizon = view.horizon().max(0.0);
    let foot = horizon + (HEIGHT - horizon + 8.0) * random.random_range(0.15..1.6);
    let height = (foot - horizon) * log_uniform(random, 0.6..4.0);
    let (middle, half_width) =
        (WIDTH * random.random_range(0.3..0.7), (foot - horizon) * log_uniform(random, 1.0..6.0));
    let mut skin = Skin::random(view.colour_around(WIDTH / 2.0, foot.min(0.8 * HEIGHT)), HEIGHT, material, random);
    // Most walls are plain and of no colour, as the road is, and many have courses or slats.
    if random.random_bool(0.65) {
        (skin.colour, skin.piece) = (tint(random, 0.05) * random.random_range(70.0..210.0), None);
    }
    if random.random_bool(0.3) {
        let count = log_uniform(random, 3.0..25.0);
        let direction = if random.random_bool(0.7) { Point::new(0.0, count) } else { Point::new(count, 0.0) };
        (skin.second, skin.stripes) =
            (skin.colour * log_uniform(random, 0.45..1.2), (direction, random.random_range(0.04..0.25)));
    }
    (skin.mottle, skin.shading) = (0.005 + 0.2 * random.random::<f32>().powi(2), skin.shading * 0.4);
    let slope = if random.random() { random.random_range(-0.12..0.12) } else { 0.0 };
    view.emphasise(middle - half_width..middle + half_width, (foot - height).max(horizon)..HEIGHT, WALL_EMPHASIS);
    view.cover(middle - half_width..middle + half_width, foot - height..foot + 20.0, NOT_ROAD, |x, y| {
        let up = foot + slope * (x - middle) - y;
        (up > -0.5).then(|| (skin.at(Point::new(x - middle, up) / HEIGHT), ramp(up, 1.0)))
    });
}
