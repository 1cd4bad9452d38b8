//! Losses, gradients and the steps that follow them.

mod backward;
mod example;
pub(crate) mod fit;
pub(crate) mod fusion_fit;
pub(crate) mod network_fit;
pub(crate) mod optimiser;
pub(crate) mod posterior;
mod recipe;
mod targets;
