//! `roadseg run`

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use tracing::info;

use super::input::Input;
use super::outputs::Outputs;
use super::{Exit, SettingsArgs, terminal};
use crate::frame::{Frame, Size};
use crate::pipeline::{Node, NodeOptions, Summary};
use crate::sink::{ImageFolder, Layer, MaskStream, Overlay, Report, Sink};
use crate::source::{Paced, Source, SourceInfo};
use crate::{Error, Estimate, Result, RoadModel};

const STANDARD_OUTPUT: &str = "standard output";

/// Find the road in a video, images or the demo
#[derive(Args)]
#[command(after_help = "Examples:
  roadseg run demo --overlay demo.mp4
  roadseg run drive.mp4 --masks masks --report drive.jsonl
  roadseg run photos --stills --masks masks")]
pub(super) struct RunArgs {
    /// `demo`, a video file, an image or a folder of images
    source: PathBuf,
    /// Treat each image as unrelated to the last
    #[arg(long)]
    stills: bool,
    /// Play a recording at its own pace, as if live: the newest frame wins
    #[arg(long)]
    realtime: bool,
    /// Stop after this many frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,
    /// Size of the demo
    #[arg(long, value_name = "WxH")]
    size: Option<Size>,
    #[command(flatten)]
    settings: SettingsArgs,
    #[command(flatten)]
    outputs: OutputArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Outputs")]
struct OutputArgs {
    /// Folder for PNG masks (255 is drivable), or `-` to stream them as PGM
    #[arg(long, value_name = "DIR|-")]
    masks: Option<PathBuf>,
    /// Folder for PNGs of the probability of road
    #[arg(long, value_name = "DIR")]
    probability: Option<PathBuf>,
    /// File for one JSON line per frame, or `-` for standard output
    #[arg(long, value_name = "FILE|-")]
    report: Option<PathBuf>,
    /// Video of the frames with the mask drawn on them
    #[arg(long, value_name = "FILE.mp4")]
    overlay: Option<PathBuf>,
    /// Replace the outputs of an earlier run
    #[arg(long)]
    overwrite: bool,
}

fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

impl OutputArgs {
    fn claim(&self, input: &Input, config: Option<&PathBuf>) -> Result<Outputs> {
        let mut outputs = Outputs::new(input.files().iter().chain(config), self.overwrite);
        let images = if let Input::Images(paths) = input { &paths[..] } else { &[] };
        let mut streams = 0;
        for (flag, path, is_folder, can_stream) in [
            ("--masks", &self.masks, true, true),
            ("--probability", &self.probability, true, false),
            ("--report", &self.report, false, true),
            ("--overlay", &self.overlay, false, false),
        ] {
            match path {
                Some(path) if is_stream(path) && can_stream => streams += 1,
                Some(path) if is_stream(path) => {
                    return Err(Error::Usage(format!("{flag} cannot stream; give a path")));
                }
                Some(path) if is_folder => outputs.claim_folder(flag, path, images)?,
                Some(path) => outputs.claim_file(flag, path)?,
                None => {}
            }
        }
        if streams > 1 {
            return Err(Error::Usage("--masks - already carries the report lines; send --report to a file".into()));
        }
        Ok(outputs)
    }

    fn open(&self, source: SourceInfo) -> Result<Vec<Box<dyn Sink>>> {
        let mut sinks: Vec<Box<dyn Sink>> = Vec::new();
        match &self.masks {
            Some(path) if is_stream(path) => sinks.push(Box::new(MaskStream::new(STANDARD_OUTPUT, io::stdout()))),
            Some(path) => sinks.push(Box::new(ImageFolder::create(path, Layer::Mask)?)),
            None => {}
        }
        if let Some(path) = &self.probability {
            sinks.push(Box::new(ImageFolder::create(path, Layer::Probability)?));
        }
        match &self.report {
            Some(path) if is_stream(path) => sinks.push(Box::new(Report::new(STANDARD_OUTPUT, io::stdout()))),
            Some(path) => {
                sinks
                    .push(Box::new(Report::new(path, File::create(path).map_err(|cause| Error::output(path, cause))?)));
            }
            None => {}
        }
        if let Some(path) = &self.overlay {
            sinks.push(Box::new(Overlay::new(path, source.period)));
        }
        Ok(sinks)
    }
}

pub(super) fn run(arguments: &RunArgs) -> Result<Exit> {
    let mut settings = arguments.settings.load()?;
    settings.source.size_px = arguments.size.or(settings.source.size_px);
    let mut model = RoadModel::new(&settings.model)?;
    let input = Input::identify(&arguments.source)?;
    if arguments.size.is_some() && !input.files().is_empty() {
        return Err(Error::Usage("--size does not apply to files: each mask has its frame's size".into()));
    }
    let outputs = arguments.outputs.claim(&input, arguments.settings.config.as_ref())?;
    let mut source = input.open(&settings, arguments.realtime)?;
    let is_recording = !source.info().live;
    if arguments.realtime && is_recording {
        source = Box::new(Paced::new(source));
    }
    let info = source.info();
    outputs.make_room()?;
    let sinks = arguments.outputs.open(info)?;
    if sinks.is_empty() {
        info!("nothing is saved; ask for --masks, --report or --overlay");
    }

    let stills = arguments.stills;
    let perception = move |frame: &Frame, estimate: &mut Estimate| {
        if stills {
            model.reset();
        }
        model.segment(frame, estimate);
    };
    let options = NodeOptions {
        frame_limit: arguments.frames,
        upside_down: settings.source.upside_down,
        stale_after: settings.live.stale_after_ms.map(Duration::from_millis),
        stop: terminal::stop_on_signals(),
    };
    let bar = terminal::progress_bar(info.frames.into_iter().chain(arguments.frames).min(), "frames");
    let outcome = Node::start(source, perception, sinks, options)?
        .wait(|summary| bar.set_position(summary.frames + summary.dropped));
    bar.finish_and_clear();
    let summary = outcome?;
    if summary.frames + summary.dropped == 0 && summary.damaged > 0 && is_recording {
        return Err(Error::input(&arguments.source, "none of its frames could be read"));
    }
    info!("{}", closing_line(&summary));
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
