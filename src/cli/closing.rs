//! What a run says when it ends.

use std::path::Path;

use crate::Result;
use crate::pipeline::Summary;
use crate::whole_file::replace;

pub(super) fn line(summary: &Summary) -> String {
    let (seconds, latency) = (summary.elapsed.as_secs_f64(), summary.latency.percentiles());
    let mut line = format!("{} frames in {seconds:.1} s, {} dropped", summary.frames, summary.dropped);
    for (count, what) in [
        (summary.dropped_by_sinks, "missed by slow outputs"),
        (summary.damaged, "damaged parts passed over"),
        (summary.stale_notices, "stale notices"),
    ] {
        if count > 0 {
            line += &format!(", {count} {what}");
        }
    }
    let states = &summary.states;
    line += &format!(
        "; {} tracking, {} blocked, {} blind, {} stops",
        states.tracking,
        states.blocked,
        states.blind(),
        states.stops
    );
    let [p50, p99, max] = [latency.p50, latency.p99, latency.max].map(|microseconds| microseconds / 1e3);
    let segment = summary.segmenting.percentiles().p50 / 1e3;
    line + &format!("; latency p50 {p50:.2} ms, p99 {p99:.2} ms, max {max:.2} ms; segmenting p50 {segment:.2} ms")
}

/// For a run that was mostly not `tracking`.
pub(super) fn warning(summary: &Summary) -> Option<String> {
    let percent = 100 * summary.states.tracking / summary.frames.max(1);
    summary.states.advice().map(|advice| format!("only {percent}% of the frames were tracking: {advice}"))
}

/// A run that a signal stops also ends with status 0, so a script needs `complete` to tell the two apart.
pub(super) fn save(path: &Path, summary: &Summary) -> Result<()> {
    let counts = serde_json::json!({
        "complete": !summary.was_stopped && summary.failed_sinks == 0,
        "frames": summary.frames,
        "dropped": summary.dropped,
        "damaged": summary.damaged,
        "states": {
            "tracking": summary.states.tracking,
            "blocked": summary.states.blocked,
            "blind": summary.states.blind(),
            "stale": summary.stale_notices,
        },
        "stops": summary.states.stops,
        "advice": summary.states.advice(),
        "seconds": summary.elapsed.as_secs_f64(),
        "latency_us": summary.latency.percentiles(),
    });
    replace(path, format!("{counts}\n"))
}
