//! The ground outputs as the messages that Nav2 takes.

use nalgebra::{IsometryMatrix3, Point2, UnitQuaternion};

use crate::geometry::{Cell, Clearance, Ground, Ray, Reach};
use crate::road::State;
use crate::ros::messages::*;
use crate::sink::Status;

/// Nav2 takes 0 for no limit at all.
const LOWEST_PERCENT: f64 = 1.0;
/// A clearing ray stops this much short of an edge, so that it does not erase what its neighbours have marked.
const CLEARED_SHARE: f32 = 0.97;

/// A percentage, because an absolute limit above the controller's own would raise its speed.
pub(super) fn speed_limit(header: Header, clearance: &Clearance, top_speed_mps: f64) -> SpeedLimit {
    let percent = (100.0 * clearance.speed_limit_mps / top_speed_mps).clamp(LOWEST_PERCENT, 100.0);
    SpeedLimit { header, percentage: true, speed_limit: percent }
}

/// Zero unless there is road just ahead and a safe path over it.
pub(super) fn command(status: &Status) -> Twist {
    let sure = status.path.zip(status.clearance).filter(|_| status.state == State::Tracking);
    sure.map_or_else(Twist::default, |(path, Clearance { speed_limit_mps, .. })| Twist {
        linear: Vector3 { x: speed_limit_mps, ..Vector3::default() },
        angular: Vector3 { z: speed_limit_mps * path.steer_curvature_per_m, ..Vector3::default() },
    })
}

/// With no safe path it has no poses.
pub(super) fn path(header: Header, status: &Status) -> Path {
    let points = status.path.as_ref().map_or(&[][..], |path| &path.points_m);
    let pose = |(place, point): (usize, &Point2<f64>)| {
        let along = points[(place + 1).min(points.len() - 1)] - points[place.saturating_sub(1)];
        let (z, w) = if place == 0 { (0.0, 1.0) } else { (along.y.atan2(along.x) / 2.0).sin_cos() };
        let pose = Pose {
            position: Point { x: point.x, y: point.y, z: 0.0 },
            orientation: Quaternion { x: 0.0, y: 0.0, z, w },
        };
        PoseStamped { header: header.clone(), pose }
    };
    Path { poses: points.iter().enumerate().map(pose).collect(), header }
}

/// Where ground is seen not to be road. A ray that only leaves the picture marks nothing.
pub(super) fn marks(ray: &Ray) -> Option<f32> {
    matches!(ray.reach, Reach::Edge | Reach::NoRoad).then_some(ray.range_m)
}

/// How far the ground is seen to be road.
pub(super) fn clears(ray: &Ray) -> Option<f32> {
    match ray.reach {
        Reach::Edge => Some(CLEARED_SHARE * ray.range_m),
        Reach::EndOfView => Some(ray.range_m),
        Reach::NoRoad | Reach::Unseen => None,
    }
}

/// A ray with nothing to say is NaN, which Nav2 neither marks nor clears; it may mark infinity.
pub(super) fn scan(header: Header, ground: &Ground, range_of: fn(&Ray) -> Option<f32>) -> Option<LaserScan> {
    let (angle_min, angle_max) = (ground.rays.first()?.bearing_rad, ground.rays.last()?.bearing_rad);
    Some(LaserScan {
        header,
        angle_min,
        angle_max,
        angle_increment: (angle_max - angle_min) / (ground.rays.len() - 1) as f32,
        // A range that equals the greatest counts as no return.
        range_max: (ground.grid_size[0] as f64 * ground.cell_m + ground.cell_m) as f32,
        ranges: ground.rays.iter().map(|ray| range_of(ray).unwrap_or(f32::NAN)).collect(),
        ..LaserScan::default()
    })
}

/// The range within which a clearing ray crosses ground that the camera does not see.
pub(super) fn blind_zone_m(ground: &Ground) -> Option<f32> {
    ground.rays.iter().filter(|ray| clears(ray).is_some()).map(|ray| ray.near_m).reduce(f32::max)
}

pub(super) fn clear_range(header: Header, clearance: &Clearance, longest_m: f64) -> Range {
    let range = clearance.range_m as f32;
    let field_of_view = 2.0 * (clearance.corridor.width_m as f32 / 2.0).atan2(range);
    Range {
        header,
        radiation_type: 1,
        field_of_view,
        max_range: range.max(longest_m as f32),
        range,
        ..Range::default()
    }
}

pub(super) fn grid(header: Header, ground: &Ground) -> OccupancyGrid {
    let position = Point { x: ground.corner_m.x, y: ground.corner_m.y, z: 0.0 };
    let info = MapMetaData {
        map_load_time: header.stamp.clone(),
        resolution: ground.cell_m as f32,
        width: ground.grid_size[0] as u32,
        height: ground.grid_size[1] as u32,
        origin: Pose { position, orientation: Quaternion { w: 1.0, ..Quaternion::default() } },
    };
    OccupancyGrid { header, info, data: ground.cells.iter().copied().map(Cell::occupancy).collect() }
}

pub(super) fn transform(header: Header, child: &str, parent_from_child: &IsometryMatrix3<f64>) -> TransformStamped {
    let (place, turn) = (parent_from_child.translation, UnitQuaternion::from(parent_from_child.rotation));
    let transform = Transform {
        translation: Vector3 { x: place.x, y: place.y, z: place.z },
        rotation: Quaternion { x: turn.i, y: turn.j, z: turn.k, w: turn.w },
    };
    TransformStamped { header, child_frame_id: child.into(), transform }
}
