use std::time::{Duration, Instant};

use super::{Capture, Reading, Source, SourceInfo};
use crate::Result;
use crate::frame::Stamp;

/// A longer step between stamps is a cut in the recording, and is not waited for.
const LONGEST_GAP_S: f64 = 10.0;

/// A camera's thread is idle while its frame is segmented. So is this one, for this long, if it had twice that to spare.
const REST: Duration = Duration::from_micros(1500);

/// A recording that can neither catch up nor [`Source::skip`] is never further behind than this. Its clock slips instead.
const MOST_LAG: Duration = Duration::from_secs(1);

/// Plays a recording at its own pace, as if live. Each frame is read ahead, and captured at its due time.
///
/// After a delay it skips ahead to the present, and counts what it passes over in [`super::Origin::skipped`].
pub struct Paced<S> {
    recording: S,
    last: Option<(Stamp, Instant)>,
    rest: Duration,
    may_skip: bool,
    /// The frames of the recording that are still to be played or skipped.
    left: u64,
    skipped: u64,
    /// The time that the recording has passed over since the last frame.
    jump: Duration,
    /// While frames are late: since when, and by how much the first was.
    late_since: Option<(Instant, Duration)>,
}

impl<S: Source> Paced<S> {
    /// The clock starts with the first frame.
    pub fn new(recording: S) -> Self {
        Self {
            recording,
            last: None,
            rest: Duration::ZERO,
            may_skip: true,
            left: u64::MAX,
            skipped: 0,
            jump: Duration::ZERO,
            late_since: None,
        }
    }

    /// Ends after so many frames of the recording, skipped ones included.
    #[must_use]
    pub fn up_to(self, frames: Option<u64>) -> Self {
        Self { left: frames.unwrap_or(u64::MAX), ..self }
    }

    /// Gives every frame however late it is, so that a benchmark measures it.
    #[must_use]
    pub fn without_skipping(self) -> Self {
        Self { may_skip: false, ..self }
    }

    fn due(&mut self, stamp: Stamp) -> Instant {
        let jump = std::mem::take(&mut self.jump);
        self.last.map_or_else(Instant::now, |(last_stamp, last_due)| {
            let gap_s = stamp.seconds_since(last_stamp);
            let is_cut = !(0.0..=LONGEST_GAP_S + jump.as_secs_f64()).contains(&gap_s);
            last_due + if is_cut { self.info().period + jump } else { Duration::from_secs_f64(gap_s) }
        })
    }

    /// Whether a frame that is `lag` late is too old, and reading on gains on the clock at a useful rate.
    fn is_catching_up(&mut self, lag: Duration) -> bool {
        if lag <= self.info().patience() {
            self.late_since = None;
            return false;
        }
        let now = Instant::now();
        let (since, first_lag) = *self.late_since.get_or_insert((now, lag));
        lag + (now - since) / 2 <= first_lag
    }

    /// Says whether the recording could.
    fn jump_ahead(&mut self, lag: Duration) -> bool {
        let frames = self.recording.skip(lag).min(self.left);
        (self.left, self.skipped) = (self.left - frames, self.skipped + frames);
        self.jump = self.info().period.mul_f64(frames as f64);
        frames > 0
    }

    fn play(&mut self, capture: &mut Capture) -> Result<Reading> {
        if self.last.is_none() {
            wake_on_time();
        }
        let rested = std::mem::take(&mut self.rest);
        std::thread::sleep(rested);
        if self.left == 0 {
            return Ok(Reading::End);
        }
        let reading = self.recording.read(capture)?;
        if reading != Reading::Frame {
            return Ok(reading);
        }
        self.left -= 1;
        let stamp = capture.picture.stamp;
        let mut due = self.due(stamp);
        let spare = due.saturating_duration_since(Instant::now());
        std::thread::sleep(spare);
        self.rest = if spare + rested > 2 * REST { REST } else { Duration::ZERO };
        if self.may_skip && self.is_catching_up(due.elapsed()) {
            (self.last, self.skipped) = (Some((stamp, due)), self.skipped + 1);
            return Ok(Reading::Nothing);
        }
        if self.late_since.is_some() && !self.jump_ahead(due.elapsed()) && due.elapsed() > MOST_LAG {
            due = Instant::now();
        }
        (self.last, capture.origin.captured_at) = (Some((stamp, due)), Some(due));
        Ok(reading)
    }
}

impl<S: Source> Source for Paced<S> {
    fn info(&self) -> SourceInfo {
        SourceInfo { live: true, ..self.recording.info() }
    }

    fn read(&mut self, capture: &mut Capture) -> Result<Reading> {
        let reading = self.play(capture);
        capture.origin.skipped = self.skipped;
        reading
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
