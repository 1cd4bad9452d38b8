//! What `roadseg fit` adds to a settings file: weights for one vehicle, tied to those that they started from.

use serde::{Deserialize, Serialize};

use super::Weights;
use crate::{Error, Result};

const FORMAT_VERSION: u32 = 1;

/// The `[model.adaptation]` table.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "toml::Table")]
pub struct Adaptation {
    version: u32,
    /// The identity of the weights that were adapted.
    base: String,
    /// That of the adapted ones, which tells if a part of them is missing.
    identity: String,
    /// They are read only if the base is still the same, since a later release may lay them out otherwise.
    weights: toml::Table,
}

fn identity(weights: &Weights) -> String {
    format!("{:08x}", weights.identity())
}

impl Adaptation {
    pub(crate) fn new(base: &Weights, adapted: &Weights) -> Self {
        let weights = toml::to_string(adapted).ok().and_then(|text| text.parse().ok());
        Self {
            version: FORMAT_VERSION,
            base: identity(base),
            identity: identity(adapted),
            weights: weights.expect("weights are plain values"),
        }
    }

    /// The adapted weights; `None` if they were adapted from others than `base`.
    pub fn weights(&self, base: &Weights) -> Result<Option<Weights>> {
        if self.base != identity(base) {
            return Ok(None);
        }
        let read = self.weights.clone().try_into().ok().filter(|weights| identity(weights) == self.identity);
        read.map(Some).ok_or_else(|| Error::Usage(damaged()))
    }
}

fn damaged() -> String {
    "model.adaptation is damaged; restore the file, or fit again".into()
}

impl TryFrom<toml::Table> for Adaptation {
    type Error = String;

    fn try_from(table: toml::Table) -> Result<Self, String> {
        let text = |key: &str| table.get(key)?.as_str().filter(|text| text.len() == 8).map(String::from);
        let parts = (text("base"), text("identity"), table.get("weights").and_then(|part| part.as_table()));
        match (table.get("version").and_then(|version| version.as_integer()), parts) {
            (Some(version), _) if version > FORMAT_VERSION.into() => Err(format!(
                "model.adaptation has version {version}, but this roadseg reads version {FORMAT_VERSION}; update it"
            )),
            (Some(1), (Some(base), Some(identity), Some(weights))) if table.len() == 4 => {
                Ok(Self { version: FORMAT_VERSION, base, identity, weights: weights.clone() })
            }
            _ => Err(damaged()),
        }
    }
}
