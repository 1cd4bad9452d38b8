//! Frames from ROS 2 messages.

mod camera_stream;
mod on_graph;
mod topic;
mod unpack;

pub(super) use camera_stream::{CameraStream, ImageKind};
pub use on_graph::OnGraph;
pub use topic::ImageTopic;
