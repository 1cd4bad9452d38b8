//! The `[ros2]` table of the settings file.

use serde::{Deserialize, Serialize};

use crate::error::check_range;
use crate::{Error, Result};

/// The node's frames and inputs.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct RosSettings {
    /// The vehicle's frame. Its origin is taken to be the mount's, on the ground.
    pub base_frame: String,
    /// The camera's optical frame. If not given, that of the input images, or else `<node>_optical`.
    pub camera_frame: Option<String>,
    /// Publish the camera's place on `/tf_static`. Leave it off if the robot's description does.
    pub publish_camera_transform: bool,
    /// With a `nav_msgs/Odometry` topic, the model learns only while driving forward.
    pub odometry_topic: Option<String>,
    /// The socket buffer to ask for; `net.core.rmem_max` caps it. It must hold a whole image.
    pub receive_buffer_bytes: usize,
}

impl Default for RosSettings {
    fn default() -> Self {
        Self {
            base_frame: "base_link".into(),
            camera_frame: None,
            publish_camera_transform: false,
            odometry_topic: None,
            receive_buffer_bytes: 8 << 20,
        }
    }
}

impl RosSettings {
    pub(crate) fn check(&self) -> Result<()> {
        for (key, frame) in [("base_frame", Some(&self.base_frame)), ("camera_frame", self.camera_frame.as_ref())] {
            // tf2 refuses such a name, so no message in that frame could be used.
            if frame.is_some_and(|frame| frame.is_empty() || frame.starts_with('/') || frame.contains('\0')) {
                return Err(Error::Usage(format!("ros2.{key} is no frame's name; give one with no leading slash")));
            }
        }
        check_range("ros2.receive_buffer_bytes", self.receive_buffer_bytes, 1 << 16..=1 << 30)
    }
}
