use std::fs::File;

use image::codecs::jpeg::JpegEncoder;
use image::{GrayImage, ImageBuffer, Luma, Rgb, RgbImage, Rgba, RgbaImage};
use roadseg::frame::{FrameBuffer, GreyImage};
use roadseg::scene::Scene;

use crate::support::{Folder, SIZE};

/// Unrelated scenes. The user counts only the near road as theirs, as no shipped model does.
fn write_set(folder: &Folder, name: &str, seeds: std::ops::Range<u64>) {
    let (mut picture, mut labels) = (FrameBuffer::default(), GreyImage::default());
    for seed in seeds {
        Scene::random(seed).render(0.0, SIZE, &mut picture, &mut labels);
        let mut marks = labels.pixels().to_vec();
        marks.chunks_mut(320).take(125).flatten().filter(|mark| **mark == 255).for_each(|mark| *mark = 0);
        for (part, bytes, colour) in
            [("frames", picture.bytes(), image::ColorType::Rgb8), ("labels", &marks, image::ColorType::L8)]
        {
            std::fs::create_dir_all(folder.path(&format!("{name}/{part}"))).unwrap();
            image::save_buffer(folder.path(&format!("{name}/{part}/{seed}.png")), bytes, 320, 180, colour).unwrap();
        }
    }
}

fn score(folder: &Folder, arguments: &str) -> f64 {
    folder.roadseg(&format!("eval --stills --json {arguments}")).expect(0).json()["mean_iou"].as_f64().unwrap()
}

#[test]
fn ten_frames_adapt_the_model_and_the_file_is_checked() {
    let folder = Folder::new();
    write_set(&folder, "mine", 100..110);
    write_set(&folder, "unseen", 200..220);
    let report = String::from_utf8(folder.roadseg("fit mine --out my.toml").expect(0).stdout).unwrap();
    assert!(report.contains("before") && report.contains("after") && report.contains("is adapted"), "{report}");
    let (before, after) = (score(&folder, "unseen"), score(&folder, "unseen --config my.toml"));
    assert!(after > before + 0.03, "{before} to {after}");

    let text = String::from_utf8(folder.read("my.toml")).unwrap();
    let with = |from: &str, to: &str| folder.write("changed.toml", text.replacen(from, to, 1));
    let eval = || folder.roadseg("eval unseen --config changed.toml");
    with("version = 2\n\n[model.adaptation.", "version = 3\n\n[model.adaptation.");
    eval().refused(2, &["changed.toml", "version 3"]);
    with("parameters = \"", "parameters = \"AAAA");
    eval().refused(2, &["changed.toml", "damaged"]);
    for length in [text.len() / 2, text.find("[model.adaptation.weights.fusion_alone]").unwrap()] {
        folder.write("changed.toml", &text[..length]);
        eval().refused(2, &["changed.toml"]);
    }

    // Whatever weights it is laid over, it is the adapted ones that run.
    folder.roadseg("fit --from-scratch --steps 1 --out other.toml").expect(0);
    let (mut table, other): (toml::Table, toml::Table) =
        (text.parse().unwrap(), String::from_utf8(folder.read("other.toml")).unwrap().parse().unwrap());
    table["model"].as_table_mut().unwrap().insert("weights".into(), other["model"]["weights"].clone());
    folder.write("changed.toml", table.to_string());
    assert_eq!(score(&folder, "unseen --config changed.toml"), after);
}

#[test]
fn the_defaults_are_kept_where_nothing_is_gained() {
    let folder = Folder::with_drive(3);
    let report = String::from_utf8(folder.roadseg("fit drive --out my.toml").expect(0).stdout).unwrap();
    assert!(report.contains("defaults are kept"), "{report}");
    assert_eq!(folder.read("my.toml"), b"version = 1\n");
    Folder::with_drive(2).roadseg("fit drive --out my.toml").refused(2, &["at least 3"]);
}

