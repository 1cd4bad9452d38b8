//! The ROS messages that the node reads and writes.

use serde_bytes::ByteBuf;

use super::definition::{Byte, Covariance, Field, Message, messages};
use crate::frame::Stamp;

messages! {
    builtin_interfaces/Time { sec: i32, nanosec: u32 }
    rosgraph_msgs/Clock { clock: Time }
    std_msgs/Header { stamp: Time, frame_id: String }

    geometry_msgs/Point { x: f64, y: f64, z: f64 }
    geometry_msgs/Vector3 { x: f64, y: f64, z: f64 }
    geometry_msgs/Quaternion { x: f64, y: f64, z: f64, w: f64 }
    geometry_msgs/Pose { position: Point, orientation: Quaternion }
    geometry_msgs/PoseStamped { header: Header, pose: Pose }
    geometry_msgs/PoseWithCovariance { pose: Pose, covariance: Covariance }
    geometry_msgs/Twist { linear: Vector3, angular: Vector3 }
    geometry_msgs/TwistStamped { header: Header, twist: Twist }
    geometry_msgs/TwistWithCovariance { twist: Twist, covariance: Covariance }
    geometry_msgs/Transform { translation: Vector3, rotation: Quaternion }
    geometry_msgs/TransformStamped { header: Header, child_frame_id: String, transform: Transform }
    tf2_msgs/TFMessage { transforms: Vec<TransformStamped> }

    sensor_msgs/Image {
        header: Header, height: u32, width: u32, encoding: String, is_bigendian: u8, step: u32, data: ByteBuf,
    }
    sensor_msgs/CompressedImage { header: Header, format: String, data: ByteBuf }
    sensor_msgs/RegionOfInterest { x_offset: u32, y_offset: u32, height: u32, width: u32, do_rectify: bool }
    sensor_msgs/CameraInfo {
        header: Header, height: u32, width: u32, distortion_model: String,
        d: Vec<f64>, k: [f64; 9], r: [f64; 9], p: [f64; 12],
        binning_x: u32, binning_y: u32, roi: RegionOfInterest,
    }
    sensor_msgs/LaserScan {
        header: Header, angle_min: f32, angle_max: f32, angle_increment: f32, time_increment: f32, scan_time: f32,
        range_min: f32, range_max: f32, ranges: Vec<f32>, intensities: Vec<f32>,
    }
    sensor_msgs/Range ["uint8 ULTRASOUND=0\nuint8 INFRARED=1"] {
        header: Header, radiation_type: u8, field_of_view: f32, min_range: f32, max_range: f32, range: f32,
        #[cfg(feature = "jazzy")] variance: f32,
    }

    nav_msgs/MapMetaData { map_load_time: Time, resolution: f32, width: u32, height: u32, origin: Pose }
    nav_msgs/OccupancyGrid { header: Header, info: MapMetaData, data: Vec<i8> }
    nav_msgs/Odometry { header: Header, child_frame_id: String, pose: PoseWithCovariance, twist: TwistWithCovariance }
    nav_msgs/Path { header: Header, poses: Vec<PoseStamped> }
    nav2_msgs/SpeedLimit { header: Header, percentage: bool, speed_limit: f64 }

    diagnostic_msgs/KeyValue { key: String, value: String }
    diagnostic_msgs/DiagnosticStatus ["byte OK=0\nbyte WARN=1\nbyte ERROR=2\nbyte STALE=3"] {
        level: Byte, name: String, message: String, hardware_id: String, values: Vec<KeyValue>,
    }
    diagnostic_msgs/DiagnosticArray { header: Header, status: Vec<DiagnosticStatus> }
}

/// Pictures as other packages send them.
pub(crate) mod foreign {
    use super::{ByteBuf, Field, Header, Message, Time, messages};

    messages! {
        foxglove_msgs/CompressedImage { timestamp: Time, frame_id: String, data: ByteBuf, format: String }
        foxglove_msgs/CompressedVideo { timestamp: Time, frame_id: String, data: ByteBuf, format: String }
        ffmpeg_image_transport_msgs/FFMPEGPacket {
            header: Header, width: i32, height: i32, encoding: String, pts: u64, flags: u8, is_bigendian: bool,
            data: ByteBuf,
        }
    }
}

const NANOSECONDS_PER_S: i64 = 1_000_000_000;

impl From<&Time> for Stamp {
    fn from(time: &Time) -> Self {
        Self(i64::from(time.sec) * NANOSECONDS_PER_S + i64::from(time.nanosec))
    }
}

impl From<Stamp> for Time {
    /// ROS has no time before 0 or after 2038, so such a stamp stays at that end.
    fn from(stamp: Stamp) -> Self {
        let nanoseconds = stamp.0.clamp(0, i64::from(i32::MAX) * NANOSECONDS_PER_S);
        Self { sec: (nanoseconds / NANOSECONDS_PER_S) as i32, nanosec: (nanoseconds % NANOSECONDS_PER_S) as u32 }
    }
}
