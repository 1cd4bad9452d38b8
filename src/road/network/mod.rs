//! The convolutional network and its kernels.

pub(crate) mod context;
pub(crate) mod convolution;
pub(crate) mod fixed_point;
