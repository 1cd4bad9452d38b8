//! `roadseg run`

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use clap::Args;
use tracing::{info, warn};

use super::input::{Input, Pace};
use super::ros::Ros;
use super::service::Service;
use super::sinks::OutputArgs;
use super::{ExcerptArgs, Exit, SettingsArgs, StreamArgs, closing, terminal};
use crate::frame::{FrameBuffer, Size};
use crate::image_file::read_image;
use crate::pipeline::{Node, NodeOptions};
use crate::settings::Settings;
use crate::source::{Looped, Paced, Source, SourceFormat};
use crate::{Error, Result, web};

/// Find the road in the frames of a camera, a video, images, a ROS 2 topic or bag, or the demo
#[derive(Args)]
#[command(after_help = "Examples:
  roadseg run demo --overlay demo.mp4
  roadseg run demo:car --view
  roadseg run /dev/video0 --view 0.0.0.0
  roadseg run drive.mp4 --masks masks --report drive.jsonl
  roadseg run photos --stills --masks masks
  roadseg run /dev/video0 --record drive.mkv --masks - | python3 steer.py
  roadseg run ros2:/camera/image_raw --ros2 --ros-args -p mount.height_m:=0.8 -p mount.pitch_deg:=12
  roadseg run my_bag --topic /front/image_raw --mcap road.mcap
  rpicam-vid -t 0 -n --flush --codec yuv420 --mode 1640:1232 --width 640 --height 480 -o - |
    roadseg run - --config launch/raspberry-pi.toml --report -")]
pub(super) struct RunArgs {
    /// `demo`, a video, an image, a folder of images, a camera (0, /dev/video0), an rtsp:// address, a ROS 2 bag,
    /// `ros2:/topic`, `-` for a pipe, or `demo:car` or `demo:rover`, which drive themselves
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
    /// Only print the size, time and path of each file that the run would read, to tell later whether one has changed
    #[arg(long)]
    list_inputs: bool,
    #[command(flatten)]
    stream: StreamArgs,
    #[command(flatten)]
    excerpt: ExcerptArgs,
    #[command(flatten)]
    settings: SettingsArgs,
    #[command(flatten)]
    outputs: OutputArgs,
}

impl RunArgs {
    /// The file, then ROS parameters, then flags.
    fn settings(&self, ros: &Ros) -> Result<Settings> {
        let mut settings = self.settings.override_flags(ros.apply_parameters(self.settings.load_file()?)?)?;
        settings.source.size_px = self.size.or(settings.source.size_px);
        settings.source.format = self.format.or(settings.source.format);
        settings.source.upside_down |= self.upside_down;
        Ok(self.stream.choose(settings))
    }

    fn check_flags(&self, input: &Input) -> Result<()> {
        if (self.size.is_some() || self.format.is_some()) && input.has_own_layout() {
            return Err(Error::Usage("--size and --format apply to cameras and pipes; this source has its own".into()));
        }
        if self.stream.track.is_some() && !matches!(input, Input::Video(_) | Input::Rtsp(_) | Input::Pipe(_)) {
            return Err(Error::Usage(
                "--track applies to videos, pipes and RTSP; a bag's camera is its --topic".into(),
            ));
        }
        if self.stream.topic.is_some() && !matches!(input, Input::Bag(_)) {
            return Err(Error::Usage("--topic applies to bags; a live topic is given as ros2:/topic".into()));
        }
        Ok(())
    }

    fn pace(&self) -> Pace {
        match () {
            () if self.replay => Pace::Replay,
            () if self.realtime || self.outputs.is_only_viewed() => Pace::Realtime,
            () => Pace::Natural,
        }
    }
}

/// One photo without end, to set up on.
fn hold_still(path: &Path, settings: &Settings) -> Result<Box<dyn Source>> {
    let mut picture = FrameBuffer::default();
    read_image(path, &mut picture)?;
    Ok(Box::new(Looped::new(vec![picture], settings.source.fps())))
}

fn list<'a>(files: impl Iterator<Item = &'a PathBuf>) -> Result<Exit> {
    for file in files {
        let found = file.metadata().map_err(|cause| Error::input(file, cause))?;
        let path = file.canonicalize().unwrap_or_else(|_| file.clone());
        terminal::print(&format!("{} {}.{:09} {}", found.len(), found.mtime(), found.mtime_nsec(), path.display()))?;
    }
    Ok(Exit::Done)
}

