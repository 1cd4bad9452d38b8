//! Labelled frames, on disk and in memory.

pub(crate) mod dataset;
pub(crate) mod label_check;
pub(crate) mod labels;
pub(crate) mod photo;
