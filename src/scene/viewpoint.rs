//! Where a picture is taken from.

use std::f32::consts::{PI, TAU};

use super::ground::Spot;
use super::{Rgb, Scene, Thing};

/// A point of the ground as a [`Scene`] knows it.
#[derive(Clone, Copy)]
pub(crate) struct RoadPlace {
    pub along: f32,
    /// From the centre line, right positive.
    pub across: f32,
    pub half_width: f32,
}

/// Joins the camera's level axes, forward and right from its foot, to a scene's ground and things.
pub(crate) trait Viewpoint {
    /// For the line across the view that is `forward_m` ahead, the place that is so far to the right.
    fn ground_line(&self, forward_m: f32) -> impl Fn(f32) -> RoadPlace;
    /// How far forward and right the middle of a thing is, `back_m` behind its nearest face.
    fn locate(&self, thing: &Thing, back_m: f32) -> [f32; 2];
    /// To the right of the road's start, in radians.
    fn heading(&self) -> f32;
    /// The metres in one unit of a [`RoadPlace`].
    fn scale(&self) -> f32 {
        1.0
    }
    /// The ground's colour with whatever lies or falls on it that the scene does not know of.
    fn finish_ground(&self, colour: Rgb, _spot: Spot, _is_road: bool) -> Rgb {
        colour
    }
}

/// On the scene's own line, so far along it. Bends are drawn as shear, which holds for gentle ones.
pub(super) struct OnRails<'a>(pub &'a Scene, pub f32);

impl OnRails<'_> {
    fn centre_m(&self, along_m: f32) -> f32 {
        self.0.bend_m * (TAU * along_m / self.0.bend_length_m).sin()
    }

    fn path_m(&self, along_m: f32) -> f32 {
        let swerve = |middle: f32| 1.0 + (((along_m - middle) / 35.0).clamp(-1.0, 1.0) * PI).cos();
        self.centre_m(along_m) + self.0.lane_m * (1.0 - self.0.swerve_at_m.map_or(0.0, swerve))
    }

    /// How far right of the camera's axis the centre line lies, `forward_m` ahead.
    fn centre_line(&self, forward_m: f32) -> f32 {
        self.centre_m(self.1 + forward_m) - self.path_m(self.1) - self.heading() * forward_m
    }
}

impl Viewpoint for OnRails<'_> {
    fn ground_line(&self, forward_m: f32) -> impl Fn(f32) -> RoadPlace {
        let (along, centre_line, half_width) = (self.1 + forward_m, self.centre_line(forward_m), self.0.half_width_m);
        move |right_m| RoadPlace { along, across: right_m - centre_line, half_width }
    }

    fn locate(&self, thing: &Thing, back_m: f32) -> [f32; 2] {
        let forward_m = thing.along_m - self.1 + back_m;
        [forward_m, self.centre_line(forward_m) + thing.across_m]
    }

    fn heading(&self) -> f32 {
        self.path_m(self.1 + 1.0) - self.path_m(self.1)
    }
}
