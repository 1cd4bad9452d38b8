//! The patch: the ground just ahead, which must be road for the vehicle to go on.

use serde::{Deserialize, Serialize};

use crate::error::check_range;
use crate::grid::cells::{COLUMNS, CellSet, ROWS};
use crate::{Error, Result};

/// A rectangle of the upright picture, in fractions of its width and height from the top left.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Patch {
    /// The left edge.
    pub left_fraction: f32,
    /// The right edge.
    pub right_fraction: f32,
    /// The top edge. Higher sees a new surface sooner, and meets vehicles and bends more often.
    pub top_fraction: f32,
    /// The bottom edge. Keep it above the bonnet.
    pub bottom_fraction: f32,
}

impl Patch {
    /// Just ahead of a vehicle whose camera looks level.
    pub const AHEAD: Self = Self { left_fraction: 0.4, right_fraction: 0.6, top_fraction: 0.72, bottom_fraction: 0.88 };
    pub(crate) const LEAST_CELLS: usize = 16;

    pub(crate) fn cells(&self) -> CellSet {
        let column = |fraction: f32| (fraction * COLUMNS as f32).round() as usize;
        let row = |fraction: f32| (fraction * ROWS as f32).round() as usize;
        let columns = column(self.left_fraction)..column(self.right_fraction);
        CellSet::rectangle(columns, row(self.top_fraction)..row(self.bottom_fraction))
    }

    pub(crate) fn check(&self) -> Result<()> {
        check_range("model.patch.left_fraction", self.left_fraction, 0.0..=1.0)?;
        check_range("model.patch.right_fraction", self.right_fraction, self.left_fraction..=1.0)?;
        check_range("model.patch.top_fraction", self.top_fraction, 0.0..=1.0)?;
        check_range("model.patch.bottom_fraction", self.bottom_fraction, self.top_fraction..=1.0)?;
        if self.cells().count() < Self::LEAST_CELLS {
            return Err(Error::Usage("model.patch is too small to learn from; make each side 0.05 or more".into()));
        }
        Ok(())
    }
}
