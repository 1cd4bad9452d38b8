//! Any source's frames one by one, for calibration.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;

use indicatif::ProgressBar;
use tracing::warn;

use super::input::{Input, Pace};
use super::terminal;
use crate::Result;
use crate::frame::{FrameBuffer, GreyImage, PixelFormat, Stamp};
use crate::libav::Converter;
use crate::settings::Settings;
use crate::source::{Capture, Reading};

/// Visits each frame, turned as the settings say, until the source ends, `visit` has had enough or a signal comes.
pub(super) fn for_each_frame(
    input: &Input,
    settings: &Settings,
    mut visit: impl FnMut(&Capture, &ProgressBar) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let mut source =
        input.open(settings, if matches!(input, Input::Pipe(_)) { Pace::Replay } else { Pace::Natural })?;
    let (stop, bar) = (terminal::stop_on_signals(), terminal::progress_bar(source.info().frames, "frames"));
    let mut capture = Capture::default();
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
        if settings.source.upside_down {
            capture.picture.orientation = capture.picture.orientation.half_turned();
        }
        if visit(&capture, &bar)?.is_break() {
            break;
        }
    }
    bar.finish_and_clear();
    Ok(())
}

pub(super) struct Grey<'a> {
    pub picture: &'a GreyImage,
    /// The image's name, or the frame's number.
    pub name: &'a str,
    pub bar: &'a ProgressBar,
}

/// The same as upright grey pictures, at least `period_s` apart.
pub(super) fn for_each_grey(
    input: &Input,
    settings: &Settings,
    period_s: f64,
    mut visit: impl FnMut(Grey) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let (mut converter, mut stored, mut picture): (Converter, FrameBuffer, GreyImage) = Default::default();
    let mut last = None::<Stamp>;
    for_each_frame(input, settings, |Capture { picture: buffer, origin }, bar| {
        let (frame, grey) = (buffer.frame(), PixelFormat::Grey);
        if last.is_some_and(|last| (0.0..period_s).contains(&frame.stamp.seconds_since(last))) {
            return Ok(ControlFlow::Continue(()));
        }
        last = Some(frame.stamp);
        converter.convert(buffer, grey, frame.stored_size(), grey.usual_colour())?;
        stored.copy_from(&converter.frame());
        frame.orientation.apply(stored.bytes(), picture.reshape(frame.size()), frame.size().width());
        let name =
            if origin.name.is_empty() { format!("frame {}", origin.number) } else { origin.name.display().to_string() };
        visit(Grey { picture: &picture, name: &name, bar })
    })
}
