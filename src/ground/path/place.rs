//! The place across the road that the path keeps to.

use super::body::Body;
use super::route::{Bound, Gate};
use crate::geometry::{Keep, Lean};

/// The path that keeps to an edge runs this many widths from it, beside its margin.
const KEEPING_WIDTHS: f64 = 0.9;
/// The place is measured at this many of the nearest gates that show the edge.
const MEASURED_GATES: usize = 8;
/// A vehicle that drives so many widths at more than this share of one from its place has been given another.
const LEAVING_WIDTHS: f64 = 25.0;
const LEFT_SHARE: f64 = 0.8;
/// Within this share of a width, it is in its place.
const IN_PLACE_SHARE: f64 = 0.3;
/// The road's width is taken to grow by no more than this share of the way.
const WIDENING: f64 = 0.02;
/// While the vehicle is in its place, the road's usual width is averaged over so many of its own.
const USUAL_WIDTHS: f64 = 15.0;
/// Both edges may seem to move away by this many widths, as pavements pass for road. Any more is a fork.
const PAVEMENT_WIDTHS: f64 = 1.5;

/// A distance from one of the road's edges, which are numbered as a gate's sides are.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub side: usize,
    gap_m: f64,
    /// What it leaves to the other side, where the road is wide enough.
    room_m: f64,
    /// The road's usual width.
    road_width_m: f64,
    /// Whether it was asked for, and so is sought from however far.
    pub is_ordered: bool,
}

impl Place {
    fn new(side: usize, gap_m: f64, is_ordered: bool) -> Self {
        Self { side, gap_m, room_m: f64::INFINITY, road_width_m: f64::INFINITY, is_ordered }
    }

    /// Where the path should cross a gate, if that shows the edge. A narrow road is driven in its middle.
    pub fn offset_m(&self, gate: &Gate) -> Option<f64> {
        let (own, other) = (gate.sides[self.side], gate.sides[1 - self.side]);
        let width_m = matches!(other.bound, Bound::Edge | Bound::Thing).then_some((own.plain_m - other.plain_m).abs());
        let gap_m = self.gap_m.min(width_m.map_or(f64::INFINITY, |width_m| width_m - self.room_m.min(width_m / 2.0)));
        (own.bound == Bound::Edge && gap_m.is_finite()).then_some(own.plain_m + gap_m * [1.0, -1.0][self.side])
    }

    /// The same, but an edge that has moved away while the other has stayed does not draw the path after it.
    /// It may be a side road's, or a pavement's that passes for road. One that is out of reach leaves the other
    /// to lead. `now_m` is where the path crosses now.
    pub fn target_m(&self, gate: &Gate, now_m: f64, body_width_m: f64) -> Option<f64> {
        let (own, other, inwards) = (gate.sides[self.side], gate.sides[1 - self.side], [1.0, -1.0][self.side]);
        let other_gap_m = self.road_width_m - self.gap_m;
        if other.bound != Bound::Edge || !other_gap_m.is_finite() {
            return self.offset_m(gate);
        } else if own.bound == Bound::None {
            return Some(other.plain_m - inwards * other_gap_m);
        }
        let offset_m = self.offset_m(gate)?;
        let own_away_m = inwards * (now_m - offset_m);
        let other_away_m = inwards * (other.plain_m - now_m) - other_gap_m;
        let unexplained_m = (-other_away_m).max(other_away_m - PAVEMENT_WIDTHS * body_width_m).max(0.0);
        Some(offset_m + inwards * (own_away_m - unexplained_m).max(0.0))
    }

    /// Takes in the road's width, as seen from this place over `driven_m`. A narrowing is not usual.
    fn learn_width(&mut self, width_m: f64, driven_m: f64, body_width_m: f64) {
        if self.road_width_m.is_infinite() {
            self.road_width_m = width_m;
        } else if width_m > self.road_width_m - IN_PLACE_SHARE * body_width_m {
            self.road_width_m += (driven_m / (USUAL_WIDTHS * body_width_m)).min(1.0) * (width_m - self.road_width_m);
        }
    }

    /// The same place on a road of this width, held from the edge of `side`, which it then follows at a fork.
    fn held_from(self, side: usize, width_m: f64) -> Self {
        let own_gap_m = self.gap_m.min(width_m / 2.0);
        let (gap_m, room_m) =
            if side == self.side { (own_gap_m, self.room_m) } else { (width_m - own_gap_m, own_gap_m) };
        Self { room_m, ..Self::new(side, gap_m, true) }
    }
}

pub(super) struct PlaceKeeper {
    keep: Keep,
    held: Option<Place>,
    /// How far the vehicle has driven away from the held place.
    astray_m: f64,
    /// The least that the road has been wide of late. At a fork it widens.
    road_width_m: Option<f64>,
}

/// The mean of the first values, if there are enough.
fn nearest(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.take(MEASURED_GATES).fold((0, 0.0), |(count, sum), value| (count + 1, sum + value));
    (count == MEASURED_GATES).then_some(sum / count as f64)
}

