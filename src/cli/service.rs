//! Tells systemd that the node is ready, and still alive. Outside a unit it does nothing.

use std::time::{Duration, Instant};

use sd_notify::NotifyState;

use crate::pipeline::Summary;

const REPORT_PERIOD: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Service {
    /// When it last reported, with the counts of publications and of perception's turns.
    last: Option<(Instant, u64, u64)>,
}

impl Service {
    /// Ready from the first publication, and alive while both the publisher and perception go on.
    ///
    /// An absent camera is no reason for a restart: the node says `stale` and waits for it.
    pub fn report(&mut self, summary: &Summary) {
        let (publications, turns) = (summary.frames + summary.stale_notices, summary.perception_turns);
        let is_due = match self.last {
            None => publications > 0,
            Some((at, last_publications, last_turns)) => {
                at.elapsed() > REPORT_PERIOD && publications > last_publications && turns > last_turns
            }
        };
        if is_due {
            let status = format!(
                "{} masks, {} dropped, {} stale notices",
                summary.frames, summary.dropped, summary.stale_notices
            );
            // If systemd cannot be reached, its own time-out says so.
            let _ = sd_notify::notify(&[NotifyState::Ready, NotifyState::Watchdog, NotifyState::Status(&status)]);
            self.last = Some((Instant::now(), publications, turns));
        }
    }
}
