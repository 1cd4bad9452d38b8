//! The evidence for road in each cell. Colour enters only relative to the mixtures, never as itself.

pub(crate) mod night;
mod paths;
pub(crate) mod verge;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::grid::cells::{CELLS, COLUMNS, CellSet, ROWS};
use super::grid::features::Features;
use super::mixture::appearance::{Appearance, near_field};
use super::mixture::gaussian::{Moments, Scorer, load_features, nearest};
use super::mixture::samples::Components;
use super::vector::{Floats, LANES, Lanes, asinh, ln, load, neighbours, splat, store, zeros};
use paths::Paths;

/// Each is scaled to a spread of about one.
#[derive(Clone, Copy)]
pub(crate) enum Cue {
    /// log(R/G) less the road's.
    Redness,
    /// log(B/G) less the road's.
    Blueness,
    /// Whether the gradient runs across or down.
    DirectionCos,
    /// Which diagonal it runs along.
    DirectionSin,
    /// The step of log luma across the cell.
    SlopeAcross,
    /// The step down it.
    SlopeDown,
    /// 1 in the patch where it matches the remembered road, -1 where it does not, and 0 outside.
    Trust,
    /// Log brightness less the road's.
    Brightness,
    /// Log gradient strength less the road's.
    Roughness,
    /// Log gradient strength.
    Texture,
    /// The distance to what the patch looks like in this frame.
    PatchDistance,
    /// The distance to the remembered road.
    RoadDistance,
    /// The log-likelihood ratio of road to not-road.
    Ratio,
    /// The summed mismatch on the cheapest way from trusted road.
    MixturePath,
    /// The strongest edge on the smoothest way from trusted road.
    EdgePath,
    /// Rows below the middle.
    Row,
    /// The distance to the remembered road in chroma alone, which a shadow moves little.
    ChromaDistance,
    /// Columns from the middle, to either side.
    Offside,
    /// [`Cue::Ratio`] averaged over 7 by 5 cells.
    MeanRatio,
    /// [`Cue::Roughness`] averaged likewise.
    MeanRoughness,
}

const CUES: usize = Cue::MeanRoughness as usize + 1;
/// The context stage reads the first cues, from which it can work out the rest.
pub(crate) const CONTEXT_CUES: usize = Cue::ChromaDistance as usize;
/// Fusion reads the last; a sign of colour or direction means nothing to it alone.
pub(crate) const FUSED_CUES: usize = CUES - Cue::Brightness as usize;

/// A cell within this squared distance of a remembered Gaussian looks like the road.
const MATCH_DISTANCE: f32 = 16.0;
/// A Gaussian with less weight than this does not make a colour road.
const LEAST_WEIGHT: f64 = 0.03;

/// How far above a hidden cell its stand-in lies; nearer cells show the edge of what hides it.
const PAINT_ROWS: usize = 3;

pub(crate) struct Cues {
    planes: [Floats; CUES],
    /// The cells that look like the remembered road.
    familiar: CellSet,
    paths: Paths,
    mismatch: Floats,
    scratch: Floats,
}

/// The mixtures, ready to score.
struct Scorers {
    patch: Components<Scorer<4>>,
    road: Components<Scorer<4>>,
    chroma: Components<Scorer<2>>,
    not_road: Components<Scorer<4>>,
    road_mean: [f32; 4],
}

impl Cues {
    pub fn new() -> Self {
        let mut planes: [Floats; CUES] = std::array::from_fn(|_| zeros(CELLS));
        for (y, row) in planes[Cue::Row as usize].chunks_exact_mut(COLUMNS).enumerate() {
            row.fill(3.0 * (y as f32 + 0.5) / ROWS as f32 - 1.5);
        }
        for (cell, offside) in planes[Cue::Offside as usize].iter_mut().enumerate() {
            *offside = (4.0 * ((cell % COLUMNS) as f32 + 0.5) / COLUMNS as f32 - 2.0).abs() - 1.0;
        }
        Self { planes, familiar: CellSet::EMPTY, paths: Paths::new(), mismatch: zeros(CELLS), scratch: zeros(CELLS) }
    }

