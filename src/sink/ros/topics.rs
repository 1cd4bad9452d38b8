//! Publishes on the ROS 2 graph.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::composer::Composer;
use super::publisher::TopicPublisher;
use super::topic::Topic;
use crate::Result;
use crate::ros::{Graph, Link};
use crate::sink::{Needs, Publication, Sink};

/// The time left for the last messages to arrive, or to be asked for again, before the node leaves.
const LINGER: Duration = Duration::from_millis(300);

/// Some of the node's topics. Nothing is made for one that has no subscriber.
pub struct Topics {
    graph: Arc<Graph>,
    link: Arc<Link>,
    composer: Composer,
    publishers: Vec<TopicPublisher>,
    is_live: bool,
    has_had_frame: bool,
}

impl Topics {
    /// All topics, as three sinks, so that neither the probability nor the overlay delays a mask or a scan.
    pub fn open(graph: &Arc<Graph>, composer: impl Fn() -> Result<Composer>, is_live: bool) -> Result<Vec<Self>> {
        let group_of = |topic: Topic| Some(topic).filter(|topic| matches!(topic, Topic::Probability | Topic::Overlay));
        let open = |group: Option<Topic>| {
            let (composer, link) = (composer()?, graph.link()?);
            let topics = composer.topics()?.into_iter().filter(|(topic, _)| group_of(*topic) == group);
            let publishers =
                topics.map(|(topic, name)| TopicPublisher::open(&link, topic, name, is_live)).collect::<Result<_>>()?;
            Ok(Self { graph: graph.clone(), link, composer, publishers, is_live, has_had_frame: false })
        };
        [None, Some(Topic::Probability), Some(Topic::Overlay)].into_iter().map(open).collect()
    }

    fn publish(&mut self, publication: &Publication, is_wanted: fn(Topic) -> bool) -> Result<()> {
        let link = self.graph.link()?;
        if !Arc::ptr_eq(&link, &self.link) {
            self.publishers.iter_mut().try_for_each(|publisher| publisher.move_to(&link))?;
            (self.link, self.composer.has_sent_transforms) = (link, false);
        }
        self.has_had_frame |= !publication.is_stale();
        // A stale notice's own stamp runs on from the last frame's in real time.
        let asks_clock = publication.is_stale() && (!self.has_had_frame || self.graph.uses_sim_time());
        let stamp = if asks_clock { self.graph.now() } else { publication.status.stamp };
        for publisher in
            self.publishers.iter_mut().filter(|publisher| publisher.is_wanted() && is_wanted(publisher.topic))
        {
            if let Some(message) = self.composer.compose(publisher.topic, publication, stamp)? {
                publisher.send(&self.link, message)?;
            }
        }
        Ok(())
    }
}

impl Sink for Topics {
    fn needs(&self) -> Needs {
        if self.publishers[0].topic == Topic::Overlay { Needs::Picture } else { Needs::Estimate }
    }

    fn backlog(&self) -> usize {
        if self.publishers.len() == 1 { 1 } else { 4 }
    }

    fn demand(&self) -> Option<Arc<AtomicBool>> {
        if let [only] = &self.publishers[..] { Some(only.demand.clone()) } else { None }
    }

    fn write(&mut self, publication: &Publication) -> Result<()> {
        self.publish(publication, |_| true)
    }

    /// Nav2 keeps the last speed limit for good, and a base may keep its last command, so a live node leaves the lowest.
    fn finish(&mut self) -> Result<()> {
        if self.is_live {
            self.has_had_frame = false;
            self.publish(&Publication::default(), |topic| {
                matches!(topic, Topic::Command | Topic::StampedCommand | Topic::SpeedLimit)
            })?;
        }
        std::thread::sleep(LINGER);
        Ok(())
    }
}
