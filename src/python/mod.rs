//! The Python module. Its doc comments are its docstrings, and `roadseg.pyi` has its types.

mod config;
mod model;
mod picture;
mod segmentation;

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;

use crate::Error;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Input { .. } | Error::Output { .. } => PyOSError::new_err(error.to_string()),
            _ => PyValueError::new_err(error.to_string()),
        }
    }
}

/// Real-time road segmentation: `Model().segment(picture).mask`.
#[pymodule]
fn roadseg(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<model::Model>()?;
    module.add_class::<segmentation::Segmentation>()?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))
}
