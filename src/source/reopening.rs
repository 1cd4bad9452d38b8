use std::time::{Duration, Instant};

use tracing::{info, warn};

use super::{Capture, Reading, Source, SourceInfo};
use crate::Result;

const FIRST_WAIT: Duration = Duration::from_millis(50);
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// Keeps a live source going: after a failure or its end, it is read again with back-off, for as long as it takes.
///
/// The source drops its connection when a read fails or ends, and makes a new one in the next read.
pub struct Reopening<S> {
    source: S,
    name: String,
    wait: Duration,
    /// When the trouble began, and its last cause, so that each cause is logged once.
    trouble: Option<(Instant, String)>,
}

impl<S: Source> Reopening<S> {
    /// `name` is what the log calls the source.
    pub fn new(source: S, name: impl Into<String>) -> Self {
        Self { source, name: name.into(), wait: FIRST_WAIT, trouble: None }
    }
}

impl<S: Source> Source for Reopening<S> {
    fn info(&self) -> SourceInfo {
        self.source.info()
    }

    fn allow_shrinking(&mut self, is_allowed: bool) {
        self.source.allow_shrinking(is_allowed);
    }

    fn read(&mut self, capture: &mut Capture) -> Result<Reading> {
        let cause = match self.source.read(capture) {
            Ok(Reading::End) => format!("{} has ended", self.name),
            Err(cause) => cause.to_string(),
            Ok(reading) => {
                if let Some((since, _)) = self.trouble.take_if(|_| reading == Reading::Frame) {
                    info!("{} is back after {:.1} s", self.name, since.elapsed().as_secs_f64());
                    self.wait = FIRST_WAIT;
                }
                return Ok(reading);
            }
        };
        let (_, last_cause) = self.trouble.get_or_insert_with(|| (Instant::now(), String::new()));
        if *last_cause != cause {
            warn!("{cause}; reopening until it returns");
            *last_cause = cause;
        }
        std::thread::sleep(self.wait);
        self.wait = (2 * self.wait).min(LONGEST_WAIT);
        Ok(Reading::Nothing)
    }
}
