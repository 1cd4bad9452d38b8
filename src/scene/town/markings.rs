//! All that lies flat on a street: paint, repairs, covers and joints.

use std::f32::consts::FRAC_PI_2;

use rand::RngExt;

use super::{Random, tinted};
use crate::scene::ground::Spot;
use crate::scene::noise::noise;
use crate::scene::{Rgb, mix, ramp};

#[derive(Clone, Copy)]
enum Pattern {
    Solid,
    Round,
    /// `turn` is the angle from the street's line to theirs, in radians. A lattice has their mirror image too.
    Stripes {
        turn: f32,
        period_m: f32,
        width_m: f32,
        is_lattice: bool,
    },
    /// Letters and arrows of no alphabet, drawn long as they are on roads.
    Lettering,
}

/// What a marking does to the colour beneath it.
#[derive(Clone, Copy)]
enum Finish {
    /// The share of it that has worn away follows.
    Paint(Rgb, f32),
    Gain(f32),
}

/// A pattern within a rectangle of the street.
pub(super) struct Marking {
    middle_m: [f32; 2],
    half_size_m: [f32; 2],
    pattern: Pattern,
    finish: Finish,
    is_beside_road: bool,
}

fn stripes(turn: f32, period_m: f32, width_m: f32) -> Pattern {
    Pattern::Stripes { turn, period_m, width_m, is_lattice: false }
}

impl Marking {
    /// Places and sizes are along the street, then across it.
    fn new(middle_m: [f32; 2], half_size_m: [f32; 2], pattern: Pattern, finish: Finish) -> Self {
        Self { middle_m, half_size_m, pattern, finish, is_beside_road: false }
    }

    /// The share of the pixel at `spot` that it covers.
    fn share(&self, spot: Spot) -> f32 {
        let [along, across] = [spot.along - self.middle_m[0], spot.across - self.middle_m[1]];
        let within = |away: f32, half: f32, pixel: f32| ramp(half - away.abs(), pixel) * (2.0 * half / pixel).min(1.0);
        let [half_length, half_width] = self.half_size_m;
        let share = within(along, half_length, spot.pixel_long_m) * within(across, half_width, spot.pixel_wide_m);
        if share == 0.0 {
            return 0.0;
        }
        let of_stripes = |turn: f32, period_m: f32, width_m: f32| {
            let (sin, cos) = turn.sin_cos();
            let pixel = sin.abs() * spot.pixel_long_m + cos.abs() * spot.pixel_wide_m;
            let sharp =
                within((across * cos + along * sin).rem_euclid(period_m) - period_m / 2.0, width_m / 2.0, pixel);
            sharp + (width_m / period_m - sharp) * (2.0 * pixel / period_m - 0.5).clamp(0.0, 1.0)
        };
        share
            * match self.pattern {
                Pattern::Solid => 1.0,
                Pattern::Round => ramp(1.0 - (along / half_length).hypot(across / half_width), 0.2),
                Pattern::Stripes { turn, period_m, width_m, is_lattice } => {
                    let mirrored = if is_lattice { of_stripes(turn - FRAC_PI_2, period_m, width_m) } else { 0.0 };
                    of_stripes(turn, period_m, width_m).max(mirrored)
                }
                Pattern::Lettering => ramp(noise(5.0 * spot.across + 60.0, 0.9 * spot.along) - 0.1, 0.3),
            }
    }

    pub fn lay_over(&self, colour: Rgb, spot: Spot, is_road: bool) -> Rgb {
        let share = if is_road == self.is_beside_road { 0.0 } else { self.share(spot) };
        match self.finish {
            _ if share == 0.0 => colour,
            Finish::Gain(gain) => colour.map(|channel| channel * (1.0 + (gain - 1.0) * share)),
            Finish::Paint(paint, wear) => {
                let worn = wear * (1.0 + noise(7.0 * spot.across + 90.0, 2.5 * spot.along + 9.0));
                mix(colour, paint, share * (1.0 - worn).max(0.0))
            }
        }
    }
}

