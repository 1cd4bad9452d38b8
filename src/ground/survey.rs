//! Reads the grid, the road's edge and the clear range off the map.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use nalgebra::{Point2, Vector2};

use super::map::Extent;
use super::verdicts::{Verdict, Verdicts};
use crate::geometry::{Cell, Corridor, Ground, LimitedBy, Ray, Reach};
use crate::vector::{LANES, Lanes, load};

/// Each step along a ray or a strip is this share of the range, or half a cell.
const STEP_SHARE: f64 = 0.02;
/// The map's cells lie askew to the picture's edge, so for this many a line may pass in and out of view.
const RAGGED_CELLS: f64 = 1.5;
/// A sliver or text at that edge may hide known road for this share of its range.
const SLIVER_SHARE: f64 = 0.25;

/// The ground that the vehicle covers along some line. Lengths along it count from the vehicle's origin.
pub(super) trait Strip {
    /// How far the road's edge may seem to reach into its sides. An obstacle never may.
    const GRAZE_CELLS: f64 = 0.0;

    /// From the vehicle's front to where the line no longer leads away.
    fn span_m(&self) -> [f64; 2];
    /// Its greatest width.
    fn width_m(&self) -> f64;
    /// Its middle, and the direction to its left, whose length is its share of the greatest width there.
    fn across(&self, along_m: f64) -> (Point2<f64>, Vector2<f64>);
}

impl Strip for Corridor {
    /// Along a slanting edge, some marked cell always reaches this far into the road.
    const GRAZE_CELLS: f64 = 0.5;

    fn span_m(&self) -> [f64; 2] {
        [self.front_m, std::f64::consts::FRAC_PI_2 / self.curvature_per_m.abs()]
    }

    fn width_m(&self) -> f64 {
        self.width_m
    }

    #[inline(always)]
    fn across(&self, along_m: f64) -> (Point2<f64>, Vector2<f64>) {
        self.section(along_m)
    }
}

const ALL_ROAD: [u8; LANES] = [Verdict::Road as u8; LANES];

#[inline(always)]
fn cell_of(verdict: Verdict) -> Cell {
    match verdict {
        Verdict::Unknown | Verdict::Hidden | Verdict::Behind => Cell::Unknown,
        Verdict::Road | Verdict::HiddenRoad | Verdict::RememberedRoad => Cell::Drivable,
        Verdict::Edge | Verdict::Obstacle | Verdict::RememberedEdge | Verdict::Remembered => Cell::NotDrivable,
    }
}

pub(super) struct Survey {
    extent: Extent,
    /// The ranges at which each ray is looked at.
    ranges_m: Vec<f32>,
}

impl Survey {
    pub fn new(extent: Extent) -> Self {
        let ranges = std::iter::successors(Some(extent.cell_m), |range_m| {
            Some(range_m + extent.cell_m.max(STEP_SHARE * range_m))
        });
        let mut ranges_m: Vec<_> =
            ranges.take_while(|&range_m| range_m <= extent.most_m.x).map(|range_m| range_m as f32).collect();
        ranges_m.resize(ranges_m.len().next_multiple_of(LANES), ranges_m.last().copied().unwrap_or(0.0));
        Self { extent, ranges_m }
    }

    #[simd]
    pub fn fill_grid<S: Simd>(&self, simd: S, verdicts: &Verdicts, ground: &mut Ground) {
        let (first, cell_m) = ((ground.corner_m - ground.foot_m).cast::<f32>(), ground.cell_m as f32);
        let lanes = Lanes::from_fn(simd, |lane| lane as f32 + 0.5);
        for (y, row) in ground.cells.chunks_exact_mut(ground.grid_size[0]).enumerate() {
            let left = Lanes::splat(simd, first.y + (y as f32 + 0.5) * cell_m);
            for (block, cells) in row.chunks_mut(LANES).enumerate() {
                let ahead = (lanes + (block * LANES) as f32).mul_add(cell_m, first.x);
                let bytes = verdicts.bytes_at(ahead, left);
                // Most blocks are of one kind.
                if bytes == [bytes[0]; LANES] {
                    cells.fill(cell_of(bytes[0].into()));
                } else {
                    cells.iter_mut().zip(bytes).for_each(|(cell, byte)| *cell = cell_of(byte.into()));
                }
            }
        }
    }

