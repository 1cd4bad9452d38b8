//! The shadows that a street's things cast on the ground, drawn once onto a map.

use rand::RngExt;

use super::Random;
use crate::scene::noise::layered;
use crate::scene::{Rgb, Shape, Thing, ramp};

const CELL_M: f32 = 0.1;
/// The map's first corner and its cells, along the street and across it.
const CORNER_M: [f32; 2] = [-2.0, -20.0];
const CELLS: [usize; 2] = [560, 400];
/// The ground is dark for this far around what stands close over it.
const CONTACT_M: f32 = 0.35;

pub(super) struct Shadows {
    /// For each cell, the share of the sun that is hidden, and of the sky.
    hidden: Vec<[f32; 2]>,
    /// How far a shadow reaches for each metre of height, along and across.
    reach: [f32; 2],
    /// The share of red, green and blue that the sun gives.
    sunlight: Rgb,
    softness: f32,
}

impl Shadows {
    pub fn new(random: &mut Random, things: &[Thing]) -> Self {
        let (bearing, length): (f32, f32) = (random.random_range(0.0..6.3), random.random_range(0.3..2.5));
        let strength: f32 = if random.random_bool(0.6) { random.random_range(0.25..0.78) } else { 0.0 };
        let blueness = random.random_range(0.0..0.2);
        let mut shadows = Self {
            hidden: vec![[0.0; 2]; CELLS[0] * CELLS[1]],
            reach: [length * bearing.cos(), length * bearing.sin()],
            sunlight: [1.0, 1.0 - 0.4 * blueness, 1.0 - blueness].map(|share| share * strength),
            softness: random.random_range(0.3..1.0),
        };
        things.iter().for_each(|thing| shadows.cast(thing));
        // Cables, gantries and bridges are out of sight, but their shadows are not.
        while random.random_bool(0.35) {
            let (along_m, slope) = (random.random_range(2.0..20.0), random.random_range(-1.0..1.0f32).powi(3));
            let half_m = 0.04 + 3.0 * random.random::<f32>().powi(6);
            shadows.hide([[along_m - 24.0, along_m + 24.0], [-20.0, 20.0]], |along, across| {
                [ramp(half_m - (along - along_m - slope * across).abs(), CELL_M), 0.0]
            });
        }
        shadows
    }

    /// Within these bounds along and across, hides what `share` says of each place.
    fn hide(&mut self, bounds_m: [[f32; 2]; 2], share: impl Fn(f32, f32) -> [f32; 2]) {
        let [[first_row, end_row], [first, end]] = [0, 1]
            .map(|axis| bounds_m[axis].map(|end_m| (((end_m - CORNER_M[axis]) / CELL_M) as usize).min(CELLS[axis])));
        for (row, column) in (first_row..end_row).flat_map(|row| (first..end).map(move |column| (row, column))) {
            let new = share(CORNER_M[0] + row as f32 * CELL_M, CORNER_M[1] + column as f32 * CELL_M);
            let cell = &mut self.hidden[row * CELLS[1] + column];
            *cell = [cell[0].max(new[0]), cell[1].max(new[1])];
        }
    }

    fn cast(&mut self, thing: &Thing) {
        let half_m = [(thing.length_m() / 2.0).max(0.15), thing.width_m / 2.0];
        let (middle_m, tip_m) =
            ([thing.along_m + thing.length_m() / 2.0, thing.across_m], self.reach.map(|reach| reach * thing.height_m));
        if thing.shape == Shape::Tree {
            let (crown_m, radius_m) = ([0, 1].map(|axis| middle_m[axis] + 0.62 * tip_m[axis]), 0.65 * thing.width_m);
            return self.hide(crown_m.map(|middle| [middle - radius_m, middle + radius_m]), |along, across| {
                let depth = 1.0 - (along - crown_m[0]).hypot(across - crown_m[1]) / radius_m;
                [
                    ramp(
                        2.0 * depth.min(0.4) - 0.6 + 0.5 * layered(1.3 * across + 40.0, 1.3 * along + 20.0, 3, 0.1),
                        0.4,
                    ),
                    0.0,
                ]
            });
        }
        let bounds_m = [0, 1].map(|axis| {
            let beyond_m = half_m[axis] + CONTACT_M;
            [middle_m[axis] + tip_m[axis].min(0.0) - beyond_m, middle_m[axis] + tip_m[axis].max(0.0) + beyond_m]
        });
        let contact = if matches!(thing.shape, Shape::Van | Shape::Car) { 0.75 } else { 0.25 };
        self.hide(bounds_m, |along, across| {
            // The shares of the thing's height between which the way to the sun lies within it.
            let (mut low, mut high, mut away_m) = (0.0f32, 1.0f32, f32::MIN);
            for (axis, place) in [along - middle_m[0], across - middle_m[1]].into_iter().enumerate() {
                let [first, second] = [place - half_m[axis], place + half_m[axis]].map(|end_m| end_m / tip_m[axis]);
                (low, high) = (low.max(first.min(second)), high.min(first.max(second)));
                away_m = away_m.max(place.abs() - half_m[axis]);
            }
            [f32::from(low <= high), contact * ramp(-away_m, 2.0 * CONTACT_M)]
        });
    }

    /// The ground's colour in the light that reaches it.
    pub fn light(&self, colour: Rgb, along: f32, across: f32) -> Rgb {
        let place = [along, across];
        let [row, column] =
            [0, 1].map(|axis| ((place[axis] - CORNER_M[axis]) / CELL_M).clamp(0.0, CELLS[axis] as f32 - 1.01));
        let first = row as usize * CELLS[1] + column as usize;
        let between = |from: f32, to: f32, share: f32| from + (to - from) * share;
        let [sun, sky] = [0, 1].map(|source| {
            let [near, far] = [first, first + CELLS[1]]
                .map(|at| between(self.hidden[at][source], self.hidden[at + 1][source], column.fract()));
            between(near, far, row.fract())
        });
        let sun = ramp(sun - 0.5, self.softness);
        [0, 1, 2].map(|channel| colour[channel] * (1.0 - sun * self.sunlight[channel]) * (1.0 - sky))
    }
}
