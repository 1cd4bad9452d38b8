//! What the map needs of each cell of the picture, packed into words so that one read fetches it.

use fearless_simd::{i32x16, mask32x16, prelude::*};
use fearless_simd_macros::simd;
use nalgebra::Matrix3;

use super::Sighting;
use super::projector::Projector;
use crate::grid::cells::{CELLS, COLUMNS, CellSet, ROWS, TEXT_ROWS};
use crate::vector::{LANES, Lanes, load, neighbours, rows_around, splat};

/// A look is log luma and log(R/B), in seven bits each, and whether it is that of plain road.
const LOOK_BITS: i32 = ((1 << 14) - 1) | IS_BY_PLAIN;
const LEVELS_PER_UNIT: f32 = 32.0;
const LEAST_LOOK: [f32; 2] = [1.7, -2.0];
/// A place has changed if either is this far from all that is now around it.
pub(super) const CHANGE: [f32; 2] = [0.1, 0.15];
/// What is not road is taken to lie on the ground for this share of the range beyond an edge. Further on it may stand up.
const EDGE_DEPTH_SHARE: f32 = 0.1;
/// The most that the road's end is drawn in by, and the camera heights from which it is.
const FRINGE_CELLS: usize = 3;
const NEAREST_FRINGE: f32 = 10.0;
const SLIVER_ROWS: usize = 3;
/// Road that shows under a vehicle, between its wheels, is no way to drive. Such a gap has at most these cells.
const ARCH_ROWS: usize = 3;
const ARCH_REACH: usize = 12;

const IS_BY_PLAIN: i32 = 1 << 24;
const IS_PLAIN: i32 = 1 << 25;
const IS_FLAT: i32 = 1 << 26;
const IS_DISCOUNTED: i32 = 1 << 27;
const IS_OBSTACLE: i32 = 1 << 28;
const IS_HIDDEN: i32 = 1 << 29;
const IS_AT_EDGE: i32 = 1 << 30;
const IS_AMID_ROAD: i32 = 1 << 31;

/// For each cell, its word, and its bounds: the least look around it, then the most.
pub(super) struct CellWords {
    pub words: Vec<i32>,
    pub bounds: Vec<i32>,
}

impl CellWords {
    pub fn new() -> Self {
        Self { words: vec![0; CELLS], bounds: vec![0; CELLS] }
    }
}

#[inline(always)]
fn field<S: Simd>(words: i32x16<S>, place: u32) -> i32x16<S> {
    (words >> (7 * place)) & 127
}

/// Whether nothing within `bounds` has this earlier look. A place that is missed by a cell has not changed.
#[inline(always)]
pub(super) fn has_changed<S: Simd>(bounds: i32x16<S>, look: i32x16<S>) -> mask32x16<S> {
    let [luma, hue] = CHANGE.map(|change| (change * LEVELS_PER_UNIT) as i32);
    (field(bounds, 0) - field(look, 0)).max(field(look, 0) - field(bounds, 2)).simd_gt(luma)
        | (field(bounds, 1) - field(look, 1)).max(field(look, 1) - field(bounds, 3)).simd_gt(hue)
}

/// Sixteen words: the look, the rise, and eight flags.
#[derive(Clone, Copy)]
pub(super) struct Words<S: Simd>(pub i32x16<S>);

impl<S: Simd> Words<S> {
    #[inline(always)]
    pub fn look(self) -> i32x16<S> {
        self.0 & LOOK_BITS
    }

    /// How high what is not road reaches above it, as a share of the camera's height.
    #[inline(always)]
    pub fn rise(self) -> Lanes<S> {
        field(self.0, 2).to_float::<Lanes<S>>() * (1.0 / 127.0)
    }

    #[inline(always)]
    pub fn is_obstacle(self) -> mask32x16<S> {
        (self.0 & IS_OBSTACLE).simd_gt(0)
    }

    /// Whether it is plainly road.
    #[inline(always)]
    pub fn is_plain(self) -> mask32x16<S> {
        (self.0 & IS_PLAIN).simd_gt(0)
    }

    /// Whether it is that or next to it. Even a sharp edge has a rim of doubt.
    #[inline(always)]
    pub fn is_by_plain(self) -> mask32x16<S> {
        (self.0 & IS_BY_PLAIN).simd_gt(0)
    }

    /// Whether it has been shown to lie flat amid the road, whatever the mask says.
    #[inline(always)]
    pub fn is_flat(self) -> mask32x16<S> {
        (self.0 & IS_FLAT).simd_gt(0)
    }

    /// Whether it lies under a vehicle or burnt-in text, or in the fringe, where road in the mask is no way to drive.
    #[inline(always)]
    pub fn is_discounted(self) -> mask32x16<S> {
        (self.0 & IS_DISCOUNTED).simd_gt(0)
    }

    /// Whether it shows the vehicle itself.
    #[inline(always)]
    pub fn is_hidden(self) -> mask32x16<S> {
        (self.0 & IS_HIDDEN).simd_gt(0)
    }

    /// Whether there is nothing but road around it.
    #[inline(always)]
    pub fn is_amid_road(self) -> mask32x16<S> {
        self.0.simd_lt(0)
    }

    /// Whether it is just beyond the road's end, or the first ground in view.
    #[inline(always)]
    pub fn is_at_edge(self) -> mask32x16<S> {
        (self.0 & IS_AT_EDGE).simd_gt(0)
    }
}

/// Scraps of not-road along the picture's lower edge, with road just beyond: the tip of a bonnet, or a line half in view.
fn slivers(road: &CellSet) -> CellSet {
    let (mut scraps, top) = (CellSet::EMPTY, ROWS - SLIVER_ROWS);
    for x in (0..COLUMNS).filter(|&x| road.contains(x, top - 1)) {
        (top..ROWS).filter(|&y| !road.contains(x, y)).for_each(|y| scraps.insert(x, y));
    }
    scraps.dilated()
}

