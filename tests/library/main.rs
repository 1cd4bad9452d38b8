//! The pure library, through its public interface.

mod accuracy;
mod guard;
mod pipeline;
mod settings;
mod support;
