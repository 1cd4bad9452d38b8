//! What stands on the ground. Each thing is drawn as upright cut-outs that face the camera.

use super::noise::{layered, noise};
use super::{Rgb, lit, mix};

const TYRE: Rgb = [24.0, 24.0, 26.0];

/// What a [`Thing`] looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A crown on a trunk.
    Tree,
    /// Foliage down to the ground.
    Bush,
    /// A house or a wall, 8 m long.
    Building,
    /// A van seen from behind, 4.5 m long.
    Van,
    /// Someone on foot, in a coat of the thing's colour.
    Person,
    /// A box that is as long as it is wide.
    Crate,
    /// A car seen from behind, 4.2 m long.
    Car,
    /// A jumble of parts, such as a motorbike, a cart or a stall.
    Clutter,
    /// A house with shop fronts, 8 m long.
    Shops,
    /// 8 m of concrete barrier, or of crash rail if it is under 0.25 m wide.
    Barrier,
}

impl Shape {
    /// Whether it is labelled as people and vehicles are.
    pub(super) fn is_obstacle(self) -> bool {
        matches!(self, Self::Van | Self::Person | Self::Crate | Self::Car | Self::Clutter)
    }
}

/// A value from -1 to 1 that is the same all over each unit square.
fn patchwork(x: f32, y: f32) -> f32 {
    noise(x.floor() + 64.0, y.floor() + 64.0)
}

/// Something that stands on the ground.
#[derive(Clone, Copy, Debug)]
pub struct Thing {
    /// What it is.
    pub shape: Shape,
    /// Its nearest face, along the road.
    pub along_m: f32,
    /// Its middle, across the road.
    pub across_m: f32,
    /// Its width.
    pub width_m: f32,
    /// Its height.
    pub height_m: f32,
    /// Its main colour.
    pub colour: Rgb,
}

impl Thing {
    /// A van of the usual size.
    pub fn van(along_m: f32, across_m: f32, colour: Rgb) -> Self {
        Self { shape: Shape::Van, along_m, across_m, width_m: 1.9, height_m: 2.1, colour }
    }

    pub(crate) fn length_m(&self) -> f32 {
        match self.shape {
            Shape::Tree | Shape::Bush | Shape::Person => 0.0,
            Shape::Crate | Shape::Clutter => self.width_m,
            Shape::Building | Shape::Shops | Shape::Barrier => 8.0,
            Shape::Car => 4.2,
            Shape::Van => 4.5,
        }
    }

    /// The colour `right` of its middle and `up` from the ground, on the cut-out `back` from its nearest face.
    pub(super) fn colour_at(&self, right: f32, up: f32, back: f32, pixel_m: f32) -> Option<Rgb> {
        let (x, y) = (2.0 * right / self.width_m, up / self.height_m);
        // Its width stands in for a seed.
        let (u, v) = (right + back + 91.0 * self.width_m, up);
        match self.shape {
            Shape::Tree => self.foliage(x * x + ((y - 0.62) / 0.38).powi(2), u, v, x - y, pixel_m).or_else(|| {
                let trunk = y < 0.5 && (right + 0.08 * noise(u / 9.0, v)).abs() < 0.022 * self.height_m;
                trunk.then(|| lit([66.0, 54.0, 42.0], 1.0 - 3.0 * x + 0.2 * noise(u * 14.0, v * 3.0)))
            }),
            Shape::Bush => self.foliage(x * x + ((y - 0.15) / 0.85).powi(2), u, v, x - y, pixel_m),
            Shape::Building => {
                let window = up.rem_euclid(2.8) > 1.3 && up.rem_euclid(2.8) < 2.4 && u.rem_euclid(2.3) < 0.9;
                let wall = lit(self.colour, if back > 0.0 { 0.75 } else { 1.0 } + 0.07 * layered(u, v, 3, pixel_m));
                Some(if window { [48.0, 56.0, 66.0] } else { wall })
            }
            Shape::Person => self.person(x.abs(), y),
            Shape::Crate => {
                let is_rim = back == 0.0 && (x.abs() > 0.85 || (y - 0.5).abs() > 0.42);
                let side = if back == 0.0 {
                    1.0
                } else if y > 0.95 {
                    1.15
                } else {
                    0.7
                };
                Some(lit(
                    self.colour,
                    side * if is_rim { 0.7 } else { 1.0 } + 0.06 * layered(4.0 * u, 9.0 * v, 2, 9.0 * pixel_m),
                ))
            }
            Shape::Car => self.car(x.abs(), y, back, [u, v]),
            Shape::Clutter => self.clutter(x, y, [u, v]),
            Shape::Shops => Some(self.shops(back, [u, v], pixel_m)),
            Shape::Barrier if self.width_m < 0.25 => {
                let rail = (y > 0.55).then(|| lit(self.colour, 0.85 + 0.25 * (30.0 * y).sin()));
                rail.or((back % 2.0 < 0.15).then(|| lit(self.colour, 0.5)))
            }
            Shape::Barrier => {
                let (stains, joint) =
                    (0.08 * layered(u / 2.0, 2.0 * v, 3, pixel_m), if back < 0.1 { 0.15 } else { 0.0 });
                Some(lit(self.colour, 0.8 + 0.2 * noise(91.0 * self.width_m, 3.0 * y) + stains - joint))
            }
            Shape::Van if back > 0.0 => self.van_side(x.abs(), y, back),
            Shape::Van => self.van_rear(x.abs(), y).map(|colour| lit(colour, 1.0 + 0.03 * layered(u, v, 3, pixel_m))),
        }
    }

