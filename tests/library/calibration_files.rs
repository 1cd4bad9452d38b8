//! One camera, as each tool would save it.

use nalgebra::{Matrix3, Matrix3x4, Matrix4, Point2, Rotation3, Vector3, Vector4};
use roadseg::frame::Size;
use roadseg::geometry::{CalibrationFile, CalibrationSettings, Lens, LensKind, View, read_calibration, write_ros_yaml};
use roadseg::settings::Settings;

const ROS: &str = include_str!("../../calibration/camera.yaml");
const K: &str = "900., 0., 6.45e+02, 0., 905., 355., 0., 0., 1.";
const D: &str = "-0.25, 0.08, 1.0e-03, -0.002";

fn read(text: &str, hints: &CalibrationSettings) -> Result<CalibrationFile, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    read_calibration(file.path(), hints).map_err(|cause| cause.to_string())
}

fn camera(name: &str) -> CalibrationSettings {
    CalibrationSettings { camera: Some(name.into()), ..Default::default() }
}

fn opencv(key: &str, rows: usize, data: &str) -> String {
    format!(
        "{key}: !!opencv-matrix\n   rows: {rows}\n   cols: {}\n   dt: d\n   data: [ {data} ]\n",
        data.split(',').count() / rows
    )
}

fn opencv_yaml(header: &str, distortion: &str) -> String {
    format!(
        "{header}\nimage_width: 1280\nimage_height: 720\n{}{}",
        opencv("camera_matrix", 3, K),
        opencv("dist_coeffs", 1, distortion)
    )
}

fn kalibr(name: &str, model: &str) -> String {
    let lens = format!("  distortion_model: radtan\n  distortion_coeffs: [{D}]\n");
    format!("{name}:\n  camera_model: {model}\n  intrinsics: [900, 905, 645, 355]\n{lens}  resolution: [1280, 720]\n")
}

/// As `ros2 topic echo` prints one message.
fn echo() -> String {
    let list = |numbers: &str| numbers.split(", ").map(|number| format!("- {number}\n")).collect::<String>();
    format!(
        "header:\n  frame_id: camera\nheight: 720\nwidth: 1280\ndistortion_model: plumb_bob\nd:\n{}- 0.0\nk:\n{}\
         roi:\n  x_offset: 0\n  y_offset: 0\n  height: 0\n  width: 0\n---\n",
        list(D),
        list(K)
    )
}

fn ini(name: &str) -> String {
    format!(
        "# oST version 5.0 parameters\n\n[image]\n\nwidth\n1280\n\nheight\n720\n\n[{name}]\n\ncamera matrix\n900 0 645\n\
         0 905 355\n0 0 1\n\ndistortion\n{} 0\n\nprojection\n800 0 640 0\n0 800 360 0\n0 0 1 0\n",
        D.replace(',', "")
    )
}

fn camodocal(model: &str, parameters: &str) -> String {
    format!("%YAML:1.0\n---\nmodel_type: {model}\nimage_width: 1280\nimage_height: 720\n{parameters}")
}