/// Those of one street, the lowest first. Most lie near the camera's line, `lane_m` from the middle.
pub(super) fn random_markings(random: &mut Random, half_width_m: f32, lane_m: f32) -> Vec<Marking> {
    let mut markings = Vec::new();
    for is_beside_road in [false, true] {
        if random.random_bool(if is_beside_road { 0.5 } else { 0.12 }) {
            let (period_m, width_m) = (random.random_range(0.4..3.5), random.random_range(0.02..0.07));
            let joints = Pattern::Stripes { turn: 0.0, period_m, width_m, is_lattice: true };
            let slabs = Marking::new([0.0; 2], [200.0; 2], joints, Finish::Gain(random.random_range(0.4..0.85)));
            markings.push(Marking { is_beside_road, ..slabs });
        }
    }
    let near = |random: &mut Random| {
        [2.0 + 28.0 * random.random::<f32>().powi(2), lane_m + 6.0 * random.random_range(-1.0..1.0f32).powi(3)]
    };
    markings.extend((0..random.random_range(0..7)).map(|_| repair(near(random), random)));
    if random.random_bool(0.25) {
        return markings;
    }
    let (lane_width_m, first_m): (f32, f32) = (random.random_range(2.6..4.0), random.random());
    for lane in 0..(2.0 * half_width_m / lane_width_m) as u8 + 1 {
        if random.random_bool(0.7) {
            add_line(&mut markings, (f32::from(lane) + first_m) * lane_width_m - half_width_m, random);
        }
    }
    markings.extend((0..random.random_range(0..4)).map(|_| sign(near(random), random)));
    markings
}

fn paint(random: &mut Random) -> Finish {
    let level = random.random_range(170.0..250.0);
    let yellow = [level, level * random.random_range(0.75..0.92), level * random.random_range(0.3..0.65)];
    Finish::Paint(if random.random_bool(0.25) { yellow } else { [level; 3] }, 0.6 * random.random::<f32>().powi(2))
}

/// A patch, a strip of other asphalt, a drain cover, a stain or a sealed crack.
fn repair(middle_m: [f32; 2], random: &mut Random) -> Marking {
    let size_m: f32 = random.random_range(0.15..0.6);
    // A small pale patch would look just as a box does, and doubt is never road.
    let (half_size_m, pattern, log_gains) = match random.random_range(0..5) {
        0 => ([size_m; 2], Pattern::Round, -0.6..0.0f32),
        1 => (
            [size_m * random.random_range(1.0..8.0), size_m * random.random_range(1.0..4.0)],
            Pattern::Solid,
            -0.35..0.0,
        ),
        2 => ([100.0, random.random_range(0.3..2.5)], Pattern::Solid, -0.3..0.25),
        3 => ([random.random_range(2.0..40.0), 0.08 * size_m], Pattern::Solid, -0.7..0.4),
        _ => ([0.3 * size_m, random.random_range(1.0..20.0)], Pattern::Solid, -0.7..0.4),
    };
    Marking::new(middle_m, half_size_m, pattern, Finish::Gain(random.random_range(log_gains).exp()))
}

/// Unbroken, dashed or of studs, and now and then double.
fn add_line(markings: &mut Vec<Marking>, across_m: f32, random: &mut Random) {
    let (finish, half_width_m, period_m) =
        (paint(random), random.random_range(0.04..0.11), random.random_range(1.0..13.0));
    let pattern = match random.random_range(0..10) {
        0..4 => Pattern::Solid,
        4 => stripes(FRAC_PI_2, 0.4 * period_m, 0.25),
        _ => stripes(FRAC_PI_2, period_m, period_m * random.random_range(0.15..0.7)),
    };
    for place in [0.0, 3.5].into_iter().take(1 + usize::from(random.random_bool(0.2))) {
        let middle_m = [period_m * period_m, across_m + place * half_width_m];
        markings.push(Marking::new(middle_m, [400.0, half_width_m], pattern, finish));
    }
}

/// A crossing, a stop line, hatching, a box junction, lettering or a coloured lane.
fn sign(middle_m: [f32; 2], random: &mut Random) -> Marking {
    let (period_m, width_m): (f32, f32) = (random.random_range(0.6..1.5), random.random_range(0.1..0.35));
    let (wide_m, long_m) = (random.random_range(2.0..14.0), random.random_range(2.0..12.0));
    let (half_size_m, pattern) = match random.random_range(0..10) {
        0..3 => (
            [random.random_range(1.0..2.5), wide_m],
            stripes(random.random_range(-0.15..0.15), period_m, period_m / 2.0),
        ),
        3 => ([width_m, wide_m], Pattern::Solid),
        4 => ([width_m, wide_m], stripes(0.0, period_m, 0.6 * period_m)),
        5 => ([long_m, 0.2 * wide_m], stripes(random.random_range(-1.1..1.1), 2.0 * period_m, 2.0 * width_m)),
        6 => (
            [long_m, wide_m],
            Pattern::Stripes { turn: 0.8, period_m: 2.0 * period_m, width_m: width_m / 2.0, is_lattice: true },
        ),
        7 | 8 => ([random.random_range(0.8..2.5), random.random_range(0.2..1.3)], Pattern::Lettering),
        _ => {
            let colour = tinted(random, 80.0..150.0, 0.3);
            return Marking::new(middle_m, [3.0 * long_m, 0.2 * wide_m], Pattern::Solid, Finish::Paint(colour, 0.3));
        }
    };
    Marking::new(middle_m, half_size_m, pattern, paint(random))
}
