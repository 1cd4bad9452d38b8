//! From a frame to the working grid, and what is measured in each cell.

pub(crate) mod cells;
pub(crate) mod features;
pub(crate) mod reduce;
mod resample;
