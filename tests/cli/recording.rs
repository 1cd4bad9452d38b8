use crate::support::{Folder, Watched, iou};

fn stamps(folder: &Folder, report: &str) -> Vec<serde_json::Value> {
    folder.report(report).iter().map(|line| line["stamp_ns"].clone()).collect()
}

#[test]
fn a_recording_replays_to_the_same_masks_and_stamps() {
    let folder = Folder::with_video(5);
    folder.ffmpeg("-i plain.mp4 -c:v rawvideo -pix_fmt yuyv422 webcam.avi");
    folder.ffmpeg("-i plain.mp4 -c:v mjpeg -pix_fmt yuvj422p jpeg.avi");
    folder.ffmpeg("-i plain.mp4 -vf vflip,hflip turned.mp4");
    for (source, flags) in [
        ("demo --size 161x91 --frames 5 --fps 7", "--fov 70"),
        ("plain.mp4", ""),
        ("webcam.avi", ""),
        ("jpeg.avi", ""),
        ("turned.mp4", "--upside-down"),
    ] {
        folder
            .roadseg(&format!("run {source} {flags} --masks first --report first.jsonl --record drive.mkv --overwrite"))
            .expect(0);
        folder.roadseg(&format!("run drive.mkv {flags} --masks again --report again.jsonl --overwrite")).expect(0);
        assert_eq!(stamps(&folder, "first.jsonl"), stamps(&folder, "again.jsonl"), "{source}");
        assert!(folder.masks("first") == folder.masks("again") && folder.names("again").len() == 5, "{source}");
        assert!(iou(&folder.masks("again")[0], &folder.masks("drive/labels")[0]) > 0.9, "{source}");
    }
}

#[test]
fn a_compressed_recording_is_small_and_keeps_its_stamps() {
    let folder = Folder::new();
    folder.write("small.toml", "record.compress = true");
    let demo = "run demo --size 320x180 --frames 20 --fps 29";
    folder.roadseg(&format!("{demo} --record whole.mkv")).expect(0);
    folder.roadseg(&format!("{demo} --record small.mkv --config small.toml --report first")).expect(0);
    folder.roadseg("run small.mkv --report again").expect(0);
    assert_eq!(stamps(&folder, "first"), stamps(&folder, "again"));
    assert!(4 * folder.read("small.mkv").len() < folder.read("whole.mkv").len());
}

#[test]
fn a_recording_survives_the_sudden_end_of_its_process() {
    let folder = Folder::new();
    let mut node = Watched::start(&mut folder.command("roadseg", "run demo --size 160x90 --record drive.mkv"));
    node.fresh(120);
    drop(node);
    let finished = folder.roadseg("run drive.mkv --report again");
    assert!([0, 3].contains(&finished.status), "{}", finished.stderr);
    // All but its queue and the last half second.
    assert!(folder.report("again").len() >= 120 - 15 - 16);
}

#[test]
fn a_recording_of_the_first_release_replays_with_its_stamps() {
    let folder = Folder::new();
    folder.write("drive.mkv", include_bytes!("../released/drive.mkv"));
    folder.roadseg("run drive.mkv --report again").expect(0);
    assert_eq!(stamps(&folder, "again"), [0, 142_857_143, 285_714_286]);
}
