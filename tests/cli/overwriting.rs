//! Nothing is lost: no input, no file of the user's, and no earlier result before there is a new one.

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::support::{Finished, Folder, Running, Watched, until};

const DEMO: &str = "run demo --size 96x64";
const ALL: &str = "--masks m --probability p --report r --overlay o.mp4 --record r.mkv --mcap b.mcap --summary s";
const FIT: &str = "fit drive --from-scratch --steps 1 --overwrite --out";

/// Every file and folder, hidden ones too, with its contents.
fn tree(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = folder.read_dir().unwrap().map(Result::unwrap);
    let below = |entry: std::fs::DirEntry| {
        let inside = if entry.file_type().unwrap().is_dir() { tree(&entry.path()) } else { BTreeMap::new() };
        inside.into_iter().chain([(entry.path(), std::fs::read(entry.path()).unwrap_or_default())])
    };
    entries.flat_map(below).collect()
}

#[track_caller]
fn changes_nothing<T>(folder: &Folder, action: impl FnOnce() -> T) -> T {
    let (before, outcome, after) = (tree(&folder.path("")), action(), tree(&folder.path("")));
    let changed: Vec<_> =
        before.keys().chain(after.keys()).filter(|&path| before.get(path) != after.get(path)).collect();
    assert!(changed.is_empty(), "{changed:?}");
    outcome
}

#[track_caller]
fn is_refused(folder: &Folder, arguments: &str, status: i32, words: &[&str]) {
    changes_nothing(folder, || folder.roadseg(arguments)).refused(status, words);
}

/// No file can grow past 512 bytes.
fn on_a_full_disk(folder: &Folder, arguments: &str) -> Finished {
    let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {arguments}");
    Folder::finish(folder.command("sh", "-c").args([&script, env!("CARGO_BIN_EXE_roadseg")]))
}

#[test]
fn no_way_of_spelling_an_input_replaces_it() {
    let folder = Folder::with_video(2);
    symlink("new/../plain.mp4", folder.path("link")).unwrap();
    symlink("new/../drive/frames", folder.path("folder-link")).unwrap();
    for arguments in [
        "run plain.mp4 --overlay new/../plain.mp4",
        "run plain.mp4 --report link --masks new",
        "run drive/frames --masks drive/frames/new/..",
        "run drive/frames --masks new --probability folder-link",
        "run drive/frames/f0.png --masks a/b/../../drive/frames",
        "fit drive --from-scratch --steps 1 --out new/../drive/labels/f0.png",
        "calibrate --mount plain.mp4 --height 1 --fov 70 --out new/../plain.mp4",
    ] {
        for overwrite in ["", "--overwrite"] {
            is_refused(&folder, &format!("{arguments} {overwrite}"), 2, &["input"]);
        }
    }
}

#[test]
fn no_way_of_spelling_one_output_twice_is_taken() {
    let folder = Folder::new();
    symlink("target", folder.path("link")).unwrap();
    for outputs in [
        "--report new/../r --summary r",
        "--report link --overlay target",
        "--masks a/../m --probability m",
        "--masks m --report m/000001.png",
    ] {
        is_refused(&folder, &format!("{DEMO} --frames 2 {outputs}"), 2, &["another output"]);
    }
    folder.roadseg(&format!("{DEMO} --frames 2 --masks m --report new/../m/r --summary link")).expect(0);
    assert_eq!((folder.report("new/../m/r").len(), &folder.report("target")[0]["frames"]), (2, &2.into()));
    assert!(folder.path("link").is_symlink());
}

