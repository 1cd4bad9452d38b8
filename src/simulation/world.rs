//! A seeded road with all that stands on it or crosses it. It runs along x, and y is to the right, in metres.

use nalgebra::{Isometry2, Point2};
use rand::{RngExt, SeedableRng};

use super::Random;
use super::course::Course;
use super::platform::Platform;
use crate::frame::{FrameBuffer, GreyImage, PixelFormat, Size};
use crate::scene::viewpoint::{RoadPlace, Viewpoint};
use crate::scene::{Rgb, Scene, SceneCamera, Shape, Surface, Thing};

/// In the world's units: how long a road is at least, how far a scene's plants reach, and how far things are drawn.
const LENGTH: f32 = 900.0;
const PLANTED_LENGTH: f32 = 480.0;
const SIGHT: f32 = 130.0;
/// At dusk, what is left of red, green and blue, and the sensor's noise in levels.
const DUSK: Rgb = [0.42, 0.38, 0.42];
const DUSK_NOISE: f32 = 5.0;

/// A shoulder with no kerb is no wider than this, as it is hard to say whether it is road.
const WIDEST_SHOULDER: f32 = 0.5;
/// Road and verge differ by this much in log(R/G) or log(B/G).
const LEAST_HUE_STEP: f32 = 0.15;
/// A pavement is this many times as bright as the road, or as dark.
const LEAST_PAVEMENT_STEP: f32 = 1.2;

/// Someone who crosses the road when the vehicle comes near.
pub(super) struct Walker {
    pub thing: Thing,
    pub speed_mps: f32,
    /// The y at which it has crossed.
    pub goal_m: f32,
    /// It sets off when the vehicle is this near.
    pub notice_m: f32,
}

pub(super) struct World {
    scene: Scene,
    course: Course,
    /// The metres in one unit of the scene and the course, which are a car's.
    scale: f32,
    /// In the order of x, which is their `along_m`; their `across_m` is y.
    scenery: Vec<Thing>,
    pub parked: Vec<Thing>,
    pub walkers: Vec<Walker>,
    is_dusk: bool,
    /// The y at which the vehicle starts.
    pub start_m: f32,
}

impl World {
    pub fn new(platform: Platform, seed: u64) -> Self {
        let random = &mut Random::seed_from_u64(seed);
        let (scale, half_width) = (platform.world_scale(), random.random_range(3.2..4.4));
        let mut scene =
            std::iter::repeat_with(|| Scene::random(random.random())).find(has_plain_edges).expect("endless");
        if scene.ragged_m > 0.0 {
            scene.shoulder.0 = scene.shoulder.0.min(WIDEST_SHOULDER);
        }
        scene.change =
            scene.change.map(|(stretch, surface)| (150.0 + stretch.start..150.0 + 2.0 * stretch.end, surface));
        let is_dusk = random.random_bool(0.2);
        if is_dusk {
            scene.shade = 0.0;
        }
        let mut world = Self {
            scene,
            course: Course::new(half_width),
            scale,
            scenery: Vec::new(),
            parked: Vec::new(),
            walkers: Vec::new(),
            is_dusk,
            start_m: scale * half_width * if random.random() { 0.48 } else { -0.48 },
        };
        world.course.add_straight(35);
        // Each kind of stretch comes once in any six.
        while world.course.end() < LENGTH {
            let mut kinds = [0, 1, 2, 3, 4, 5];
            rand::seq::SliceRandom::shuffle(&mut kinds[..], random);
            for kind in kinds {
                match kind {
                    0 => world.course.add_fork(random),
                    1 => world.course.add_narrowing(random.random_range(1.9..2.5), random),
                    2 => world.add_parked(platform, half_width, random),
                    3 => world.add_walker(platform, half_width, random),
                    _ => world.course.add_bend(random),
                }
                world.course.add_straight(random.random_range(5..25));
            }
        }
        world.course.add_straight(30);
        world.plant(half_width);
        world
    }

