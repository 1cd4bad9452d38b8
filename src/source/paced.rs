use std::time::{Duration, Instant};

use super::{Capture, Reading, Source, SourceInfo};
use crate::Result;
use crate::frame::Stamp;

/// A longer step between stamps is a cut in the recording, and is not waited for.
const LONGEST_GAP_S: f64 = 10.0;

/// A camera's thread is idle while its frame is segmented. So is this one, for this long, if it had twice that to spare.
const REST: Duration = Duration::from_micros(1500);

/// Plays a recording at its own pace, as if live. Each frame is read ahead, and captured at its due time.
pub struct Paced<S> {
    recording: S,
    last: Option<(Stamp, Instant)>,
    rest: Duration,
}

impl<S: Source> Paced<S> {
    /// The clock starts with the first frame.
    pub fn new(recording: S) -> Self {
        Self { recording, last: None, rest: Duration::ZERO }
    }
}

impl<S: Source> Source for Paced<S> {
    fn info(&self) -> SourceInfo {
        SourceInfo { live: true, ..self.recording.info() }
    }

    fn read(&mut self, capture: &mut Capture) -> Result<Reading> {
        if self.last.is_none() {
            wake_on_time();
        }
        let rested = std::mem::take(&mut self.rest);
        std::thread::sleep(rested);
        let reading = self.recording.read(capture)?;
        if reading == Reading::Frame {
            let (stamp, period) = (capture.picture.stamp, self.info().period);
            let due = self.last.map_or_else(Instant::now, |(last_stamp, last_due)| {
                let gap_s = stamp.seconds_since(last_stamp);
                last_due + if (0.0..=LONGEST_GAP_S).contains(&gap_s) { Duration::from_secs_f64(gap_s) } else { period }
            });
            let spare = due.saturating_duration_since(Instant::now());
            std::thread::sleep(spare);
            self.rest = if spare + rested > 2 * REST { REST } else { Duration::ZERO };
            (self.last, capture.origin.captured_at) = (Some((stamp, due)), Some(due));
        }
        Ok(reading)
    }
}

/// Linux lets a sleep run 50 µs over, which would count as latency that no camera has.
fn wake_on_time() {
    #[cfg(target_os = "linux")]
    // SAFETY: it sets a number of the calling thread's.
    unsafe {
        libc::prctl(libc::PR_SET_TIMERSLACK, 1 as libc::c_ulong);
    }
}
