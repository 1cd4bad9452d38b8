//! How well masks agree with labels.

pub(crate) mod evaluate;
pub(crate) mod tally;
