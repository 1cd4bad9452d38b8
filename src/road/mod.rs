//! The road model: a frame in, an estimate out. It knows no thread, clock or file.

mod classifier;
pub(crate) mod cues;
mod full;
pub(crate) mod fusion;
pub(crate) mod grid;
mod ground_projection;
pub(crate) mod guard;
pub(crate) mod mixture;
mod model;
pub(crate) mod network;
mod output;
mod settings;
mod stanley;
pub(crate) mod vector;
pub(crate) mod weights;

pub use grid::cells::{CellSet, GRID};
pub use guard::blindness::Blindness;
pub use guard::learning_region::Guidance;
pub use mixture::palette::{Palette, Swatch};
pub use model::RoadModel;
pub use output::estimate::{Estimate, State};
pub use settings::{ModelKind, ModelSettings, OwnVehicleSettings, Patch};
pub use vector::instruction_sets;
pub use weights::Weights;
pub use weights::adaptation::Adaptation;