    /// Follows each ray to the end of its road.
    #[simd]
    pub fn trace_rays<S: Simd>(&self, simd: S, verdicts: &Verdicts, rays: &mut [Ray]) {
        let ragged_m = (RAGGED_CELLS * self.extent.cell_m) as f32;
        'rays: for ray in rays {
            let (sin, cos) = ray.bearing_rad.sin_cos();
            let side_m = if sin > 0.0 { self.extent.most_m.y } else { self.extent.least_m.y } as f32 / sin;
            *ray = Ray { bearing_rad: ray.bearing_rad, ..Ray::default() };
            for ranges in self.ranges_m.as_chunks::<LANES>().0.iter().take_while(|ranges| ranges[0] < side_m.abs()) {
                let lanes = load(simd, ranges, 0);
                let bytes = verdicts.bytes_at(lanes * cos, lanes * sin);
                if bytes == ALL_ROAD && ray.reach == Reach::EndOfView {
                    ray.range_m = ranges[LANES - 1];
                    continue;
                } else if bytes == [Verdict::Unknown as u8; LANES] && ray.reach == Reach::Unseen {
                    continue;
                }
                for (&range_m, verdict) in ranges.iter().zip(bytes.into_iter().map(Verdict::from)) {
                    match (verdict, ray.reach) {
                        (Verdict::Hidden | Verdict::HiddenRoad, _) => {
                            *ray = Ray { bearing_rad: ray.bearing_rad, ..Ray::default() }
                        }
                        (Verdict::Road, Reach::EndOfView) => ray.range_m = range_m,
                        (Verdict::Road, _) => {
                            (ray.near_m, ray.range_m, ray.reach) = (range_m, range_m, Reach::EndOfView)
                        }
                        (Verdict::Unknown | Verdict::RememberedRoad, Reach::Unseen) => {}
                        (Verdict::Unknown | Verdict::RememberedRoad, _) if range_m < ray.near_m + ragged_m => {}
                        (Verdict::RememberedRoad, _) if range_m < ray.near_m * (1.0 + SLIVER_SHARE as f32) => {}
                        (Verdict::Unknown | Verdict::RememberedRoad, _) => continue 'rays,
                        (_, Reach::Unseen) => {
                            (ray.near_m, ray.range_m, ray.reach) = (range_m, range_m, Reach::NoRoad);
                            continue 'rays;
                        }
                        _ => {
                            ray.reach = Reach::Edge;
                            continue 'rays;
                        }
                    }
                }
            }
        }
    }

    /// Whether a thing is remembered under the vehicle's middle, within `overrun_m` of its front.
    /// It was then not passed: the map has run ahead. `foot_m` is the camera's.
    #[simd]
    pub fn has_overrun<S: Simd>(
        &self,
        simd: S,
        verdicts: &Verdicts,
        corridor: &Corridor,
        foot_m: Vector2<f64>,
        overrun_m: f64,
    ) -> bool {
        let (step_m, spacing_m) = (self.extent.cell_m / 2.0, 0.75 * corridor.width_m / LANES as f64);
        let left = Lanes::from_fn(simd, |lane| ((lane as f64 - 7.5) * spacing_m - foot_m.y) as f32);
        (1..=(overrun_m / step_m) as u32).any(|step| {
            let ahead = Lanes::splat(simd, (corridor.front_m - foot_m.x - f64::from(step) * step_m) as f32);
            verdicts.bytes_at(ahead, left).contains(&(Verdict::Remembered as u8))
        })
    }

    /// How far `strip` is clear from the vehicle's front, and why no further. `foot_m` is the camera's.
    ///
    /// The ground before the picture's edge counts as clear unless something is remembered there. If the first ground
    /// in view is not road, the obstacle may be anywhere nearer.
    #[simd]
    pub fn clear_range<S: Simd, T: Strip>(
        &self,
        simd: S,
        verdicts: &Verdicts,
        strip: &T,
        foot_m: Vector2<f64>,
        knows_motion: bool,
    ) -> (f64, LimitedBy) {
        const MOST_BLOCKS: usize = 16;
        let blocks = ((strip.width_m() / self.extent.cell_m) as usize / LANES + 1).min(MOST_BLOCKS);
        // A cell is judged at its quarters, so the outer lines need go no further out than that.
        let width_m = (strip.width_m() - self.extent.cell_m / 2.0).max(strip.width_m() / 2.0);
        let spacing_m = (width_m / (blocks * LANES - 1) as f64) as f32;
        let outer_lines =
            ((T::GRAZE_CELLS * self.extent.cell_m).min(width_m / 8.0) as f32 / spacing_m).round() as usize;
        let lanes = Lanes::from_fn(simd, |lane| lane as f32);
        let [front_m, end_m] = strip.span_m();
        let end_m = end_m.min(foot_m.x + self.extent.most_m.x);
        let (mut in_view_from_m, mut lines_in_view) = ([[None; LANES]; MOST_BLOCKS], 0);
        let ragged_m = RAGGED_CELLS * self.extent.cell_m;
        let (mut along_m, mut clear_m, mut cause) = (front_m.max(foot_m.x + self.extent.least_m.x), front_m, None);
        while along_m <= end_m && !(cause.is_some() && lines_in_view == blocks * LANES) {
            let (middle, left) = strip.across(along_m);
            let (first, left) =
                ((middle.coords - foot_m - left * width_m / 2.0).cast::<f32>(), left.cast::<f32>() * spacing_m);
            let mut worst = None;
            for (block, in_view_from_m) in in_view_from_m[..blocks].iter_mut().enumerate() {
                let lines = lanes + (block * LANES) as f32;
                let across = verdicts.bytes_at(lines.mul_add(left.x, first.x), lines.mul_add(left.y, first.y));
                if across == ALL_ROAD && lines_in_view == blocks * LANES {
                    continue;
                }
                for (lane, (byte, from_m)) in across.into_iter().zip(in_view_from_m).enumerate() {
                    let line = block * LANES + lane;
                    let is_outer = line.min(blocks * LANES - 1 - line) < outer_lines;
                    let verdict = match Verdict::from(byte) {
                        Verdict::RememberedEdge if is_outer && from_m.is_none() => continue,
                        Verdict::Behind | Verdict::Edge | Verdict::RememberedEdge if is_outer => Verdict::Road,
                        verdict => verdict,
                    };
                    match (verdict, *from_m) {
                        (Verdict::Road, Some(_)) | (Verdict::Unknown | Verdict::RememberedRoad, None) => {}
                        (Verdict::Unknown | Verdict::RememberedRoad, Some(from_m)) if along_m < from_m + ragged_m => {}
                        (Verdict::RememberedRoad, Some(from_m))
                            if along_m < from_m + SLIVER_SHARE * (from_m - foot_m.x) => {}
                        (Verdict::Hidden | Verdict::HiddenRoad, _) => {
                            lines_in_view -= usize::from(from_m.take().is_some())
                        }
                        (Verdict::Road, None) => (*from_m, lines_in_view) = (Some(along_m), lines_in_view + 1),
                        (Verdict::Remembered | Verdict::RememberedEdge, None) if !knows_motion => {
                            return (0.0, LimitedBy::Memory);
                        }
                        (Verdict::Behind | Verdict::Edge | Verdict::Obstacle, None) => {
                            return (0.0, LimitedBy::NearGround);
                        }
                        _ => worst = worst.max(Some(verdict)),
                    }
                }
            }
            cause = cause.or(worst.map(|verdict| match verdict {
                Verdict::Remembered | Verdict::RememberedEdge => LimitedBy::Memory,
                Verdict::Obstacle => LimitedBy::Obstacle,
                Verdict::Edge | Verdict::Behind => LimitedBy::Edge,
                _ => LimitedBy::View,
            }));
            clear_m = if cause.is_none() { along_m } else { clear_m };
            along_m += (0.75 * STEP_SHARE * (along_m - foot_m.x)).max(self.extent.cell_m / 2.0);
        }
        if lines_in_view == blocks * LANES {
            (clear_m - front_m, cause.unwrap_or(LimitedBy::View))
        } else {
            (0.0, LimitedBy::View)
        }
    }
}
