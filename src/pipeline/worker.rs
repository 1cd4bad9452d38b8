//! A sink's own thread.

use std::time::Duration;

use tracing::trace_span;

use super::lane::Outlet;
use crate::Result;
use crate::sink::{Publication, Sink};

/// Writes until the publisher ends or a write fails, and then completes the output.
pub(super) fn run(mut sink: Box<dyn Sink>, mut outlet: Outlet<Publication>) -> Result<()> {
    let mut written = Ok(());
    while written.is_ok()
        && let Ok(Some(publication)) = outlet.receive(Duration::MAX)
    {
        written = trace_span!("sink").in_scope(|| sink.write(publication));
    }
    drop(outlet);
    written.and(sink.finish())
}
