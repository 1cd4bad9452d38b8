//! What the ROS 2 sources and sinks share: the messages, the command line, and the node on the DDS graph.

#[cfg(feature = "ros2")]
mod arguments;
#[cfg(feature = "ros2")]
pub(crate) mod camera_info;
#[cfg(feature = "ros2")]
pub(crate) mod definition;
#[cfg(feature = "ros2")]
mod environment;
#[cfg(feature = "ros2")]
mod graph;
#[cfg(feature = "ros2")]
mod join;
#[cfg(feature = "ros2")]
pub(crate) mod messages;
#[cfg(feature = "ros2")]
mod names;
#[cfg(feature = "ros2")]
mod services;
mod settings;
#[cfg(feature = "ros2")]
pub(crate) mod socket;
#[cfg(feature = "ros2")]
mod speedometer;
#[cfg(feature = "ros2")]
mod spinner;

#[cfg(feature = "cli")]
pub(crate) use arguments::Parameter;
pub use settings::RosSettings;
#[cfg(feature = "ros2")]
pub use {arguments::RosArguments, graph::Graph, names::Names};
#[cfg(feature = "ros2")]
pub(crate) use {
    graph::Queue,
    speedometer::{Speedometer, Twist},
};
