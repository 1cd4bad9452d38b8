//! A recording that is played as if live, on a computer that is held up.

use std::time::{Duration, Instant};

use roadseg::Result;
use roadseg::frame::Size;
use roadseg::pipeline::{Node, NodeOptions};
use roadseg::road::ModelKind;
use roadseg::source::{Capture, Demo, Paced, Reading, Source, SourceInfo};

use crate::support::model;

/// A recording in which each frame, by its number, takes this long to read.
struct Slow(Demo, fn(u64) -> Duration);

impl Source for Slow {
    fn info(&self) -> SourceInfo {
        self.0.info()
    }

    fn read(&mut self, capture: &mut Capture) -> Result<Reading> {
        let reading = self.0.read(capture);
        std::thread::sleep(self.1(capture.origin.number));
        reading
    }
}

fn paced(fps: f64, delay: fn(u64) -> Duration) -> Paced<Slow> {
    Paced::new(Slow(Demo::new(Size::fixed(32, 32), fps), delay))
}

fn held_up_once() -> Paced<Slow> {
    paced(2.0, |frame| Duration::from_secs(if frame == 1 { 4 } else { 0 }))
}

#[test]
fn after_a_delay_the_frames_that_are_over_are_skipped_and_counted() {
    let (mut source, mut capture) = (held_up_once(), Capture::default());
    assert_eq!(source.read(&mut capture).unwrap(), Reading::Frame);
    while source.read(&mut capture).unwrap() == Reading::Nothing {}
    // Frame 9 is due, and three periods are allowed.
    assert!(capture.origin.number >= 6, "{}", capture.origin.number);
    assert_eq!(capture.origin.skipped, capture.origin.number - 1);
}

#[test]
fn frames_that_are_skipped_at_the_end_count_as_dropped() {
    let node = Node::start(held_up_once().up_to(Some(4)), model(ModelKind::Stanley), vec![], NodeOptions::default());
    let summary = node.unwrap().wait(|summary| assert!(summary.elapsed.as_secs() < 60)).unwrap();
    assert!(summary.frames <= 1 && summary.frames + summary.dropped == 4, "{summary:?}");
}

#[test]
fn a_recording_that_is_too_slow_to_catch_up_still_plays_at_most_a_second_behind() {
    let (mut source, mut capture, mut played) = (paced(1000.0, |_| Duration::from_millis(50)), Capture::default(), 0);
    for _ in 0..40 {
        let asked_at = Instant::now();
        if source.read(&mut capture).unwrap() == Reading::Frame {
            assert!(asked_at.duration_since(capture.origin.captured_at.unwrap()) <= Duration::from_secs(1));
            played += 1;
        }
    }
    assert!(played >= 20, "{played}");
}