pub(super) fn run(arguments: &RunArgs, ros_words: &[String]) -> Result<Exit> {
    terminal::exit_on_signals_while_starting();
    let mut ros = Ros::parse(ros_words)?;
    let mut settings = arguments.settings(&ros)?;
    let input = Input::identify(&arguments.source)?;
    input.supply_geometry(&mut settings);
    let files_read = input.files().iter().chain(&arguments.settings.config).chain(settings.files()).chain(ros.files());
    if arguments.list_inputs {
        return list(files_read);
    }
    let mut model = input.model_for(&settings)?;
    model.stills = arguments.stills;
    arguments.check_flags(&input)?;
    let outputs = arguments.outputs.claim(&input, files_read)?;

    let joins = arguments.outputs.ros2 || matches!(input, Input::Topic(_));
    if joins {
        ros.join(&settings)?;
    }
    let mut source = match &input {
        Input::Images(paths) if paths.len() == 1 && arguments.outputs.is_only_viewed() => {
            hold_still(&paths[0], &settings)?
        }
        _ => input.open_on(&mut ros, &settings, arguments.pace())?,
    };
    source = arguments.excerpt.cut(source)?;
    let is_recording = !source.info().live;
    if arguments.pace() == Pace::Realtime && is_recording {
        source = Box::new(Paced::new(source).up_to(arguments.frames));
    }
    let info = source.info();
    ros.steer(&mut model);
    match () {
        // A bag has its own clock and odometry.
        () if matches!(input, Input::Bag(_)) => {}
        () if joins && info.live => source = ros.accompany(source),
        () if settings.ros2.odometry_topic.is_some() => {
            warn!("odometry is followed only in a bag, or live with --ros2")
        }
        () => {}
    }
    arguments.outputs.check_ros(&settings, &ros, model.mount())?;
    let serve =
        |address| web::serve(address, input.name(&arguments.source), &settings, model.mount().is_some(), is_recording);
    let viewer = arguments.outputs.view.map(serve).transpose()?;
    let view_stays = arguments.outputs.is_only_viewed() && arguments.frames.is_none() && is_recording;
    if viewer.is_some() && !view_stays && !info.live {
        info!("the view ends with the run, which goes as fast as it can; to watch and set up, give --view alone");
    }
    let mut sinks = viewer.as_ref().map(web::Viewer::sinks).unwrap_or_default();
    sinks.extend(arguments.outputs.open(info, &settings, &ros, model.mount(), &outputs.earlier)?);
    let saves_nothing = sinks.is_empty() && arguments.outputs.summary.is_none();
    if is_recording {
        ros.await_discovery();
    }

    let stop = terminal::stop_on_signals();
    let options = NodeOptions {
        frame_limit: arguments.frames,
        upside_down: settings.source.upside_down,
        live: settings.live,
        has_mount: model.mount().is_some(),
        stop: stop.clone(),
    };
    let bar = terminal::progress_bar(info.frames.into_iter().chain(arguments.frames).min(), "frames");
    let mut service = Service::default();
    let outcome = Node::start(source, model, sinks, options)?.wait(|summary| {
        bar.set_position(summary.frames + summary.dropped);
        service.report(summary);
        if summary.frames > 0 && outputs.earlier.is_only_a_summary() {
            // A failure is kept, and returned below.
            let _ = outputs.earlier.remove();
        }
    });
    bar.finish_and_clear();
    let summary = outcome?;
    if summary.frames + summary.dropped == 0 && summary.damaged > 0 && !input.files().is_empty() {
        return Err(Error::input(&arguments.source, "none of its frames could be read"));
    }
    info!("{}", closing::line(&summary));
    closing::warning(&summary).inspect(|warning| warn!("{warning}"));
    if summary.frames == 0 && outputs.earlier.is_in_place() {
        warn!("no frame got a mask, so the earlier outputs are kept");
    } else {
        outputs.earlier.remove()?;
        arguments.outputs.summary.iter().try_for_each(|path| closing::save(path, &summary))?;
        outputs.keep();
    }
    if saves_nothing {
        info!("nothing was saved; ask for --masks, --report or --overlay");
    }
    viewer.iter().filter(|_| !stop.load(Relaxed)).for_each(web::Viewer::end);
    if view_stays && !stop.load(Relaxed) {
        info!("the recording has ended; the view stays until you stop it with Ctrl-C");
        while !stop.load(Relaxed) {
            std::thread::sleep(Duration::from_millis(50));
        }
    }
    Ok(match () {
        () if summary.failed_sinks > 0 => Exit::Failed,
        () if summary.damaged > 0 && is_recording => Exit::Damaged,
        () => Exit::Done,
    })
}
