//! The node's behaviour. The tests step it with channels, so none of them depends on the machine's speed.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use roadseg::frame::{Frame, GreyImage, Size};
use roadseg::geometry::Cell;
use roadseg::pipeline::{LiveSettings, Node, NodeOptions, Perception, Summary};
use roadseg::road::ModelKind;
use roadseg::settings::Settings;
use roadseg::sink::{Publication, Sink, Status};
use roadseg::source::{Capture, Demo, Reading, Source, SourceInfo};
use roadseg::{Error, Estimate, Result, RoadModel, State};

use crate::support::model;

const SIZE: Size = Size::fixed(160, 90);
const PATIENCE: Duration = Duration::from_secs(60);

type Seen = (u64, Status, GreyImage);

/// Passes on what it gets. With a channel of no capacity it stalls until the test takes each one.
struct Tap(Sender<Seen>);

impl Sink for Tap {
    /// One that never stalls misses nothing, however slow its thread is.
    fn backlog(&self) -> usize {
        self.0.capacity().map_or(64, |_| 1)
    }

    fn write(&mut self, publication: &Publication) -> Result<()> {
        let seen = (publication.origin.number, publication.status, publication.estimate.mask.clone());
        self.0.send(seen).map_err(|cause| Error::output("tap", cause))
    }
}

fn tap((sender, receiver): (Sender<Seen>, Receiver<Seen>)) -> (Box<dyn Sink>, Receiver<Seen>) {
    (Box::new(Tap(sender)), receiver)
}

/// A live camera that takes a frame whenever the test says so, and blocks in between.
struct Triggered(Demo, Receiver<()>);

impl Source for Triggered {
    fn info(&self) -> SourceInfo {
        SourceInfo { live: true, ..self.0.info() }
    }

    fn read(&mut self, capture: &mut Capture) -> Result<Reading> {
        self.1.recv().map_or(Ok(Reading::End), |()| self.0.read(capture))
    }
}

fn start_live(
    perception: impl Perception + 'static,
    sinks: Vec<Box<dyn Sink>>,
    options: NodeOptions,
) -> (Node, Sender<()>) {
    let (trigger, triggers) = bounded(0);
    (Node::start(Triggered(Demo::new(SIZE, 30.0), triggers), perception, sinks, options).unwrap(), trigger)
}

fn stale_after(patience: Duration) -> NodeOptions {
    let live = LiveSettings { stale_after_ms: Some(patience.as_millis() as u64), ..Default::default() };
    NodeOptions { live, ..Default::default() }
}

/// What comes until the sender goes. Stale notices never end, so the patience is for all of it together.
fn all<T>(receiver: &Receiver<T>) -> impl Iterator<Item = T> {
    let deadline = Instant::now() + PATIENCE;
    std::iter::from_fn(move || {
        let received = receiver.recv_deadline(deadline);
        assert!(Instant::now() < deadline, "it did not come");
        received.ok()
    })
}

fn next_fresh(seen: &Receiver<Seen>) -> Seen {
    all(seen).find(|seen| seen.1.state != State::Stale).unwrap()
}

/// A slow machine drops a frame as too old, and then another is taken. `lost` is the count of drops that says so.
fn fresh_or_retaken(seen: &Receiver<Seen>, trigger: &Sender<()>, mut lost: u64) -> Seen {
    let retake = |(_, status, _): &Seen| {
        if status.state == State::Stale && status.dropped == lost {
            trigger.send_timeout((), PATIENCE).unwrap();
            lost += 1;
        }
    };
    all(seen).inspect(retake).find(|seen| seen.1.state != State::Stale).unwrap()
}

fn ended(node: Node) -> Result<Summary> {
    node.wait(|summary| assert!(summary.elapsed < 2 * PATIENCE, "it does not end"))
}

#[test]
fn two_replays_are_identical_and_equal_a_plain_loop() {
    for kind in [ModelKind::Full, ModelKind::Stanley] {
        let (mut demo, mut plain, mut capture, mut estimate) =
            (Demo::new(SIZE, 3.0), model(kind), Capture::default(), Estimate::default());
        let mut expected = Vec::new();
        while demo.read(&mut capture).unwrap() == Reading::Frame {
            plain.segment(&capture.picture.frame(), &mut estimate).unwrap();
            expected.push(estimate.mask.clone());
        }
        assert_eq!(expected.len(), 60);
        for _ in 0..2 {
            let (sink, seen) = tap(unbounded());
            ended(Node::start(Demo::new(SIZE, 3.0), model(kind), vec![sink], NodeOptions::default()).unwrap()).unwrap();
            assert!(all(&seen).map(|seen| seen.2).eq(expected.iter().cloned()));
        }
    }
}

