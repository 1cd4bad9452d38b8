//! Switches through which another thread steers a running model.

use std::sync::atomic::{AtomicBool, AtomicI8, Ordering::Relaxed};

use crate::geometry::Lean;

/// What has been asked of a running model, as by the ROS services.
#[derive(Debug, Default)]
pub struct LearningSwitches {
    /// On from `pause_learning` to `resume_learning`.
    pub is_paused: AtomicBool,
    /// Set by `reset_learning`, and cleared by whoever resets the model.
    pub must_reset: AtomicBool,
    lean: AtomicI8,
}

impl LearningSwitches {
    /// Leans the path at every fork from now on.
    pub fn set_lean(&self, lean: Lean) {
        self.lean.store(lean as i8, Relaxed);
    }

    pub(crate) fn lean(&self) -> Lean {
        Lean::of_sign(self.lean.load(Relaxed))
    }
}

/// What the switches said at one frame.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SwitchStates {
    pub is_paused: bool,
    pub was_reset: bool,
    pub lean: Lean,
}
