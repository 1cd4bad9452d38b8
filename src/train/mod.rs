//! Offline work on labelled frames: scoring a model, and fitting its weights.

mod adapt;
mod backward;
mod census;
mod dataset;
mod evaluate;
mod fit;
mod labels;
mod learner;
mod lighting;
mod optimiser;
mod paste;
mod photo;
mod posterior;
mod scenes;
mod score;
mod search;
mod staging;
mod steps;
mod targets;
mod tuning;
#[doc(hidden)]
pub mod workbench;

pub use adapt::{Adapted, Scores, adapt};
pub use dataset::LabelledSet;
pub use evaluate::{Evaluation, Mistake, evaluate};
pub use fit::{FitOptions, fit_from_scratch};
pub use labels::{LabelValue, Legend};
pub use score::{Figures, Tally};

/// Seeded, and the same on every platform.
type Random = rand::rngs::Xoshiro256PlusPlus;
