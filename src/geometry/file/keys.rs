//! The keys under which ROS, OpenCV and Kalibr keep a camera.

use nalgebra::Matrix3;
use serde_json::{Map, Value};

use super::tree::{exactly, numbers};
use super::{Entries, Entry};
use crate::frame::Size;
use crate::geometry::LensKind;

/// Keys are compared in lower case and without underscores.
const MATRIX: [&str; 6] = ["cameramatrix", "k", "m", "mtx", "intrinsicmatrix", "intrinsics"];
const DISTORTION: [&str; 7] =
    ["distortioncoefficients", "distortioncoeffs", "distcoeffs", "distcoeff", "distortion", "dist", "d"];
/// What follows those keys in a stereo pair's file.
const SIDES: [&str; 5] = ["", "1", "2", "left", "right"];

type Keys = Map<String, Value>;

fn find<'a>(keys: &'a Keys, names: &[&str], side: &str) -> Option<(&'a str, &'a Value)> {
    let named = |name| keys.iter().find(|(key, _)| key.to_lowercase().replace('_', "") == format!("{name}{side}"));
    names.iter().find_map(named).map(|(key, value)| (key.as_str(), value))
}

/// The cameras at the top of the tree, and as in Kalibr's files, one level down.
pub(super) fn entries(tree: &Keys) -> Entries {
    let at_top = SIDES.iter().filter_map(|side| Some((find(tree, &MATRIX, side)?.0.to_string(), entry(tree, side)?)));
    let below = tree.iter().filter_map(|(name, keys)| Some((name.clone(), entry(keys.as_object()?, "")?)));
    at_top.chain(below).collect()
}

fn entry(keys: &Keys, side: &str) -> Option<Result<Entry, String>> {
    let (matrix_key, matrix) = find(keys, &MATRIX, side)?;
    let read = || {
        if let Some(model) = keys.get("camera_model").filter(|model| *model != "pinhole") {
            return Err(format!(
                "its camera_model is {model}; only pinhole, with radtan or equidistant distortion, can be read"
            ));
        }
        let (mut matrix, mut size) = (camera_matrix(matrix_key, matrix)?, size(keys)?);
        if let Some((corner, region)) = region(keys)? {
            (matrix.m13, matrix.m23, size) = (matrix.m13 - corner[0], matrix.m23 - corner[1], Some(region));
        }
        let (key, distortion) =
            find(keys, &DISTORTION, side).ok_or("it has no distortion_coefficients; for none, give five zeros")?;
        Ok(Entry { matrix, distortion: numbers(key, distortion)?, lens: lens(keys)?, size, mount: None })
    };
    Some(read())
}

/// From its nine numbers, or from fx, fy, cx and cy.
pub(super) fn camera_matrix(key: &str, value: &Value) -> Result<Matrix3<f64>, String> {
    Ok(match numbers(key, value)?[..] {
        [fx, fy, cx, cy] => Matrix3::new(fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0),
        _ => Matrix3::from_row_slice(&exactly::<9>(key, value)?),
    })
}

/// The corner and the size of the part of the sensor that a `CameraInfo` says is read.
fn region(keys: &Keys) -> Result<Option<([f64; 2], Size)>, String> {
    let Some(roi) = keys.get("roi").and_then(Value::as_object) else { return Ok(None) };
    let number = |key| roi.get(key).map_or(Ok(0.0), |value| exactly::<1>(key, value).map(|[number]| number));
    let (corner, sides) = ([number("x_offset")?, number("y_offset")?], [number("width")?, number("height")?]);
    (!sides.contains(&0.0)).then(|| Ok((corner, to_size(sides)?))).transpose()
}

fn lens(keys: &Keys) -> Result<Option<LensKind>, String> {
    if let Some((key, flag)) = find(keys, &["fisheyemodel"], "") {
        let is_fisheye = flag.as_bool().map_or_else(|| exactly::<1>(key, flag).map(|[flag]| flag != 0.0), Ok)?;
        return Ok(Some(if is_fisheye { LensKind::Fisheye } else { LensKind::Pinhole }));
    }
    let Some((_, model)) = find(keys, &["distortionmodel"], "") else { return Ok(None) };
    LensKind::of_model(&model.as_str().map_or_else(|| model.to_string(), Into::into)).map(Some)
}

pub(super) fn size(keys: &Keys) -> Result<Option<Size>, String> {
    let (width, height) = (find(keys, &["imagewidth", "width"], ""), find(keys, &["imageheight", "height"], ""));
    match (width.zip(height), find(keys, &["resolution", "imagesize"], "")) {
        (Some((width, height)), _) => {
            to_size([exactly::<1>(width.0, width.1)?[0], exactly::<1>(height.0, height.1)?[0]]).map(Some)
        }
        (None, Some((key, sides))) => to_size(exactly(key, sides)?).map(Some),
        (None, None) => Ok(None),
    }
}

pub(super) fn to_size([width, height]: [f64; 2]) -> Result<Size, String> {
    if width.fract() != 0.0 || height.fract() != 0.0 {
        return Err(format!("its size, {width} by {height}, is not whole pixels"));
    }
    Size::new(width as usize, height as usize).map_err(|cause| cause.to_string())
}
