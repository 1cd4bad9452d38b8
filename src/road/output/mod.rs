//! From the grid's logits to a mask of the frame's size.

mod enlarge;
pub(crate) mod estimate;
pub(crate) mod refine;
pub(crate) mod smoothing;
