//! Each kind of file that roadseg parses itself: some good ones, and a use of any bytes that must not panic or hang.
//!
//! The property tests and the fuzzer share it.

#[path = "cdr.rs"]
mod cdr;

use std::io::Cursor;
use std::path::Path;

use base64::{Engine, prelude::BASE64_STANDARD};
use cdr::{Cdr, Logged, mcap_file};
use roadseg::frame::{FrameBuffer, GreyImage, PixelFormat, Size};
use roadseg::geometry::{CalibrationSettings, read_calibration};
use roadseg::ros::RosArguments;
use roadseg::settings::Settings;
use roadseg::source::{Bag, BagFiles, Capture, Pipe, Reading, Source};
use roadseg::train::LabelledSet;
use roadseg::{Estimate, RoadModel};

pub struct Reader {
    pub name: &'static str,
    pub examples: fn() -> Vec<Vec<u8>>,
    /// It gets an empty folder and the bytes, and says whether it could use them.
    pub read: fn(&Path, &[u8]) -> bool,
}

pub const READERS: [Reader; 12] = [
    Reader { name: "settings", examples: settings_files, read: settings },
    Reader { name: "camera", examples: camera_files, read: camera },
    Reader { name: "parameters", examples: parameter_files, read: parameters },
    Reader { name: "pipe", examples: streams, read: pipe },
    Reader { name: "labels", examples: || vec![picture(image::ImageFormat::Png)], read: labels },
    Reader { name: "labelme", examples: labelme_files, read: |folder, bytes| drawing(folder, "a.json", bytes) },
    Reader { name: "coco", examples: coco_files, read: |folder, bytes| drawing(folder, "annotations.json", bytes) },
    Reader { name: "packet", examples: packets, read: packet },
    Reader { name: "message", examples: messages, read: message },
    Reader {
        name: "mcap",
        examples: || [true, false].map(|chunks| mcap_of(&messages()[0], chunks)).into(),
        read: mcap,
    },
    Reader { name: "sqlite", examples: sqlite_files, read: |folder, bytes| bag(&write(folder, "a.db3", bytes)) },
    Reader { name: "metadata", examples: metadata_files, read: metadata },
];

fn write(folder: &Path, name: &str, bytes: &[u8]) -> std::path::PathBuf {
    std::fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
    std::fs::write(folder.join(name), bytes).unwrap();
    folder.join(name)
}

fn texts(texts: &[&str]) -> Vec<Vec<u8>> {
    texts.iter().map(|text| text.as_bytes().into()).collect()
}

fn picture(format: image::ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image::GrayImage::from_fn(32, 32, |x, y| [if x < y { 255 } else { 0 }].into())
        .write_to(&mut bytes, format)
        .unwrap();
    bytes.into_inner()
}

/// Whether it gives a frame. It must come to an end.
fn drain(mut source: impl Source) -> bool {
    let (mut capture, mut frames) = (Capture::default(), 0);
    for _ in 0..100_000 {
        match source.read(&mut capture) {
            Ok(Reading::Frame) => frames += usize::from(capture.picture.frame().size().area() > 0),
            Ok(Reading::End) | Err(_) => return frames > 0,
            Ok(_) => assert!(source.info().period.as_secs_f64() > 0.0),
        }
    }
    panic!("it never ends");
}

fn settings_files() -> Vec<Vec<u8>> {
    let full = "[model]\nhorizon_fraction = 0.4\nsmoothing_s = 0.1\nown_vehicle.polygon_fraction = [[0, 1], [0.5, 0.9], [1, 1]]\n\
        [calibration]\nfield_of_view_deg = 70\n[mount]\nheight_m = 1.5\npitch_deg = 5\nroll_deg = 1\nyaw_deg = 2\nforward_m = 1\n\
        [vehicle]\nwidth_m = 1.8\nfront_m = 2.0\n[ground]\ncell_m = 0.5\nlength_m = 30.0\npatch_range_m = [4.0, 6.5]\n";
    texts(&[full, include_str!("../../launch/trail.toml"), include_str!("../../launch/raspberry-pi.toml")])
}

