//! Random streets with junctions, paint, shadows and traffic. Their labels are exact, where real ones are not.

mod markings;
mod plan;
mod shadows;
mod traffic;

use nalgebra::{Rotation2, Vector2};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus as Random};

use super::ground::Spot;
use super::noise::layered;
use super::viewpoint::{RoadPlace, Viewpoint};
use super::{Rgb, Scene, SceneCamera, Surface, Thing, lit, mix, ramp};
use crate::frame::{FrameBuffer, GreyImage, Size};
use markings::{Marking, random_markings};
use plan::Plan;
use shadows::Shadows;

/// A bend is drawn as shear, and straightens after this many metres.
const BEND_M: f32 = 45.0;

/// A grey from `levels`, with each channel off by up to `spread`.
fn tinted(random: &mut Random, levels: std::ops::Range<f32>, spread: f32) -> Rgb {
    let (level, warmth) = (random.random_range(levels), spread * random.random_range(-1.0..1.0));
    [1.0 + warmth, 1.0 + 0.3 * spread * random.random_range(-1.0..1.0), 1.0 - warmth].map(|gain| gain * level)
}

fn paving(random: &mut Random, colour: Rgb) -> Surface {
    // Far fewer real roads show a texture than have one.
    let (dusty, contrast) =
        (mix(colour, [150.0, 132.0, 112.0], random.random::<f32>().powi(3)), random.random::<f32>());
    Surface {
        colour,
        blotch: mix(colour, lit(dusty, random.random_range(0.55..1.45)), contrast),
        grain: 0.003 + 0.2 * contrast * random.random::<f32>().powi(3),
        grain_m: random.random_range(0.05..0.6),
        ruts: 0.16 * contrast * random.random::<f32>().powi(2),
        painted: false,
    }
}

/// One view of a street.
pub(crate) struct Town {
    scene: Scene,
    plan: Plan,
    markings: Vec<Marking>,
    shadows: Shadows,
    /// What gathers along the road's edge, and how far in it reaches.
    dust: (Rgb, f32),
    curvature_per_m: f32,
    heading: Rotation2<f32>,
}

impl Town {
    /// A street of its own for each seed, mostly seen from a car's height.
    pub fn new(seed: u64) -> Self {
        let random = &mut Random::seed_from_u64(seed);
        let mut scene = bare_street(random);
        let plan = Plan::random(random, scene.half_width_m, scene.lane_m);
        traffic::add_roadside(&mut scene, &plan, random);
        traffic::add_traffic(&mut scene, random);
        let dust = mix(scene.shoulder.1.colour, lit(scene.road.colour, random.random_range(0.6..1.7)), random.random());
        Self {
            markings: random_markings(random, scene.half_width_m, scene.lane_m),
            shadows: Shadows::new(random, &scene.things),
            dust: (dust, if !scene.road.painted && random.random() { random.random_range(0.3..3.5) } else { 0.0 }),
            curvature_per_m: 0.04 * random.random_range(-1.0..1.0) * random.random::<f32>(),
            heading: Rotation2::new(0.45 * random.random_range(-1.0..1.0f32).powi(5)),
            scene,
            plan,
        }
    }

    /// Draws it as RGB, with its labels.
    pub fn render(&self, size: Size, picture: &mut FrameBuffer, labels: &mut GreyImage) {
        self.scene.render_from(self, self.scene.camera, &self.scene.things, size, picture, labels);
    }

    /// How far right of the camera's foot the centre line lies.
    fn centre_line_m(&self, along_m: f32) -> f32 {
        let bent_m = along_m.clamp(0.0, BEND_M);
        self.curvature_per_m * bent_m * (along_m - bent_m / 2.0) - self.scene.lane_m
    }
}

impl Viewpoint for Town {
    fn ground_line(&self, forward_m: f32) -> impl Fn(f32) -> RoadPlace {
        move |right_m| {
            let [along, right_m] = (self.heading * Vector2::new(forward_m, right_m)).into();
            let across = right_m - self.centre_line_m(along);
            RoadPlace { along, across, half_width: across.abs() - self.plan.outside_m(along, across) }
        }
    }

