//! YAML, JSON and OpenCV's XML as one kind of tree, and the numbers in it.

use serde_json::{Map, Value};

use crate::text::parse_yaml;

/// OpenCV's files nest two deep, and Kalibr's four.
const DEEPEST: usize = 16;

pub(super) fn parse(text: &str) -> Result<Map<String, Value>, String> {
    let text = text.trim_start();
    let tree = if text.starts_with('<') {
        check_nesting(text)?;
        from_xml(
            roxmltree::Document::parse(text).map_err(|cause| format!("it is not valid XML: {cause}"))?.root_element(),
        )
    } else {
        // OpenCV's `%YAML:1.0` is no valid directive, so it becomes a comment.
        parse_yaml(&text.replacen("%YAML:", "#YAML:", 1))?
    };
    match tree {
        Value::Object(keys) => Ok(keys),
        _ => Err("it is not a ROS, OpenCV, Kalibr or KITTI calibration".into()),
    }
}

/// The XML parser recurses, so depth is bounded before it runs.
fn check_nesting(xml: &str) -> Result<(), String> {
    let mut depth = 0usize;
    for tag in xml.split('<').skip(1).map(|rest| rest.split('>').next().unwrap_or_default()) {
        match tag.as_bytes() {
            [b'/', ..] => depth = depth.saturating_sub(1),
            [b'?' | b'!', ..] | [.., b'/'] => {}
            _ if depth == DEEPEST => return Err(format!("its elements nest more than {DEEPEST} deep")),
            _ => depth += 1,
        }
    }
    Ok(())
}

fn from_xml(node: roxmltree::Node) -> Value {
    let children: Map<_, _> = node
        .children()
        .filter(|child| child.is_element())
        .map(|child| (child.tag_name().name().into(), from_xml(child)))
        .collect();
    if children.is_empty() {
        node.children().filter(|child| child.is_text()).filter_map(|text| text.text()).collect::<String>().trim().into()
    } else {
        children.into()
    }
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
