//! Keeps the build for Jazzy off a graph with Humble's nodes.
//!
//! Each node lists its endpoints on `ros_discovery_info`. Humble's ids have 24 bytes and later ones 16, so Humble reads
//! part of a later list as a count, and can crash when it makes room for that many.

use ros2_client::builtin_topics::ros_discovery::{QOS_PUB, TOPIC_NAME, TYPE_NAME};
use ros2_client::dds::rustdds::no_key::DataReaderCdr;
use ros2_client::dds::rustdds::policy::History;
use ros2_client::dds::rustdds::{DomainParticipant, QosPolicyBuilder, TopicKind};
use serde::Deserialize;

use super::link::failed;
use crate::Result;

pub(super) const ADVICE: &str = "this build is for Jazzy and later, and can crash the nodes of Humble; build with \
                                 --no-default-features --features cli, or use another ROS_DOMAIN_ID";

/// How such a list begins. Humble pads its id with zeros where later releases have the number of nodes.
#[derive(Deserialize)]
struct Opening {
    _id: [u8; 16],
    padding: [u8; 8],
    _nodes: u32,
}

/// It only listens, which harms nobody.
pub(super) struct HumbleWatch(DataReaderCdr<Opening>);

impl HumbleWatch {
    pub fn new(participant: &DomainParticipant) -> Result<Self> {
        let qos = QOS_PUB.modify_by(&QosPolicyBuilder::new().history(History::KeepLast { depth: 256 }).build());
        let topic =
            participant.create_topic(TOPIC_NAME.into(), TYPE_NAME.into(), &qos, TopicKind::NoKey).map_err(failed)?;
        let subscriber = participant.create_subscriber(&qos).map_err(failed)?;
        subscriber.create_datareader_no_key_cdr(&topic, Some(qos)).map(Self).map_err(failed)
    }

    /// Whether one of Humble's nodes has spoken since the last call. A list too short to read is a later release's.
    pub fn has_heard(&mut self) -> bool {
        std::iter::from_fn(|| self.0.take_next_sample().transpose())
            .flatten()
            .any(|sample| sample.value().padding == [0; 8])
    }
}
