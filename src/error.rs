//! The one error type. Each message names the file or setting, the cause and the way out.

use std::fmt::Display;
use std::path::Path;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument or a setting is wrong; nothing was started.
    #[error("{0}")]
    Usage(String),
    /// A picture's size or layout cannot be used.
    #[error("{0}")]
    Picture(String),
    /// A source could not be read.
    #[error("cannot read {name}: {cause}")]
    Input {
        /// The file, device or address.
        name: String,
        /// What went wrong, and the way out.
        cause: String,
    },
    /// An output could not be written.
    #[error("cannot write {name}: {cause}")]
    Output {
        /// The file or stream.
        name: String,
        /// What went wrong, and the way out.
        cause: String,
    },
    /// A thread of the node could not start or panicked.
    #[error("the {0} thread failed: {1}")]
    Thread(String, String),
}

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// A failure to read `name`.
    pub fn input(name: impl AsRef<Path>, cause: impl Display) -> Self {
        Self::Input { name: name.as_ref().display().to_string(), cause: cause.to_string() }
    }

    /// A failure to write `name`.
    pub fn output(name: impl AsRef<Path>, cause: impl Display) -> Self {
        Self::Output { name: name.as_ref().display().to_string(), cause: cause.to_string() }
    }
}

/// Refuses a setting outside `range`; NaN is outside every range.
pub(crate) fn check_range<T: PartialOrd + Display>(
    key: &str,
    value: T,
    range: std::ops::RangeInclusive<T>,
) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(Error::Usage(format!("{key} is {value}; give a value from {} to {}", range.start(), range.end())))
}
