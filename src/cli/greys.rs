//! Any source as upright grey pictures, for calibration.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;

use indicatif::ProgressBar;
use tracing::warn;

use super::input::{Input, Pace};
use super::terminal;
use crate::Result;
use crate::frame::{FrameBuffer, GreyImage, PixelFormat, Raster, Stamp};
use crate::libav::Converter;
use crate::settings::Settings;
use crate::source::{Capture, Reading};

pub(super) struct Grey<'a> {
    pub picture: &'a GreyImage,
    pub raster: Raster,
    /// The image's name, or the frame's number.
    pub name: &'a str,
    /// The time since the last one.
    pub elapsed_s: f64,
    pub bar: &'a ProgressBar,
}

/// Visits frames at least `period_s` apart, until the source ends, `visit` has had enough or a signal comes.
pub(super) fn for_each_grey(
    input: &Input,
    settings: &Settings,
    period_s: f64,
    mut visit: impl FnMut(Grey) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let mut source =
        input.open(settings, if matches!(input, Input::Pipe(_)) { Pace::Replay } else { Pace::Natural })?;
    let (stop, bar) = (terminal::stop_on_signals(), terminal::progress_bar(source.info().frames, "frames"));
    let (mut capture, mut converter, mut stored, mut picture): (Capture, Converter, FrameBuffer, GreyImage) =
        Default::default();
    let mut last = None::<Stamp>;
    while !stop.load(Relaxed) {
        match source.read(&mut capture)? {
            Reading::Frame => bar.inc(1),
            Reading::End => break,
            Reading::Nothing => continue,
            Reading::Damage(message) => {
                warn!("{message}");
                continue;
            }
        }
        let (frame, grey) = (capture.picture.frame(), PixelFormat::Grey);
        let elapsed_s = last.map_or(period_s, |last| frame.stamp.seconds_since(last));
        if (0.0..period_s).contains(&elapsed_s) {
            continue;
        }
        last = Some(frame.stamp);
        converter.convert(&capture.picture, grey, frame.stored_size(), grey.usual_colour())?;
        stored.copy_from(&converter.frame());
        let orientation = if settings.source.upside_down { frame.orientation.half_turned() } else { frame.orientation };
        orientation.apply(stored.bytes(), picture.reshape(frame.size()), frame.size().width());
        let origin = &capture.origin;
        let name =
            if origin.name.is_empty() { format!("frame {}", origin.number) } else { origin.name.display().to_string() };
        if visit(Grey { picture: &picture, raster: frame.raster(), name: &name, elapsed_s, bar: &bar })?.is_break() {
            break;
        }
    }
    bar.finish_and_clear();
    Ok(())
}
