//! Pipes and RTSP, against real senders on this machine.

use std::fs::File;
use std::io::Write;
use std::os::unix::net::UnixDatagram;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use crate::support::{Finished, Folder, Running, Watched, iou};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");
/// ffmpeg's options for each kind of stream, and roadseg's.
const STREAMS: [(&str, &str); 6] = [
    ("-f yuv4mpegpipe", ""),
    ("-f mjpeg -q:v 2", ""),
    ("-f h264 -tune zerolatency -crf 15 -g 5", ""),
    ("-f mpegts -c:v libx264 -crf 15 -g 5", ""),
    ("-f rawvideo -pix_fmt nv12", "--format nv12 --size 320x180"),
    ("-f rawvideo -pix_fmt bgr24", "--format bgr --size 320x180"),
];

fn piped(folder: &Folder, bytes: Vec<u8>, arguments: &str) -> Finished {
    let (reader, mut writer) = std::io::pipe().unwrap();
    std::thread::spawn(move || writer.write_all(&bytes));
    Folder::finish(folder.command("roadseg", &format!("run - {arguments}")).stdin(reader))
}

#[test]
fn each_kind_of_piped_stream_replays_to_the_masks_of_its_file() {
    let folder = Folder::with_video(10);
    folder.roadseg("run plain.mp4 --masks plain").expect(0);
    for (sending, reading) in STREAMS {
        folder.ffmpeg(&format!("-i plain.mp4 {sending} stream"));
        piped(&folder, folder.read("stream"), &format!("{reading} --replay --fps 10 --masks piped --overwrite"))
            .expect(0);
        let overlaps: Vec<_> =
            folder.masks("piped").iter().zip(folder.masks("plain")).map(|(a, b)| iou(a, &b)).collect();
        assert!(overlaps.len() == 10 && overlaps.iter().all(|&overlap| overlap > 0.96), "{sending}: {overlaps:?}");
    }
}

#[test]
fn live_mjpeg_gives_whole_masks_and_whole_recordings() {
    let folder = Folder::with_video(10);
    folder.ffmpeg("-i plain.mp4 -s 1280x720 -f mjpeg -q:v 2 stream");
    for outputs in ["--masks alone", "--masks beside --record whole.mkv"] {
        let mut sender = folder.command("ffmpeg", "-v error -re -r 10 -f mjpeg -i stream -c copy -f mjpeg -");
        let mut sender = sender.stdout(Stdio::piped()).spawn().unwrap();
        let mut node = folder.command("roadseg", &format!("run - --fps 1 {outputs}"));
        Folder::finish(node.stdin(sender.stdout.take().unwrap())).expect(0);
        sender.wait().unwrap();
    }
    let [alone, beside] = ["alone", "beside"].map(|name| folder.masks(name).pop().unwrap());
    assert!(alone.dimensions() == (1280, 720) && iou(&alone, &beside) > 0.97);
    folder.roadseg("run whole.mkv --masks replayed").expect(0);
    assert_eq!(folder.masks("replayed").pop(), Some(beside));
}

#[test]
fn a_named_pipe_outlives_its_sender() {
    let folder = Folder::with_video(10);
    Folder::finish(&mut folder.command("mkfifo", "camera")).expect(0);
    for (sending, reading) in STREAMS {
        let mut node = Watched::start(&mut folder.command("roadseg", &format!("run camera --fps 10 {reading}")));
        let mut last_frame = None;
        for _ in 0..2 {
            node.until(1, |line| line["state"] == "stale");
            let sender = Running::start(&mut folder.command(
                "ffmpeg",
                &format!("-v error -y -re -stream_loop -1 -i plain.mp4 {sending} -flush_packets 1 camera"),
            ));
            let lines = node.fresh(3);
            assert!(
                lines[0]["frame"].as_u64() > last_frame && lines[2]["road_fraction"].as_f64() > Some(0.3),
                "{sending}: {lines:?}"
            );
            assert_eq!(lines[0]["stamp_source"], "arrival");
            last_frame = Some(lines[2]["frame"].as_u64().unwrap());
            drop(sender);
        }
        // It is now waiting to open the pipe.
        node.until(2, |line| line["state"] == "stale");
        node.terminate();
    }
}

#[test]
fn a_sender_that_takes_over_within_a_frame_costs_only_the_broken_frames() {
    let folder = Folder::with_video(10);
    for (sending, _) in &STREAMS[..2] {
        folder.ffmpeg(&format!("-i plain.mp4 {sending} stream"));
        let stream = folder.read("stream");
        let joined = [&stream[..stream.len() * 45 / 100], &stream].concat();
        piped(&folder, joined, "--replay --masks masks --overwrite").expect(3);
        let (masks, truth) = (folder.masks("masks"), &folder.masks("drive/labels")[5]);
        assert!(
            (13..=14).contains(&masks.len()) && masks.iter().all(|mask| iou(mask, truth) > 0.85),
            "{sending}: {}",
            masks.len()
        );
    }
}

