use crate::support::{Folder, iou};

#[test]
fn one_scene_gives_the_same_masks_however_a_device_saved_it() {
    let folder = Folder::with_video(12);
    folder.roadseg("run plain.mp4 --masks plain").expect(0);
    let plain = folder.masks("plain");
    assert_eq!((plain.len(), plain[0].dimensions()), (12, (320, 180)));

    for (turn, degrees) in [("transpose=1", 90), ("transpose=2", 270), ("hflip,vflip", 180)] {
        folder.ffmpeg(&format!("-i plain.mp4 -vf {turn} -crf 15 turned.mp4"));
        // ffmpeg 6.1 replaced the one way of tagging a rotation by the other.
        let tagged = format!("-v error -y -display_rotation {degrees} -i turned.mp4 -c copy {degrees}.mp4");
        if Folder::finish(&mut folder.command("ffmpeg", &tagged)).status != 0 {
            folder.ffmpeg(&format!("-i turned.mp4 -c copy -metadata:s:v rotate={degrees} {degrees}.mp4"));
        }
    }
    let full_709 = "-vf scale=out_range=pc:out_color_matrix=bt709 -color_range pc -colorspace bt709";
    folder.ffmpeg(&format!(
        "-i plain.mp4 {full_709} -c:v libx265 -x265-params log-level=none -crf 15 -pix_fmt yuv420p10le deep.mov"
    ));
    folder.ffmpeg("-i plain.mp4 -vf scale=319:179 -c:v mjpeg -q:v 2 -pix_fmt yuvj422p odd.avi");
    folder.ffmpeg("-i plain.mp4 -c:v rawvideo -pix_fmt bgr24 rgb.avi");
    folder.ffmpeg("-i plain.mp4 -c:v ffv1 -pix_fmt gbrp planar.mkv");
    folder.ffmpeg("-i plain.mp4 -f lavfi -i sine=d=3 -c:v copy longer-sound.mkv");
    folder.ffmpeg("-i plain.mp4 -c copy bare.h264");
    folder.write("12:30 100%.mp4".replace(' ', "_").as_str(), folder.read("plain.mp4"));

    for name in [
        "90.mp4",
        "270.mp4",
        "180.mp4",
        "deep.mov",
        "odd.avi",
        "rgb.avi",
        "planar.mkv",
        "longer-sound.mkv",
        "bare.h264",
        "12:30_100%.mp4",
    ] {
        folder.roadseg(&format!("run {name} --masks {name}.masks")).expect(0);
        let masks = folder.masks(&format!("{name}.masks"));
        assert_eq!(
            (masks.len(), masks[0].dimensions()),
            (12, if name == "odd.avi" { (319, 179) } else { (320, 180) }),
            "{name}"
        );
        assert!(masks.iter().zip(&plain).all(|(mask, plain)| iou(plain, mask) > 0.95), "{name}");
    }
}

#[test]
fn each_mask_has_its_own_frame_s_size_when_the_size_changes() {
    let folder = Folder::with_video(10);
    folder.ffmpeg("-i plain.mp4 -c:v libx264 first.ts");
    folder.ffmpeg("-i plain.mp4 -vf scale=480:270 -c:v libx264 second.ts");
    folder.write("both.ts", [folder.read("first.ts"), folder.read("second.ts")].concat());
    folder.roadseg("run both.ts --masks masks --overlay overlay.mp4").expect(0);
    let sizes: Vec<_> = folder.masks("masks").iter().map(|mask| mask.dimensions()).collect();
    assert_eq!(sizes, [[(320, 180); 10], [(480, 270); 10]].concat());
    assert_eq!(folder.probe("overlay.mp4"), "h264,320,180,yuv420p,20");
}

#[test]
fn a_variable_rate_keeps_its_stamps() {
    let folder = Folder::with_video(5);
    folder.ffmpeg("-i plain.mp4 -vf setpts=N*N/10/TB -vsync passthrough uneven.mkv");
    folder.roadseg("run uneven.mkv --report report").expect(0);
    let stamps: Vec<_> =
        folder.report("report").iter().map(|line| line["stamp_ns"].as_i64().unwrap() / 1_000_000).collect();
    assert_eq!(stamps, [0, 100, 400, 900, 1600]);
}

#[test]
fn a_folder_is_read_in_natural_order_and_strays_are_passed_over() {
    let folder = Folder::with_drive(12);
    for stray in ["Thumbs.db", "notes.txt", "._f1.png", ".DS_Store"] {
        folder.write(&format!("drive/frames/{stray}"), "not a picture");
    }
    folder.roadseg("run drive/frames --fps 10 --masks masks --report report").expect(0);
    for (index, line) in folder.report("report").iter().enumerate() {
        let mask = image::open(folder.path(&format!("masks/f{index}.png"))).unwrap().into_luma8();
        let road = mask.iter().filter(|&&pixel| pixel == 255).count() as f64 / mask.len() as f64;
        assert!((line["road_fraction"].as_f64().unwrap() - road).abs() < 1e-6, "f{index} is frame {index}");
        assert_eq!(line["stamp_ns"], index * 100_000_000);
    }
    assert_eq!((folder.names("masks").len(), folder.report("report").len()), (12, 12));
}

#[test]
fn a_still_does_not_depend_on_its_neighbours() {
    let folder = Folder::with_drive(4);
    folder.roadseg("run drive/frames --stills --masks all").expect(0);
    folder.roadseg("run drive/frames/f3.png --masks one").expect(0);
    assert_eq!(folder.read("all/f3.png"), folder.read("one/f3.png"));
}

#[test]
fn a_broken_image_in_a_folder_is_named_and_passed_over() {
    let folder = Folder::with_drive(3);
    folder.ffmpeg("-i drive/frames/f0.png -q:v 2 whole.jpg");
    let jpeg = folder.read("whole.jpg");
    folder.write("drive/frames/cut.jpg", &jpeg[..jpeg.len() / 2]);
    folder.write("drive/frames/f1.png", &folder.read("drive/frames/f1.png")[..5000]);
    assert!(folder.roadseg("run drive/frames --masks masks").expect(3).stderr.contains("cut.jpg"));
    assert_eq!(folder.names("masks"), ["f0.png", "f2.png"]);
}