#[test]
fn overwrite_refuses_what_roadseg_did_not_write() {
    let folder = Folder::with_video(3);
    folder.roadseg(&format!("{DEMO} --frames 3 {ALL}")).expect(0);
    folder.roadseg("eval drive --worst worst").expect(0);
    for copy in ["m/20240612153000.png", "p/000001.png", "worst/1-drive/f1.png"] {
        std::fs::copy(folder.path("drive/labels/f0.png"), folder.path(copy)).unwrap();
    }
    folder.ffmpeg("-i plain.mp4 -preset superfast -movflags +faststart -video_track_timescale 90000 mine.mp4");
    folder.ffmpeg("-i plain.mp4 -c:v ffvhuff -metadata title=roadseg mine.mkv");
    folder.write("mine.jsonl", "{\"frame\":0,\"note\":\"gate\"}\n");
    folder.write("mine.toml", "version = 1\n\n[mount]\nheight_m = 1.5\npitch_deg = 5.0\n");
    folder.write("mine.yaml", "image_width: 640\nimage_height: 480\ncamera_name: camera\n");
    folder.write("mine.mcap", b"\x89MCAP0\r\n\x01\x13\0\0\0\0\0\0\0\x04\0\0\0ros2\x07\0\0\0libmcap");
    for (command, file) in [
        (format!("{DEMO} --summary s --masks m"), "20240612153000.png"),
        (format!("{DEMO} --probability p"), "000001.png"),
        ("run drive/frames --masks drive/labels".into(), "drive/labels/f"),
        ("eval drive --worst worst".into(), "f1.png"),
        (format!("{DEMO} --overlay mine.mp4"), "mine.mp4"),
        (format!("{DEMO} --record mine.mkv"), "mine.mkv"),
        (format!("{DEMO} --mcap mine.mcap"), "mine.mcap"),
        (format!("{DEMO} --report mine.jsonl"), "mine.jsonl"),
        (format!("{DEMO} --summary mine.jsonl"), "mine.jsonl"),
        (format!("{DEMO} --overlay r.mkv"), "r.mkv"),
        ("fit drive --from-scratch --steps 1 --out mine.toml".into(), "mine.toml"),
        ("calibrate drive/frames --board 9x6 --square 0.025 --out mine.yaml".into(), "mine.yaml"),
    ] {
        is_refused(&folder, &format!("{command} --overwrite"), 2, &[file, "that roadseg wrote"]);
    }
}

#[test]
fn overwrite_replaces_every_kind_that_roadseg_wrote() {
    let folder = Folder::with_drive(3);
    for frames in [4, 2] {
        folder.roadseg(&format!("{DEMO} --frames {frames} {ALL} --overwrite")).expect(0);
        folder.roadseg(&format!("eval drive --worst worst --worst-count {} --overwrite", frames - 1)).expect(0);
    }
    assert_eq!(folder.names(""), ["b.mcap", "drive", "m", "o.mp4", "p", "r", "r.mkv", "s", "worst"]);
    assert_eq!([folder.names("m").len(), folder.names("p").len(), folder.report("r").len()], [2; 3]);
    assert!(folder.probe("o.mp4").ends_with(",2") && folder.probe("r.mkv").ends_with(",2"));
    assert_eq!((folder.names("worst/1-drive").len(), &folder.report("s")[0]["frames"]), (1, &2.into()));
}

#[test]
fn masks_and_videos_are_known_without_their_marks() {
    let folder = Folder::new();
    folder.roadseg(&format!("{DEMO} --frames 2 {ALL}")).expect(0);
    for (file, mark, before, after, instead) in
        [("m/000001.png", "rsEG", 4, 8, ""), ("o.mp4", "roadseg", 0, 7, "Lavf59.")]
    {
        let mut bytes = folder.read(file);
        let at = memchr::memmem::find(&bytes, mark.as_bytes()).unwrap();
        bytes.splice(at - before..at + after, instead.bytes());
        folder.write(file, bytes);
    }
    folder.write("r.mkv", include_bytes!("../released/drive.mkv"));
    folder.roadseg(&format!("{DEMO} --frames 1 {ALL} --overwrite")).expect(0);
    assert_eq!(folder.names("m"), ["000000.png"]);
}

#[test]
fn a_rerun_that_cannot_start_leaves_the_earlier_results() {
    let folder = Folder::with_drive(2);
    folder.roadseg(&format!("{DEMO} --frames 3 {ALL}")).expect(0);
    folder.roadseg("eval drive --worst worst").expect(0);
    folder.write("cores.toml", "live.cores = [1023]");
    folder.write("mount.toml", "mount = { height_m = 1.5, pitch_deg = 5 }");
    let camera = concat!(env!("CARGO_MANIFEST_DIR"), "/calibration/camera.yaml");
    std::fs::copy(camera, folder.path("camera.yaml")).unwrap();
    folder.write("words.png", "These are only words.");
    for (source, cause) in [
        ("demo --realtime --config cores.toml", "live.cores"),
        ("demo --size 64x256 --config mount.toml --calibration camera.yaml", "64x256"),
        ("- --replay", "first frame"),
        ("words.png", "words.png"),
    ] {
        let failed = changes_nothing(&folder, || folder.roadseg(&format!("run {source} {ALL} --overwrite")));
        assert!(failed.status != 0 && failed.stderr.contains(cause), "{}", failed.stderr);
    }
    image::GrayImage::from_pixel(320, 180, [7].into()).save(folder.path("drive/labels/f1.png")).unwrap();
    is_refused(&folder, "eval drive --worst worst --overwrite", 1, &["f1.png"]);
}

