use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use ffmpeg_next::{Error as AvError, format};

use super::decoder::{DecodeMode, live_options};
use super::live::LiveCount;
use super::{Capture, FrameClock, Reading, Source, SourceInfo, StampSource, Video, VideoOptions};
use crate::frame::Stamp;
use crate::{Error, Result};

/// The longest wait for a connection and its first key frame.
const CONNECT_PATIENCE: Duration = Duration::from_secs(15);
/// The longest silence of a running stream.
const READ_PATIENCE: Duration = Duration::from_secs(3);
/// A frame that has fallen this far behind the stream's own pace gets no mask.
const MOST_LAG_S: f64 = 0.5;
/// The share by which the camera's clock may run slow without counting as lag.
const CLOCK_DRIFT: f64 = 0.01;

/// An address without its user, password, path and query, any of which may hold a secret.
pub(crate) fn redact_address(address: &str) -> String {
    let (scheme, rest) = address.split_once("://").unwrap_or(("", address));
    // A password may hold an unescaped @ or /, so with several readings of the address, no host is shown.
    let (authority, path) = rest.split_once(['/', '?', '#']).unwrap_or((rest, ""));
    let host = if path.contains('@') { "…" } else { authority.rsplit('@').next().unwrap_or_default() };
    format!("{scheme}://{host}")
}

/// A network camera. After a failure, the next read connects again.
pub struct Rtsp {
    address: String,
    name: String,
    options: VideoOptions,
    connection: Option<Connection>,
    count: LiveCount,
}

struct Connection {
    video: Video,
    opened_at: Instant,
    /// Milliseconds after `opened_at` at which libav gives up waiting.
    deadline_ms: Arc<AtomicU64>,
    last: Option<(Instant, Stamp)>,
    lag_s: f64,
    last_timely_at: Instant,
}

impl Rtsp {
    /// Connects, with [`VideoOptions`] or just their rate.
    pub fn open(address: &str, options: impl Into<VideoOptions>) -> Result<Self> {
        let (name, count) = (redact_address(address), LiveCount::default());
        let mut rtsp = Self { address: address.into(), name, options: options.into(), connection: None, count };
        rtsp.connection = Some(rtsp.connect()?);
        Ok(rtsp)
    }

    fn connect(&self) -> Result<Connection> {
        crate::libav::start();
        let mut options = live_options();
        // TCP loses no packet to a full socket buffer; UDP waits at most 50 ms for one that is out of order.
        for (key, value) in [("rtsp_flags", "prefer_tcp"), ("max_delay", "50000"), ("allowed_media_types", "video")] {
            options.set(key, value);
        }
        let (opened_at, deadline_ms) = (Instant::now(), Arc::new(AtomicU64::new(CONNECT_PATIENCE.as_millis() as u64)));
        let deadline = deadline_ms.clone();
        let is_overdue = move || opened_at.elapsed().as_millis() > deadline.load(Relaxed).into();
        let input =
            format::input_with_interrupt_and_dictionary(&self.address, is_overdue, options).map_err(|cause| {
                Error::input(
                    &self.name,
                    match cause {
                        AvError::HttpUnauthorized | AvError::HttpForbidden => "it refuses the user or password".into(),
                        AvError::Exit => "it does not answer; check the address and the network".into(),
                        cause => format!("{cause}; check the address, and that the camera is on"),
                    },
                )
            })?;
        let video = Video::from_input(self.name.as_ref(), input, self.options, DecodeMode::Live)?;
        Ok(Connection { video, opened_at, deadline_ms, last: None, lag_s: 0.0, last_timely_at: Instant::now() })
    }
}

impl Source for Rtsp {
    fn info(&self) -> SourceInfo {
        let info =
            self.connection.as_ref().map_or(FrameClock::new(self.options.fps).info(None), |open| open.video.info());
        SourceInfo { live: true, frames: None, ..info }
    }

    fn read(&mut self, capture: &mut Capture) -> Result<Reading> {
        let mut open = self.connection.take().map_or_else(|| self.connect(), Ok)?;
        let patience =
            if open.last.is_some() { READ_PATIENCE.max(3 * open.video.info().period) } else { CONNECT_PATIENCE };
        open.deadline_ms.store((open.opened_at.elapsed() + patience).as_millis() as u64, Relaxed);
        let reading = match open.video.read(capture)? {
            Reading::End => return Ok(Reading::End),
            Reading::Frame => {
                let (now, stamp) = (open.video.packet_read_at(), capture.picture.stamp);
                if let Some((last_at, last_stamp)) = open.last.replace((now, stamp)) {
                    let waited_s = (now - last_at).as_secs_f64() * (1.0 - CLOCK_DRIFT);
                    open.lag_s = (open.lag_s + waited_s - stamp.seconds_since(last_stamp).max(0.0)).max(0.0);
                }
                if open.lag_s <= MOST_LAG_S {
                    open.last_timely_at = now;
                    self.count.mark(capture, now - Duration::from_secs_f64(open.lag_s), StampSource::Arrival)
                } else if open.last_timely_at.elapsed() < READ_PATIENCE {
                    self.count.skip(1)
                } else {
                    return Err(Error::input(&self.name, "its frames come ever later; lower its size or rate"));
                }
            }
            Reading::Nothing => self.count.skip(1),
            damage => damage,
        };
        self.connection = Some(open);
        Ok(reading)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_form_of_a_password_survives_redaction() {
        for (address, shown) in [
            ("rtsp://admin:secret@cam:554/main", "rtsp://cam:554"),
            ("rtsp://admin:se@cret@cam/main", "rtsp://cam"),
            ("rtsp://admin:se/cret@cam/main", "rtsp://…"),
            ("rtsp://cam/user=admin&password=se@cret", "rtsp://…"),
            ("rtsp://cam?password=secret", "rtsp://cam"),
        ] {
            assert_eq!(redact_address(address), shown);
        }
    }
}
