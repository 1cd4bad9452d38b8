//! Tells a marking that lies alone on the road from a thing, by how it has grown as the vehicle came nearer.
//!
//! What stands keeps its shape. What lies flat grows twice as fast in height as in width.

mod known;

use arrayvec::ArrayVec;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use nalgebra::{Matrix2, Matrix3, Vector2};

use super::Sighting;
use super::projector::Projector;
use crate::grid::cells::{COLUMNS, CellSet, FINE, ROWS};
use crate::vector::{Floats, LANES, bilinear, load, splat, zeros};
use known::KnownMarking;

/// So many earlier pictures are kept, at least this many camera heights apart.
const PICTURES: usize = 10;
const SPACING: f64 = 0.5;
/// A marking is compared with the picture in which it had nearest the first share of its width, and within the others.
const BEST_SCALE: f32 = 0.67;
const SCALES: std::ops::Range<f32> = 0.5..0.82;
/// Only the nearest holes are judged. A marking may reach so many cells beyond its hole, which with those has at most so many.
const MOST_HOLES: usize = 3;
const REACH_CELLS: usize = 6;
const MOST_CELLS: usize = 1024;
/// A marking's cells have at least the first share of its greatest contrast, and the road around it at most the second.
const MARKING_SHARE: f32 = 0.4;
const RIM_SHARE: f32 = 0.15;
/// The most pixels that are compared.
const SAMPLES: usize = 8 * LANES;
/// The motion may have missed by this many pixels.
const SEARCH_PX: i8 = 2;
/// Lying flat must leave at most this share of its contrast unexplained, and at most this share of what standing does.
const MOST_MISFIT: f32 = 0.2;
const MOST_OF_UPRIGHT: f32 = 0.4;
/// Blur and noise leave about this much, which tells nothing.
const LEAST_MISFIT: f32 = 0.02;
/// What is fainter than this much log luma cannot be judged.
const LEAST_CONTRAST: f32 = 0.05;

struct Earlier {
    fine_luma: Floats,
    /// The rows above this were not kept.
    top: usize,
    /// Takes a present ray of the ground to this picture's. `None` if motion has been unknown since.
    from_present: Option<Matrix3<f32>>,
}

pub(super) struct Relief {
    /// The newest first.
    earlier: [Earlier; PICTURES],
    /// Forwards, in camera heights, since the newest.
    driven: f64,
    /// The markings that were flat in the last frame.
    known: ArrayVec<KnownMarking, MOST_HOLES>,
}

/// The pixels of a marking and its rim, from its middle.
struct Samples {
    places: [[f32; SAMPLES]; 2],
    /// Less their mean.
    values: [f32; SAMPLES],
    mean: f32,
    energy: f32,
}

/// Where a marking's pixels lay in an earlier picture.
#[derive(Clone, Copy)]
struct Warp {
    middle: Vector2<f32>,
    stretch: Matrix2<f32>,
}

impl Relief {
    pub fn new() -> Self {
        let earlier = std::array::from_fn(|_| Earlier { fine_luma: zeros(FINE.area()), top: 0, from_present: None });
        Self { earlier, driven: 0.0, known: ArrayVec::new() }
    }

    pub fn reset(&mut self) {
        self.earlier.iter_mut().for_each(|earlier| earlier.from_present = None);
        self.known.clear();
    }

    /// Takes the next frame, with the ground's homography to the last and the camera heights driven since, if known.
    pub fn follow(&mut self, fine_luma: &[f32], road: &CellSet, moved: Option<(Matrix3<f32>, f64)>) {
        for Earlier { from_present, .. } in &mut self.earlier {
            *from_present = from_present.zip(moved).map(|(from_last, (to_last, _))| from_last * to_last);
        }
        let Some((to_last, driven)) = moved else { return self.known.clear() };
        self.known.iter_mut().for_each(|marking| marking.follow(&to_last));
        self.driven = (self.driven + driven).max(0.0);
        if self.driven >= SPACING || self.earlier[0].from_present.is_none() {
            self.earlier.rotate_right(1);
            let (newest, top) = (&mut self.earlier[0], 2 * road.bounds().1.start);
            newest.fine_luma[top * FINE.width()..].copy_from_slice(&fine_luma[top * FINE.width()..]);
            (newest.top, newest.from_present, self.driven) = (top, Some(Matrix3::identity()), 0.0);
        }
    }

