//! A sink's own thread.

use std::time::Duration;

use tracing::trace_span;

use super::Shared;
use super::grace::Calls;
use super::handover::Outlet;
use crate::Result;
use crate::sink::{Publication, Sink};

/// A pipe cannot wake its writer when it runs empty, so a sink that is not ready is asked this often.
const READY_PERIOD: Duration = Duration::from_millis(1);
/// How often an idle worker looks whether the grace is over.
const IDLE_PERIOD: Duration = Duration::from_millis(500);

/// Writes until the publisher ends or a write fails, and then completes the output.
pub(super) fn run(
    mut sink: Box<dyn Sink>,
    mut outlet: Outlet<Publication>,
    calls: &Calls,
    shared: &Shared,
) -> Result<()> {
    let mut written = Ok(());
    while written.is_ok() {
        while !sink.is_ready() && !outlet.is_closed() && !shared.is_past_grace() {
            std::thread::sleep(READY_PERIOD);
        }
        match outlet.receive(IDLE_PERIOD) {
            Ok(Some(publication)) if !(publication.is_stale() && shared.is_past_grace()) => {
                written = calls.watched(|| trace_span!("sink").in_scope(|| sink.write(publication)));
            }
            Ok(None) if !shared.is_past_grace() => {}
            // A publisher that is held up by a stuck sink never ends, and must not cost this one its output.
            _ => break,
        }
    }
    drop(outlet);
    written.and(if sink.finish_may_stall() { calls.watched(|| sink.finish()) } else { sink.finish() })
}
