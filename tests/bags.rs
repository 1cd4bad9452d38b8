//! A library node on a ROS 2 bag.

#[path = "properties/cdr.rs"]
mod cdr;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use cdr::{Cdr, Logged, mcap_file};
use roadseg::frame::{FrameBuffer, GreyImage, Size};
use roadseg::geometry::Motion;
use roadseg::pipeline::{Node, NodeOptions, Perception};
use roadseg::road::Swatch;
use roadseg::scene::Scene;
use roadseg::settings::Settings;
use roadseg::sink::{Publication, Recording, RecordingOptions, Sink};
use roadseg::source::{Bag, BagFiles, Capture, Reading, Source, Video};
use roadseg::{Estimate, GuidedModel, ModelSettings, Result, RoadModel};
use tempfile::NamedTempFile;

const SIZE: [usize; 2] = [320, 180];
const FRAMES: u64 = 12;
const PERIOD: Duration = Duration::from_millis(100);

/// The demo's road, with its `CameraInfo` and odometry at one speed.
fn drive(speed_mps: f64) -> NamedTempFile {
    let ([width, height], scene, mut picture) = (SIZE, Scene::demo(), FrameBuffer::default());
    let focal_px = width as f64 / 2.0 / f64::from(scene.camera.field_of_view_deg / 2.0).to_radians().tan();
    let messages = (0..FRAMES).flat_map(|number| {
        scene.render(0.4 * number as f32, Size::fixed(width, height), &mut picture, &mut GreyImage::default());
        let time_ns = (number + 1) * PERIOD.as_nanos() as u64;
        let header = || Cdr::header(time_ns);
        // A pose and its covariance, then a twist and its own.
        let odometry = header()
            .bytes(b"base_link\0")
            .reals(&[0.0; 43])
            .reals(&[speed_mps, 0.0, 0.0, 0.0, 0.0, 0.01])
            .reals(&[0.0; 36])
            .0;
        let (info, image) =
            (header().camera_info(SIZE, focal_px, 0.0), header().image(SIZE, "rgb8", 3 * width, picture.bytes()));
        [
            Logged { topic: "/odom", type_name: "nav_msgs/msg/Odometry", time_ns: time_ns - 2, bytes: odometry },
            Logged {
                topic: "/camera_info",
                type_name: "sensor_msgs/msg/CameraInfo",
                time_ns: time_ns - 1,
                bytes: info,
            },
            Logged { topic: "/image", type_name: "sensor_msgs/msg/Image", time_ns, bytes: image },
        ]
    });
    let file = NamedTempFile::with_suffix(".mcap").unwrap();
    std::fs::write(&file, mcap_file(messages, true)).unwrap();
    file
}

fn open(file: &NamedTempFile) -> Bag {
    Bag::open(BagFiles::find(file.path()).unwrap().unwrap(), None, Some("/odom"), None).unwrap()
}

#[derive(Debug, PartialEq)]
struct Seen {
    motion: Motion,
    road_colours: Vec<Swatch>,
    range_m: Option<f64>,
}

struct Witness(Sender<Seen>);

impl Sink for Witness {
    fn write(&mut self, Publication { estimate, status, .. }: &Publication) -> Result<()> {
        let range_m = status.clearance.map(|clearance| clearance.range_m);
        self.0.send(Seen { motion: status.motion, road_colours: estimate.palette.road().into(), range_m }).unwrap();
        Ok(())
    }
}

/// What the last frame gave.
fn play(file: &NamedTempFile, perception: impl Perception + 'static) -> Seen {
    let (sender, seen) = channel();
    let node = Node::start(open(file), perception, vec![Box::new(Witness(sender))], NodeOptions::default()).unwrap();
    let summary = node.wait(|summary| assert!(summary.elapsed < Duration::from_secs(60))).unwrap();
    assert_eq!((summary.frames, summary.damaged), (FRAMES, 0));
    seen.try_iter().last().unwrap()
}

fn guided(settings: &str) -> GuidedModel {
    GuidedModel::new(&Settings::parse(settings).unwrap()).unwrap()
}

