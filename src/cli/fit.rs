//! `roadseg fit`

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use tracing::{debug, info, warn};

use super::legend::LegendArgs;
use super::outputs::{Kind, Outputs, Request};
use super::{Exit, SettingsArgs, terminal};
use crate::Result;
use crate::settings::Settings;
use crate::train::{Adapted, FitOptions, LabelledSet, Scores, adapt, fit_from_scratch};

/// Adapt the model to your camera and terrain from a few labelled frames, or fit it from nothing
#[derive(Args)]
#[command(after_help = "Examples:
  roadseg fit farm --out mine.toml
  roadseg fit farm --road-value 128,64,128 --out mine.toml
  roadseg fit --from-scratch farm forest --out mine.toml
  roadseg run drive.mp4 --config mine.toml --masks masks")]
pub(super) struct FitArgs {
    /// Folders that each hold frames/ and labels/. Ten frames will do; from scratch, none means rendered scenes alone
    #[arg(value_name = "SET", required_unless_present = "from_scratch")]
    sets: Vec<PathBuf>,
    /// The settings file to write, with the weights in it
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Start from nothing, so that no shipped weight remains
    #[arg(long)]
    from_scratch: bool,
    /// From scratch, the steps of sixteen examples
    #[arg(long, value_name = "N", default_value_t = 60_000, requires = "from_scratch", value_parser = clap::value_parser!(u32).range(1..))]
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
        return Err(crate::Error::Usage("only the full model has weights to fit; leave out --model stanley".into()));
    }
    let sets = arguments.legend.open(&arguments.sets, &settings.source)?;
    let inputs = sets.iter().flat_map(LabelledSet::files).chain(&arguments.settings.config).chain(settings.files());
    let outputs =
        Outputs::claim(&[Request::file("--out", &arguments.out, Kind::Settings)], inputs, arguments.overwrite)?;

    let started = Instant::now();
    let report = match arguments.from_scratch {
        true => fit_weights(arguments, &sets, &mut settings).map(|()| None)?,
        false => Some(adapt_model(arguments, &sets, &mut settings)?),
    };
    settings.save(&arguments.out)?;
    outputs.keep();
    report.iter().try_for_each(|report| terminal::print(report))?;
    info!("fitted in {:.0} s; use it with --config {}", started.elapsed().as_secs_f64(), arguments.out.display());
    Ok(Exit::Done)
}

fn fit_weights(arguments: &FitArgs, sets: &[LabelledSet], settings: &mut Settings) -> Result<()> {
    let options = FitOptions { steps: arguments.steps as usize, seed: arguments.seed };
    let (bar, mut mean_loss) =
        (terminal::progress_bar(Some((options.steps + options.night_steps()) as u64), "steps"), None);
    settings.model.weights = Some(fit_from_scratch(sets, options, |loss| {
        let mean = mean_loss.get_or_insert(loss);
        *mean += 0.005 * (loss - *mean);
        bar.inc(1);
        if bar.position().is_multiple_of(500) {
            bar.set_message(format!("loss {mean:.4}"));
            debug!("step {}: loss {mean:.4}", bar.position());
        }
    })?);
    bar.finish_and_clear();
    settings.model.adaptation = None;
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