fn near_width_m(gates: &[Gate]) -> Option<f64> {
    let between_edges = gates.iter().filter(|gate| gate.sides.iter().all(|side| side.bound == Bound::Edge));
    nearest(between_edges.map(|gate| gate.sides[1].plain_m - gate.sides[0].plain_m))
}

impl PlaceKeeper {
    pub fn new(keep: Keep) -> Self {
        Self { keep, held: None, astray_m: 0.0, road_width_m: None }
    }

    pub fn reset(&mut self) {
        *self = Self::new(self.keep);
    }

    /// `course_m` says how far left of the last path the vehicle itself is heading to pass a gate.
    pub fn follow(
        &mut self,
        gates: &[Gate],
        body: &Body,
        lean: Lean,
        driven_m: f64,
        course_m: impl Fn(&Gate) -> f64,
    ) -> Option<Place> {
        if let Some(width_m) = near_width_m(gates) {
            self.road_width_m =
                Some(self.road_width_m.map_or(width_m, |last_m| width_m.min(last_m + WIDENING * driven_m)));
        }
        let gap_m = KEEPING_WIDTHS * body.width_m + body.margin_m;
        let place = match self.keep {
            Keep::Right => Place::new(0, gap_m, true),
            Keep::Left => Place::new(1, gap_m, true),
            Keep::Middle => Place::new(0, f64::INFINITY, true),
            Keep::Place => self.hold(gates, body, if lean == Lean::None { driven_m } else { 0.0 }, course_m)?,
        };
        let leant_to = self.road_width_m.filter(|_| lean != Lean::None);
        Some(leant_to.map_or(place, |width_m| place.held_from(usize::from(lean == Lean::Left), width_m)))
    }

    fn hold(&mut self, gates: &[Gate], body: &Body, driven_m: f64, course_m: impl Fn(&Gate) -> f64) -> Option<Place> {
        if let Some(held) = &mut self.held {
            let miss_m = nearest(gates.iter().filter_map(|gate| Some(held.offset_m(gate)? - course_m(gate))));
            let is_passing = gates.iter().skip(gates.len() / 3).any(|gate| gate.sides[held.side].bound == Bound::Thing);
            match miss_m {
                Some(miss_m) if miss_m.abs() < LEFT_SHARE * body.width_m => {
                    self.astray_m = 0.0;
                    let width_m = near_width_m(gates).filter(|_| miss_m.abs() < IN_PLACE_SHARE * body.width_m);
                    width_m.inspect(|&width_m| held.learn_width(width_m, driven_m, body.width_m));
                }
                _ if is_passing => {}
                _ => self.astray_m += driven_m,
            }
        }
        if self.held.is_none() || self.astray_m > LEAVING_WIDTHS * body.width_m {
            let of_side = |side: usize| {
                let edges = gates.iter().filter(|gate| gate.sides[side].bound == Bound::Edge);
                let gaps_m = edges.map(|gate| (gate.sides[side].plain_m - course_m(gate)) * [-1.0, 1.0][side]);
                let road_width_m = self.road_width_m.unwrap_or(f64::INFINITY);
                Some(Place { road_width_m, ..Place::new(side, nearest(gaps_m)?, false) })
            };
            self.held = (0..2).filter_map(of_side).min_by(|a, b| a.gap_m.total_cmp(&b.gap_m));
            self.astray_m = 0.0;
        }
        self.held
    }
}

#[cfg(test)]
mod tests {
    use super::super::route::Side;
    use super::*;

    const PLACE: Place = Place { side: 0, gap_m: 2.0, room_m: f64::INFINITY, road_width_m: 7.0, is_ordered: false };

    fn gate(edges_m: [f64; 2]) -> Gate {
        let side = |offset_m| Side { offset_m, plain_m: offset_m, bound: Bound::Edge, is_obstacle: false };
        Gate { station: 0, sides: edges_m.map(side) }
    }

    #[test]
    fn the_path_follows_its_edge_inwards_and_round_a_bend_but_not_where_the_road_only_widens() {
        let target_m = |edges_m| PLACE.target_m(&gate(edges_m), 0.0, 2.0).unwrap();
        assert_eq!([[-1.0, 5.0], [-3.0, 4.0], [-4.0, 5.0], [-2.0, 8.0]].map(target_m), [1.0, -1.0, 0.0, 0.0]);
        assert_eq!([[-4.0, 7.0], [-7.0, 10.0]].map(target_m), [0.0, -2.0], "between pavements, and at a fork");
    }

    #[test]
    fn the_other_edge_leads_when_its_own_is_out_of_reach() {
        let mut open = gate([-14.0, 6.0]);
        open.sides[0].bound = Bound::None;
        assert_eq!(PLACE.target_m(&open, 0.0, 2.0), Some(1.0));
    }

    #[test]
    fn the_usual_width_follows_the_road_but_not_a_narrowing() {
        let [wider_m, narrowed_m] = [9.0, 4.0].map(|width_m| {
            let mut place = PLACE;
            (0..200).for_each(|_| place.learn_width(width_m, 1.0, 2.0));
            place.road_width_m
        });
        assert!(wider_m > 8.9 && narrowed_m == 7.0, "{wider_m} {narrowed_m}");
    }
}
