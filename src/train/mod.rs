//! Offline work on labelled frames: scoring a model, and fitting its weights.

mod backward;
mod dataset;
mod evaluate;
mod fit;
mod learner;
mod lighting;
mod optimiser;
mod paste;
mod photo;
mod posterior;
mod score;
mod staging;

pub use dataset::LabelledSet;
pub use evaluate::{Evaluation, Mistake, evaluate};
pub use fit::{FitOptions, fit_from_scratch};
pub use score::{Figures, Tally};

/// Seeded, and the same on every platform.
type Random = rand::rngs::Xoshiro256PlusPlus;
