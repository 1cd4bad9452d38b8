use nalgebra::{IsometryMatrix3, Matrix3, Point2, Point3, Vector3};
use opencv::calib3d;
use opencv::core::{Mat, Point2d, Point3d, Vector};
use roadseg::frame::{FrameBuffer, GreyImage, Size};
use roadseg::geometry::{Intrinsics, Lens, Mount, View, read_calibration, write_ros_yaml};
use roadseg::scene::Scene;
use roadseg::settings::Settings;

use crate::support::{Folder, Watched};

const SIZE: Size = Size::fixed(640, 480);
const SQUARE_M: f64 = 0.025;
const CALIBRATE: &str = "--board 9x6 --square 0.025 --out camera.yaml";
const PLUMB_BOB: Lens = Lens::Pinhole([-0.26, 0.07, 0.001, -0.0007, 0.01, 0.0, 0.0, 0.0]);
const RATIONAL: Lens = Lens::Pinhole([0.4, -0.1, 0.001, 0.002, 0.02, 0.7, -0.05, 0.03]);
const FISHEYE: Lens = Lens::Fisheye([-0.04, 0.02, -0.02, 0.006]);

fn camera(focal: f64, lens: Lens) -> Intrinsics {
    Intrinsics::new(SIZE, Matrix3::new(focal, 0.0, 328.0, 0.0, 1.01 * focal, 233.0, 0.0, 0.0, 1.0), lens).unwrap()
}

/// Writes `boards/0.png` and on. The boards go round the picture, and lean by up to `tilt` radians.
fn photograph_boards(folder: &Folder, camera: &Intrinsics, count: usize, tilt: f64) {
    std::fs::create_dir_all(folder.path("boards")).unwrap();
    let rays: Vec<_> = (0..4 * SIZE.area())
        .map(|i| camera.ray(&Point2::new((i % 1280) as f64 / 2.0 - 0.25, (i / 1280) as f64 / 2.0 - 0.25)))
        .collect();
    for index in 0..count {
        let (sin, cos) = (2.4 * index as f64).sin_cos();
        let spread = (index as f64 / count as f64).sqrt();
        let aim = camera.ray(&Point2::new(320.0 + 175.0 * spread * cos, 240.0 + 120.0 * spread * sin)).unwrap();
        let turn = Vector3::new(sin, cos, 0.3 * sin) * tilt + Vector3::z().cross(&aim) * tilt.min(0.4) * 2.0;
        let optical_from_middle = IsometryMatrix3::new(aim * camera.matrix().m11 * SQUARE_M / 25.0, turn);
        let (origin, board_from_optical) =
            (optical_from_middle.inverse() * Point3::origin(), optical_from_middle.rotation.inverse());
        let fine = image::GrayImage::from_fn(1280, 960, |x, y| {
            let ray =
                rays[y as usize * 1280 + x as usize].map(|ray| board_from_optical * ray).filter(|ray| ray.z > 0.0);
            let square = ray.map(|ray| {
                ((origin - ray * (origin.z / ray.z)).xy() / SQUARE_M + nalgebra::Vector2::new(5.0, 3.5)).map(f64::floor)
            });
            let is_black = square.is_some_and(|at| {
                (0.0..10.0).contains(&at.x) && (0.0..7.0).contains(&at.y) && (at.x + at.y) % 2.0 == 0.0
            });
            [if is_black { 30 } else { 220 }].into()
        });
        image::imageops::resize(&fine, 640, 480, image::imageops::Triangle)
            .save(folder.path(&format!("boards/{index}.png")))
            .unwrap();
    }
}

#[track_caller]
fn assert_recovered(folder: &Folder, truth: &Intrinsics) {
    let found = read_calibration(&folder.path("camera.yaml"), &Default::default()).unwrap().intrinsics;
    let error = found.matrix() - truth.matrix();
    assert!(
        error.m11.abs().max(error.m22.abs()) < 0.01 * truth.matrix().m11 && error.m13.hypot(error.m23) < 3.0,
        "{found:?}"
    );
    let pixel = Point2::new(540.0, 380.0);
    assert!((found.project(&truth.ray(&pixel).unwrap()).unwrap() - pixel).norm() < 3.0, "{found:?}");
}

