//! The output flags of `roadseg run`, and the sinks that they ask for.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;

use super::input::Input;
use super::outputs::{Earlier, Kind, Outputs, Request};
use super::ros::Ros;
use crate::geometry::Mount;
use crate::settings::Settings;
use crate::sink::{
    Durable, ImageFolder, Layer, MaskStream, Newest, Overlay, Recording, RecordingOptions, Report, Sink,
};
use crate::source::SourceInfo;
use crate::web;
use crate::whole_file::is_device;
use crate::{Error, Result};

const STANDARD_OUTPUT: &str = "standard output";

#[derive(Args)]
#[command(next_help_heading = "Outputs")]
pub(super) struct OutputArgs {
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
    /// Keep the frames and their stamps, to replay them later; the file survives a power cut
    #[arg(long, value_name = "FILE.mkv")]
    record: Option<PathBuf>,
    /// The ROS 2 messages, as a bag for `ros2 bag play`
    #[arg(long, value_name = "FILE.mcap")]
    mcap: Option<PathBuf>,
    /// Publish on ROS 2, under /roadseg/. Remaps and parameters follow --ros-args, as for any node
    #[arg(long)]
    pub ros2: bool,
    /// Serve a page to watch the node and set it up. Any address but 127.0.0.1 needs the token that is printed
    #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = web::USUAL_ADDRESS)]
    pub view: Option<web::Address>,
    /// File for the closing counts as JSON, with whether a signal or a failed output cut the run short
    #[arg(long, value_name = "FILE")]
    pub summary: Option<PathBuf>,
    /// Replace the outputs of an earlier run
    #[arg(long)]
    overwrite: bool,
}

fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Live, a reader that is slow gets the newest result and no queue of old ones.
fn piped(sink: impl Sink + 'static, name: impl AsRef<Path>, pipe: &impl AsFd, is_live: bool) -> Result<Box<dyn Sink>> {
    if is_live {
        Newest::wrap(sink, pipe.as_fd()).map_err(|cause| Error::output(name, cause))
    } else {
        Ok(Box::new(sink))
    }
}

fn open_report(path: &Path, is_live: bool, earlier: &Arc<Earlier>) -> Result<Box<dyn Sink>> {
    if is_stream(path) {
        return piped(Report::new(STANDARD_OUTPUT, io::stdout()), STANDARD_OUTPUT, &io::stdout(), is_live);
    }
    let failed = |cause| Error::output(path, cause);
    let file = File::options().append(true).open(path).map_err(failed)?;
    let report = Report::new(path, Durable::new(file.try_clone().map_err(failed)?));
    if is_device(path) { piped(report, path, &file, is_live) } else { Ok(earlier.guard(report)) }
}

impl OutputArgs {
    pub fn claim<'a>(&self, input: &Input, files_read: impl Iterator<Item = &'a PathBuf>) -> Result<Outputs> {
        let images = if let Input::Images(paths) = input { &paths[..] } else { &[] };
        let (mut requests, mut streams) = (Vec::new(), 0);
        for (flag, path, kind, can_stream) in [
            ("--masks", &self.masks, Kind::Picture, true),
            ("--probability", &self.probability, Kind::Picture, false),
            ("--report", &self.report, Kind::Report, true),
            ("--overlay", &self.overlay, Kind::Overlay, false),
            ("--record", &self.record, Kind::Recording, false),
            ("--mcap", &self.mcap, Kind::Mcap, false),
            ("--summary", &self.summary, Kind::Summary, false),
        ] {
            match path {
                Some(path) if is_stream(path) && can_stream => streams += 1,
                Some(path) if is_stream(path) => {
                    return Err(Error::Usage(format!("{flag} cannot stream; give a path")));
                }
                Some(path) if kind == Kind::Picture => requests.push(Request::pictures(flag, path, images)?),
                Some(path) => requests.push(Request::file(flag, path, kind)),
                None => {}
            }
        }
        if streams > 1 {
            return Err(Error::Usage("--masks - already carries the report lines; send --report to a file".into()));
        }
        Outputs::claim(&requests, files_read, self.overwrite)
    }

    /// Whether a recording would rush by with nothing kept of it.
    pub fn is_only_viewed(&self) -> bool {
        let files =
            [&self.masks, &self.probability, &self.report, &self.overlay, &self.record, &self.mcap, &self.summary];
        self.view.is_some() && !self.ros2 && files.iter().all(|file| file.is_none())
    }

    /// Finds a bad name or frame before the view is announced.
    pub fn check_ros(&self, settings: &Settings, ros: &Ros, mount: Option<Mount>) -> Result<()> {
        if self.ros2 || self.mcap.is_some() { ros.check_outputs(settings, mount) } else { Ok(()) }
    }

    /// No file is changed before the first mask.
    pub fn open(
        &self,
        source: SourceInfo,
        settings: &Settings,
        ros: &Ros,
        mount: Option<Mount>,
        earlier: &Arc<Earlier>,
    ) -> Result<Vec<Box<dyn Sink>>> {
        let mut sinks = Vec::new();
        match &self.masks {
            Some(path) if is_stream(path) => {
                let stream = MaskStream::new(STANDARD_OUTPUT, io::stdout());
                sinks.push(piped(stream, STANDARD_OUTPUT, &io::stdout(), source.live)?);
            }
            Some(path) => sinks.push(earlier.guard(ImageFolder::create(path, Layer::Mask)?)),
            None => {}
        }
        if let Some(path) = &self.probability {
            sinks.push(earlier.guard(ImageFolder::create(path, Layer::Probability)?));
        }
        if let Some(path) = &self.report {
            sinks.push(open_report(path, source.live, earlier)?);
        }
        if let Some(path) = &self.overlay {
            sinks.push(earlier.guard(Overlay::new(path, source.period).checked()?));
        }
        if let Some(path) = &self.record {
            let (lossless, upside_down) = (!settings.record.compress, settings.source.upside_down);
            let options = RecordingOptions { period: source.period, lossless, upside_down };
            sinks.push(earlier.guard(Recording::new(path, options).checked()?));
        }
        if let Some(path) = &self.mcap {
            sinks.push(earlier.guard(ros.bag_sink(path, settings, mount, source.live)?));
        }
        if self.ros2 {
            sinks.extend(ros.topic_sinks(settings, mount, source.live)?);
        }
        Ok(sinks)
    }
}
