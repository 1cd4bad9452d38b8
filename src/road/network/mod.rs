//! A small convolutional network, described by data: its layers, its inputs and the ranges of its values.
//!
//! [`integer`] runs it on frames, by the [`rota`]. [`float`] runs it for fitting, and to find those ranges.

pub(crate) mod architecture;
pub(crate) mod convolution;
pub(crate) mod float;
pub(crate) mod integer;
mod quantise;
pub(crate) mod rota;

pub(crate) use quantise::Quantised;
