//! CamOdoCal's files, which VINS uses too. They name each number.

use serde_json::{Map, Value};

use super::Entry;
use super::keys::{camera_matrix, size};
use super::tree::exactly;
use crate::geometry::LensKind;

pub(super) const PROJECTION: &str = "projection_parameters";
const DISTORTION: &str = "distortion_parameters";

pub(super) fn entry(tree: &Map<String, Value>) -> Result<Entry, String> {
    let numbers = |table: &str, names: &[&str]| {
        let number = |name: &&str| {
            let value =
                tree.get(table).and_then(|table| table.get(name)).ok_or(format!("its {table} has no {name}"))?;
            exactly::<1>(name, value).map(|[number]| number)
        };
        names.iter().map(number).collect::<Result<Vec<_>, _>>()
    };
    let model = tree.get("model_type").and_then(Value::as_str).unwrap_or("not given");
    let pinhole = |names| Ok::<_, String>((LensKind::Pinhole, ["fx", "fy", "cx", "cy"], numbers(DISTORTION, names)?));
    let (lens, projection, distortion) = match model.to_ascii_uppercase().as_str() {
        "PINHOLE" => pinhole(&["k1", "k2", "p1", "p2"])?,
        "PINHOLE_FULL" => pinhole(&["k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"])?,
        // OpenCV's fisheye model, with the coefficients counted from 2.
        "KANNALA_BRANDT" => {
            (LensKind::Fisheye, ["mu", "mv", "u0", "v0"], numbers(PROJECTION, &["k2", "k3", "k4", "k5"])?)
        }
        _ => {
            return Err(format!(
                "it is a CamOdoCal or VINS file whose model_type is {:.40}; calibrate as PINHOLE or KANNALA_BRANDT, or \
                 with `roadseg calibrate`",
                model.escape_debug().to_string()
            ));
        }
    };
    let matrix = camera_matrix(PROJECTION, &numbers(PROJECTION, &projection)?.into())?;
    Ok(Entry { matrix, distortion, lens: Some(lens), size: size(tree)?, mount: None })
}
