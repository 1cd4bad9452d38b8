//! Reads a video's packets ahead of its decoder, to find the last key frame before a goal.
//!
//! Seeking by time would lose the count of frames. Packets are read hundreds of times as fast as they decode.

use std::collections::VecDeque;

use ffmpeg_next::format::context::Input;
use ffmpeg_next::{Error as AvError, Packet, ffi};

/// With no key frame in this much, the rest is decoded.
const MOST_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(super) struct Lookahead {
    /// Of every stream, in order. An error ends the looking.
    waiting: VecDeque<Result<Packet, AvError>>,
}

fn read(input: &mut Input) -> Result<Packet, AvError> {
    let mut packet = Packet::empty();
    packet.read(input).map(|()| packet)
}

/// Whether it gives a frame. An edit list hides some.
pub(super) fn is_shown(packet: &Packet, stream: usize) -> bool {
    // SAFETY: the pointer is to the live packet.
    let flags = unsafe { (*ffmpeg_next::packet::Ref::as_ptr(packet)).flags };
    packet.stream() == stream && packet.size() > 0 && flags & ffi::AV_PKT_FLAG_DISCARD == 0
}

impl Lookahead {
    pub fn next(&mut self, input: &mut Input) -> Result<Packet, AvError> {
        self.waiting.pop_front().unwrap_or_else(|| read(input))
    }

    /// Drops all before the last key frame that `is_before_goal`, and returns how many frames that was.
    /// That gets each packet, and the number of frames that come before it from here.
    pub fn drop_to_key(
        &mut self,
        input: &mut Input,
        stream: usize,
        is_before_goal: impl Fn(&Packet, u64) -> bool,
    ) -> u64 {
        let (mut place, mut frames, mut dropped, mut bytes) = (0, 0, 0, 0);
        while bytes < MOST_BYTES {
            if place == self.waiting.len() {
                self.waiting.push_back(read(input));
            }
            let Ok(packet) = &self.waiting[place] else { break };
            (place, bytes) = (place + 1, bytes + packet.size());
            if !is_shown(packet, stream) {
                continue;
            }
            if !is_before_goal(packet, frames) {
                break;
            }
            if packet.is_key() {
                self.waiting.drain(..place - 1);
                (place, dropped, bytes) = (1, frames, 0);
            }
            frames += 1;
        }
        dropped
    }

    /// After a key frame may come frames that are shown before it, and rest on what was dropped. This drops them too,
    /// and returns how many they were.
    pub fn drop_leading(&mut self, input: &mut Input, stream: usize) -> u64 {
        let key_tick = self.waiting.front().and_then(|key| key.as_ref().ok()?.pts());
        let (mut place, mut dropped) = (1, 0);
        loop {
            if place == self.waiting.len() {
                self.waiting.push_back(read(input));
            }
            match &self.waiting[place] {
                Ok(packet) if packet.stream() != stream => place += 1,
                Ok(packet) if packet.pts().zip(key_tick).is_some_and(|(tick, key_tick)| tick < key_tick) => {
                    dropped += u64::from(self.waiting.remove(place).is_some());
                }
                _ => return dropped,
            }
        }
    }
}
