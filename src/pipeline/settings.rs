//! The `[live]` table of the settings file.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::check_range;

/// How the node keeps time.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct LiveSettings {
    /// The silence after which the node announces `stale`. If not given, three frame periods and at least 100 ms.
    /// Longer rides out a jerky stream; the vehicle drives that much longer on an old mask.
    pub stale_after_ms: Option<u64>,
    /// `SCHED_FIFO` priority, from 1 to 99, for the capture, perception and publisher threads of a live run.
    /// Other programs then cannot delay a mask, but must wait for one.
    pub realtime_priority: Option<i32>,
    /// The cores that those threads keep to; with none, all.
    pub cores: Vec<usize>,
}

impl LiveSettings {
    pub(crate) fn check(&self) -> Result<()> {
        self.stale_after_ms.map_or(Ok(()), |silence| check_range("live.stale_after_ms", silence, 10..=600_000))?;
        self.realtime_priority.map_or(Ok(()), |priority| check_range("live.realtime_priority", priority, 1..=99))?;
        self.cores.iter().try_for_each(|&core| check_range("live.cores", core, 0..=1023))
    }
}
