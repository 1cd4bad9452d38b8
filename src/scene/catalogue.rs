//! Ready-made scenes: the demo, and random ones.

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus as Random};

use super::{Rgb, Scene, SceneCamera, Shape, Surface, Thing, lit, mix};

impl Surface {
    /// Grey, with painted lines.
    pub const ASPHALT: Self = Self {
        colour: [112.0, 113.0, 118.0],
        blotch: [98.0, 99.0, 103.0],
        grain: 0.05,
        grain_m: 0.2,
        ruts: 0.025,
        painted: true,
    };
    /// Pale and rutted.
    pub const GRAVEL: Self = Self {
        colour: [180.0, 158.0, 126.0],
        blotch: [156.0, 136.0, 108.0],
        grain: 0.1,
        grain_m: 0.22,
        ruts: 0.07,
        painted: false,
    };
    /// Green and rough.
    pub const GRASS: Self = Self {
        colour: [78.0, 116.0, 50.0],
        blotch: [130.0, 138.0, 70.0],
        grain: 0.2,
        grain_m: 0.5,
        ruts: 0.0,
        painted: false,
    };
}

const LEAVES: Rgb = [62.0, 100.0, 48.0];

impl Scene {
    /// The speed of the demo drive.
    pub const DEMO_SPEED_MPS: f32 = 12.0;

    /// A country road that bends, passes under trees, meets a parked van at 95 m and is gravel from 150 to 215 m.
    pub fn demo() -> Self {
        let mut scene = Self {
            camera: SceneCamera { height_m: 1.5, pitch_deg: 5.0, field_of_view_deg: 70.0 },
            bend_m: 5.0,
            bend_length_m: 240.0,
            half_width_m: 3.4,
            ragged_m: 0.07,
            road: Surface::ASPHALT,
            change: Some((150.0..215.0, Surface::GRAVEL)),
            shoulder: (0.35, Surface { colour: [126.0, 118.0, 84.0], ..Surface::GRASS }),
            verge: Surface::GRASS,
            shade: 0.4,
            sky: [104.0, 156.0, 226.0],
            hills: [58.0, 88.0, 66.0],
            things: vec![Thing::van(95.0, 2.0, [226.0, 228.0, 232.0])],
            lane_m: 1.6,
            swerve_at_m: Some(100.0),
            texture_offset: 11.0,
        };
        let mut random = Random::seed_from_u64(7);
        scene.plant(&mut random, Shape::Tree, 150, 2.5..16.0, LEAVES);
        scene.plant(&mut random, Shape::Bush, 150, 1.0..9.0, LEAVES);
        scene
    }

