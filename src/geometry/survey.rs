//! Reads the ground outputs off a mask, through tables that are built once for each size of frame.

use std::ops::Range;

use nalgebra::{Point2, Vector2};

use super::corridor::{Clearance, Corridor};
use super::ground::{Cell, Ground, Ray, Reach};
use super::rig::Rig;
use super::view::View;
use crate::frame::{GreyImage, Raster};
use crate::{Error, Result};

const BEARING_STEP_DEG: f64 = 1.0;
const WIDEST_BEARING_DEG: f64 = 90.0;
/// Each step along a ray is this share of the range.
const STEP_SHARE: f64 = 0.02;
/// Ground is resolved as long as one row of the mask's own resolution spans no more than this share of the range.
const RESOLVED_SHARE: f64 = 0.15;
/// What is not road is taken to lie on the ground for this far, and this share of the range, beyond an edge.
const EDGE_DEPTH: (f64, f32) = (2.0, 0.1);
/// The usual patch, in multiples of the nearest range in view.
const PATCH_RANGE: [f64; 2] = [1.25, 1.85];

/// A point of the ground that is in view.
#[derive(Clone, Copy)]
struct Sample {
    pixel: u32,
    range_m: f32,
}

struct GridSample {
    sample: Sample,
    cell: u32,
    ray: u32,
}

pub(crate) struct Survey {
    rig: Rig,
    pub view: View,
    /// The ranges from the camera's foot between which the ground is in view and resolved.
    near_m: f64,
    far_m: f64,
    /// Where each ray's samples lie, nearest first.
    rays: Vec<Range<usize>>,
    ray_samples: Vec<Sample>,
    grid_samples: Vec<GridSample>,
    blank: Ground,
    /// For each ray, the ranges at which what is not road is not drivable, rather than hidden.
    edges_m: Vec<f32>,
}

fn pixel_index(view: &View, ground: &Point2<f64>) -> Option<usize> {
    view.pixel_of(ground)
        .map(|pixel| (pixel.y + 0.5) as usize * view.camera().size().width() + (pixel.x + 0.5) as usize)
}

fn ranges(near_m: f64, far_m: f64) -> impl Iterator<Item = f64> {
    std::iter::successors(Some(near_m), |range_m| Some(range_m * (1.0 + STEP_SHARE)))
        .take_while(move |&range_m| range_m <= far_m)
}

impl Survey {
    /// `resolved_rows` is the vertical resolution of whatever makes the masks.
    pub fn new(rig: &Rig, raster: Raster, resolved_rows: usize) -> Result<Self> {
        let (view, grid) = (rig.view(raster)?, &rig.ground);
        let row_angle = (raster.size.height() as f64 / resolved_rows as f64).max(1.0) / view.camera().matrix().m22;
        let far_m = grid.length_m.min(RESOLVED_SHARE * view.height_m() / row_angle);
        let sample = |offset: Vector2<f64>| {
            let pixel = pixel_index(&view, &(view.foot() + offset)).filter(|_| offset.norm() <= far_m)?;
            Some(Sample { pixel: pixel as u32, range_m: offset.norm() as f32 })
        };
        let closest_m = 0.1 * view.height_m();
        let Some(near_m) = ranges(closest_m, far_m / 2.0).find(|&range_m| sample(Vector2::x() * range_m).is_some())
        else {
            return Err(Error::Usage(format!(
                "with this mount the camera sees no ground within {:.1} m ahead; check mount.pitch_deg and ground.length_m",
                far_m / 2.0
            )));
        };

        let (mut rays, mut ray_samples, mut blank_rays) = (Vec::new(), Vec::<Sample>::new(), Vec::new());
        let steps = (WIDEST_BEARING_DEG / BEARING_STEP_DEG) as i32;
        for bearing in (-steps..=steps).map(|step| (f64::from(step) * BEARING_STEP_DEG).to_radians()) {
            let (start, direction) = (ray_samples.len(), Vector2::new(bearing.cos(), bearing.sin()));
            let samples = ranges(closest_m, far_m).map(|range_m| sample(direction * range_m));
            ray_samples.extend(samples.skip_while(Option::is_none).map_while(|sample| sample));
            rays.push(start..ray_samples.len());
            blank_rays.push(Ray { bearing_rad: bearing as f32, ..Ray::default() });
        }

        let grid_size = [grid.length_m, grid.width_m].map(|side_m| (side_m / grid.cell_m).round() as usize);
        let corner_m = Point2::new(view.foot().x, -grid.cell_m * grid_size[1] as f64 / 2.0);
        let grid_sample = |cell: usize| {
            let place = Vector2::new((cell % grid_size[0]) as f64 + 0.5, (cell / grid_size[0]) as f64 + 0.5);
            let offset = corner_m + place * grid.cell_m - view.foot();
            let ray = (offset.y.atan2(offset.x).to_degrees() / BEARING_STEP_DEG).round() as i32 + steps;
            Some(GridSample { sample: sample(offset)?, cell: cell as u32, ray: ray as u32 })
        };
        let cells = vec![Cell::Unknown; grid_size[0] * grid_size[1]];
        let corridor = Corridor { curvature_per_m: 0.0, width_m: rig.vehicle.width_m, front_m: rig.front_m() };
        let clearance = Clearance { corridor, ..Clearance::default() };
        Ok(Self {
            grid_samples: (0..cells.len()).filter_map(grid_sample).collect(),
            edges_m: vec![0.0; rays.len()],
            blank: Ground {
                clearance,
                rays: blank_rays,
                foot_m: view.foot(),
                cells,
                grid_size,
                cell_m: grid.cell_m,
                corner_m,
            },
            rig: rig.clone(),
            view,
            near_m,
            far_m,
            rays,
            ray_samples,
        })
    }

