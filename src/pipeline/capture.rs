//! The capture thread: source to perception.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use tracing::{trace_span, warn};

use super::handover::Inlet;
use super::{NodeOptions, Shared};
use crate::Result;
use crate::source::{Capture, Reading, Source};

/// Damage comes in bursts, so it is logged no more often than this. All of it is counted.
const DAMAGE_LOG_PERIOD: Duration = Duration::from_secs(5);

/// A capture on its way to perception.
#[derive(Default)]
pub(super) struct Captured {
    pub capture: Capture,
    pub handed_over_at: Option<Instant>,
}

pub(super) fn run(
    mut source: impl Source,
    mut inlet: Inlet<Captured>,
    options: &NodeOptions,
    may_shrink: bool,
    shared: &Shared,
) -> Result<()> {
    let (mut frames, mut skipped, mut damage_logged_at) = (0, 0, None::<Instant>);
    while !shared.is_stopping() && options.frame_limit != Some(frames) {
        source.allow_shrinking(may_shrink && shared.is_picture_unread.load(Relaxed));
        let slot = inlet.slot();
        (slot.capture.origin.captured_at, slot.capture.origin.telemetry) = Default::default();
        let reading = trace_span!("capture").in_scope(|| source.read(&mut slot.capture))?;
        // Without a frame, the slot may still hold an older count.
        skipped = slot.capture.origin.skipped.max(skipped);
        shared.skipped_by_source.store(skipped, Relaxed);
        match reading {
            Reading::Frame => frames += 1,
            Reading::Nothing => continue,
            Reading::End => break,
            Reading::Damage(message) => {
                shared.damaged.fetch_add(1, Relaxed);
                if damage_logged_at.is_none_or(|at| at.elapsed() > DAMAGE_LOG_PERIOD) {
                    warn!("{message}");
                    damage_logged_at = Some(Instant::now());
                }
                continue;
            }
        }
        shared.set_patience(source.info(), &options.live);
        let Capture { picture, origin } = &mut slot.capture;
        if options.upside_down {
            picture.orientation = picture.orientation.half_turned();
            origin.telemetry.camera = origin.telemetry.camera.map(|camera| camera.half_turned());
            origin.telemetry.optical_frame.clear();
        }
        let now = Instant::now();
        origin.captured_at.get_or_insert(now);
        slot.handed_over_at = Some(now);
        if inlet.send().is_err() {
            break;
        }
        shared.dropped_before_perception.store(inlet.dropped, Relaxed);
    }
    Ok(())
}
