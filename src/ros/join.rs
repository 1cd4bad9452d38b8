//! Puts a node together, and keeps it on the graph: its link, its services and the thread that serves them.

use std::sync::{Arc, Weak};
use std::time::Instant;

use ros2_client::dds::rustdds::StatusEvented;
use serde::Serialize;
use tracing::{error, info};

use super::arguments::RosArguments;
use super::environment::Environment;
use super::graph::Graph;
use super::humble::{self, HumbleWatch};
use super::link::{Link, await_quiet, failed};
use super::services;
use super::settings::RosSettings;
use super::spinner::Spinner;
use super::upheaval::UpheavalWatch;
use crate::{Error, Result};

/// All that goes with one link.
struct Membership {
    spinner: Spinner,
    humble: Option<HumbleWatch>,
    upheavals: UpheavalWatch,
}

impl Graph {
    /// Joins the graph that the environment names. `ros2 param` shows the fields of `parameters`, a struct or a map.
    pub fn join(arguments: &RosArguments, settings: &RosSettings, parameters: &impl Serialize) -> Result<Arc<Self>> {
        let parameters = toml::Table::try_from(parameters).map_err(failed)?;
        let environment = Environment::read(|name| std::env::var(name).unwrap_or_default())?;
        let graph = Arc::new(Self::unlinked(arguments, settings));
        let (membership, weak) = (graph.enter(&environment, &parameters)?, Arc::downgrade(&graph));
        let serve = move || serve(&weak, membership, &environment, &parameters);
        std::thread::Builder::new().name("ros".into()).spawn(serve).map_err(failed)?;
        Ok(graph)
    }

    fn enter(&self, environment: &Environment, parameters: &toml::Table) -> Result<Membership> {
        let (upheavals, buffer_bytes) =
            (UpheavalWatch::new(environment.is_localhost_only), self.settings.receive_buffer_bytes);
        let participant = environment.participant().socket_receive_buffer_size(buffer_bytes).build().map_err(failed)?;
        let mut humble = cfg!(feature = "jazzy").then(|| HumbleWatch::new(&participant)).transpose()?;
        if let Some(humble) = &mut humble {
            let (events, mut changed_at) = (participant.status_listener(), Instant::now());
            await_quiet(|| {
                while events.try_recv_status().is_some() {
                    changed_at = Instant::now();
                }
                changed_at
            });
            if humble.has_heard() {
                return Err(Error::Usage(format!("the ROS 2 graph has nodes of Humble; {}", humble::ADVICE)));
            }
        }
        let link = Arc::new(Link::new(participant, self.names.node.clone(), buffer_bytes)?);
        let mut spinner = Spinner::new(self, link.clone())?;
        services::offer(&mut spinner, self, environment.service_mapping, parameters)?;
        self.replace_link(Ok(link));
        Ok(Membership { spinner, humble, upheavals })
    }
}

/// It ends when the graph is dropped, or must be left.
fn serve(graph: &Weak<Graph>, mut membership: Membership, environment: &Environment, parameters: &toml::Table) {
    loop {
        membership.spinner.wait();
        let Some(graph) = graph.upgrade() else { return };
        membership.spinner.work(&graph);
        let outcome = if membership.humble.as_mut().is_some_and(HumbleWatch::has_heard) {
            Err(format!("a node of Humble has come, so roadseg leaves; {}", humble::ADVICE))
        } else if let Some(upheaval) = membership.upheavals.check() {
            info!("{upheaval}, so the node joins the ROS 2 graph anew");
            graph.enter(environment, parameters).map(|new| membership = new).map_err(|cause| cause.to_string())
        } else {
            Ok(())
        };
        if let Err(cause) = outcome {
            error!("{cause}");
            return graph.replace_link(Err("the node has left it".into()));
        }
    }
}
