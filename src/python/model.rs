//! `roadseg.Model`

use std::sync::Mutex;
use std::time::Instant;

use crossbeam_channel::{Receiver, Sender};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::config;
use super::picture::{Picture, borrow};
use super::segmentation::{Segmentation, Timing};
use crate::frame::Stamp;
use crate::geometry::Lean;
use crate::source::{SourceSettings, StampSource};
use crate::{Estimate, Guidance, RoadModel};

/// The results whose memory is kept for later frames, once Python has let go of them.
const KEPT_RESULTS: usize = 4;
/// A stamp has 63 bits of nanoseconds.
const LATEST_S: f64 = 9e9;

struct Running {
    model: RoadModel,
    frames: u64,
    last_stamp: Option<Stamp>,
    spare: Vec<u8>,
}

/// Finds the drivable area in the frames of one camera, and learns the road's colour as it goes.
///
/// `config` is the path of a settings file, or a dict with the same tables. With a camera and a mount in it, results
/// have metres. Calls from several threads take turns.
#[pyclass(frozen, module = "roadseg")]
pub(super) struct Model {
    running: Mutex<Running>,
    source: SourceSettings,
    returned: (Sender<Estimate>, Receiver<Estimate>),
}

impl Model {
    /// Other Python threads run meanwhile.
    fn with<T: Send>(&self, python: Python<'_>, work: impl FnOnce(&mut Running) -> T + Send) -> T {
        python.detach(|| work(&mut self.running.lock().unwrap_or_else(std::sync::PoisonError::into_inner)))
    }
}

#[pymethods]
impl Model {
    #[new]
    #[pyo3(signature = (config=None))]
    fn new(config: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        let settings = config::read(config)?;
        let running = Running {
            model: RoadModel::new(&settings.mounted_model()?)?,
            frames: 0,
            last_stamp: None,
            spare: Vec::new(),
        };
        Ok(Self {
            running: Mutex::new(running),
            source: settings.source,
            returned: crossbeam_channel::bounded(KEPT_RESULTS),
        })
    }

    /// Segments the next frame, with the GIL released. Do not write to the array meanwhile.
    ///
    /// `array` is uint8: (height, width) for grey, or with a last axis of 2 for YUYV, or of 3 or 4 for colour. `order` is
    /// "rgb" unless given; OpenCV's is "bgr". `time_s` is when it was taken, on any clock; without it, frames are
    /// `source.rate_fps` apart. `speed_mps` and `yaw_rate_dps` are odometry. `lean`, "left" or "right", chooses at a fork.
    #[pyo3(signature = (array, time_s=None, order=None, speed_mps=None, yaw_rate_dps=None, lean=None))]
    fn segment(
        &self,
        array: &Bound<'_, PyAny>,
        time_s: Option<f64>,
        order: Option<&str>,
        speed_mps: Option<f32>,
        yaw_rate_dps: Option<f32>,
        lean: Option<&str>,
    ) -> PyResult<Segmentation> {
        let (called_at, borrowed) = (Instant::now(), borrow(array)?);
        let picture = Picture::new(borrowed.as_array(), order)?;
        if let Some(time_s) = time_s.filter(|time_s| !(-LATEST_S..LATEST_S).contains(time_s)) {
            return Err(PyValueError::new_err(format!("time_s is {time_s}; give seconds")));
        }
        let lean = match lean {
            None => Lean::None,
            Some("left") => Lean::Left,
            Some("right") => Lean::Right,
            Some(other) => {
                return Err(PyValueError::new_err(format!("lean is {other:?}; give \"left\", \"right\" or None")));
            }
        };
        let guidance = Guidance { forward_speed_mps: speed_mps, yaw_rate_dps, lean, ..Guidance::default() };
        self.with(array.py(), |Running { model, frames, last_stamp, spare }| {
            let period = Stamp::from_seconds(self.source.fps().recip());
            let by_rate = last_stamp.map_or(Stamp(0), |last| Stamp(last.0.saturating_add(period.0)));
            let mut frame = picture.frame(time_s.map_or(by_rate, Stamp::from_seconds), spare)?;
            frame.colour.matrix = self.source.matrix;
            frame.colour.full_range |= self.source.full_range;
            if self.source.upside_down {
                frame.orientation = frame.orientation.half_turned();
            }
            let (mut estimate, started) = (self.returned.1.try_recv().unwrap_or_default(), Instant::now());
            model.segment_guided(&frame, &guidance, &mut estimate)?;
            let stamp_source = if time_s.is_some() { StampSource::Stream } else { StampSource::Rate };
            let timing = Timing {
                frame: *frames,
                stamp: frame.stamp,
                stamp_source,
                segment: started.elapsed(),
                latency: called_at.elapsed(),
            };
            (*frames, *last_stamp) = (*frames + 1, Some(frame.stamp));
            Ok(Segmentation::new(estimate, timing, self.returned.0.clone()))
        })
    }

    /// Stops learning. Masks go on, from the road that is remembered.
    fn pause_learning(&self, python: Python<'_>) {
        self.with(python, |running| running.model.pause_learning());
    }

    /// Learns again after a pause.
    fn resume_learning(&self, python: Python<'_>) {
        self.with(python, |running| running.model.resume_learning());
    }

    /// Forgets what the road looks like and what the map holds, but not what was found of the vehicle and the mount.
    fn reset_learning(&self, python: Python<'_>) {
        self.with(python, |running| running.model.reset_learning());
    }

    /// Forgets every frame, so that the next is taken as unrelated.
    fn reset(&self, python: Python<'_>) {
        self.with(python, |running| running.model.reset());
    }
}
