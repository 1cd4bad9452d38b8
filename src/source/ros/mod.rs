//! Frames from ROS 2 messages.

mod feed;
mod on_graph;
mod topic;
mod unpack;

pub(super) use feed::{Feed, ImageKind};
pub use on_graph::OnGraph;
pub use topic::ImageTopic;