    fn locate(&self, thing: &Thing, back_m: f32) -> [f32; 2] {
        let along_m = thing.along_m + back_m;
        (self.heading.inverse() * Vector2::new(along_m, self.centre_line_m(along_m) + thing.across_m)).into()
    }

    fn heading(&self) -> f32 {
        0.0
    }

    fn finish_ground(&self, mut colour: Rgb, spot: Spot, is_road: bool) -> Rgb {
        let (dust, reach_m) = self.dust;
        if is_road && reach_m > 0.0 {
            let drift = 0.35 * layered(spot.across + 50.0, spot.along / 6.0, 3, spot.pixel_wide_m);
            colour = mix(colour, dust, 0.65 * ramp((spot.across.abs() - spot.half_width) / reach_m + 0.6 + drift, 1.0));
        }
        let marked = self.markings.iter().fold(colour, |colour, marking| marking.lay_over(colour, spot, is_road));
        self.shadows.light(marked, spot.along, spot.across)
    }
}

fn bare_street(random: &mut Random) -> Scene {
    let (country, half_width_m) =
        (Scene::random(random.random::<u64>() | 1), 2.3 + 11.0 * random.random::<f32>().powi(2));
    let (asphalt, has_kerb) = (tinted(random, 45.0..175.0, 0.14), random.random_bool(0.55));
    let beside = match (has_kerb, random.random_range(0..4)) {
        (true, 0 | 1) => lit(mix(asphalt, tinted(random, 80.0..170.0, 0.2), 0.4), random.random_range(0.9..1.4)),
        (_, 2) => country.verge.colour,
        _ => mix(tinted(random, 70.0..190.0, 0.1), [170.0, 128.0, 96.0], random.random()),
    };
    let (beside, yard) = (paving(random, beside), tinted(random, 60.0..180.0, 0.25));
    let grain = beside.grain + if has_kerb { 0.0 } else { random.random_range(0.02..0.12) };
    Scene {
        camera: SceneCamera {
            height_m: if random.random_bool(0.1) {
                random.random_range(0.5..1.1)
            } else {
                random.random_range(1.1..2.0)
            },
            pitch_deg: random.random_range(-7.0..13.0),
            field_of_view_deg: random.random_range(45.0..105.0),
        },
        half_width_m,
        ragged_m: if has_kerb { 0.0 } else { random.random_range(0.03..0.4) },
        road: Surface { painted: random.random_bool(if has_kerb { 0.25 } else { 0.6 }), ..paving(random, asphalt) },
        change: random.random_bool(0.2).then(|| {
            let (from_m, repair) = (random.random_range(3.0..14.0), lit(asphalt, random.random_range(0.55..1.6)));
            (from_m..from_m + random.random_range(1.0..30.0), paving(random, repair))
        }),
        shoulder: (random.random_range(0.4..4.0), Surface { grain, ..beside }),
        verge: if random.random() { country.verge } else { paving(random, yard) },
        shade: 0.0,
        things: Vec::new(),
        lane_m: (half_width_m - 1.1) * random.random_range(-1.0..1.0),
        ..country
    }
}

impl Scene {
    /// Gives a rendered picture the contrast and the cast of real cameras, whose roads are often dark and blue.
    pub(crate) fn grade(seed: u64, rgb: &mut [u8]) {
        let random = &mut Random::seed_from_u64(!seed);
        let (power, gain) = (0.8 + 1.9 * random.random::<f32>().powi(2), random.random_range(0.6..1.5));
        let (coldness, greenness) = (random.random_range(-0.12..0.26), random.random_range(-0.04..0.08));
        // The cast is strongest in the shadows, which the sky alone lights.
        let curves = [-coldness, greenness, coldness].map(|cast: f32| -> [u8; 256] {
            std::array::from_fn(|level| {
                let level = level as f32 / 255.0;
                (255.0 * gain * level.powf(power) * (1.0 + cast * (1.3 - level)) + 4.0) as u8
            })
        });
        rgb.iter_mut().zip(curves.iter().cycle()).for_each(|(level, curve)| *level = curve[usize::from(*level)]);
    }
}