#[test]
fn a_frame_held_in_the_decoder_over_a_pause_is_not_published_as_new() {
    let folder = Folder::with_video(6);
    folder.ffmpeg("-i plain.mp4 -f h264 -tune zerolatency road");
    folder.ffmpeg("-f lavfi -i color=black:s=160x90:d=0.4:r=10 -f h264 -tune zerolatency black");
    let mut node = Watched::start(folder.command("roadseg", "run - --fps 10 --masks masks").stdin(Stdio::piped()));
    let mut pipe = node.process.0.stdin.take().unwrap();
    pipe.write_all(&folder.read("road")).unwrap();
    node.fresh(1);
    node.stale();
    let before = folder.names("masks").len();
    pipe.write_all(&folder.read("black")).unwrap();
    node.fresh(1);
    node.terminate();
    let widths: Vec<_> = folder.masks("masks")[before..].iter().map(|mask| mask.width()).collect();
    assert!(!widths.is_empty() && widths.iter().all(|&width| width == 160), "{widths:?}");
}

#[test]
fn an_image_with_no_end_mark_that_waits_out_a_pause_is_not_published_as_new() {
    let folder = Folder::with_drive(1);
    folder.ffmpeg("-i drive/frames/f0.png road.jpg");
    folder.ffmpeg("-f lavfi -i color=black:s=160x90 -frames 1 black.jpg");
    let mut node = Watched::start(folder.command("roadseg", "run - --fps 10 --masks masks").stdin(Stdio::piped()));
    let (mut pipe, road) = (node.process.0.stdin.take().unwrap(), folder.read("road.jpg"));
    pipe.write_all(&[&road, &road[..road.len() - 2]].concat()).unwrap();
    node.fresh(1);
    node.stale();
    pipe.write_all(&folder.read("black.jpg")).unwrap();
    let line = node.fresh(1).remove(0);
    assert!(line["state"] == "blind" && line["frame"] == 2, "{line}");
    node.terminate();
}

#[test]
fn a_pipe_that_repeats_its_frame_is_stale_until_the_frame_changes() {
    let folder = Folder::with_video(2);
    for (sending, reading) in [STREAMS[0], STREAMS[1], STREAMS[4]] {
        folder.ffmpeg(&format!("-i plain.mp4 -frames 1 {sending} one"));
        folder.ffmpeg(&format!("-i plain.mp4 {sending} two"));
        let (one, two) = (folder.read("one"), folder.read("two"));
        let repeated = two[one.len()..].to_vec();
        folder.write("patient.toml", "live.stale_after_ms = 400");
        let arguments = format!("run - {reading} --config patient.toml");
        let mut node = Watched::start(folder.command("roadseg", &arguments).stdin(Stdio::piped()));
        let (mut pipe, is_frozen) = (node.process.0.stdin.take().unwrap(), Arc::new(AtomicBool::new(false)));
        let sender_is_frozen = is_frozen.clone();
        // It ends with the node.
        std::thread::spawn(move || {
            while pipe.write_all(if sender_is_frozen.load(Relaxed) { &repeated } else { &two }).is_ok() {
                std::thread::sleep(Duration::from_millis(20));
            }
        });
        node.fresh(3);
        is_frozen.store(true, Relaxed);
        node.until(3, |line| line["state"] == "stale");
        is_frozen.store(false, Relaxed);
        node.fresh(3);
        node.terminate();

        // A recording may stand still.
        let still = [one.clone(), folder.read("two")[one.len()..].repeat(30)].concat();
        piped(&folder, still, &format!("{reading} --replay --fps 10 --report report --overwrite")).expect(0);
        assert_eq!(folder.report("report").len(), 31, "{sending}");
    }
}

#[test]
fn what_a_pipe_cannot_be_is_named() {
    let folder = Folder::new();
    piped(&folder, vec![], "--replay").refused(1, &["standard input", "before the first frame"]);
    piped(&folder, vec![128; 300_000], "--replay").refused(1, &["--format and --size"]);
    piped(&folder, b"YUV4MPEG2 W90000 H90000\nFRAME\n".into(), "--replay").refused(1, &["90000x90000"]);
    piped(&folder, vec![], "--format yuyv").refused(2, &["--size"]);
}

