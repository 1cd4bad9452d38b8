//! Answers services, and follows discovery, the clock and odometry.
//!
//! ros2-client's own spinner is not used: it subscribes to `/clock` with the wrong type, and a topic with two types is
//! one that `ros2 bag record` and `ros2 topic echo` refuse.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use ros2_client::dds::rustdds::mio1::event::Source;
use ros2_client::dds::rustdds::mio1::{Events, Interest, Poll, Token};
use ros2_client::dds::rustdds::{DomainParticipantStatusListener, StatusEvented};

use super::definition::Message;
use super::graph::Graph;
use super::link::{Link, Queue, failed, lock};
use super::messages::Clock;
use crate::Result;
use crate::frame::Stamp;

const POLL_PERIOD: Duration = Duration::from_millis(200);

type Job = Box<dyn FnMut(&Graph) + Send>;

/// Runs each job when its inbox has news.
pub(super) struct Spinner {
    poll: Poll,
    events: Events,
    jobs: Vec<Job>,
    pub link: Arc<Link>,
}

impl Spinner {
    /// With the jobs that keep the graph's own state fresh.
    pub fn new(graph: &Graph, link: Arc<Link>) -> Result<Self> {
        let (poll, events) = (Poll::new().map_err(failed)?, Events::with_capacity(32));
        let mut spinner = Self { poll, events, jobs: Vec::new(), link: link.clone() };
        spinner.add(link.participant.status_listener(), move |events: &DomainParticipantStatusListener, _| {
            while events.try_recv_status().is_some() {}
            link.count_subscribers();
            *lock(&link.changed_at) = Instant::now();
        })?;
        if graph.uses_sim_time() {
            spinner.follow(graph, "/clock", |Clock { clock }, graph| {
                graph.sim_time.iter().for_each(|time| time.store(Stamp::from(&clock).0, Relaxed));
            })?;
        }
        if let Some(topic) = &graph.settings.odometry_topic {
            spinner.follow(graph, topic, |odometry, graph| {
                graph.speedometer.iter().for_each(|speedometer| lock(speedometer).record(&odometry, graph.now()));
            })?;
        }
        Ok(spinner)
    }

    pub fn wait(&mut self) {
        // A signal may interrupt the wait, which only starts the next.
        let _ = self.poll.poll(&mut self.events, Some(POLL_PERIOD));
    }

    pub fn work(&mut self, graph: &Graph) {
        self.events.iter().for_each(|event| self.jobs[event.token().0](graph));
        // A subscriber that returns after a silence raises no event of its own.
        if self.events.is_empty() {
            self.link.count_subscribers();
        }
    }

    pub fn add<S: Source + Send + 'static>(
        &mut self,
        mut inbox: S,
        mut job: impl FnMut(&S, &Graph) + Send + 'static,
    ) -> Result<()> {
        self.poll.registry().register(&mut inbox, Token(self.jobs.len()), Interest::READABLE).map_err(failed)?;
        self.jobs.push(Box::new(move |graph| job(&inbox, graph)));
        Ok(())
    }

    fn follow<M: Message + Send>(&mut self, graph: &Graph, name: &str, take: fn(M, &Graph)) -> Result<()> {
        self.add(self.link.subscribe::<M>(&graph.names.resolve(name)?, Queue(8))?, move |subscription, graph| {
            let messages = std::iter::from_fn(|| subscription.take().transpose());
            messages.flatten().for_each(|(message, _)| take(message, graph));
        })
    }
}
