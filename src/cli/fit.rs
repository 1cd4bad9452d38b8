//! `roadseg fit`

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use tracing::{debug, info, warn};

use super::legend::LegendArgs;
use super::outputs::{Kind, Outputs, Request};
use super::{Exit, SettingsArgs, terminal};
use crate::settings::Settings;
use crate::train::{Adapted, Fit, FitOptions, LabelledSet, Scores, adapt};
use crate::{Error, Result, whole_file};

const CHECKPOINT_STEPS: usize = 250;

/// Adapt the model to your camera and terrain from a few labelled frames, or fit it from nothing
#[derive(Args)]
#[command(after_help = "Examples:
  roadseg fit farm --out mine.toml
  roadseg fit farm --road-value 128,64,128 --out mine.toml
  roadseg fit --from-scratch farm forest --out mine.toml
  roadseg run drive.mp4 --config mine.toml --masks masks")]
pub(super) struct FitArgs {
    /// Folders that each hold frames/ and labels/, or pictures with LabelMe's or COCO's JSON. Ten frames will do; from scratch, none means rendered scenes alone
    #[arg(value_name = "SET", required_unless_present = "from_scratch")]
    sets: Vec<PathBuf>,
    /// The settings file to write, with the weights in it
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Start from nothing, so that no shipped weight remains
    #[arg(long, group = "whole")]
    from_scratch: bool,
    /// Fit every weight further, from those in use, on thousands of frames. Their terms stay
    #[arg(long, group = "whole", requires = "steps")]
    further: bool,
    /// From scratch or further, the steps of 32 examples. If it is stopped, the same command goes on from FILE.checkpoint
    #[arg(long, value_name = "N", default_value_t = 72_000, requires = "whole", value_parser = clap::value_parser!(u32).range(1..))]
    steps: u32,
    /// Seed for every random choice
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Replace an existing file
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    settings: SettingsArgs,
    #[command(flatten)]
    legend: LegendArgs,
}

pub(super) fn run(arguments: &FitArgs) -> Result<Exit> {
    let mut settings = arguments.settings.load()?;
    if settings.model.kind != crate::road::ModelKind::Full {
        return Err(Error::Usage("only the full model has weights to fit; leave out --model stanley".into()));
    }
    let sets = arguments.legend.open(&arguments.sets, &settings.source)?;
    let inputs = sets.iter().flat_map(LabelledSet::files).chain(&arguments.settings.config).chain(settings.files());
    let outputs =
        Outputs::claim(&[Request::file("--out", &arguments.out, Kind::Settings)], inputs, arguments.overwrite)?;

    let started = Instant::now();
    let report = match arguments.from_scratch || arguments.further {
        true => fit_weights(arguments, &sets, &mut settings).map(|()| None)?,
        false => Some(adapt_model(arguments, &sets, &mut settings)?),
    };
    settings.save(&arguments.out)?;
    outputs.keep();
    checkpoint_path(arguments)
        .iter()
        .try_for_each(|path| std::fs::remove_file(path).map_err(|cause| Error::output(path, cause)))?;
    report.iter().try_for_each(|report| terminal::print(report))?;
    info!("fitted in {:.0} s; use it with --config {}", started.elapsed().as_secs_f64(), arguments.out.display());
    Ok(Exit::Done)
}

/// Where a fit of every weight keeps what it needs to go on. A device has no such place.
fn checkpoint_path(arguments: &FitArgs) -> Option<PathBuf> {
    let wanted = (arguments.from_scratch || arguments.further) && !whole_file::is_device(&arguments.out);
    wanted.then(|| arguments.out.with_added_extension("checkpoint"))
}

fn fit_weights(arguments: &FitArgs, sets: &[LabelledSet], settings: &mut Settings) -> Result<()> {
    let mut fit = Fit::new(sets, FitOptions { steps: arguments.steps as usize, seed: arguments.seed })?;
    if arguments.further {
        fit = fit.going_on_from(&settings.model.weights_in_use())?;
    }
    let checkpoint = checkpoint_path(arguments);
    if let Some(path) = checkpoint.as_ref().filter(|path| path.exists()) {
        let refusal = |cause| Error::Usage(format!("{}: {cause}; remove it to start again", path.display()));
        fit.resume(&std::fs::read(path).map_err(|cause| Error::input(path, cause))?).map_err(refusal)?;
        info!("going on from step {} of {}", fit.steps_taken(), path.display());
    }
    let (bar, mut mean_loss) = (terminal::progress_bar(Some(arguments.steps.into()), "steps"), None);
    while let Some(loss) = fit.step() {
        let mean = mean_loss.get_or_insert(loss);
        *mean += 0.01 * (loss - *mean);
        bar.set_position(fit.steps_taken() as u64);
        if fit.steps_taken().is_multiple_of(CHECKPOINT_STEPS.min(arguments.steps.div_ceil(10) as usize)) {
            checkpoint.iter().try_for_each(|path| whole_file::replace(path, fit.checkpoint()))?;
            bar.set_message(format!("loss {mean:.4}"));
            debug!("step {}: loss {mean:.4}", fit.steps_taken());
        }
    }
    (settings.model.weights, settings.model.adaptation) = (Some(fit.finish()?), None);
    bar.finish_and_clear();
    Ok(())
}

/// Returns what to tell the user.
fn adapt_model(arguments: &FitArgs, sets: &[LabelledSet], settings: &mut Settings) -> Result<String> {
    if settings.model.adaptation.is_some() {
        warn!("the earlier adaptation is left out; the threshold, horizon and patch of --config are the start");
    }
    let bar = terminal::progress_bar(Some(100), "%");
    let adapted =
        adapt(&settings.mounted_model()?, sets, arguments.seed, |share| bar.set_position((100.0 * share) as u64));
    bar.finish_and_clear();
    let Adapted { model, frames, scenes, before, after, refusal } = adapted?;
    settings.model = model;
    if refusal.is_none() && after.leak.is_none() {
        warn!("the labels mark no person or vehicle, so it is not checked whether more of them are now called road");
    }
    let row = |name: &str, Scores { iou, leak }| {
        format!("{name:<8}{iou:>8.3}{:>8}", leak.map_or("-".into(), |leak| format!("{leak:.3}")))
    };
    let verdict = refusal.map_or("The model is adapted.".into(), |why| format!("The defaults are kept: {why}."));
    let head = format!(
        "On {frames} frames of about {scenes:.0} scenes, each held out in its turn:\n{:<8}{:>8}{:>8}",
        "", "iou", "leak"
    );
    Ok([head, row("before", before), row("after", after), verdict].join("\n"))
}