#[test]
fn a_pinhole_camera_is_recovered_from_photos_or_a_video_and_strays_are_named() {
    let (folder, truth) = (Folder::new(), camera(520.0, PLUMB_BOB));
    photograph_boards(&folder, &truth, 14, 0.45);
    folder.ffmpeg("-framerate 1 -i boards/%d.png -r 10 -crf 10 -pix_fmt yuv420p boards.mp4");
    folder.ffmpeg("-i boards/3.png -vf crop=200:480:0:0,pad=640:480 boards/partial.png");
    folder.ffmpeg("-i boards/4.png -vf scale=800:600 boards/larger.png");
    folder.ffmpeg("-i boards/0.png -vf geq=lum='p(X+5*sin(Y/25)+30,Y)' boards/bent.png");

    let log = folder.roadseg(&format!("calibrate boards {CALIBRATE}")).expect(0).stderr;
    assert!(
        ["partial: it does not show", "larger: it is 800x600", "bent: its error"].iter().all(|text| log.contains(text)),
        "{log}"
    );
    assert!(image::open(folder.path("camera.errors.png")).is_ok());
    assert_recovered(&folder, &truth);

    folder.roadseg(&format!("calibrate boards.mp4 {CALIBRATE}")).refused(2, &["--overwrite"]);
    folder.roadseg(&format!("calibrate boards.mp4 {CALIBRATE} --overwrite")).expect(0);
    assert_recovered(&folder, &truth);
}

#[test]
fn a_fisheye_is_recovered() {
    for focal in [210.0, 330.0] {
        let (folder, truth) = (Folder::new(), camera(focal, FISHEYE));
        photograph_boards(&folder, &truth, 14, 0.4);
        folder.roadseg(&format!("calibrate boards --fisheye {CALIBRATE}")).expect(0);
        assert_recovered(&folder, &truth);
    }
}

#[test]
fn a_set_too_poor_to_trust_is_refused() {
    for (count, tilt, cause) in [(4, 0.45, "it takes 8"), (12, 0.02, "lean the board")] {
        let folder = Folder::new();
        photograph_boards(&folder, &camera(520.0, PLUMB_BOB), count, tilt);
        let log = folder.roadseg(&format!("calibrate boards {CALIBRATE}")).expect(1).stderr;
        assert!(log.contains(cause) && !folder.path("camera.yaml").exists(), "{log}");
    }
}

#[test]
fn projection_agrees_with_opencv_for_each_lens_model() {
    let mount = Mount {
        height_m: 1.3,
        pitch_deg: 7.0,
        finds_pitch: false,
        roll_deg: 2.0,
        yaw_deg: -3.0,
        forward_m: 1.5,
        left_m: 0.2,
    };
    let optical_from_vehicle = mount.vehicle_from_optical().inverse();
    let [turn, place] = [optical_from_vehicle.rotation.scaled_axis(), optical_from_vehicle.translation.vector]
        .map(|v| Vector::<f64>::from_slice(v.as_slice()));
    for camera in [camera(520.0, PLUMB_BOB), camera(450.0, RATIONAL), camera(230.0, FISHEYE)] {
        let view = View::new(camera, &mount);
        let grid = (0..2000).map(|i| Point2::new(2.0 + f64::from(i / 40) * 0.7, f64::from(i % 40) * 0.6 - 12.0));
        let seen: Vec<_> = grid.filter_map(|ground| Some((ground, view.pixel_of(&ground)?))).collect();
        let points: Vector<Point3d> = seen.iter().map(|(ground, _)| Point3d::new(ground.x, ground.y, 0.0)).collect();
        let (matrix, mut pixels) =
            (Mat::from_slice_2d(&camera.matrix().transpose().data.0).unwrap(), Vector::<Point2d>::new());
        match camera.lens() {
            Lens::Pinhole(d) => {
                calib3d::project_points_def(&points, &turn, &place, &matrix, &Vector::from_slice(d), &mut pixels)
            }
            Lens::Fisheye(d) => calib3d::fisheye_project_points_vec_def(
                &points,
                &mut pixels,
                &turn,
                &place,
                &matrix,
                &Vector::from_slice(d),
            ),
        }
        .unwrap();
        assert!(seen.len() > 1000 && pixels.len() == seen.len());
        for ((ground, pixel), expected) in seen.iter().zip(pixels) {
            assert!(
                (pixel - Point2::new(expected.x, expected.y)).norm() < 0.05
                    && (view.ground_at(pixel).unwrap() - ground).norm() < 1e-3,
                "{camera:?}"
            );
        }
    }
}

