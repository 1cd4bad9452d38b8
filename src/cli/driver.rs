//! The model of `roadseg run`, with what the source and the ROS services tell it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tracing::{info, warn};

use super::input::Input;
use crate::frame::Frame;
use crate::geometry::{Intrinsics, Mount, Rig};
use crate::pipeline::Perception;
use crate::settings::Settings;
use crate::source::Telemetry;
use crate::{Estimate, Guidance, LearningSwitches, Result, RoadModel};

/// A camera whose matrix moves by less than this share is the same one, and the model goes on.
const SAME_CAMERA_SHARE: f64 = 0.01;
/// A live `CameraInfo` may be found a little later than its images.
const FRAMES_TO_WAIT: u32 = 30;

pub(super) struct Driver {
    model: RoadModel,
    /// The settings' mount, or that of their calibration file.
    pub mount: Option<Mount>,
    /// With a mount whose camera the source describes.
    awaited: Option<Awaited>,
    pub stills: bool,
    pub switches: Arc<LearningSwitches>,
    forward_speed_mps: Option<f32>,
}

struct Awaited {
    settings: Settings,
    camera: Option<Intrinsics>,
    frames_without: u32,
}

impl Driver {
    pub fn new(settings: &Settings, input: &Input) -> Result<Self> {
        let has_camera = settings.calibration.is_given();
        let awaits = input.is_ros() && settings.mount.is_some() && !has_camera;
        let model_settings = if awaits { settings.model.clone() } else { settings.mounted_model()? };
        let mount = model_settings.rig.as_ref().map(|rig| rig.mount).or(settings.mount);
        if mount.is_none() && has_camera {
            info!("the settings have no [mount], so there are no metres; `roadseg calibrate --mount` finds one");
        }
        Ok(Self {
            model: RoadModel::new(&model_settings)?,
            mount,
            awaited: awaits.then(|| Awaited { settings: settings.clone(), camera: None, frames_without: 0 }),
            stills: false,
            switches: Arc::default(),
            forward_speed_mps: None,
        })
    }
}

fn is_same(a: &Intrinsics, b: &Intrinsics) -> bool {
    a.size() == b.size() && (a.matrix() - b.matrix()).amax() <= SAME_CAMERA_SHARE * a.matrix().m11
}

impl Perception for Driver {
    fn prepare(&mut self, telemetry: &Telemetry) -> Result<()> {
        self.forward_speed_mps = telemetry.forward_speed_mps;
        if let (Some(Awaited { settings, camera, frames_without }), Some(mount)) = (&mut self.awaited, self.mount) {
            let is_unchanged =
                camera.zip(telemetry.camera).map_or(*camera == telemetry.camera, |(a, b)| is_same(&a, &b));
            if !is_unchanged {
                *camera = telemetry.camera;
                settings.model.rig =
                    camera.map(|camera| Rig::with_camera(camera, mount, &settings.vehicle, &settings.ground));
                self.model = RoadModel::new(&settings.model)?;
            }
            *frames_without = if camera.is_none() { frames_without.saturating_add(1) } else { 0 };
            if *frames_without == FRAMES_TO_WAIT {
                warn!("the images come with no usable CameraInfo, so the range is 0; give --calibration or --fov");
            }
        }
        if self.switches.must_reset.swap(false, Relaxed) {
            self.model.reset_learning();
        }
        if self.switches.is_paused.load(Relaxed) {
            self.model.pause_learning()
        } else {
            self.model.resume_learning()
        }
        Ok(())
    }

    fn segment(&mut self, frame: &Frame, estimate: &mut Estimate) -> Result<()> {
        if self.stills {
            self.model.reset();
        }
        let guidance = Guidance { forward_speed_mps: self.forward_speed_mps, ..Guidance::default() };
        self.model.segment_guided(frame, &guidance, estimate)
    }
}
