//! USB cameras. nokhwa finds them and sets the modes that it knows; one of two grabs takes the frames.

mod controls;
mod device;
mod grab;
mod modes;
mod unpack;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tracing::info;

pub use device::{CameraListing, list_cameras};
pub use modes::Mode;
pub use unpack::{BufferLayout, BufferUnpacker};

use super::live::LiveCount;
use super::{CameraSettings, Capture, Reading, Source, SourceInfo, SourceSettings, StampSource};
use crate::{Error, Result};
use grab::{BUFFERS, Buffer, Grab};

/// Automatic exposure and white balance get this long before they are locked.
const SETTLING: Duration = Duration::from_secs(1);
/// A camera that has given nothing usable for this long is reopened.
const STALL: Duration = Duration::from_secs(2);

/// A V4L2 camera. After a failure, the next read opens it again.
pub struct Camera {
    /// As the user gave it.
    name: PathBuf,
    /// Finds the same camera after it returns under another number.
    stable_path: PathBuf,
    wanted: SourceSettings,
    settings: CameraSettings,
    mode: Option<Mode>,
    connection: Option<Connection>,
    unpacker: BufferUnpacker,
    count: LiveCount,
}

struct Connection {
    grab: Box<dyn Grab>,
    lock_at: Option<Instant>,
    last_frame_at: Option<Instant>,
    last_sequence: Option<u32>,
    passed_over: u32,
}

impl Camera {
    /// Opens a device by its path, in the best mode that fits `wanted`.
    pub fn open(path: &Path, wanted: &SourceSettings, settings: &CameraSettings) -> Result<Self> {
        let mut camera = Self {
            name: path.into(),
            stable_path: device::stable_paths(path)
                .into_iter()
                .next()
                .filter(|_| !path.is_symlink())
                .unwrap_or(path.into()),
            wanted: wanted.clone(),
            settings: settings.clone(),
            mode: None,
            connection: None,
            unpacker: BufferUnpacker::default(),
            count: LiveCount::default(),
        };
        camera.connection = Some(camera.connect()?);
        Ok(camera)
    }

    fn connect(&mut self) -> Result<Connection> {
        let failed = |cause: &dyn std::fmt::Display| Error::input(&self.name, device::explain(cause));
        let device = device::open(&self.stable_path).map_err(|cause| failed(&cause))?;
        let mode = device::choose_mode((&self.name, &self.stable_path), &device, &self.wanted, self.settings.grab)?;
        controls::release(&self.stable_path, &self.settings);
        let grab = grab::start(self.settings.grab, &self.stable_path, &device, mode).map_err(|cause| failed(&cause))?;
        if self.mode.replace(mode) != Some(mode) {
            info!("{}: {mode}", self.name.display());
        }
        let lock_at = Some(Instant::now() + SETTLING);
        Ok(Connection { grab, lock_at, last_frame_at: None, last_sequence: None, passed_over: 0 })
    }
}

impl Source for Camera {
    fn info(&self) -> SourceInfo {
        let fps = self.mode.map_or(self.wanted.fps(), |mode| mode.fps());
        SourceInfo { live: true, period: Duration::from_secs_f64(1.0 / fps), frames: None }
    }

    fn allow_shrinking(&mut self, is_allowed: bool) {
        self.unpacker.allow_shrinking(is_allowed);
    }

    fn read(&mut self, capture: &mut Capture) -> Result<Reading> {
        let mut open = self.connection.take().map_or_else(|| self.connect(), Ok)?;
        let too_old = self.info().patience();
        let grabbed = open.grab.next().map_err(|cause| Error::input(&self.name, device::explain(&cause)))?;
        let now = Instant::now();
        let mut reading = Reading::Nothing;
        if let Some(Buffer { bytes, layout, age, sequence, is_corrupt, is_superseded }) = grabbed {
            if let Some((last, this)) = std::mem::replace(&mut open.last_sequence, sequence).zip(sequence) {
                self.count.skip(this.saturating_sub(last).saturating_sub(1).into());
            }
            // The driver's queue is first in, first out, and after a pause all that it holds is old.
            let is_old = is_superseded || age.is_some_and(|age| age > too_old);
            open.passed_over = if is_old && open.passed_over < BUFFERS { open.passed_over + 1 } else { 0 };
            reading = if open.passed_over > 0 {
                self.count.skip(1)
            } else if is_corrupt {
                Reading::Damage("the camera's driver marks a frame as corrupt".into())
            } else {
                self.unpacker.unpack(bytes, layout, now, &mut capture.picture)
            };
            if reading == Reading::Frame {
                let source = if age.is_some() { StampSource::Driver } else { StampSource::Arrival };
                self.count.mark(capture, now - age.unwrap_or_default(), source);
            }
            if reading == Reading::Frame || open.passed_over > 0 {
                open.last_frame_at = Some(now);
            }
        }
        if now - *open.last_frame_at.get_or_insert(now) > STALL.max(too_old) {
            return Err(Error::input(&self.name, "it sends no new picture"));
        }
        if open.lock_at.take_if(|at| *at <= now).is_some() {
            controls::lock(&self.stable_path, &self.settings);
        }
        self.connection = Some(open);
        Ok(reading)
    }
}
