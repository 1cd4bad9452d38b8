//! The road model: a frame in, an estimate out. It knows no thread, clock or file.

pub(crate) mod appearance;
pub(crate) mod cells;
pub(crate) mod context;
pub(crate) mod convolution;
pub(crate) mod cues;
mod enlarge;
mod estimate;
pub(crate) mod features;
mod full;
pub(crate) mod fusion;
mod gaussian;
mod guard;
mod lesson;
mod mixture;
mod model;
mod paths;
pub(crate) mod reduce;
mod refine;
mod resample;
mod samples;
mod settings;
mod sight;
mod smoothing;
mod stanley;
mod terrain;
pub(crate) mod vector;
mod weights;

pub use cells::{CellSet, GRID};
pub use estimate::{Estimate, State};
pub use lesson::Guidance;
pub use model::RoadModel;
pub use settings::{ModelKind, ModelSettings, OwnVehicleSettings, Patch};
pub use sight::Blindness;
pub use vector::instruction_sets;
pub use weights::Weights;
