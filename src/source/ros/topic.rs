//! A live image topic, with the `CameraInfo` beside it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ros2_client::dds::rustdds::mio1::{Events, Poll};
use ros2_client::{Gid, Subscription};
use tracing::{info, warn};

use super::camera_stream::CameraStream;
use super::kind::{ImageKind, ImageMessage, Inbox};
use super::packets::codec_of;
use crate::frame::Stamp;
use crate::geometry::LimitedBy;
use crate::ros::messages::CameraInfo;
use crate::ros::socket::DropWatch;
use crate::ros::{Graph, Link, Queue, camera_info};
use crate::source::freeze::FreezeDetector;
use crate::source::{Capture, Reading, Source, SourceInfo};
use crate::{Error, Result};

const POLL_PERIOD: Duration = Duration::from_millis(20);
/// How often to look for a reason why images do not come.
const CHECK_PERIOD: Duration = Duration::from_secs(2);

/// How many messages may wait: of pictures, where the newest wins, and of video, where each is needed.
const PICTURES_WAITING: Queue = Queue(2);
const PACKETS_WAITING: Queue = Queue(32);

/// What is subscribed to on one link.
struct Inboxes {
    link: Arc<Link>,
    poll: Poll,
    images: Option<Inbox>,
    /// A driver sends its `CameraInfo` with each image, or once and latched.
    infos: [Subscription<CameraInfo>; 2],
    drops: DropWatch,
}

impl Inboxes {
    fn open(graph: &Graph, topic: &str) -> Result<Self> {
        let (link, info_topic) = (graph.link()?, graph.names.resolve(&camera_info::topic_for(topic))?);
        Ok(Self {
            poll: Poll::new().map_err(|cause| Error::input(topic, cause))?,
            images: None,
            infos: [
                link.subscribe_latched(&info_topic, PICTURES_WAITING)?,
                link.subscribe(&info_topic, PICTURES_WAITING)?,
            ],
            drops: link.watch_drops(),
            link,
        })
    }

    fn subscribe(&mut self, topic: &str) -> Result<()> {
        let types: Vec<_> = self.link.published_topics().into_iter().filter(|(name, _)| name == topic).collect();
        match (types.iter().find_map(|(_, kind)| ImageKind::of(kind)), types.first()) {
            (Some(kind), _) => {
                let queue = if kind.may_be_video { PACKETS_WAITING } else { PICTURES_WAITING };
                self.images = Some((kind.subscribe)(&self.link, topic, queue, &self.poll)?);
                info!("subscribed to {topic}");
                Ok(())
            }
            (None, Some((_, kind))) => Err(Error::input(topic, format!("it is {kind:.80}, not an image topic"))),
            (None, None) => Ok(()),
        }
    }
}

/// A topic of pictures or of video. It subscribes once a publisher shows which type it has.
pub struct ImageTopic {
    graph: Arc<Graph>,
    stream: CameraStream,
    inboxes: Inboxes,
    /// Why the last image was not of the present, if it was not.
    untimely: Option<LimitedBy>,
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
        Ok(Self {
            inboxes: Inboxes::open(&graph, &topic)?,
            stream: CameraStream::new(topic, fps),
            untimely: None,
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

    /// The newest picture, or the next packet of video. A message that cannot be read ends the search, to be counted.
    fn take_newest(&mut self) -> Option<Result<ImageMessage, String>> {
        let mut newest = None;
        while let Some((message, place)) = self.inboxes.images.as_ref()?() {
            // A gap in one publisher's count is frames lost on the way.
            let step = match (std::mem::replace(&mut self.last_place, place), place) {
                (Some((last_gid, last)), Some((gid, now))) if last_gid == gid => {
                    Some((now - last).clamp(1, 1 << 20) as u64)
                }
                _ => None,
            };
            self.count += step.unwrap_or(1);
            if step != Some(1) {
                self.stream.note_gap();
            }
            match newest.insert(message) {
                Ok(ImageMessage::Compressed(image)) if codec_of(&image.format).is_some() => break,
                Ok(_) => {}
                Err(_) => break,
            }
        }
        newest
    }

    /// Compares an image's stamp with the ROS clock, and says when the verdict changes.
    fn judge_age(&mut self, stamp: Stamp) -> Option<LimitedBy> {
        let (age_s, topic) = (self.graph.now().seconds_since(stamp), &self.stream.topic);
        let cause = if age_s > 0.0 { LimitedBy::Lag } else { LimitedBy::Clock };
        let untimely = (age_s.abs() > self.graph.settings.oldest_image_s).then_some(cause);
        if std::mem::replace(&mut self.untimely, untimely) != untimely && untimely.is_some() {
            let how = if age_s > 0.0 { "old" } else { "ahead of the clock" };
            warn!(
                "images on {topic} are {:.1} s {how}, and give no metres; mend the lag, synchronise the clocks, check \
                 use_sim_time, or raise ros2.oldest_image_s",
                age_s.abs()
            );
        }
        untimely
    }

    fn look_for_trouble(&mut self) {
        if self.checked.0.elapsed() < CHECK_PERIOD {
            return;
        }
        let (topic, published) = (&self.stream.topic, self.inboxes.link.published_topics());
        let (subject, complaint) = match self.inboxes.drops.complaint() {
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
        if !Arc::ptr_eq(&self.graph.link()?, &self.inboxes.link) {
            self.inboxes = Inboxes::open(&self.graph, &self.stream.topic)?;
        }
        if self.inboxes.images.is_none() {
            self.inboxes.subscribe(&self.stream.topic)?;
        }
        let Some(message) = self.take_newest() else {
            // An interrupted wait is only a short one.
            let _ = self.inboxes.poll.poll(&mut Events::with_capacity(1), Some(POLL_PERIOD));
            return Ok(Reading::Nothing);
        };
        let came_at = Instant::now();
        let infos = self.inboxes.infos.iter().flat_map(|infos| std::iter::from_fn(|| infos.take().transpose()));
        if let Some((info, _)) = infos.flatten().last() {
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
        let (origin, count) = (&mut capture.origin, self.count - self.stream.frames_held());
        (origin.number, origin.skipped, origin.captured_at) =
            (count - 1, count.saturating_sub(self.frames), Some(came_at));
        origin.telemetry.untimely = self.judge_age(capture.picture.stamp);
        Ok(Reading::Frame)
    }
}
