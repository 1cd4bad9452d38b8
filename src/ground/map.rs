//! The ground around the vehicle, as it has been seen. The cells are fixed to the ground, and the vehicle moves over them.
//!
//! Nothing is ever resampled, so a thin thing stays as sharp in the blind zone as it was seen.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use nalgebra::{Rotation2, Vector2};

use super::Sighting;
use super::cell_words::{CellWords, pack};
use super::evidence::{Block, Observation};
use super::motion::{MotionTracker, Step};
use super::projector::Projector;
use super::verdicts::Verdicts;
use crate::geometry::Mount;
use crate::grid::cells::{COLUMNS, CellSet};
use crate::vector::{LANES, Lanes};

/// The part of the ground that is mapped, from the point under the camera in the vehicle's axes.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub cell_m: f64,
    pub least_m: Vector2<f64>,
    pub most_m: Vector2<f64>,
}

impl Extent {
    /// The side of a square of cells that holds it at any heading, in whole blocks.
    pub fn side(&self) -> usize {
        ((self.most_m - self.least_m).norm() / self.cell_m) as usize / LANES * LANES + 3 * LANES
    }
}

pub(super) struct GroundMap {
    extent: Extent,
    blocks: Vec<Block>,
    /// The camera's foot in cells, and the vehicle's heading.
    place: Vector2<f64>,
    heading_rad: f64,
    frame: i32,
    words: CellWords,
    pub verdicts: Verdicts,
    /// The cells of the picture that pass for road, but where a thing is held to stand.
    pub in_the_way: CellSet,
}

impl GroundMap {
    pub fn new(extent: Extent) -> Self {
        Self {
            extent,
            blocks: vec![Block::default(); extent.side().pow(2) / LANES],
            place: Vector2::zeros(),
            heading_rad: 0.0,
            frame: 1,
            words: CellWords::new(),
            verdicts: Verdicts::new(extent.side()),
            in_the_way: CellSet::EMPTY,
        }
    }

    pub fn forget(&mut self) {
        (self.place, self.heading_rad, self.in_the_way) = (Vector2::zeros(), 0.0, CellSet::EMPTY);
        self.frame = self.frame.wrapping_add(1);
    }

    /// Moves with the vehicle, where that is known, and weighs what the frame shows from `mount`.
    /// `flat` has the holes in the road that are only paint or shadow.
    #[simd]
    pub fn update<S: Simd>(
        &mut self,
        simd: S,
        seen: &Sighting<'_>,
        flat: &CellSet,
        projector: &Projector,
        mount: &Mount,
        tracker: &MotionTracker,
    ) {
        let (step, may_stand) = (tracker.step(), tracker.may_stand());
        let Extent { cell_m, least_m, most_m } = self.extent;
        if let Some(Step { shift_m, turn_rad }) = step {
            self.place += Rotation2::new(self.heading_rad) * shift_m / cell_m;
            self.heading_rad += turn_rad;
        }
        let level_from_optical = mount.vehicle_from_optical().rotation.into_inner().cast::<f32>();
        pack(simd, seen, flat, projector, &level_from_optical, (2.0 * cell_m / mount.height_m) as f32, &mut self.words);
        let observation = Observation {
            seen,
            words: &self.words,
            projector,
            optical_from_level: level_from_optical.transpose(),
            height_m: mount.height_m as f32,
            far_m: most_m.x as f32,
            quarter_cell: cell_m as f32 / 4.0 / (projector.cell_angles().x * COLUMNS as f32),
            elapsed_s: seen.elapsed_s as f32,
            may_stand,
            knows_motion: step.is_some(),
        };

        let (map_from_level, side) = (Rotation2::new(self.heading_rad), self.extent.side());
        let middle = self.place + map_from_level * (least_m + most_m) / (2.0 * cell_m);
        let corner = middle.map(|middle| (middle as i32 - side as i32 / 2).div_euclid(LANES as i32) * LANES as i32);
        self.verdicts.begin(map_from_level.into_inner() / cell_m, self.place - corner.cast());
        let (last_frame, along_row) = (self.frame, map_from_level.inverse() * Vector2::x() * cell_m);
        (self.frame, self.in_the_way) = (self.frame.wrapping_add(1), CellSet::EMPTY);
        let lanes = Lanes::from_fn(simd, |lane| lane as f32);
        for row in 0..side {
            let start = map_from_level.inverse()
                * ((corner + Vector2::new(0, row as i32)).cast().add_scalar(0.5) - self.place)
                * cell_m;
            // The columns of this row that lie within the extent.
            let (mut first, mut end) = (0.0f64, side as f64);
            for axis in 0..2 {
                let ends = [least_m[axis], most_m[axis]].map(|end_m| (end_m - start[axis]) / (along_row[axis] + 1e-12));
                (first, end) = (first.max(ends[0].min(ends[1])), end.min(ends[0].max(ends[1])));
            }
            let y = corner.y + row as i32;
            let blocks = &mut self.blocks[y.rem_euclid(side as i32) as usize * side / LANES..][..side / LANES];
            for column in (first as usize / LANES * LANES..if first < end { end as usize } else { 0 }).step_by(LANES) {
                let x = (corner.x + column as i32) / LANES as i32;
                let block = &mut blocks[x.rem_euclid((side / LANES) as i32) as usize];
                if block.holds != [x, y, last_frame] {
                    *block = Block::default();
                }
                block.holds = [x, y, self.frame];
                let from = (start + along_row * column as f64).cast::<f32>();
                let (ahead, left) =
                    (lanes.mul_add(along_row.x as f32, from.x), lanes.mul_add(along_row.y as f32, from.y));
                self.verdicts.set(column, row, observation.weigh(block, ahead, left, &mut self.in_the_way));
            }
        }
    }
}
