//! The real program against real V4L2 drivers. `tests/camera/run.sh` runs these, one at a time.
//!
//! `/dev/video0` is vivid, the kernel's test camera. `/dev/video7` to `12` play back what is written to them.

#[allow(dead_code, reason = "shared with the command-line tests")]
#[path = "../cli/support.rs"]
mod support;

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use roadseg::frame::{FrameBuffer, GreyImage, PixelFormat};
use roadseg::scene::Scene;
use roadseg::source::{Capture, Reading, Source, Video};
use support::{Folder, SIZE, Watched, iou};

/// Light enough for an emulated processor.
const VIVID: &str = "run /dev/video0 --size 320x180 --fps 10 --model stanley";

fn control(arguments: &str) -> String {
    String::from_utf8(Folder::finish(Command::new("v4l2-ctl").args(arguments.split(' '))).expect(0).stdout).unwrap()
}

fn watch(folder: &Folder, arguments: &str, settings: &str) -> Watched {
    folder.write("settings.toml", settings);
    Watched::start(&mut folder.command("roadseg", &format!("{arguments} --config settings.toml")))
}

/// Writes buffers to a loopback device in turn, or while frozen the first one again and again.
struct Player {
    frozen: Arc<AtomicBool>,
}

impl Player {
    fn start(device: u32, fourcc: &str, buffers: Vec<Vec<u8>>) -> Self {
        control(&format!("-d{device} --set-fmt-video-out width=320,height=180,pixelformat={fourcc} -c keep_format=1"));
        let mut file = std::fs::File::options().write(true).open(format!("/dev/video{device}")).unwrap();
        file.write_all(&buffers[0]).unwrap();
        let player = Self { frozen: Arc::default() };
        let frozen = Arc::downgrade(&player.frozen);
        std::thread::spawn(move || {
            for (buffer, frozen) in buffers.iter().cycle().map_while(|buffer| Some((buffer, frozen.upgrade()?))) {
                file.write_all(if frozen.load(Relaxed) { &buffers[0] } else { buffer }).unwrap();
                std::thread::sleep(Duration::from_millis(100));
            }
        });
        player
    }
}

/// A few RGB frames a step apart, and the labels that fit them all.
fn road() -> (Vec<FrameBuffer>, image::GrayImage) {
    let (scene, mut picture, mut labels) = (Scene::demo(), FrameBuffer::default(), GreyImage::default());
    let frames = (0..3)
        .map(|step| (scene.render(0.2 * step as f32, SIZE, &mut picture, &mut labels), picture.clone()).1)
        .collect();
    (frames, image::GrayImage::from_raw(320, 180, labels.pixels().into()).unwrap())
}

fn encoded(frames: &[FrameBuffer], format: PixelFormat) -> Vec<Vec<u8>> {
    let mut buffer = FrameBuffer::default();
    frames.iter().map(|frame| (buffer.encode_from_rgb(&frame.frame(), format), buffer.bytes().to_vec()).1).collect()
}

/// As a webcam sends it: without its Huffman tables.
fn webcam_jpeg(frame: &FrameBuffer) -> Vec<u8> {
    let mut jpeg = Vec::new();
    let mut encoder = image::codecs::jpeg::JpegEncoder::new_with_quality(&mut jpeg, 90);
    encoder.encode(frame.bytes(), 320, 180, image::ExtendedColorType::Rgb8).unwrap();
    while let Some(at) = jpeg.windows(2).position(|marker| marker == [0xff, 0xc4]) {
        jpeg.drain(at..at + 2 + usize::from(u16::from_be_bytes([jpeg[at + 2], jpeg[at + 3]])));
    }
    jpeg
}

#[test]
fn road_frames_give_road_masks_in_each_format_through_both_grabs() {
    let (frames, truth) = road();
    let mut jpegs: Vec<_> = frames.iter().map(webcam_jpeg).collect();
    jpegs.insert(1, [&jpegs[0][..2000], &[0; 100]].concat());
    for (device, fourcc, buffers) in [(7, "YUYV", encoded(&frames, PixelFormat::Yuyv)), (8, "MJPG", jpegs)] {
        let _player = Player::start(device, fourcc, buffers);
        for grab in ["v4l", "nokhwa"] {
            let folder = Folder::new();
            let settings = format!("camera.grab = '{grab}'\nlive.stale_after_ms = 20000");
            let mut node = watch(&folder, &format!("run {device} --masks masks"), &settings);
            assert!(node.fresh(4).iter().all(|line| line["state"] == "tracking"));
            node.terminate();
            let overlaps: Vec<_> = folder.masks("masks").iter().map(|mask| iou(mask, &truth)).collect();
            assert!(
                overlaps.len() >= 4 && overlaps.iter().all(|&overlap| overlap > 0.93),
                "{fourcc} by {grab}: {overlaps:?}"
            );
        }
    }
}

