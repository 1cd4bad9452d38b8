//! What the two models have in common.

use fearless_simd::Simd;

use super::full::Full;
use super::guard::learning_region::LearningRegion;
use super::mixture::palette::Palette;
use super::output::estimate::{Estimate, NO_ROAD_LOGIT, State};
use super::settings::{ModelKind, ModelSettings};
use super::stanley::Stanley;
use crate::grid::cells::{CellSet, GRID};
use crate::grid::features::Features;
use crate::grid::reduce::Reduced;

pub(super) enum Method {
    Full(Box<Full>),
    Stanley(Box<Stanley>),
}

impl Method {
    pub fn new(settings: &ModelSettings) -> Self {
        match settings.kind {
            ModelKind::Full => Self::Full(Full::new(settings).into()),
            ModelKind::Stanley => Self::Stanley(Stanley::new(settings).into()),
        }
    }

    /// Writes all of the estimate but its mask and its ground, and returns the cells of the road.
    pub fn segment<S: Simd>(
        &mut self,
        simd: S,
        reduced: &Reduced,
        features: &Features,
        region: &LearningRegion,
        elapsed_s: f64,
        estimate: &mut Estimate,
    ) -> CellSet {
        let road = match self {
            _ if estimate.blindness.is_some() => self.skip_frame(estimate),
            Self::Full(full) => full.segment(simd, features, region, elapsed_s, estimate),
            Self::Stanley(stanley) => stanley.segment(simd, reduced, region, elapsed_s, estimate),
        };
        estimate.own_vehicle = *self.own_vehicle();
        (estimate.patch, estimate.palette) = match self {
            Self::Full(full) => (
                *full.guard.patch(),
                Palette::of(full.appearance.road.components(), full.appearance.not_road.components()),
            ),
            Self::Stanley(stanley) => (stanley.patch, Palette::of(&stanley.remembered, &[])),
        };
        road
    }

    fn skip_frame(&mut self, estimate: &mut Estimate) -> CellSet {
        if let Self::Full(full) = self {
            full.skip_frame();
        }
        estimate.state = State::Blind;
        estimate.logits_mut(GRID).fill(NO_ROAD_LOGIT);
        CellSet::EMPTY
    }

    pub fn own_vehicle(&self) -> &CellSet {
        match self {
            Self::Full(full) => full.guard.own_vehicle(),
            Self::Stanley(stanley) => &stanley.own_vehicle,
        }
    }

    pub fn doubtful_road(&self) -> CellSet {
        if let Self::Full(full) = self { full.doubtful_road() } else { CellSet::EMPTY }
    }

    pub fn plain_road(&self) -> CellSet {
        if let Self::Full(full) = self { full.plain_road() } else { CellSet::EMPTY }
    }

    pub fn obstacles(&self) -> &CellSet {
        if let Self::Full(full) = self { full.obstacles() } else { &CellSet::EMPTY }
    }

    /// Keeps the mixtures from learning these cells.
    pub fn avoid(&mut self, in_the_way: CellSet) {
        match self {
            Self::Full(full) => full.guard.in_the_way = in_the_way,
            Self::Stanley(stanley) => stanley.in_the_way = in_the_way,
        }
    }

    pub fn set_view(&mut self, patch: Option<CellSet>, sky: CellSet) {
        match self {
            Self::Full(full) => {
                full.guard.sky = sky;
                patch.into_iter().for_each(|patch| full.guard.set_usual_patch(patch));
            }
            Self::Stanley(stanley) => {
                (stanley.sky, stanley.patch) = (sky, patch.unwrap_or(stanley.patch) & !stanley.own_vehicle)
            }
        }
    }

    pub fn forget_road(&mut self) {
        match self {
            Self::Full(full) => full.forget_road(),
            Self::Stanley(stanley) => stanley.reset(),
        }
        self.avoid(CellSet::EMPTY);
    }

    pub fn forget_camera(&mut self) {
        if let Self::Full(full) = self {
            full.forget_camera();
        }
    }
}
