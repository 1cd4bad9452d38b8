//! The colour of the road and what lies beside it.

use super::noise::{layered, noise};
use super::{Rgb, Scene, lit, mix, ramp};

const PAINT: Rgb = [222.0, 222.0, 214.0];
const LANE_M: f32 = 3.3;
const NARROWEST_LANE_M: f32 = 1.5;
const KERB_M: f32 = 0.16;

/// A kind of ground.
#[derive(Clone, Copy, Debug)]
pub struct Surface {
    /// The main colour.
    pub colour: Rgb,
    /// The colour of blotches, and of the ridges between ruts.
    pub blotch: Rgb,
    /// The contrast of the grain.
    pub grain: f32,
    /// The size of the coarsest grain.
    pub grain_m: f32,
    /// The contrast of wheel tracks.
    pub ruts: f32,
    /// Whether lines are painted on it.
    pub painted: bool,
}

/// A point on the ground, and the size of a pixel there.
#[derive(Clone, Copy)]
pub(crate) struct Spot {
    pub along: f32,
    pub across: f32,
    pub half_width: f32,
    pub pixel_wide_m: f32,
    pub pixel_long_m: f32,
}

impl Surface {
    fn colour_at(&self, spot: Spot, offset: f32) -> Rgb {
        let (x, y, pixel) = (spot.across + offset, spot.along, (spot.pixel_wide_m * spot.pixel_long_m).sqrt());
        let mut blotches = 0.4 + 0.4 * layered(x / 2.5, y / 5.0, 2, pixel / 3.0);
        let mut light = 1.0 + self.grain * layered(x / self.grain_m, y / self.grain_m, 3, pixel / self.grain_m);
        if self.ruts > 0.0 {
            let tracks = noise(x * 1.6, y / 25.0) + 0.6 * noise(x * 6.0, y / 7.0) * ramp(0.2 - spot.pixel_wide_m, 0.2);
            blotches += 3.0 * self.ruts * tracks;
            light -= self.ruts * tracks;
        }
        lit(mix(self.colour, self.blotch, blotches.clamp(0.0, 1.0)), light)
    }
}

impl Scene {
    /// The colour of the ground at `spot`, and whether it is road.
    pub(super) fn ground_at(&self, spot: Spot) -> (Rgb, bool) {
        let Spot { along, across, half_width, pixel_wide_m, pixel_long_m } = spot;
        let offset = self.texture_offset;
        let wander =
            if self.ragged_m > 0.0 { layered(across + offset, along / 2.0, 3, pixel_long_m / 3.0) } else { 0.0 };
        let outside = across.abs() - half_width + self.ragged_m * wander;
        let softness = 1.5 * pixel_wide_m + 0.8 * self.ragged_m;

        let beside = ramp(outside, softness);
        let mut colour = if beside < 1.0 { self.road_at(spot) } else { [0.0; 3] };
        if beside > 0.0 {
            colour = mix(colour, self.roadside_at(spot, outside, softness), beside);
        }
        // Trees stand in groups, and their crowns let some light through.
        let reach = 1.6 * noise(along / 17.0, offset) + 0.13 * (8.0 - (across.abs() - 8.0).abs()) - 0.9;
        if self.shade > 0.0 && reach > -1.0 {
            let crown = reach + 0.5 * layered(across / 2.0 + offset, along / 2.0, 3, pixel_long_m / 3.0);
            let shadow = self.shade * ramp(crown, 0.25);
            colour = [colour[0] * (1.0 - shadow), colour[1] * (1.0 - 0.96 * shadow), colour[2] * (1.0 - 0.87 * shadow)];
        }
        (colour, outside < 0.0)
    }

    fn road_at(&self, spot: Spot) -> Rgb {
        let seam = spot.along + 0.5 * noise(spot.across, 3.0);
        let surface = self.change.as_ref().filter(|(range, _)| range.contains(&seam)).map_or(&self.road, |c| &c.1);
        let colour = surface.colour_at(spot, self.texture_offset);
        if !surface.painted {
            return colour;
        }
        let line =
            |from_middle: f32| ramp(0.06 - from_middle.abs(), spot.pixel_wide_m) * (0.12 / spot.pixel_wide_m).min(1.0);
        let dash = ramp(1.5 - (spot.along.rem_euclid(9.0) - 4.5).abs(), spot.pixel_long_m);
        let mut paint = dash * line(spot.across) + line(spot.across.abs() - spot.half_width + 0.3);
        // A wide road has more lanes, and some of their lines are unbroken.
        let lane = (spot.across / LANE_M).round();
        if lane != 0.0 && self.half_width_m > lane.abs() * LANE_M + NARROWEST_LANE_M {
            let is_unbroken = noise(7.0 * lane, self.texture_offset) > 0.0;
            paint += line(spot.across - lane * LANE_M) * if is_unbroken { 1.0 } else { dash };
        }
        mix(colour, PAINT, 0.85 * paint.min(1.0))
    }

    fn roadside_at(&self, spot: Spot, outside: f32, softness: f32) -> Rgb {
        let (width, shoulder) = &self.shoulder;
        let beyond = if *width > 0.0 { ramp(outside - width, softness) } else { 1.0 };
        let mut colour = if beyond < 1.0 { shoulder.colour_at(spot, self.texture_offset + 9.0) } else { [0.0; 3] };
        if self.ragged_m == 0.0 && *width > 0.0 {
            let (face, top) = (ramp(KERB_M - outside, softness), ramp(2.0 * KERB_M - outside, softness));
            colour = lit(colour, 1.0 + 0.2 * top - 0.55 * face);
        }
        if beyond > 0.0 {
            colour = mix(colour, self.verge.colour_at(spot, self.texture_offset + 20.0), beyond);
        }
        colour
    }
}
