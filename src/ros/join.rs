//! Puts a node together: its place on the graph, its services and the thread that serves them.

use std::sync::Arc;

use serde::Serialize;

use super::arguments::RosArguments;
use super::graph::{Graph, failed};
use super::services;
use super::settings::RosSettings;
use super::spinner::Spinner;
use crate::Result;

impl Graph {
    /// Joins the graph that the environment names. `ros2 param` shows the fields of `parameters`, a struct or a map.
    pub fn join(arguments: &RosArguments, settings: &RosSettings, parameters: &impl Serialize) -> Result<Arc<Self>> {
        let parameters = toml::Table::try_from(parameters).map_err(failed)?;
        let graph = Arc::new(Self::connect(arguments, settings)?);
        let mut spinner = Spinner::new(&graph, settings)?;
        services::offer(&mut spinner, &graph, &parameters)?;
        spinner.start(&graph)?;
        Ok(graph)
    }
}
