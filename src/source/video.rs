//! Any video that libav reads.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ffmpeg_next::codec::Context;
use ffmpeg_next::format::{self, context::Input};
use ffmpeg_next::{Error as AvError, Packet, packet};

use super::decoder::{DecodeMode, Decoder, orientation_of, size_limit};
use super::lookahead::{Lookahead, is_shown};
use super::{Capture, FrameClock, Goal, Reading, Source, SourceInfo, StampSource, Telemetry, track};
use crate::frame::{Orientation, PixelAspect, Size, Stamp};
use crate::image_file::refuse_heic;
use crate::libav::{self, Circumstances, FrameMetadata};
use crate::{Error, Result};

/// After this many unreadable packets in a row, the rest of the file is given up.
const MOST_READ_FAILURES: u32 = 100;
/// A skip goes on to the next key frame, which can be seconds away, so a shorter lag is the lesser evil.
const LEAST_SKIP: Duration = Duration::from_millis(500);

/// No codec shows a frame more than this many places from where it is stored.
const MOST_REORDERING: u64 = 16;
/// A recording keeps stamps that are finer than its container's times.
const TIME_SLACK_S: f64 = 0.002;

/// How to read a video.
#[derive(Clone, Copy, Debug)]
pub struct VideoOptions {
    /// The rate of one that has no times of its own.
    pub fps: f64,
    /// Which video track, from 0. With none it is the first, and any others are named in the log.
    pub track: Option<usize>,
}

impl From<f64> for VideoOptions {
    /// From the rate alone.
    fn from(fps: f64) -> Self {
        Self { fps, track: None }
    }
}

/// A video file. Damage is reported and passed over, and every frame that decodes is kept.
pub struct Video {
    name: PathBuf,
    input: Input,
    lookahead: Lookahead,
    /// The frames that have gone into the decoder, and not yet come out.
    in_decoder: u64,
    options: VideoOptions,
    stream: usize,
    decoder: Decoder,
    orientation: Orientation,
    pixel_aspect: Option<PixelAspect>,
    /// Seconds per tick of the stream's stamps; `None` for a bare stream, whose stamps libav would invent.
    tick_s: Option<f64>,
    clock: FrameClock,
    frames: Option<u64>,
    first_tick: Option<i64>,
    last_stamp: Stamp,
    declared_s: Option<f64>,
    /// The latest time that any stream has reached, to compare with that duration.
    reached_s: f64,
    read_failures: u32,
    ended: bool,
    pending_damage: Option<String>,
    /// A recording's notes on frames that are still in the decoder, by their ticks.
    metadata: VecDeque<(Option<i64>, FrameMetadata)>,
    live: bool,
    packet_read_at: Instant,
    last_wait: Duration,
    /// Live, the frames that were caught in the parser and the decoder when the sender paused.
    outdated: u32,
    /// The frames given so far, which a fresh start passes over.
    given: u64,
}

impl Video {
    /// Opens a file, with [`VideoOptions`] or just their rate.
    pub fn open(path: &Path, options: impl Into<VideoOptions>) -> Result<Self> {
        Self::open_with(path, options.into(), if path.is_file() { DecodeMode::Threads } else { DecodeMode::Careful })
    }

    /// The same on one thread, which leaves the other cores free.
    pub fn open_unhurried(path: &Path, options: impl Into<VideoOptions>) -> Result<Self> {
        Self::open_with(path, options.into(), DecodeMode::Careful)
    }

    fn open_with(path: &Path, options: VideoOptions, mode: DecodeMode) -> Result<Self> {
        libav::start();
        let length = path.metadata().map_err(|cause| Error::input(path, cause))?;
        if length.is_file() && length.len() == 0 {
            return Err(Error::input(path, "the file is empty"));
        }
        refuse_heic(path)?;
        let name = path.to_str().ok_or_else(|| Error::input(path, "its name is not UTF-8; rename it"))?;
        let mut limits = size_limit();
        // A playlist may name other files, but nothing on the network.
        limits.set("protocol_whitelist", "file");
        let input = format::input_with_dictionary(&format!("file:{name}"), limits).map_err(|cause| match cause {
            AvError::Other { errno: libc::EACCES } => Error::input(path, cause),
            _ => Error::input(path, format!("it is not a video, or is cut off before its index ({cause})")),
        })?;
        Self::from_input(path, input, options, mode)
    }

