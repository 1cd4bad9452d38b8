//! Makes each topic's message from a publication, or withholds it.

use nalgebra::IsometryMatrix3;

use super::diagnostics::diagnose;
use super::ground;
use super::topic::{Outgoing, Topic};
use crate::frame::{GreyImage, Raster, Stamp};
use crate::geometry::{CalibrationSettings, GroundSettings, Intrinsics, Mount, VehicleSettings};
use crate::image_file::encode_png;
use crate::libav::JpegEncoder;
use crate::ros::messages::{CompressedImage, Header, Image, TFMessage, TwistStamped};
use crate::ros::{CmdVelType, Names, RosSettings, camera_info};
use crate::sink::Publication;
use crate::sink::drawing::Painter;
use crate::{Error, Result};

/// Diagnostics go out this often, and at each change of state.
const DIAGNOSTICS_PERIOD_S: f64 = 1.0;

/// What the messages need beside each publication.
pub struct Composer {
    names: Names,
    ros: RosSettings,
    calibration: CalibrationSettings,
    mount: Option<Mount>,
    top_speed_mps: f64,
    longest_range_m: f64,
    /// Kept until the frames' shape or the source's camera changes, since finding it may read a file.
    camera: Option<Intrinsics>,
    camera_asked: Option<(Raster, Option<Intrinsics>)>,
    diagnosed: Option<(Stamp, &'static str)>,
    pub(super) has_sent_transforms: bool,
    painter: Painter,
    jpeg: JpegEncoder,
    probability: GreyImage,
}

impl Composer {
    /// `mount` is the settings' own, or that of their calibration file.
    pub fn new(
        names: &Names,
        ros: &RosSettings,
        calibration: &CalibrationSettings,
        mount: Option<Mount>,
        vehicle: &VehicleSettings,
        ground: &GroundSettings,
    ) -> Result<Self> {
        if ros.publish_camera_transform && mount.is_none_or(|mount| mount.finds_pitch) {
            return Err(Error::Usage("ros2.publish_camera_transform needs a [mount] with its pitch".into()));
        }
        if ros.cmd_vel.is_some() && mount.is_none() {
            return Err(Error::Usage("ros2.cmd_vel needs a [mount]".into()));
        }
        let composer = Self {
            names: names.clone(),
            ros: ros.clone(),
            calibration: calibration.clone(),
            mount,
            top_speed_mps: vehicle.top_speed_mps,
            longest_range_m: ground.length_m,
            camera: None,
            camera_asked: None,
            diagnosed: None,
            has_sent_transforms: false,
            painter: Painter::default(),
            jpeg: JpegEncoder::default(),
            probability: GreyImage::default(),
        };
        composer.topics().map(|_| composer)
    }

    /// The topics that these settings give, with their full names.
    pub(super) fn topics(&self) -> Result<Vec<(Topic, String)>> {
        let is_given = |topic: &&Topic| match topic {
            Topic::StaticTransforms => self.ros.publish_camera_transform || self.foot_offset().is_some(),
            Topic::Command => self.ros.cmd_vel == Some(CmdVelType::Twist),
            Topic::StampedCommand => self.ros.cmd_vel == Some(CmdVelType::TwistStamped),
            Topic::SpeedLimit | Topic::Marking | Topic::Clearing | Topic::ClearRange | Topic::Path | Topic::Grid => {
                self.mount.is_some()
            }
            _ => true,
        };
        let topics = Topic::ALL.iter().filter(is_given).map(|&topic| Ok((topic, self.names.resolve(topic.name())?)));
        let topics = topics.collect::<Result<Vec<_>>>()?;
        match topics.iter().find(|(topic, name)| topics.iter().any(|other| other.0 != *topic && other.1 == *name)) {
            Some((_, name)) => Err(Error::Usage(format!("two topics are remapped to {name}; give each its own name"))),
            None => Ok(topics),
        }
    }

    /// The point under the camera, where the scans start, if it is not the vehicle's origin.
    fn foot_offset(&self) -> Option<IsometryMatrix3<f64>> {
        let mount = self.mount.filter(|mount| (mount.forward_m, mount.left_m) != (0.0, 0.0))?;
        Some(IsometryMatrix3::translation(mount.forward_m, mount.left_m, 0.0))
    }

    fn own_frame(&self, suffix: &str) -> String {
        format!("{}_{suffix}", &self.names.node()[1..])
    }

    fn scan_frame(&self) -> String {
        self.foot_offset().map_or_else(|| self.ros.base_frame.clone(), |_| self.own_frame("scan"))
    }

    fn optical_frame(&self, publication: &Publication) -> String {
        let theirs = Some(publication.origin.telemetry.optical_frame).filter(|name| !name.is_empty());
        self.ros
            .camera_frame
            .clone()
            .or(theirs.map(|name| name.to_string()))
            .unwrap_or_else(|| self.own_frame("optical"))
    }

