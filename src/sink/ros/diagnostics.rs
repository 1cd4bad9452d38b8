//! The node's health, as `/diagnostics` carries it.

use super::ground::blind_zone_m;
use crate::geometry::LimitedBy;
use crate::road::State;
use crate::ros::definition::Byte;
use crate::ros::messages::{DiagnosticArray, DiagnosticStatus, Header, KeyValue};
use crate::sink::Publication;

/// `lacks_camera` is for a mount that still waits for its `CameraInfo`.
pub(super) fn diagnose(header: Header, node: &str, publication: &Publication, lacks_camera: bool) -> DiagnosticArray {
    let status = &publication.status;
    let lacks_pitch = status.clearance.is_some_and(|clearance| clearance.limited_by == LimitedBy::NoPitch);
    let (level, cause) = match status.state {
        State::Tracking | State::Blocked if lacks_camera => (2, "there is no usable CameraInfo, and so no metres"),
        State::Tracking | State::Blocked if lacks_pitch => {
            (1, "driving has not yet shown the pitch, so there are no metres")
        }
        State::Tracking | State::Blocked if status.untimely_cause().is_some() => (2, status.cause()),
        State::Tracking => (0, status.cause()),
        State::Blocked => (1, status.cause()),
        State::Blind => (2, status.cause()),
        State::Stale => (3, status.cause()),
    };
    let values = [
        ("state", Some(status.state.to_string())),
        ("limited_by", status.clearance.map(|clearance| clearance.limited_by.to_string())),
        ("road_fraction", Some(format!("{:.3}", status.road_fraction))),
        ("latency_us", (!publication.is_stale()).then(|| status.latency.as_micros().to_string())),
        ("dropped", Some(status.dropped.to_string())),
        ("damaged", Some(status.damaged.to_string())),
        (
            "blind_zone_m",
            publication.estimate.ground.as_ref().and_then(blind_zone_m).map(|range| format!("{range:.2}")),
        ),
    ];
    let status = DiagnosticStatus {
        level: Byte(level),
        name: format!("{}: road", &node[1..]),
        message: format!("{}: {cause}", status.state),
        hardware_id: node.into(),
        values: values
            .into_iter()
            .filter_map(|(key, value)| Some(KeyValue { key: key.into(), value: value? }))
            .collect(),
    };
    DiagnosticArray { header, status: vec![status] }
}
