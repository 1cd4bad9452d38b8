//! The fitted parameters of the `full` model, and how a settings file stores them.

use std::sync::{Arc, LazyLock};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

use super::context::{LAYERS, parameter_count};
use super::fusion::FUSION_WEIGHTS;
use super::vector::{Floats, zeros};

/// Counts changes to the cues and the layers, after which old weights mean something else.
const LAYOUT: u32 = 1;
/// The entries of the fusion posterior's Cholesky factor on and below the diagonal.
pub(crate) const CHOLESKY_ENTRIES: usize = FUSION_WEIGHTS * (FUSION_WEIGHTS + 1) / 2;

/// Fitted parameters: the fusion posterior and the context stage. Clones share them.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Weights {
    stored: Arc<Stored>,
    pub(crate) fusion_mean: [f32; FUSION_WEIGHTS],
    pub(crate) context: Arc<Floats>,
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
    /// Base64. For each output channel of each layer: its scale and bias as `f32`, then its weights as `i8`.
    context: String,
}

impl Stored {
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
            let mut file: toml::Table = toml::from_str(include_str!("weights.toml")).expect("written by fit");
            let stored = file.get_mut("model").and_then(|model| model.as_table_mut()?.remove("weights"));
            stored.expect("written by fit").try_into().expect("fitted for this layout")
        });
        SHIPPED.clone()
    }

    /// Rounds the context stage's weights to the eight bits that a file keeps.
    pub(crate) fn new(fusion_mean: &[f32], fusion_cholesky: &[f32], context: &[f32]) -> Result<Self, String> {
        let mut bytes = Vec::new();
        for layer in LAYERS.iter() {
            let channels = layer.convolution.output.channels;
            let (weights, biases) = context[layer.parameters.clone()].split_at(layer.convolution.fan_in() * channels);
            for (channel, bias) in biases.iter().enumerate() {
                let weights = weights[channel..].iter().step_by(channels);
                let scale = weights.clone().fold(1e-12, |largest, weight| weight.abs().max(largest)) / 127.0;
                bytes.extend([scale, *bias].map(f32::to_le_bytes).as_flattened());
                bytes.extend(weights.map(|weight| ((weight / scale).round() as i8).cast_unsigned()));
            }
        }
        let (fusion_mean, fusion_cholesky) = (fusion_mean.to_vec(), fusion_cholesky.to_vec());
        let stored = Stored {
            layout: LAYOUT,
            checksum: 0,
            fusion_mean,
            fusion_cholesky,
            context: BASE64_STANDARD.encode(bytes),
        };
        Stored { checksum: stored.checksum(), ..stored }.try_into()
    }
}

impl TryFrom<Stored> for Weights {
    type Error = String;

    fn try_from(stored: Stored) -> Result<Self, String> {
        if stored.layout != LAYOUT {
            return Err(format!(
                "model.weights has layout {}, but this roadseg has {LAYOUT}; fit again",
                stored.layout
            ));
        }
        let damaged = || "model.weights is damaged; restore the file, or fit again".to_string();
        let bytes = BASE64_STANDARD.decode(&stored.context).map_err(|_| damaged())?;
        let (mut rest, mut context) = (&bytes[..], zeros(parameter_count()));
        for layer in LAYERS.iter() {
            let (fan_in, channels) = (layer.convolution.fan_in(), layer.convolution.output.channels);
            for channel in 0..channels {
                let (head, weights) = rest.split_off(..8 + fan_in).ok_or_else(damaged)?.split_at(8);
                let [scale, bias] = [0, 1].map(|index| f32::from_le_bytes(head.as_chunks().0[index]));
                let values = weights.iter().map(|weight| f32::from(weight.cast_signed()) * scale).chain([bias]);
                let slots = context[layer.parameters.start + channel..].iter_mut().step_by(channels);
                slots.zip(values).for_each(|(slot, value)| *slot = value);
            }
        }
        let is_sane =
            context.iter().chain(&stored.fusion_mean).chain(&stored.fusion_cholesky).all(|value| value.abs() < 1e3);
        if stored.checksum != stored.checksum() || stored.fusion_cholesky.len() != CHOLESKY_ENTRIES || !is_sane {
            return Err(damaged());
        }
        let fusion_mean = stored.fusion_mean[..].try_into().map_err(|_| damaged())?;
        Ok(Self { stored: Arc::new(stored), fusion_mean, context: Arc::new(context) })
    }
}

impl From<Weights> for Stored {
    fn from(weights: Weights) -> Self {
        Arc::unwrap_or_clone(weights.stored)
    }
}
