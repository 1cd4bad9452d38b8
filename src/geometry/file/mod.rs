//! Calibration files as ROS, OpenCV, Kalibr, CamOdoCal and KITTI write them. What a file does not say is asked for.

mod camodocal;
mod ini;
mod keys;
mod kitti;
mod tree;
mod xml;

use std::path::Path;

use nalgebra::Matrix3;
use serde_json::{Map, Value};

use super::camera::Intrinsics;
use super::lens::{Lens, LensKind};
use super::mount::Mount;
use super::settings::CalibrationSettings;
use crate::frame::Size;
use crate::text::read_text;
use crate::{Error, Result};

const NO_CAMERA: &str = "it holds no camera matrix; ROS, OpenCV, Kalibr, CamOdoCal and KITTI files can be read";

/// What a calibration file says of one camera.
#[derive(Clone, Copy, Debug)]
pub struct CalibrationFile {
    /// The camera.
    pub intrinsics: Intrinsics,
    /// Its mount; only KITTI's road files have one.
    pub mount: Option<Mount>,
}

/// One camera of a file, as far as the file describes it.
struct Entry {
    matrix: Matrix3<f64>,
    distortion: Vec<f64>,
    lens: Option<LensKind>,
    size: Option<Size>,
    mount: Option<Mount>,
}

/// Each camera by its name. One that cannot be read matters only if it is chosen.
type Entries = Vec<(String, Result<Entry, String>)>;

/// Reads a file. `hints` gives the camera, the lens and the size where the file leaves them open.
pub fn read_calibration(path: &Path, hints: &CalibrationSettings) -> Result<CalibrationFile> {
    let read = read_text(path).map_err(|cause| cause.to_string()).and_then(|text| interpret(&text, hints));
    read.map_err(|cause| Error::Usage(format!("calibration file {}: {cause}", path.display())))
}

fn interpret(text: &str, hints: &CalibrationSettings) -> Result<CalibrationFile, String> {
    let documents = tree::parse(text)?;
    let mut cameras = documents.iter().map(|tree| interpret_document(tree, hints));
    let first = cameras.next().ok_or(NO_CAMERA)??;
    // The last message of a topic's echo may be cut off.
    if cameras.flatten().any(|later| later.intrinsics != first.intrinsics) {
        return Err("its documents, between the `---` lines, describe different cameras; keep one".into());
    }
    Ok(first)
}

fn interpret_document(tree: &Map<String, Value>, hints: &CalibrationSettings) -> Result<CalibrationFile, String> {
    let entries = if tree.contains_key("P0") || tree.contains_key("P_rect_00") {
        kitti::entries(tree)
    } else if tree.contains_key(camodocal::PROJECTION) {
        vec![(tree.get("camera_name").and_then(Value::as_str).unwrap_or("camera").into(), camodocal::entry(tree))]
    } else {
        keys::entries(tree)
    };
    let names = entries.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
    let entry = match (&entries[..], &hints.camera) {
        ([], _) => return Err(NO_CAMERA.into()),
        ([(_, only)], None) => only,
        (_, None) => {
            return Err(format!("it holds the cameras {names}; choose one with --camera or calibration.camera"));
        }
        (_, Some(wanted)) => {
            &entries
                .iter()
                .find(|(name, _)| name == wanted)
                .ok_or(format!("it has no camera {wanted}, only {names}"))?
                .1
        }
    };
    let entry = entry.as_ref()?;

    let size = agree(entry.size, hints.size_px, "size_px")?;
    let size =
        size.ok_or("it does not say the size of its pictures; give --calibration-size or calibration.size_px")?;
    let lens = Lens::new(agree(entry.lens, hints.lens, "lens")?, &entry.distortion)?;
    Ok(CalibrationFile {
        intrinsics: Intrinsics::new(size, entry.matrix, lens).map_err(|cause| cause.to_string())?,
        mount: entry.mount,
    })
}

fn agree<T: PartialEq>(in_file: Option<T>, hinted: Option<T>, key: &str) -> Result<Option<T>, String> {
    match (in_file, hinted) {
        (Some(in_file), Some(hinted)) if in_file != hinted => {
            Err(format!("it contradicts calibration.{key}; leave that out"))
        }
        (in_file, hinted) => Ok(in_file.or(hinted)),
    }
}

/// The camera as the text of a ROS `camera_info` file.
pub fn write_ros_yaml(camera: &Intrinsics) -> String {
    let (model, distortion) = camera.lens().ros_model();
    let matrix = |name: &str, rows: usize, data: &[f64]| {
        let numbers: Vec<_> = data.iter().map(|value| format!("{value:.9}")).collect();
        format!("{name}:\n  rows: {rows}\n  cols: {}\n  data: [{}]\n", data.len() / rows, numbers.join(", "))
    };
    [
        format!(
            "image_width: {}\nimage_height: {}\ncamera_name: camera\n",
            camera.size().width(),
            camera.size().height()
        ),
        matrix("camera_matrix", 3, camera.matrix().transpose().as_slice()),
        format!("distortion_model: {model}\n"),
        matrix("distortion_coefficients", 1, distortion),
        matrix("rectification_matrix", 3, Matrix3::identity().as_slice()),
        matrix("projection_matrix", 3, camera.matrix().insert_column(3, 0.0).transpose().as_slice()),
    ]
    .concat()
}
