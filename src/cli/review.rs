//! `roadseg review`

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use clap::Args;
use tracing::{error, info, warn};

use super::input::{Input, Pace};
use super::outputs::{Kind, Outputs, Request};
use super::{ExcerptArgs, Exit, SettingsArgs, StreamArgs, closing, terminal};
use crate::image_file::sort_naturally;
use crate::pipeline::{Node, NodeOptions, Summary};
use crate::review::Review;
use crate::settings::Settings;
use crate::whole_file::replace;
use crate::{Error, Result};

/// In a folder, files with these endings are recordings.
const RECORDINGS: [&str; 14] =
    ["mp4", "m4v", "mov", "mkv", "webm", "avi", "ts", "mts", "m2ts", "h264", "mjpeg", "y4m", "mcap", "db3"];

/// Replay recordings, show their worst moments on one page, and pick frames to label
#[derive(Args)]
#[command(after_help = "Examples:
  roadseg review drive.mp4 --out review
  roadseg review recordings --config car.toml --every 3 --out review
  roadseg fit review/drafts --out mine.toml")]
pub(super) struct ReviewArgs {
    /// Videos, bags, folders of images, or folders that hold any of these
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    /// The folder for index.html and the drafts
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How many frames to save with a first draft of their labels, for LabelMe
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u8).range(..=100))]
    drafts: u8,
    /// Replace an earlier page. Earlier drafts always stay
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    stream: StreamArgs,
    #[command(flatten)]
    excerpt: ExcerptArgs,
    #[command(flatten)]
    settings: SettingsArgs,
}

/// The recordings in a folder, or else the source itself. Images beside recordings are their thumbnails.
fn recordings_of(source: &Path, out: &Path) -> Vec<PathBuf> {
    let is_out = |path: &Path| out.canonicalize().is_ok_and(|out| path.canonicalize().is_ok_and(|path| path == out));
    let is_recording = |path: &PathBuf| match path.extension() {
        _ if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) || is_out(path) => false,
        _ if path.is_dir() => {
            path.join("metadata.yaml").exists()
                || !matches!(Input::identify(source), Ok(Input::Images(_))) && Input::identify(path).is_ok()
        }
        ending => RECORDINGS.iter().any(|known| ending.is_some_and(|ending| ending.eq_ignore_ascii_case(known))),
    };
    let entries = source.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut found: Vec<_> = entries.filter(|_| !source.join("metadata.yaml").exists()).filter(is_recording).collect();
    sort_naturally(&mut found);
    if found.is_empty() { vec![source.into()] } else { found }
}

fn replay(
    arguments: &ReviewArgs,
    input: &Input,
    mut settings: Settings,
    review: &Review,
    stop: &Arc<AtomicBool>,
) -> Result<Summary> {
    input.supply_geometry(&mut settings);
    let (model, source) = (input.model_for(&settings)?, arguments.excerpt.cut(input.open(&settings, Pace::Replay)?)?);
    let (info, upside_down) = (source.info(), settings.source.upside_down);
    let options =
        NodeOptions { upside_down, has_mount: model.mount().is_some(), stop: stop.clone(), ..NodeOptions::default() };
    let (sink, bar) =
        (review.sink(info, arguments.excerpt.start.unwrap_or(0.0)), terminal::progress_bar(info.frames, "frames"));
    let summary = Node::start(source, model, vec![sink], options)?.wait(|summary| bar.set_position(summary.frames));
    bar.finish_and_clear();
    summary
}

/// A new folder, so that nobody's corrections are ever replaced. It returns the name.
fn make_drafts_folder(out: &Path) -> Result<String> {
    let names = (1..).map(|count| if count == 1 { "drafts".into() } else { format!("drafts-{count}") });
    let mut attempts = names.map(|name| std::fs::create_dir(out.join(&name)).map(|()| name));
    let attempt =
        attempts.find(|attempt| !attempt.as_ref().is_err_and(|cause| cause.kind() == ErrorKind::AlreadyExists));
    attempt.expect("the names never end").map_err(|cause| Error::output(out, cause))
}

pub(super) fn run(arguments: &ReviewArgs) -> Result<Exit> {
    let settings = arguments.stream.choose(arguments.settings.load()?);
    let sources: Vec<_> = arguments.sources.iter().flat_map(|source| recordings_of(source, &arguments.out)).collect();
    let (page, review) = (arguments.out.join("index.html"), Review::new(arguments.drafts.into()));
    let outputs = Outputs::claim(&[Request::file("--out", &page, Kind::Review)], &sources, arguments.overwrite)?;

    let (stop, mut exit) = (terminal::stop_on_signals(), Exit::Done);
    for source in sources.iter().take_while(|_| !stop.load(Relaxed)) {
        let input = Input::identify(source);
        let name = input
            .as_ref()
            .map_or_else(|_| crate::source::redact_address(&source.to_string_lossy()), |input| input.name(source));
        review.begin(name.clone());
        match input.and_then(|input| replay(arguments, &input, settings.clone(), &review, &stop)) {
            Ok(summary) => {
                info!("{name}: {}", closing::line(&summary));
                closing::warning(&summary).inspect(|warning| warn!("{name}: {warning}"));
                if stop.load(Relaxed) {
                    review.note_fault("The review was stopped before its end.".into());
                } else if summary.damaged > 0 {
                    review.note_fault(format!("{} damaged parts were passed over.", summary.damaged));
                    exit = if matches!(exit, Exit::Done) { Exit::Damaged } else { exit };
                }
            }
            Err(cause) if sources.len() == 1 => return Err(cause),
            Err(cause) => {
                error!("{cause}");
                review.note_fault(cause.to_string());
                exit = Exit::Failed;
            }
        }
    }
    if review.is_empty() {
        return Err(Error::input(&sources[0], "no frame could be reviewed"));
    }
    let folder = (arguments.drafts > 0).then(|| make_drafts_folder(&arguments.out)).transpose()?;
    if let Some(folder) = folder.as_ref().map(|folder| arguments.out.join(folder)) {
        let count = review.save_drafts(&folder, settings.source.upside_down)?;
        info!("{count} frames to correct are in {}", folder.display());
    }
    replace(&page, review.page(folder.as_deref())?)?;
    outputs.keep();
    info!("the review is in {}", page.display());
    Ok(exit)
}
