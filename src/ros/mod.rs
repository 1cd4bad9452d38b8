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
mod humble;
#[cfg(feature = "ros2")]
mod join;
#[cfg(feature = "ros2")]
mod link;
#[cfg(feature = "ros2")]
pub(crate) mod messages;
#[cfg(feature = "ros2")]
mod names;
#[cfg(feature = "ros2")]
mod pacing;
#[cfg(feature = "ros2")]
mod services;
mod settings;
#[cfg(feature = "ros2")]
pub(crate) mod socket;
#[cfg(feature = "ros2")]
mod speedometer;
#[cfg(feature = "ros2")]
mod spinner;
#[cfg(feature = "ros2")]
mod upheaval;

#[cfg(all(feature = "program", feature = "ros2"))]
pub(crate) use arguments::Parameter;
pub use settings::{CmdVelType, RosSettings};
#[cfg(feature = "ros2")]
pub use {arguments::RosArguments, graph::Graph, names::Names};
#[cfg(feature = "ros2")]
pub(crate) use {
    link::{Link, Queue},
    speedometer::{Speedometer, Twist},
};
