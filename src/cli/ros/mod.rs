//! All that the program does with ROS 2. A build without it has `absent.rs` here instead.

mod parameters;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tracing::info;

use crate::geometry::Mount;
use crate::ros::{Graph, RosArguments};
use crate::settings::Settings;
use crate::sink::{Composer, McapSink, Sink, Topics};
pub(super) use crate::source::BagFiles;
use crate::source::{Bag, ImageTopic, OnGraph, Source};
use crate::{Error, GuidedModel, Result};

/// The arguments after `--ros-args`, and the graph once it is joined.
#[derive(Default)]
pub(super) struct Ros {
    arguments: RosArguments,
    graph: Option<Arc<Graph>>,
}

impl Ros {
    pub fn take_words(command_line: &mut Vec<OsString>) -> Vec<String> {
        RosArguments::take_from(command_line)
    }

    pub fn parse(words: &[String]) -> Result<Self> {
        Ok(Self { arguments: RosArguments::parse(words)?, graph: None })
    }

    pub fn apply_parameters(&self, settings: Settings) -> Result<Settings> {
        parameters::apply(settings, &self.arguments.parameters)
    }

    pub fn files(&self) -> &[PathBuf] {
        &self.arguments.files
    }

    pub fn join(&mut self, settings: &Settings) -> Result<()> {
        if self.graph.is_none() {
            self.graph = Some(Graph::join(&self.arguments, &settings.ros2, &parameters::shown(settings))?);
        }
        Ok(())
    }

    pub fn open_topic(&mut self, name: &str, settings: &Settings) -> Result<Box<dyn Source>> {
        self.join(settings)?;
        Ok(Box::new(ImageTopic::open(self.graph.clone().expect("it has just joined"), name, settings.source.rate_fps)?))
    }

    pub fn open_bag(files: &BagFiles, settings: &Settings) -> Result<Box<dyn Source>> {
        let (topic, odometry) = (settings.source.topic.as_deref(), settings.ros2.odometry_topic.as_deref());
        let bag = Bag::open(files.clone(), topic, odometry, settings.source.rate_fps)?;
        if settings.mount.is_some() && !settings.calibration.is_given() && !bag.has_camera() {
            return Err(Error::Usage(
                "the bag has no usable CameraInfo for the mount; give --calibration or --fov".into(),
            ));
        }
        Ok(Box::new(bag))
    }

    /// Lets the graph's services steer the model.
    pub fn steer(&self, model: &mut GuidedModel) {
        self.graph.iter().for_each(|graph| model.switches = graph.learning.clone());
    }

    /// Gives a live source the graph's clock and odometry.
    pub fn accompany(&self, source: Box<dyn Source>) -> Box<dyn Source> {
        match &self.graph {
            Some(graph) => Box::new(OnGraph::new(source, graph.clone())),
            None => source,
        }
    }

    pub fn await_discovery(&self) {
        self.graph.iter().for_each(|graph| graph.await_discovery());
    }

    fn composer(&self, settings: &Settings, mount: Option<Mount>) -> Result<Composer> {
        let Settings { ros2, calibration, vehicle, ground, .. } = settings;
        Composer::new(&self.arguments.names, ros2, calibration, mount, vehicle, ground)
    }

    /// Finds a bad name or frame.
    pub fn check_outputs(&self, settings: &Settings, mount: Option<Mount>) -> Result<()> {
        self.composer(settings, mount).map(drop)
    }

    pub fn bag_sink(
        &self,
        path: &Path,
        settings: &Settings,
        mount: Option<Mount>,
        is_live: bool,
    ) -> Result<impl Sink + 'static> {
        McapSink::create(path, self.composer(settings, mount)?, is_live)
    }

    pub fn topic_sinks(&self, settings: &Settings, mount: Option<Mount>, is_live: bool) -> Result<Vec<Box<dyn Sink>>> {
        let Some(graph) = &self.graph else { return Ok(Vec::new()) };
        let topics = Topics::open(graph, || self.composer(settings, mount), is_live)?;
        let without = if mount.is_none() { "; with no [mount], there are no scans and no speed limit" } else { "" };
        info!("publishing as {}{without}", self.arguments.names.node());
        Ok(topics.into_iter().map(|topics| Box::new(topics) as _).collect())
    }
}
