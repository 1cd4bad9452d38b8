//! Which way round things the path goes: the best way through a lattice that is laid along the last path.

use arrayvec::ArrayVec;
use fearless_simd::{mask32x16, prelude::*, u8x16};
use fearless_simd_macros::simd;
use nalgebra::Vector2;

use super::body::Body;
use super::curve::{Curve, STATIONS};
use crate::geometry::Lean;
use crate::ground::verdicts::{PLAIN, Verdict, Verdicts};
use crate::vector::{LANES, Lanes, load, splat, store};

/// The lines of the lattice, from right to left. A row of them is one word.
const LINES: usize = u64::BITS as usize;
const MIDDLE: usize = LINES / 2;
/// The steepest that the route leaves the last path.
const MOST_SLOPE: f64 = 0.6;
/// A station that is reached gains one if it is near, and this if it is the last.
const LAST_GAIN: f32 = 0.25;
/// What a vehicle's width costs: at each station that is so far off the last path, and for moving across once.
const OFFSET_COST: f32 = 0.04;
const SHIFT_COST: f32 = 0.15;
/// What each station gains for each width towards the side that the caller leans to.
const LEAN_GAIN: f32 = 0.12;
/// With less plain road than this across a gate, all of its road counts alike.
const LEAST_PLAIN_WIDTHS: f64 = 1.0;
/// What hides the ground behind it and has road within this many lines to each side is an obstacle, named or not.
const UPRIGHT_LINES: u32 = 5;
const UNREACHED: f32 = -1e9;

