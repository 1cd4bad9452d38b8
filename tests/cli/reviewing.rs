//! From a long recording to a better model: the closing counts, excerpts, the review and the tools' labels.

use image::{GrayImage, RgbImage};
use roadseg::frame::{FrameBuffer, GreyImage};
use roadseg::scene::Scene;
use serde_json::{Value, json};

use crate::support::{Folder, SIZE};

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

/// Twelve seconds with a covered lens from 2 s, a box from 5.5 s and noise from 9 s, each for 0.8 s.
fn spoiled() -> Folder {
    let folder = Folder::with_drive(120);
    let during = |from_s: f32| format!("enable='between(t,{from_s},{})'", from_s + 0.75);
    let (cover, thing) = ("drawbox=c=0x302820:t=fill", "drawbox=150:90:40:35:0xc03020:fill");
    let filters = format!("{cover}:{},{thing}:{},noise=alls=70:allf=t:{}", during(2.0), during(5.5), during(9.0));
    folder.ffmpeg(&format!("-framerate 10 -i drive/frames/f%d.png -vf {filters} -pix_fmt yuv420p -crf 15 <b>&.mp4"));
    folder
}

#[test]
fn a_run_counts_its_states_and_stops_and_says_what_to_try_when_it_mostly_fails() {
    let folder = Folder::with_video(20);
    folder.ffmpeg("-i plain.mp4 -vf drawbox=c=black:t=fill:enable='between(n,3,8)+gte(n,12)' dark.mp4");
    let log = folder.roadseg("run dark.mp4 --summary dark.json").expect(0).stderr;
    assert!(
        log.contains("6 tracking, 0 blocked, 14 blind, 2 stops")
            && log.contains("only 30%")
            && log.contains("too dark"),
        "{log}"
    );
    let summary = &folder.report("dark.json")[0];
    assert_eq!(
        (&summary["states"], &summary["stops"]),
        (&json!({"tracking": 6, "blocked": 0, "blind": 14, "stale": 0}), &json!(2))
    );
    assert!(!folder.roadseg("run plain.mp4").expect(0).stderr.contains("only"));
}

#[test]
fn an_excerpt_has_the_numbers_stamps_and_pictures_of_the_whole() {
    let folder = Folder::with_video(90);
    folder.ffmpeg("-i plain.mp4 -x264-params keyint=12:open-gop=1:scenecut=0:b-adapt=0 -bf 3 open.mkv");
    folder.ffmpeg("-i plain.mp4 -vf select='lt(mod(n,7),5)' -vsync vfr -g 8 uneven.mp4");
    folder.ffmpeg("-i plain.mp4 -c:v mjpeg intra.avi");
    folder.ffmpeg("-i plain.mp4 -g 10 bare.h264");
    folder.ffmpeg("-ss 0.45 -i plain.mp4 -c copy trimmed.mp4");
    for source in [
        "plain.mp4",
        "open.mkv",
        "uneven.mp4",
        "intra.avi",
        "bare.h264",
        "trimmed.mp4",
        "drive/frames",
        "demo --size 160x90",
    ] {
        let lines = |flags: &str| {
            folder.roadseg(&format!("run {source} --fps 10 --stills --report r.jsonl --overwrite {flags}")).expect(0);
            let line = |line: &Value| {
                (line["frame"].as_u64().unwrap(), line["stamp_ns"].as_u64().unwrap(), line["road_fraction"].to_string())
            };
            folder.report("r.jsonl").iter().map(line).collect::<Vec<_>>()
        };
        let whole = lines("");
        for (start_ms, every) in [(4350, 1), (0, 3), (1200, 37), (6000, 2)] {
            let wanted: Vec<_> =
                whole.iter().filter(|line| line.1 >= start_ms * 1_000_000).step_by(every).cloned().collect();
            assert_eq!(
                lines(&format!("--start {} --every {every}", start_ms as f64 / 1e3)),
                wanted,
                "{source} from {start_ms} ms"
            );
        }
    }
    folder.roadseg("run plain.mp4 --start 60").refused(2, &["ends before"]);
    folder.roadseg("run plain.mp4 --start=-1").refused(2, &["--start"]);
}

