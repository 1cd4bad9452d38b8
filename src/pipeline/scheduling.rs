//! How the threads of a live run share the cores.

use super::settings::LiveSettings;
use crate::{Error, Result};

/// Gives the calling thread, one of the three that carry frames, the priority and the cores of the settings.
#[cfg(target_os = "linux")]
pub(super) fn raise_priority(settings: &LiveSettings) -> Result<()> {
    let refused = |what: &str| Error::Usage(format!("{what} ({})", std::io::Error::last_os_error()));
    // SAFETY: both structures are plain data, for which zeros are valid; `check` keeps each core within the set.
    unsafe {
        let mut cores: libc::cpu_set_t = std::mem::zeroed();
        settings.cores.iter().for_each(|&core| libc::CPU_SET(core, &mut cores));
        if !settings.cores.is_empty() && libc::sched_setaffinity(0, size_of_val(&cores), &raw const cores) != 0 {
            return Err(refused("live.cores names no core that this process may use"));
        }
        let mut parameters: libc::sched_param = std::mem::zeroed();
        parameters.sched_priority = settings.realtime_priority.unwrap_or(0);
        if settings.realtime_priority.is_some()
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
pub(super) fn raise_priority(settings: &LiveSettings) -> Result<()> {
    match settings.realtime_priority.is_none() && settings.cores.is_empty() {
        true => Ok(()),
        false => Err(Error::Usage("live.realtime_priority and live.cores need Linux".into())),
    }
}

/// Lets the calling thread, and those that it starts, give way to the frames' threads. It still gets a tenth of a core
/// that another program wants.
pub(crate) fn lower_priority() {
    #[cfg(target_os = "linux")]
    // SAFETY: on Linux it sets a number of the calling thread's alone.
    unsafe {
        libc::nice(10);
    }
}
