//! The perception thread: frames to estimates. It does no I/O.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use tracing::trace_span;

use super::capture::Captured;
use super::frame_predictor::FramePredictor;
use super::handover::{Inlet, Outlet};
use super::{POLL_PERIOD, Shared};
use crate::Result;
use crate::frame::{Frame, FrameBuffer};
use crate::road::{Estimate, Guidance, RoadModel};
use crate::sink::Status;
use crate::source::{Origin, Telemetry};

/// Frames that came in a burst are all segmented if each takes less than this. Otherwise the newest wins.
const QUICK: Duration = Duration::from_millis(3);
/// One slow frame may only have waited for a core, unless it took this long.
const HELD_UP: Duration = Duration::from_millis(40);

/// What the perception thread runs: a [`RoadModel`], a [`GuidedModel`](crate::GuidedModel), or a closure around a model.
pub trait Perception: Send {
    /// Writes the estimate for the next frame, over some earlier one. `telemetry` is what came with the frame.
    fn perceive(&mut self, frame: &Frame, telemetry: &Telemetry, estimate: &mut Estimate) -> Result<()>;

    /// Whether it only passes its frames to the model, which can read them shrunk.
    #[doc(hidden)]
    fn takes_shrunk_frames(&self) -> bool {
        false
    }
}

/// Where the source has odometry, it learns only while moving forward, and its map moves by that.
impl Perception for RoadModel {
    fn takes_shrunk_frames(&self) -> bool {
        true
    }

    fn perceive(&mut self, frame: &Frame, telemetry: &Telemetry, estimate: &mut Estimate) -> Result<()> {
        let Telemetry { forward_speed_mps, yaw_rate_dps, switches, .. } = *telemetry;
        let guidance = Guidance { forward_speed_mps, yaw_rate_dps, lean: switches.lean, ..Guidance::default() };
        self.segment_guided(frame, &guidance, estimate)?;
        if let (Some(ground), Some(cause)) = (&mut estimate.ground, telemetry.untimely) {
            ground.clear(cause);
        }
        Ok(())
    }
}

impl<F: FnMut(&Frame, &mut Estimate) -> Result<()> + Send> Perception for F {
    fn perceive(&mut self, frame: &Frame, _: &Telemetry, estimate: &mut Estimate) -> Result<()> {
        self(frame, estimate)
    }
}

/// A result on its way to the publisher.
#[derive(Default)]
pub(super) struct Perceived {
    pub status: Status,
    pub origin: Origin,
    pub estimate: Estimate,
    pub picture: FrameBuffer,
    pub handed_over_at: Option<Instant>,
    /// From capture to frame in hand.
    pub waited: Duration,
}

pub(super) fn run(
    mut perception: impl Perception,
    mut outlet: Outlet<Captured>,
    mut inlet: Inlet<Perceived>,
    is_live: bool,
    shared: &Shared,
) -> Result<()> {
    // A source may block for good, so a stop is seen here too.
    let (mut predictor, mut last_times) = (FramePredictor::default(), [Duration::ZERO; 2]);
    loop {
        if is_live && (last_times.iter().all(|&time| time > QUICK) || last_times[1] > HELD_UP) {
            shared.dropped_as_old.fetch_add(outlet.skip_to_newest(), Relaxed);
        }
        let Ok(received) = outlet.receive_due(predictor.window().filter(|_| is_live), POLL_PERIOD) else { break };
        shared.perception_turns.fetch_add(1, Relaxed);
        let Some(Captured { capture, handed_over_at }) = received else {
            if shared.is_stopping() {
                break;
            }
            continue;
        };
        handed_over_at.iter().for_each(|&at| predictor.record_arrival(at));
        let (started, result, frame) = (Instant::now(), inlet.slot(), capture.picture.frame());
        let Perceived { status, origin, estimate, picture, .. } = result;
        trace_span!("segment").in_scope(|| perception.perceive(&frame, &capture.origin.telemetry, estimate))?;
        *status = Status {
            state: estimate.state,
            blindness: estimate.blindness,
            stamp: frame.stamp,
            size: frame.size(),
            pixel_aspect: frame.raster().pixel_aspect,
            road_fraction: estimate.road_fraction,
            clearance: estimate.ground.as_ref().map(|ground| ground.clearance),
            path: estimate.ground.as_ref().and_then(|ground| ground.path),
            motion: estimate.ground.as_ref().map(|ground| ground.motion).unwrap_or_default(),
            segment: started.elapsed(),
            ..Status::default()
        };
        last_times = [last_times[1], status.segment];
        origin.copy_from(&capture.origin);
        std::mem::swap(picture, &mut capture.picture);
        result.waited = origin.captured_at.map_or(Duration::ZERO, |at| started - at);
        result.handed_over_at = *handed_over_at;
        if inlet.send().is_err() {
            break;
        }
        shared.dropped_before_publisher.store(inlet.dropped, Relaxed);
    }
    Ok(())
}
