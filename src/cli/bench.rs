//! `roadseg bench`

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use super::footage::hold_frames;
use super::input::Input;
use super::stage_timer::StageTimer;
use super::{Exit, SettingsArgs, StreamArgs, terminal};
use crate::error::check_range;
use crate::frame::{PixelFormat, Size};
use crate::pipeline::{LiveSettings, Node, NodeOptions, Percentiles};
use crate::road::{ModelKind, instruction_sets};
use crate::sink::{Publication, Sink};
use crate::source::{Looped, Paced};
use crate::{Result, RoadModel};

const USUAL_SECONDS: f64 = 10.0;
const HELD_FRAMES: usize = 30;

/// Measure latency from each frame's due time to its publication, on a fixed schedule
#[derive(Args)]
#[command(after_help = "Examples:
  roadseg bench
  roadseg bench drive.mp4 --size 1920x1080 --fps 60 --budget-ms 5 --json")]
pub(super) struct BenchArgs {
    /// The frames to feed; the first few are decoded beforehand and repeated
    #[arg(default_value = "demo")]
    source: PathBuf,
    /// Scale the frames to this size [default: the source's own; 1280x720 for the demo]
    #[arg(long, value_name = "WxH")]
    size: Option<Size>,
    /// Convert the frames to this pixel format [default: the source's own; yuyv for the demo]
    #[arg(long)]
    format: Option<PixelFormat>,
    /// The number of frames [default: ten seconds' worth]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,
    /// Exit with status 1 if more than one frame in a hundred is later than this, or dropped
    #[arg(long, value_name = "MS")]
    budget_ms: Option<f64>,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    stream: StreamArgs,
    #[command(flatten)]
    settings: SettingsArgs,
}

#[derive(Serialize)]
struct Machine {
    processor: String,
    cores: usize,
    instruction_set: &'static str,
    system: String,
}

#[derive(Serialize)]
struct Stage {
    name: String,
    #[serde(flatten)]
    time_us: Percentiles,
}

#[derive(Serialize)]
struct Results {
    model: ModelKind,
    size: Size,
    format: PixelFormat,
    fps: f64,
    frames: u64,
    dropped: u64,
    latency_us: Percentiles,
    stages_us: Vec<Stage>,
    budget_ms: Option<f64>,
    within_budget: Option<bool>,
    machine: Machine,
}

/// Takes each mask, so that the hand-over is measured.
struct Discard;

impl Sink for Discard {
    fn write(&mut self, _: &Publication) -> Result<()> {
        Ok(())
    }
}

pub(super) fn run(arguments: &BenchArgs, stages: &StageTimer) -> Result<Exit> {
    let mut settings = arguments.stream.choose(arguments.settings.load()?);
    Input::identify(&arguments.source)?.supply_geometry(&mut settings);
    arguments.budget_ms.map(|budget| check_range("--budget-ms", budget, 0.0..=60_000.0)).transpose()?;
    let (model, fps) = (RoadModel::new(&settings.mounted_model()?)?, settings.source.fps());
    let pictures = hold_frames(&arguments.source, &settings, arguments.size, arguments.format, HELD_FRAMES)?;
    let (size, format) = (pictures[0].frame().size(), pictures[0].frame().format());

    let frames = arguments.frames.unwrap_or((USUAL_SECONDS * fps).ceil() as u64);
    let options = NodeOptions {
        frame_limit: Some(frames),
        upside_down: settings.source.upside_down,
        // A late frame is measured, not withheld.
        live: LiveSettings { stale_after_ms: Some(600_000), ..settings.live.clone() },
        stop: terminal::stop_on_signals(),
        ..NodeOptions::default()
    };
    let bar = terminal::progress_bar(Some(frames), "frames");
    let source = Paced::new(Looped::new(pictures, fps)).without_skipping();
    let node = Node::start(source, model, vec![Box::new(Discard)], options)?;
    let summary = node.wait(|summary| bar.set_position(summary.frames + summary.dropped))?;
    bar.finish_and_clear();

    let stage = |name: &str, time_us| Stage { name: name.into(), time_us };
    let mut stages_us =
        vec![stage("wait", summary.waiting.percentiles()), stage("segment", summary.segmenting.percentiles())];
    stages_us.extend(stages.percentiles().into_iter().map(|(name, time)| stage(&format!("segment/{name}"), time)));
    stages_us.push(stage("publish", summary.publishing.percentiles()));
    let latency_us = summary.latency.percentiles();
    let few_drops = 100 * summary.dropped <= summary.frames + summary.dropped;
    let results = Results {
        model: settings.model.kind,
        size,
        format,
        fps,
        frames: summary.frames,
        dropped: summary.dropped,
        latency_us,
        stages_us,
        budget_ms: arguments.budget_ms,
        within_budget: arguments.budget_ms.map(|budget| latency_us.p99 <= budget * 1e3 && few_drops),
        machine: Machine::this(),
    };
    let text = if arguments.json { serde_json::to_string(&results).expect("plain data") } else { results.table() };
    terminal::print(&text)?;
    Ok(if results.within_budget == Some(false) { Exit::Failed } else { Exit::Done })
}

impl Machine {
    fn this() -> Self {
        use sysinfo::{CpuRefreshKind, RefreshKind, System};
        let system = System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
        let cpus = system.as_ref().map_or(&[][..], System::cpus);
        Self {
            processor: cpus.first().map_or("unknown", |cpu| cpu.brand()).into(),
            cores: cpus.len(),
            instruction_set: instruction_sets()[0].0,
            system: format!("{} {}", System::kernel_long_version().unwrap_or_default(), System::cpu_arch()),
        }
    }
}

impl Results {
    fn table(&self) -> String {
        let Self { size, format, fps, frames, dropped, machine, .. } = self;
        let row = |name: &str, time: &Percentiles| {
            format!("{name:<20}{:>9.0}{:>9.0}{:>9.0}{:>9.0}", time.p50, time.p99, time.p99_9, time.max)
        };
        let model = format!("{:?}", self.model).to_lowercase();
        let mut lines = vec![
            format!("{model} model, {size} {format} at {fps} Hz: {frames} frames, {dropped} dropped"),
            format!(
                "{}, {} cores, {}, {}\n",
                machine.processor, machine.cores, machine.instruction_set, machine.system
            ),
            format!("{:<20}{:>9}{:>9}{:>9}{:>9}", "microseconds", "p50", "p99", "p99.9", "max"),
            row("latency", &self.latency_us),
        ];
        lines.extend(self.stages_us.iter().map(|stage| row(&format!("  {}", stage.name), &stage.time_us)));
        if let (Some(budget), Some(within)) = (self.budget_ms, self.within_budget) {
            lines.push(format!("\n{} the budget of {budget} ms", if within { "within" } else { "OVER" }));
        }
        lines.join("\n")
    }
}
