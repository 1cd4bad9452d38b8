//! In a build without ROS 2, whatever asks for it is told so.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::geometry::Mount;
use crate::settings::Settings;
use crate::sink::{Report, Sink};
use crate::source::Source;
use crate::{Error, GuidedModel, Result};

fn absent<T>() -> Result<T> {
    Err(Error::Usage("this roadseg was built without ROS 2; build it with its default features".into()))
}

pub(super) enum BagFiles {}

impl BagFiles {
    pub fn find(path: &Path) -> Result<Option<Self>> {
        let is_bag =
            path.join("metadata.yaml").exists() || path.extension().is_some_and(|kind| kind == "mcap" || kind == "db3");
        if is_bag { absent() } else { Ok(None) }
    }

    pub fn all(&self) -> &[PathBuf] {
        match *self {}
    }
}

#[derive(Default)]
pub(super) struct Ros(());

impl Ros {
    pub fn take_words(command_line: &mut Vec<OsString>) -> Vec<String> {
        let first = command_line.iter().position(|word| word == "--ros-args").unwrap_or(command_line.len());
        command_line.drain(first..).map(|word| word.display().to_string()).collect()
    }

    pub fn parse(words: &[String]) -> Result<Self> {
        if words.is_empty() { Ok(Self(())) } else { absent() }
    }

    pub fn apply_parameters(&self, settings: Settings) -> Result<Settings> {
        Ok(settings)
    }

    pub fn files(&self) -> &[PathBuf] {
        &[]
    }

    pub fn join(&mut self, _: &Settings) -> Result<()> {
        absent()
    }

    pub fn open_topic(&mut self, _: &str, _: &Settings) -> Result<Box<dyn Source>> {
        absent()
    }

    pub fn open_bag(files: &BagFiles, _: &Settings) -> Result<Box<dyn Source>> {
        match *files {}
    }

    pub fn steer(&self, _: &mut GuidedModel) {}

    pub fn accompany(&self, source: Box<dyn Source>) -> Box<dyn Source> {
        source
    }

    pub fn await_discovery(&self) {}

    pub fn check_outputs(&self, _: &Settings, _: Option<Mount>) -> Result<()> {
        absent()
    }

    pub fn bag_sink(&self, _: &Path, _: &Settings, _: Option<Mount>, _: bool) -> Result<Report<std::io::Sink>> {
        absent()
    }

    pub fn topic_sinks(&self, _: &Settings, _: Option<Mount>, _: bool) -> Result<Vec<Box<dyn Sink>>> {
        absent()
    }
}
