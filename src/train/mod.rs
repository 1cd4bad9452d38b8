//! Offline work on labelled frames: scoring a model, and fitting its weights.

mod adapt;
mod augment;
mod data;
mod optimise;
mod score;
#[doc(hidden)]
pub mod workbench;

pub use adapt::{Adapted, Scores, adapt};
pub use data::dataset::LabelledSet;
pub use data::labels::{LabelValue, Legend};
pub use optimise::fit::{Fit, FitOptions};
pub use score::evaluate::{Evaluation, Mistake, evaluate};
pub use score::tally::{Figures, Tally};

/// Seeded, and the same on every platform.
type Random = rand::rngs::Xoshiro256PlusPlus;