/// What is accepted can be saved, read again and run.
fn settings(_: &Path, bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    // Such settings would have it read some other file.
    let Some(settings) =
        Settings::parse(&text.replace("mask_image", "")).ok().filter(|read| read.files().next().is_none())
    else {
        return false;
    };
    assert_eq!(Settings::parse(&settings.to_toml()).unwrap(), settings);
    let (mut picture, mut estimate) = (FrameBuffer::default(), Estimate::default());
    let pixels = picture.reshape(PixelFormat::Grey, Size::fixed(64, 48));
    pixels.iter_mut().enumerate().for_each(|(place, pixel)| *pixel = (place * place / 50) as u8);
    let model = settings.mounted_model().and_then(|model| RoadModel::new(&model));
    let is_run = model.and_then(|mut model| model.segment(&picture.frame(), &mut estimate)).is_ok();
    assert!(estimate.ground.is_none_or(|ground| ground.clearance.speed_limit_mps >= 0.0));
    is_run
}

fn camera_files() -> Vec<Vec<u8>> {
    let matrix = |name, rows, columns, data| {
        format!(
            "<{name} type_id=\"opencv-matrix\"><rows>{rows}</rows><cols>{columns}</cols><data>{data}</data></{name}>"
        )
    };
    let (k, d) = (
        matrix("camera_matrix", 3, 3, "900 0 640 0 900 360 0 0 1"),
        matrix("distortion_coefficients", 5, 1, "-0.2 0.1 0 0 0"),
    );
    texts(&[
        include_str!("../../calibration/camera.yaml"),
        &format!("<?xml version=\"1.0\"?><opencv_storage>{k}{d}</opencv_storage>"),
        "cam0:\n  camera_model: pinhole\n  intrinsics: [500, 500, 640, 360]\n  distortion_model: equidistant\n  \
         distortion_coeffs: [0.1, 0, 0, 0]\n  resolution: [1280, 720]\n",
        "[image]\nwidth\n1280\nheight\n720\n[front]\ncamera matrix\n900 0 640\n0 900 360\n0 0 1\ndistortion\n0.1 0 0 0 0\n",
        "model_type: KANNALA_BRANDT\nprojection_parameters: {k2: 0.1, k3: 0, k4: 0, k5: 0, mu: 500, mv: 500, u0: 640, v0: 360}\n---\n",
        "P0: 700 0 600 0 0 700 370 0 0 0 1 0\nR0_rect: 1 0 0 0 1 0 0 0 1\nTr_cam_to_road: 1 0 0 0 0 1 0 -1.6 0 0 1 0\n",
    ])
}

fn camera(folder: &Path, bytes: &[u8]) -> bool {
    let hints = CalibrationSettings { size_px: Some(Size::fixed(1280, 720)), ..Default::default() };
    let Ok(file) = read_calibration(&write(folder, "camera", bytes), &hints) else { return false };
    let ray = file.intrinsics.ray(&[100.0, 100.0].into());
    assert!(ray.is_none_or(|ray| (ray.norm() - 1.0).abs() < 1e-6));
    true
}

/// The first line is the arguments, and the rest a parameter file.
fn parameter_files() -> Vec<Vec<u8>> {
    texts(&[
        "-r __ns:=/a -r roadseg:~/mask:=b -p c.d:=[1,2]\n/**:\n  ros__parameters: {use_sim_time: true}\na:\n  '*':\n    ros__parameters:\n      e: {f: 1.5}\n",
    ])
}

fn parameters(folder: &Path, bytes: &[u8]) -> bool {
    let line = String::from_utf8_lossy(bytes.split(|&byte| byte == b'\n').next().unwrap());
    let file = write(folder, "params", bytes.splitn(2, |&byte| byte == b'\n').nth(1).unwrap_or_default());
    let words =
        line.split(' ').filter(|word| *word != "--params-file").chain(["--params-file", file.to_str().unwrap()]);
    RosArguments::parse(&words.map(String::from).collect::<Vec<_>>())
        .and_then(|read| read.names.resolve("~/mask"))
        .is_ok()
}

