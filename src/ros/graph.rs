//! The node's place on the DDS graph, which its sources and sinks share.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use super::arguments::RosArguments;
use super::link::{Link, await_quiet, lock};
use super::names::Names;
use super::settings::RosSettings;
use super::speedometer::{Speedometer, Twist};
use crate::frame::Stamp;
use crate::{Error, LearningSwitches, Result};

/// A ROS 2 node. It leaves the graph when its last user drops it.
pub struct Graph {
    /// The present link, or why there is none.
    link: Mutex<Result<Arc<Link>, String>>,
    pub(crate) settings: RosSettings,
    /// With `use_sim_time`, the last `/clock`.
    pub(super) sim_time: Option<AtomicI64>,
    pub(crate) speedometer: Option<Mutex<Speedometer>>,
    /// The names after remapping.
    pub names: Names,
    /// What the services have asked of the model.
    pub learning: Arc<LearningSwitches>,
}

impl Graph {
    pub(super) fn unlinked(arguments: &RosArguments, settings: &RosSettings) -> Self {
        Self {
            link: Mutex::new(Err(String::new())),
            settings: settings.clone(),
            sim_time: arguments.use_sim_time.then(AtomicI64::default),
            speedometer: settings.odometry_topic.as_ref().map(|_| Mutex::default()),
            names: arguments.names.clone(),
            learning: Arc::default(),
        }
    }

    /// Whoever holds an older link must open its topics again on this one.
    pub(crate) fn link(&self) -> Result<Arc<Link>> {
        lock(&self.link).clone().map_err(|cause| Error::output("to the ROS 2 graph", cause))
    }

    pub(super) fn replace_link(&self, link: Result<Arc<Link>, String>) {
        let old = std::mem::replace(&mut *lock(&self.link), link);
        old.iter().for_each(|old| old.retire());
    }

    /// The time on the ROS clock.
    pub fn now(&self) -> Stamp {
        Stamp(match &self.sim_time {
            Some(time) => time.load(Relaxed),
            None => SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as i64,
        })
    }

    /// Whether that clock is simulated.
    pub fn uses_sim_time(&self) -> bool {
        self.sim_time.is_some()
    }

    /// Waits until the nodes that are already running have been found, so that they miss no early message.
    pub fn await_discovery(&self) {
        self.link().iter().for_each(|link| await_quiet(|| *lock(&link.changed_at)));
    }

    /// With odometry, the vehicle's motion.
    pub(crate) fn twist(&self) -> Option<Twist> {
        self.speedometer.as_ref().map(|speedometer| lock(speedometer).twist_at(self.now()))
    }
}
