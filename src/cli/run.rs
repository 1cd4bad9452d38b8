//! `roadseg run`

use std::path::PathBuf;

use clap::Args;
use tracing::info;

use super::input::{Input, Pace};
use super::service::Service;
use super::sinks::OutputArgs;
use super::{Exit, SettingsArgs, terminal};
use crate::frame::{Frame, Size};
use crate::pipeline::{Node, NodeOptions, Summary};
use crate::source::{Paced, Source, SourceFormat};
use crate::{Error, Estimate, Result, RoadModel};

/// Find the road in the frames of a camera, a video, images or the demo
#[derive(Args)]
#[command(after_help = "Examples:
  roadseg run demo --overlay demo.mp4
  roadseg run drive.mp4 --masks masks --report drive.jsonl
  roadseg run photos --stills --masks masks
  roadseg run /dev/video0 --record drive.mkv --masks - | python3 steer.py
  rpicam-vid -t 0 -n --flush --codec yuv420 --width 640 --height 480 -o - |
    roadseg run - --config launch/raspberry-pi.toml --report -")]
pub(super) struct RunArgs {
    /// `demo`, a video, an image, a folder of images, a camera (0, /dev/video0), an rtsp:// address or `-` for a pipe
    source: PathBuf,
    /// Treat each image as unrelated to the last
    #[arg(long)]
    stills: bool,
    /// Play a recording at its own pace, as if live: the newest frame wins
    #[arg(long)]
    realtime: bool,
    /// Take a pipe for a recording: the sender waits, and no frame is dropped
    #[arg(long, conflicts_with = "realtime")]
    replay: bool,
    /// Stop after this many frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,
    /// Size of the demo, of a camera's frames or of a pipe's raw frames
    #[arg(long, value_name = "WxH")]
    size: Option<Size>,
    /// Format of a camera's frames or of a pipe's raw frames: yuyv, nv12, mjpeg, yuv420, yuv422, uyvy, rgb, bgr, grey
    #[arg(long)]
    format: Option<SourceFormat>,
    /// The camera is mounted upside down
    #[arg(long)]
    upside_down: bool,
    #[command(flatten)]
    settings: SettingsArgs,
    #[command(flatten)]
    outputs: OutputArgs,
}

pub(super) fn run(arguments: &RunArgs) -> Result<Exit> {
    terminal::exit_on_signals_while_starting();
    let mut settings = arguments.settings.load()?;
    settings.source.size_px = arguments.size.or(settings.source.size_px);
    settings.source.format = arguments.format.or(settings.source.format);
    settings.source.upside_down |= arguments.upside_down;
    let input = Input::identify(&arguments.source)?;
    input.supply_geometry(&mut settings);
    let model_settings = settings.mounted_model()?;
    let (mut model, has_mount) = (RoadModel::new(&model_settings)?, model_settings.rig.is_some());
    if !has_mount && settings.calibration != Default::default() {
        info!("the settings have no [mount], so there are no metres; `roadseg calibrate --mount` finds one");
    }
    if (arguments.size.is_some() || arguments.format.is_some()) && input.has_own_layout() {
        return Err(Error::Usage("--size and --format apply to cameras and pipes; this source has its own".into()));
    }
    let outputs = arguments.outputs.claim(&input, arguments.settings.config.iter().chain(settings.files()))?;
    let pace = match (arguments.realtime, arguments.replay) {
        (true, _) => Pace::Realtime,
        (_, true) => Pace::Replay,
        _ => Pace::Natural,
    };
    let mut source = input.open(&settings, pace)?;
    let is_recording = !source.info().live;
    if arguments.realtime && is_recording {
        source = Box::new(Paced::new(source));
    }
    let info = source.info();
    outputs.make_room()?;
    let sinks = arguments.outputs.open(info, &settings)?;
    let saves_nothing = sinks.is_empty();

    let stills = arguments.stills;
    let perception = move |frame: &Frame, estimate: &mut Estimate| {
        if stills {
            model.reset();
        }
        model.segment(frame, estimate)
    };
    let options = NodeOptions {
        frame_limit: arguments.frames,
        upside_down: settings.source.upside_down,
        live: settings.live,
        has_mount,
        stop: terminal::stop_on_signals(),
    };
    let bar = terminal::progress_bar(info.frames.into_iter().chain(arguments.frames).min(), "frames");
    let mut service = Service::default();
    let outcome = Node::start(source, perception, sinks, options)?.wait(|summary| {
        bar.set_position(summary.frames + summary.dropped);
        service.report(summary);
    });
    bar.finish_and_clear();
    let summary = outcome?;
    if summary.frames + summary.dropped == 0 && summary.damaged > 0 && !input.files().is_empty() {
        return Err(Error::input(&arguments.source, "none of its frames could be read"));
    }
    info!("{}", closing_line(&summary));
    if saves_nothing {
        info!("nothing was saved; ask for --masks, --report or --overlay");
    }
    Ok(match () {
        () if summary.failed_sinks > 0 => Exit::Failed,
        () if summary.damaged > 0 && is_recording => Exit::Damaged,
        () => Exit::Done,
    })
}

fn closing_line(summary: &Summary) -> String {
    let (seconds, latency) = (summary.elapsed.as_secs_f64(), summary.latency.percentiles());
    let mut line = format!("{} frames in {seconds:.1} s, {} dropped", summary.frames, summary.dropped);
    for (count, what) in [
        (summary.dropped_by_sinks, "missed by slow outputs"),
        (summary.damaged, "damaged parts passed over"),
        (summary.stale_notices, "stale notices"),
    ] {
        if count > 0 {
            line += &format!(", {count} {what}");
        }
    }
    let [p50, p99, max] = [latency.p50, latency.p99, latency.max].map(|microseconds| microseconds / 1e3);
    let segment = summary.segmenting.percentiles().p50 / 1e3;
    line + &format!("; latency p50 {p50:.2} ms, p99 {p99:.2} ms, max {max:.2} ms; segmenting p50 {segment:.2} ms")
}
