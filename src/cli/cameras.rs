//! `roadseg cameras`

use super::{Exit, terminal};
use crate::Result;
use crate::source::{Mode, list_cameras};

pub(super) fn run() -> Result<Exit> {
    let mut lines = Vec::new();
    for camera in list_cameras() {
        lines.push(format!("{}: {}", camera.path.display(), camera.name.escape_debug()));
        lines.extend(camera.stable_paths.iter().map(|path| format!("  also {}", path.display())));
        match camera.modes {
            Ok(modes) => lines.extend(Mode::describe(&modes).iter().map(|line| format!("  {line}"))),
            Err(cause) => lines.push(format!("  cannot be used: {cause}")),
        }
    }
    if lines.is_empty() {
        lines.push(
            "No cameras. A Raspberry Pi or Jetson ribbon camera comes through a pipe; see docs/cameras.md.".into(),
        );
    }
    terminal::print(&lines.join("\n"))?;
    Ok(Exit::Done)
}