#[test]
fn every_format_gives_the_same_camera() {
    let expected = read(ROS, &Default::default()).unwrap().intrinsics;
    assert_eq!(*expected.matrix(), Matrix3::new(900.0, 0.0, 645.0, 0.0, 905.0, 355.0, 0.0, 0.0, 1.0));
    assert_eq!(*expected.lens(), Lens::Pinhole([-0.25, 0.08, 0.001, -0.002, 0.0, 0.0, 0.0, 0.0]));

    let xml = |key: &str, data: &str| {
        format!("<{key} type_id=\"opencv-matrix\"><dt>d</dt><data>\n{}</data></{key}>", data.replace(',', ""))
    };
    let xml = format!(
        "<?xml version=\"1.0\"?>\n<opencv_storage><image_width>1280</image_width><image_height>720</image_height>\
         <fisheye_model>0</fisheye_model>{}{}</opencv_storage>",
        xml("camera_matrix", K),
        xml("distortion_coefficients", D)
    );
    let stereo = format!(
        "%YAML:1.0\n---\n{}{}{}",
        opencv("M1", 3, K),
        opencv("M2", 3, K),
        opencv("D2", 1, &format!("{D}{}", ", 0.".repeat(10)))
    );
    let pinhole = "distortion_parameters: {k1: -0.25, k2: 0.08, p1: 1.0e-03, p2: -0.002}\n\
                   projection_parameters: {fx: 900, fy: 905, cx: 645, cy: 355}";
    for (text, hints) in [
        (write_ros_yaml(&expected), Default::default()),
        (format!("\u{feff}{}", ROS.replace('\n', "\r\n")), Default::default()),
        (opencv_yaml("%YAML:1.0\n---", &format!("{D}, 0.")), Default::default()),
        (opencv_yaml("%YAML:1.0", D), CalibrationSettings { lens: Some(LensKind::Pinhole), ..Default::default() }),
        (xml, Default::default()),
        (echo(), Default::default()),
        (echo().repeat(2) + echo().split("k:").next().unwrap(), Default::default()),
        (ini("narrow_stereo").replace('\n', "\r\n"), Default::default()),
        (ini("narrow_stereo").replace('\n', "\r"), Default::default()),
        (ini("stereo/left").replace("905", "950") + &ini("stereo/right"), camera("stereo/right")),
        (camodocal("PINHOLE", pinhole), Default::default()),
        (kalibr("cam0", "pinhole"), Default::default()),
        (kalibr("cam0", "omni") + &kalibr("cam1", "pinhole"), camera("cam1")),
        (stereo, CalibrationSettings { size_px: Some(expected.size()), ..camera("M2") }),
    ] {
        assert_eq!(read(&text, &hints).map(|file| file.intrinsics), Ok(expected), "{text}");
    }
}

#[test]
fn a_fisheye_is_read_under_each_of_its_names_and_with_a_fifth_coefficient_of_zero() {
    let kannala =
        "projection_parameters: {k2: -0.25, k3: 0.08, k4: 0.001, k5: -0.002, mu: 900, mv: 905, u0: 645, v0: 355}";
    for text in [
        ROS.replace("plumb_bob", "equidistant"),
        ROS.replace("plumb_bob", "fisheye"),
        camodocal("KANNALA_BRANDT", kannala),
    ] {
        let camera = read(&text, &Default::default()).unwrap().intrinsics;
        assert_eq!(
            (*camera.lens(), camera.matrix().m22),
            (Lens::Fisheye([-0.25, 0.08, 0.001, -0.002]), 905.0),
            "{text}"
        );
    }
}

#[test]
fn the_region_of_an_echoed_camera_info_moves_its_centre() {
    let text = echo().replace("y_offset: 0\n  height: 0\n  width: 0", "y_offset: 120\n  height: 480\n  width: 1280");
    let camera = read(&text, &Default::default()).unwrap().intrinsics;
    assert_eq!((camera.size(), camera.matrix().m23), (Size::fixed(1280, 480), 235.0));
}

#[test]
fn what_a_file_leaves_open_or_gets_wrong_is_named() {
    for (text, named) in [
        (opencv_yaml("%YAML:1.0\n---", D), "calibration.lens"),
        (kalibr("cam0", "pinhole") + &kalibr("cam1", "pinhole"), "cam0, cam1"),
        (kalibr("cam0", "omni"), "omni"),
        (ROS.replace("image_width: 1280", ""), "calibration.size_px"),
        (echo().replace("plumb_bob", "equidistant").replace("- 0.0\n", "- 0.1\n"), "4 distortion"),
        (echo() + &echo().replace("905", "950"), "different cameras"),
        (ini("left") + &ini("right"), "left, right"),
        (camodocal("MEI", "projection_parameters: {gamma1: 900}"), "CamOdoCal or VINS file whose model_type is MEI"),
        (ROS.replace("plumb_bob", "fov"), "fov"),
        (ROS.replace("900.0", "900,0"), "holds 10 numbers"),
        (ROS.replace("900.0", "0.0"), "focal"),
        (ROS.replace("645.0", "1290.0"), "principal point"),
        (ROS.replace("-0.25", "abc"), "abc"),
        (opencv_yaml("", &format!("{D}{}", ", 0.1".repeat(8))), "thin-prism"),
        ("<a>".repeat(100_000), "nest"),
        ("<a x=\"/>\">".repeat(100_000), "nest"),
        ("<a><!--</a>-->".repeat(100_000), "nest"),
        ("<a><![CDATA[</a>]]>".repeat(100_000), "nest"),
        ("<a><b>1</b>".into(), "XML"),
        ("- ".repeat(100_000), "YAML"),
        ("{a: ".repeat(100_000), "YAML"),
        ("[".repeat(100_000), "YAML"),
        ("name: value".into(), "no camera matrix"),
    ] {
        let error = read(&text, &Default::default()).unwrap_err();
        assert!(error.contains(named) && !error.contains('\n'), "{named}: {error}");
    }
}

