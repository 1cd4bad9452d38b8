//! `launch/batch.sh`, with nothing on the path but what every Debian has.

use std::path::Path;

use crate::support::{Finished, Folder};

const TOOLS: &str = "awk basename bash cat cksum cmp cut flock grep mkdir nproc realpath sed tail xargs";

fn with_list(list: &str) -> Folder {
    let folder = Folder::with_video(2);
    folder.write("list", list);
    std::fs::create_dir(folder.path("bin")).unwrap();
    let tools = TOOLS.split(' ').map(|tool| Path::new("/usr/bin").join(tool));
    for tool in tools.chain([env!("CARGO_BIN_EXE_roadseg").into()]) {
        std::os::unix::fs::symlink(&tool, folder.path("bin").join(tool.file_name().unwrap())).unwrap();
    }
    folder
}

fn batch(folder: &Folder, flags: &str) -> Finished {
    let mut command = folder.command(concat!(env!("CARGO_MANIFEST_DIR"), "/launch/batch.sh"), "list out");
    Folder::finish(command.args(flags.split_whitespace()).env("PATH", folder.path("bin")))
}

/// With their timings, which no two runs share.
fn reports(folder: &Folder) -> Vec<Vec<serde_json::Value>> {
    folder.names("out").iter().map(|name| folder.report(&format!("out/{name}/report.jsonl"))).collect()
}

#[test]
fn a_file_is_read_whatever_its_name_would_mean() {
    let folder = with_list("demo\n-\nros2:x\n");
    for name in ["demo", "-", "ros2:x"] {
        folder.write(name, folder.read("plain.mp4"));
    }
    assert_eq!(batch(&folder, "").expect(0).stdout, b"3 done, 0 damaged, 0 failed\n");
    assert_eq!(reports(&folder).iter().map(Vec::len).collect::<Vec<_>>(), [2; 3]);
}

#[test]
fn a_result_is_made_again_only_when_a_file_that_it_depends_on_has_changed() {
    let folder = with_list("plain.mp4\n");
    let camera = |focal: u32| {
        let matrix = format!("camera_matrix: {{rows: 3, cols: 3, data: [{focal}, 0, 160, 0, {focal}, 90, 0, 0, 1]}}");
        let lens = "distortion_model: plumb_bob\ndistortion_coefficients: {rows: 1, cols: 5, data: [0, 0, 0, 0, 0]}";
        folder.write("camera.yaml", format!("image_width: 320\nimage_height: 180\n{matrix}\n{lens}\n"));
    };
    camera(228);
    folder.write("car.toml", "calibration.file = 'camera.yaml'\nmount = { height_m = 1.5, pitch_deg = 5 }");
    batch(&folder, "--config car.toml").expect(0);
    let first = reports(&folder);

    batch(&folder, "--config car.toml --fps 0").expect(1);
    batch(&folder, "--config car.toml").expect(0);
    assert_eq!(reports(&folder), first);

    camera(300);
    batch(&folder, "--config car.toml").expect(0);
    assert_ne!(reports(&folder)[0][1]["clear_range_m"], first[0][1]["clear_range_m"]);
}
