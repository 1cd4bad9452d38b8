//! New examples from old photos.

pub(crate) mod lighting;
pub(crate) mod paste;
pub(crate) mod staging;
