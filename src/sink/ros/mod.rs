//! Results as ROS 2 messages. One composer makes them, for the wire and for a file.

mod composer;
mod diagnostics;
mod ground;
mod mcap_file;
mod outlet;
mod topic;
mod topics;

pub use composer::Composer;
pub use mcap_file::McapFile;
pub use topics::Topics;
