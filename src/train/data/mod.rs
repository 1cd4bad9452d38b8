//! Labelled frames, on disk and in memory.

mod coco;
pub(crate) mod dataset;
mod export;
pub(crate) mod label_check;
mod labelme;
pub(crate) mod labels;
pub(crate) mod photo;
mod regions;
