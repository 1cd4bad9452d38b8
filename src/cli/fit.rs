//! `roadseg fit`

use std::path::PathBuf;

use clap::Args;
use tracing::{debug, info};

use super::outputs::Outputs;
use super::{Exit, SettingsArgs, terminal};
use crate::Result;
use crate::train::{FitOptions, LabelledSet, fit_from_scratch};

/// Fit the full model's weights to labelled frames
#[derive(Args)]
#[command(after_help = "Example:
  roadseg fit --from-scratch farm forest --out mine.toml
  roadseg run drive.mp4 --config mine.toml --masks masks")]
pub(super) struct FitArgs {
    /// Folders that each hold frames/ and labels/; with none, rendered scenes alone
    #[arg(value_name = "SET")]
    sets: Vec<PathBuf>,
    /// The settings file to write, with the weights in it
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Start from nothing, so that no shipped weight remains
    #[arg(long, required = true)]
    from_scratch: bool,
    /// Steps of sixteen examples
    #[arg(long, value_name = "N", default_value_t = 60_000, value_parser = clap::value_parser!(u32).range(1..))]
    steps: u32,
    /// Seed for every random choice
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Replace an existing file
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    settings: SettingsArgs,
}

pub(super) fn run(arguments: &FitArgs) -> Result<Exit> {
    let mut settings = arguments.settings.load()?;
    if settings.model.kind != crate::road::ModelKind::Full {
        return Err(crate::Error::Usage("only the full model has weights to fit; leave out --model stanley".into()));
    }
    let sets = arguments.sets.iter().map(|path| LabelledSet::open(path)).collect::<Result<Vec<_>>>()?;
    let inputs = sets.iter().flat_map(LabelledSet::files).chain(&arguments.settings.config).chain(settings.files());
    let mut outputs = Outputs::new(inputs, arguments.overwrite);
    outputs.claim_file("--out", &arguments.out)?;
    outputs.make_room()?;

    let (bar, mut mean_loss) = (terminal::progress_bar(Some(arguments.steps.into()), "steps"), None);
    let options = FitOptions { steps: arguments.steps as usize, seed: arguments.seed };
    settings.model.weights = Some(fit_from_scratch(&sets, options, |loss| {
        let mean = mean_loss.get_or_insert(loss);
        *mean += 0.005 * (loss - *mean);
        bar.inc(1);
        if bar.position().is_multiple_of(500) {
            bar.set_message(format!("loss {mean:.4}"));
            debug!("step {}: loss {mean:.4}", bar.position());
        }
    })?);
    bar.finish_and_clear();
    settings.save(&arguments.out)?;
    info!("fitted in {:.0} s; use it with --config {}", bar.elapsed().as_secs_f64(), arguments.out.display());
    Ok(Exit::Done)
}
