//! The topics that the node publishes, and the type of each.

use ros2_client::MessageTypeName;
use serde::Serialize;

use crate::ros::definition::Message;
use crate::ros::messages::*;

macro_rules! topics {
    ($($topic:ident = $name:literal: $kind:ty),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Topic {
            $($topic),*
        }

        /// A message of any of the topics.
        #[derive(Serialize)]
        #[serde(untagged)]
        #[expect(clippy::large_enum_variant, reason = "it is made to be serialised at once")]
        pub(super) enum Outgoing {
            $($topic($kind)),*
        }

        impl Topic {
            /// In the order of sending: what stops a vehicle goes first, and what is slow to make goes last.
            pub const ALL: &[Self] = &[$(Self::$topic),*];

            /// Its name before remapping.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$topic => $name),*
                }
            }

            pub fn dds_type(self) -> MessageTypeName {
                match self {
                    $(Self::$topic => MessageTypeName::new(<$kind>::PACKAGE, <$kind>::NAME)),*
                }
            }

            /// The type's name in a bag, and its schema.
            pub fn schema(self) -> (String, String) {
                match self {
                    $(Self::$topic => (<$kind>::full_name(), <$kind>::schema())),*
                }
            }
        }
    };
}

topics! {
    StaticTransforms = "/tf_static": TFMessage,
    Command = "~/cmd_vel": Twist,
    StampedCommand = "~/cmd_vel": TwistStamped,
    SpeedLimit = "~/speed_limit": SpeedLimit,
    Marking = "~/scan_marking": LaserScan,
    Clearing = "~/scan_clearing": LaserScan,
    ClearRange = "~/clear_range": Range,
    Path = "~/path": Path,
    CameraInfo = "~/camera_info": CameraInfo,
    CompressedMask = "~/mask/compressed": CompressedImage,
    Mask = "~/mask": Image,
    Grid = "~/grid": OccupancyGrid,
    Diagnostics = "/diagnostics": DiagnosticArray,
    Probability = "~/probability": Image,
    Overlay = "~/overlay/compressed": CompressedImage,
}

impl Topic {
    pub fn is_picture(self) -> bool {
        matches!(self, Self::Mask | Self::Grid | Self::Probability | Self::Overlay)
    }

    /// Whether its last message is kept for those who subscribe later.
    pub fn is_latched(self) -> bool {
        self == Self::StaticTransforms
    }
}
