//! The `[live]` table of the settings file, and the scheduling that it asks for.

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

    /// Gives the calling thread the priority and the cores.
    #[cfg(target_os = "linux")]
    pub(super) fn schedule_this_thread(&self) -> Result<()> {
        let refused = |what: &str| crate::Error::Usage(format!("{what} ({})", std::io::Error::last_os_error()));
        // SAFETY: both structures are plain data, for which zeros are valid; `check` keeps each core within the set.
        unsafe {
            let mut cores: libc::cpu_set_t = std::mem::zeroed();
            self.cores.iter().for_each(|&core| libc::CPU_SET(core, &mut cores));
            if !self.cores.is_empty() && libc::sched_setaffinity(0, size_of_val(&cores), &raw const cores) != 0 {
                return Err(refused("live.cores names no core that this process may use"));
            }
            let mut parameters: libc::sched_param = std::mem::zeroed();
            parameters.sched_priority = self.realtime_priority.unwrap_or(0);
            if self.realtime_priority.is_some()
                && libc::sched_setscheduler(0, libc::SCHED_FIFO, &raw const parameters) != 0
            {
                return Err(refused(
                    "live.realtime_priority needs `ulimit -r`, or LimitRTPRIO in the unit, at least as high",
                ));
            }
        }
        Ok(())
    }

    #[cfg(not(target_os = "linux"))]
    pub(super) fn schedule_this_thread(&self) -> Result<()> {
        match self.realtime_priority.is_none() && self.cores.is_empty() {
            true => Ok(()),
            false => Err(crate::Error::Usage("live.realtime_priority and live.cores need Linux".into())),
        }
    }
}
