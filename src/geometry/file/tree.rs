//! YAML, JSON, OpenCV's XML and ROS's INI as one kind of tree, and the numbers in it.

use serde_json::{Map, Value};

use super::{ini, xml};
use crate::text::parse_yaml_documents;

/// The documents that have keys. `ros2 topic echo` writes one for each message.
pub(super) fn parse(text: &str) -> Result<Vec<Map<String, Value>>, String> {
    let documents = match text.trim_start() {
        text if text.starts_with('<') => vec![xml::parse(text)?],
        text if ini::is_ini(text) => vec![ini::parse(text)],
        // OpenCV's `%YAML:1.0` is no valid directive, so it becomes a comment.
        text => parse_yaml_documents(&text.replacen("%YAML:", "#YAML:", 1))?,
    };
    Ok(documents.iter().filter_map(Value::as_object).cloned().collect())
}

/// All the numbers under `key`, by rows: of a scalar, a list, a list of lists or a matrix with `data`.
pub(super) fn numbers(key: &str, value: &Value) -> Result<Vec<f64>, String> {
    let not_a_number =
        |text: &dyn std::fmt::Display| format!("{key} holds `{:.40}`, which is not a number", text.to_string());
    match value {
        Value::Number(number) => Ok(number.as_f64().into_iter().collect()),
        Value::String(text) => {
            text.split_whitespace().map(|word| word.parse().map_err(|_| not_a_number(&word))).collect()
        }
        Value::Array(items) => Ok(items.iter().map(|item| numbers(key, item)).collect::<Result<Vec<_>, _>>()?.concat()),
        Value::Object(matrix) => {
            let data = numbers(key, matrix.get("data").ok_or(format!("{key} has no data"))?)?;
            let side = |name: &str| matrix.get(name).map(|side| exactly::<1>(key, side)).transpose();
            match side("rows")?.zip(side("cols")?) {
                Some(([rows], [columns])) if rows * columns != data.len() as f64 => {
                    Err(format!("{key} is {rows} by {columns}, but holds {} numbers", data.len()))
                }
                _ => Ok(data),
            }
        }
        other => Err(not_a_number(other)),
    }
}

pub(super) fn exactly<const N: usize>(key: &str, value: &Value) -> Result<[f64; N], String> {
    numbers(key, value)?.try_into().map_err(|found: Vec<_>| format!("{key} holds {} numbers, not {N}", found.len()))
}
