//! Containers as dashcams, editors and camcorders write them.

use roadseg::source::{Capture, Reading, Source, Video};

use crate::support::Folder;

#[test]
fn the_first_video_track_is_read_and_the_others_are_named() {
    let folder = Folder::with_video(5);
    // The second is larger and has more bits, so libav calls it the best.
    let tracks = "-filter_complex [0]scale=480:270,noise=alls=20[rear] -map 0:v -map [rear] -crf:v:1 5";
    folder.ffmpeg(&format!("-i plain.mp4 {tracks} -disposition:v:0 0 -disposition:v:1 default both.mp4"));
    folder.ffmpeg("-i both.mp4 -map 0 -c copy both.ts");
    folder.write("rear.toml", "source.track = 1");
    for source in ["both.mp4", "-"] {
        let run = |flags: &str| {
            let mut command = folder.command("roadseg", &format!("run {source} --masks masks --overwrite {flags}"));
            Folder::finish(command.stdin(std::fs::File::open(folder.path("both.ts")).unwrap()))
        };
        let sizes = || folder.masks("masks").iter().map(|mask| mask.dimensions()).collect::<Vec<_>>();
        let log = run("").expect(0).stderr;
        assert_eq!(sizes(), [(320, 180); 5]);
        assert!(log.matches("--track").count() == 1 && log.contains("1 (480x270)"), "{log}");
        for (flags, size) in [
            ("--track 1", (480, 270)),
            ("--config rear.toml --track 0", (320, 180)),
            ("--config rear.toml", (480, 270)),
        ] {
            assert!(!run(flags).expect(0).stderr.contains("--track"));
            assert_eq!(sizes(), [size; 5]);
        }
        run("--track 2").refused(2, &["no video track 2", "0 (320x180), 1 (480x270)"]);
    }
    folder.roadseg("run drive/frames --track 0").refused(2, &["--track applies to videos"]);
}

#[test]
fn a_video_trimmed_by_an_edit_list_is_whole() {
    let folder = Folder::with_video(20);
    folder.ffmpeg("-i plain.mp4 -f lavfi -i sine=d=2 -c:v copy sound.mov");
    for whole in ["plain.mp4", "sound.mov"] {
        folder.ffmpeg(&format!("-ss 0.8 -i {whole} -c copy -movflags +faststart trimmed-{whole}"));
        // As some editors do, the file's header keeps the length from before the edit, here in milliseconds.
        let mut bytes = folder.read(&format!("trimmed-{whole}"));
        let header = memchr::memmem::find(&bytes, b"mvhd").unwrap();
        bytes[header + 20..][..4].copy_from_slice(&2000u32.to_be_bytes());
        folder.write(&format!("trimmed-{whole}"), bytes);
        folder.roadseg(&format!("run trimmed-{whole} --report report --overwrite")).expect(0);
        let stamps: Vec<_> = folder.report("report").iter().map(|line| line["stamp_ns"].as_i64().unwrap()).collect();
        assert_eq!(stamps, (0..12).map(|frame| frame * 100_000_000).collect::<Vec<_>>());
        assert_eq!(Video::open(&folder.path(&format!("trimmed-{whole}")), 30.0).unwrap().info().frames, Some(12));
    }
    let trimmed = folder.read("trimmed-plain.mp4");
    folder.write("cut.mp4", &trimmed[..trimmed.len() * 8 / 10]);
    folder.roadseg("run cut.mp4 --report report --overwrite").expect(3);
}

/// The clear range of each frame.
fn ranges_m(folder: &Folder, arguments: &str) -> Vec<f64> {
    folder.roadseg(&format!("run {arguments} --config mount.toml --report report --overwrite")).expect(0);
    folder.report("report").iter().map(|line| line["clear_range_m"].as_f64().unwrap()).collect()
}

