//! The online Gaussian mixtures that learn what road and not-road look like.

pub(crate) mod appearance;
pub(crate) mod gaussian;
pub(crate) mod palette;
pub(crate) mod samples;
mod variational;