    pub(super) fn from_input(name: &Path, input: Input, options: VideoOptions, mode: DecodeMode) -> Result<Self> {
        let stream = track::choose(name, &input, options.track)?;
        let [width, height] = track::declared_sides(&stream);
        if width > 0 {
            Size::new(width, height).map_err(|cause| Error::input(name, cause))?;
        }
        // SAFETY: the pointer is to the live context that `input` owns, whose format is static.
        let (parameters, flags) = (stream.parameters(), unsafe { (*(*input.as_ptr()).iformat).flags });
        let decoder =
            Context::from_parameters(parameters.clone()).and_then(|context| Decoder::open(context, mode)).map_err(
                |cause| Error::input(name, format!("its {} video does not decode: {cause}", parameters.id().name())),
            )?;

        let is_bare = flags & ffmpeg_next::ffi::AVFMT_NOTIMESTAMPS != 0 || input.format().name().ends_with("_pipe");
        let rates = [stream.avg_frame_rate(), stream.rate()].map(f64::from);
        let own_rate = rates.into_iter().find(|rate| !is_bare && (0.01..=1000.0).contains(rate));
        let display = stream.side_data().find(|data| data.kind() == packet::side_data::Type::DisplayMatrix);
        let declared_s = track::declared_duration_s(&input, &stream).filter(|_| !is_bare);
        // The count includes the frames that an edit list hides.
        let shown = declared_s.zip(own_rate).map_or(u64::MAX, |(seconds, fps)| (seconds * fps).round() as u64);
        Ok(Self {
            name: name.into(),
            lookahead: Lookahead::default(),
            in_decoder: 0,
            options,
            stream: stream.index(),
            decoder,
            orientation: display.and_then(|data| orientation_of(data.data())).unwrap_or_default(),
            pixel_aspect: track::declared_pixel_aspect(&stream),
            tick_s: (!is_bare).then(|| stream.time_base().into()),
            clock: FrameClock::new(own_rate.unwrap_or(options.fps)),
            frames: u64::try_from(stream.frames()).ok().map(|frames| frames.min(shown)).filter(|&frames| frames > 0),
            first_tick: None,
            last_stamp: Stamp::default(),
            declared_s,
            reached_s: 0.0,
            read_failures: 0,
            ended: false,
            pending_damage: None,
            metadata: VecDeque::new(),
            live: mode == DecodeMode::Live,
            given: 0,
            packet_read_at: Instant::now(),
            last_wait: Duration::MAX,
            outdated: 0,
            input,
        })
    }

    /// When the packet that completed the last frame came.
    pub(super) fn packet_read_at(&self) -> Instant {
        self.packet_read_at
    }

    fn note_arrival(&mut self) {
        let wait = std::mem::replace(&mut self.packet_read_at, Instant::now()).elapsed();
        let usual = std::mem::replace(&mut self.last_wait, wait);
        if self.live && wait > self.info().patience().max(usual.saturating_mul(3)) {
            self.outdated = 1 + self.decoder.frames_held();
        }
    }

    fn damage(&self, cause: impl std::fmt::Display) -> String {
        format!("{} is damaged near frame {}: {cause}", self.name.display(), self.clock.next)
    }

