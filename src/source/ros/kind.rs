//! The types of message that hold a picture.

use ros2_client::Gid;
use ros2_client::dds::rustdds::mio1::{Interest, Poll, Token};

use crate::ros::definition::Message;
use crate::ros::messages::foreign::{self, FFMPEGPacket};
use crate::ros::messages::{CompressedImage, Header, Image};
use crate::ros::{Link, Queue};
use crate::{Error, Result};

pub(crate) enum ImageMessage {
    Raw(Image),
    /// A picture or a packet of video, by its format.
    Compressed(CompressedImage),
}

impl ImageMessage {
    pub fn header(&self) -> &Header {
        match self {
            Self::Raw(Image { header, .. }) | Self::Compressed(CompressedImage { header, .. }) => header,
        }
    }
}

impl From<Image> for ImageMessage {
    fn from(image: Image) -> Self {
        Self::Raw(image)
    }
}

impl From<CompressedImage> for ImageMessage {
    fn from(image: CompressedImage) -> Self {
        Self::Compressed(image)
    }
}

impl From<foreign::CompressedImage> for ImageMessage {
    fn from(foreign::CompressedImage { timestamp, frame_id, data, format }: foreign::CompressedImage) -> Self {
        CompressedImage { header: Header { stamp: timestamp, frame_id }, format, data }.into()
    }
}

impl From<foreign::CompressedVideo> for ImageMessage {
    fn from(foreign::CompressedVideo { timestamp, frame_id, data, format }: foreign::CompressedVideo) -> Self {
        foreign::CompressedImage { timestamp, frame_id, data, format }.into()
    }
}

impl From<FFMPEGPacket> for ImageMessage {
    fn from(FFMPEGPacket { header, encoding, data, .. }: FFMPEGPacket) -> Self {
        CompressedImage { header, format: encoding, data }.into()
    }
}

/// A message, or why it cannot be read, with its publisher and its place in that publisher's count.
pub(super) type Taken = (Result<ImageMessage, String>, Option<(Gid, i64)>);
pub(super) type Inbox = Box<dyn Fn() -> Option<Taken> + Send>;

#[derive(Clone, Copy)]
pub(crate) struct ImageKind {
    full_name: fn() -> String,
    pub read: fn(&[u8]) -> Result<ImageMessage, String>,
    pub(super) subscribe: fn(&Link, &str, Queue, &Poll) -> Result<Inbox>,
    /// Whether its messages may be packets of video, of which none can be spared.
    pub(super) may_be_video: bool,
}

impl ImageKind {
    fn new<M: Message + Into<ImageMessage> + Send>(may_be_video: bool) -> Self {
        Self {
            full_name: M::full_name,
            read: |cdr| M::from_cdr(cdr).map(M::into),
            subscribe: subscribe::<M>,
            may_be_video,
        }
    }

    pub fn of(type_name: &str) -> Option<Self> {
        let kinds = [
            Self::new::<Image>(false),
            Self::new::<CompressedImage>(true),
            Self::new::<foreign::CompressedImage>(false),
            Self::new::<foreign::CompressedVideo>(true),
            Self::new::<FFMPEGPacket>(true),
        ];
        kinds.into_iter().find(|kind| (kind.full_name)() == type_name)
    }
}

fn subscribe<M: Message + Into<ImageMessage> + Send>(
    link: &Link,
    topic: &str,
    queue: Queue,
    poll: &Poll,
) -> Result<Inbox> {
    let mut subscription = link.subscribe::<M>(topic, queue)?;
    poll.registry()
        .register(&mut subscription, Token(0), Interest::READABLE)
        .map_err(|cause| Error::input(topic, cause))?;
    Ok(Box::new(move || {
        Some(match subscription.take().transpose()? {
            Ok((message, info)) => (Ok(message.into()), Some((info.publisher_gid(), info.sequence_number()))),
            Err(_) => (Err(format!("it is no whole {}", M::full_name())), None),
        })
    }))
}