#[test]
fn a_stalled_sink_loses_nothing_in_replay() {
    let (sink, seen) = tap(bounded(0));
    let node =
        Node::start(Demo::new(SIZE, 2.0), model(ModelKind::Stanley), vec![sink], NodeOptions::default()).unwrap();
    std::thread::sleep(Duration::from_millis(400));
    assert!(all(&seen).map(|seen| seen.0).eq(0..40));
    let summary = ended(node).unwrap();
    assert_eq!((summary.frames, summary.dropped, summary.dropped_by_sinks, summary.stale_notices), (40, 0, 0, 0));
}

#[test]
fn a_stalled_sink_does_not_delay_the_next_mask_and_gets_the_newest_when_it_wakes() {
    let ((stalled, stalled_seen), (prompt, seen)) = (tap(bounded(0)), tap(unbounded()));
    let (node, trigger) = start_live(model(ModelKind::Stanley), vec![stalled, prompt], stale_after(PATIENCE));
    for frame in 0..50 {
        trigger.send_timeout((), PATIENCE).unwrap();
        assert_eq!(next_fresh(&seen).0, frame);
    }
    drop(trigger);
    let late: Vec<u64> = all(&stalled_seen).map(|seen| seen.0).collect();
    assert!(late.len() <= 2 && late.last() == Some(&49), "the one in its hands, then the newest: {late:?}");
    let summary = ended(node).unwrap();
    assert_eq!((summary.dropped, summary.dropped_by_sinks), (0, 50 - late.len() as u64));
}

#[test]
fn after_perception_is_held_up_the_next_mask_is_of_the_newest_frame() {
    let ((sink, seen), (gate, gated)) = (tap(unbounded()), bounded::<()>(0));
    let mut model = model(ModelKind::Stanley);
    let held_up = move |frame: &Frame, estimate: &mut Estimate| {
        // Meets the test once on entering and once on leaving, until the gate is gone.
        let _ = (gated.recv(), gated.recv());
        model.segment(frame, estimate)
    };
    let options = stale_after(Duration::from_millis(500));
    let (node, trigger) = start_live(held_up, vec![sink], options);
    trigger.send_timeout((), PATIENCE).unwrap();
    gate.send_timeout((), PATIENCE).unwrap();
    for _ in 1..=30 {
        std::thread::sleep(Duration::from_secs(1) / 30);
        trigger.send_timeout((), PATIENCE).unwrap();
    }
    drop(gate);
    assert_eq!(seen.recv_timeout(PATIENCE).unwrap().1.state, State::Stale);
    let first = fresh_or_retaken(&seen, &trigger, 31).0;
    assert!(first >= 29, "frame {first} is more than two periods behind frame 30");
    drop(trigger);
    let summary = ended(node).unwrap();
    assert_eq!(summary.frames + summary.dropped, 1 + first.max(30));
}

#[test]
fn silence_is_announced_as_stale_with_no_road_until_frames_return() {
    let ((sink, seen), options) = (tap(unbounded()), NodeOptions::default());
    let (node, trigger) = start_live(model(ModelKind::Stanley), vec![sink], options.clone());
    let mut dropped = 0;
    for masks in 0..2 {
        trigger.send_timeout((), PATIENCE).unwrap();
        let fresh = fresh_or_retaken(&seen, &trigger, dropped + 1);
        dropped = fresh.1.dropped;
        assert!(fresh.0 == masks + dropped && fresh.1.road_fraction > 0.2);
        for _ in 0..3 {
            let (_, status, mask) = seen.recv_timeout(PATIENCE).unwrap();
            assert_eq!((status.state, status.road_fraction, mask.size()), (State::Stale, 0.0, SIZE));
            assert!(mask.pixels().iter().all(|&pixel| pixel == 0) && status.stamp > fresh.1.stamp);
        }
    }
    // The source is still blocked in its read.
    options.stop.store(true, Relaxed);
    assert_eq!(ended(node).unwrap().frames, 2);
}

#[test]
fn the_first_stale_notice_blanks_the_ground_and_leaves_the_estimate_that_a_sink_kept() {
    struct Keeper(Sender<Arc<Estimate>>);
    impl Sink for Keeper {
        fn backlog(&self) -> usize {
            64
        }

        fn write(&mut self, publication: &Publication) -> Result<()> {
            self.0.send(publication.estimate.clone()).map_err(|cause| Error::output("keeper", cause))
        }
    }
    let settings = Settings::parse("calibration.field_of_view_deg = 70\nmount = { height_m = 1.5, pitch_deg = 5 }");
    let (mounted, (sender, kept)) = (settings.unwrap().mounted_model().unwrap(), unbounded());
    let options = stale_after(Duration::from_secs(1));
    let (_node, trigger) = start_live(RoadModel::new(&mounted).unwrap(), vec![Box::new(Keeper(sender))], options);
    trigger.send_timeout((), PATIENCE).unwrap();
    let fresh = all(&kept).find(|estimate| estimate.state != State::Stale).unwrap();
    let stale = kept.recv_timeout(PATIENCE).unwrap();
    let [seen, blank] = [&fresh, &stale].map(|estimate| &estimate.ground.as_ref().unwrap().cells);
    assert!(seen.contains(&Cell::Drivable) && fresh.mask.pixels().contains(&255));
    assert_eq!((stale.state, blank), (State::Stale, &vec![Cell::Unknown; seen.len()]));
}

