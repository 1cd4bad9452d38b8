//! The fitted parameters of the `full` model, and how a settings file stores them.

pub(crate) mod adaptation;
mod packing;

use std::sync::{Arc, LazyLock};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

use super::fusion::FUSION_WEIGHTS;
use super::vector::Floats;
use packing::{Bits, pack, unpack};

/// Counts changes to the cues and the layers, after which old weights mean something else.
const LAYOUT: u32 = 1;
/// The weights for the night are kept as their difference from the day's, which needs fewer bits.
const DAY_BITS: Bits = Bits(8);
const NIGHT_BITS: Bits = Bits(4);
/// The entries of the fusion posterior's Cholesky factor on and below the diagonal.
pub(crate) const CHOLESKY_ENTRIES: usize = FUSION_WEIGHTS * (FUSION_WEIGHTS + 1) / 2;

/// Fitted parameters: the fusion posterior and the context stage. Clones share them.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Weights {
    stored: Arc<Stored>,
    pub(crate) fusion_mean: [f32; FUSION_WEIGHTS],
    pub(crate) context: Arc<Floats>,
    night: Option<Arc<Weights>>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    layout: u32,
    /// CRC-32 of the numbers below.
    checksum: u32,
    fusion_mean: Vec<f32>,
    /// By rows, with the logarithm of each diagonal entry.
    fusion_cholesky: Vec<f32>,
    /// Base64 of the packed parameters.
    context: String,
    /// The same again for dark and noisy frames, with a checksum of their own.
    night: Option<Box<Stored>>,
}

impl Stored {
    fn new(fusion_mean: &[f32], fusion_cholesky: &[f32], context: &[u8]) -> Self {
        let (fusion_mean, fusion_cholesky, context) =
            (fusion_mean.into(), fusion_cholesky.into(), BASE64_STANDARD.encode(context));
        let stored = Self { layout: LAYOUT, checksum: 0, fusion_mean, fusion_cholesky, context, night: None };
        Self { checksum: stored.checksum(), ..stored }
    }

    fn checksum(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        self.fusion_mean.iter().chain(&self.fusion_cholesky).for_each(|value| hasher.update(&value.to_le_bytes()));
        hasher.update(self.context.as_bytes());
        hasher.finalize()
    }
}

impl Weights {
    /// The weights built into this crate.
    pub fn shipped() -> Self {
        static SHIPPED: LazyLock<Weights> = LazyLock::new(|| {
            let mut file: toml::Table = toml::from_str(include_str!("../weights.toml")).expect("written by fit");
            let stored = file.get_mut("model").and_then(|model| model.as_table_mut()?.remove("weights"));
            stored.expect("written by fit").try_into().expect("fitted for this layout")
        });
        SHIPPED.clone()
    }

    /// What tells these weights from any others.
    pub fn identity(&self) -> u32 {
        self.stored.checksum ^ self.night().map_or(0, |night| night.identity().rotate_left(1))
    }

    /// The weights for dark and noisy frames, if it has any.
    pub(crate) fn night(&self) -> Option<&Self> {
        self.night.as_deref()
    }

    /// These weights for the day, and `night`, rounded as a file keeps it.
    pub(crate) fn with_night(&self, night: Option<&Self>) -> Result<Self, String> {
        let store = |night: &Self| {
            let change: Vec<_> =
                night.context.iter().zip(self.context.iter()).map(|(night, day)| night - day).collect();
            Box::new(Stored::new(&night.fusion_mean, night.fusion_cholesky(), &pack(&change, NIGHT_BITS)))
        };
        Stored { night: night.map(store), ..Stored::clone(&self.stored) }.try_into()
    }

    pub(crate) fn fusion_cholesky(&self) -> &[f32] {
        &self.stored.fusion_cholesky
    }

    /// Rounds the context stage's weights to the eight bits that a file keeps.
    pub(crate) fn new(fusion_mean: &[f32], fusion_cholesky: &[f32], context: &[f32]) -> Result<Self, String> {
        Stored::new(fusion_mean, fusion_cholesky, &pack(context, DAY_BITS)).try_into()
    }

    fn read(stored: Stored, day: Option<&Floats>) -> Result<Self, String> {
        if stored.layout != LAYOUT {
            return Err(format!(
                "model.weights has layout {}, but this roadseg has {LAYOUT}; fit again",
                stored.layout
            ));
        }
        let damaged = || "model.weights is damaged; restore the file, or fit again".to_string();
        let bytes = BASE64_STANDARD.decode(&stored.context).map_err(|_| damaged())?;
        let mut context = unpack(&bytes, if day.is_some() { NIGHT_BITS } else { DAY_BITS }).ok_or_else(damaged)?;
        context.iter_mut().zip(day.into_iter().flat_map(|day| day.iter())).for_each(|(change, day)| *change += day);
        let is_sane =
            context.iter().chain(&stored.fusion_mean).chain(&stored.fusion_cholesky).all(|value| value.abs() < 1e3);
        let is_whole = stored.checksum == stored.checksum() && stored.fusion_cholesky.len() == CHOLESKY_ENTRIES;
        if !is_sane || !is_whole || day.is_some() && stored.night.is_some() {
            return Err(damaged());
        }
        let fusion_mean = stored.fusion_mean[..].try_into().map_err(|_| damaged())?;
        let night = stored.night.clone().map(|night| Self::read(*night, Some(&context)).map(Arc::new)).transpose()?;
        Ok(Self { stored: Arc::new(stored), fusion_mean, context: Arc::new(context), night })
    }
}

impl TryFrom<Stored> for Weights {
    type Error = String;

    fn try_from(stored: Stored) -> Result<Self, String> {
        Self::read(stored, None)
    }
}

impl From<Weights> for Stored {
    fn from(weights: Weights) -> Self {
        Arc::unwrap_or_clone(weights.stored)
    }
}
