//! A live image topic, with the `CameraInfo` beside it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ros2_client::dds::rustdds::mio1::event::Source as Inbox;
use ros2_client::dds::rustdds::mio1::{Events, Interest, Poll, Token};
use ros2_client::{Gid, Subscription};
use tracing::{info, warn};

use super::camera_stream::{CameraStream, ImageKind, ImageMessage};
use crate::frame::Stamp;
use crate::ros::definition::Message;
use crate::ros::messages::{CameraInfo, CompressedImage, Image};
use crate::ros::socket::DropWatch;
use crate::ros::{Graph, Queue, camera_info};
use crate::source::freeze::FreezeDetector;
use crate::source::{Capture, Reading, Source, SourceInfo};
use crate::{Error, Result};

const POLL_PERIOD: Duration = Duration::from_millis(20);
/// How often to look for a reason why images do not come.
const CHECK_PERIOD: Duration = Duration::from_secs(2);

enum ImageSubscription {
    Raw(Subscription<Image>),
    Compressed(Subscription<CompressedImage>),
}

/// A message, or why it cannot be read, with its publisher and its place in that publisher's count.
type Taken = (Result<ImageMessage, String>, Option<(Gid, i64)>);

fn take<M: Message>(subscription: &Subscription<M>, wrap: fn(M) -> ImageMessage) -> Option<Taken> {
    Some(match subscription.take().transpose()? {
        Ok((message, info)) => (Ok(wrap(message)), Some((info.publisher_gid(), info.sequence_number()))),
        Err(_) => (Err(format!("it is no whole {}", M::full_name())), None),
    })
}

/// An `Image` or `CompressedImage` topic. It subscribes once a publisher shows which of the two it is.
pub struct ImageTopic {
    graph: Arc<Graph>,
    stream: CameraStream,
    poll: Poll,
    images: Option<ImageSubscription>,
    infos: Subscription<CameraInfo>,
    drops: DropWatch,
    started_at: Instant,
    /// When it last looked for trouble, and what it said.
    checked: (Instant, String),
    last_stamp: Option<Stamp>,
    freeze: FreezeDetector,
    last_place: Option<(Gid, i64)>,
    /// The messages so far, lost ones included, and those of them that became frames.
    count: u64,
    frames: u64,
}

impl ImageTopic {
    /// `name` is resolved and remapped as the node's. Without `fps`, the rate is measured.
    pub fn open(graph: Arc<Graph>, name: &str, fps: Option<f64>) -> Result<Self> {
        let topic = graph.names.resolve(name)?;
        let infos = graph.subscribe(&graph.names.resolve(&camera_info::topic_for(&topic))?, Queue(2))?;
        Ok(Self {
            poll: Poll::new().map_err(|cause| Error::input(&topic, cause))?,
            stream: CameraStream::new(topic, fps),
            images: None,
            infos,
            drops: graph.watch_drops(),
            started_at: Instant::now(),
            checked: (Instant::now(), String::new()),
            last_stamp: None,
            freeze: FreezeDetector::default(),
            last_place: None,
            count: 0,
            frames: 0,
            graph,
        })
    }

    fn subscribe(&mut self) -> Result<()> {
        let topic = &self.stream.topic;
        let types: Vec<_> = self.graph.published_topics().into_iter().filter(|(name, _)| name == topic).collect();
        let mut images = match (types.iter().find_map(|(_, kind)| ImageKind::of(kind)), types.first()) {
            (Some(ImageKind::Raw), _) => ImageSubscription::Raw(self.graph.subscribe(topic, Queue(2))?),
            (Some(ImageKind::Compressed), _) => ImageSubscription::Compressed(self.graph.subscribe(topic, Queue(2))?),
            (None, Some((_, kind))) => {
                return Err(Error::input(topic, format!("it is {kind:.80}, not an image topic")));
            }
            (None, None) => return Ok(()),
        };
        let inbox: &mut dyn Inbox = match &mut images {
            ImageSubscription::Raw(subscription) => subscription,
            ImageSubscription::Compressed(subscription) => subscription,
        };
        let registered = self.poll.registry().register(inbox, Token(0), Interest::READABLE);
        registered.map_err(|cause| Error::input(topic, cause))?;
        info!("subscribed to {topic}");
        self.images = Some(images);
        Ok(())
    }

