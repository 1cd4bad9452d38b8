//! The node's place on the DDS graph, which its sources and sinks share.

use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant, SystemTime};

use ros2_client::dds::rustdds::policy::ResourceLimits;
use ros2_client::dds::rustdds::{DomainParticipant, QosPolicies, QosPolicyBuilder, Topic, TopicKind};
use ros2_client::{Context, MessageTypeName, Node, NodeOptions, Publisher, QosProfile, ServiceMapping, Subscription};
use serde::Serialize;

use super::arguments::RosArguments;
use super::definition::Message;
use super::environment::Environment;
use super::names::Names;
use super::settings::RosSettings;
use super::socket::DropWatch;
use super::speedometer::{Speedometer, Twist};
use crate::frame::Stamp;
use crate::{Error, LearningSwitches, Result};

/// How many messages may wait: for a subscriber's acknowledgement, or to be read by this node.
#[derive(Clone, Copy)]
pub(crate) struct Queue(pub i32);

/// A ROS 2 node. It leaves the graph when its last user drops it.
pub struct Graph {
    node: Mutex<Node>,
    pub(super) participant: DomainParticipant,
    pub(super) service_mapping: ServiceMapping,
    receive_buffer_bytes: usize,
    /// With `use_sim_time`, the last `/clock`.
    pub(super) sim_time: Option<AtomicI64>,
    pub(crate) speedometer: Option<Mutex<Speedometer>>,
    /// For each published DDS topic, a switch that is on while anyone subscribes.
    pub(super) demands: Mutex<Vec<(String, Arc<AtomicBool>)>>,
    /// When discovery last had news.
    pub(super) changed_at: Mutex<Instant>,
    /// The names after remapping.
    pub names: Names,
    /// What the services have asked of the model.
    pub learning: Arc<LearningSwitches>,
}

pub(super) fn failed(cause: impl std::fmt::Display) -> Error {
    Error::output("to the ROS 2 graph", cause)
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

impl Graph {
    /// A node that follows nothing and answers no one until it has a spinner.
    pub(super) fn connect(arguments: &RosArguments, settings: &RosSettings) -> Result<Self> {
        let environment = Environment::read(|name| std::env::var(name).unwrap_or_default())?;
        let builder = environment.participant().socket_receive_buffer_size(settings.receive_buffer_bytes);
        let participant = builder.build().map_err(failed)?;
        let context = Context::from_domain_participant(participant.clone()).map_err(failed)?;
        let node = context.new_node(arguments.names.node.clone(), NodeOptions::new().enable_rosout(false));
        Ok(Self {
            node: Mutex::new(node.map_err(failed)?),
            participant,
            service_mapping: environment.service_mapping,
            receive_buffer_bytes: settings.receive_buffer_bytes,
            sim_time: arguments.use_sim_time.then(AtomicI64::default),
            speedometer: settings.odometry_topic.as_ref().map(|_| Mutex::default()),
            demands: Mutex::default(),
            changed_at: Mutex::new(Instant::now()),
            names: arguments.names.clone(),
            learning: Arc::default(),
        })
    }

    /// The time on the ROS clock.
    pub fn now(&self) -> Stamp {
        Stamp(match &self.sim_time {
            Some(time) => time.load(Relaxed),
            None => SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as i64,
        })
    }

    /// Whether that clock is simulated.
    pub fn uses_sim_time(&self) -> bool {
        self.sim_time.is_some()
    }

    /// Waits until the nodes that are already running have been found, so that they miss no early message.
    pub fn await_discovery(&self) {
        const QUIET: Duration = Duration::from_millis(400);
        let started = Instant::now();
        while started.elapsed() < QUIET || lock(&self.changed_at).elapsed() < QUIET && started.elapsed() < 8 * QUIET {
            std::thread::sleep(QUIET / 16);
        }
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

    pub(crate) fn publisher<M: Serialize>(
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
    pub(crate) fn subscribe<M: Message>(&self, name: &str, queue: Queue) -> Result<Subscription<M>> {
        let qos = QosProfile::subscription_default();
        let topic = self.topic(name, &MessageTypeName::new(M::PACKAGE, M::NAME), &qos, queue)?;
        self.node().create_subscription(&topic, Some(qos)).map_err(failed)
    }

    /// A switch that is on while the topic has a subscriber.
    pub(crate) fn demand(&self, name: &str) -> Arc<AtomicBool> {
        let switch = Arc::new(AtomicBool::new(false));
        lock(&self.demands).push((format!("rt{name}"), Arc::clone(&switch)));
        self.count_subscribers();
        switch
    }

    pub(super) fn count_subscribers(&self) {
        let demands = lock(&self.demands);
        let readers = self.participant.discovered_readers();
        for (name, switch) in demands.iter() {
            switch.store(readers.iter().any(|reader| reader.subscription_topic_data.topic_name() == name), Relaxed);
        }
    }

    /// The name and the type, as bags write it, of each topic that another node publishes.
    pub(crate) fn published_topics(&self) -> Vec<(String, String)> {
        let writers = self.participant.discovered_writers().into_iter().map(|writer| writer.publication_topic_data);
        let ros_type = |dds_type: &str| dds_type.replace("::dds_", "").replace("::", "/").trim_end_matches('_').into();
        writers
            .filter_map(|data| Some((data.topic_name.strip_prefix("rt")?.into(), ros_type(&data.type_name))))
            .collect()
    }

    pub(crate) fn watch_drops(&self) -> DropWatch {
        DropWatch::new(self.participant.domain_id(), self.participant.participant_id(), self.receive_buffer_bytes)
    }

    /// With odometry, the vehicle's motion.
    pub(crate) fn twist(&self) -> Option<Twist> {
        self.speedometer.as_ref().map(|speedometer| lock(speedometer).twist_at(self.now()))
    }
}
