//! What a SOURCE argument means.

use std::io::{self, IsTerminal};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use super::ros::{BagFiles, Ros};
use crate::frame::Colour;
use crate::image_file::{holds_one_image, is_image, list_images};
use crate::scene::Scene;
use crate::settings::Settings;
use crate::simulation::{Drive, Platform};
use crate::source::{
    Camera, Capture, Demo, Images, Pipe, RawLayout, Reopening, Rtsp, Source, SourceFormat, SourceSettings, Video,
    VideoOptions, redact_address,
};
use crate::{Error, GuidedModel, Result};

const USUAL_WORLD: u64 = 2;
const STANDARD_INPUT: &str = "/dev/stdin";

pub(super) enum Input {
    Demo,
    /// A vehicle that drives itself, and the seed of its world.
    Simulation(Platform, u64),
    Images(Vec<PathBuf>),
    Video(PathBuf),
    Camera(PathBuf),
    Rtsp(String),
    Pipe(PathBuf),
    Bag(BagFiles),
    Topic(String),
}

/// How a source is to be played, where it leaves a choice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pace {
    Natural,
    /// The demo loops, and a video is decoded on one thread.
    Realtime,
    /// A pipe is a recording.
    Replay,
}

impl Input {
    pub fn identify(argument: &Path) -> Result<Self> {
        let text = argument.to_str().unwrap_or_default();
        if let Some(topic) = text.strip_prefix("ros2:") {
            return Ok(Self::Topic(topic.into()));
        }
        if let Some((scheme, rest)) = text.split_once("://") {
            return match scheme.to_ascii_lowercase() {
                scheme if scheme == "rtsp" || scheme == "rtsps" => Ok(Self::Rtsp(format!("{scheme}://{rest}"))),
                _ => Err(Error::Usage(format!(
                    "{} is not RTSP; send other streams through a pipe",
                    redact_address(text)
                ))),
            };
        }
        Ok(match (text, argument.metadata()) {
            ("demo", _) => Self::Demo,
            (_, Err(_)) if text.starts_with("demo:") => simulation(text)?,
            (_, Err(_)) if text.to_ascii_lowercase().starts_with("rtsp:") => {
                return Err(Error::Usage("an RTSP address starts with rtsp://".into()));
            }
            ("-", _) if io::stdin().is_terminal() => {
                return Err(Error::Usage("`-` reads frames from a pipe, not a terminal".into()));
            }
            ("-", _) => Self::Pipe(STANDARD_INPUT.into()),
            (_, Err(_)) if text.parse::<u8>().is_ok() => Self::Camera(format!("/dev/video{text}").into()),
            _ if text.starts_with("/dev/video") || text.starts_with("/dev/v4l/") => Self::Camera(argument.into()),
            (_, Err(cause)) => return Err(Error::input(argument, cause)),
            (_, Ok(found)) if found.file_type().is_char_device() => Self::Camera(argument.into()),
            (_, Ok(found)) if found.file_type().is_fifo() => Self::Pipe(argument.into()),
            _ if is_image(argument) && !argument.is_dir() || holds_one_image(argument) => {
                Self::Images(vec![argument.into()])
            }
            (_, Ok(found)) if found.is_dir() => match list_images(argument) {
                // A bag's folder may hold a picture too, and a folder of pictures the bag that they came from.
                Ok(images) if !argument.join("metadata.yaml").exists() => Self::Images(images),
                images => {
                    BagFiles::find(argument)?.map_or_else(|| images.map(Self::Images), |bag| Ok(Self::Bag(bag)))?
                }
            },
            _ => BagFiles::find(argument)?.map_or_else(|| Self::Video(argument.into()), Self::Bag),
        })
    }

    /// The argument as it may be shown: with no password.
    pub fn name(&self, argument: &Path) -> String {
        if let Self::Rtsp(address) = self { redact_address(address) } else { argument.display().to_string() }
    }

    /// The files that are read, which no output may replace.
    pub fn files(&self) -> &[PathBuf] {
        match self {
            Self::Demo | Self::Simulation(..) | Self::Rtsp(_) | Self::Topic(_) => &[],
            Self::Bag(files) => files.all(),
            Self::Images(paths) => paths,
            Self::Video(path) | Self::Camera(path) | Self::Pipe(path) => std::slice::from_ref(path),
        }
    }

    /// Whether its frames have a size and format of their own, which no flag can change.
    pub fn has_own_layout(&self) -> bool {
        matches!(self, Self::Images(_) | Self::Video(_) | Self::Rtsp(_)) || self.is_ros()
    }

    /// Whether its frames are ROS messages, which may come with their camera.
    pub fn is_ros(&self) -> bool {
        matches!(self, Self::Bag(_) | Self::Topic(_))
    }

