use crate::support::Folder;

#[test]
fn what_is_not_a_picture_gets_one_line_and_leaves_no_output() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("nothing")).unwrap();
    folder.write("empty.mp4", "");
    for name in ["words.mp4", "words.txt", "words.png"] {
        folder.write(name, "These are only words.\n".repeat(500));
    }
    folder.ffmpeg("-f lavfi -i sine=d=1 sound.wav");
    folder.ffmpeg("-f lavfi -i testsrc=s=16x16:d=0.2 tiny.mp4");
    folder.ffmpeg("-f lavfi -i testsrc=s=8200x64:d=0.1 -c:v mjpeg wide.avi");
    // Only a header, so nothing but its size can be the reason.
    folder.write("huge.pgm", "P5\n60000 60000\n255\n");
    for (name, cause) in [
        ("missing.mp4", "No such file"),
        ("nothing", "no images"),
        ("empty.mp4", "empty"),
        ("words.mp4", "not a video"),
        ("words.txt", "no video"),
        ("words.png", "PNG"),
        ("sound.wav", "no video"),
        ("tiny.mp4", "16x16"),
        ("wide.avi", "8200x64"),
        ("huge.pgm", "60000x60000"),
    ] {
        folder.roadseg(&format!("run {name} --masks masks")).refused(1, &[name, cause]);
        assert!(folder.path("masks").read_dir().into_iter().flatten().next().is_none());
    }
}

#[test]
fn bad_settings_are_named_with_status_two() {
    let folder = Folder::new();
    folder.write("typo.toml", "[model]\nhalf_live_s = 1\n");
    folder.roadseg("run demo --config typo.toml").refused(2, &["typo.toml", "line 2", "half_live_s"]);
    folder.roadseg("run demo --config missing.toml").refused(2, &["missing.toml"]);
    folder.roadseg("run demo --config /dev/zero").refused(2, &["4 MiB"]);
    folder.roadseg("run demo --fps 0").refused(2, &["--fps"]);
    for arguments in ["run", "run demo --model best", "run demo --frames 0", "bench --size 9000x9000"] {
        folder.roadseg(arguments).expect(2);
    }
}
