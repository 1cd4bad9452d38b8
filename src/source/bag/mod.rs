//! A ROS 2 bag: MCAP or sqlite3, whole or split, plain or compressed. It is streamed, never loaded.

mod files;
mod mcap_reader;
mod playlist;
mod sqlite_reader;
mod storage;

pub use files::BagFiles;

use super::ros::{CameraStream, ImageKind};
use super::{Capture, Goal, Reading, Source, SourceInfo};
use crate::frame::Stamp;
use crate::ros::definition::Message;
use crate::ros::messages::{CameraInfo, Header, Odometry};
use crate::ros::{Speedometer, camera_info};
use crate::{Error, Result};
use playlist::Playlist;
use storage::{Channel, Record};

/// The places of the topics that are read.
const IMAGES: usize = 0;
const CAMERA_INFO: usize = 1;
/// The rate is measured on this many images before the first is played.
const PREVIEW_IMAGES: usize = 4;
/// The time from an image's stamp to its logging varies by less than this.
const LOGGING_JITTER_S: f64 = 1.0;

/// The frames of one image topic, with its `CameraInfo` and, if asked for, odometry.
pub struct Bag {
    playlist: Playlist,
    record: Record,
    kind: ImageKind,
    stream: CameraStream,
    speedometer: Option<Speedometer>,
    frames: Option<u64>,
    count: u64,
    /// Images before this number are passed over unread.
    resume_at: u64,
    /// When the first image was logged, and how long after it they are passed over too.
    first_logged_at: Option<Stamp>,
    resume_after_s: f64,
}

fn absolute(topic: &str) -> String {
    format!("/{}", topic.trim_start_matches('/'))
}

fn choose<'a>(channels: &'a [Channel], topic: Option<&str>) -> Result<(&'a Channel, ImageKind), String> {
    let images = channels.iter().filter(|channel| channel.messages != Some(0));
    let images: Vec<_> = images.filter_map(|channel| Some((channel, ImageKind::of(&channel.type_name)?))).collect();
    let names =
        images.iter().map(|(channel, _)| channel.topic.escape_debug().to_string()).collect::<Vec<_>>().join(", ");
    match (&images[..], topic) {
        ([], _) => {
            Err("holds no pictures or video in ROS 2's CDR messages; convert any of ROS 1 or in Protobuf first".into())
        }
        ([only], None) => Ok(*only),
        (_, None) => Err(format!("has several image topics; choose one with --topic: {names}")),
        (_, Some(topic)) => (images.iter().copied().find(|(channel, _)| absolute(&channel.topic) == absolute(topic)))
            .ok_or_else(|| format!("has no images on {topic}; choose one with --topic: {names}")),
    }
}

impl Bag {
    /// With no `topic`, the bag must have just one with images. With no `fps`, the rate is measured.
    pub fn open(files: BagFiles, topic: Option<&str>, odometry_topic: Option<&str>, fps: Option<f64>) -> Result<Self> {
        let mut playlist = Playlist::new(files);
        let channels = playlist.channels()?;
        let refuse = |why: String| Error::Usage(format!("the bag {} {why}", playlist.files.name.display()));
        let (images, kind) = choose(&channels, topic).map_err(refuse)?;
        let find = |topic: &str, type_name: String| {
            let is_it =
                |channel: &&Channel| absolute(&channel.topic) == absolute(topic) && channel.type_name == type_name;
            channels
                .iter()
                .find(is_it)
                .filter(|channel| channel.messages != Some(0))
                .map(|channel| channel.topic.clone())
        };
        let info_topic = find(&camera_info::topic_for(&images.topic), CameraInfo::full_name());
        let mut topics = vec![images.topic.clone(), info_topic.clone().unwrap_or_default()];
        if let Some(topic) = odometry_topic {
            let found = find(topic, Odometry::full_name());
            topics
                .push(found.ok_or_else(|| refuse(format!("has no odometry on {topic}; change ros2.odometry_topic")))?);
        }
        let mut bag = Self {
            playlist,
            record: Record::default(),
            kind,
            stream: CameraStream::new(images.topic.clone(), fps),
            speedometer: odometry_topic.map(|_| Speedometer::default()),
            frames: images.messages,
            count: 0,
            resume_at: 0,
            first_logged_at: None,
            resume_after_s: f64::MIN,
        };
        // The first CameraInfo may follow the first image.
        if let Some(topic) = info_topic {
            bag.preview(topic, 1, |stream, record| {
                CameraInfo::from_cdr(&record.bytes).iter().for_each(|info| stream.describe_camera(info))
            });
        }
        bag.preview(images.topic.clone(), PREVIEW_IMAGES, |stream, record| {
            stream.record_arrival(record.logged_at);
            Header::from_cdr(&record.bytes).iter().for_each(|header| stream.note_stamp(header));
        });
        bag.playlist.rewind(&topics);
        Ok(bag)
    }

