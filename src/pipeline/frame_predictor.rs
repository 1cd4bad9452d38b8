//! Foresees a steady source's next frame, so that a thread is awake for it. Waking one takes a sixth of a mask's time.

use std::ops::Range;
use std::time::{Duration, Instant};

/// A source is steady if its period changes by less than this, and is awaited from this early until this late.
const SLACK: Duration = Duration::from_micros(300);
/// At higher rates the waiting would take over a tenth of a core.
const SHORTEST_PERIOD: Duration = Duration::from_millis(6);

#[derive(Default)]
pub(super) struct FramePredictor {
    last: Option<Instant>,
    periods: [Duration; 3],
}

impl FramePredictor {
    pub fn record_arrival(&mut self, at: Instant) {
        if let Some(last) = self.last.replace(at) {
            self.periods = [self.periods[1], self.periods[2], at - last];
        }
    }

    /// When to stay awake for the next; `None` if the source is not steady.
    pub fn window(&self) -> Option<Range<Instant>> {
        let mut periods = self.periods;
        periods.sort_unstable();
        let due = self.last? + periods[1];
        (periods[1] >= SHORTEST_PERIOD && periods[2] - periods[0] < 2 * SLACK).then(|| due - SLACK..due + SLACK)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_steady_source_is_awaited() {
        let (start, mut predictor) = (Instant::now(), FramePredictor::default());
        let at = |milliseconds| start + Duration::from_millis(milliseconds);
        [0, 30, 60, 90].into_iter().for_each(|time| predictor.record_arrival(at(time)));
        assert_eq!(predictor.window(), Some(at(120) - SLACK..at(120) + SLACK));
        predictor.record_arrival(at(125));
        assert_eq!(predictor.window(), None);
    }
}
