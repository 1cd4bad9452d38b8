//! Bends the last path, by least squares, so that it is smooth, keeps its place and stays clear of the gates' sides.

use nalgebra::SMatrix;

use super::body::Body;
use super::curve::{Curve, KNOTS, Knots};
use super::place::Place;
use super::route::{Bound, Gate};

const ITERATIONS: usize = 4;
/// An error of place is worth the curvature that mends it within so many widths, or at speed within this time.
const PLACE_WIDTHS: f64 = 3.0;
const PLACE_S: f64 = 0.6;
/// Being nearer a side than is comfortable is mended within this share of that, and being within the margin sooner.
const COMFORT_SHARE: f64 = 0.65;
const MARGIN_SHARE: f64 = 0.33;
/// The gates of the route's last widths count less and less, as road that ends or fades has corners that lead nowhere.
const FADING_WIDTHS: f64 = 4.0;
/// That is no more than this share of the route, or a vehicle would not steer where it cannot see far.
const FADING_SHARE: f64 = 0.3;
/// The comfortable gap beyond the margin, in widths: to an edge, and to a thing.
const EDGE_GAP: f64 = 0.25;
const THING_GAP: f64 = 0.45;
/// An edge that is this many widths from where it should be counts half. It may be a side road's.
const STRAY_WIDTHS: f64 = 0.6;
/// For a place that was asked for, only this share of that distance counts.
const ORDERED_SHARE: f64 = 0.25;
/// What the direction of an edge counts, beside the distance from the one that is kept to.
const DIRECTION_WEIGHT: f64 = 0.4;
/// A gate that is this many widths ahead counts half.
const SURE_WIDTHS: f64 = 9.0;
/// A change of curvature is spread over this share of the length in which an error of place is mended.
const EASING_SHARE: f64 = 0.6;
/// The weight of starting on the arc that the vehicle is on, beside that of any other change of curvature.
const DRIVEN_WEIGHT: f64 = 0.7;
/// What being curved costs, beside a change of curvature. More would cut bends, into the oncoming lane.
const BENDING_COST: f64 = 0.25;
/// The last path outweighs what this time has shown.
const MEMORY_S: f64 = 0.25;

type Square = SMatrix<f64, KNOTS, KNOTS>;

/// The normal equations, for the change of each knot.
#[derive(Clone, Default)]
struct Equations {
    matrix: Square,
    wish: Knots,
}

impl Equations {
    /// Asks that `row` times the change is `target`.
    #[inline(always)]
    fn ask(&mut self, row: &Knots, target: f64, weight: f64) {
        for (column, factor) in self.matrix.data.0.iter_mut().zip(row) {
            column.iter_mut().zip(&row.data.0[0]).for_each(|(entry, value)| *entry += weight * factor * value);
        }
        self.wish += row * (weight * target);
    }
}

pub(super) struct Fit<'a> {
    pub last: &'a Curve<'a>,
    pub knots: &'a Knots,
    pub body: &'a Body,
    pub gates: &'a [Gate],
    pub place: Option<Place>,
    pub speed_mps: f64,
    pub driven_per_m: Option<f64>,
    /// Since the last path; infinite if there was none.
    pub elapsed_s: f64,
}

