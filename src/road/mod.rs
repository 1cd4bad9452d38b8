//! The road model: a frame in, an estimate out. It knows no thread, clock or file.

pub(crate) mod classifier;
pub(crate) mod cues;
mod full;
pub(crate) mod fusion;
pub(crate) mod guard;
mod method;
pub(crate) mod mixture;
mod model;
pub(crate) mod network;
pub(crate) mod output;
mod patch;
mod settings;
mod stanley;
pub(crate) mod weights;

pub use crate::grid::cells::{CellSet, GRID};
#[doc(hidden)]
pub use crate::vector::instruction_sets;
pub use guard::blindness::Blindness;
pub use guard::learning_region::Guidance;
pub use mixture::palette::{Palette, Swatch};
pub use model::RoadModel;
pub use output::estimate::{Estimate, State};
pub use patch::Patch;
pub use settings::{ModelKind, ModelSettings, OwnVehicleSettings};
pub use weights::Weights;
pub use weights::adaptation::Adaptation;
