//! The place across the road that the path keeps to.

use super::body::Body;
use super::route::{Bound, Gate};
use crate::geometry::Keep;

/// The path that keeps to an edge runs this many widths from it, beside its margin.
const KEEPING_WIDTHS: f64 = 0.9;
/// The place is measured at this many of the nearest gates that show the edge.
const MEASURED_GATES: usize = 8;
/// A vehicle that drives so many widths at more than this share of one from its place has been given another.
const LEAVING_WIDTHS: f64 = 25.0;
const LEFT_SHARE: f64 = 0.3;

/// A distance from one of the road's edges, which are numbered as a gate's sides are.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub side: usize,
    gap_m: f64,
}

impl Place {
    /// Where the path should cross a gate, if that shows the edge. A narrow road is driven in its middle.
    pub fn offset_m(&self, gate: &Gate) -> Option<f64> {
        let (own, other) = (gate.sides[self.side], gate.sides[1 - self.side]);
        let is_open = matches!(other.bound, Bound::Unseen | Bound::None);
        let gap_m = self.gap_m.min(if is_open { f64::INFINITY } else { (own.offset_m - other.offset_m).abs() / 2.0 });
        (own.bound == Bound::Edge && gap_m.is_finite()).then_some(own.offset_m + gap_m * [1.0, -1.0][self.side])
    }
}

pub(super) struct PlaceKeeper {
    keep: Keep,
    held: Option<Place>,
    /// How far the vehicle has driven away from the held place.
    astray_m: f64,
}

/// The mean of the first values, if there are enough.
fn nearest(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.take(MEASURED_GATES).fold((0, 0.0), |(count, sum), value| (count + 1, sum + value));
    (count == MEASURED_GATES).then_some(sum / count as f64)
}

impl PlaceKeeper {
    pub fn new(keep: Keep) -> Self {
        Self { keep, held: None, astray_m: 0.0 }
    }

    pub fn reset(&mut self) {
        *self = Self::new(self.keep);
    }

    /// `course_m` says how far left of the last path the vehicle itself is heading to pass a gate.
    pub fn follow(&mut self, gates: &[Gate], body: &Body, driven_m: f64, course_m: impl Fn(&Gate) -> f64) -> Option<Place> {
        let gap_m = KEEPING_WIDTHS * body.width_m + body.margin_m;
        match self.keep {
            Keep::Right => return Some(Place { side: 0, gap_m }),
            Keep::Left => return Some(Place { side: 1, gap_m }),
            Keep::Middle => return Some(Place { side: 0, gap_m: f64::INFINITY }),
            Keep::Place => {}
        }
        if let Some(held) = self.held {
            let miss_m = nearest(gates.iter().filter_map(|gate| Some(held.offset_m(gate)? - course_m(gate))));
            let is_passing = gates.iter().skip(gates.len() / 3).any(|gate| gate.sides[held.side].bound == Bound::Thing);
            match miss_m {
                Some(miss_m) if miss_m.abs() < LEFT_SHARE * body.width_m => self.astray_m = 0.0,
                _ if is_passing => {}
                _ => self.astray_m += driven_m,
            }
        }
        if self.held.is_none() || self.astray_m > LEAVING_WIDTHS * body.width_m {
            let of_side = |side: usize| {
                let edges = gates.iter().filter(|gate| gate.sides[side].bound == Bound::Edge);
                let gaps_m = edges.map(|gate| (gate.sides[side].offset_m - course_m(gate)) * [-1.0, 1.0][side]);
                Some(Place { side, gap_m: nearest(gaps_m)? })
            };
            self.held = (0..2).filter_map(of_side).min_by(|a, b| a.gap_m.total_cmp(&b.gap_m));
            self.astray_m = 0.0;
        }
        self.held
    }
}