    fn camera(&mut self, publication: &Publication) -> Option<Intrinsics> {
        let raster = publication.status.raster();
        let offered = self.calibration.accept_source_camera(publication.origin.telemetry.camera);
        if self.camera_asked.replace((raster, offered)) != Some((raster, offered)) {
            self.camera = self.calibration.camera_for(raster, offered).ok().flatten();
        }
        self.camera
    }

    /// With no frame there are no pictures; with no sight, no scans, since Nav2 takes any scan as a sign of life.
    pub(super) fn compose(
        &mut self,
        topic: Topic,
        publication: &Publication,
        stamp: Stamp,
    ) -> Result<Option<Outgoing>> {
        let (status, estimate) = (&publication.status, &publication.estimate);
        let header = |frame_id: String| Header { stamp: stamp.into(), frame_id };
        let (optical, level) = (header(self.optical_frame(publication)), header(self.scan_frame()));
        let base = header(self.ros.base_frame.clone());
        let clearance = status.clearance.unwrap_or_default();
        let seen = estimate.ground.as_ref().filter(|_| clearance.limited_by.is_measured());
        Ok(match topic {
            Topic::Command => Some(Outgoing::Command(ground::command(status))),
            Topic::StampedCommand => {
                Some(Outgoing::StampedCommand(TwistStamped { header: base, twist: ground::command(status) }))
            }
            Topic::Path => Some(Outgoing::Path(ground::path(base, status))),
            Topic::SpeedLimit => Some(Outgoing::SpeedLimit(ground::speed_limit(base, &clearance, self.top_speed_mps))),
            Topic::ClearRange => {
                Some(Outgoing::ClearRange(ground::clear_range(level, &clearance, self.longest_range_m)))
            }
            Topic::Marking => seen.and_then(|seen| ground::scan(level, seen, ground::marks)).map(Outgoing::Marking),
            Topic::Clearing => seen.and_then(|seen| ground::scan(level, seen, ground::clears)).map(Outgoing::Clearing),
            Topic::Grid => estimate.ground.as_ref().map(|known| Outgoing::Grid(ground::grid(base, known))),
            Topic::Diagnostics => self.is_diagnosis_due(stamp, status.cause()).then(|| {
                let lacks_camera = self.mount.is_some() && estimate.ground.is_none();
                Outgoing::Diagnostics(diagnose(header(String::new()), &self.names.node(), publication, lacks_camera))
            }),
            _ if publication.is_stale() => None,
            Topic::StaticTransforms if std::mem::replace(&mut self.has_sent_transforms, true) => None,
            Topic::StaticTransforms => {
                let camera =
                    self.mount.filter(|_| self.ros.publish_camera_transform).map(|mount| mount.vehicle_from_optical());
                let places = [(&optical.frame_id, camera), (&level.frame_id, self.foot_offset())].into_iter();
                let transforms =
                    places.filter_map(|(child, place)| Some(ground::transform(base.clone(), child, &place?)));
                Some(Outgoing::StaticTransforms(TFMessage { transforms: transforms.collect() }))
            }
            Topic::CameraInfo => {
                Some(Outgoing::CameraInfo(camera_info::write(optical, status.size, self.camera(publication).as_ref())))
            }
            Topic::Mask => Some(Outgoing::Mask(mono8(optical, &estimate.mask))),
            Topic::CompressedMask => {
                let mut png = Vec::new();
                encode_png(estimate.mask.pixels(), estimate.mask.size().width(), None, &mut png);
                let format = "mono8; png compressed mono8".into();
                Some(Outgoing::CompressedMask(CompressedImage { header: optical, format, data: png.into() }))
            }
            Topic::Probability => {
                estimate.probability(&mut self.probability);
                Some(Outgoing::Probability(mono8(optical, &self.probability)))
            }
            Topic::Overlay => {
                let data = self.jpeg.encode(self.painter.paint(publication, status.size)?, status.size)?.into();
                Some(Outgoing::Overlay(CompressedImage {
                    header: optical,
                    format: "bgr8; jpeg compressed bgr8".into(),
                    data,
                }))
            }
        })
    }

    fn is_diagnosis_due(&mut self, stamp: Stamp, cause: &'static str) -> bool {
        let is_due = self
            .diagnosed
            .is_none_or(|(at, was)| was != cause || stamp.seconds_since(at).abs() >= DIAGNOSTICS_PERIOD_S);
        if is_due {
            self.diagnosed = Some((stamp, cause));
        }
        is_due
    }
}

fn mono8(header: Header, image: &GreyImage) -> Image {
    let (width, height) = (image.size().width() as u32, image.size().height() as u32);
    Image {
        header,
        height,
        width,
        encoding: "mono8".into(),
        is_bigendian: 0,
        step: width,
        data: image.pixels().to_vec().into(),
    }
}
