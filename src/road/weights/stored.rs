//! The `[model.weights]` table. It describes its own network, so a new shape of network needs no new layout.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

use super::packing::{Bits, pack, unpack};
use crate::road::cues::Cue;
use crate::road::fusion::Fusion;
use crate::road::network::architecture::{Architecture, LayerSpec};
use crate::vector::Floats;

pub(super) const LAYOUT: u32 = 2;
pub(super) const DAMAGED: &str = "model.weights is damaged; restore the file, or fit again";

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Stored {
    pub layout: u32,
    /// CRC-32 of all below.
    pub checksum: u32,
    pub inputs: Vec<Cue>,
    /// Base64 of the packed parameters.
    pub parameters: String,
    /// Base64 of an `f32` for each channel of each tensor: the largest value that its byte can hold.
    pub ranges: String,
    pub layers: Vec<LayerSpec>,
    pub fusion: Fusion,
    /// For `model.context = false`.
    pub fusion_alone: Fusion,
}

/// Whether no number is infinite, or so large that it must have run away.
pub(super) fn is_sane<'a>(numbers: impl IntoIterator<Item = &'a f32>) -> bool {
    numbers.into_iter().all(|number| number.abs() < 1e5)
}

impl Stored {
    pub fn new(
        architecture: &Architecture,
        parameters: &[f32],
        ranges: &[f32],
        fusion: Fusion,
        fusion_alone: Fusion,
    ) -> Self {
        let stored = Self {
            layout: LAYOUT,
            checksum: 0,
            inputs: architecture.inputs.clone(),
            parameters: BASE64_STANDARD.encode(pack(architecture, parameters)),
            ranges: BASE64_STANDARD.encode(ranges.iter().flat_map(|range| range.to_le_bytes()).collect::<Vec<_>>()),
            layers: architecture.specs.clone(),
            fusion,
            fusion_alone,
        };
        stored.sealed()
    }

    pub fn sealed(self) -> Self {
        Self { checksum: self.checksum(), ..self }
    }

    fn fusion_numbers(&self) -> impl Iterator<Item = &f32> {
        [&self.fusion, &self.fusion_alone].into_iter().flat_map(|fusion| fusion.mean.iter().chain(&fusion.cholesky))
    }

    fn checksum(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        let names = (&self.inputs, &self.layers, &self.fusion.cues, &self.fusion_alone.cues);
        hasher.update(&serde_json::to_vec(&names).expect("names and counts"));
        self.fusion_numbers().for_each(|number| hasher.update(&number.to_le_bytes()));
        [&self.parameters, &self.ranges].iter().for_each(|text| hasher.update(text.as_bytes()));
        hasher.finalize()
    }

    /// The architecture, parameters and ranges; `None` if anything in the table is damaged.
    pub fn network(&self) -> Option<(Architecture, Floats, Vec<f32>)> {
        let architecture = Architecture::new(&self.inputs, &self.layers)?;
        let parameters = unpack(&architecture, &BASE64_STANDARD.decode(&self.parameters).ok()?, Bits(8))?;
        let ranges: Vec<_> =
            BASE64_STANDARD.decode(&self.ranges).ok()?.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        let is_whole = (self.layout, self.checksum) == (LAYOUT, self.checksum())
            && self.fusion.is_whole()
            && self.fusion_alone.is_whole()
            && ranges.len() == architecture.shapes.iter().map(|shape| shape.channels).sum::<usize>()
            && ranges.iter().all(|&range| range > 1e-6)
            && is_sane(parameters.iter().chain(&ranges).chain(self.fusion_numbers()));
        is_whole.then_some((architecture, parameters, ranges))
    }
}