/// One side of the free ground at a station.
#[derive(Clone, Copy)]
pub(super) struct Side {
    /// Left of the last path.
    pub offset_m: f64,
    /// The same, less any doubtful road along an edge. The path keeps its place by this.
    pub plain_m: f64,
    pub bound: Bound,
    /// Whether a person, a vehicle or a thing stands right there.
    pub is_obstacle: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bound {
    /// The road's own edge.
    Edge,
    /// Something that stands on it, or the ground that this hides.
    Thing,
    /// What is not in view.
    Unseen,
    /// The lattice ends first.
    None,
}

/// The free ground at one station: its right side, then its left.
pub(super) struct Gate {
    pub station: usize,
    pub sides: [Side; 2],
}

pub(super) type Gates = ArrayVec<Gate, STATIONS>;

/// The lines of one station that have each kind of verdict.
#[derive(Clone, Copy, Default)]
struct Row {
    unknown: u64,
    hidden: u64,
    remembered_road: u64,
    road: u64,
    plain: u64,
    edge: u64,
    obstacle: u64,
}

/// The gates that the best route passes, from the vehicle's front on. `foot_m` is the camera's.
#[simd]
pub(super) fn find_gates<S: Simd>(
    simd: S,
    verdicts: &Verdicts,
    last: &Curve<'_>,
    body: &Body,
    foot_m: Vector2<f64>,
    lean: Lean,
) -> Gates {
    let (stations, line_m) = (last.stations, body.line_m);
    let first = stations.along_m.partition_point(|&along_m| along_m < body.front_m).max(1);
    let lines_of = |metres: f64| ((metres / line_m + 0.5) as usize).min(MIDDLE - 1);
    let under_vehicle = (1u64 << MIDDLE << lines_of(body.width_m + body.margin_m))
        .wrapping_sub(1 << MIDDLE >> lines_of(body.width_m + body.margin_m));
    let widths_per_line = (line_m / body.width_m) as f32;
    let shift_cost = SHIFT_COST * widths_per_line;

    let (mut rows, mut free, mut shifts) = ([Row::default(); STATIONS], [0u64; STATIONS], [0; STATIONS]);
    let mut values = [[UNREACHED; LINES + 2]; STATIONS];
    let (mut seen, mut leeway_m, mut best) = (0, 0.0, (0.0, first - 1));
    values[first - 1][1 + MIDDLE] = 0.0;
    for station in first..last.count {
        let (row, along_m) = (look_across(simd, verdicts, last, station, foot_m, line_m), stations.along_m[station]);
        // The map's cells lie askew to the picture's edge, so a line may pass in and out of view there.
        seen |= rows[station.saturating_sub(3)].road;
        let before_view = (row.remembered_road | row.unknown & under_vehicle) & !seen | row.hidden & under_vehicle;
        (rows[station], free[station]) = (row, row.road | before_view);
        let lines_before = (leeway_m / line_m) as usize;
        leeway_m += stations.step_m(station) * (along_m * body.most_curvature_per_m).min(MOST_SLOPE);
        shifts[station] = ((leeway_m / line_m) as usize - lines_before).min(LANES);

        let mut value = values[station - 1];
        (0..shifts[station]).for_each(|_| value = spread(simd, &value, shift_cost));
        // The vehicle may be brushing an edge now, and must be able to leave it.
        let fits = eroded(free[station], lines_of(body.half_width_m(along_m) * body.eased(along_m).midpoint(1.0)));
        let gain = 1.0 - (1.0 - LAST_GAIN) * (station as f32 / STATIONS as f32).powi(4);
        let mut most = splat(simd, UNREACHED);
        for at in (0..LINES).step_by(LANES) {
            let widths = Lanes::from_fn(simd, |lane| (at + lane) as f32 - MIDDLE as f32) * widths_per_line;
            let gained = load(simd, &value, 1 + at) + gain + widths * (LEAN_GAIN * lean as i8 as f32)
                - widths.abs() * OFFSET_COST;
            let gained = mask32x16::from_bitmask(simd, fits >> at).select(gained, splat(simd, UNREACHED));
            store(gained, &mut values[station], 1 + at);
            most = most.max(gained);
        }
        match most.reduce_max() {
            most if most < UNREACHED / 2.0 => break,
            most if most > best.0 => best = (most, station),
            _ => {}
        }
    }

    let mut lines = [MIDDLE; STATIONS];
    let (mut line, mut reach) = (MIDDLE, LINES);
    for station in (first..=best.1).rev() {
        let cost = if station == best.1 { 0.0 } else { shift_cost };
        let value = |from: &usize| values[station][1 + from] - cost * from.abs_diff(line) as f32;
        let within = line.saturating_sub(reach)..(line + reach + 1).min(LINES);
        line = within.max_by(|a, b| value(a).total_cmp(&value(b))).unwrap_or(line);
        (lines[station], reach) = (line, shifts[station]);
    }
    let mut is_hidden = [false; 2];
    let gate = |station: usize| {
        let (line, closed, row) = (lines[station] as i32, !free[station], &rows[station]);
        let ends = [
            line - (closed << (LINES as i32 - 1 - line)).leading_zeros() as i32,
            line + (closed >> line).trailing_zeros() as i32,
        ];
        let plain = row.plain & u64::MAX.unbounded_shl((ends[0] + 1) as u32) & !u64::MAX.unbounded_shl(ends[1] as u32);
        let plain_ends = [plain.trailing_zeros() as i32 - 1, LINES as i32 - plain.leading_zeros() as i32];
        let has_plain = f64::from(plain.count_ones()) * line_m > LEAST_PLAIN_WIDTHS * body.width_m;
        let sides = [0, 1].map(|side| {
            let bit = u32::try_from(ends[side]).ok().and_then(|end| 1u64.checked_shl(end)).unwrap_or(0);
            let is_obstacle = row.obstacle & bit != 0;
            is_hidden[side] |= is_obstacle;
            let bound = match () {
                () if bit == 0 => Bound::None,
                () if (row.unknown | row.hidden | row.remembered_road) & bit != 0 => Bound::Unseen,
                () if row.edge & bit != 0 && !is_hidden[side] => Bound::Edge,
                () => Bound::Thing,
            };
            let offset_m = |end: i32| (f64::from(end) - MIDDLE as f64 + 0.5 - side as f64) * line_m;
            let plain_end = if bound == Bound::Edge && has_plain { plain_ends[side] } else { ends[side] };
            Side { offset_m: offset_m(ends[side]), plain_m: offset_m(plain_end), bound, is_obstacle }
        });
        Gate { station, sides }
    };
    (first..=best.1).map(gate).collect()
}

#[inline(always)]
fn look_across<S: Simd>(
    simd: S,
    verdicts: &Verdicts,
    last: &Curve,
    station: usize,
    foot_m: Vector2<f64>,
    line_m: f64,
) -> Row {
    let (middle, left) =
        ((last.points_m[station].coords - foot_m).cast::<f32>(), (last.lefts[station] * line_m).cast::<f32>());
    let (mut row, mut behind) = (Row::default(), 0);
    for at in (0..LINES).step_by(LANES) {
        let lines = Lanes::from_fn(simd, |lane| (at + lane) as f32 - MIDDLE as f32);
        let across = verdicts.flagged_bytes_at(lines.mul_add(left.x, middle.x), lines.mul_add(left.y, middle.y));
        let across = u8x16::load_array(simd, across);
        let lines_of = |verdict: Verdict| (across & !PLAIN).simd_eq(verdict as u8).to_bitmask() << at;
        row.unknown |= lines_of(Verdict::Unknown);
        row.hidden |= lines_of(Verdict::Hidden) | lines_of(Verdict::HiddenRoad);
        row.remembered_road |= lines_of(Verdict::RememberedRoad) | lines_of(Verdict::HiddenRoad);
        row.plain |= (across & PLAIN).simd_gt(0).to_bitmask() << at;
        row.road |= lines_of(Verdict::Road);
        row.edge |= lines_of(Verdict::Edge) | lines_of(Verdict::Behind) | lines_of(Verdict::RememberedEdge);
        row.obstacle |= lines_of(Verdict::Obstacle) | lines_of(Verdict::Remembered);
        behind |= lines_of(Verdict::Behind);
    }
    let (right, left) =
        (1..=UPRIGHT_LINES).fold((0, 0), |(right, left), by| (right | row.road << by, left | row.road >> by));
    let amid_road = right & left & !row.road;
    if amid_road & behind != 0 {
        row.obstacle |= amid_road;
    }
    row
}

/// The lines that have `reach` free ones to each side.
fn eroded(free: u64, reach: usize) -> u64 {
    (0..reach).fold(free, |free, _| free & free << 1 & free >> 1)
}

/// The best value of each line and its two neighbours.
#[inline(always)]
fn spread<S: Simd>(simd: S, values: &[f32; LINES + 2], cost: f32) -> [f32; LINES + 2] {
    let mut spread = [UNREACHED; LINES + 2];
    for at in (0..LINES).step_by(LANES) {
        let beside = load(simd, values, at).max(load(simd, values, at + 2)) - cost;
        store(beside.max(load(simd, values, at + 1)), &mut spread, at + 1);
    }
    spread
}
