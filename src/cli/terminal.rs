//! What the program shares with its terminal: the log, the progress bar, results and signals.

use std::io::{self, Write};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::prelude::*;

use super::stage_timer::StageTimer;
use crate::{Error, Result};

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Standard error, with the progress bar out of the way.
struct AboveBars;

impl Write for AboveBars {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        BARS.suspend(|| io::stderr().write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) fn start_log(verbosity: u8, stages: Option<StageTimer>) {
    let level = [LevelFilter::INFO, LevelFilter::DEBUG, LevelFilter::TRACE][usize::from(verbosity.min(2))];
    let log = tracing_subscriber::fmt::layer().with_writer(|| AboveBars).with_target(false).log_internal_errors(false);
    let log = match verbosity {
        0 => log.without_time().boxed(),
        _ => log.with_span_events(FmtSpan::CLOSE).boxed(),
    };
    tracing_subscriber::registry().with(log.with_filter(level)).with(stages).init();
}

/// A bar over `total` steps, or a counter. It is drawn only on a terminal.
pub(super) fn progress_bar(total: Option<u64>, unit: &str) -> ProgressBar {
    let (bar, template) = match total {
        Some(total) => (ProgressBar::new(total), format!("{{wide_bar}} {{pos}}/{{len}} {unit}, {{eta}} left {{msg}}")),
        None => (ProgressBar::no_length(), format!("{{spinner}} {{pos}} {unit} {{msg}}")),
    };
    BARS.add(bar.with_style(ProgressStyle::with_template(&template).expect("the template is valid")))
}

/// Prints a command's result. A closed pipe is an error, not a panic.
pub(super) fn print(text: &str) -> Result<()> {
    writeln!(io::stdout(), "{text}").map_err(|cause| Error::output("standard output", cause))
}

/// Until work begins there is nothing to complete, and opening a source may block, so a signal ends the process.
static IS_STARTING: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(AtomicBool::new(true)));

pub(super) fn exit_on_signals_while_starting() {
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_shutdown(signal, 0, IS_STARTING.clone())
            .expect("these signals can be caught");
    }
}

/// A flag that SIGINT, SIGTERM and SIGHUP set from now on.
pub(super) fn stop_on_signals() -> Arc<AtomicBool> {
    let stop = Arc::new(AtomicBool::new(false));
    // Under nohup a hang-up is ignored, and must stay so.
    // SAFETY: ignoring a signal has no preconditions, and no handler of ours is installed yet.
    let ignores_hangup = unsafe { libc::signal(SIGHUP, libc::SIG_IGN) } == libc::SIG_IGN;
    for signal in [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| signal != SIGHUP || !ignores_hangup) {
        signal_hook::flag::register(signal, stop.clone()).expect("these signals can be caught");
    }
    IS_STARTING.store(false, std::sync::atomic::Ordering::SeqCst);
    stop
}
