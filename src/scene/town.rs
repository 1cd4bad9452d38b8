//! Random streets with traffic. They stand in for real ones where a fit has none.

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus as Random};

use super::{Rgb, Scene, SceneCamera, Shape, Surface, Thing, lit, mix};

/// A grey from `levels`, with each channel off by up to `spread`.
fn tinted(random: &mut Random, levels: std::ops::Range<f32>, spread: f32) -> Rgb {
    let (level, warmth) = (random.random_range(levels), spread * random.random_range(-1.0..1.0));
    [1.0 + warmth, 1.0 + 0.3 * spread * random.random_range(-1.0..1.0), 1.0 - warmth].map(|gain| gain * level)
}

fn paving(random: &mut Random, colour: Rgb) -> Surface {
    Surface {
        colour,
        blotch: lit(
            mix(colour, [150.0, 132.0, 112.0], random.random::<f32>().powi(3)),
            random.random_range(0.55..1.45),
        ),
        grain: 0.01 + 0.2 * random.random::<f32>().powi(3),
        grain_m: random.random_range(0.05..0.6),
        ruts: 0.14 * random.random::<f32>().powi(2),
        painted: false,
    }
}

impl Scene {
    /// A street of its own for each seed, seen from a car's height.
    pub fn town(seed: u64) -> Self {
        let random = &mut Random::seed_from_u64(seed);
        let (country, half_width_m) =
            (Self::random(random.random::<u64>() | 1), 2.3 + 11.0 * random.random::<f32>().powi(2));
        let (asphalt, has_kerb) = (tinted(random, 45.0..175.0, 0.14), random.random_bool(0.65));
        let beside = match has_kerb && random.random() {
            true => lit(mix(asphalt, tinted(random, 80.0..170.0, 0.2), 0.4), random.random_range(0.9..1.4)),
            false => mix(tinted(random, 70.0..190.0, 0.1), [170.0, 128.0, 96.0], random.random()),
        };
        let (shoulder_m, yard) = (random.random_range(0.4..4.0), tinted(random, 60.0..180.0, 0.25));
        let mut scene = Self {
            camera: SceneCamera {
                height_m: random.random_range(1.1..2.0),
                pitch_deg: random.random_range(-6.0..13.0),
                field_of_view_deg: random.random_range(45.0..100.0),
            },
            half_width_m,
            bend_m: country.bend_m * random.random_range(0.0..2.0),
            ragged_m: if has_kerb { 0.0 } else { random.random_range(0.03..0.4) },
            road: Surface { painted: random.random_bool(0.6), ..paving(random, asphalt) },
            change: random.random_bool(0.25).then(|| {
                let (from_m, repair) = (random.random_range(3.0..14.0), lit(asphalt, random.random_range(0.55..1.6)));
                (from_m..from_m + random.random_range(1.0..30.0), paving(random, repair))
            }),
            shoulder: (shoulder_m, paving(random, beside)),
            verge: if random.random() { country.verge } else { paving(random, yard) },
            things: Vec::new(),
            lane_m: (half_width_m - 1.1) * random.random_range(-1.0..1.0),
            ..country
        };
        let (leaves, gap_m) =
            (lit([62.0, 84.0, 50.0], random.random_range(0.4..1.4)), shoulder_m + random.random_range(0.0..3.0));
        for _ in 0..random.random_range(0..6) {
            let wall = tinted(random, 35.0..215.0, 0.25);
            scene.plant(random, Shape::Building, 45, gap_m..gap_m + 2.0, wall);
        }
        let [trees, bushes] = [(); 2].map(|()| (500.0 * random.random::<f32>().powi(2)) as usize);
        scene.plant(random, Shape::Tree, trees, shoulder_m / 2.0..gap_m + 8.0, leaves);
        scene.plant(random, Shape::Bush, bushes, shoulder_m..gap_m + 4.0, leaves);
        scene.add_traffic(random);
        scene
    }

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

    /// Parked rows, vehicles on their way, people and posts.
    fn add_traffic(&mut self, random: &mut Random) {
        let vehicle = |random: &mut Random, along_m: f32, across_m: f32| {
            let paint = if random.random_bool(0.7) {
                tinted(random, 20.0..235.0, 0.05)
            } else {
                [(); 3].map(|()| random.random_range(15.0..210.0))
            };
            let size = random.random::<f32>().powi(4);
            Thing {
                width_m: 1.55 + size,
                height_m: random.random_range(1.3..1.8) + 1.8 * size,
                ..Thing::van(along_m, across_m, paint)
            }
        };
        for side in [-1.0, 1.0] {
            let (across_m, taken) =
                (side * (self.half_width_m - random.random_range(-0.5..1.1)), random.random_range(-0.8..1.0));
            for place in (0..16u8).filter(|_| (across_m - self.lane_m).abs() > 1.9) {
                if random.random::<f32>() < taken {
                    self.things.push(vehicle(random, 5.8 * f32::from(place), across_m));
                }
            }
        }
        for _ in 0..(14.0 * random.random::<f32>().powi(2)) as usize {
            let (along_m, across_m) =
                (4.0 + 60.0 * random.random::<f32>().powi(2), self.half_width_m * random.random_range(-0.9..0.9));
            self.things.push(vehicle(random, along_m, across_m));
        }
        for _ in 0..random.random_range(0..24) {
            let (along_m, side) = (random.random_range(4.0..60.0), if random.random() { 1.0 } else { -1.0 });
            let out_m = if random.random_bool(0.4) {
                -self.half_width_m * random.random::<f32>()
            } else {
                self.shoulder.0 * random.random::<f32>()
            };
            let (shape, width_m, height_m) = match random.random_range(0..3) {
                0 if out_m > 0.0 => (Shape::Crate, random.random_range(0.08..0.3), random.random_range(0.8..6.0)),
                _ => (Shape::Person, random.random_range(0.45..0.75), random.random_range(1.4..1.9)),
            };
            let (across_m, colour) = (side * (self.half_width_m + out_m), tinted(random, 15.0..200.0, 0.5));
            self.things.push(Thing { shape, along_m, across_m, width_m, height_m, colour });
        }
    }
}