    /// The x at which the road ends.
    pub fn end_m(&self) -> f32 {
        self.scale * self.course.end()
    }

    /// The x at which another surface begins, and ends.
    pub fn seams_m(&self) -> impl Iterator<Item = f32> {
        self.scene.change.iter().flat_map(|(stretch, _)| [stretch.start, stretch.end].map(|x| self.scale * x))
    }

    /// The y of a point that is `across` the road in the world's units.
    fn y_m(&self, along: f32, across: f32) -> f32 {
        self.scale * self.course.y_of(along, across)
    }

    fn add_parked(&mut self, platform: Platform, half_width: f32, random: &mut Random) {
        let (along, colour) = (self.course.end() + 25.0, paint(random));
        self.course.add_straight(55);
        // Mostly in the vehicle's way.
        let side = if random.random_bool(0.75) { self.start_m.signum() } else { -self.start_m.signum() };
        let mut thing = Thing::van(self.scale * along, 0.0, colour);
        if platform == Platform::Rover || random.random_bool(0.35) {
            let width_m = self.scale * random.random_range(0.7..1.4);
            thing = Thing { shape: Shape::Crate, width_m, height_m: width_m * random.random_range(0.6..1.2), ..thing };
        }
        let across = side * (half_width - thing.width_m / self.scale / 2.0 - random.random_range(0.1..0.6));
        self.parked.push(Thing { across_m: self.y_m(along, across), ..thing });
    }

    fn add_walker(&mut self, platform: Platform, half_width: f32, random: &mut Random) {
        let (along, side) = (self.course.end() + 30.0, if random.random() { 1.0 } else { -1.0 });
        self.course.add_straight(45);
        let [from_m, goal_m] = [side, -side].map(|side| self.y_m(along, side * (half_width + 1.5)));
        let thing = Thing {
            shape: Shape::Person,
            width_m: 0.5,
            height_m: random.random_range(1.2..1.85),
            ..Thing::van(self.scale * along, from_m, paint(random))
        };
        let speed_mps = random.random_range(0.9..1.7) * if platform == Platform::Rover { 0.4 } else { 1.0 };
        self.walkers.push(Walker { thing, speed_mps, goal_m, notice_m: self.scale * random.random_range(25.0..55.0) });
    }

    /// Repeats the scene's plants and houses along the road, as far from its edge as they were.
    fn plant(&mut self, half_width: f32) {
        let beside = self
            .scene
            .things
            .iter()
            .filter(|thing| thing.shape != Shape::Van && (thing.shape != Shape::Building || self.scale == 1.0));
        let repeats =
            (0..=((self.course.end() + SIGHT) / PLANTED_LENGTH) as u8).map(|repeat| f32::from(repeat) * PLANTED_LENGTH);
        let planted = |(thing, from): (&Thing, f32)| {
            let (along, side) = (thing.along_m + from, thing.across_m.signum());
            let gap = thing.across_m.abs() - self.scene.half_width_m;
            let across_m = self.y_m(along, side * (half_width + gap + thing.length_m() / 8.0));
            Thing {
                along_m: self.scale * along,
                across_m,
                width_m: self.scale * thing.width_m,
                height_m: self.scale * thing.height_m,
                ..*thing
            }
        };
        self.scenery = repeats.flat_map(|from| beside.clone().map(move |thing| (thing, from))).map(planted).collect();
        self.scenery.sort_by(|a, b| a.along_m.total_cmp(&b.along_m));
    }

    /// How far a point is off the road; negative on it.
    pub fn outside_m(&self, point: Point2<f32>) -> f32 {
        let place = self.course.place(point.x / self.scale, point.y / self.scale);
        self.scale * (place.across.abs() - place.half_width)
    }

    pub fn right_of_middle_m(&self, point: Point2<f32>) -> f32 {
        let along = point.x / self.scale;
        point.y - self.y_m(along, 1.0).midpoint(self.y_m(along, -1.0))
    }