#[test]
fn a_live_rerun_that_gets_no_frame_leaves_the_earlier_results() {
    let folder = Folder::new();
    let outputs = ALL.replace("--report r", "--overwrite");
    folder.roadseg(&format!("{DEMO} --frames 3 {outputs}")).expect(0);
    changes_nothing(&folder, || {
        let mut node = Watched::start(folder.command("roadseg", &format!("run - {outputs}")).stdin(Stdio::piped()));
        let _sender = node.process.0.stdin.take();
        node.stale();
        node.terminate();
    });
}

#[test]
fn a_killed_rerun_leaves_no_summary_and_can_be_run_again() {
    for outputs in ["--summary s", &ALL.replace("--report r", "")] {
        let folder = Folder::new();
        folder.roadseg(&format!("{DEMO} --frames 3 {outputs}")).expect(0);
        let (names, overlay) = (folder.names(""), std::fs::read(folder.path("o.mp4")).ok());
        let mut node =
            Watched::start(&mut folder.command("roadseg", &format!("{DEMO} --realtime {outputs} --overwrite")));
        node.fresh(10);
        until(|| !folder.path("s").exists());
        drop(node);
        assert!(std::fs::read(folder.path("o.mp4")).ok() == overlay);
        folder.roadseg(&format!("{DEMO} --frames 3 {outputs} --overwrite")).expect(0);
        assert_eq!(folder.names(""), names);
    }
}

#[test]
fn a_full_disk_leaves_the_old_file_whole() {
    let folder = Folder::with_drive(3);
    let overlay = format!("{DEMO} --frames 3 --overlay o.mp4 --overwrite");
    for command in [format!("{FIT} mine.toml"), overlay] {
        folder.roadseg(&command).expect(0);
        changes_nothing(&folder, || on_a_full_disk(&folder, &command)).refused(1, &["File too large"]);
    }
    std::fs::set_permissions(folder.path("mine.toml"), PermissionsExt::from_mode(0o640)).unwrap();
    symlink("mine.toml", folder.path("current.toml")).unwrap();
    let old = folder.read("mine.toml");
    folder.roadseg(&format!("{FIT} current.toml --seed 2")).expect(0);
    assert!(folder.path("current.toml").is_symlink() && folder.read("mine.toml") != old);
    assert_eq!(folder.path("mine.toml").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn an_output_that_another_run_has_taken_is_refused() {
    for outputs in ["--masks out", "--overlay out", "--record out", "--mcap out", "--summary out"] {
        let folder = Folder::new();
        let mut command = folder.command("roadseg", &format!("run - --format grey --size 32x32 {outputs}"));
        let mut first = Watched::start(command.stdin(Stdio::piped()));
        let mut sender = first.process.0.stdin.take().unwrap();
        first.stale();
        for overwrite in ["", "--overwrite"] {
            is_refused(&folder, &format!("{DEMO} --frames 2 {outputs} {overwrite}"), 1, &["out", "another run"]);
        }
        let mut level = 0u8;
        until(|| {
            level = level.wrapping_add(1);
            sender.write_all(&[level; 32 * 32]).unwrap();
            first.until(1, |_| true)[0]["state"] != "stale"
        });
        first.terminate();
        assert_eq!(folder.names(""), ["out"]);
    }
}

#[test]
fn runs_of_one_image_each_share_a_folder() {
    let folder = Folder::with_drive(2);
    Folder::finish(&mut folder.command("mkfifo", "held")).expect(0);
    // It waits for a reader of its report, with its outputs claimed.
    let mut first = Running::start(&mut folder.command("roadseg", "run drive/frames/f0.png --masks m --report held"));
    until(|| folder.path("m").read_dir().is_ok_and(|mut entries| entries.next().is_some()));
    folder.roadseg("run drive/frames/f1.png --masks m").expect(0);
    for source in ["drive/frames/f0.png", "drive/frames"] {
        folder.roadseg(&format!("run {source} --masks m --overwrite")).refused(1, &["another run"]);
    }
    assert_eq!((folder.report("held").len(), first.status()), (1, Some(0)));
    assert_eq!(folder.names("m"), ["f0.png", "f1.png"]);
}
