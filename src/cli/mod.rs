//! The command line: one file per command.

mod bench;
#[cfg(feature = "opencv")]
mod calibrate;
mod cameras;
mod closing;
mod eval;
mod fit;
mod footage;
#[cfg(feature = "opencv")]
mod frames;
mod input;
mod legend;
mod outputs;
mod review;
#[cfg_attr(not(feature = "ros2"), path = "ros/absent.rs")]
mod ros;
mod run;
mod service;
mod sinks;
mod stage_timer;
mod terminal;

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

pub use footage::hold_frames;
pub use stage_timer::StageTimer;

use crate::error::check_range;
use crate::frame::Size;
use crate::geometry::LensKind;
use crate::road::ModelKind;
use crate::settings::{Settings, within};
use crate::source::{Excerpt, Source};
use crate::{Error, Result};
use ros::Ros;

/// Finds the drivable area in a vehicle camera's frames, learning the road's colour as it goes.
#[derive(Parser)]
#[command(
    name = "roadseg",
    version,
    after_help = "Examples:\n  roadseg run demo --view\n  roadseg run demo --overlay demo.mp4"
)]
struct Cli {
    /// Say more on standard error; twice, also the time of each stage of each frame
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    verbose: u8,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::RunArgs),
    Review(review::ReviewArgs),
    Eval(eval::EvalArgs),
    Fit(fit::FitArgs),
    Bench(bench::BenchArgs),
    #[cfg(feature = "opencv")]
    Calibrate(calibrate::CalibrateArgs),
    /// List the cameras, their stable paths and their modes
    #[command(after_help = "Example:\n  roadseg cameras")]
    Cameras,
}

/// The flags that every command with a model takes.
#[derive(Args)]
struct SettingsArgs {
    /// Settings file (TOML); flags override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The road model
    #[arg(long)]
    model: Option<ModelKind>,
    /// Frames per second to ask of a camera, or to assume of a source that has no rate [default: 30]
    #[arg(long, value_name = "N")]
    fps: Option<f64>,
    /// Camera file: ROS, OpenCV, Kalibr or KITTI. With a [mount] in the settings, it gives metres
    #[arg(long, value_name = "FILE", help_heading = "Calibration")]
    calibration: Option<PathBuf>,
    /// Which camera, where the file holds several
    #[arg(long, value_name = "NAME", help_heading = "Calibration")]
    camera: Option<String>,
    /// The lens model, where the file does not say
    #[arg(long, help_heading = "Calibration")]
    lens: Option<LensKind>,
    /// The size that it was calibrated at, where the file does not say
    #[arg(long, value_name = "WxH", help_heading = "Calibration")]
    calibration_size: Option<Size>,
    /// Instead of a file, the horizontal field of view
    #[arg(long, value_name = "DEGREES", conflicts_with = "calibration", help_heading = "Calibration")]
    fov: Option<f64>,
}

impl SettingsArgs {
    fn load_file(&self) -> Result<Settings> {
        self.config.as_deref().map_or_else(|| Ok(Settings::default()), Settings::load)
    }

    fn load(&self) -> Result<Settings> {
        self.override_flags(self.load_file()?)
    }

    fn override_flags(&self, mut settings: Settings) -> Result<Settings> {
        settings.model.kind = self.model.unwrap_or(settings.model.kind);
        settings.source.rate_fps = self.fps.or(settings.source.rate_fps);
        let calibration = &mut settings.calibration;
        if self.calibration.is_some() || self.fov.is_some() {
            let file = self.calibration.as_ref().map(|file| within("".as_ref(), file));
            (calibration.file, calibration.field_of_view_deg) = (file, self.fov);
        }
        calibration.camera = self.camera.clone().or(calibration.camera.take());
        calibration.lens = self.lens.or(calibration.lens);
        calibration.size_px = self.calibration_size.or(calibration.size_px);
        settings.check()?;
        Ok(settings)
    }
}

/// The flags that choose one camera of a source that holds several.
#[derive(Args)]
struct StreamArgs {
    /// The image topic of a bag that has several
    #[arg(long, value_name = "NAME")]
    topic: Option<String>,
    /// The video track of a file or stream that has several, counted from 0 [default: the first]
    #[arg(long, value_name = "N")]
    track: Option<usize>,
}