/// The doubtful rim of the road's far end, where a few rows are many metres. The mask already shuns an obstacle's foot.
fn fringe(seen: &Sighting) -> CellSet {
    let around = |cells: CellSet| (0..FRINGE_CELLS).fold(cells, |cells, _| cells.dilated());
    let leads_to_sure_road = (*seen.road & !seen.doubtful_road).fanned_down();
    seen.doubtful_road & around(!*seen.road) & !(around(*seen.obstacles) | leads_to_sure_road)
}

/// `least_depth` is that of an edge, in camera heights.
#[simd]
pub(super) fn pack<S: Simd>(
    simd: S,
    seen: &Sighting<'_>,
    flat: &CellSet,
    projector: &Projector,
    level_from_optical: &Matrix3<f32>,
    least_depth: f32,
    CellWords { words, bounds }: &mut CellWords,
) {
    // Down the middle of the picture, in camera heights.
    let ranges: [f32; ROWS] = std::array::from_fn(|row| {
        let ray = projector.cell_rays[row * COLUMNS + COLUMNS / 2].map(|ray| level_from_optical * ray);
        ray.filter(|ray| ray.z < -1e-3).map_or(1e3, |ray| ray.xy().norm() / -ray.z)
    });
    let first = ranges.iter().position(|&range| range < 1e3).unwrap_or(0).saturating_sub(ROWS / 8);
    let arches = (seen.obstacles.dilated() & !*seen.road).arches(ARCH_ROWS, ARCH_REACH) & *seen.road;
    let fringe =
        fringe(seen) & CellSet::rectangle(0..COLUMNS, 0..ranges.partition_point(|&range| range > NEAREST_FRINGE));
    let road = *seen.road & !(arches | fringe) | *flat;
    let (obstacles, zero, none) = (seen.obstacles.dilated() | arches, splat(simd, 0.0), i32x16::splat(simd, 0));
    // The mask gives the vehicle a wide berth, which is no edge of the road.
    let vehicle = seen.own_vehicle.dilated().dilated();
    // The view begins beyond burnt-in text. If it began below that, it would also end there.
    let hidden = vehicle | ((vehicle.filled_down(ROWS - TEXT_ROWS) | slivers(&road)) & !obstacles);
    let discounted = arches | fringe | seen.own_vehicle.filled_down(ROWS - TEXT_ROWS);
    let by_plain = seen.plain_road.dilated();
    let (words, amid_road) = (&mut words[..CELLS], (road | hidden).eroded().eroded());

    let mut runs = [splat(simd, ROWS as f32); COLUMNS / LANES];
    for y in first..ROWS {
        let planes = [rows_around(seen.luma, COLUMNS, y), rows_around(seen.hue, COLUMNS, y)];
        let rise_per_row = 127.0 * (1.0 - ranges[y] / ranges[y.saturating_sub(1)]).max(0.0);
        for (block, run) in runs.iter_mut().enumerate() {
            let (x, at) = (block * LANES, y * COLUMNS + block * LANES);
            *run = road.lanes(simd, at).select(zero, *run + 1.0);
            let (mut word, mut around) = ((*run * rise_per_row).min(127.0).to_int::<i32x16<S>>() << 14, none);
            for (place, ([above, row, below], zero)) in [0, 7].into_iter().zip(planes.into_iter().zip(LEAST_LOOK)) {
                let ([left, look, right], up, down) =
                    (neighbours(simd, row, x), load(simd, above, x), load(simd, below, x));
                let (least, most) =
                    (look.min(left).min(right).min(up).min(down), look.max(left).max(right).max(up).max(down));
                word |= level(look - zero) << place;
                around |= (level(least - zero) | level(most - zero) << 14) << place;
            }
            around.store_slice(&mut bounds[at..at + LANES]);
            let flags = obstacles.lanes(simd, at).select(none + IS_OBSTACLE, none)
                | discounted.lanes(simd, at).select(none + IS_DISCOUNTED, none)
                | flat.lanes(simd, at).select(none + IS_FLAT, none)
                | seen.plain_road.lanes(simd, at).select(none + IS_PLAIN, none)
                | by_plain.lanes(simd, at).select(none + IS_BY_PLAIN, none)
                | hidden.lanes(simd, at).select(none + IS_HIDDEN, none)
                | amid_road.lanes(simd, at).select(none + IS_AMID_ROAD, none);
            (word | flags).store_slice(&mut words[at..at + LANES]);
        }
    }
    let (open, mut runs) = (road | hidden, [zero; COLUMNS / LANES]);
    for y in (first..ROWS).rev() {
        let nearest = ranges[y] - least_depth.max(EDGE_DEPTH_SHARE * ranges[y]);
        let depth_rows = 1 + ranges[y + 1..].iter().take_while(|&&range| range >= nearest).count();
        for (block, run) in runs.iter_mut().enumerate() {
            let at = y * COLUMNS + block * LANES;
            *run = open.lanes(simd, at).select(zero, *run + 1.0);
            let flag = run.simd_le(depth_rows as f32).select(none + IS_AT_EDGE, none);
            (i32x16::from_slice(simd, &words[at..at + LANES]) | flag).store_slice(&mut words[at..at + LANES]);
        }
    }
}

#[inline(always)]
fn level<S: Simd>(value: Lanes<S>) -> i32x16<S> {
    (value * LEVELS_PER_UNIT).max(0.0).min(127.0).to_int()
}