    /// What is shown to be flat of the holes in `road`. One that is cut off by the view's edge can only be known to be.
    pub fn flat_cells<S: Simd>(&mut self, simd: S, road: &CellSet, seen: &Sighting, projector: &Projector) -> CellSet {
        let (rim, known) = (!CellSet::rectangle(2..COLUMNS - 2, 2..ROWS - 2), self.known.take());
        let outside = (!*road).connected_to(&rim);
        let (mut holes, mut flat) = (!(*road | outside), CellSet::EMPTY);
        if !known.is_empty() {
            let cut_off = outside & !seen.own_vehicle.dilated().dilated();
            holes = holes | cut_off & !cut_off.connected_to(&CellSet::rectangle(0..COLUMNS, 0..2));
        }
        let nearest_holes = std::iter::from_fn(|| {
            let hole = holes.connected_to(&CellSet::of(holes.indices().last()?));
            holes = holes & !hole;
            Some(hole)
        });
        for hole in nearest_holes.take(MOST_HOLES) {
            let before = known.iter().find(|marking| marking.explains(simd, &hole, seen, projector));
            let marking = marking(&hole, seen.luma).filter(|_| hole & outside == CellSet::EMPTY);
            match marking.and_then(|marking| Some((marking, self.is_flat(simd, &marking, seen.fine_luma, projector)?)))
            {
                Some((marking, true)) => {
                    self.known.push(KnownMarking::new(&marking, seen, before));
                    flat = flat | marking & !outside;
                }
                Some((_, false)) => {}
                None => {
                    if let Some(marking) = before.filter(|marking| marking.is_sure()) {
                        self.known.push(*marking);
                        flat = flat | hole.dilated() & (*road | hole);
                    }
                }
            }
        }
        flat
    }

    /// `None` if no earlier picture can tell.
    #[simd]
    fn is_flat<S: Simd>(&self, simd: S, marking: &CellSet, fine_luma: &[f32], projector: &Projector) -> Option<bool> {
        let (columns, rows) = marking.bounds();
        let middle = Vector2::new(columns.start + columns.end, rows.start + rows.end).cast::<f32>();
        let warps = self.earlier.iter().filter_map(|earlier| Some((earlier, earlier.warp(simd, middle, projector)?)));
        let off_best = |warp: &Warp| (warp.stretch.m11 - BEST_SCALE).abs();
        let (earlier, flat) = warps
            .filter(|(_, warp)| SCALES.contains(&warp.stretch.m11))
            .min_by(|a, b| off_best(&a.1).total_cmp(&off_best(&b.1)))?;
        let samples = Samples::of(marking, middle, fine_luma)?;
        let upright = Matrix2::identity() * flat.stretch.m11;
        let misfit = |upright_share: f32| {
            let stretch = flat.stretch * (1.0 - upright_share) + upright * upright_share;
            Some(LEAST_MISFIT + earlier.least_misfit(simd, &samples, Warp { stretch, ..flat })?)
        };
        // Someone who lies along the road is about half upright.
        let lying = misfit(0.0)?;
        Some(lying < MOST_MISFIT && lying < MOST_OF_UPRIGHT * misfit(1.0)? && lying < misfit(0.5)?)
    }
}

/// The patch that gives a hole its contrast, with its rim, if it lies alone on the road.
///
/// Paint or a shadow would outweigh a fainter thing that was compared along with it, and so make that flat too.
fn marking(hole: &CellSet, luma: &[f32]) -> Option<CellSet> {
    let inner = (1..REACH_CELLS).fold(*hole, |cells, _| cells.dilated());
    let near = Some(inner.dilated()).filter(|near| near.count() <= MOST_CELLS)?;
    let mut levels: ArrayVec<f32, MOST_CELLS> = near.indices().map(|cell| luma[cell]).collect();
    let middle = levels.len() / 2;
    let road = *levels.select_nth_unstable_by(middle, f32::total_cmp).1;
    let contrast = |cell: usize| luma[cell] - road;
    let peak = hole.indices().max_by(|&a, &b| contrast(a).abs().total_cmp(&contrast(b).abs()))?;
    let mut alike = CellSet::EMPTY;
    for cell in near.indices().filter(|&cell| contrast(cell) / contrast(peak) > MARKING_SHARE) {
        alike.insert(cell % COLUMNS, cell / COLUMNS);
    }
    let marking = alike.connected_to(&CellSet::of(peak));
    let rim = marking.dilated().dilated() & !marking.dilated();
    let is_alone = rim.indices().all(|cell| (contrast(cell) / contrast(peak)).abs() < RIM_SHARE);
    (is_alone && marking & inner & CellSet::rectangle(2..COLUMNS - 2, 2..ROWS - 2) == marking)
        .then(|| marking.dilated())
}