#[test]
fn an_rtsp_camera_is_followed_through_its_death_and_its_password_stays_secret() {
    let folder = Folder::with_drive(10);
    folder.ffmpeg("-i drive/frames/f%d.png -q:v 2 -pix_fmt yuvj420p -start_number 0 %d.jpg");
    let serve = |port: &str| {
        // Debian's own Python, which has the GStreamer bindings.
        let mut server = Running::start(
            folder
                .command("/usr/bin/python3", "")
                .arg(format!("{PROJECT}/tests/cli/rtsp_camera.py"))
                .args(["%d.jpg", port]),
        );
        let port = server.lines().next().unwrap().unwrap();
        (server, port)
    };
    let (server, port) = serve("0");
    let refused = folder.roadseg(&format!("run rtsp://admin:hunter3@127.0.0.1:{port}/road"));
    assert!(!refused.stderr.contains("hunter"));
    refused.refused(1, &["user or password"]);

    let mut command = folder.command("roadseg", &format!("-vv run rtsp://admin:hunter2@127.0.0.1:{port}/road"));
    let mut node = Watched::start(command.stderr(File::create(folder.path("log")).unwrap()));
    assert!(node.fresh(5)[4]["road_fraction"].as_f64() > Some(0.3));
    drop(server);
    node.stale();
    let (server, _) = serve(&port);
    node.fresh(5);
    // Silent, with its connection open, for longer than a read waits.
    server.signal(libc::SIGSTOP);
    node.until(14, |line| line["state"] == "stale");
    server.signal(libc::SIGCONT);
    node.fresh(5);
    node.terminate();
    let log = String::from_utf8(folder.read("log")).unwrap();
    assert!(log.matches(&format!("rtsp://127.0.0.1:{port} is back")).count() >= 2 && !log.contains("hunter"), "{log}");
}

#[test]
fn live_a_full_disk_is_logged_and_the_other_outputs_go_on() {
    let folder = Folder::new();
    let finished =
        folder.roadseg("run demo --size 160x90 --realtime --frames 30 --record /dev/full --report report").expect(1);
    assert!(finished.stderr.contains("/dev/full: No space left"), "{}", finished.stderr);
    assert!(folder.report("report").iter().any(|line| line["frame"].as_u64() > Some(20)));
}

#[test]
fn the_python_reader_follows_the_stream() {
    let folder = Folder::new();
    let mut node =
        Running::start(&mut folder.command("roadseg", "run demo --size 160x90 --frames 3 --masks - --report r"));
    let mut reader = folder.command("/usr/bin/python3", "");
    let printed =
        Folder::finish(reader.arg(format!("{PROJECT}/examples/read_masks.py")).stdin(node.0.stdout.take().unwrap()))
            .expect(0);
    assert_eq!(node.status(), Some(0));
    let printed = String::from_utf8(printed.stdout).unwrap();
    let share: f64 = printed.lines().nth(2).unwrap().strip_prefix("2 tracking ").unwrap().parse().unwrap();
    assert!(share > 0.2 && (share - folder.report("r")[2]["road_fraction"].as_f64().unwrap()).abs() < 1e-6);
}

#[test]
fn the_systemd_unit_is_sound_and_the_node_reports_to_it() {
    let folder = Folder::new();
    let unit = std::fs::read_to_string(format!("{PROJECT}/launch/roadseg.service")).unwrap();
    folder.write("roadseg.service", unit);
    assert_eq!(Folder::finish(&mut folder.command("systemd-analyze", "verify ./roadseg.service")).expect(0).stderr, "");

    let systemd = UnixDatagram::bind(folder.path("notify")).unwrap();
    systemd.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let node = Watched::start(
        folder.command("roadseg", "run demo --size 160x90 --realtime").env("NOTIFY_SOCKET", folder.path("notify")),
    );
    for expected in ["READY=1", "WATCHDOG=1"] {
        let mut message = [0; 256];
        let length = systemd.recv(&mut message).unwrap();
        assert!(String::from_utf8_lossy(&message[..length]).contains(expected));
    }
    node.terminate();
}

#[test]
fn the_frame_threads_keep_to_their_core() {
    let folder = Folder::new();
    // SAFETY: the call has no preconditions.
    let core = unsafe { libc::sched_getcpu() };
    folder.write("pinned.toml", format!("live.cores = [{core}]"));
    let mut node =
        Watched::start(&mut folder.command("roadseg", "run demo --size 160x90 --realtime --config pinned.toml"));
    node.fresh(1);
    let threads = std::fs::read_dir(format!("/proc/{}/task", node.process.0.id())).unwrap();
    let statuses: Vec<_> =
        threads.map(|thread| std::fs::read_to_string(thread.unwrap().path().join("status")).unwrap()).collect();
    for name in ["capture", "perception", "publisher"] {
        assert!(
            statuses
                .iter()
                .any(|status| status.contains(name) && status.contains(&format!("Cpus_allowed_list:\t{core}\n"))),
            "{name}"
        );
    }
    folder.write("absent.toml", "live.cores = [1023]");
    folder.roadseg("run demo --realtime --config absent.toml --report report").refused(2, &["live.cores"]);
}