impl StreamArgs {
    fn choose(&self, mut settings: Settings) -> Settings {
        settings.source.topic = self.topic.clone().or(settings.source.topic);
        settings.source.track = self.track.or(settings.source.track);
        settings
    }
}

/// The flags that choose a part of a recording.
#[derive(Args)]
struct ExcerptArgs {
    /// Begin this long after a recording's first frame. Frames keep their numbers and stamps
    #[arg(long, value_name = "SECONDS")]
    start: Option<f64>,
    /// Take only every Nth frame of a recording
    #[arg(long, value_name = "N")]
    every: Option<NonZeroU32>,
}

impl ExcerptArgs {
    fn cut(&self, source: Box<dyn Source>) -> Result<Box<dyn Source>> {
        let (start_s, every) = (self.start.unwrap_or(0.0), self.every.unwrap_or(NonZeroU32::MIN));
        check_range("--start", start_s, 0.0..=1e7).and(check_range("--every", every.get(), 1..=1_000_000))?;
        match (self.start, self.every) {
            (None, None) => Ok(source),
            _ if source.info().live => {
                Err(Error::Usage("--start and --every apply to recordings; a pipe is one with --replay".into()))
            }
            _ => Ok(Box::new(Excerpt::new(source, start_s, every))),
        }
    }
}

/// The exit statuses.
#[derive(Clone, Copy)]
enum Exit {
    Done = 0,
    Failed = 1,
    BadArguments = 2,
    Damaged = 3,
}

/// Runs the program.
pub fn main() -> ExitCode {
    let mut command_line = std::env::args_os().collect();
    let ros_words = Ros::take_words(&mut command_line);
    let cli = Cli::parse_from(command_line);
    let stages = matches!(cli.command, Command::Bench(_)).then(StageTimer::default);
    terminal::start_log(cli.verbose, stages.clone());
    let outcome = match cli.command {
        Command::Run(arguments) => run::run(&arguments, &ros_words),
        _ if !ros_words.is_empty() => Err(Error::Usage("only `roadseg run` takes --ros-args".into())),
        #[cfg(feature = "opencv")]
        Command::Calibrate(arguments) => calibrate::run(&arguments),
        Command::Cameras => cameras::run(),
        Command::Review(arguments) => review::run(&arguments),
        Command::Eval(arguments) => eval::run(&arguments),
        Command::Fit(arguments) => fit::run(&arguments),
        Command::Bench(arguments) => bench::run(&arguments, &stages.unwrap_or_default()),
    };
    let exit = outcome.unwrap_or_else(|cause| {
        tracing::error!("{cause}");
        if matches!(cause, Error::Usage(_)) { Exit::BadArguments } else { Exit::Failed }
    });
    ExitCode::from(exit as u8)
}

#[cfg(all(test, feature = "cli"))]
mod tests {
    use std::path::Path;

    use clap::CommandFactory;
    use clap_complete::Shell;

    use super::*;

    #[test]
    fn every_command_has_examples_that_parse() {
        let program = Cli::command();
        for command in program.get_subcommands().chain([&program]) {
            let help = command.get_after_help().expect("it has examples").to_string();
            let examples: Vec<_> = help.lines().map(str::trim).filter(|line| line.starts_with("roadseg ")).collect();
            assert!(!examples.is_empty());
            for example in examples {
                let mut words = example.split(' ').take_while(|word| *word != "|").map(Into::into).collect();
                Ros::parse(&Ros::take_words(&mut words)).unwrap();
                assert!(Cli::try_parse_from(words).is_ok(), "{example}");
            }
        }
    }

    /// They are committed so that `cargo deb` needs no step before it.
    #[test]
    fn the_manual_pages_and_completions_are_current() {
        let (kept, scratch) =
            (Path::new(env!("CARGO_MANIFEST_DIR")).join("launch/shell"), tempfile::tempdir().unwrap());
        let fresh = if std::env::var_os("UPDATE").is_some() { &kept } else { scratch.path() };
        clap_mangen::generate_to(Cli::command(), fresh).unwrap();
        for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
            clap_complete::generate_to(shell, &mut Cli::command(), "roadseg", fresh).unwrap();
        }
        for file in fresh.read_dir().unwrap().map(Result::unwrap) {
            let is_current = std::fs::read(file.path()).ok() == std::fs::read(kept.join(file.file_name())).ok();
            assert!(is_current, "{:?} is out of date; run UPDATE=1 cargo test --lib manual_pages", file.file_name());
        }
    }
}