    /// The newest message. One that cannot be read ends the search, so that it is counted.
    fn take_newest(&mut self) -> Option<Result<ImageMessage, String>> {
        let mut newest = None;
        while !matches!(newest, Some(Err(_)))
            && let Some((message, place)) = match self.images.as_ref()? {
                ImageSubscription::Raw(subscription) => take(subscription, ImageMessage::Raw),
                ImageSubscription::Compressed(subscription) => take(subscription, ImageMessage::Compressed),
            }
        {
            // A gap in one publisher's count is frames lost on the way.
            self.count += match (std::mem::replace(&mut self.last_place, place), place) {
                (Some((last_gid, last)), Some((gid, now))) if last_gid == gid => (now - last).clamp(1, 1 << 20) as u64,
                _ => 1,
            };
            newest = Some(message);
        }
        newest
    }

    fn look_for_trouble(&mut self) {
        if self.checked.0.elapsed() < CHECK_PERIOD {
            return;
        }
        let (topic, published) = (&self.stream.topic, self.graph.published_topics());
        let (subject, complaint) = match self.drops.complaint() {
            Some(complaint) => ("drops", complaint),
            None if published.iter().all(|(name, _)| name != topic) => {
                let images = published.iter().filter(|(_, kind)| ImageKind::of(kind).is_some());
                let others: Vec<_> = images.map(|(name, _)| name).filter(|name| *name != topic).take(12).collect();
                ("absent", format!("nobody publishes {topic}; check ROS_DOMAIN_ID, or choose one of {others:?}"))
            }
            None => ("", String::new()),
        };
        if !subject.is_empty() && self.checked.1 != subject {
            warn!("{complaint}");
        }
        self.checked = (Instant::now(), subject.into());
    }
}

impl Source for ImageTopic {
    fn info(&self) -> SourceInfo {
        SourceInfo { live: true, period: self.stream.period(), frames: None }
    }

    fn read(&mut self, capture: &mut Capture) -> Result<Reading> {
        self.look_for_trouble();
        if self.images.is_none() {
            self.subscribe()?;
        }
        let Some(message) = self.take_newest() else {
            // An interrupted wait is only a short one.
            let _ = self.poll.poll(&mut Events::with_capacity(1), Some(POLL_PERIOD));
            return Ok(Reading::Nothing);
        };
        let came_at = Instant::now();
        if let Some((info, _)) = std::iter::from_fn(|| self.infos.take().transpose()).flatten().last() {
            self.stream.describe_camera(&info);
        }
        let reading = self.stream.fill(message, self.graph.now(), capture);
        if reading != Reading::Frame {
            return Ok(reading);
        }
        // A driver whose camera has hung may go on sending its last picture.
        if self.last_stamp.replace(capture.picture.stamp) == Some(capture.picture.stamp) {
            return Ok(Reading::Damage(format!("an image on {} repeats the last one's stamp", self.stream.topic)));
        }
        // A simulator's camera has no noise, so a robot that stands still in one would never be let go.
        if !self.graph.uses_sim_time() && self.freeze.is_frozen(capture.picture.bytes(), came_at) {
            return Ok(Reading::Nothing);
        }
        self.stream.record_arrival(Stamp((came_at - self.started_at).as_nanos() as i64));
        self.frames += 1;
        let origin = &mut capture.origin;
        (origin.number, origin.skipped, origin.captured_at) = (self.count - 1, self.count - self.frames, Some(came_at));
        Ok(Reading::Frame)
    }
}
