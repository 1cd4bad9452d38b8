use std::io::Write;
use std::path::PathBuf;

use serde::Serialize;

use super::{Needs, Publication, Sink};
use crate::frame::Stamp;
use crate::geometry::{LimitedBy, Path};
use crate::road::State;
use crate::source::StampSource;
use crate::{Error, Result};

#[derive(Serialize)]
struct Line {
    frame: Option<u64>,
    stamp_ns: Stamp,
    stamp_source: Option<StampSource>,
    state: State,
    road_fraction: f32,
    segment_us: Option<u128>,
    latency_us: Option<u128>,
    dropped: u64,
    #[serde(flatten)]
    metres: Option<Metres>,
}

/// The fields that need a mount.
#[derive(Serialize)]
struct Metres {
    clear_range_m: Option<f64>,
    speed_limit_mps: f64,
    limited_by: LimitedBy,
    speed_mps: Option<f64>,
    yaw_rate_dps: Option<f64>,
    pitch_deg: Option<f64>,
    path_range_m: f64,
    steer_curvature_per_m: Option<f64>,
    path_m: Option<[[f64; 2]; Path::POINTS]>,
}

/// Appends the publication's JSON line, with its line end.
pub(super) fn append_line(publication: &Publication, bytes: &mut Vec<u8>) {
    let (status, origin, fresh) = (&publication.status, &publication.origin, !publication.is_stale());
    let rounded_down = |value: f64| (value * 1000.0).floor() / 1000.0;
    let rounded = |value: f64| (value * 1000.0).round() / 1000.0;
    let line = Line {
        frame: fresh.then_some(origin.number),
        stamp_ns: status.stamp,
        stamp_source: fresh.then_some(origin.stamp_source),
        state: status.state,
        road_fraction: status.road_fraction,
        segment_us: fresh.then_some(status.segment.as_micros()),
        latency_us: fresh.then_some(status.latency.as_micros()),
        dropped: status.dropped,
        metres: status.clearance.map(|clearance| Metres {
            clear_range_m: clearance.reported_range_m().map(rounded_down),
            speed_limit_mps: rounded_down(clearance.speed_limit_mps),
            limited_by: clearance.limited_by,
            speed_mps: status.motion.speed_mps.map(rounded),
            yaw_rate_dps: status.motion.yaw_rate_dps.map(rounded),
            pitch_deg: status.motion.pitch_deg.map(rounded),
            path_range_m: status.path.map_or(0.0, |path| rounded_down(path.range_m)),
            steer_curvature_per_m: status.path.map(|path| (path.steer_curvature_per_m * 1e5).round() / 1e5),
            path_m: status.path.map(|path| path.points_m.map(|point| [point.x, point.y].map(rounded))),
        }),
    };
    serde_json::to_writer(&mut *bytes, &line).expect("numbers and names always serialise");
    bytes.push(b'\n');
}

/// One JSON line per publication, each written as it happens.
pub struct Report<W> {
    name: PathBuf,
    writer: W,
    line: Vec<u8>,
}

impl<W: Write + Send> Report<W> {
    /// `name` is what error messages call `writer`.
    pub fn new(name: impl Into<PathBuf>, writer: W) -> Self {
        Self { name: name.into(), writer, line: Vec::new() }
    }
}

impl<W: Write + Send> Sink for Report<W> {
    fn needs(&self) -> Needs {
        Needs::Status
    }

    fn backlog(&self) -> usize {
        64
    }

    fn write(&mut self, publication: &Publication) -> Result<()> {
        self.line.clear();
        append_line(publication, &mut self.line);
        let written = self.writer.write_all(&self.line).and_then(|()| self.writer.flush());
        written.map_err(|cause| Error::output(&self.name, cause))
    }
}