    fn foliage(&self, radius_squared: f32, u: f32, v: f32, from_sun: f32, pixel_m: f32) -> Option<Rgb> {
        if radius_squared > 1.0 {
            return None;
        }
        let leaves = layered(u * 1.3, v * 1.3, 4, pixel_m * 1.3);
        let colour = mix(self.colour, [132.0, 128.0, 66.0], (0.15 + 0.25 * noise(v, u)).max(0.0));
        (radius_squared < 0.72 + 0.28 * leaves).then(|| lit(colour, (0.8 + 0.36 * leaves - 0.2 * from_sun).max(0.15)))
    }

    fn person(&self, x: f32, y: f32) -> Option<Rgb> {
        match () {
            () if y < 0.05 => (x < 0.8).then_some(TYRE),
            () if y < 0.47 => (x < 0.7 && x > 0.3 * (0.42 - y)).then_some(mix(TYRE, self.colour, 0.25)),
            () if y < 0.86 => (x < 1.0 - 9.0 * (y - 0.8).max(0.0)).then(|| lit(self.colour, 1.0 - 0.35 * x * x)),
            () => ((x / 0.4).hypot((y - 0.93) / 0.07) < 1.0).then_some(if y > 0.95 {
                TYRE
            } else {
                [190.0, 146.0, 120.0]
            }),
        }
    }

    fn car(&self, x: f32, y: f32, back: f32, [u, v]: [f32; 2]) -> Option<Rgb> {
        let trait_of = |which: f32| noise(910.0 * self.width_m, 7.0 * which);
        let (cabin, from_axle) = ((y - 0.58).max(0.0), (back - 0.8).abs().min((back - 3.3).abs()));
        let roof_ends = (1.4 + trait_of(1.0)) * cabin..if cabin > 0.0 { 3.2 - 2.0 * cabin } else { 5.0 };
        let gleam = mix(self.colour, [200.0, 210.0, 225.0], (0.5 * noise(1.3 * u, 5.0 * v) * y).max(0.0));
        let is_end = back < 0.15;
        match from_axle.hypot(v - 0.32) {
            ..0.18 if x > 0.97 => Some(lit([150.0; 3], 1.0 + 0.6 * trait_of(2.0))),
            ..0.33 if x > 0.72 => Some(TYRE),
            _ if v < 0.22 || !roof_ends.contains(&back) => None,
            _ if x > 1.0 - 0.55 * cabin - 0.25 * (0.4 - back).max(0.0) => None,
            _ if (0.63..0.93).contains(&y) && back % 1.1 < 1.0 => Some(mix(TYRE, gleam, 0.25 + 0.2 * trait_of(3.0))),
            _ if v < 0.4 + 0.15 * trait_of(4.0) => Some(mix(TYRE, self.colour, 0.3 + 0.3 * trait_of(5.0))),
            _ if is_end && x > 0.6 && (0.44..0.54).contains(&y) => {
                Some(if trait_of(6.0) > -0.2 { [170.0, 30.0, 28.0] } else { [230.0; 3] })
            }
            _ if is_end && x < 0.28 && (0.34..0.42).contains(&y) => Some([215.0, 210.0, 170.0]),
            _ => Some(lit(gleam, 0.55 + 0.6 * y + if is_end { 0.0 } else { 0.25 * trait_of(7.0) })),
        }
    }