/// Whether the road's colours at the end owe anything to the frames before the last.
fn learns(file: &NamedTempFile, perception: impl Perception + 'static) -> bool {
    let (mut bag, mut last, mut alone) = (open(file), Capture::default(), Estimate::default());
    while bag.read(&mut last).unwrap() != Reading::End {}
    let mut fresh = plain();
    fresh.pause_learning();
    fresh.segment(&last.picture.frame(), &mut alone).unwrap();
    assert!(!alone.palette.road().is_empty());
    play(file, perception).road_colours != alone.palette.road()
}

fn plain() -> RoadModel {
    RoadModel::new(&ModelSettings::default()).unwrap()
}

#[test]
fn a_node_learns_going_forward_and_not_in_reverse() {
    let (forward, reverse) = (drive(4.0), drive(-4.0));
    assert!(learns(&forward, plain()));
    assert!(learns(&forward, guided("")));
    assert!(!learns(&reverse, plain()));
    assert!(!learns(&reverse, guided("")));
}

#[test]
fn a_node_learns_nothing_while_its_switch_is_on_pause() {
    let model = guided("");
    model.switches.is_paused.store(true, Relaxed);
    assert!(!learns(&drive(4.0), model));
}

#[test]
fn the_bag_s_camera_gives_metres_unless_the_settings_have_their_own() {
    let (bag, camera) = (drive(4.0), Scene::demo().camera);
    let mount = format!("mount = {{ height_m = {:?}, pitch_deg = {:?} }}", camera.height_m, camera.pitch_deg);
    let range_m = |settings: &str| play(&bag, guided(settings)).range_m.unwrap();
    let with_angle = |degrees: f32| range_m(&format!("{mount}\ncalibration.field_of_view_deg = {degrees:?}"));
    let (from_bag, true_m) = (range_m(&mount), with_angle(camera.field_of_view_deg));
    assert!(true_m > 5.0 && (from_bag / true_m - 1.0).abs() < 0.1, "{from_bag} m for {true_m} m");
    let wide_m = with_angle(130.0);
    assert!(wide_m < 0.7 * from_bag, "{wide_m} m beside {from_bag} m");
}

#[test]
fn a_bag_skips_whole_frames_and_never_past_its_end() {
    let file = drive(4.0);
    let (mut bag, mut capture) = (open(&file), Capture::default());
    let mut next = |bag: &mut Bag| {
        let reading = (0..=3 * FRAMES).map(|_| bag.read(&mut capture).unwrap()).find(|read| *read != Reading::Nothing);
        (reading.unwrap() == Reading::Frame)
            .then_some((capture.origin.number, capture.origin.telemetry.forward_speed_mps))
    };
    assert_eq!(next(&mut bag), Some((0, Some(4.0))));
    assert_eq!(bag.skip(PERIOD.mul_f64(7.5)), 7);
    assert_eq!(next(&mut bag), Some((8, Some(4.0))));
    assert_eq!(bag.skip(100 * PERIOD), 3);
    assert_eq!(next(&mut bag), None);
}

#[test]
fn a_recording_replays_with_the_odometry_the_camera_and_the_switches_of_its_run() {
    let (bag, recorded) = (drive(4.0), NamedTempFile::with_suffix(".mkv").unwrap());
    let mounted = || guided("mount = { height_m = 1.5, pitch_deg = 5 }");
    let run = |source: Box<dyn Source>, model: GuidedModel, mut sinks: Vec<Box<dyn Sink>>| {
        let (sender, seen) = channel();
        sinks.push(Box::new(Witness(sender)));
        let node = Node::start(source, model, sinks, NodeOptions::default()).unwrap();
        node.wait(|summary| assert!(summary.elapsed < Duration::from_secs(60))).unwrap();
        seen.try_iter().collect::<Vec<_>>()
    };
    let (paused, options) = (mounted(), RecordingOptions { period: PERIOD, lossless: true, upside_down: false });
    paused.switches.is_paused.store(true, Relaxed);
    let live = run(Box::new(open(&bag)), paused, vec![Box::new(Recording::new(recorded.path(), options))]);
    let Motion { speed_mps, yaw_rate_dps, .. } = live[3].motion;
    assert!(
        speed_mps == Some(4.0) && (yaw_rate_dps.unwrap() - 0.573).abs() < 0.001 && live[3].range_m > Some(5.0),
        "{:?}",
        live[3]
    );
    assert_eq!(run(Box::new(Video::open(recorded.path(), 10.0).unwrap()), mounted(), Vec::new()), live);
    assert_ne!(run(Box::new(open(&bag)), mounted(), Vec::new()), live);
}
