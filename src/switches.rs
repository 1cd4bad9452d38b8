//! Switches through which another thread steers a running model's learning.

use std::sync::atomic::AtomicBool;

/// What has been asked of a running model, as by the ROS services.
#[derive(Debug, Default)]
pub struct LearningSwitches {
    /// On from `pause_learning` to `resume_learning`.
    pub is_paused: AtomicBool,
    /// Set by `reset_learning`, and cleared by whoever resets the model.
    pub must_reset: AtomicBool,
}

/// What the switches said at one frame.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SwitchStates {
    pub is_paused: bool,
    pub was_reset: bool,
}
