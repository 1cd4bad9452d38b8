//! One published topic, which no subscriber can hold up.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use ros2_client::qos::{Durability, History, WhenFull};
use ros2_client::{Publisher, QosProfile, WriteError};
use tracing::debug;

use super::topic::{Outgoing, Topic};
use crate::ros::{Link, Queue};
use crate::{Error, Result};

/// A reliable subscriber may be this many pictures behind, which is two seconds at 30 Hz, or this many other messages.
const PICTURES_BEHIND: Queue = Queue(64);
const MESSAGES_BEHIND: Queue = Queue(2048);
/// A replay waits this long for a subscriber that is so far behind.
const REPLAY_PATIENCE: Duration = Duration::from_secs(2);

pub(super) struct TopicPublisher {
    pub topic: Topic,
    name: String,
    qos: QosProfile,
    publisher: Publisher<Outgoing>,
    /// For pictures, a second publisher that the subscribers already know, so that the change loses none.
    standby: Option<Publisher<Outgoing>>,
    pub demand: Arc<AtomicBool>,
}

impl TopicPublisher {
    pub fn open(link: &Link, topic: Topic, name: String, is_live: bool) -> Result<Self> {
        let qos = QosProfile::publisher_default()
            .reliability_reliable(if is_live { WhenFull::Fail } else { WhenFull::Wait(REPLAY_PATIENCE) })
            .durability(if topic.is_latched() { Durability::TransientLocal } else { Durability::Volatile })
            .history(History::KeepLast { depth: if topic.is_latched() { 1 } else { 5 } });
        let publisher = advertise(link, topic, &name, &qos)?;
        let demand = Arc::<AtomicBool>::default();
        link.follow_demand(&name, demand.clone());
        Ok(Self { topic, demand, name, qos, publisher, standby: None })
    }

    pub fn move_to(&mut self, link: &Link) -> Result<()> {
        (self.publisher, self.standby) = (advertise(link, self.topic, &self.name, &self.qos)?, None);
        link.follow_demand(&self.name, self.demand.clone());
        Ok(())
    }

    pub fn is_wanted(&self) -> bool {
        self.topic.is_latched() || self.demand.load(Relaxed)
    }

    /// RustDDS keeps every message until all reliable subscribers have it, whatever the history's depth. So when one
    /// sticks, the publisher is replaced, which frees its messages and lets the others go on.
    pub fn send(&mut self, link: &Link, message: Outgoing) -> Result<()> {
        let open = || advertise(link, self.topic, &self.name, &self.qos);
        let mut sent = self.publisher.publish(message);
        if let Err(WriteError::WouldBlock { data }) = sent {
            debug!("a subscriber of {} has stuck, and its backlog is dropped", self.name);
            self.publisher = self.standby.take().map_or_else(open, Ok)?;
            sent = self.publisher.publish(data);
        }
        if self.standby.is_none() && self.topic.is_picture() {
            self.standby = Some(open()?);
        }
        sent.map_err(|cause| Error::output(&self.name, cause))
    }
}

fn advertise(link: &Link, topic: Topic, name: &str, qos: &QosProfile) -> Result<Publisher<Outgoing>> {
    link.publisher(name, &topic.dds_type(), qos, if topic.is_picture() { PICTURES_BEHIND } else { MESSAGES_BEHIND })
}
