//! Finds where recordings went badly, and which of their frames would teach the most. Its memory does not grow with
//! their length.

mod drafts;
mod page;
mod selection;
mod timeline;
mod trouble;

use std::sync::{Arc, Mutex, MutexGuard};

use crate::Result;
use crate::frame::Stamp;
use crate::pipeline::StateCounts;
use crate::road::State;
use crate::sink::{Needs, Publication, Sink};
use crate::source::{Origin, SourceInfo};
pub(crate) use page::SIGNATURE;
use selection::{Draft, Drafts, Kept, Moments};
use timeline::Timeline;
use trouble::{TroubleGauge, samples};

/// One frame is offered as a draft in each stretch of this time, or of less where that would leave few to choose from.
const OFFERING_S: f64 = 1.0;
const LEAST_OFFERS: u64 = 60;

/// What is known of one recording.
#[derive(Default)]
struct Recording {
    name: String,
    states: StateCounts,
    timeline: Timeline,
    /// Why it could not be read, or not all of it.
    fault: Option<String>,
}

struct Findings {
    recordings: Vec<Recording>,
    moments: Moments,
    drafts: Drafts,
}

/// Gathers from one recording after another.
pub(crate) struct Review(Arc<Mutex<Findings>>);

impl Review {
    pub fn new(drafts: usize) -> Self {
        Self(Arc::new(Mutex::new(Findings {
            recordings: Vec::new(),
            moments: Moments::default(),
            drafts: Drafts::new(drafts),
        })))
    }

    fn findings(&self) -> MutexGuard<'_, Findings> {
        self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    pub fn begin(&self, name: String) {
        self.findings().recordings.push(Recording { name, ..Recording::default() });
    }

    /// For the recording that was last begun, whose first frame is `start_s` into it.
    pub fn sink(&self, source: SourceInfo, start_s: f64) -> Box<dyn Sink> {
        let usual = (OFFERING_S / source.period.as_secs_f64()) as u64;
        Box::new(Reviewer {
            review: Self(self.0.clone()),
            gauge: TroubleGauge::default(),
            period_s: source.period.as_secs_f64(),
            last: None,
            start_s,
            offering_frames: source.frames.map_or(usual, |frames| usual.min(frames / LEAST_OFFERS)).max(1),
            frames: 0,
            candidate: None,
        })
    }

    pub fn note_fault(&self, fault: String) {
        self.findings().recordings.last_mut().into_iter().for_each(|recording| recording.fault = Some(fault.clone()));
    }

    pub fn is_empty(&self) -> bool {
        self.findings().recordings.iter().all(|recording| recording.timeline.bins.is_empty())
    }
}

struct Reviewer {
    review: Review,
    gauge: TroubleGauge,
    period_s: f64,
    /// The last frame's stamp, and its time in the recording.
    last: Option<(Stamp, f64)>,
    start_s: f64,
    offering_frames: u64,
    frames: u64,
    /// The most doubtful frame of this stretch.
    candidate: Option<Draft>,
}

impl Sink for Reviewer {
    fn needs(&self) -> Needs {
        Needs::Picture
    }

    fn backlog(&self) -> usize {
        2
    }

    fn write(&mut self, publication: &Publication) -> Result<()> {
        let (status, mut findings) = (publication.status, self.review.findings());
        let elapsed_s = self
            .last
            .map(|(stamp, _)| status.stamp.seconds_since(stamp))
            .filter(|elapsed_s| *elapsed_s > 0.0)
            .unwrap_or(self.period_s);
        let time_s = self.last.map_or(self.start_s, |(_, time_s)| time_s + elapsed_s);
        (self.last, self.frames) = (Some((status.stamp, time_s)), self.frames + 1);

        let (trouble, recording) = (self.gauge.judge(publication, elapsed_s), findings.recordings.len() - 1);
        let keep = || {
            let (origin, estimate, picture) = (
                Origin { name: publication.origin.name.clone(), ..publication.origin },
                publication.estimate.clone(),
                publication.picture.clone(),
            );
            Kept { recording, time_s, trouble, publication: Publication { status, origin, estimate, picture } }
        };
        findings.recordings[recording].states.count(&status);
        findings.recordings[recording].timeline.add(time_s, &status, trouble.confidence);
        findings.moments.add(time_s, trouble.score, keep);
        if status.state != State::Blind
            && self.candidate.as_ref().is_none_or(|best| trouble.confidence < best.frame.trouble.confidence)
        {
            let road = self.gauge.probability.pixels().iter().step_by(7).copied();
            self.candidate = Some(Draft {
                frame: keep(),
                look: samples(&publication.picture.frame()).map(|[level, _]| level).chain(road).collect(),
            });
        }
        if let Some(draft) = self.candidate.take_if(|_| self.frames.is_multiple_of(self.offering_frames)) {
            findings.drafts.offer(draft);
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        let mut findings = self.review.findings();
        findings.moments.close();
        self.candidate.take().into_iter().for_each(|draft| findings.drafts.offer(draft));
        Ok(())
    }
}
