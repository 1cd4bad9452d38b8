//! Frames from ROS 2 messages.

mod camera_stream;
mod kind;
mod on_graph;
mod packets;
mod topic;
mod unpack;

pub(super) use camera_stream::CameraStream;
pub(super) use kind::ImageKind;
pub use on_graph::OnGraph;
pub use topic::ImageTopic;
