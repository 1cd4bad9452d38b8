//! The thread that answers services and follows discovery, the clock and odometry.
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
use super::graph::{Graph, Queue, failed, lock};
use super::messages::Clock;
use super::settings::RosSettings;
use crate::Result;
use crate::frame::Stamp;

const POLL_PERIOD: Duration = Duration::from_millis(200);

type Job = Box<dyn FnMut(&Graph) + Send>;

/// Runs each job when its inbox has news.
pub(super) struct Spinner {
    poll: Poll,
    jobs: Vec<Job>,
}

impl Spinner {
    /// With the jobs that keep the graph's own state fresh.
    pub fn new(graph: &Graph, settings: &RosSettings) -> Result<Self> {
        let mut spinner = Self { poll: Poll::new().map_err(failed)?, jobs: Vec::new() };
        spinner.add(graph.participant.status_listener(), |events: &DomainParticipantStatusListener, graph| {
            while events.try_recv_status().is_some() {}
            graph.count_subscribers();
            *lock(&graph.changed_at) = Instant::now();
        })?;
        if graph.uses_sim_time() {
            spinner.follow(graph, "/clock", |Clock { clock }, graph| {
                graph.sim_time.iter().for_each(|time| time.store(Stamp::from(&clock).0, Relaxed));
            })?;
        }
        if let Some(topic) = &settings.odometry_topic {
            spinner.follow(graph, topic, |odometry, graph| {
                graph.speedometer.iter().for_each(|speedometer| lock(speedometer).record(&odometry, graph.now()));
            })?;
        }
        Ok(spinner)
    }

    /// The thread ends when the graph is dropped.
    pub fn start(mut self, graph: &Arc<Graph>) -> Result<()> {
        let (graph, mut events) = (Arc::downgrade(graph), Events::with_capacity(self.jobs.len()));
        let spin = move || loop {
            // A signal may interrupt the wait, which only starts the next.
            let _ = self.poll.poll(&mut events, Some(POLL_PERIOD));
            let Some(graph) = graph.upgrade() else { break };
            events.iter().for_each(|event| self.jobs[event.token().0](&graph));
            // A subscriber that returns after a silence raises no event of its own.
            if events.is_empty() {
                graph.count_subscribers();
            }
        };
        std::thread::Builder::new().name("ros".into()).spawn(spin).map(drop).map_err(failed)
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
        self.add(graph.subscribe::<M>(&graph.names.resolve(name)?, Queue(8))?, move |subscription, graph| {
            let messages = std::iter::from_fn(|| subscription.take().transpose());
            messages.flatten().for_each(|(message, _)| take(message, graph));
        })
    }
}