    /// It refuses a mount for which no camera can come.
    pub fn model_for(&self, settings: &Settings) -> Result<GuidedModel> {
        let model = GuidedModel::new(settings)?;
        if model.awaits_camera() && !self.brings_camera(settings) {
            settings.mounted_model()?;
        }
        Ok(model)
    }

    /// Whether its frames may come with their camera: those of ROS, and of a recording of those.
    pub fn brings_camera(&self, settings: &Settings) -> bool {
        /// A live camera's description may have come a little after its first frames.
        const FIRST_FRAMES: usize = 60;
        let is_recorded = |mut source: Box<dyn Source>| {
            let mut capture = Capture::default();
            (0..FIRST_FRAMES).any(|_| source.read(&mut capture).is_ok() && capture.origin.telemetry.camera.is_some())
        };
        self.is_ros() || matches!(self, Self::Video(_)) && self.open(settings, Pace::Natural).is_ok_and(is_recorded)
    }

    /// The demo knows its own camera and mount, which serve unless the settings give others.
    pub fn supply_geometry(&self, settings: &mut Settings) {
        if let Self::Simulation(platform, _) = self {
            platform.describe(settings);
        }
        if matches!(self, Self::Demo) && settings.calibration == Default::default() {
            let camera = Scene::demo().camera;
            settings.calibration.field_of_view_deg = Some(camera.field_of_view_deg.into());
            settings.mount.get_or_insert(camera.mount());
        }
    }

    pub fn open(&self, settings: &Settings, pace: Pace) -> Result<Box<dyn Source>> {
        self.open_on(&mut Ros::default(), settings, pace)
    }

    /// A topic joins the graph, if `ros` has not yet.
    pub fn open_on(&self, ros: &mut Ros, settings: &Settings, pace: Pace) -> Result<Box<dyn Source>> {
        let fps = settings.source.fps();
        let video = VideoOptions { fps, track: settings.source.track };
        Ok(match self {
            Self::Camera(_) | Self::Rtsp(_) | Self::Topic(_) if pace == Pace::Replay => {
                return Err(Error::Usage("a camera cannot wait, so --replay does not apply; --record it first".into()));
            }
            Self::Demo => {
                let demo = Demo::new(settings.source.size_px.unwrap_or(Demo::USUAL_SIZE), fps);
                Box::new(if pace == Pace::Realtime { demo.endless() } else { demo })
            }
            &Self::Simulation(platform, seed) => Box::new(Drive::new(
                platform,
                seed,
                settings,
                settings.source.size_px.unwrap_or(Demo::USUAL_SIZE),
                fps,
            )?),
            Self::Images(paths) => Box::new(Images::new(paths.clone(), fps)),
            Self::Video(path) if pace == Pace::Realtime => Box::new(Video::open_unhurried(path, video)?),
            Self::Video(path) => Box::new(Video::open(path, video)?),
            Self::Camera(path) => Box::new(Reopening::new(
                Camera::open(path, &settings.source, &settings.camera)?,
                path.display().to_string(),
            )),
            Self::Rtsp(address) => Box::new(Reopening::new(Rtsp::open(address, video)?, redact_address(address))),
            Self::Topic(name) => ros.open_topic(name, settings)?,
            Self::Bag(files) => Ros::open_bag(files, settings)?,
            Self::Pipe(path) => {
                let live = pace != Pace::Replay && !path.is_file();
                let pipe =
                    Pipe::new((path != STANDARD_INPUT).then_some(path), raw_layout(&settings.source)?, video, live);
                // Only a pipe with a name in the file system can get another sender.
                match path.canonicalize() {
                    Ok(named) if live && named.metadata().is_ok_and(|found| found.file_type().is_fifo()) => {
                        Box::new(Reopening::new(pipe, named.display().to_string()))
                    }
                    _ => Box::new(pipe),
                }
            }
        })
    }
}

fn simulation(text: &str) -> Result<Input> {
    let mut words = text.splitn(3, ':').skip(1);
    match (words.next(), words.next().map_or(Ok(USUAL_WORLD), str::parse)) {
        (Some("car"), Ok(seed)) => Ok(Input::Simulation(Platform::Car, seed)),
        (Some("rover"), Ok(seed)) => Ok(Input::Simulation(Platform::Rover, seed)),
        _ => Err(Error::Usage(format!(
            "{text} is no demo; give demo:car or demo:rover, or with a world's number, demo:car:7"
        ))),
    }
}

fn raw_layout(source: &SourceSettings) -> Result<Option<RawLayout>> {
    let Some(SourceFormat::Raw(format)) = source.format else { return Ok(None) };
    let size = source.size_px.ok_or_else(|| Error::Usage("raw frames need --size, or source.size_px".into()))?;
    let colour = Colour { matrix: source.matrix, full_range: source.full_range || format.usual_colour().full_range };
    Ok(Some(RawLayout { format, size, colour }))
}
