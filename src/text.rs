//! Reading the small text files that people write and save.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const LARGEST_FILE_BYTES: u64 = 4 << 20;

/// UTF-8, or UTF-16 with a byte-order mark as Windows tools write it.
pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(LARGEST_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST_FILE_BYTES {
        return Err(io::Error::other("it is over 4 MiB, which no such file is"));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Each YAML document that is not empty, as a tree.
pub(crate) fn parse_yaml_documents(text: &str) -> Result<Vec<serde_json::Value>, String> {
    let first_line = |cause: serde_saphyr::Error| {
        cause.render_with_formatter(&serde_saphyr::UserMessageFormatter).lines().next().unwrap_or_default().to_string()
    };
    serde_saphyr::from_multiple(text).map_err(|cause| format!("it is not valid YAML: {}", first_line(cause)))
}

/// YAML of one document, as a tree.
#[cfg(feature = "ros2")]
pub(crate) fn parse_yaml(text: &str) -> Result<serde_json::Value, String> {
    match &mut parse_yaml_documents(text)?[..] {
        [] => Ok(serde_json::Value::Null),
        [only] => Ok(only.take()),
        _ => Err("it holds several YAML documents, between `---` lines; keep one".into()),
    }
}