    /// Whether a point of the ground is in the training patch.
    pub fn is_in_patch(&self, ground: &Point2<f64>) -> bool {
        let [near_m, far_m] = self
            .rig
            .ground
            .patch_range_m
            .unwrap_or(PATCH_RANGE.map(|times| times * self.near_m.max(self.view.height_m() / 2.0)));
        let width_m = self.rig.ground.patch_width_m.unwrap_or(self.rig.vehicle.width_m.min(self.view.height_m()));
        (near_m..far_m).contains(&(ground.x - self.view.foot().x)) && ground.y.abs() < width_m / 2.0
    }

    /// Writes outputs that know nothing.
    pub fn clear(&self, ground: &mut Ground) {
        ground.copy_from(&self.blank);
    }

    /// `is_hidden` says whether a pixel, by its index, shows the vehicle itself.
    pub fn measure(
        &mut self,
        mask: &GreyImage,
        is_hidden: impl Fn(usize) -> bool,
        curvature_per_m: f64,
        ground: &mut Ground,
    ) {
        self.clear(ground);
        let pixels = mask.pixels();
        let look = |pixel: usize| if pixels[pixel] != 0 { Some(true) } else { (!is_hidden(pixel)).then_some(false) };

        for ((ray, samples), edge_m) in ground.rays.iter_mut().zip(&self.rays).zip(&mut self.edges_m) {
            trace(ray, &self.ray_samples[samples.clone()], look);
            let depth_m = (EDGE_DEPTH.1 * ray.range_m).max((EDGE_DEPTH.0 * ground.cell_m) as f32);
            *edge_m = if matches!(ray.reach, Reach::Edge | Reach::NoRoad) { ray.range_m + depth_m } else { 0.0 };
        }
        for GridSample { sample, cell, ray } in &self.grid_samples {
            if pixels[sample.pixel as usize] != 0 {
                ground.cells[*cell as usize] = Cell::Drivable;
            } else if sample.range_m < self.edges_m[*ray as usize] && !is_hidden(sample.pixel as usize) {
                ground.cells[*cell as usize] = Cell::NotDrivable;
            }
        }

        if curvature_per_m.is_finite() {
            let corridor = Corridor { curvature_per_m, ..ground.clearance.corridor };
            let range_m = corridor.clear_range_m(&self.view.foot(), self.near_m, self.far_m, |point| {
                look(pixel_index(&self.view, point)?)
            });
            ground.clearance =
                Clearance { range_m, speed_limit_mps: self.rig.vehicle.speed_limit_mps(range_m), corridor };
        }
    }
}

/// Follows one ray to the end of its road.
fn trace(ray: &mut Ray, samples: &[Sample], look: impl Fn(usize) -> Option<bool>) {
    let seen = |sample: &Sample| look(sample.pixel as usize);
    let Some(first) = samples.iter().position(|sample| seen(sample).is_some()) else { return };
    let samples = &samples[first..];
    let road = samples.iter().take_while(|sample| seen(sample) == Some(true)).count();
    (ray.near_m, ray.range_m) = (samples[0].range_m, samples[road.saturating_sub(1)].range_m);
    ray.reach = match samples.get(road).and_then(seen) {
        _ if road == 0 => Reach::NoRoad,
        Some(_) => Reach::Edge,
        None => Reach::EndOfView,
    };
}
