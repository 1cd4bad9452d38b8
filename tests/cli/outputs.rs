use std::process::Stdio;

use crate::support::{Folder, Running, iou};

const DEMO: &str = "run demo --size 321x181";

#[test]
fn the_demo_gives_masks_probabilities_a_report_and_an_overlay() {
    let folder = Folder::new();
    let finished =
        folder.roadseg(&format!("{DEMO} --frames 8 --masks m --probability p --report r --overlay o.mp4")).expect(0);
    assert!(finished.stdout.is_empty() && finished.stderr.contains("8 frames") && finished.stderr.contains("p99"));
    assert_eq!(folder.names("m")[7], "000007.png");
    assert_eq!(folder.names("p"), folder.names("m"));
    for (mask, probability) in folder.masks("m").iter().zip(folder.masks("p")) {
        assert!(mask.dimensions() == (321, 181) && mask.iter().all(|pixel| [0, 255].contains(pixel)));
        assert!(probability.iter().any(|level| (64..192).contains(level)));
        let likely =
            image::GrayImage::from_fn(321, 181, |x, y| [if probability[(x, y)][0] > 150 { 255 } else { 0 }].into());
        assert!(iou(mask, &likely) > 0.99);
    }
    let line = &folder.report("r")[7];
    assert_eq!((&line["frame"], &line["state"], &line["dropped"]), (&7.into(), &"tracking".into(), &0.into()));
    assert!(line["latency_us"].as_u64() >= line["segment_us"].as_u64() && line["segment_us"].is_u64());

    assert_eq!(folder.probe("o.mp4"), "h264,320,180,yuv420p,8");
    let video = folder.read("o.mp4");
    let place = |atom: &[u8]| video.windows(4).position(|window| window == atom).unwrap();
    assert!(place(b"moov") < place(b"mdat"), "a browser wants the index first");
}

#[test]
fn streamed_masks_carry_their_report_lines() {
    let folder = Folder::new();
    folder.roadseg(&format!("{DEMO} --frames 3 --masks m")).expect(0);
    let stream = folder.roadseg(&format!("{DEMO} --frames 3 --masks -")).expect(0).stdout;
    assert_eq!(folder.names("m").len(), 3);
    let mut rest = &stream[..];
    for (frame, mask) in folder.masks("m").iter().enumerate() {
        let parts: Vec<_> = rest.splitn(5, |&byte| byte == b'\n').collect();
        assert_eq!([parts[0], parts[2], parts[3]], [&b"P5"[..], b"321 181", b"255"]);
        assert_eq!(serde_json::from_slice::<serde_json::Value>(&parts[1][1..]).unwrap()["frame"], frame);
        rest = parts[4].strip_prefix(&mask.as_raw()[..]).unwrap();
    }
    assert!(rest.is_empty());
}

#[test]
fn a_signal_leaves_a_playable_overlay_and_whole_masks() {
    for (signal, pace) in [(libc::SIGINT, "--realtime"), (libc::SIGINT, "--fps 1000"), (libc::SIGTERM, "--realtime")] {
        let folder = Folder::new();
        let mut node = Running::start(
            &mut folder.command("roadseg", &format!("{DEMO} {pace} --masks m --report - --overlay o.mp4")),
        );
        let mut lines = node.lines().map(Result::unwrap).filter(|line| !line.contains("stale"));
        assert_eq!(lines.by_ref().take(10).count(), 10);
        node.signal(signal);
        lines.for_each(drop);
        assert_eq!(node.status(), Some(0));
        assert!(folder.probe("o.mp4").starts_with("h264,320,180,yuv420p,") && !folder.masks("m").is_empty());
    }
}

#[test]
fn an_earlier_run_is_replaced_only_on_request_and_then_wholly() {
    let folder = Folder::new();
    folder.roadseg(&format!("{DEMO} --frames 4 --masks m --report r --overlay o.mp4")).expect(0);
    let report = folder.read("r");
    for output in ["--masks m", "--report r", "--overlay o.mp4"] {
        folder.roadseg(&format!("{DEMO} --frames 2 --probability p {output}")).refused(2, &["--overwrite"]);
    }
    folder.roadseg("run missing.mp4 --report r --masks m --overwrite").expect(1);
    assert!(folder.read("r") == report && folder.names("m").len() == 4 && !folder.path("p").exists());

    folder.write("m/notes.png", "the user's own");
    folder.roadseg(&format!("{DEMO} --frames 2 --masks m --report r --overwrite")).expect(0);
    assert_eq!(folder.names("m"), ["000000.png", "000001.png", "notes.png"]);
    assert_eq!(folder.report("r").len(), 2);
}

#[test]
fn an_input_is_never_replaced() {
    let folder = Folder::with_video(2);
    folder.write("settings.toml", "version = 1");
    std::os::unix::fs::symlink("plain.mp4", folder.path("link.mp4")).unwrap();
    let before = [folder.read("plain.mp4"), folder.read("drive/frames/f0.png")];
    for arguments in [
        "plain.mp4 --overlay ./plain.mp4",
        "plain.mp4 --report link.mp4",
        "plain.mp4 --config settings.toml --report settings.toml",
        "drive/frames --masks drive/labels/../frames",
        "drive/frames/f0.png --probability drive/frames",
    ] {
        folder.roadseg(&format!("run {arguments} --overwrite")).refused(2, &["input"]);
    }
    assert_eq!([folder.read("plain.mp4"), folder.read("drive/frames/f0.png")], before);
}

#[test]
fn outputs_that_would_collide_are_refused() {
    let folder = Folder::with_drive(1);
    folder.roadseg("run demo --masks out --probability ./out").refused(2, &["another output"]);
    folder.roadseg("run demo --masks - --report -").refused(2, &["--report"]);
    folder.ffmpeg("-i drive/frames/f0.png drive/frames/f0.jpg");
    folder.roadseg("run drive/frames --masks out").refused(2, &["f0.jpg", "f0.png"]);
}

#[test]
fn a_full_or_unwritable_disk_gets_one_line() {
    let folder = Folder::new();
    for flag in ["--report", "--overlay"] {
        folder.roadseg(&format!("{DEMO} --frames 30 {flag} /dev/full")).refused(1, &["/dev/full", "No space left"]);
    }
    folder.write("file", "");
    for flag in ["--masks", "--report", "--overlay"] {
        folder.roadseg(&format!("{DEMO} {flag} file/out.mp4")).refused(1, &["cannot write file"]);
    }
}

#[test]
fn a_closed_pipe_ends_the_run() {
    for arguments in ["--masks -", "--report -", "--masks - --realtime"] {
        let (folder, (reader, writer)) = (Folder::new(), std::io::pipe().unwrap());
        drop(reader);
        let finished =
            Folder::finish(folder.command("roadseg", &format!("{DEMO} {arguments}")).stdout(Stdio::from(writer)))
                .expect(1);
        assert!(finished.stderr.contains("cannot write standard output"), "{}", finished.stderr);
    }
}
