//! The path: last frame's, bent to the ground as it is now known, and cut off where the vehicle would not fit.

mod body;
mod curve;
mod fit;
mod place;
mod route;

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use nalgebra::Vector2;

use super::map::Extent;
use super::survey::Survey;
use super::verdicts::Verdicts;
use crate::geometry::{Lean, LimitedBy, Path, Rig, VehicleSettings};
use body::{Body, Sweep};
use curve::{Curve, Knots, Stations};
use fit::Fit;
use place::{PlaceKeeper, Progress};
use route::{Gate, Side, find_gates};

/// With no last path, it is bent this many times from a straight line.
const FIRST_ROUNDS: usize = 3;
/// The curvature to steer is the path's this far ahead, in time and in widths, as a vehicle answers late.
const LEAD_S: f64 = 0.2;
const LEAD_WIDTHS: f64 = 0.4;
/// What it may change by in a second, for a vehicle that is a metre wide. One a quarter as wide is eight times as quick.
const STEERING_RATE: f64 = 0.11;
/// At the road's end the limit stops with this many camera heights of it still in view. With less, a field passes for road.
const END_IN_VIEW: f64 = 2.6;
/// A ragged end is not seen to be one in every frame, so it is taken to be there for this long.
const END_MEMORY_S: f64 = 0.4;
/// An obstacle within so many widths of the body may step into the way, and is passed at so many widths a second.
const PASSING_GAP: f64 = 0.9;
const PASSING_SPEED: f64 = 1.5;
/// The speed is averaged over this time.
const SPEED_MEMORY_S: f64 = 0.5;

/// What a frame tells the planner, beside the map.
pub(super) struct Situation {
    /// The camera's.
    pub foot_m: Vector2<f64>,
    /// From there to the nearest ground in view ahead.
    pub blind_zone_m: f64,
    pub speed_mps: Option<f64>,
    /// The arc that the vehicle is on.
    pub driven_per_m: f64,
    pub lean: Lean,
    pub elapsed_s: f64,
}

pub(super) struct Planner {
    vehicle: VehicleSettings,
    body: Body,
    stations: Stations,
    keeper: PlaceKeeper,
    end_in_view_m: f64,
    /// The time since the road was seen to end.
    since_end_s: f64,
    knots: Option<Knots>,
    /// Where the speed is unknown, it is taken to be the last limit.
    speed_mps: f64,
    last_limit_mps: f64,
}

impl Planner {
    pub fn new(rig: &Rig, extent: &Extent) -> Self {
        Self {
            vehicle: rig.vehicle.clone(),
            body: Body::new(rig, extent.cell_m),
            stations: Stations::new(rig.mount.forward_m.max(0.0) + extent.most_m.x),
            keeper: PlaceKeeper::new(rig.vehicle.keep),
            end_in_view_m: END_IN_VIEW * rig.mount.height_m,
            since_end_s: f64::INFINITY,
            knots: None,
            speed_mps: 0.0,
            last_limit_mps: 0.0,
        }
    }

    pub fn reset(&mut self) {
        (self.knots, self.speed_mps, self.last_limit_mps) = (None, 0.0, 0.0);
        self.since_end_s = f64::INFINITY;
        self.keeper.reset();
    }