    /// Damage is passed over here, and reported when the bag is played.
    fn preview(&mut self, topic: String, mut count: usize, see: fn(&mut CameraStream, &Record)) {
        self.playlist.rewind(&[topic]);
        while count > 0 {
            match self.playlist.next(&mut self.record) {
                Ok(true) => (count, ()) = (count - 1, see(&mut self.stream, &self.record)),
                Ok(false) => break,
                Err(_) => {}
            }
        }
    }

    fn complete(&self, reading: Reading, capture: &mut Capture) -> Reading {
        capture.origin.number = self.count.saturating_sub(1 + self.stream.frames_held());
        capture
            .origin
            .telemetry
            .set_twist(self.speedometer.as_ref().map(|meter| meter.twist_at(self.record.logged_at)));
        reading
    }

    /// Whether the bag describes its camera.
    pub fn has_camera(&self) -> bool {
        self.stream.camera.is_some()
    }
}

impl Source for Bag {
    fn info(&self) -> SourceInfo {
        SourceInfo { live: false, period: self.stream.period(), frames: self.frames }
    }

    fn skip(&mut self, span: std::time::Duration) -> u64 {
        self.resume_at = self.count + self.info().frames_within(span, self.count);
        self.resume_at - self.count
    }

    /// Video is decoded all the way, as a message does not say whether it holds a key frame.
    fn approach(&mut self, goal: Goal) {
        match goal {
            _ if self.stream.is_video() => {}
            Goal::Frame(number) => self.resume_at = number,
            Goal::Seconds(seconds) => self.resume_after_s = seconds - LOGGING_JITTER_S,
        }
    }

    fn read(&mut self, capture: &mut Capture) -> Result<Reading> {
        match self.playlist.next(&mut self.record) {
            Ok(true) => {}
            Ok(false) => {
                let reading = self.stream.drain(self.record.logged_at, capture);
                return Ok(self.complete(reading, capture));
            }
            Err(damage) => {
                self.stream.note_gap();
                return Ok(Reading::Damage(damage.to_string()));
            }
        }
        let Record { topic, logged_at, bytes } = &self.record;
        let aside = match (*topic, &mut self.speedometer) {
            (IMAGES, _)
                if self.count < self.resume_at
                    || logged_at.seconds_since(*self.first_logged_at.get_or_insert(*logged_at))
                        < self.resume_after_s =>
            {
                self.count += 1;
                self.stream.note_gap();
                Ok(())
            }
            (IMAGES, _) => {
                self.count += 1;
                let reading = self.stream.fill((self.kind.read)(bytes), *logged_at, capture);
                return Ok(self.complete(reading, capture));
            }
            (CAMERA_INFO, _) | (_, None) => CameraInfo::from_cdr(bytes).map(|info| self.stream.describe_camera(&info)),
            (_, Some(speedometer)) => {
                Odometry::from_cdr(bytes).map(|odometry| speedometer.record(&odometry, *logged_at))
            }
        };
        Ok(aside.map_or_else(|cause| Reading::Damage(format!("a message is dropped: {cause}")), |()| Reading::Nothing))
    }
}