fn streams() -> Vec<Vec<u8>> {
    let frame = [&b"FRAME\n"[..], &[90; 1024]].concat();
    let y4m = [&b"YUV4MPEG2 W32 H32 F30:1 A4:3 Cmono XCOLORRANGE=FULL\n"[..], &frame, &frame].concat();
    vec![y4m, picture(image::ImageFormat::Jpeg).repeat(2)]
}

/// Other streams are libav's to parse.
fn pipe(folder: &Path, bytes: &[u8]) -> bool {
    let is_ours = bytes.starts_with(b"YUV4MPEG2 ") || bytes.starts_with(&[0xff, 0xd8, 0xff]);
    is_ours && drain(Pipe::new(Some(&write(folder, "stream", bytes)), None, 30.0, false))
}

fn labels(folder: &Path, bytes: &[u8]) -> bool {
    write(folder, "frames/a.png", &picture(image::ImageFormat::Png));
    write(folder, "labels/a.png", bytes);
    labelled_set(folder)
}

fn labelme_files() -> Vec<Vec<u8>> {
    let mask = BASE64_STANDARD.encode(picture(image::ImageFormat::Png));
    let shapes = format!(
        r#"{{"label": "road", "points": [[0, 31], [15.5, 9], [31, 31]]}},
        {{"label": "car", "shape_type": "circle", "points": [[20, 20], [22, 23]]}},
        {{"label": "bonnet", "shape_type": "rectangle", "points": [[0, 29], [31, 31]]}},
        {{"label": "ignore", "shape_type": "mask", "points": [[20, 1], [51, 32]], "mask": "{mask}"}}"#
    );
    texts(&[&format!(r#"{{"shapes": [{shapes}], "imagePath": "a.png", "imageWidth": 32, "imageHeight": 32}}"#)])
}

fn coco_files() -> Vec<Vec<u8>> {
    texts(&[r#"{"images": [{"id": 1, "file_name": "a.png", "width": 32, "height": 32}],
        "categories": [{"id": 1, "name": "Road"}, {"id": 2, "name": "car"}], "annotations": [
        {"image_id": 1, "category_id": 1, "segmentation": [[0, 32, 16, 9, 32, 32]]},
        {"image_id": 1, "category_id": 1, "segmentation": {"size": [32, 32], "counts": [1000, 24]}},
        {"image_id": 1, "category_id": 2, "segmentation": {"size": [32, 32], "counts": "P`0P`0"}},
        {"image_id": 1, "category_id": 2, "bbox": [3, 4, 5, 6]}]}"#])
}

fn drawing(folder: &Path, name: &str, bytes: &[u8]) -> bool {
    write(folder, "a.png", &picture(image::ImageFormat::Png));
    write(folder, name, bytes);
    labelled_set(folder)
}

fn labelled_set(folder: &Path) -> bool {
    let mut labels = GreyImage::default();
    let is_read =
        LabelledSet::open(folder).and_then(|set| set.read(0, &mut FrameBuffer::default(), &mut labels)).is_ok();
    assert!(!is_read || labels.pixels().iter().all(|label| [0, 64, 128, 192, 255].contains(label)));
    is_read
}

fn messages() -> Vec<Vec<u8>> {
    let header = Cdr::header(5_000_000_000);
    let raw = |(encoding, step, rows): (&str, usize, usize)| {
        header.clone().image([32, 32], encoding, step, &vec![99; rows * step])
    };
    let packed = [("mono8", 33), ("yuv422", 64), ("bgra8", 128), ("bayer_rggb8", 32), ("bayer_gbrg16", 66)];
    let planar = [("nv12", 34, 48), ("nv21", 48, 32), ("nv24", 32, 96)];
    let raws =
        packed.map(|(encoding, step)| (encoding, step, 32)).into_iter().chain(planar).map(raw).collect::<Vec<_>>();
    let mosaic = header.clone().bytes(b"bayer_bggr8; jpeg compressed\0").bytes(&picture(image::ImageFormat::Jpeg));
    raws.into_iter().chain([mosaic.0, header.camera_info([32, 32], 30.0, 0.1)]).collect()
}

/// Foxglove's `CompressedVideo`, with a key frame of 32 by 32, and then its `CompressedImage`.
fn packets() -> Vec<Vec<u8>> {
    let key_frame =
        BASE64_STANDARD.decode("AAAAAWdCwArZCWwEQAAAAwBAAAAMg8SJkgAAAAFoy4PLIAAAAWWIhAryYoABeTrrwA==").unwrap();
    let contents = [(key_frame, "h264\0"), (picture(image::ImageFormat::Jpeg), "jpeg\0")];
    contents.map(|(data, format)| Cdr::header(5_000_000_000).bytes(&data).bytes(format.as_bytes()).0).into()
}

/// The message twice, as each type that may hold video.
fn packet(folder: &Path, bytes: &[u8]) -> bool {
    let play = |type_name| {
        let messages = [1, 2].map(|time_ns| Logged { topic: TOPICS[0].0, type_name, time_ns, bytes: bytes.into() });
        mcap(folder, &mcap_file(messages, false))
    };
    let foreign = ["foxglove_msgs/msg/CompressedVideo", "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"];
    play(foreign[0]) | play(foreign[1]) | play(TOPICS[1].1)
}

const TOPICS: [(&str, &str); 3] = [
    ("/image", "sensor_msgs/msg/Image"),
    ("/image/compressed", "sensor_msgs/msg/CompressedImage"),
    ("/camera_info", "sensor_msgs/msg/CameraInfo"),
];

/// The message as each of the three types.
fn mcap_of(message: &[u8], has_chunks: bool) -> Vec<u8> {
    mcap_file(
        TOPICS.map(|(topic, type_name)| Logged { topic, type_name, time_ns: 1, bytes: message.into() }),
        has_chunks,
    )
}

fn bag(path: &Path) -> bool {
    let Ok(Some(files)) = BagFiles::find(path) else { return false };
    let play = |topic| Bag::open(files.clone(), Some(topic), None, None).is_ok_and(|bag| bag.has_camera() | drain(bag));
    play(TOPICS[0].0) | play(TOPICS[1].0)
}

fn mcap(folder: &Path, bytes: &[u8]) -> bool {
    bag(&write(folder, "a.mcap", bytes))
}

fn message(folder: &Path, bytes: &[u8]) -> bool {
    mcap(folder, &mcap_of(bytes, false))
}

fn sqlite_files() -> Vec<Vec<u8>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let connection = rusqlite::Connection::open(&file).unwrap();
    let tables = "PRAGMA page_size = 512; CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type);
        CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id, timestamp, data); CREATE INDEX timestamp_idx ON messages(timestamp);
        INSERT INTO topics VALUES (1, '/image', 'sensor_msgs/msg/Image')";
    connection.execute_batch(tables).unwrap();
    connection.execute("INSERT INTO messages VALUES (1, 1, 7, ?1), (2, 1, 8, ?1)", [&messages()[0]]).unwrap();
    vec![std::fs::read(&file).unwrap()]
}

fn metadata_files() -> Vec<Vec<u8>> {
    texts(&[
        "rosbag2_bagfile_information:\n  relative_file_paths: [old/a.mcap, gone.db3]\n  topics_with_message_count:\n  \
             - {message_count: 1, topic_metadata: {name: /image, type: sensor_msgs/msg/Image}}\n",
    ])
}

fn metadata(folder: &Path, bytes: &[u8]) -> bool {
    write(folder, "a.mcap", &mcap_of(&messages()[0], false));
    bag(&write(folder, "metadata.yaml", bytes))
}