impl Fit<'_> {
    /// The new curvature at each knot.
    #[inline(always)]
    pub fn solve(&self) -> Knots {
        let mending_m = (PLACE_WIDTHS * self.body.width_m).max(PLACE_S * self.speed_mps);
        let (smoothness, swings_m) = (self.smoothness(mending_m), self.last.swings_m(self.body.front_m));
        let mut change = Knots::zeros();
        for _ in 0..ITERATIONS {
            let mut equations = smoothness.clone();
            self.add_gates(&mut equations, &change, &swings_m, mending_m);
            change = equations.matrix.cholesky().map_or(change, |factors| factors.solve(&equations.wish));
        }
        (self.knots + change)
            .map(|curvature| curvature.clamp(-self.body.most_curvature_per_m, self.body.most_curvature_per_m))
    }

    #[inline(always)]
    fn smoothness(&self, mending_m: f64) -> Equations {
        let (mut equations, stations, easing_m) = (Equations::default(), self.last.stations, EASING_SHARE * mending_m);
        for knot in 0..KNOTS {
            let length_m = (stations.knot_m(knot + 1) - stations.knot_m(knot.saturating_sub(1))) / 2.0;
            equations.matrix[(knot, knot)] += length_m * (BENDING_COST + MEMORY_S / self.elapsed_s);
            equations.wish[knot] -= BENDING_COST * length_m * self.knots[knot];
            if knot > 0 {
                let (rise, step_m) = (
                    Knots::ith(knot, 1.0) - Knots::ith(knot - 1, 1.0),
                    stations.knot_m(knot) - stations.knot_m(knot - 1),
                );
                equations.ask(&rise, -rise.dot(self.knots), easing_m * easing_m / step_m);
            }
        }
        if let Some(driven_per_m) = self.driven_per_m {
            equations.ask(&Knots::x(), driven_per_m - self.knots[0], DRIVEN_WEIGHT * easing_m);
        }
        equations
    }

    /// What is asked at each gate, weighed by where the path would be after `change`.
    #[inline(always)]
    fn add_gates(&self, equations: &mut Equations, change: &Knots, swings_m: &[f64], mending_m: f64) {
        let (stations, &Body { width_m, margin_m, line_m, .. }) = (self.last.stations, self.body);
        let stiffness = |length_m: f64| length_m.powi(-4);
        let end_m = self.gates.last().map_or(0.0, |gate| stations.along_m[gate.station]);
        let is_ordered = self.place.is_some_and(|place| place.is_ordered);
        let belief = |miss_m: f64| (1.0 + (miss_m / (STRAY_WIDTHS * width_m)).powi(2)).recip();
        // For each edge: the sums of weight, weighted gap and weighted leverage, and its gap at the nearest gate.
        let mut edges = [(0.0, 0.0, Knots::zeros(), None); 2];
        for gate in self.gates {
            let (leverage, along_m) = (&stations.leverage[gate.station], stations.along_m[gate.station]);
            let fade = ((end_m - along_m) / (FADING_WIDTHS * width_m).min(FADING_SHARE * end_m)).min(1.0).powi(3);
            let share = fade * stations.step_m(gate.station) / (1.0 + (along_m / (SURE_WIDTHS * width_m)).powi(2));
            let (offset_m, mut weight, mut moment) = (leverage.dot(change), 0.0, 0.0);
            let mut pull = |target_m: f64, by: f64| (weight, moment) = (weight + by, moment + by * target_m);
            if let Some(target_m) = self.place.and_then(|place| place.target_m(gate, offset_m, width_m)) {
                pull(
                    target_m,
                    share
                        * stiffness(mending_m)
                        * belief((target_m - offset_m) * if is_ordered { ORDERED_SHARE } else { 1.0 }),
                );
            }
            for ((side, inwards), edge) in gate.sides.iter().zip([1.0, -1.0]).zip(&mut edges) {
                let swing_m = (-inwards * swings_m[gate.station]).max(0.0);
                let eased = if side.is_obstacle { 1.0 } else { self.body.eased(along_m) };
                let least_m = side.offset_m + inwards * (width_m / 2.0 + swing_m + (margin_m + line_m) * eased);
                let gap = match side.bound {
                    Bound::None => continue,
                    Bound::Unseen => 0.0,
                    Bound::Edge => EDGE_GAP,
                    Bound::Thing => THING_GAP,
                };
                let comfortable_m =
                    least_m + side.plain_m - side.offset_m + inwards * gap * width_m * self.body.eased(along_m);
                for (bound_m, length) in [(least_m, MARGIN_SHARE), (comfortable_m, COMFORT_SHARE)] {
                    if inwards * (bound_m - offset_m) > 0.0 {
                        pull(bound_m, share * stiffness(length * mending_m));
                    }
                }
                if side.bound == Bound::Edge {
                    let gap_m = side.plain_m - offset_m;
                    let by =
                        DIRECTION_WEIGHT * share * stiffness(mending_m) * belief(gap_m - *edge.3.get_or_insert(gap_m));
                    pull(side.plain_m, by);
                    (edge.0, edge.1, edge.2) = (edge.0 + by, edge.1 + by * side.plain_m, edge.2 + leverage * by);
                }
            }
            if weight > 0.0 {
                equations.ask(leverage, moment / weight, weight);
            }
        }
        // Only an edge's direction is asked for, so its mean distance is taken out again.
        for (weight, moment, leverage, _) in edges.into_iter().filter(|edge| edge.0 > 0.0) {
            equations.ask(&(leverage / weight), moment / weight, -weight);
        }
    }
}
