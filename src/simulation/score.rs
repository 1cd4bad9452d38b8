//! Judges a drive by the world's truth.

use std::ops::Add;

use nalgebra::Point2;

use super::vehicle::Vehicle;
use super::world::World;
use crate::scene::Thing;

/// A stop is a fall from the first share of the top speed to under the second.
const MOVING_SHARE: f32 = 0.3;
const STOPPED_SHARE: f32 = 0.1;
/// A stop is needed within this many widths of someone who is crossing, or of the road's end.
const NEAR_WIDTHS: f32 = 10.0;
/// Road is open if nothing is on it for this many widths.
const OPEN_WIDTHS: f32 = 28.0;
/// A vehicle is stuck when it has stood this long, or the second while someone is crossing, who may be waiting for it.
const STUCK_S: [f32; 2] = [8.0, 60.0];

/// How drives went. Scores add up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Score {
    /// The way that was driven.
    pub distance_m: f64,
    /// The times that the body touched something.
    pub collisions: u32,
    /// The times that a corner of the body left the road.
    pub departures: u32,
    /// The stops with nobody crossing and the road going on.
    pub needless_stops: u32,
    /// Those of them, and of the other stops, from which it did not go on by itself, and was carried on.
    pub rescues: u32,
    /// The way driven on open road, and the way that the true range would have allowed in that time.
    pub open_m: [f64; 2],
}

impl Score {
    /// The speed on open road, as a share of what the true range would allow.
    pub fn speed_share(&self) -> f64 {
        self.open_m[0] / self.open_m[1]
    }
}

impl Add for Score {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            distance_m: self.distance_m + other.distance_m,
            collisions: self.collisions + other.collisions,
            departures: self.departures + other.departures,
            needless_stops: self.needless_stops + other.needless_stops,
            rescues: self.rescues + other.rescues,
            open_m: [0, 1].map(|part| self.open_m[part] + other.open_m[part]),
        }
    }
}

#[derive(Default)]
pub(super) struct Judge {
    pub score: Score,
    is_touching: bool,
    is_off_road: bool,
    is_moving: bool,
    /// How long it has been stopped with nobody crossing.
    pub idle_s: f32,
    stopped_s: f32,
}

impl Judge {
    pub fn going_on(score: Score) -> Self {
        Self { score, ..Self::default() }
    }

    pub fn observe(&mut self, world: &World, vehicle: &Vehicle, elapsed_s: f32) {
        let ([rear, front], front_m) = (vehicle.extent_m(), vehicle.front_x_m());
        let corners = [rear, front, Point2::new(rear.x, front.y), Point2::new(front.x, rear.y)];
        let is_off_road = corners.iter().any(|corner| world.outside_m(vehicle.pose * corner) > 0.0);
        let is_touching = world.obstacles().any(|thing| touches(world, vehicle, thing));
        self.score.departures += u32::from(is_off_road && !self.is_off_road);
        self.score.collisions += u32::from(is_touching && !self.is_touching);
        (self.is_off_road, self.is_touching) = (is_off_road, is_touching);

        let (speed_mps, top_mps, width_m) =
            (vehicle.actual.speed_mps, vehicle.settings.top_speed_mps as f32, 2.0 * front.y);
        let is_within = |x_m: f32, widths: f32| (-4.0 * width_m..widths * width_m).contains(&(x_m - front_m));
        let is_crossing = |thing: &Thing| world.outside_m(world.middle_of(thing, 0.0)) < thing.width_m;
        let is_met = |widths: f32| {
            world.walkers.iter().any(|walker| is_crossing(&walker.thing) && is_within(walker.thing.along_m, widths))
        };
        let is_stopped = speed_mps < STOPPED_SHARE * top_mps;
        let is_needed = is_met(NEAR_WIDTHS) || is_within(world.end_m(), NEAR_WIDTHS);
        self.score.needless_stops += u32::from(is_stopped && self.is_moving && !is_needed);
        self.is_moving = !is_stopped && (self.is_moving || speed_mps > MOVING_SHARE * top_mps);
        self.idle_s = if is_stopped && !is_met(NEAR_WIDTHS) { self.idle_s + elapsed_s } else { 0.0 };
        self.stopped_s = if is_stopped { self.stopped_s + elapsed_s } else { 0.0 };

        self.score.distance_m += f64::from(speed_mps * elapsed_s);
        let is_parked_ahead = world.parked.iter().any(|thing| is_within(thing.along_m, OPEN_WIDTHS));
        if !(is_parked_ahead || is_met(OPEN_WIDTHS) || is_within(world.end_m(), OPEN_WIDTHS)) {
            let allowed_mps = vehicle.settings.speed_limit_mps((OPEN_WIDTHS * width_m).into());
            self.score.open_m[0] += f64::from(speed_mps * elapsed_s);
            self.score.open_m[1] += allowed_mps * f64::from(elapsed_s);
        }
    }

    pub fn is_stuck(&self) -> bool {
        self.idle_s > STUCK_S[0] || self.stopped_s > STUCK_S[1]
    }

    pub fn has_crashed(&self) -> bool {
        self.is_touching || self.is_off_road
    }

    pub fn is_at_end(&self, world: &World, vehicle: &Vehicle) -> bool {
        world.end_m() - vehicle.front_x_m() < NEAR_WIDTHS * vehicle.settings.width_m as f32
    }
}

/// A thing's footprint is taken as slices across it, a hand apart.
fn touches(world: &World, vehicle: &Vehicle, thing: &Thing) -> bool {
    let [rear, front] = vehicle.extent_m();
    let is_near =
        (thing.along_m - vehicle.pose.translation.x).abs() < 2.0 * (thing.length_m() + front.x + thing.width_m);
    let slices = (0..=(thing.length_m() / 0.05) as u16).map(|slice| world.middle_of(thing, f32::from(slice) * 0.05));
    is_near
        && slices
            .map(|middle| vehicle.pose.inverse_transform_point(&middle))
            .any(|middle| (rear.x..front.x).contains(&middle.x) && middle.y.abs() < front.y + thing.width_m / 2.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulation::Platform;

    #[test]
    fn waiting_for_someone_who_never_moves_ends_as_stuck() {
        let (mut world, mut judge) = (World::new(Platform::Car, 1), Judge::default());
        let along_m = world.walkers[0].thing.along_m;
        world.walkers[0].thing.across_m = world.pose_at(along_m).translation.y;
        let vehicle = Vehicle::new(Platform::Car, Default::default(), world.pose_at(along_m - 10.0));
        judge.observe(&world, &vehicle, 30.0);
        assert!(!judge.is_stuck());
        judge.observe(&world, &vehicle, 31.0);
        assert!(judge.is_stuck());
    }
}