#[test]
fn pixels_that_are_not_square_change_neither_the_range_nor_the_overlay_s_shape() {
    let folder = Folder::with_video(3);
    // The corridor runs off the road, and where it does so shows a wrong camera.
    folder.write("mount.toml", "mount = { height_m = 1.5, pitch_deg = 5, yaw_deg = 6 }");
    let camera = roadseg::geometry::Intrinsics::from_field_of_view(crate::support::SIZE, 70.0).unwrap();
    folder.write("camera.yaml", roadseg::geometry::write_ros_yaml(&camera));
    folder.ffmpeg("-i plain.mp4 -vf scale=480:180,setdar=16/9 -crf 10 tall.mp4");
    folder.ffmpeg("-i plain.mp4 -vf scale=240:180,setdar=16/9 -f yuv4mpegpipe wide.y4m");
    folder.ffmpeg("-i plain.mp4 -vf scale=480:180,setsar=1 -crf 10 untagged.mp4");
    folder.ffmpeg("-i untagged.mp4 -c copy -aspect 16:9 container.mkv");
    let plain = ranges_m(&folder, "plain.mp4 --fov 70");
    let is_same =
        |ranges: &[f64]| ranges.len() == 3 && ranges.iter().zip(&plain).all(|(a, b)| (a / b - 1.0).abs() < 0.12);
    assert!(!is_same(&ranges_m(&folder, "untagged.mp4 --fov 70")), "{plain:?}");
    for arguments in
        ["tall.mp4 --fov 70", "container.mkv --fov 70", "wide.y4m --fov 70", "tall.mp4 --calibration camera.yaml"]
    {
        let ranges = ranges_m(&folder, arguments);
        assert!(is_same(&ranges), "{arguments}: {ranges:?} for {plain:?}");
    }
    let tall = ranges_m(&folder, "tall.mp4 --fov 70 --overlay overlay.mp4 --record record.mkv --masks masks");
    assert_eq!(folder.probe("overlay.mp4"), "h264,320,180,yuv420p,3");
    assert_eq!(folder.masks("masks")[0].dimensions(), (480, 180));
    assert_eq!(ranges_m(&folder, "record.mkv --fov 70"), tall);

    let mut piped = folder.command("roadseg", "run - --fov 70 --config mount.toml --report piped");
    Folder::finish(piped.stdin(std::fs::File::open(folder.path("wide.y4m")).unwrap())).expect(0);
    assert!(is_same(
        &folder.report("piped").iter().map(|line| line["clear_range_m"].as_f64().unwrap()).collect::<Vec<_>>()
    ));
}

/// Writes `hole.mp4`. The hole takes the start of a packet, since noise within one can be valid H.264.
fn write_with_hole(folder: &Folder) {
    let probed = Folder::finish(&mut folder.command("ffprobe", "-v error -show_entries packet=pos -of json plain.mp4"));
    let packets = probed.json()["packets"].as_array().unwrap().clone();
    let start: usize = packets[packets.len() / 2 + 2]["pos"].as_str().unwrap().parse().unwrap();
    let mut bytes = folder.read("plain.mp4");
    bytes[start - 1500..start + 1500].fill(0xa5);
    folder.write("hole.mp4", bytes);
}

#[test]
fn damaged_video_keeps_every_frame_that_decodes() {
    let folder = Folder::with_video(40);
    folder.ffmpeg("-i plain.mp4 -c copy plain.mkv");
    let (mp4, mkv) = (folder.read("plain.mp4"), folder.read("plain.mkv"));
    folder.write("cut.mp4", &mp4[..mp4.len() / 2]);
    folder.write("cut.mkv", &mkv[..mkv.len() / 2]);
    write_with_hole(&folder);
    for (name, kept) in [("cut.mp4", 14..26), ("cut.mkv", 14..26), ("hole.mp4", 35..41)] {
        let finished = folder.roadseg(&format!("run {name} --masks {name}.masks")).expect(3);
        assert!(finished.stderr.contains(&format!("{name} is damaged")), "{}", finished.stderr);
        let count = folder.names(&format!("{name}.masks")).len();
        assert!(kept.contains(&count), "{name}: {count}");
    }
}

#[test]
fn damage_in_one_video_does_not_restart_another() {
    let folder = Folder::with_video(20);
    write_with_hole(&folder);
    let [whole, damaged] = ["plain.mp4", "hole.mp4"].map(|name| Video::open(&folder.path(name), 30.0).unwrap());
    // A restart would open it again by its name.
    std::fs::remove_file(folder.path("plain.mp4")).unwrap();
    let play = |mut video: Video| {
        let readings = (0..1000).map(|_| video.read(&mut Capture::default()).unwrap());
        readings.take_while(|reading| *reading != Reading::End).collect::<Vec<_>>()
    };
    assert!(play(damaged).iter().any(|reading| matches!(reading, Reading::Damage(_))));
    assert_eq!(play(whole), [const { Reading::Frame }; 20]);
}