#[test]
fn intrinsics_scale_to_the_same_shape_only() {
    let camera = read(ROS, &Default::default()).unwrap().intrinsics;
    let ray = Vector3::new(0.3, -0.2, 1.0);
    let (whole, half) =
        (camera.project(&ray).unwrap(), camera.scaled_to(Size::fixed(640, 360)).unwrap().project(&ray).unwrap());
    assert!((half.coords.add_scalar(0.5) * 2.0 - whole.coords.add_scalar(0.5)).norm() < 1e-9);
    assert!(camera.scaled_to(Size::fixed(854, 480)).is_ok());
    assert!(camera.scaled_to(Size::fixed(640, 480)).unwrap_err().to_string().contains("another shape"));
}

#[test]
fn ground_beyond_a_lens_s_fold_is_not_mapped_into_the_picture() {
    let camera = read(&ROS.replace("0.08", "0.0"), &Default::default()).unwrap().intrinsics;
    // With k1 alone, a ray at twice the focal length would land on the centre again.
    assert!(
        camera.project(&Vector3::new(2.0, 0.0, 1.0)).is_none()
            && camera.project(&Vector3::new(0.8, 0.0, 1.0)).is_some()
    );
}

#[test]
fn a_kitti_file_projects_the_ground_as_its_own_matrices_do() {
    let projection = Matrix3x4::new(700.0, 0.0, 600.0, 45.0, 0.0, 700.0, 180.0, 0.2, 0.0, 0.0, 1.0, 0.003);
    let rectifying = Rotation3::from_euler_angles(0.004, -0.007, -0.01);
    let road_from_first = Matrix4::new_translation(&Vector3::new(-0.02, -1.6, 0.3))
        * Rotation3::from_euler_angles(0.01, -0.008, 0.012).to_homogeneous();
    let line = |key: &str, by_rows: &[f64]| {
        format!("{key}: {}\n", by_rows.iter().map(|value| format!("{value:.12e} ")).collect::<String>())
    };
    let text = [line("P0", projection.transpose().as_slice()), line("P2", projection.transpose().as_slice())].concat()
        + &line("R0_rect", rectifying.matrix().transpose().as_slice())
        + &line("Tr_cam_to_road", &road_from_first.transpose().as_slice()[..12]);
    assert!(read(&text, &Default::default()).unwrap_err().contains("P0, P2"));

    let file = read(&text, &CalibrationSettings { size_px: Some(Size::fixed(1242, 375)), ..camera("P2") }).unwrap();
    let view = View::new(file.intrinsics, &file.mount.unwrap());
    for ground in [Point2::new(8.0, 2.0), Point2::new(40.0, -6.0)] {
        let expected = projection
            * rectifying.to_homogeneous()
            * road_from_first.try_inverse().unwrap()
            * Vector4::new(-ground.y, 0.0, ground.x, 1.0);
        let pixel = view.pixel_of(&ground).unwrap();
        assert!(
            (pixel.coords - expected.xy() / expected.z).norm() < 1e-6
                && (view.ground_at(&pixel).unwrap() - ground).norm() < 1e-5
        );
    }
}

#[test]
fn the_example_rigs_see_the_ground() {
    for name in ["car", "rover"] {
        let settings =
            Settings::load(format!("{}/calibration/{name}.toml", env!("CARGO_MANIFEST_DIR")).as_ref()).unwrap();
        let mut model = roadseg::RoadModel::new(&settings.mounted_model().unwrap()).unwrap();
        let shot = crate::support::Shot::of(&roadseg::scene::Scene::demo(), 0.0, 0.0, crate::support::SIZE);
        let clearance = shot.through(&mut model).ground.unwrap().clearance;
        assert!(clearance.range_m > 1.0, "{name}: {clearance:?}");
    }
}
