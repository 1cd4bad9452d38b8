//! The pure library, through its public interface.

mod accuracy;
mod calibration_files;
mod driving;
mod fitting;
mod ground;
mod guard;
mod night;
mod pacing;
mod path;
mod pipeline;
mod settings;
mod support;
