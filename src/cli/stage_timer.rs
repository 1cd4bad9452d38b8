//! Times the model's stages from their tracing spans, since the model itself has no clock.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use tracing::{Subscriber, span};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

use crate::pipeline::{Durations, Percentiles};

/// The model's stages do not nest, and all run on the perception thread.
#[derive(Default)]
struct Stages {
    entered_at: Option<Instant>,
    durations: Vec<(&'static str, Durations)>,
}

/// A tracing layer that gathers the time of each stage.
#[derive(Clone, Default)]
pub struct StageTimer(Arc<Mutex<Stages>>);

impl StageTimer {
    /// Each stage, in the order in which they first ran.
    pub fn percentiles(&self) -> Vec<(&'static str, Percentiles)> {
        self.stages().durations.iter().map(|(name, durations)| (*name, durations.percentiles())).collect()
    }

    /// Forgets the times so far.
    pub fn clear(&self) {
        self.stages().durations.clear();
    }

    fn stages(&self) -> std::sync::MutexGuard<'_, Stages> {
        self.0.lock().expect("timing does not panic")
    }
}

fn stage_name<S: Subscriber + for<'a> LookupSpan<'a>>(id: &span::Id, context: &Context<S>) -> Option<&'static str> {
    context
        .metadata(id)
        .filter(|span| ["roadseg::road", "roadseg::ground"].iter().any(|part| span.target().starts_with(part)))
        .map(|span| span.name())
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for StageTimer {
    fn on_enter(&self, id: &span::Id, context: Context<S>) {
        if stage_name(id, &context).is_some() {
            self.stages().entered_at = Some(Instant::now());
        }
    }

    fn on_exit(&self, id: &span::Id, context: Context<S>) {
        let Some(name) = stage_name(id, &context) else { return };
        let stages = &mut *self.stages();
        let Some(elapsed) = stages.entered_at.take().map(|at| at.elapsed()) else { return };
        let index = stages.durations.iter().position(|(known, _)| *known == name).unwrap_or_else(|| {
            stages.durations.push((name, Durations::default()));
            stages.durations.len() - 1
        });
        stages.durations[index].1.record(elapsed);
    }
}
