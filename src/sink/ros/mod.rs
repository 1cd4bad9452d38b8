//! Results as ROS 2 messages. One composer makes them, for the wire and for a file.

mod composer;
mod diagnostics;
mod ground;
mod mcap_sink;
mod publisher;
mod topic;
mod topics;

pub use composer::Composer;
pub use mcap_sink::McapSink;
pub use topics::Topics;
