//! `roadseg.Segmentation`

use std::time::Duration;

use crossbeam_channel::Sender;
use numpy::ndarray::{Array2, ArrayView2};
use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;

use crate::Estimate;
use crate::frame::{GreyImage, Stamp};
use crate::geometry::{Clearance, Ground, Motion, Path};
use crate::source::StampSource;

pub(super) struct Timing {
    pub frame: u64,
    pub stamp: Stamp,
    pub stamp_source: StampSource,
    pub segment: Duration,
    pub latency: Duration,
}

/// What the model says of one frame. It stays as it is when later frames come.
///
/// It has the fields of the program's report. Those in metres are None without a mount; x is forward and y left.
#[pyclass(frozen, module = "roadseg")]
pub(super) struct Segmentation {
    /// Taken only as it is dropped.
    estimate: Option<Estimate>,
    timing: Timing,
    home: Sender<Estimate>,
}

impl Drop for Segmentation {
    fn drop(&mut self) {
        if let Some(estimate) = self.estimate.take() {
            // With enough kept already, it is freed.
            let _ = self.home.try_send(estimate);
        }
    }
}

fn rows_of(image: &GreyImage) -> ArrayView2<'_, u8> {
    ArrayView2::from_shape((image.size().height(), image.size().width()), image.pixels()).expect("it has that size")
}

impl Segmentation {
    pub fn new(estimate: Estimate, timing: Timing, home: Sender<Estimate>) -> Self {
        Self { estimate: Some(estimate), timing, home }
    }

    fn estimate(&self) -> &Estimate {
        self.estimate.as_ref().expect("it is not being dropped")
    }

    fn ground(&self) -> Option<&Ground> {
        self.estimate().ground.as_ref()
    }

    fn clearance(&self) -> Option<Clearance> {
        Some(self.ground()?.clearance)
    }

    fn motion(&self) -> Motion {
        self.ground().map(|ground| ground.motion).unwrap_or_default()
    }
}

#[pymethods]
impl Segmentation {
    /// uint8 (height, width): 255 where the picture is drivable, and 0 everywhere else.
    #[getter]
    fn mask<'py>(this: &Bound<'py, Self>) -> Bound<'py, PyArray2<u8>> {
        // SAFETY: the array keeps this result alive, and its pixels are neither moved nor read until that is dropped.
        unsafe { PyArray2::borrow_from_array(&rows_of(&this.get().estimate().mask), this.clone().into_any()) }
    }

    /// uint8 (height, width): each pixel's probability of road, from 0 to 255. It is made anew at each use.
    #[getter]
    fn probability<'py>(&self, python: Python<'py>) -> Bound<'py, PyArray2<u8>> {
        let mut image = GreyImage::default();
        python.detach(|| self.estimate().probability(&mut image));
        PyArray2::from_array(python, &rows_of(&image))
    }

    /// "tracking", "blocked" (no road just ahead) or "blind".
    #[getter]
    fn state(&self) -> String {
        self.estimate().state.to_string()
    }

    /// The share of the mask that is drivable.
    #[getter]
    fn road_fraction(&self) -> f32 {
        self.estimate().road_fraction
    }

    /// The number of frames that the model had before this one.
    #[getter]
    fn frame(&self) -> u64 {
        self.timing.frame
    }

    /// The frame's time.
    #[getter]
    fn stamp_ns(&self) -> i64 {
        self.timing.stamp.0
    }

    /// "stream" if the time was given, and else "rate".
    #[getter]
    fn stamp_source(&self) -> &'static str {
        if self.timing.stamp_source == StampSource::Rate { "rate" } else { "stream" }
    }

    /// The model's own time for this frame.
    #[getter]
    fn segment_us(&self) -> u64 {
        self.timing.segment.as_micros() as u64
    }

    /// The time of the whole call.
    #[getter]
    fn latency_us(&self) -> u64 {
        self.timing.latency.as_micros() as u64
    }

    /// Always 0: a call drops no frame.
    #[classattr]
    fn dropped() -> u64 {
        0
    }

    /// How far the arc that the vehicle is on is clear, from its front. None until the pitch is known.
    #[getter]
    fn clear_range_m(&self) -> Option<f64> {
        self.clearance()?.reported_range_m()
    }

    /// The speed from which it stops in time and takes the bends ahead. It is 0 with no safe path.
    #[getter]
    fn speed_limit_mps(&self) -> Option<f64> {
        Some(self.clearance()?.speed_limit_mps)
    }

    /// What ends the clear range, as "obstacle", "edge" or "view".
    #[getter]
    fn limited_by(&self) -> Option<String> {
        Some(self.clearance()?.limited_by.to_string())
    }

    /// The vehicle's speed, negative in reverse; None while unknown.
    #[getter]
    fn speed_mps(&self) -> Option<f64> {
        self.motion().speed_mps
    }

    /// How fast it turns, positive to the left; None while unknown.
    #[getter]
    fn yaw_rate_dps(&self) -> Option<f64> {
        self.motion().yaw_rate_dps
    }

    /// The camera's pitch in this frame, positive looking down; None while unknown.
    #[getter]
    fn pitch_deg(&self) -> Option<f64> {
        self.motion().pitch_deg
    }

    /// How far the vehicle may go along the path; 0 if there is none.
    #[getter]
    fn path_range_m(&self) -> Option<f64> {
        Some(self.ground()?.path.map_or(0.0, |path| path.range_m))
    }

    /// The curvature to steer now: one over the radius, positive to the left. None with no path.
    #[getter]
    fn steer_curvature_per_m(&self) -> Option<f64> {
        Some(self.ground()?.path?.steer_curvature_per_m)
    }

    /// float64 (24, 2): the x and y of the path's points, from the vehicle's origin. None with no path.
    #[getter]
    fn path_m<'py>(&self, python: Python<'py>) -> Option<Bound<'py, PyArray2<f64>>> {
        let points = self.ground()?.path?.points_m;
        Some(Array2::from_shape_fn((Path::POINTS, 2), |(point, axis)| points[point][axis]).into_pyarray(python))
    }

    /// int8, indexed [y, x] as a ROS OccupancyGrid is: 0 drivable, 100 not, and -1 unknown.
    #[getter]
    fn grid<'py>(&self, python: Python<'py>) -> Option<Bound<'py, PyArray2<i8>>> {
        let Ground { cells, grid_size: [along, across], .. } = self.ground()?;
        Some(Array2::from_shape_fn((*across, *along), |(y, x)| cells[y * along + x].occupancy()).into_pyarray(python))
    }

    /// The side of the grid's cells.
    #[getter]
    fn grid_cell_m(&self) -> Option<f64> {
        Some(self.ground()?.cell_m)
    }

    /// The x and y of the outer corner of grid[0, 0].
    #[getter]
    fn grid_corner_m(&self) -> Option<(f64, f64)> {
        self.ground().map(|ground| (ground.corner_m.x, ground.corner_m.y))
    }

    fn __repr__(&self) -> String {
        format!(
            "<roadseg.Segmentation of frame {}: {}, {:.0}% road>",
            self.frame(),
            self.state(),
            100.0 * self.road_fraction()
        )
    }
}
