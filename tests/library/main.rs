//! The pure library, through its public interface.

mod accuracy;
mod pipeline;
mod settings;
mod support;
