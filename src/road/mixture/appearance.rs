//! What road and not-road look like. These mixtures are the only part of the model that knows a colour.

use fearless_simd::Simd;

use super::gaussian::Moments;
use super::samples::{Components, Samples};
use super::variational::Mixture;
use crate::grid::cells::{COLUMNS, CellSet, ROWS};
use crate::grid::features::{FEATURE_NOISE, Features};

const ROAD_COMPONENTS: usize = 4;
const NOT_ROAD_COMPONENTS: usize = 5;

pub(crate) struct Appearance {
    pub road: Mixture<4>,
    pub not_road: Mixture<4>,
    samples: Samples<4>,
}

/// Where road is least likely: a band above the usual horizon, and the sides just below it.
pub(crate) fn surroundings() -> CellSet {
    let middle = CellSet::rectangle(COLUMNS / 6..COLUMNS - COLUMNS / 6, ROWS * 7 / 20..ROWS);
    CellSet::rectangle(0..COLUMNS, ROWS / 8..ROWS * 11 / 20) & !middle
}

/// The ground nearest the vehicle, which stands in for a patch that is covered.
pub(crate) fn near_field() -> CellSet {
    CellSet::rectangle(0..COLUMNS, ROWS * 13 / 20..ROWS)
}

impl Appearance {
    pub fn new() -> Self {
        Self {
            road: Mixture::new(ROAD_COMPONENTS, FEATURE_NOISE),
            not_road: Mixture::new(NOT_ROAD_COMPONENTS, FEATURE_NOISE),
            samples: Samples::new(FEATURE_NOISE),
        }
    }

    pub fn forget(&mut self) {
        self.road.clear();
        self.not_road.clear();
    }

    /// Takes a step of size `step` towards the look of the given cells.
    pub fn learn<S: Simd>(&mut self, simd: S, features: &Features, road: &CellSet, not_road: &CellSet, step: f64) {
        for (mixture, cells) in [(&mut self.road, road), (&mut self.not_road, not_road)] {
            self.samples.gather(&features.planes, cells);
            mixture.learn(simd, &mut self.samples, step);
        }
    }

    /// The look of `cells` in this frame alone. Nothing is learned.
    pub fn describe<S: Simd>(&mut self, simd: S, features: &Features, cells: &CellSet) -> Components<Moments<4>> {
        self.samples.gather(&features.planes, cells);
        self.samples.fit(simd, ROAD_COMPONENTS - 1)
    }
}