#[test]
fn three_spoiled_places_are_the_worst_moments_and_names_stay_text() {
    let folder = spoiled();
    folder.roadseg("review <b>&.mp4 --out out").expect(0);
    let page = text(&folder, "out/index.html");
    let times = page.split("data-time-s=").skip(1).map(|rest| rest.split('>').next().unwrap().parse::<f32>().unwrap());
    let mut worst: Vec<_> = times.take(3).collect();
    worst.sort_by(f32::total_cmp);
    assert!(
        worst.iter().zip([2.0, 5.5, 9.0]).all(|(time_s, from_s)| (from_s - 0.01..from_s + 0.8).contains(time_s)),
        "{worst:?}"
    );
    assert!(page.contains("&lt;b&gt;&amp;.mp4") && !page.contains("<b>&") && !page.contains("http://"));
    assert_eq!(folder.names("out/drafts").len(), 20);
    assert!(score(&folder, "out/drafts") > 0.9, "a draft is the model's own road");

    folder.roadseg("review <b>&.mp4 --out out").refused(2, &["--overwrite"]);
    std::fs::create_dir(folder.path("many")).unwrap();
    std::fs::rename(folder.path("<b>&.mp4"), folder.path("many/a.mp4")).unwrap();
    folder.write("many/b.mp4", "no video");
    folder.write("many/notes.txt", "");
    folder.roadseg("review many --out out --overwrite --every 2 --drafts 3").expect(1);
    let page = text(&folder, "out/index.html");
    assert!(page.contains("many/a.mp4") && page.contains("is not a video") && !page.contains("notes"));
    assert_eq!([folder.names("out/drafts").len(), folder.names("out/drafts-2").len()], [20, 6]);
}

/// Each row's road, as a rectangle.
fn rectangles(truth: &GrayImage) -> Vec<[u32; 3]> {
    let mut found = Vec::new();
    for (y, row) in (0..).zip(truth.chunks(truth.width() as usize)) {
        let mut x = 0;
        for run in row.chunk_by(|a, b| (*a == 255) == (*b == 255)) {
            found.extend((run[0] == 255).then_some([x, x + run.len() as u32, y]));
            x += run.len() as u32;
        }
    }
    found
}

fn labelme_shapes(truth: &GrayImage, class: &str) -> Value {
    let shape = |[left, end, y]: [u32; 3]| json!({"label": class, "shape_type": "rectangle", "points": [[left, y], [end - 1, y]]});
    rectangles(truth).into_iter().map(shape).collect()
}

fn score(folder: &Folder, arguments: &str) -> f64 {
    folder.roadseg(&format!("eval --stills --json {arguments}")).expect(0).json()["mean_iou"].as_f64().unwrap()
}

#[test]
fn reviewing_correcting_and_fitting_gains_on_a_hard_camera() {
    let (folder, mut picture, mut labels) = (Folder::new(), FrameBuffer::default(), GreyImage::default());
    // This camera looks through a grille.
    for (set, seeds) in [("drive", 100..124), ("unseen", 200..216)] {
        ["frames", "labels"]
            .iter()
            .for_each(|part| std::fs::create_dir_all(folder.path(&format!("{set}/{part}"))).unwrap());
        for (number, seed) in seeds.enumerate() {
            Scene::random(seed).render(0.0, SIZE, &mut picture, &mut labels);
            let mut seen = RgbImage::from_raw(320, 180, picture.bytes().into()).unwrap();
            seen.enumerate_pixels_mut()
                .filter(|(x, y, _)| x % 24 < 5 || y % 24 < 5)
                .for_each(|(.., pixel)| pixel.0 = [230, 120, 30]);
            seen.save(folder.path(&format!("{set}/frames/{number:06}.png"))).unwrap();
            let truth = GrayImage::from_raw(320, 180, labels.pixels().into()).unwrap();
            truth.save(folder.path(&format!("{set}/labels/{number:06}.png"))).unwrap();
        }
    }
    folder.roadseg("review drive/frames --out out").expect(0);
    for name in folder.names("out/drafts").iter().filter(|name| name.ends_with(".json")) {
        let truth =
            image::open(folder.path(&format!("drive/labels/{}.png", &name[name.len() - 11..name.len() - 5]))).unwrap();
        let mut draft = folder.report(&format!("out/drafts/{name}")).remove(0);
        draft["shapes"] = labelme_shapes(&truth.into_luma8(), "road");
        folder.write(&format!("out/drafts/{name}"), draft.to_string());
    }
    folder.roadseg("fit out/drafts --out mine.toml").expect(0);
    let (before, after) = (score(&folder, "unseen"), score(&folder, "unseen --config mine.toml"));
    assert!(after > before + 0.03, "{before} to {after}");
}

