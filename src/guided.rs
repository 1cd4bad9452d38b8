//! The model of `roadseg run`, with what the source and the switches tell it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tracing::{info, warn};

use crate::frame::Frame;
use crate::geometry::{Intrinsics, Lean, Mount, Rig};
use crate::pipeline::Perception;
use crate::settings::Settings;
use crate::source::Telemetry;
use crate::switches::SwitchStates;
use crate::{Estimate, LearningSwitches, Result, RoadModel};

/// A camera whose matrix moves by less than this share is the same one, and the model goes on.
const SAME_CAMERA_SHARE: f64 = 0.01;
/// A live `CameraInfo` may be found a little later than its images.
const FRAMES_TO_WAIT: u32 = 30;

/// A [`RoadModel`] for a node, as the program runs it. It follows the source's odometry and its switches, and takes
/// the source's camera where the settings have a mount and no camera.
pub struct GuidedModel {
    model: RoadModel,
    settings: Settings,
    mount: Option<Mount>,
    source_camera: Option<Intrinsics>,
    frames_without_camera: u32,
    /// Take each frame as unrelated to the last.
    pub stills: bool,
    /// Keep a clone to steer learning from another thread, or put a ROS graph's here to obey its services.
    pub switches: Arc<LearningSwitches>,
}

impl GuidedModel {
    /// This reads the calibration file.
    pub fn new(settings: &Settings) -> Result<Self> {
        let (mut settings, has_camera) = (settings.clone(), settings.calibration.is_given());
        if has_camera {
            settings.model = settings.mounted_model()?;
        }
        let mount = settings.model.rig.as_ref().map(|rig| rig.mount).or(settings.mount);
        if mount.is_none() && has_camera {
            info!("the settings have no [mount], so there are no metres; `roadseg calibrate --mount` finds one");
        }
        Ok(Self {
            model: RoadModel::new(&settings.model)?,
            settings,
            mount,
            source_camera: None,
            frames_without_camera: 0,
            stills: false,
            switches: Arc::default(),
        })
    }

    /// The settings' mount, or that of their calibration file.
    pub fn mount(&self) -> Option<Mount> {
        self.mount
    }

    /// Whether it has a mount, and gives no metres until the source describes its camera.
    pub fn awaits_camera(&self) -> bool {
        self.mount.is_some() && self.settings.model.rig.is_none()
    }

    fn follow_camera(&mut self, offered: Option<Intrinsics>) -> Result<()> {
        let (Some(mount), settings) = (self.mount, &mut self.settings) else { return Ok(()) };
        let (known, camera) = (self.source_camera, settings.calibration.accept_source_camera(offered));
        if !known.zip(camera).map_or(known == camera, |(a, b)| is_same(&a, &b)) {
            self.source_camera = camera;
            settings.model.rig =
                camera.map(|camera| Rig::with_camera(camera, mount, &settings.vehicle, &settings.ground));
            self.model = RoadModel::new(&settings.model)?;
        }
        self.frames_without_camera =
            if self.awaits_camera() { self.frames_without_camera.saturating_add(1) } else { 0 };
        if self.frames_without_camera == FRAMES_TO_WAIT {
            warn!("the images come with no usable CameraInfo, so the range is 0; give --calibration or --fov");
        }
        Ok(())
    }

    /// Obeys its own switches, and those that a recording kept.
    fn follow_switches(&mut self, recorded: SwitchStates) -> SwitchStates {
        let was_reset = self.switches.must_reset.swap(false, Relaxed) || recorded.was_reset;
        let is_paused = self.switches.is_paused.load(Relaxed) || recorded.is_paused;
        if was_reset {
            self.model.reset_learning();
        }
        if is_paused {
            self.model.pause_learning()
        } else {
            self.model.resume_learning()
        }
        let lean = Some(self.switches.lean()).filter(|&lean| lean != Lean::None).unwrap_or(recorded.lean);
        SwitchStates { is_paused, was_reset, lean }
    }
}

fn is_same(a: &Intrinsics, b: &Intrinsics) -> bool {
    a.size() == b.size() && (a.matrix() - b.matrix()).amax() <= SAME_CAMERA_SHARE * a.matrix().m11
}

impl Perception for GuidedModel {
    fn takes_shrunk_frames(&self) -> bool {
        true
    }

    fn perceive(&mut self, frame: &Frame, telemetry: &Telemetry, estimate: &mut Estimate) -> Result<()> {
        self.follow_camera(telemetry.camera)?;
        estimate.switches = self.follow_switches(telemetry.switches);
        if self.stills {
            self.model.reset();
        }
        self.model.perceive(frame, &Telemetry { switches: estimate.switches, ..*telemetry }, estimate)
    }
}