    /// Gives the decoder its next packet if that `is_wanted`, or the end of the stream.
    fn feed(&mut self, is_wanted: impl FnOnce(&Packet) -> bool) -> Result<(), String> {
        let packet = match self.lookahead.next(&mut self.input) {
            Ok(packet) => packet,
            Err(cause)
                if cause != AvError::Eof
                    && (!self.live || cause == AvError::InvalidData)
                    && self.read_failures < MOST_READ_FAILURES =>
            {
                self.read_failures += 1;
                return Err(cause.to_string());
            }
            Err(_) => {
                self.ended = true;
                // Live, what the decoder still holds is old.
                if self.live {
                    return Ok(());
                }
                self.decoder.send(None).map_err(|cause| cause.to_string())?;
                return self.check_complete();
            }
        };
        self.read_failures = 0;
        if let (Some(stream), Some(tick)) = (self.input.stream(packet.stream()), packet.pts().or(packet.dts())) {
            let end_s = tick.saturating_add(packet.duration()) as f64 * f64::from(stream.time_base());
            self.reached_s = self.reached_s.max(end_s);
        }
        // An empty packet would tell the decoder that the stream has ended.
        if packet.stream() != self.stream || packet.size() == 0 || !is_wanted(&packet) {
            return Ok(());
        }
        self.note_arrival();
        self.in_decoder += u64::from(is_shown(&packet, self.stream));
        self.metadata.extend(FrameMetadata::of(&packet).map(|metadata| (packet.pts(), metadata)));
        self.decoder.send(Some(&packet)).map_err(|cause| cause.to_string())?;
        // A transport stream also flags the joint between two whole recordings; real loss shows in the picture.
        if packet.is_corrupt() && self.input.format().name() != "mpegts" {
            Err("a packet is incomplete".into())
        } else {
            Ok(())
        }
    }

    /// A file that is cut between packets reads without error, but ends before the duration that it declares.
    fn check_complete(&self) -> Result<(), String> {
        let slack_s = 0.1 + 2.0 / self.clock.fps;
        match self.declared_s {
            Some(declared_s) if self.reached_s + slack_s < declared_s => {
                Err(format!("it is cut short, at {:.1} of {declared_s:.1} seconds", self.reached_s))
            }
            _ => Ok(()),
        }
    }

    fn deliver(&mut self, tick: Option<i64>, capture: &mut Capture) -> Result<Reading> {
        self.decoder.copy_to(&mut capture.picture).map_err(|cause| Error::input(&self.name, cause))?;
        capture.picture.orientation = self.orientation;
        capture.picture.pixel_aspect = self.pixel_aspect.unwrap_or(capture.picture.pixel_aspect);
        let reading = self.clock.mark(capture);
        if let Some(tick_s) = self.tick_s {
            let seconds = match tick {
                Some(tick) => tick.saturating_sub(*self.first_tick.get_or_insert(tick)) as f64 * tick_s,
                None if capture.origin.number == 0 => 0.0,
                None => self.last_stamp.seconds_since(Stamp(0)) + 1.0 / self.clock.fps,
            };
            self.last_stamp = Stamp::from_seconds(seconds);
            (capture.picture.stamp, capture.origin.stamp_source) = (self.last_stamp, StampSource::Stream);
        }
        capture.origin.telemetry = Telemetry::default();
        while let Some((its_tick, metadata)) = self.metadata.pop_front_if(|(its_tick, _)| *its_tick <= tick) {
            if its_tick == tick {
                (capture.picture.stamp, capture.picture.orientation) = (metadata.stamp, metadata.orientation);
                let Circumstances { forward_speed_mps, yaw_rate_dps, switches, untimely, camera } =
                    metadata.circumstances;
                capture.origin.telemetry =
                    Telemetry { forward_speed_mps, yaw_rate_dps, switches, untimely, camera, ..Telemetry::default() };
            }
        }
        Ok(reading)
    }

