//! The cues that compare each cell with what the mixtures have learned.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::paths::Paths;
use super::{Cue, Cues, limit, measure};
use crate::grid::cells::{CELLS, COLUMNS, CellSet, ROWS};
use crate::grid::features::Features;
use crate::road::mixture::appearance::{Appearance, near_field};
use crate::road::mixture::gaussian::{Moments, Scorer, load_features, nearest};
use crate::road::mixture::samples::Components;
use crate::vector::{Floats, LANES, Lanes, asinh, ln, load, neighbours, splat, store, zeros};

/// A cell within this squared distance of a remembered Gaussian looks like the road.
const MATCH_DISTANCE: f32 = 16.0;
/// A Gaussian with less weight than this does not make a colour road.
const LEAST_WEIGHT: f64 = 0.03;

/// The scratch memory for those cues.
pub(crate) struct MixtureCues {
    /// The cells that look like the remembered road.
    familiar: CellSet,
    paths: Paths,
    scratch: Floats,
    /// The rows above this are not compared with the mixtures.
    pub first_row: usize,
}

impl MixtureCues {
    pub fn new() -> Self {
        Self { familiar: CellSet::EMPTY, paths: Paths::new(), scratch: zeros(CELLS), first_row: 0 }
    }

    /// `appearance` has learned some road.
    #[simd]
    pub fn measure<S: Simd>(
        &mut self,
        simd: S,
        features: &Features,
        appearance: &mut Appearance,
        trusted: &CellSet,
        cues: &mut Cues,
    ) {
        let mut road = appearance.road.expected();
        road.retain(|gaussian| gaussian.mass >= LEAST_WEIGHT);
        let scorers = |gaussians: &[Moments<4>]| gaussians.iter().map(Moments::scorer).collect::<Components<_>>();
        let mean: [f32; 4] = appearance.road.total().mean().cast::<f32>().into();
        self.compare(simd, features, &scorers(&road), &scorers(&appearance.not_road.expected()), mean[3], cues);

        let planes = &features.planes;
        measure!(cues, Cue::Brightness, |at| limit((load(simd, &planes[0], at) - mean[0]) * 3.0));
        measure!(cues, Cue::Redness, |at| limit((load(simd, &planes[1], at) - mean[1]) * 10.0));
        measure!(cues, Cue::Blueness, |at| limit((load(simd, &planes[2], at) - mean[2]) * 8.0));
        measure!(cues, Cue::Trust, |at| {
            let trust = self.familiar.lanes(simd, at).select(splat(simd, 1.0), splat(simd, -1.0));
            trusted.lanes(simd, at).select(trust, splat(simd, 0.0))
        });
        if cues.wants(Cue::PatchDistance) {
            let present = scorers(&appearance.describe(simd, features, trusted));
            measure!(cues, Cue::PatchDistance, |at| squash(nearest(&present, &load_features(simd, planes, at))));
        }
        let chroma: Components<Scorer<2>> = road.iter().map(|gaussian| gaussian.marginal(1).scorer()).collect();
        measure!(cues, Cue::ChromaDistance, |at| squash(nearest(
            &chroma,
            &[load(simd, &planes[1], at), load(simd, &planes[2], at)]
        )));

        let matching = *trusted & self.familiar;
        let starts =
            if 2 * matching.count() >= trusted.count() { matching } else { matching | (self.familiar & near_field()) };
        self.trace_paths(simd, &starts, cues);
        for (from, to) in [(Cue::Ratio, Cue::MeanRatio), (Cue::Roughness, Cue::MeanRoughness)] {
            if cues.wants(to) {
                let [from, to] = cues.planes.get_disjoint_mut([from as usize, to as usize]).expect("two cues");
                box_mean(simd, from, &mut self.scratch, to);
            }
        }
    }

    /// Measures the cues that others are made from.
    #[simd]
    fn compare<S: Simd>(
        &mut self,
        simd: S,
        features: &Features,
        road: &[Scorer<4>],
        not_road: &[Scorer<4>],
        road_texture: f32,
        cues: &mut Cues,
    ) {
        cues.plane_mut(Cue::Ratio)[..self.first_row * COLUMNS].fill(0.0);
        for at in (self.first_row * COLUMNS..CELLS).step_by(LANES) {
            let x = load_features(simd, &features.planes, at);
            let (road_distance, road_density) = score(road, &x);
            let ratio = asinh((road_density - score(not_road, &x).1).max(-200.0).min(200.0)) * 0.4;
            self.familiar.set_lane_bits(at, road_distance.simd_lt(MATCH_DISTANCE).to_bitmask());
            store(squash(road_distance), cues.plane_mut(Cue::RoadDistance), at);
            store(ratio, cues.plane_mut(Cue::Ratio), at);
            store(x[3] - road_texture, cues.plane_mut(Cue::Roughness), at);
        }
    }

    #[simd]
    fn trace_paths<S: Simd>(&mut self, simd: S, starts: &CellSet, cues: &mut Cues) {
        if cues.wants(Cue::MixturePath) {
            for at in (0..CELLS).step_by(LANES) {
                let (distance, ratio) =
                    (load(simd, cues.plane(Cue::RoadDistance), at), load(simd, cues.plane(Cue::Ratio), at));
                store((distance + 0.2).max(0.0) + (-ratio).max(0.0), &mut self.scratch, at);
            }
            let costs = cues.plane_mut(Cue::MixturePath);
            self.paths.find::<S, false>(simd, starts, &self.scratch, costs);
            for at in (0..CELLS).step_by(LANES) {
                store(ln(load(simd, costs, at) + 1.0).mul_add(0.6, -1.0), costs, at);
            }
        }
        if cues.wants(Cue::EdgePath) {
            self.paths.find::<S, true>(simd, starts, cues.plane(Cue::Roughness), &mut self.scratch);
            measure!(cues, Cue::EdgePath, |at| load(simd, &self.scratch, at).min(4.0) - 0.7);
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
    for (row, result) in plane.as_chunks::<COLUMNS>().0.iter().zip(blurred.as_chunks_mut::<COLUMNS>().0) {
        for x in (0..COLUMNS).step_by(LANES) {
            let [left, middle, right] = neighbours(simd, row, x);
            store((left + middle + right) * (1.0 / 3.0), result, x);
        }
    }
}