    /// The path and the speed at which it can be driven, if there is one.
    #[simd]
    pub fn plan<S: Simd>(
        &mut self,
        simd: S,
        verdicts: &Verdicts,
        survey: &Survey,
        now: &Situation,
    ) -> Option<(Path, f64)> {
        self.body.view_from_m = self.body.front_m.max(now.foot_m.x + now.blind_zone_m);
        let speed_mps = now.speed_mps.unwrap_or(self.last_limit_mps);
        self.speed_mps += (speed_mps - self.speed_mps) * (1.0 - (-now.elapsed_s / SPEED_MEMORY_S).exp());
        let (driven_m, lead) = (
            speed_mps * now.elapsed_s,
            self.stations.blend(LEAD_S * self.speed_mps.max(0.0) + LEAD_WIDTHS * self.body.width_m),
        );
        let mut knots = self.knots.map_or(Knots::zeros(), |last| {
            Knots::from_fn(|knot, _| self.stations.blend(self.stations.knot_m(knot) + driven_m).dot(&last))
        });
        let (mut route_end_m, mut passing_mps) = (0.0, f64::INFINITY);
        let mut progress = Progress { driven_m: driven_m.abs(), elapsed_s: now.elapsed_s };
        for _ in 0..if self.knots.is_some() { 1 } else { FIRST_ROUNDS } {
            let last = Curve::new(&self.stations, &knots);
            let gates = find_gates(simd, verdicts, &last, &self.body, now.foot_m, now.lean);
            route_end_m = gates.last().map_or(0.0, |gate| self.stations.along_m[gate.station]);
            passing_mps = self.passing_limit_mps(&gates);
            let course_m = |gate: &Gate| {
                now.driven_per_m * last.points_m[gate.station].x.powi(2) / 2.0 - last.points_m[gate.station].y
            };
            let fit = Fit {
                last: &last,
                knots: &knots,
                body: &self.body,
                gates: &gates,
                place: self.keeper.follow(&gates, &self.body, now.lean, std::mem::take(&mut progress), course_m),
                speed_mps: self.speed_mps,
                driven_per_m: now.speed_mps.map(|_| now.driven_per_m),
                elapsed_s: self.knots.map_or(f64::INFINITY, |_| now.elapsed_s),
            };
            knots = fit.solve();
        }
        if let Some(last) = self.knots {
            let most = STEERING_RATE * self.body.width_m.powf(-1.5) * now.elapsed_s;
            knots = last.lerp(&knots, (most / lead.dot(&(knots - last)).abs()).min(1.0));
        }
        self.knots = Some(knots);

        let curve = Curve::new(&self.stations, &knots);
        let sweep = Sweep::new(&self.body, &curve);
        let swept = survey.clear_range(simd, verdicts, &sweep, now.foot_m, now.speed_mps.is_some());
        let near_m = sweep.near_obstacle_m(simd, verdicts, now.foot_m).filter(|&near_m| near_m < swept.0);
        let (clear_m, cause) = near_m.map_or(swept, |near_m| (near_m, LimitedBy::Obstacle));
        let range_m = clear_m - if cause == LimitedBy::View { 0.0 } else { self.body.margin_m };
        let sees_end = cause == LimitedBy::Edge && route_end_m < self.body.front_m + clear_m + 2.0 * self.body.width_m;
        self.since_end_s = if sees_end { 0.0 } else { self.since_end_s + now.elapsed_s };
        let road_ends = self.since_end_s <= END_MEMORY_S && cause != LimitedBy::View;
        let stand_off_m = now.foot_m.x + now.blind_zone_m + self.end_in_view_m - self.body.front_m;
        let stopping_m = if road_ends { (clear_m - stand_off_m).min(range_m).max(0.0) } else { range_m };
        let planned = (range_m > 0.0).then(|| {
            let step_m = (self.body.front_m + range_m).max(range_m) / (Path::POINTS - 1) as f64;
            let points_m = std::array::from_fn(|point| curve.at(point as f64 * step_m).0);
            (
                Path { points_m, range_m, steer_curvature_per_m: lead.dot(&knots) },
                self.speed_limit_mps(&curve, stopping_m).min(passing_mps),
            )
        });
        self.last_limit_mps = planned.map_or(0.0, |(_, limit_mps)| limit_mps);
        planned
    }

    fn passing_limit_mps(&self, gates: &[Gate]) -> f64 {
        let Body { width_m, front_m, .. } = self.body;
        let is_close = |side: &Side| side.is_obstacle && side.offset_m.abs() < (0.5 + PASSING_GAP) * width_m;
        gates.iter().find(|gate| gate.sides.iter().any(is_close)).map_or(f64::INFINITY, |gate| {
            self.vehicle.speed_limit_mps(self.stations.along_m[gate.station] - front_m).max(PASSING_SPEED * width_m)
        })
    }

    fn speed_limit_mps(&self, curve: &Curve, range_m: f64) -> f64 {
        let bends =
            self.stations.along_m.iter().zip(curve.curvatures_per_m).take_while(|(along_m, _)| **along_m <= range_m);
        bends
            .map(|(&along_m, curvature)| self.vehicle.bend_limit_mps(along_m, curvature))
            .fold(self.vehicle.speed_limit_mps(range_m), f64::min)
    }
}
