//! The output flags of `roadseg run`, and the sinks that they ask for.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use tracing::info;

use super::input::Input;
use super::outputs::Outputs;
use super::view;
use crate::geometry::Mount;
use crate::ros::{Graph, Names};
use crate::settings::Settings;
use crate::sink::{
    Composer, Durable, ImageFolder, Layer, MaskStream, McapFile, Overlay, Recording, RecordingOptions, Report, Sink,
    Topics,
};
use crate::source::SourceInfo;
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
    #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = view::USUAL_ADDRESS)]
    pub view: Option<view::Address>,
    /// File for the closing counts as JSON, with whether a signal or a failed output cut the run short
    #[arg(long, value_name = "FILE")]
    pub summary: Option<PathBuf>,
    /// Replace the outputs of an earlier run
    #[arg(long)]
    overwrite: bool,
}

/// What the ROS outputs need.
pub(super) struct RosContext<'a> {
    pub names: &'a Names,
    pub graph: Option<&'a Arc<Graph>>,
    pub mount: Option<Mount>,
}

impl RosContext<'_> {
    fn composer(&self, settings: &Settings) -> Result<Composer> {
        Composer::new(
            self.names,
            &settings.ros2,
            &settings.calibration,
            self.mount,
            &settings.vehicle,
            &settings.ground,
        )
    }
}

fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

impl OutputArgs {
    pub fn claim<'a>(&self, input: &'a Input, others: impl Iterator<Item = &'a PathBuf>) -> Result<Outputs> {
        let mut outputs = Outputs::new(input.files().iter().chain(others), self.overwrite);
        let images = if let Input::Images(paths) = input { &paths[..] } else { &[] };
        let mut streams = 0;
        for (flag, path, is_folder, can_stream) in [
            ("--masks", &self.masks, true, true),
            ("--probability", &self.probability, true, false),
            ("--report", &self.report, false, true),
            ("--overlay", &self.overlay, false, false),
            ("--record", &self.record, false, false),
            ("--mcap", &self.mcap, false, false),
            ("--summary", &self.summary, false, false),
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

    /// Whether a recording would rush by with nothing kept of it.
    pub fn is_only_viewed(&self) -> bool {
        let files =
            [&self.masks, &self.probability, &self.report, &self.overlay, &self.record, &self.mcap, &self.summary];
        self.view.is_some() && !self.ros2 && files.iter().all(|file| file.is_none())
    }

    /// Finds a bad name or frame before any earlier output is removed.
    pub fn check_ros(&self, settings: &Settings, ros: &RosContext) -> Result<()> {
        if self.ros2 || self.mcap.is_some() { ros.composer(settings).map(drop) } else { Ok(()) }
    }

    pub fn open(&self, source: SourceInfo, settings: &Settings, ros: &RosContext) -> Result<Vec<Box<dyn Sink>>> {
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
                let file = File::create(path).map_err(|cause| Error::output(path, cause))?;
                sinks.push(Box::new(Report::new(path, Durable::new(file))));
            }
            None => {}
        }
        if let Some(path) = &self.overlay {
            sinks.push(Box::new(Overlay::new(path, source.period)));
        }
        if let Some(path) = &self.record {
            let (lossless, upside_down) = (!settings.record.compress, settings.source.upside_down);
            sinks.push(Box::new(Recording::new(
                path,
                RecordingOptions { period: source.period, lossless, upside_down },
            )));
        }
        let composer = || ros.composer(settings);
        if let Some(path) = &self.mcap {
            sinks.push(Box::new(McapFile::create(path, composer()?, source.live)?));
        }
        if let Some(graph) = ros.graph.filter(|_| self.ros2) {
            for topics in Topics::open(graph, composer, source.live)? {
                sinks.push(Box::new(topics));
            }
            let without =
                if ros.mount.is_none() { "; with no [mount], there are no scans and no speed limit" } else { "" };
            info!("publishing as {}{without}", ros.names.node());
        }
        Ok(sinks)
    }
}