    /// A street, a country road or a trail, different for each seed. Things stand along its first 480 m.
    pub fn random(seed: u64) -> Self {
        let random = &mut Random::seed_from_u64(seed);
        let (is_street, is_trail) = (seed.is_multiple_of(4), seed % 4 >= 2);
        let half_width_m = if is_trail {
            1.1 + 9.0 * random.random::<f32>().powi(4) + random.random_range(0.0..1.5)
        } else {
            random.random_range(2.2..6.0)
        };
        let earth = [Surface::GRAVEL.colour, [112.0, 92.0, 74.0], [150.0, 146.0, 140.0], [150.0, 104.0, 76.0]];
        let earth = mix(earth[random.random_range(0..4)], earth[random.random_range(0..4)], random.random());
        let plants = mix(LEAVES, [112.0, 96.0, 72.0], random.random_range(0.0..1.1));
        let road = match is_trail {
            true => Surface {
                colour: earth,
                blotch: mix(earth, plants, random.random()),
                grain: random.random_range(0.06..0.28),
                ..Surface::GRAVEL
            },
            false => Surface { painted: random.random_bool(0.6), ..Surface::ASPHALT },
        };
        let road = vary(road, random);
        // Off the road the ground may have nearly the road's colour, and only its roughness tells it apart.
        let rough = Surface {
            colour: mix(plants, road.colour, random.random_range(0.0..0.8)),
            blotch: plants,
            ..Surface::GRASS
        };
        let rough = Surface { grain: rough.grain.max(road.grain) * 1.15, ..rough };
        // Beside a made road it may be as smooth as the road, and only its colour does.
        let dry = mix([196.0, 168.0, 122.0], Surface::GRASS.blotch, random.random_range(0.0..1.0));
        let smooth = Surface { colour: dry, blotch: lit(dry, 0.85), ..Surface::GRAVEL };
        let verge = if !is_trail && random.random() { smooth } else { rough };
        let paving =
            Surface { painted: false, ruts: 0.0, grain_m: 0.5, ..if is_street { road } else { Surface::GRAVEL } };
        let field_of_view_deg: f32 = random.random_range(50.0..105.0);
        let mut scene = Self {
            camera: SceneCamera {
                height_m: random.random_range(0.8..2.4),
                pitch_deg: if seed % 7 == 6 {
                    random.random_range(25.0..50.0)
                } else {
                    field_of_view_deg * random.random_range(-0.08..0.24)
                },
                field_of_view_deg,
            },
            bend_m: random.random_range(-9.0..9.0),
            bend_length_m: random.random_range(if is_trail { 110.0..300.0 } else { 200.0..500.0 }),
            half_width_m,
            ragged_m: if is_street { 0.0 } else { random.random_range(0.04..if is_trail { 0.5 } else { 0.2 }) },
            road,
            change: random.random_bool(0.3).then(|| {
                let other = if random.random() { Surface::ASPHALT } else { Surface::GRAVEL };
                (random.random_range(3.0..25.0)..random.random_range(30.0..200.0), vary(other, random))
            }),
            shoulder: (if is_trail { 0.0 } else { random.random_range(0.3..2.5) }, vary(paving, random)),
            verge: vary(verge, random),
            shade: if random.random() { random.random_range(0.2..0.7) } else { 0.0 },
            sky: mix([104.0, 156.0, 226.0], [236.0, 238.0, 242.0], random.random()),
            hills: lit(plants, random.random_range(0.5..1.1)),
            things: Vec::new(),
            lane_m: half_width_m * random.random_range(-0.5..0.5),
            swerve_at_m: None,
            texture_offset: random.random_range(0.0..100.0),
        };
        let (trees, bushes) = (random.random_range(10..700), random.random_range(0..if is_trail { 2500 } else { 400 }));
        let (clear, reach) = (scene.shoulder.0, random.random_range(3.0..20.0));
        scene.plant(random, Shape::Tree, trees, clear + 1.5..clear + 4.0 + reach, plants);
        scene.plant(random, Shape::Bush, bushes, clear..clear + reach, plants);
        if is_street {
            scene.plant(random, Shape::Building, 90, clear..clear + 3.0, [170.0, 150.0, 136.0]);
        }
        for _ in 0..if is_trail { 0 } else { random.random_range(0..5) } {
            let paint = mix(
                [random.random_range(30.0..240.0); 3],
                [(); 3].map(|()| random.random_range(20.0..220.0)),
                random.random::<f32>().powi(3),
            );
            let van = Thing::van(random.random_range(4.0..45.0), half_width_m * random.random_range(-0.9..0.9), paint);
            scene.things.push(Thing { height_m: random.random_range(1.3..2.8), ..van });
        }
        scene
    }

    /// Scatters things on both sides, `gap_m` from the road's edge.
    pub(super) fn plant(
        &mut self,
        random: &mut Random,
        shape: Shape,
        count: usize,
        gap_m: std::ops::Range<f32>,
        colour: Rgb,
    ) {
        for _ in 0..count {
            let (width_m, height_m) = match shape {
                Shape::Tree => (random.random_range(3.5..7.0), random.random_range(5.5..11.0)),
                Shape::Building => (random.random_range(5.0..9.0), random.random_range(1.5..11.0)),
                _ => (random.random_range(1.0..3.2), random.random_range(0.5..1.9)),
            };
            let foot_m = if shape == Shape::Tree { 0.0 } else { width_m / 2.0 };
            let across_m = self.half_width_m + foot_m + random.random_range(gap_m.clone());
            let light = random.random_range(0.7..1.25);
            self.things.push(Thing {
                shape,
                along_m: random.random_range(0.0..480.0),
                across_m: if random.random() { across_m } else { -across_m },
                width_m,
                height_m,
                colour: colour.map(|channel| channel * light * random.random_range(0.93..1.07)),
            });
        }
    }
}

fn vary(surface: Surface, random: &mut Random) -> Surface {
    let light = random.random_range(0.7..1.35);
    let tint = [(); 3].map(|()| light * random.random_range(0.97..1.03));
    let tinted = |colour: Rgb| [0, 1, 2].map(|channel| colour[channel] * tint[channel]);
    Surface {
        colour: tinted(surface.colour),
        blotch: tinted(surface.blotch),
        grain: surface.grain * random.random_range(0.6..2.0),
        grain_m: surface.grain_m * random.random_range(0.5..1.5),
        ruts: surface.ruts * random.random_range(0.3..2.5),
        painted: surface.painted,
    }
}