    pub fn plane(&self, cue: Cue) -> &[f32] {
        &self.planes[cue as usize][..CELLS]
    }

    pub fn for_context(&self) -> &[Floats; CONTEXT_CUES] {
        self.planes.first_chunk().expect("some of the cues")
    }

    pub fn for_fusion(&self) -> &[Floats; FUSED_CUES] {
        self.planes.last_chunk().expect("some of the cues")
    }

    /// `appearance` has learned some road.
    pub fn measure<S: Simd>(&mut self, simd: S, features: &Features, appearance: &mut Appearance, patch: &CellSet) {
        let mut road = appearance.road.expected();
        road.retain(|gaussian| gaussian.mass >= LEAST_WEIGHT);
        let scorers = Scorers {
            patch: appearance.describe(simd, features, patch).iter().map(Moments::scorer).collect(),
            road: road.iter().map(Moments::scorer).collect(),
            chroma: road.iter().map(|gaussian| gaussian.marginal(1).scorer()).collect(),
            not_road: appearance.not_road.expected().iter().map(Moments::scorer).collect(),
            road_mean: appearance.road.total().mean().cast::<f32>().into(),
        };
        self.compare(simd, features, &scorers, patch);

        let trusted = *patch & self.familiar;
        let starts =
            if 2 * trusted.count() >= patch.count() { trusted } else { trusted | (self.familiar & near_field()) };
        self.trace_paths(simd, &starts);
        for (from, to) in [(Cue::Ratio, Cue::MeanRatio), (Cue::Roughness, Cue::MeanRoughness)] {
            let [from, to] = self.planes.get_disjoint_mut([from as usize, to as usize]).expect("two cues");
            box_mean(simd, from, &mut self.scratch, to);
        }
    }

    /// Continues the cues from above over `hidden`, so that a bonnet does not look like an obstacle to keep clear of.
    #[simd]
    pub fn paint_over<S: Simd>(&mut self, simd: S, hidden: &CellSet) {
        let first = hidden.bounds().1.start.max(PAINT_ROWS) * COLUMNS;
        for plane in &mut self.planes[..Cue::Row as usize] {
            for at in (first..CELLS).step_by(LANES) {
                store(
                    hidden.lanes(simd, at).select(load(simd, plane, at - PAINT_ROWS * COLUMNS), load(simd, plane, at)),
                    plane,
                    at,
                );
            }
        }
    }

    #[simd]
    fn compare<S: Simd>(&mut self, simd: S, features: &Features, scorers: &Scorers, patch: &CellSet) {
        let planes = self.planes.each_mut().map(|plane| &mut plane[..CELLS]);
        let mean = scorers.road_mean;
        for at in (0..CELLS).step_by(LANES) {
            let x = load_features(simd, &features.planes, at);
            let (road_distance, road_density) = score(&scorers.road, &x);
            let ratio = asinh((road_density - score(&scorers.not_road, &x).1).max(-200.0).min(200.0)) * 0.4;
            let familiar = road_distance.simd_lt(MATCH_DISTANCE);
            self.familiar.set_lane_bits(at, familiar.to_bitmask());
            let trust = familiar.select(splat(simd, 1.0), splat(simd, -1.0));
            let road_distance = squash(road_distance);
            store((road_distance + 0.2).max(0.0) + (-ratio).max(0.0), &mut self.mismatch, at);

            store(limit((x[1] - mean[1]) * 10.0), planes[Cue::Redness as usize], at);
            store(limit((x[2] - mean[2]) * 8.0), planes[Cue::Blueness as usize], at);
            store(load(simd, &features.direction[0], at) * 1.5, planes[Cue::DirectionCos as usize], at);
            store(load(simd, &features.direction[1], at) * 2.0, planes[Cue::DirectionSin as usize], at);
            store(limit(load(simd, &features.slope[0], at) * 12.0), planes[Cue::SlopeAcross as usize], at);
            store(limit(load(simd, &features.slope[1], at) * 12.0), planes[Cue::SlopeDown as usize], at);
            store(patch.lanes(simd, at).select(trust, splat(simd, 0.0)), planes[Cue::Trust as usize], at);
            store(limit((x[0] - mean[0]) * 3.0), planes[Cue::Brightness as usize], at);
            store(x[3] - mean[3], planes[Cue::Roughness as usize], at);
            store(x[3] + 2.7, planes[Cue::Texture as usize], at);
            store(squash(nearest(&scorers.patch, &x)), planes[Cue::PatchDistance as usize], at);
            store(road_distance, planes[Cue::RoadDistance as usize], at);
            store(squash(nearest(&scorers.chroma, &[x[1], x[2]])), planes[Cue::ChromaDistance as usize], at);
            store(ratio, planes[Cue::Ratio as usize], at);
        }
    }

