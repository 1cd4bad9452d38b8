//! The road model: a frame in, an estimate out. It knows no thread, clock or file.

mod cells;
mod enlarge;
mod estimate;
mod features;
mod gaussian;
mod model;
mod reduce;
mod resample;
mod samples;
mod settings;
mod stanley;
mod vector;

pub use cells::{CellSet, GRID};
pub use estimate::{Estimate, State};
pub use model::RoadModel;
pub use settings::{ModelKind, ModelSettings, Patch};
pub use vector::instruction_sets;