#[test]
fn a_camera_that_has_only_a_format_or_a_rate_that_nokhwa_cannot_name_is_read() {
    let (frames, truth) = road();
    for (device, fourcc, format, fps) in [
        (10, "UYVY", PixelFormat::Uyvy, "30"),
        (11, "GREY", PixelFormat::Grey, "7.5"),
        (12, "YUYV", PixelFormat::Yuyv, "29.97"),
    ] {
        let (folder, _player) = (Folder::new(), Player::start(device, fourcc, encoded(&frames, format)));
        control(&format!("-d{device} --set-parm {fps}"));
        let listing = String::from_utf8(folder.roadseg("cameras").expect(0).stdout).unwrap();
        assert!(listing.contains(&format!("{format} 320x180 at {fps} fps")), "{listing}");
        let mut node = watch(&folder, &format!("run {device} --masks masks"), "live.stale_after_ms = 20000");
        node.fresh(2);
        node.terminate();
        let overlaps: Vec<_> = folder.masks("masks").iter().map(|mask| iou(mask, &truth)).collect();
        assert!(overlaps.len() >= 2 && overlaps.iter().all(|&overlap| overlap > 0.85), "{fourcc}: {overlaps:?}");
        folder.write("nokhwa.toml", "camera.grab = 'nokhwa'");
        folder.roadseg(&format!("run {device} --config nokhwa.toml")).refused(2, &["camera.grab"]);
    }
}

#[test]
fn a_frozen_picture_is_stale_until_it_changes() {
    let (folder, player) = (Folder::new(), Player::start(9, "YUYV", encoded(&road().0, PixelFormat::Yuyv)));
    let mut node = watch(&folder, "run /dev/video9 --model stanley", "live.stale_after_ms = 500");
    node.fresh(3);
    player.frozen.store(true, Relaxed);
    // Long enough for the camera to be reopened, which must not make the old picture new.
    node.until(12, |line| line["state"] == "stale");
    player.frozen.store(false, Relaxed);
    node.fresh(3);
    node.terminate();
}

#[test]
fn each_fault_gives_stale_and_then_fresh_frames_in_the_same_process() {
    let driver = |action: &str| std::fs::write(format!("/sys/bus/platform/drivers/vivid/{action}"), "vivid.0").unwrap();
    let folder = Folder::new();
    let mut node = watch(&folder, VIVID, "");
    let mut last = node.fresh(3).pop().unwrap();
    assert_eq!(last["stamp_source"], "driver");
    let mut recovers = |node: &mut Watched| {
        let next = node.fresh(3).pop().unwrap();
        assert!(["frame", "stamp_ns"].iter().all(|key| next[key].as_i64().unwrap() > last[key].as_i64().unwrap()));
        last = next;
    };

    // vivid comes back from these two once every program has closed it, so one is kept open meanwhile.
    for fault in ["disconnect", "inject_fatal_streaming_error"] {
        let held = std::fs::File::open("/dev/video0").unwrap();
        node.process.signal(libc::SIGSTOP);
        let _ = Command::new("v4l2-ctl").args(["-d0", "-c", &format!("{fault}=1")]).output().unwrap();
        std::thread::sleep(Duration::from_millis(500));
        node.process.signal(libc::SIGCONT);
        node.until(1, |line| line["state"] == "stale");
        drop(held);
        recovers(&mut node);
    }

    control("-d0 -c percentage_of_dropped_buffers=100");
    node.until(10, |line| line["state"] == "stale");
    control("-d0 -c percentage_of_dropped_buffers=0");
    recovers(&mut node);

    driver("unbind");
    node.stale();
    assert!(!std::path::Path::new("/dev/video0").exists());
    driver("bind");
    recovers(&mut node);

    control("-d0 -c percentage_of_dropped_buffers=100");
    node.stale();
    node.terminate();
    control("-d0 -c percentage_of_dropped_buffers=0");
}

#[test]
fn after_a_pause_no_frame_from_the_driver_s_queue_is_passed_off_as_new() {
    for grab in ["v4l", "nokhwa"] {
        let folder = Folder::new();
        let mut node = watch(&folder, VIVID, &format!("camera.grab = '{grab}'"));
        node.fresh(3);
        let unix_ns = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos() as i64;
        node.process.signal(libc::SIGSTOP);
        std::thread::sleep(Duration::from_millis(50));
        let paused_at = unix_ns();
        std::thread::sleep(Duration::from_secs(2));
        let resumed_at = unix_ns();
        node.process.signal(libc::SIGCONT);
        let next = &node.until(1, |line| line["state"] != "stale" && line["stamp_ns"].as_i64() > Some(paused_at))[0];
        assert!(
            next["stamp_ns"].as_i64() > Some(resumed_at - 200_000_000) && next["dropped"].as_u64() > Some(0),
            "{grab}: {next}"
        );
        node.terminate();
    }
}