#[test]
fn labels_are_read_as_the_tools_save_them() {
    let folder = Folder::with_drive(2);
    let (expected, truths) = (score(&folder, "drive"), folder.masks("drive/labels"));
    let place = |name: &str, bytes: Vec<u8>| {
        std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
        folder.write(name, bytes);
    };
    let coco = |class: &str, prefix: &str, segmentation: &dyn Fn(&GrayImage) -> Value| {
        let pictures = [0, 1, 2]
            .map(|id| json!({"id": id, "file_name": format!("{prefix}f{id}.png"), "width": 320, "height": 180}));
        let annotations =
            [0, 1].map(|id| json!({"image_id": id, "category_id": 1, "segmentation": segmentation(&truths[id])}));
        let categories = json!([{"id": 0, "name": "project"}, {"id": 1, "name": class}]);
        json!({"images": pictures, "annotations": annotations, "categories": categories}).to_string().into_bytes()
    };
    let polygons = |truth: &GrayImage| {
        rectangles(truth).iter().map(|&[left, end, y]| json!([left, y, end, y, end, y + 1, left, y + 1])).collect()
    };
    let counts = |truth: &GrayImage| {
        let columns: Vec<_> = (0..320 * 180).map(|at| truth[(at / 180, at % 180)][0] == 255).collect();
        columns.chunk_by(bool::eq).map(|run| run.len() as i64).collect::<Vec<_>>()
    };
    let packed =
        |truth: &GrayImage| {
            let (counts, mut letters) = (counts(truth), String::new());
            for (place, count) in counts.iter().enumerate() {
                let number = count - if place > 2 { counts[place - 2] } else { 0 };
                let length = (1..).find(|length| (-1..=0).contains(&(number >> (5 * length - 1)))).unwrap();
                letters.extend((0..length).map(|part| {
                    char::from(b'0' + (number >> (5 * part) & 31) as u8 + 32 * u8::from(part + 1 < length))
                }));
            }
            json!({"size": [180, 320], "counts": letters})
        };
    place(
        "cvat/annotations/instances_default.json",
        coco("Road", "", &|truth| json!({"size": [180, 320], "counts": counts(truth)})),
    );
    place("studio/result.json", coco("ROAD", "images\\", &polygons));
    place("roboflow/train/_annotations.coco.json", coco("lane", "", &packed));
    for (number, truth) in truths.iter().enumerate() {
        let frame = folder.read(&format!("drive/frames/f{number}.png"));
        for images in ["cvat/images/default", "studio/images", "roboflow/train", "labelme"] {
            place(&format!("{images}/f{number}.png"), frame.clone());
        }
        let labels = json!({"shapes": labelme_shapes(truth, "Road"), "imagePath": format!("..\\f{number}.png"), "imageWidth": 320, "imageHeight": 180});
        place(&format!("labelme/f{number}.json"), format!("\u{feff}{labels}").into_bytes());
        place(&format!("endings/frames/a_{number}_leftImg8bit.png"), frame);
        place(
            &format!("endings/labels/a_{number}_gtFine_labelIds.png"),
            folder.read(&format!("drive/labels/f{number}.png")),
        );
    }
    for set in ["cvat", "studio", "roboflow --road-class lane", "labelme", "endings"] {
        assert_eq!(score(&folder, set), expected, "{set}");
    }
    folder.roadseg("eval roboflow").refused(1, &["--road-class", "\"lane\""]);
    place("studio/result.json", coco("road", "", &|_| json!([])));
    folder.roadseg("eval studio").refused(1, &["result.json", "only a box"]);
    std::fs::remove_file(folder.path("labelme/f1.png")).unwrap();
    folder.roadseg("eval labelme").refused(1, &["f1.json", "not in the folder"]);
}
