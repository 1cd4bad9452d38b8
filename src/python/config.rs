//! Settings from a file's path or from a dict.

use std::path::PathBuf;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use toml::Value;

use crate::settings::Settings;

/// No setting lies deeper, and a dict may hold itself.
const DEEPEST: usize = 12;

pub(super) fn read(config: Option<&Bound<'_, PyAny>>) -> PyResult<Settings> {
    let Some(config) = config else { return Ok(Settings::default()) };
    if let Ok(path) = config.extract::<PathBuf>() {
        return Ok(Settings::load(&path)?);
    }
    match value(config, "config", 0)? {
        Value::Table(table) => Ok(Settings::parse(&table.to_string())?),
        _ => Err(PyTypeError::new_err("config is neither a settings file's path nor a dict")),
    }
}

/// A key whose value is `None` is left unset.
fn value(object: &Bound<'_, PyAny>, name: &str, depth: usize) -> PyResult<Value> {
    if depth > DEEPEST {
        return Err(PyValueError::new_err(format!("{name} is nested too deeply")));
    }
    if let Ok(dict) = object.cast::<PyDict>() {
        let entries = dict.iter().filter(|(_, inner)| !inner.is_none());
        let entries =
            entries.map(|(key, inner)| Ok((key.to_string(), value(&inner, &format!("{name}.{key}"), depth + 1)?)));
        return entries.collect::<PyResult<_>>().map(Value::Table);
    }
    let plain = (object.extract().map(Value::Boolean))
        .or_else(|_| object.extract().map(Value::Integer))
        .or_else(|_| object.extract::<PathBuf>().map(|text| Value::String(text.display().to_string())));
    match (plain, object.try_iter()) {
        (Ok(plain), _) => Ok(plain),
        (_, Ok(items)) => items.map(|item| value(&item?, name, depth + 1)).collect::<PyResult<_>>().map(Value::Array),
        _ => (object.extract().map(Value::Float))
            .map_err(|_| PyTypeError::new_err(format!("{name} is no number, text, path, list or dict"))),
    }
}
