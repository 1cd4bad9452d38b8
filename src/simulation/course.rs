//! The shape of a simulated road. It runs along x, and y is to the right; lengths are in the world's units.

use rand::RngExt;

use super::Random;
use crate::scene::viewpoint::RoadPlace;

/// The road begins this far before the start.
const RUN_UP: usize = 30;
/// No stretch leads further from x than this slope.
const MOST_SLOPE: f32 = 0.55;

/// The road at one x.
#[derive(Clone, Copy, Default)]
struct Section {
    middle: f32,
    /// At a fork, each branch's centre line is this far from the middle.
    split: f32,
    half_width: f32,
    /// The cosine of the angle between the road and x.
    squareness: f32,
}

/// A section for each unit of x. The road ends after the last.
pub(super) struct Course {
    sections: Vec<Section>,
    half_width: f32,
    slope: f32,
}

/// From 0 to 1 over `ramp` and back, within `length`.
fn swell(at: usize, length: usize, ramp: usize) -> f32 {
    let share = (at.min(length - at) as f32 / ramp as f32).min(1.0);
    share * share * (3.0 - 2.0 * share)
}

impl Course {
    pub fn new(half_width: f32) -> Self {
        let mut course = Self {
            sections: vec![Section { half_width, squareness: 1.0, ..Section::default() }],
            half_width,
            slope: 0.0,
        };
        course.add_straight(RUN_UP - 1);
        course
    }

    /// The x at which the road ends.
    pub fn end(&self) -> f32 {
        (self.sections.len() - RUN_UP) as f32
    }

    fn add(&mut self, length: usize, mut shape: impl FnMut(usize, &mut f32, &mut Section)) {
        for at in 0..length {
            let mut section = Section { half_width: self.half_width, ..Section::default() };
            shape(at, &mut self.slope, &mut section);
            let middle = self.sections[self.sections.len() - 1].middle + self.slope;
            self.sections.push(Section { middle, squareness: self.slope.hypot(1.0).recip(), ..section });
        }
    }

    pub fn add_straight(&mut self, length: usize) {
        self.add(length, |_, _, _| {});
    }

    pub fn add_bend(&mut self, random: &mut Random) {
        let turn = random.random_range(0.3..0.8f32).copysign(random.random_range(-0.3..0.3) - self.slope);
        let (from, to) = (self.slope, (self.slope + turn).clamp(-MOST_SLOPE, MOST_SLOPE));
        let length = (1.5 * (to - from).abs() * random.random_range(30.0..110.0)) as usize + 1;
        self.add(length, |at, slope, _| *slope = from + (to - from) * swell(at + 1, 2 * length, length));
    }

    pub fn add_narrowing(&mut self, least_half_width: f32, random: &mut Random) {
        let length = random.random_range(55..90);
        self.add(length, |at, _, section| {
            section.half_width += (least_half_width - section.half_width) * swell(at, length, 22)
        });
    }

    /// The branches meet again beyond an island.
    pub fn add_fork(&mut self, random: &mut Random) {
        let (length, split) = (random.random_range(130..170), self.half_width + random.random_range(2.5..5.0));
        self.add(length, |at, _, section| section.split = split * swell(at, length, 55));
    }

    fn section(&self, x: f32) -> Section {
        let place = (x + RUN_UP as f32).clamp(0.0, self.sections.len() as f32 - 1.001);
        let ([from, to], share) =
            ([0, 1].map(|next| self.sections[place as usize + next]), place - (place as usize) as f32);
        let between = |from: f32, to: f32| from + (to - from) * share;
        Section {
            middle: between(from.middle, to.middle),
            split: between(from.split, to.split),
            half_width: between(from.half_width, to.half_width),
            squareness: between(from.squareness, to.squareness),
        }
    }

    pub fn place(&self, x: f32, y: f32) -> RoadPlace {
        let Section { middle, split, half_width, squareness } = self.section(x);
        let across = (y - middle) * squareness;
        // Past its end the road has no width, and less than none, so that its shoulder ends too.
        let half_width = half_width.min(6.0 * (self.end() - x));
        RoadPlace { along: x, across: across - split.copysign(across), half_width }
    }

    /// The y that is `across` from the centre line, of the outer branch at a fork.
    pub fn y_of(&self, x: f32, across: f32) -> f32 {
        let section = self.section(x);
        section.middle + (across + section.split.copysign(across)) / section.squareness
    }

    pub fn slope_at(&self, x: f32) -> f32 {
        self.section(x + 0.5).middle - self.section(x - 0.5).middle
    }
}