#[test]
fn a_device_left_in_an_odd_mode_or_with_padded_rows_gives_a_straight_picture() {
    for (left_as, format) in [
        ("UYVY", "yuyv"),
        ("YUYV,bytesperline=704", "yuyv"),
        ("NV12,bytesperline=384", "nv12"),
        ("YU12,bytesperline=384", "yuv420"),
        ("YVYU", "grey"),
        ("YUYV", "yuv422"),
    ] {
        control(&format!("-d0 --set-fmt-video width=320,height=180,pixelformat={left_as} --set-parm 10"));
        let folder = Folder::new();
        let mut node =
            watch(&folder, &format!("{VIVID} --format {format} --record bars.mkv"), "live.stale_after_ms = 5000");
        node.fresh(2);
        assert_eq!(control("-d0 --get-fmt-video").contains("Bytes per Line    : 640"), left_as == "UYVY");
        node.terminate();

        let mut capture = Capture::default();
        assert_eq!(Video::open(&folder.path("bars.mkv"), 30.0).unwrap().read(&mut capture).unwrap(), Reading::Frame);
        // Below vivid's caption the colour bars are upright, so in each plane the last rows are equal and not flat.
        for plane in capture.picture.frame().planes() {
            let rows: Vec<_> = plane.bytes.chunks(plane.stride).rev().take(3).collect();
            assert!(
                rows[0] == rows[1] && rows[1] == rows[2] && rows[0].iter().min() < rows[0].iter().max(),
                "{left_as}"
            );
        }
    }
    control("-d0 --set-fmt-video width=640,height=360,pixelformat=YUYV,bytesperline=0");
}

#[test]
fn a_rate_that_is_not_whole_can_be_asked_for_and_left_again() {
    for (fps, set) in [("12.5", "12.500"), ("10", "10.000")] {
        let folder = Folder::new();
        let arguments = format!("run 0 --size 320x180 --format yuyv --fps {fps} --model stanley");
        let mut node = watch(&folder, &arguments, "live.stale_after_ms = 5000");
        node.fresh(1);
        assert!(control("-d0 --get-parm").contains(set), "{fps}");
        node.terminate();
    }
}

#[test]
fn cameras_are_listed_and_each_refusal_says_what_to_do() {
    let folder = Folder::new();
    std::fs::create_dir_all("/dev/v4l/by-id").unwrap();
    std::os::unix::fs::symlink("../../video0", "/dev/v4l/by-id/test-camera").unwrap();
    let listing = String::from_utf8(folder.roadseg("cameras").expect(0).stdout).unwrap();
    assert!(
        ["/dev/video0: vivid", "also /dev/v4l/by-id/test-camera", "yuyv 640x360 at "]
            .iter()
            .all(|text| listing.contains(text)),
        "{listing}"
    );

    folder.roadseg("run /dev/video0 --size 123x456").refused(2, &["has no mode", "nv12 1280x720 at "]);
    folder.roadseg("run /dev/video5").refused(1, &["roadseg cameras"]);
    std::fs::copy(env!("CARGO_BIN_EXE_roadseg"), "/run/roadseg").unwrap();
    Folder::finish(Command::new("/run/roadseg").args(["run", "0"]).uid(65534).gid(65534)).refused(1, &["usermod"]);

    let mut node = watch(&folder, "run /dev/v4l/by-id/test-camera --model stanley", "live.stale_after_ms = 5000");
    node.fresh(1);
    for arguments in ["run 0", "run 0 --size 320x180"] {
        folder.roadseg(arguments).refused(1, &["another program"]);
    }
    node.terminate();
    std::fs::remove_dir_all("/dev/v4l").unwrap();
}

#[test]
fn a_lock_that_the_camera_lacks_is_named() {
    let folder = Folder::new();
    folder.write("lock.toml", "camera.lock_exposure = true");
    let finished = folder.roadseg(&format!("{VIVID} --frames 15 --config lock.toml")).expect(0);
    assert!(finished.stderr.contains("camera.lock_exposure has no effect"), "{}", finished.stderr);
}

#[test]
fn a_jump_of_the_wall_clock_moves_the_stamps_and_not_the_latency() {
    let folder = Folder::new();
    let mut node = watch(&folder, VIVID, "");
    let before = node.fresh(1)[0]["stamp_ns"].as_i64().unwrap();
    Folder::finish(Command::new("date").args(["--set", "1 hour ago"])).expect(0);
    node.until(1, |line| line["state"] != "stale" && line["stamp_ns"].as_i64().unwrap() < before);
    assert!(node.fresh(5).iter().all(|line| line["latency_us"].as_u64().unwrap() < 60_000_000));
    node.terminate();
}