    fn decode(&mut self, capture: &mut Capture) -> Result<Reading> {
        if let Some(damage) = self.pending_damage.take() {
            return Ok(Reading::Damage(damage));
        }
        loop {
            let failure = match self.decoder.receive() {
                Ok(Some(frame)) => {
                    let (tick, concealed) = (frame.timestamp(), frame.is_corrupt() || frame.has_decode_errors());
                    self.in_decoder = self.in_decoder.saturating_sub(1);
                    self.pending_damage = concealed.then(|| self.damage("part of the picture is missing"));
                    if self.outdated > 0 {
                        self.outdated -= 1;
                        return Ok(Reading::Nothing);
                    }
                    return match self.pending_damage.take_if(|_| self.live) {
                        Some(damage) => Ok(Reading::Damage(damage)),
                        None => self.deliver(tick, capture),
                    };
                }
                Ok(None) if !self.ended => self.feed(|_| true).err(),
                Ok(None) | Err(AvError::Eof) if self.clock.next == 0 => {
                    let cause = format!("no frame decodes; it is damaged, or over {} pixels a side", Size::MAX_SIDE);
                    return Err(Error::input(&self.name, cause));
                }
                Ok(None) | Err(AvError::Eof) => return Ok(Reading::End),
                Err(cause) => Some(cause.to_string()),
            };
            if let Some(cause) = failure {
                return Ok(Reading::Damage(self.damage(cause)));
            }
        }
    }
}

impl Source for Video {
    fn info(&self) -> SourceInfo {
        self.clock.info(self.frames)
    }

    fn skip(&mut self, span: Duration) -> u64 {
        if span < LEAST_SKIP || self.ended {
            return 0;
        }
        let least = self.info().frames_within(span, self.clock.next);
        let (mut skipped, mut has_resumed) = (self.decoder.reset(), false);
        self.in_decoder = 0;
        while !has_resumed && !self.ended {
            let fed = self.feed(|packet| {
                has_resumed = skipped >= least && packet.is_key();
                skipped += u64::from(!has_resumed);
                has_resumed
            });
            self.pending_damage = fed.err().map(|cause| self.damage(cause)).or(self.pending_damage.take());
        }
        self.clock.next += skipped;
        self.given = self.clock.next;
        skipped
    }

    fn approach(&mut self, goal: Goal) {
        // A bare stream's packets do not say which of them are shown out of order.
        let (is_reordered, Some(first_tick)) =
            (self.decoder.frames_held() > 0, self.first_tick.or(self.tick_s.is_none().then_some(0)))
        else {
            return;
        };
        if self.ended || self.live || is_reordered && self.tick_s.is_none() {
            return;
        }
        let first = self.clock.next + self.in_decoder + if is_reordered { MOST_REORDERING } else { 0 };
        let is_before_goal = |packet: &Packet, frames: u64| match (goal, self.tick_s) {
            (Goal::Seconds(seconds), Some(tick_s)) => packet
                .pts()
                .is_some_and(|tick| tick.saturating_sub(first_tick) as f64 * tick_s < seconds - TIME_SLACK_S),
            _ => first + frames <= self.clock.number_of(goal),
        };
        let dropped = self.lookahead.drop_to_key(&mut self.input, self.stream, is_before_goal);
        if dropped > 0 {
            let leading = if is_reordered { self.lookahead.drop_leading(&mut self.input, self.stream) } else { 0 };
            self.clock.next += self.decoder.reset() + dropped + leading;
            (self.in_decoder, self.given) = (0, self.given.max(self.clock.next));
        }
    }

    /// At the first damage, a decoder with threads starts again with one, from the last key frame of what it has given.
    fn read(&mut self, capture: &mut Capture) -> Result<Reading> {
        loop {
            let reading = self.decode(capture);
            let has_failed = self.pending_damage.is_some() || !matches!(reading, Ok(Reading::Frame | Reading::End));
            if self.decoder.is_unsure(has_failed) {
                let options = VideoOptions { track: self.options.track.or(Some(0)), ..self.options };
                *self = Self { given: self.given, ..Self::open_unhurried(&self.name, options)? };
            } else if !matches!(reading, Ok(Reading::Frame)) {
                return reading;
            } else if self.clock.next > self.given {
                self.given = self.clock.next;
                return reading;
            } else if self.clock.next == 1 {
                self.approach(Goal::Frame(self.given - 1));
            }
        }
    }
}
