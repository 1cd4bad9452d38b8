//! The hand-over between two threads: full buffers go down a bounded channel, and empty ones return in a ring.
//!
//! A handover owns two buffers more than its channel holds. So once a send has gone through, the receiver has at most
//! one and the channel the rest but one: the sender never waits for an empty buffer, and nothing is allocated.

use std::ops::Range;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, TrySendError, bounded};
use ringbuf::traits::{Consumer, Observer, Producer, Split};
use ringbuf::{HeapCons, HeapProd, HeapRb};

/// The other end has gone.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Closed;

pub(super) struct Inlet<T> {
    full: Sender<Box<T>>,
    /// With this, the newest wins: the sender takes back the oldest buffer rather than wait.
    take_back: Option<Receiver<Box<T>>>,
    empty: HeapCons<Box<T>>,
    filling: Option<Box<T>>,
    /// Buffers that were taken back unread.
    pub dropped: u64,
}

pub(super) struct Outlet<T> {
    full: Receiver<Box<T>>,
    empty: HeapProd<Box<T>>,
    reading: Option<Box<T>>,
}

pub(super) fn handover<T: Default>(depth: usize, newest_wins: bool) -> (Inlet<T>, Outlet<T>) {
    let (sender, receiver) = bounded(depth);
    let (mut returns, empty) = HeapRb::new(depth + 2).split();
    returns.push_iter(std::iter::repeat_with(Box::default).take(depth + 2));
    let take_back = newest_wins.then(|| receiver.clone());
    (
        Inlet { full: sender, take_back, empty, filling: None, dropped: 0 },
        Outlet { full: receiver, empty: returns, reading: None },
    )
}

impl<T> Inlet<T> {
    /// How many buffers the handover owns.
    pub fn buffers(&self) -> usize {
        self.empty.capacity().get()
    }

    /// The buffer that the next send hands over. It holds whatever it held last.
    pub fn slot(&mut self) -> &mut T {
        self.filling.get_or_insert_with(|| self.empty.try_pop().expect("one buffer is always free"))
    }

    pub fn send(&mut self) -> Result<(), Closed> {
        let mut buffer = self.filling.take().expect("the slot was filled");
        let Some(take_back) = &self.take_back else {
            return self.full.send(buffer).map_err(|_| Closed);
        };
        while self.empty.write_is_held() {
            match self.full.try_send(buffer) {
                Ok(()) => return Ok(()),
                Err(TrySendError::Full(unsent) | TrySendError::Disconnected(unsent)) => buffer = unsent,
            }
            if let Ok(oldest) = take_back.try_recv() {
                self.filling = Some(oldest);
                self.dropped += 1;
                // There is room now, and only this thread fills it.
                return self.full.send(buffer).map_err(|_| Closed);
            }
        }
        Err(Closed)
    }
}

impl<T> Outlet<T> {
    /// Whether the sender has gone. What it sent can still be received.
    pub fn is_closed(&self) -> bool {
        !self.empty.read_is_held()
    }

    fn return_last(&mut self) {
        if let Some(read) = self.reading.take() {
            assert!(self.empty.try_push(read).is_ok(), "the ring has room for every buffer");
        }
    }

    /// Passes over all that wait but the newest, and returns how many those were.
    pub fn skip_to_newest(&mut self) -> u64 {
        let mut skipped = 0;
        while self.full.len() > 1 {
            self.return_last();
            self.reading = self.full.try_recv().ok();
            skipped += u64::from(self.reading.is_some());
        }
        skipped
    }

    /// Returns the last buffer and waits for the next; `None` if `patience` runs out first.
    pub fn receive(&mut self, patience: Duration) -> Result<Option<&mut T>, Closed> {
        self.receive_due(None, patience)
    }

    /// The same, staying awake through `window` if that ends within `patience`.
    pub fn receive_due(
        &mut self,
        window: Option<Range<Instant>>,
        patience: Duration,
    ) -> Result<Option<&mut T>, Closed> {
        self.return_last();
        let started = Instant::now();
        let early =
            window.filter(|window| window.end < started + patience.min(Duration::from_secs(1))).and_then(|window| {
                let mut received = self.full.recv_deadline(window.start).ok();
                while received.is_none() && Instant::now() < window.end {
                    std::thread::yield_now();
                    received = self.full.try_recv().ok();
                }
                received
            });
        match early.map_or_else(|| self.full.recv_timeout(patience.saturating_sub(started.elapsed())), Ok) {
            Ok(buffer) => Ok(Some(self.reading.insert(buffer))),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(Closed),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn send(inlet: &mut Inlet<u32>, value: u32) -> Result<(), Closed> {
        *inlet.slot() = value;
        inlet.send()
    }

    #[test]
    fn the_newest_wins_and_each_drop_is_counted() {
        let (mut inlet, mut outlet) = handover(1, true);
        (1..=5).for_each(|value| send(&mut inlet, value).unwrap());
        assert_eq!(outlet.receive(Duration::ZERO), Ok(Some(&mut 5)));
        assert_eq!(inlet.dropped, 4);
        drop(outlet);
        assert_eq!(send(&mut inlet, 6), Err(Closed));
    }

    #[test]
    fn a_backlog_is_received_in_order_unless_it_is_skipped() {
        let (mut inlet, mut outlet) = handover(3, true);
        (1..=4).for_each(|value| send(&mut inlet, value).unwrap());
        assert_eq!(outlet.receive(Duration::ZERO), Ok(Some(&mut 2)));
        send(&mut inlet, 5).unwrap();
        assert_eq!((outlet.skip_to_newest(), inlet.dropped), (2, 1));
        assert_eq!(outlet.receive(Duration::ZERO), Ok(Some(&mut 5)));
    }

    #[test]
    fn under_contention_every_value_arrives_in_order_or_is_counted() {
        for newest_wins in [false, true] {
            let (mut inlet, mut outlet) = handover(1, newest_wins);
            let sender = std::thread::spawn(move || {
                (0..50_000).for_each(|value| send(&mut inlet, value).unwrap());
                inlet.dropped
            });
            let mut received = Vec::new();
            while let Ok(value) = outlet.receive(Duration::MAX) {
                received.extend(value.copied());
            }
            let dropped = sender.join().unwrap();
            assert!(received.is_sorted_by(|a, b| a < b) && (newest_wins || dropped == 0));
            assert_eq!(received.len() as u64 + dropped, 50_000);
        }
    }
}
