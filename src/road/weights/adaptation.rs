//! What `roadseg fit` adds to a settings file: whole weights for one vehicle, which need no others.

use serde::{Deserialize, Serialize};

use super::{Weights, layout_1};

const FORMAT_VERSION: u32 = 2;
const DAMAGED: &str = "model.adaptation is damaged; restore the file, or fit again";

/// The `[model.adaptation]` table.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "toml::Table")]
pub struct Adaptation {
    version: u32,
    pub(crate) weights: Weights,
}

impl Adaptation {
    pub(crate) fn new(weights: Weights) -> Self {
        Self { version: FORMAT_VERSION, weights }
    }
}

impl TryFrom<toml::Table> for Adaptation {
    type Error = String;

    fn try_from(table: toml::Table) -> Result<Self, String> {
        let weights = table.get("weights").and_then(toml::Value::as_table).cloned().ok_or(DAMAGED);
        let identity = table.get("identity").and_then(toml::Value::as_str);
        let weights = match (table.get("version").and_then(toml::Value::as_integer), identity, table.len()) {
            (Some(version), ..) if version > FORMAT_VERSION.into() => Err(format!(
                "model.adaptation has version {version}, but this roadseg reads up to {FORMAT_VERSION}; update it"
            )),
            // It also names the weights that it started from, which makes no difference to its own.
            (Some(1), Some(identity), 4) => {
                Weights::read(layout_1::migrate_adapted(weights?, identity).ok_or(DAMAGED)?)
            }
            (Some(2), None, 2) => Weights::try_from(weights?),
            _ => Err(DAMAGED.into()),
        };
        weights.map(Self::new).map_err(|cause| cause.replace("model.weights", "model.adaptation"))
    }
}
