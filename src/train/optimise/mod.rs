//! Losses, gradients and the steps that follow them.

mod backward;
pub(crate) mod fit;
pub(crate) mod learner;
pub(crate) mod optimiser;
pub(crate) mod posterior;
pub(crate) mod steps;
mod targets;