impl Samples {
    /// `None` if it is too faint.
    fn of(marking: &CellSet, middle: Vector2<f32>, fine_luma: &[f32]) -> Option<Self> {
        let mut samples = Self { places: [[0.0; SAMPLES]; 2], values: [0.0; SAMPLES], mean: 0.0, energy: 0.0 };
        let cells: ArrayVec<_, MOST_CELLS> = marking.indices().collect();
        for sample in 0..SAMPLES {
            let pixel = sample * 4 * cells.len() / SAMPLES;
            // Thinning must not always take the same corner of a cell.
            let (cell, corner) = (cells[pixel / 4], pixel + pixel / 4);
            let (x, y) = (2 * (cell % COLUMNS) + corner % 2, 2 * (cell / COLUMNS) + corner / 2 % 2);
            (samples.places[0][sample], samples.places[1][sample]) =
                (x as f32 + 0.5 - middle.x, y as f32 + 0.5 - middle.y);
            // From further off it was more blurred.
            let at = y * FINE.width() + x;
            let row = |at: usize| fine_luma[at - 1] + 3.0 * fine_luma[at] + fine_luma[at + 1];
            samples.values[sample] = (row(at - FINE.width()) + row(at) + row(at + FINE.width())) / 15.0;
        }
        samples.mean = samples.values.iter().sum::<f32>() / SAMPLES as f32;
        samples.values.iter_mut().for_each(|value| *value -= samples.mean);
        samples.energy = samples.values.iter().map(|value| value * value).sum();
        Some(samples).filter(|samples| samples.energy > SAMPLES as f32 * LEAST_CONTRAST.powi(2))
    }
}

impl Earlier {
    /// That of the ground around `pixel`.
    #[inline(always)]
    fn warp<S: Simd>(&self, simd: S, pixel: Vector2<f32>, projector: &Projector) -> Option<Warp> {
        let mut rays = [[1.0; LANES]; 3];
        for (lane, pixel) in [pixel, pixel + Vector2::x(), pixel + Vector2::y()].into_iter().enumerate() {
            let ray = self.from_present? * projector.ray_at(pixel.x / 2.0, pixel.y / 2.0)?;
            (0..3).for_each(|axis| rays[axis][lane] = ray[axis]);
        }
        let places = projector.project([load(simd, &rays[0], 0), load(simd, &rays[1], 0), load(simd, &rays[2], 0)]);
        let [middle, right, below] = [0, 1, 2].map(|lane| {
            Vector2::new(places.across[lane] * FINE.width() as f32, places.down[lane] * FINE.height() as f32)
        });
        Some(Warp { middle, stretch: Matrix2::from_columns(&[right - middle, below - middle]) })
    }

    /// The least over small shifts of `warp`. `None` if some of it lies outside what was kept.
    #[inline(always)]
    fn least_misfit<S: Simd>(&self, simd: S, samples: &Samples, warp: Warp) -> Option<f32> {
        let (mut least, mut best) = (f32::MAX, warp);
        for (step, reach) in [(1.0, SEARCH_PX), (0.5, 1), (0.25, 1)] {
            let around = best.middle;
            for (x, y) in (-reach..=reach).flat_map(|x| (-reach..=reach).map(move |y| (x, y))) {
                let shifted = Warp { middle: around + Vector2::new(x, y).cast() * step, ..warp };
                let misfit = self.misfit(simd, samples, &shifted)?;
                if misfit < least {
                    (least, best) = (misfit, shifted);
                }
            }
        }
        Some(least)
    }

    /// The share of the samples' contrast that this picture does not explain, at any gain.
    #[simd]
    fn misfit<S: Simd>(&self, simd: S, samples: &Samples, Warp { middle, stretch }: &Warp) -> Option<f32> {
        let [mut sum, mut squares, mut products] = [splat(simd, 0.0); 3];
        for at in (0..SAMPLES).step_by(LANES) {
            let (across, down) = (load(simd, &samples.places[0], at), load(simd, &samples.places[1], at));
            let x = across.mul_add(stretch.m11, down.mul_add(stretch.m12, middle.x - 0.5));
            let y = across.mul_add(stretch.m21, down.mul_add(stretch.m22, middle.y - 0.5));
            let is_kept = x.simd_ge(0.0)
                & x.simd_lt(FINE.width() as f32 - 1.0)
                & y.simd_ge(self.top as f32)
                & y.simd_lt(FINE.height() as f32 - 1.0);
            if !is_kept.all_true() {
                return None;
            }
            let before = bilinear(&self.fine_luma, FINE.width(), x, y) - samples.mean;
            (sum, squares) = (sum + before, before.mul_add(before, squares));
            products = before.mul_add(load(simd, &samples.values, at), products);
        }
        let energy = squares.reduce_sum() - sum.reduce_sum().powi(2) / SAMPLES as f32;
        Some(1.0 - products.reduce_sum().max(0.0).powi(2) / (energy.max(1e-3) * samples.energy))
    }
}
