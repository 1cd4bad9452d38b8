//! A smooth line from the vehicle's origin, given by its curvature at a few knots.

use nalgebra::{Point2, SVector, Vector2};

pub(super) const KNOTS: usize = 8;
const STATIONS_PER_KNOT: usize = 7;
pub(super) const STATIONS: usize = (KNOTS - 1) * STATIONS_PER_KNOT + 1;
/// The last two stations are this many times as far apart as the first two.
const SPREAD: f64 = 8.0;

/// A value at each knot. Between knots it changes evenly.
pub(super) type Knots = SVector<f64, KNOTS>;

/// The places along any curve at which the ground is looked at.
pub(super) struct Stations {
    pub along_m: [f64; STATIONS],
    /// How far left each moves when the curvature at each knot grows by one.
    pub leverage: [Knots; STATIONS],
}

impl Stations {
    pub fn new(length_m: f64) -> Self {
        let grown = |station: usize| SPREAD.powf(station as f64 / (STATIONS - 1) as f64) - 1.0;
        let along_m = std::array::from_fn(|station| length_m * grown(station) / grown(STATIONS - 1));
        let mut stations = Self { along_m, leverage: [Knots::zeros(); STATIONS] };
        let mut heading = Knots::zeros();
        for station in 1..STATIONS {
            let step_m = stations.step_m(station);
            let turn = stations.blend(stations.along_m[station] - step_m / 2.0) * step_m;
            stations.leverage[station] = stations.leverage[station - 1] + (heading + turn / 2.0) * step_m;
            heading += turn;
        }
        stations
    }

    /// From the station before.
    pub fn step_m(&self, station: usize) -> f64 {
        self.along_m[station] - self.along_m[station.saturating_sub(1)]
    }

    /// The station before a place, and the share of the way from it to the next.
    #[inline(always)]
    pub fn locate(&self, along_m: f64) -> (usize, f64) {
        let next = self.along_m.partition_point(|&at_m| at_m <= along_m).clamp(1, STATIONS - 1);
        (next - 1, (along_m - self.along_m[next - 1]) / self.step_m(next))
    }

    pub fn knot_m(&self, knot: usize) -> f64 {
        self.along_m[knot.min(KNOTS - 1) * STATIONS_PER_KNOT]
    }

    /// Each knot's share in the value at a place.
    pub fn blend(&self, along_m: f64) -> Knots {
        let knot = (1..KNOTS - 1).take_while(|&knot| self.knot_m(knot) <= along_m).count();
        let share = ((along_m - self.knot_m(knot)) / (self.knot_m(knot + 1) - self.knot_m(knot))).clamp(0.0, 1.0);
        Knots::ith(knot, 1.0 - share) + Knots::ith(knot + 1, share)
    }
}

pub(super) struct Curve<'a> {
    pub stations: &'a Stations,
    pub points_m: [Point2<f64>; STATIONS],
    /// The direction to the left at each station.
    pub lefts: [Vector2<f64>; STATIONS],
    pub curvatures_per_m: [f64; STATIONS],
    /// The stations before it has made a quarter turn, past which it no longer leads away.
    pub count: usize,
}

impl<'a> Curve<'a> {
    pub fn new(stations: &'a Stations, knots: &Knots) -> Self {
        let mut curve = Self {
            stations,
            points_m: [Point2::origin(); STATIONS],
            lefts: [Vector2::y(); STATIONS],
            curvatures_per_m: [knots[0]; STATIONS],
            count: 1,
        };
        let mut heading = 0.0f64;
        for station in 1..STATIONS {
            let (knot, step_m) = ((station - 1) / STATIONS_PER_KNOT, stations.step_m(station));
            let share = (stations.along_m[station] - stations.knot_m(knot))
                / (stations.knot_m(knot + 1) - stations.knot_m(knot));
            curve.curvatures_per_m[station] = knots[knot] + share * (knots[knot + 1] - knots[knot]);
            heading += step_m * curve.curvatures_per_m[station].midpoint(curve.curvatures_per_m[station - 1]);
            let (sin, cos) = (heading as f32).sin_cos();
            curve.lefts[station] = Vector2::new(-sin, cos).cast();
            curve.points_m[station] =
                curve.points_m[station - 1] + ahead(curve.lefts[station] + curve.lefts[station - 1]) * step_m / 2.0;
            curve.count += usize::from(curve.count == station && heading.abs() < std::f64::consts::FRAC_PI_2);
        }
        curve
    }

    /// The point that is so far along it, and the direction to its left. Behind the origin it is straight.
    #[inline(always)]
    pub fn at(&self, along_m: f64) -> (Point2<f64>, Vector2<f64>) {
        let (before, share) = self.stations.locate(along_m);
        let point = self.points_m[before].lerp(&self.points_m[before + 1], share);
        (point, self.lefts[before].lerp(&self.lefts[before + 1], share.max(0.0)))
    }

    /// How far left of the curve a front that is `front_m` ahead of the origin passes each station. It swings wide.
    pub fn swings_m(&self, front_m: f64) -> [f64; STATIONS] {
        std::array::from_fn(|station| {
            let reach_m = front_m.clamp(0.0, self.stations.along_m[station]);
            let (origin, left) = self.at(self.stations.along_m[station] - reach_m);
            (origin + ahead(left) * reach_m - self.points_m[station]).dot(&self.lefts[station])
        })
    }
}

fn ahead(left: Vector2<f64>) -> Vector2<f64> {
    Vector2::new(left.y, -left.x)
}
