//! What is known of the ground at one frame, in the vehicle's axes.

use nalgebra::Point2;

use super::corridor::{Clearance, LimitedBy};
use super::mount::Mount;
use super::path::Path;
use super::view::View;

/// One cell of the top-down grid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cell {
    /// Not seen of late, behind something, or too far for the pixels to resolve.
    #[default]
    Unknown,
    /// Road that is seen, or was as it left the view.
    Drivable,
    /// Where the road ends: a verge, or the foot of an obstacle.
    NotDrivable,
}

impl Cell {
    /// Its value in a ROS `OccupancyGrid`.
    pub fn occupancy(self) -> i8 {
        match self {
            Self::Unknown => -1,
            Self::Drivable => 0,
            Self::NotDrivable => 100,
        }
    }
}

/// How the road ends along one bearing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    /// No ground is seen this way, or the node cannot see.
    #[default]
    Unseen,
    /// Something is in the way before any road is seen: at the nearest ground in view, or remembered before it.
    NoRoad,
    /// The road ends at a real edge.
    Edge,
    /// It is road as far as the view goes.
    EndOfView,
}

/// The road along one bearing from the point under the camera.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ray {
    /// From straight ahead; positive is left.
    pub bearing_rad: f32,
    /// The nearest ground in view, beyond any burnt-in text.
    pub near_m: f32,
    /// The farthest road that is seen without a break; `near_m` if there is none.
    pub range_m: f32,
    /// What ends it.
    pub reach: Reach,
}

/// How the vehicle moves. Each value is `None` while it is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Motion {
    /// Negative in reverse.
    pub speed_mps: Option<f64>,
    /// Positive to the left.
    pub yaw_rate_dps: Option<f64>,
    /// The camera's pitch against the road in this frame; positive looks down.
    pub pitch_deg: Option<f64>,
}

/// The ground outputs of one frame.
#[derive(Clone, Debug, Default)]
pub struct Ground {
    /// The clear range and the speed limit.
    pub clearance: Clearance,
    /// The line to drive; `None` if there is no safe one.
    pub path: Option<Path>,
    /// The vehicle's own motion.
    pub motion: Motion,
    /// The camera's pose in this frame, which the metres rest on; `None` until its pitch is known.
    pub mount: Option<Mount>,
    /// The view from that pose.
    pub view: Option<View>,
    /// The mount with the steady pitch and yaw that driving has shown; `None` until it has.
    pub found_mount: Option<Mount>,
    /// The road's edge at even steps of bearing, from right to left.
    pub rays: Vec<Ray>,
    /// The point under the camera, where the rays start.
    pub foot_m: Point2<f64>,
    /// The grid, as in a ROS `OccupancyGrid`: x runs fastest.
    pub cells: Vec<Cell>,
    /// The number of cells along x and along y.
    pub grid_size: [usize; 2],
    /// The side of a cell.
    pub cell_m: f64,
    /// The grid's corner of least x and y.
    pub corner_m: Point2<f64>,
}

impl Ground {
    /// The cell that holds a point; unknown outside the grid.
    pub fn at(&self, point_m: &Point2<f64>) -> Cell {
        let (place, [along, across]) = ((point_m - self.corner_m) / self.cell_m, self.grid_size);
        let is_within = (0.0..along as f64).contains(&place.x) && (0.0..across as f64).contains(&place.y);
        let cell = is_within.then(|| self.cells.get(place.y as usize * along + place.x as usize));
        cell.flatten().copied().unwrap_or_default()
    }

    /// The part of the path that is in view, in fractions of the upright picture.
    pub fn path_in_picture(&self) -> impl Iterator<Item = [f64; 2]> {
        // A lens bends the line between two points.
        const STEPS: u8 = 6;
        let legs = self.path.iter().flat_map(|path| path.points_m.windows(2));
        let points =
            legs.flat_map(|leg| (1..=STEPS).map(|step| leg[0].lerp(&leg[1], f64::from(step) / f64::from(STEPS))));
        points.filter_map(|point| {
            let (pixel, size) = (self.view?.pixel_of(&point)?, self.view?.camera().size());
            Some([(pixel.x + 0.5) / size.width() as f64, (pixel.y + 0.5) / size.height() as f64])
        })
    }

    /// Becomes a copy of `other`, reusing its own memory.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        let (mut rays, mut cells) = (std::mem::take(&mut self.rays), std::mem::take(&mut self.cells));
        rays.clone_from(&other.rays);
        cells.clone_from(&other.cells);
        *self = Self { rays, cells, ..*other };
    }

    /// Knows nothing, and allows no speed.
    pub(crate) fn clear(&mut self, cause: LimitedBy) {
        self.clearance.stop(cause);
        (self.path, self.motion) = (None, Motion::default());
        self.cells.fill(Cell::Unknown);
        self.rays.iter_mut().for_each(|ray| (ray.range_m, ray.reach) = (ray.near_m, Reach::Unseen));
    }
}