    #[simd]
    fn trace_paths<S: Simd>(&mut self, simd: S, starts: &CellSet) {
        let cues = [Cue::Roughness, Cue::MixturePath, Cue::EdgePath].map(|cue| cue as usize);
        let [roughness, mixture, edge] = self.planes.get_disjoint_mut(cues).expect("three cues");
        self.paths.find::<S, false>(simd, starts, &self.mismatch, mixture);
        self.paths.find::<S, true>(simd, starts, roughness, edge);
        for at in (0..CELLS).step_by(LANES) {
            store(ln(load(simd, mixture, at) + 1.0).mul_add(0.6, -1.0), mixture, at);
            store(load(simd, edge, at).min(4.0) - 0.7, edge, at);
        }
    }
}

/// The least squared distance and the greatest log density among `scorers`.
#[inline(always)]
fn score<S: Simd>(scorers: &[Scorer<4>], x: &[Lanes<S>; 4]) -> (Lanes<S>, Lanes<S>) {
    let (mut least, mut greatest) = (splat(x[0].token(), 1e6), splat(x[0].token(), -1e6));
    for scorer in scorers {
        let distance = scorer.distance(x);
        (least, greatest) = (least.min(distance), greatest.max(scorer.log_density(distance)));
    }
    (least, greatest)
}

#[inline(always)]
fn squash<S: Simd>(squared_distance: Lanes<S>) -> Lanes<S> {
    ln(squared_distance + 1.0).mul_add(0.6, -1.4)
}

/// Linear near zero and never beyond four, so that a vivid colour counts little more than a clear one.
#[inline(always)]
fn limit<S: Simd>(difference: Lanes<S>) -> Lanes<S> {
    difference / difference.abs().mul_add(0.25, 1.0)
}

#[simd]
fn box_mean<S: Simd>(simd: S, plane: &[f32], scratch: &mut [f32], mean: &mut [f32]) {
    for y in 0..ROWS {
        for x in (0..COLUMNS).step_by(LANES) {
            let mut sum = splat(simd, 0.0);
            for row in y..y + 5 {
                sum += load(simd, plane, (row.clamp(2, ROWS + 1) - 2) * COLUMNS + x);
            }
            store(sum * (1.0 / 5.0), mean, y * COLUMNS + x);
        }
    }
    // Three passes over three columns reach seven, weighted towards the middle.
    blur_across(simd, mean, scratch);
    blur_across(simd, scratch, mean);
    blur_across(simd, mean, scratch);
    mean.copy_from_slice(scratch);
}

#[inline(always)]
fn blur_across<S: Simd>(simd: S, plane: &[f32], blurred: &mut [f32]) {
    for (row, result) in plane.chunks_exact(COLUMNS).zip(blurred.chunks_exact_mut(COLUMNS)) {
        for x in (0..COLUMNS).step_by(LANES) {
            let [left, middle, right] = neighbours(simd, row, x);
            store((left + middle + right) * (1.0 / 3.0), result, x);
        }
    }
}