    fn clutter(&self, x: f32, y: f32, [u, v]: [f32; 2]) -> Option<Rgb> {
        let is_solid = x.abs() < 0.2 + 1.6 * y * (1.0 - y) + 0.5 * noise(3.0 * u, 3.0 * v);
        let part = patchwork(3.0 * u + noise(u, 4.0 * v), 4.0 * v);
        is_solid.then(|| lit(if part > 0.0 { self.colour } else { [50.0; 3] }, 0.5 + y + 0.8 * part))
    }

    fn shops(&self, back: f32, [u, v]: [f32; 2], pixel_m: f32) -> Rgb {
        let (pitch_m, sign) = (1.0 + self.width_m % 0.2 * 12.0, patchwork(u / 2.7, v / 0.9));
        let wall = lit(self.colour, if back > 0.0 { 0.75 } else { 1.0 } + 0.12 * layered(u, v, 4, pixel_m));
        match () {
            () if v < 3.6 && sign > 0.65 => {
                [0.0, 1.0, 2.0].map(|channel| 130.0 + 110.0 * noise(99.0 * sign, channel * 0.6))
            }
            () if v < 2.7 && patchwork(u / 1.3, 9.0) > -0.1 => lit(wall, 0.35 + 0.3 * patchwork(2.0 * u, 1.5 * v)),
            () if v % 3.0 > 1.4 && u.rem_euclid(pitch_m) < 0.5 * pitch_m => {
                lit(wall, 0.6 + 0.7 * patchwork(u / pitch_m, v))
            }
            () => lit(wall, if v % 3.0 < 0.25 { 0.7 } else { 1.0 }),
        }
    }

    fn van_side(&self, x: f32, y: f32, back: f32) -> Option<Rgb> {
        match () {
            () if y < 0.16 => (x < 0.94).then_some(TYRE),
            () if x > 1.0 - 0.6 * (y - 0.6).max(0.0).powi(2) => None,
            () if back > 3.3 && (0.58..0.86).contains(&y) => Some([44.0, 54.0, 64.0]),
            () => Some(lit(self.colour, 0.62 + 0.16 * y)),
        }
    }

    fn van_rear(&self, x: f32, y: f32) -> Option<Rgb> {
        let within = |xs: std::ops::Range<f32>, ys: std::ops::Range<f32>| xs.contains(&x) && ys.contains(&y);
        match () {
            () if y < 0.15 => (x < 0.94).then_some(if x > 0.66 { TYRE } else { lit(TYRE, 1.9 - 7.0 * y) }),
            () if x > 1.0 - 0.6 * (y - 0.6).max(0.0).powi(2) - 30.0 * (y - 0.94).max(0.0).powi(2) => None,
            () if y < 0.24 => Some([58.0, 60.0, 64.0]),
            () if within(0.0..0.26, 0.27..0.33) => Some([226.0, 206.0, 84.0]),
            () if within(0.83..0.97, 0.32..0.52) => Some([178.0, 30.0, 28.0]),
            () if within(0.07..0.74, 0.6..0.87) => Some(lit([44.0, 54.0, 64.0], 0.2 + 1.2 * y)),
            () if x < 0.012 => Some(lit(self.colour, 0.5)),
            () => Some(lit(self.colour, 0.82 + 0.2 * y - 0.06 * x * x)),
        }
    }
}
