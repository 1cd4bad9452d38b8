//! The place across the road that the path keeps to.

use super::body::Body;
use super::route::{Bound, Gate};
use crate::geometry::{Keep, Lean};

/// The path that keeps to an edge runs this many widths from it, beside its margin.
const KEEPING_WIDTHS: f64 = 0.9;
/// The place is measured at this many of the nearest gates that show the edge.
const MEASURED_GATES: usize = 8;
/// It is the mean over this time. One frame may be misread, and over a longer time the vehicle would have swerved.
const SETTLING_S: f64 = 1.5;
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

    /// The same place on a road of this width, held from the edge of `side`, which it then follows at a fork.
    fn held_from(self, side: usize, width_m: f64) -> Self {
        let own_gap_m = self.gap_m.min(width_m / 2.0);
        let (gap_m, room_m) =
            if side == self.side { (own_gap_m, self.room_m) } else { (width_m - own_gap_m, own_gap_m) };
        Self { room_m, ..Self::new(side, gap_m, true) }
    }
}

/// Since the place was last followed.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    pub driven_m: f64,
    pub elapsed_s: f64,
}

/// A weighted mean of lengths.
#[derive(Clone, Copy, Default)]
struct Mean {
    value_m: Option<f64>,
    weight: f64,
}

impl Mean {
    /// What came before counts for no more than `most_weight`. While nothing has any weight, the newest stands.
    fn add(&mut self, value_m: f64, weight: f64, most_weight: f64) {
        self.weight = self.weight.min(most_weight) + weight;
        let mean_m = self.value_m.filter(|_| self.weight > 0.0);
        self.value_m = Some(mean_m.map_or(value_m, |mean_m| mean_m + (value_m - mean_m) * weight / self.weight));
    }
}

/// The place that the vehicle was in when it set out, and the road's usual width as seen from there.
#[derive(Default)]
struct OwnPlace {
    /// To each edge, weighted by time.
    gaps: [Mean; 2],
    /// Weighted by the way.
    usual_width: Mean,
    /// How far the vehicle has driven away from it.
    astray_m: f64,
}

pub(super) struct PlaceKeeper {
    keep: Keep,
    own: OwnPlace,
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
        Self { keep, own: OwnPlace::default(), road_width_m: None }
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
        Progress { driven_m, elapsed_s }: Progress,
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
            Keep::Place => {
                let driven_m = if lean == Lean::None { driven_m } else { 0.0 };
                self.own.follow(gates, body.width_m, Progress { driven_m, elapsed_s }, course_m)?
            }
        };
        let leant_to = self.road_width_m.filter(|_| lean != Lean::None);
        Some(leant_to.map_or(place, |width_m| place.held_from(usize::from(lean == Lean::Left), width_m)))
    }
}

impl OwnPlace {
    /// It is held from the nearer edge.
    fn place(&self) -> Option<Place> {
        let road_width_m = self.usual_width.value_m.unwrap_or(f64::INFINITY);
        let of_side = |side: usize| Some(Place { road_width_m, ..Place::new(side, self.gaps[side].value_m?, false) });
        (0..2).filter_map(of_side).min_by(|a, b| a.gap_m.total_cmp(&b.gap_m))
    }

    fn follow(
        &mut self,
        gates: &[Gate],
        body_width_m: f64,
        Progress { driven_m, elapsed_s }: Progress,
        course_m: impl Fn(&Gate) -> f64,
    ) -> Option<Place> {
        if self.astray_m > LEAVING_WIDTHS * body_width_m {
            *self = Self::default();
        }
        let mut width_m = near_width_m(gates);
        if let Some(held) = self.place().filter(|_| self.gaps.iter().any(|gap| gap.weight >= SETTLING_S)) {
            let misses_m = gates.iter().filter_map(|gate| Some(held.offset_m(gate)? - course_m(gate)));
            let miss = nearest(misses_m).map_or(f64::INFINITY, |miss_m| miss_m.abs() / body_width_m);
            if miss < LEFT_SHARE {
                self.astray_m = 0.0;
            } else if !gates.iter().skip(gates.len() / 3).any(|gate| gate.sides[held.side].bound == Bound::Thing) {
                self.astray_m += driven_m;
            }
            // A narrowing is not usual.
            let least_m = self.usual_width.value_m.map_or(0.0, |usual_m| usual_m - IN_PLACE_SHARE * body_width_m);
            width_m = width_m.filter(|&width_m| miss < IN_PLACE_SHARE && width_m > least_m);
        } else {
            for (side, mean) in self.gaps.iter_mut().enumerate() {
                let edges = gates.iter().filter(|gate| gate.sides[side].bound == Bound::Edge);
                let gaps_m = edges.map(|gate| (gate.sides[side].plain_m - course_m(gate)) * [-1.0, 1.0][side]);
                nearest(gaps_m).inspect(|&gap_m| mean.add(gap_m, elapsed_s, SETTLING_S));
            }
        }
        width_m.inspect(|&width_m| self.usual_width.add(width_m, driven_m, USUAL_WIDTHS * body_width_m));
        self.place()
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

    /// The place after each stretch, which is so many frames between such edges, at 10 m/s and 10 Hz.
    fn place_after(stretches: &[(usize, [f64; 2])]) -> Place {
        let (mut own, progress) = (OwnPlace::default(), Progress { driven_m: 1.0, elapsed_s: 0.1 });
        for edges_m in stretches.iter().flat_map(|&(frames, edges_m)| std::iter::repeat_n(edges_m, frames)) {
            own.follow(&[(); MEASURED_GATES].map(|()| gate(edges_m)), 2.0, progress, |_| 0.0);
        }
        own.place().unwrap()
    }

    #[test]
    fn the_usual_width_follows_the_road_but_not_a_narrowing() {
        let [wider_m, narrowed_m] =
            [7.0, 2.0].map(|left_m| place_after(&[(20, [-2.0, 5.0]), (200, [-2.0, left_m])]).road_width_m);
        assert!(wider_m > 8.9 && narrowed_m == 7.0, "{wider_m} {narrowed_m}");
    }

    #[test]
    fn a_misread_first_frame_does_not_give_the_place_and_a_later_swerve_does_not_move_it() {
        let place = place_after(&[(1, [-5.0, 2.0]), (20, [-2.0, 5.0]), (20, [-4.0, 3.0])]);
        assert!(place.side == 0 && place.gap_m < 2.3, "{} {}", place.side, place.gap_m);
    }

    #[test]
    fn a_vehicle_that_has_long_left_its_place_has_a_new_one() {
        let place = place_after(&[(20, [-2.0, 5.0]), (80, [-5.0, 2.0])]);
        assert_eq!((place.side, place.gap_m), (1, 2.0));
    }
}