#[test]
fn labels_are_read_as_people_make_them() {
    let folder = Folder::with_drive(1);
    let (path, truth) = (folder.path("drive/labels/f0.png"), folder.masks("drive/labels").remove(0));
    let is_road = |x, y| truth[(x, y)][0] == 255;
    let grey = |road, rest| GrayImage::from_fn(320, 180, |x, y| Luma([if is_road(x, y) { road } else { rest }]));
    let palette = |colours: &[u8], road: u8| {
        let mut encoder = png::Encoder::new(File::create(&path).unwrap(), 320, 180);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_depth(png::BitDepth::Four);
        encoder.set_palette(colours);
        let packed: Vec<_> = grey(road, 0).chunks(2).map(|pair| pair[0] << 4 | pair[1]).collect();
        encoder.write_header().unwrap().write_image_data(&packed).unwrap();
    };
    let expected = score(&folder, "drive");
    let is_read =
        |flags: &str| assert!((score(&folder, &format!("drive {flags}")) - expected).abs() < 0.003, "{flags}");

    grey(1, 0).save(&path).unwrap();
    is_read("");
    ImageBuffer::from_fn(320, 180, |x, y| Luma([u16::from(is_road(x, y))])).save(&path).unwrap();
    is_read("");
    image::imageops::blur(&grey(255, 0), 1.0).save(&path).unwrap();
    is_read("");
    RgbaImage::from_fn(320, 180, |x, y| Rgba([255, 255, 255, 255 * u8::from(is_road(x, y))])).save(&path).unwrap();
    is_read("");
    let soft = image::imageops::blur(&grey(255, 0), 2.0);
    RgbaImage::from_fn(320, 180, |x, y| Rgba([255, 255, 255, soft[(x, y)][0] / 2])).save(&path).unwrap();
    is_read("");
    ImageBuffer::from_fn(320, 180, |x, y| Luma([257 * u16::from(soft[(x, y)][0])])).save(&path).unwrap();
    is_read("");
    ImageBuffer::from_fn(320, 180, |x, y| Rgb([u16::from(is_road(x, y)); 3])).save(&path).unwrap();
    is_read("");
    grey(255, 0).write_with_encoder(JpegEncoder::new_with_quality(File::create(&path).unwrap(), 100)).unwrap();
    is_read("");
    folder.roadseg("eval drive --road-value 255").refused(1, &["JPEG", "PNG"]);
    palette(&[0, 0, 0, 128, 0, 0], 1);
    is_read("");

    ImageBuffer::from_fn(320, 180, |x, y| Luma([if is_road(x, y) { 7000u16 } else { 26001 }])).save(&path).unwrap();
    folder.roadseg("eval drive").refused(1, &["7000, 26001", "--road-value"]);
    is_read("--road-value 7000");
    palette(&[70, 70, 70, 0, 0, 142, 128, 64, 128], 2);
    folder.roadseg("eval drive").refused(1, &["f0.png", "2 (#804080)", "--road-value"]);
    ["--road-value 2", "--road-value #804080", "--road-value 128,64,128 --road-value 1"].into_iter().for_each(is_read);
    RgbImage::from_fn(320, 180, |x, y| Rgb(if is_road(x, y) { [128, 64, 128] } else { [255; 3] })).save(&path).unwrap();
    is_read("--road-value 804080");
    grey(7, 1).save(&path).unwrap();
    is_read("--road-value 7");
    grey(1, 255).save(&path).unwrap();
    folder.roadseg("eval drive").refused(1, &["1, 255", "--road-value"]);
}

#[test]
fn every_mismatched_name_and_size_is_listed() {
    let folder = Folder::with_drive(5);
    for name in ["f1", "f2"] {
        GrayImage::new(100, 50).save(folder.path(&format!("drive/labels/{name}.png"))).unwrap();
    }
    std::fs::rename(folder.path("drive/labels/f3.png"), folder.path("drive/labels/f3_mask.png")).unwrap();
    let words = ["frames/f3.png", "labels/f3_mask.png", "labels/f1.png (100x50 for 320x180)", "labels/f2.png"];
    folder.roadseg("fit drive --out my.toml").refused(1, &words);
    Folder::with_drive(3).roadseg("fit drive --out my.toml --road-value 9").refused(1, &["no road"]);
}

#[test]
fn labels_that_cannot_be_meant_adapt_nothing() {
    let folder = Folder::with_drive(3);
    let inverted = "drive --road-value 0";
    folder.roadseg(&format!("fit {inverted} --out my.toml")).refused(1, &["road at the top"]);
    assert!(folder.roadseg(&format!("eval {inverted}")).expect(0).stderr.contains("road at the top"));
    folder
        .roadseg(&format!("fit {inverted} --road-value 255 --road-value 64 --out my.toml"))
        .refused(1, &["everything"]);
    folder.roadseg("fit drive/frames --out my.toml").refused(1, &["both frames/ and labels/"]);
}

#[test]
fn the_set_of_a_camera_that_hangs_upside_down_is_turned() {
    let folder = Folder::with_drive(2);
    let upright = score(&folder, "drive");
    for part in ["drive/frames", "drive/labels"] {
        for path in folder.names(part).iter().map(|name| folder.path(&format!("{part}/{name}"))) {
            image::open(&path).unwrap().rotate180().save(&path).unwrap();
        }
    }
    folder.write("hanging.toml", "source.upside_down = true");
    assert_eq!(score(&folder, "drive --config hanging.toml"), upright);
}

#[test]
fn weights_that_the_first_release_fitted_score_as_they_did() {
    let folder = Folder::new();
    write_set(&folder, "mine", 100..110);
    let mut table: toml::Table = include_str!("../released/adapted.toml").parse().unwrap();
    folder.write("adapted.toml", table.to_string());
    table["model"].as_table_mut().unwrap().retain(|key, _| key == "weights");
    folder.write("fitted.toml", table.to_string());
    // As tests/released/README.md says that release scored them.
    for (file, released) in [("fitted.toml", 0.623), ("adapted.toml", 0.9465)] {
        let migrated = score(&folder, &format!("mine --config {file}"));
        assert!((migrated - released).abs() < 0.02, "{file}: {migrated}");
    }
    folder.write("damaged.toml", table.to_string().replacen("context = \"", "context = \"AAAA", 1));
    folder.roadseg("eval mine --config damaged.toml").refused(2, &["damaged.toml", "damaged"]);

    folder.roadseg("fit mine --config fitted.toml --out again.toml").expect(0);
    assert!(score(&folder, "mine --config again.toml") >= score(&folder, "mine --config fitted.toml"));
}