#[test]
fn pitch_and_yaw_are_found_from_straight_driving() {
    // Cropping the left of a wider picture moves the road's vanishing point left, as a camera that looks right does.
    for (pitch_deg, crop, yaw_deg) in [(9.0, 20, 0.0), (-2.0, 40, -2.5)] {
        let (folder, mut scene) = (Folder::new(), Scene { bend_m: 0.0, swerve_at_m: None, ..Scene::demo() });
        (scene.camera.pitch_deg, scene.camera.field_of_view_deg) =
            (pitch_deg, 2.0 * (340.0f32 / 457.0).atan().to_degrees());
        let (mut picture, mut labels) = (FrameBuffer::default(), GreyImage::default());
        std::fs::create_dir(folder.path("drive")).unwrap();
        for frame in 0..30 {
            scene.render(0.5 * frame as f32, Size::fixed(680, 360), &mut picture, &mut labels);
            let wide = image::RgbImage::from_raw(680, 360, picture.bytes().into()).unwrap();
            image::imageops::crop_imm(&wide, crop, 0, 640, 360)
                .to_image()
                .save(folder.path(&format!("drive/{frame}.png")))
                .unwrap();
        }
        folder.roadseg("calibrate --mount drive --fps 15 --height 1.5 --fov 70 --out vehicle.toml").expect(0);
        let mount = Settings::load(&folder.path("vehicle.toml")).unwrap().mount.unwrap();
        assert!(
            (mount.pitch_deg - f64::from(pitch_deg)).abs() < 0.5 && (mount.yaw_deg - yaw_deg).abs() < 0.5,
            "{mount:?}"
        );

        folder.roadseg("run drive/0.png --config vehicle.toml --report report").expect(0);
        assert!(folder.report("report")[0]["clear_range_m"].as_f64() > Some(12.0));
    }
}

#[test]
fn standing_still_gives_no_mount() {
    let folder = Folder::with_drive(1);
    folder.ffmpeg("-loop 1 -i drive/frames/f0.png -t 3 -vf noise=alls=8:allf=t -pix_fmt yuv420p still.mp4");
    folder.roadseg("calibrate --mount still.mp4 --height 1.5 --fov 70").refused(1, &["straight, forward driving"]);
}

#[test]
fn the_report_has_metres_only_with_a_mount_and_zeros_when_stale() {
    let folder = Folder::with_drive(1);
    folder.write("four-three.yaml", write_ros_yaml(&camera(520.0, PLUMB_BOB)));
    folder.write("mount.toml", "mount = { height_m = 1.5, pitch_deg = 5 }");
    let line = |arguments: &str| folder.roadseg(&format!("run {arguments} --frames 1 --report -")).expect(0).json();
    assert!(line("drive/frames --fov 70").get("clear_range_m").is_none());
    for mounted in [line("drive/frames --fov 70 --config mount.toml"), line("demo")] {
        assert!(
            mounted["clear_range_m"].as_f64() > Some(15.0) && mounted["speed_limit_mps"].as_f64() > Some(6.0),
            "{mounted}"
        );
        assert!(mounted["limited_by"].is_string() && mounted["pitch_deg"] == 5.0, "{mounted}");
        assert!(
            ["speed_mps", "yaw_rate_dps"].iter().all(|key| mounted.get(key).is_some_and(|value| value.is_null())),
            "{mounted}"
        );
    }
    folder.write("height.toml", "mount.height_m = 1.5");
    let unpitched = line("drive/frames --fov 70 --config height.toml");
    assert!(
        unpitched["limited_by"] == "no_pitch"
            && unpitched["speed_limit_mps"] == 0.0
            && ["pitch_deg", "clear_range_m"].iter().all(|key| unpitched.get(key).is_some_and(|value| value.is_null())),
        "{unpitched}"
    );
    folder
        .roadseg("run drive/frames --config mount.toml --calibration four-three.yaml --report -")
        .refused(2, &["320x180", "640x480"]);

    let mut node = Watched::start(
        folder.command("roadseg", "run - --fov 70 --config mount.toml").stdin(std::process::Stdio::piped()),
    );
    let stale = &node.until(1, |_| true)[0];
    assert!(stale["state"] == "stale" && stale["clear_range_m"] == 0.0 && stale["speed_limit_mps"] == 0.0, "{stale}");
    node.terminate();
}
