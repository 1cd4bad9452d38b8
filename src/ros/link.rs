//! One DDS participant with its node. RustDDS cannot outlive a new network or a clock that steps back, so a graph may
//! go through several.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use ros2_client::dds::rustdds::policy::ResourceLimits;
use ros2_client::dds::rustdds::{DomainParticipant, QosPolicies, QosPolicyBuilder, Topic, TopicKind};
use ros2_client::qos::{Durability, History, WhenFull};
use ros2_client::{Context, MessageTypeName, Node, NodeName, NodeOptions, Publisher, QosProfile, Subscription};
use serde::Serialize;

use super::definition::Message;
use super::socket::DropWatch;
use crate::{Error, Result};

/// How many messages may wait: for a subscriber's acknowledgement, or to be read by this node.
#[derive(Clone, Copy)]
pub(crate) struct Queue(pub i32);

pub(crate) struct Link {
    node: Mutex<Node>,
    pub(super) participant: DomainParticipant,
    receive_buffer_bytes: usize,
    /// For each published DDS topic, a switch that is on while anyone subscribes.
    demands: Mutex<Vec<(String, Arc<AtomicBool>)>>,
    /// When discovery last had news.
    pub(super) changed_at: Mutex<Instant>,
}

pub(super) fn failed(cause: impl std::fmt::Display) -> Error {
    Error::output("to the ROS 2 graph", cause)
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Waits until discovery has been quiet for a while, or for eight times that.
pub(super) fn await_quiet(mut changed_at: impl FnMut() -> Instant) {
    const QUIET: Duration = Duration::from_millis(400);
    let started = Instant::now();
    while changed_at().max(started).elapsed() < QUIET && started.elapsed() < 8 * QUIET {
        std::thread::sleep(QUIET / 16);
    }
}

impl Link {
    /// This tells the graph of the node.
    pub(super) fn new(participant: DomainParticipant, name: NodeName, receive_buffer_bytes: usize) -> Result<Self> {
        let context = Context::from_domain_participant(participant.clone()).map_err(failed)?;
        let node = context.new_node(name, NodeOptions::new().enable_rosout(false)).map_err(failed)?;
        let (node, demands, changed_at) = (Mutex::new(node), Mutex::default(), Mutex::new(Instant::now()));
        Ok(Self { node, participant, receive_buffer_bytes, demands, changed_at })
    }

    pub(super) fn node(&self) -> MutexGuard<'_, Node> {
        lock(&self.node)
    }

    /// Only a topic can carry the limit on its queue; a `QosProfile` has none.
    fn topic(&self, name: &str, type_name: &MessageTypeName, qos: &QosProfile, Queue(most): Queue) -> Result<Topic> {
        let limits = ResourceLimits { max_samples: most, max_instances: 1, max_samples_per_instance: most };
        let qos = QosPolicies::from(qos).modify_by(&QosPolicyBuilder::new().resource_limits(limits).build());
        let topic =
            self.participant.create_topic(format!("rt{name}"), type_name.dds_msg_type(), &qos, TopicKind::NoKey);
        topic.map_err(failed)
    }

    pub fn publisher<M: Serialize>(
        &self,
        name: &str,
        type_name: &MessageTypeName,
        qos: &QosProfile,
        queue: Queue,
    ) -> Result<Publisher<M>> {
        let topic = self.topic(name, type_name, qos, queue)?;
        self.node().create_publisher(&topic, Some(qos.clone())).map_err(failed)
    }

    /// Best effort, which every publisher matches. Only the newest `queue` messages are kept.
    pub fn subscribe<M: Message>(&self, name: &str, queue: Queue) -> Result<Subscription<M>> {
        self.subscribe_with(name, QosProfile::subscription_default(), queue)
    }

    /// This matches only a publisher that keeps its last message, and gets that.
    pub fn subscribe_latched<M: Message>(&self, name: &str, queue: Queue) -> Result<Subscription<M>> {
        let qos = QosProfile::subscription_default().reliability_reliable(WhenFull::Fail);
        self.subscribe_with(name, qos.durability(Durability::TransientLocal), queue)
    }

    fn subscribe_with<M: Message>(&self, name: &str, qos: QosProfile, queue: Queue) -> Result<Subscription<M>> {
        let qos = qos.history(History::KeepLast { depth: queue.0 as _ });
        let topic = self.topic(name, &MessageTypeName::new(M::PACKAGE, M::NAME), &qos, queue)?;
        self.node().create_subscription(&topic, Some(qos)).map_err(failed)
    }

    /// Keeps `switch` on while the topic has a subscriber.
    pub fn follow_demand(&self, name: &str, switch: Arc<AtomicBool>) {
        lock(&self.demands).push((format!("rt{name}"), switch));
        self.count_subscribers();
    }

    pub(super) fn count_subscribers(&self) {
        let demands = lock(&self.demands);
        let readers = self.participant.discovered_readers();
        for (name, switch) in demands.iter() {
            switch.store(readers.iter().any(|reader| reader.subscription_topic_data.topic_name() == name), Relaxed);
        }
    }

    /// Wakes the publishers that nobody wants, so that they let go of this link too.
    pub(super) fn retire(&self) {
        lock(&self.demands).drain(..).for_each(|(_, switch)| switch.store(true, Relaxed));
    }

    /// The name and the type, as bags write it, of each topic that another node publishes.
    pub fn published_topics(&self) -> Vec<(String, String)> {
        let writers = self.participant.discovered_writers().into_iter().map(|writer| writer.publication_topic_data);
        let ros_type = |dds_type: &str| dds_type.replace("::dds_", "").replace("::", "/").trim_end_matches('_').into();
        writers
            .filter_map(|data| Some((data.topic_name.strip_prefix("rt")?.into(), ros_type(&data.type_name))))
            .collect()
    }

    pub fn watch_drops(&self) -> DropWatch {
        DropWatch::new(self.participant.domain_id(), self.participant.participant_id(), self.receive_buffer_bytes)
    }
}