    /// The pose at `x_m` on the line that the vehicle started on.
    pub fn pose_at(&self, x_m: f32) -> Isometry2<f32> {
        let along = x_m / self.scale;
        let room = (self.course.place(along, 0.0).half_width - 1.8).max(0.01);
        let y_m = self.y_m(along, (self.start_m / self.scale).clamp(-room, room));
        Isometry2::new([x_m, y_m].into(), self.course.slope_at(along).atan())
    }

    /// The middle of a thing, `back_m` behind its nearest face. Things are lined up with the road.
    pub fn middle_of(&self, thing: &Thing, back_m: f32) -> Point2<f32> {
        let slope = if back_m > 0.0 { self.course.slope_at(thing.along_m / self.scale) } else { 0.0 };
        Point2::new(thing.along_m, thing.across_m) + nalgebra::Vector2::new(1.0, slope).normalize() * back_m
    }

    /// What stands on the road, or is crossing it.
    pub fn obstacles(&self) -> impl Iterator<Item = &Thing> {
        self.parked.iter().chain(self.walkers.iter().map(|walker| &walker.thing))
    }

    /// `foot` is the pose of the point under the camera.
    pub fn render(
        &self,
        foot: Isometry2<f32>,
        camera: SceneCamera,
        size: Size,
        picture: &mut FrameBuffer,
        labels: &mut GreyImage,
    ) {
        let span_m = foot.translation.x - 12.0 * self.scale..foot.translation.x + SIGHT * self.scale;
        let things: Vec<_> = self
            .scenery
            .iter()
            .chain(self.obstacles())
            .filter(|thing| span_m.contains(&thing.along_m))
            .copied()
            .collect();
        self.scene.render_from(&Standpoint { world: self, foot }, camera, &things, size, picture, labels);
        if self.is_dusk {
            let random = &mut Random::seed_from_u64(picture.stamp.0.cast_unsigned());
            for pixel in picture.reshape(PixelFormat::Rgb, size).as_chunks_mut::<3>().0 {
                let noise = DUSK_NOISE * (random.random::<f32>() - 0.5);
                *pixel = [0, 1, 2].map(|channel| (f32::from(pixel[channel]) * DUSK[channel] + noise) as u8);
            }
        }
    }
}

fn has_plain_edges(scene: &Scene) -> bool {
    let hue = |surface: &Surface| {
        let [red, green, blue] = [0, 1, 2].map(|channel| 0.6 * surface.colour[channel] + 0.4 * surface.blotch[channel]);
        Point2::new(red / green, blue / green).map(f32::ln)
    };
    let mut roads = std::iter::once(&scene.road).chain(scene.change.as_ref().map(|(_, surface)| surface));
    let is_unlike_pavement =
        |road: &Surface| (road.colour[1] / scene.shoulder.1.colour[1]).ln().abs() > LEAST_PAVEMENT_STEP.ln();
    roads.all(|road| {
        (hue(road) - hue(&scene.verge)).norm() > LEAST_HUE_STEP && (scene.ragged_m > 0.0 || is_unlike_pavement(road))
    })
}

fn paint(random: &mut Random) -> Rgb {
    let (grey, share) = (random.random_range(30.0..235.0), random.random::<f32>());
    [(); 3].map(|()| grey + share * (random.random_range(20.0..220.0) - grey))
}

struct Standpoint<'a> {
    world: &'a World,
    foot: Isometry2<f32>,
}

impl Viewpoint for Standpoint<'_> {
    fn ground_line(&self, forward_m: f32) -> impl Fn(f32) -> RoadPlace {
        let units_per_m = self.world.scale.recip();
        move |right_m| {
            let point = self.foot * Point2::new(forward_m, right_m) * units_per_m;
            self.world.course.place(point.x, point.y)
        }
    }

    fn locate(&self, thing: &Thing, back_m: f32) -> [f32; 2] {
        self.foot.inverse_transform_point(&self.world.middle_of(thing, back_m)).into()
    }

    fn heading(&self) -> f32 {
        self.foot.rotation.angle()
    }

    fn scale(&self) -> f32 {
        self.world.scale
    }
}
