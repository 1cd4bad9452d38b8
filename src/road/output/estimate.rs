//! What the model says of one frame.

use std::fmt;

use fearless_simd::{Level, dispatch, prelude::*};
use serde::Serialize;

use super::enlarge::{enlarge_to_mask, enlarge_to_probability};
use crate::frame::{GreyImage, Size};
use crate::geometry::{Ground, LimitedBy};
use crate::grid::cells::{CellSet, FINE, GRID};
use crate::road::guard::blindness::Blindness;
use crate::road::mixture::palette::Palette;
use crate::switches::SwitchStates;
use crate::vector::{Floats, zeros};

/// The logit of a cell that is certainly not road.
pub(crate) const NO_ROAD_LOGIT: f32 = -12.0;

/// How far the node trusts what it sees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// There is road just beyond the vehicle, and the model learns.
    Tracking,
    /// There is no road just beyond the vehicle, and learning pauses.
    Blocked,
    /// The picture is dark, glared or covered. No road is claimed.
    Blind,
    /// There is no fresh frame. No road is claimed.
    #[default]
    Stale,
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The result for one frame. Pass the same one again, and its memory is reused.
#[derive(Clone, Debug)]
pub struct Estimate {
    /// How far to trust the mask.
    pub state: State,
    /// When blind, why.
    pub blindness: Option<Blindness>,
    /// 255 where the upright frame is drivable, and 0 everywhere else, unknown included.
    pub mask: GreyImage,
    /// The share of the mask that is drivable.
    pub road_fraction: f32,
    /// The cells of the patch: the ground just beyond the vehicle.
    pub patch: CellSet,
    /// The cells that show the vehicle itself, black bars or burnt-in text.
    pub own_vehicle: CellSet,
    /// The colours that the model has learned.
    pub palette: Palette,
    /// With a mount, the road in metres.
    pub ground: Option<Ground>,
    /// For a recording to keep.
    pub(crate) switches: SwitchStates,
    logits: Floats,
    cells: Size,
}

impl Estimate {
    /// Writes each pixel's probability of road, from 0 to 255. Only the `full` model's values are calibrated.
    pub fn probability(&self, image: &mut GreyImage) {
        self.probability_at(self.mask.size(), image);
    }

    /// The same for the picture scaled to `size`.
    pub fn probability_at(&self, size: Size, image: &mut GreyImage) {
        let pixels = image.reshape(size);
        dispatch!(Level::new(), simd => enlarge_to_probability(simd, &self.logits, self.cells, pixels, size));
    }

    /// Claims no road in a mask of `size`.
    pub(crate) fn clear(&mut self, state: State, size: Size) {
        (self.state, self.blindness, self.road_fraction) = (state, None, 0.0);
        self.mask.reshape(size).fill(0);
        let cause = if state == State::Stale { LimitedBy::Stale } else { LimitedBy::Blind };
        self.ground.iter_mut().for_each(|ground| ground.clear(cause));
        self.logits_mut(GRID).fill(NO_ROAD_LOGIT);
    }

    pub(crate) fn logits_mut(&mut self, cells: Size) -> &mut [f32] {
        self.cells = cells;
        &mut self.logits[..cells.area()]
    }

    /// Makes the mask from the logits.
    pub(crate) fn draw<S: Simd>(&mut self, simd: S, threshold: f32, size: Size) {
        let road_pixels = enlarge_to_mask(simd, &self.logits, self.cells, threshold, self.mask.reshape(size), size);
        self.road_fraction = road_pixels as f32 / size.area() as f32;
    }
}

impl Default for Estimate {
    fn default() -> Self {
        let mut estimate = Self {
            state: State::Stale,
            blindness: None,
            mask: GreyImage::default(),
            road_fraction: 0.0,
            patch: CellSet::EMPTY,
            palette: Palette::default(),
            ground: None,
            own_vehicle: CellSet::EMPTY,
            switches: SwitchStates::default(),
            logits: zeros(FINE.area()),
            cells: GRID,
        };
        estimate.clear(State::Stale, Size::default());
        estimate
    }
}
