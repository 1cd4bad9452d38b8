//! The fitted parameters of the `full` model, and how a settings file stores them.

pub(crate) mod adaptation;
mod layout_1;
mod packing;
mod stored;

use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

use super::fusion::Fusion;
use super::network::Quantised;
use super::network::architecture::Architecture;
use crate::vector::Floats;
use stored::{DAMAGED, LAYOUT, Stored};

#[cfg(not(feature = "open-weights"))]
const SHIPPED_FILE: &str = include_str!("../weights.toml");
#[cfg(feature = "open-weights")]
const SHIPPED_FILE: &str = include_str!("../open-weights.toml");

/// Fitted parameters: the network, and the fusion posteriors. Clones share them.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "toml::Table", into = "Stored")]
pub struct Weights {
    stored: Arc<Stored>,
    pub(crate) parameters: Arc<Floats>,
    pub(crate) network: Arc<Quantised>,
}

impl Weights {
    /// The weights built into this crate: with the feature `open-weights` the open ones, and else non-commercial ones.
    pub fn shipped() -> Self {
        static SHIPPED: LazyLock<Weights> = LazyLock::new(|| {
            let mut file: toml::Table = toml::from_str(SHIPPED_FILE).expect("written by fit");
            let stored = file.get_mut("model").and_then(|model| model.as_table_mut()?.remove("weights"));
            stored.expect("written by fit").try_into().expect("written by fit")
        });
        SHIPPED.clone()
    }

    /// Rounds the network's weights to the eight bits that a file keeps. It fails if any number has run away.
    pub(crate) fn new(
        architecture: &Architecture,
        parameters: &[f32],
        ranges: &[f32],
        fusion: Fusion,
        fusion_alone: Fusion,
    ) -> Result<Self, String> {
        Self::read(Stored::new(architecture, parameters, ranges, fusion, fusion_alone))
    }

    /// The same network, with other posteriors.
    pub(crate) fn with_fusion(&self, fusion: Fusion, fusion_alone: Fusion) -> Result<Self, String> {
        Self::read(Stored { fusion, fusion_alone, ..Stored::clone(&self.stored) }.sealed())
    }

    fn read(stored: Stored) -> Result<Self, String> {
        let (architecture, parameters, ranges) = stored.network().ok_or(DAMAGED)?;
        let network = Arc::new(Quantised::new(architecture, &parameters, &ranges));
        Ok(Self { stored: Arc::new(stored), parameters: Arc::new(parameters), network })
    }

    pub(crate) fn architecture(&self) -> &Architecture {
        &self.network.architecture
    }

    /// The posterior that joins the network's logit with the mixtures' cues, or the one that does without the network.
    pub(crate) fn fusion(&self, with_network: bool) -> &Fusion {
        if with_network { &self.stored.fusion } else { &self.stored.fusion_alone }
    }
}

fn layout_of(table: &toml::Table) -> Option<i64> {
    table.get("layout")?.as_integer()
}

impl TryFrom<toml::Table> for Weights {
    type Error = String;

    fn try_from(table: toml::Table) -> Result<Self, String> {
        Self::read(match layout_of(&table) {
            Some(1) => layout_1::migrate_fitted(table).ok_or(DAMAGED)?,
            Some(layout) if layout > LAYOUT.into() => {
                return Err(format!(
                    "model.weights has layout {layout}, but this roadseg reads up to {LAYOUT}; update it"
                ));
            }
            _ => table.try_into().map_err(|_| DAMAGED)?,
        })
    }
}

impl From<Weights> for Stored {
    fn from(weights: Weights) -> Self {
        Arc::unwrap_or_clone(weights.stored)
    }
}
