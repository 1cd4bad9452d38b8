//! What a mount fixes: how much ground is mapped, the outputs' shape, and where the patch and the sky are in the picture.

use nalgebra::{Point2, Vector2};

use super::map::Extent;
use super::projector::Projector;
use crate::geometry::{Cell, Clearance, Corridor, Ground, Mount, Ray, Rig, View};
use crate::grid::cells::{COLUMNS, CellSet, FINE, ROWS};
use crate::{Error, Result};

const BEARING_STEP_DEG: f32 = 1.0;
const WIDEST_BEARING_DEG: f32 = 90.0;
/// Ground is resolved as long as one row of the mask's own resolution spans no more than this share of the range.
const RESOLVED_SHARE: f64 = 0.15;
/// The map's cells are at most this share of the camera's height, and there are at most this many along it.
const COARSEST_CELL: f64 = 0.2;
const MOST_CELLS_ALONG: f64 = 400.0;
/// The map reaches this many camera heights behind the camera, or the vehicle's front if that is further back.
const BEHIND: f64 = 2.0;
/// The usual patch, in multiples of the nearest range in view.
const PATCH_RANGE: [f64; 2] = [1.25, 1.85];
const LEAST_PATCH_CELLS: usize = 16;
/// A road may climb, and a vehicle pitches; nothing higher above the horizon than this is road.
const STEEPEST_ROAD_DEG: f32 = 4.0;

pub(super) fn extent(rig: &Rig, view: &View) -> Extent {
    let (size, height_m) = (view.camera().size(), view.height_m());
    let row_rad = (size.height() as f64 / FINE.height() as f64).max(1.0) / view.camera().matrix().m22;
    let far_m = rig.ground.length_m.min(RESOLVED_SHARE * height_m / row_rad);
    let half_width_m = (rig.ground.width_m.max(2.0 * rig.vehicle.width_m) / 2.0).min(far_m.max(rig.vehicle.width_m));
    let least_m = Vector2::new(
        (rig.front_m() - view.foot().x).clamp(-far_m, 0.0) - BEHIND * height_m,
        -half_width_m - view.foot().y,
    );
    let most_m = Vector2::new(far_m, half_width_m - view.foot().y);
    let cell_m = rig.ground.cell_m.min(COARSEST_CELL * height_m).max((most_m - least_m).max() / MOST_CELLS_ALONG);
    Extent { cell_m, least_m, most_m }
}

/// Outputs that know nothing.
pub(super) fn blank_ground(rig: &Rig, view: &View) -> Ground {
    let (grid, steps) = (&rig.ground, (WIDEST_BEARING_DEG / BEARING_STEP_DEG) as i16);
    let grid_size = [grid.length_m, grid.width_m].map(|side_m| (side_m / grid.cell_m).round() as usize);
    let corridor = Corridor { curvature_per_m: 0.0, width_m: rig.vehicle.width_m, front_m: rig.front_m() };
    Ground {
        clearance: Clearance { corridor, ..Clearance::default() },
        rays: (-steps..=steps)
            .map(|step| Ray { bearing_rad: (f32::from(step) * BEARING_STEP_DEG).to_radians(), ..Ray::default() })
            .collect(),
        foot_m: view.foot(),
        cells: vec![Cell::Unknown; grid_size[0] * grid_size[1]],
        grid_size,
        cell_m: grid.cell_m,
        corner_m: Point2::new(view.foot().x, -grid.cell_m * grid_size[1] as f64 / 2.0),
        ..Ground::default()
    }
}

/// The parts of the picture that a mount gives a meaning.
#[derive(Clone, Copy)]
pub(crate) struct Regions {
    pub patch: CellSet,
    /// The cells too far above the horizon to be road.
    pub sky: CellSet,
}

impl Regions {
    /// `None` if the camera sees no ground near enough, or too little of the patch.
    pub(super) fn of(rig: &Rig, mount: &Mount, projector: &Projector, far_m: f64) -> Result<Self, &'static str> {
        let (level_from_optical, height_m) = (mount.vehicle_from_optical().rotation.cast::<f32>(), mount.height_m);
        let ray = |x: usize, y: usize| projector.cell_rays[y * COLUMNS + x].map(|ray| level_from_optical * ray);
        let on_ground =
            |x, y| ray(x, y).filter(|ray| ray.z < 0.0).map(|ray| (ray.xy() / -ray.z).cast::<f64>() * height_m);
        let is_ahead = |place: &Vector2<f64>| place.y.abs() < 0.05 * place.x.hypot(height_m) && place.x > 0.0;
        let ahead = (0..ROWS)
            .flat_map(|y| (0..COLUMNS).step_by(2).map(move |x| (x, y)))
            .filter_map(|(x, y)| on_ground(x, y))
            .filter(is_ahead);
        let near_m =
            ahead.map(|place| place.x).reduce(f64::min).filter(|&near_m| near_m <= far_m / 2.0).ok_or(NO_GROUND)?;

        let [first_m, last_m] =
            rig.ground.patch_range_m.unwrap_or(PATCH_RANGE.map(|times| times * near_m.max(height_m / 2.0)));
        let width_m = rig.ground.patch_width_m.unwrap_or(rig.vehicle.width_m.min(height_m));
        let is_in_patch = |place: Vector2<f64>| {
            (first_m..last_m).contains(&place.x) && (place.y + mount.left_m).abs() < width_m / 2.0
        };
        let patch = Some(CellSet::from_fn(|x, y| on_ground(x, y).is_some_and(is_in_patch)))
            .filter(|patch| patch.count() >= LEAST_PATCH_CELLS);
        let steepest = STEEPEST_ROAD_DEG.to_radians().sin();
        Ok(Self {
            patch: patch.ok_or(NO_PATCH)?,
            sky: CellSet::from_fn(|x, y| ray(x, y).is_some_and(|ray| ray.z > steepest)),
        })
    }

    /// Those of the given mount, which must have them.
    pub(super) fn given(rig: &Rig, projector: &Projector, far_m: f64) -> Result<Self> {
        Self::of(rig, &rig.mount, projector, far_m).map_err(|cause| Error::Usage(cause.into()))
    }
}

const NO_GROUND: &str =
    "with this mount the camera sees no ground near enough ahead; check mount.pitch_deg and ground.length_m";
const NO_PATCH: &str = "the patch is out of view or too small; change ground.patch_range_m, or check the mount";