#[test]
fn live_a_failed_sink_is_left_behind_and_in_replay_it_ends_the_run() {
    let ((failing, _), (working, seen)) = (tap(bounded(0)), tap(unbounded()));
    let (node, trigger) = start_live(model(ModelKind::Stanley), vec![failing, working], stale_after(PATIENCE));
    for frame in 0..20 {
        trigger.send_timeout((), PATIENCE).unwrap();
        assert_eq!(next_fresh(&seen).0, frame);
    }
    drop(trigger);
    assert_eq!(ended(node).unwrap().failed_sinks, 1);

    let ((failing, _), (working, _seen)) = (tap(bounded(0)), tap(unbounded()));
    let node = Node::start(
        Demo::new(SIZE, 30.0).endless(),
        model(ModelKind::Stanley),
        vec![failing, working],
        NodeOptions::default(),
    );
    assert!(matches!(ended(node.unwrap()), Err(Error::Output { .. })));
}

#[test]
fn a_panic_in_any_thread_ends_the_run_with_an_error() {
    struct Panicking;
    impl Sink for Panicking {
        fn write(&mut self, _: &Publication) -> Result<()> {
            panic!("in a sink")
        }
    }
    impl Source for Panicking {
        fn info(&self) -> SourceInfo {
            Demo::new(SIZE, 30.0).info()
        }

        fn read(&mut self, _: &mut Capture) -> Result<Reading> {
            panic!("in a source")
        }
    }
    let (demo, stanley) = (|| Demo::new(SIZE, 30.0).endless(), || model(ModelKind::Stanley));
    for (node, thread) in [
        (Node::start(Panicking, stanley(), vec![], NodeOptions::default()), "capture"),
        (
            Node::start(demo(), |_: &Frame, _: &mut Estimate| panic!("in a model"), vec![], NodeOptions::default()),
            "perception",
        ),
        (Node::start(demo(), stanley(), vec![Box::new(Panicking)], NodeOptions::default()), "sink"),
    ] {
        assert!(matches!(ended(node.unwrap()), Err(Error::Thread(name, _)) if name == thread));
    }
}

/// Completes its output only when the test lets it, as an overlay does only after moving its index to the front.
struct SlowToFinish {
    may_finish: Receiver<()>,
    finished: Sender<()>,
}

impl Sink for SlowToFinish {
    fn write(&mut self, _: &Publication) -> Result<()> {
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.may_finish.recv().map_err(|cause| Error::output("slow", cause))?;
        self.finished.send(()).map_err(|cause| Error::output("slow", cause))
    }
}

/// Stops a replay to `others` and a sink that takes longer than the grace of ten seconds to finish. Says if it did.
fn stop_with_a_slow_finish(mut others: Vec<Box<dyn Sink>>) -> (Result<Summary>, bool) {
    let ((release, may_finish), (finished, has_finished)) = (unbounded(), unbounded());
    others.push(Box::new(SlowToFinish { may_finish, finished }));
    let (options, mut stopped_at) = (NodeOptions::default(), None);
    let node = Node::start(Demo::new(SIZE, 30.0).endless(), model(ModelKind::Stanley), others, options.clone());
    let outcome = node.unwrap().wait(|summary| {
        assert!(summary.elapsed < 2 * PATIENCE, "it does not end");
        options.stop.store(summary.frames >= 2, Relaxed);
        if summary.was_stopped && stopped_at.get_or_insert_with(Instant::now).elapsed() > Duration::from_secs(12) {
            let _ = release.send(());
        }
    });
    (outcome, has_finished.try_recv().is_ok())
}

#[test]
fn a_stop_waits_for_an_output_that_is_being_completed() {
    let (outcome, has_finished) = stop_with_a_slow_finish(vec![]);
    assert!(outcome.unwrap().was_stopped && has_finished);
}

#[test]
fn a_stuck_output_is_given_up_only_once_the_others_are_complete() {
    let (stuck, _unread) = tap(bounded(0));
    let (outcome, has_finished) = stop_with_a_slow_finish(vec![stuck]);
    assert!(matches!(outcome, Err(Error::Thread(name, _)) if name == "sink") && has_finished);
}
