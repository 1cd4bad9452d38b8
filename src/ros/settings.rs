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
    /// A live image that is older than this, or as far ahead of the ROS clock, gives a mask and no metres.
    pub oldest_image_s: f64,
    /// Publish the path's speed and yaw rate on `~/cmd_vel`, with this type.
    pub cmd_vel: Option<CmdVelType>,
    /// The socket buffer to ask for; `net.core.rmem_max` caps it. It must hold a whole image.
    pub receive_buffer_bytes: usize,
}

/// The type that a robot's base takes its commands as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CmdVelType {
    /// `geometry_msgs/Twist`
    Twist,
    /// `geometry_msgs/TwistStamped`
    TwistStamped,
}

impl Default for RosSettings {
    fn default() -> Self {
        Self {
            base_frame: "base_link".into(),
            camera_frame: None,
            publish_camera_transform: false,
            odometry_topic: None,
            oldest_image_s: 0.5,
            cmd_vel: None,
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
        check_range("ros2.oldest_image_s", self.oldest_image_s, 0.001..=f64::INFINITY)?;
        check_range("ros2.receive_buffer_bytes", self.receive_buffer_bytes, 1 << 16..=1 << 30)
    }
}
