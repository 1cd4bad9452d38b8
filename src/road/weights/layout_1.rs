//! Migrates weights of `layout = 1`, whose network reads the mixtures' cues and whose shape was not in the file.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use fearless_simd::{Level, dispatch};
use serde::Deserialize;

use super::packing::{Bits, unpack};
use super::stored::{Stored, is_sane};
use crate::frame::Size;
use crate::grid::features::Features;
use crate::grid::reduce::Reduced;
use crate::road::cues::{Cue, Cues, MixtureCues, measure_picture};
use crate::road::fusion::Fusion;
use crate::road::mixture::appearance::{Appearance, surroundings};
use crate::road::network::architecture::{Architecture, BLOCK_CELLS, LayerSpec};
use crate::road::network::float::{FloatNetwork, RangeFinder};
use crate::road::output::estimate::NO_ROAD_LOGIT;
use crate::road::patch::Patch;
use crate::scene::Scene;
use crate::vector::Floats;
use Cue::*;

const INPUTS: [Cue; 16] = [
    Redness,
    Blueness,
    DirectionCos,
    DirectionSin,
    SlopeAcross,
    SlopeDown,
    Trust,
    Brightness,
    Roughness,
    Texture,
    PatchDistance,
    RoadDistance,
    Ratio,
    MixturePath,
    EdgePath,
    Row,
];
const FUSED: [Cue; 13] = [
    Brightness,
    Roughness,
    Texture,
    PatchDistance,
    RoadDistance,
    Ratio,
    MixturePath,
    EdgePath,
    Row,
    ChromaDistance,
    Offside,
    MeanRatio,
    MeanRoughness,
];
const LAYERS: [LayerSpec; 17] = [
    LayerSpec::convolve(0, 1, 1, 16),
    LayerSpec::residual(1, 16),
    LayerSpec::convolve(2, 3, 2, 32),
    LayerSpec::residual(3, 32),
    LayerSpec::convolve(4, 3, 2, 32),
    LayerSpec::residual(5, 32),
    LayerSpec::convolve(6, 3, 2, 48),
    LayerSpec::residual(7, 48),
    LayerSpec::residual(8, 48),
    LayerSpec::linear(9, 32),
    LayerSpec::convolve(6, 1, 1, 32).adding(10),
    LayerSpec::residual(11, 32),
    LayerSpec::convolve(4, 1, 1, 32).adding(12),
    LayerSpec::convolve(13, 3, 1, 16),
    LayerSpec::convolve(2, 1, 1, 16).adding(14),
    LayerSpec::residual(15, 16),
    LayerSpec::linear(16, 16),
];
/// The network's logit was added to this share of fusion's.
const FUSION_SHARE: f32 = 0.5;
/// Without the network, this was added to fusion's logit.
const ALONE_OFFSET: f32 = 0.8;
/// The network's logit had a fixed weight, which becomes one that is known this well.
const FIXED_LOG_DEVIATION: f32 = -4.0;
/// The file has no ranges, so they are found on this many rendered scenes.
const SCENES: u64 = 16;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    layout: u32,
    checksum: u32,
    fusion_mean: Vec<f32>,
    fusion_cholesky: Vec<f32>,
    context: String,
    /// A second set for dark and noisy frames, as its difference from the first in four bits.
    night: Option<Box<Table>>,
}

impl Table {
    fn fusion(&self) -> Fusion {
        Fusion { cues: FUSED.into(), mean: self.fusion_mean.clone(), cholesky: self.fusion_cholesky.clone() }
    }

    fn parameters(&self, architecture: &Architecture, bits: Bits) -> Option<Floats> {
        let mut hasher = crc32fast::Hasher::new();
        self.fusion_mean.iter().chain(&self.fusion_cholesky).for_each(|value| hasher.update(&value.to_le_bytes()));
        hasher.update(self.context.as_bytes());
        let is_whole = (self.layout, self.checksum) == (1, hasher.finalize()) && self.fusion().is_whole();
        unpack(architecture, &BASE64_STANDARD.decode(&self.context).ok()?, bits)
            .filter(|numbers| is_whole && is_sane(numbers.iter()))
    }

    /// The log of the volume of the fusion posterior.
    fn doubt(&self) -> f32 {
        (1..=FUSED.len() + 1).filter_map(|row| self.fusion_cholesky.get(row * (row + 1) / 2 - 1)).sum()
    }
}

/// Of weights that were fitted from nothing, the day's are those that were fitted to the frames as they were.
pub(super) fn migrate_fitted(table: toml::Table) -> Option<Stored> {
    migrate(&table.try_into().ok()?, false)
}

/// Adapting changed one of the two sets, and left its posterior much the wider, since it had few frames to go by.
pub(super) fn migrate_adapted(table: toml::Table, identity: &str) -> Option<Stored> {
    let table: Table = table.try_into().ok()?;
    let whole = table.checksum ^ table.night.as_ref().map_or(0, |night| night.checksum.rotate_left(1));
    let is_for_night = table.night.as_ref().is_some_and(|night| night.doubt() > table.doubt());
    migrate(&table, is_for_night).filter(|_| identity == format!("{whole:08x}"))
}

fn migrate(day: &Table, is_for_night: bool) -> Option<Stored> {
    let architecture = Architecture::new(&INPUTS, &LAYERS).expect("the layers fit together");
    let (mut parameters, mut alone) = (day.parameters(&architecture, Bits(8))?, day.fusion());
    if let Some(night) = &day.night {
        let changes = night.parameters(&architecture, Bits(4))?;
        if is_for_night {
            parameters.iter_mut().zip(changes.iter()).for_each(|(parameter, change)| *parameter += change);
            alone = night.fusion();
        }
    }
    reorder_inputs(&architecture, &mut parameters);
    // It has no output for the own vehicle, which is the third of four.
    let count = parameters.len();
    parameters[count - 2 * BLOCK_CELLS..count - BLOCK_CELLS].fill(NO_ROAD_LOGIT);
    let fusion = with_network(&alone);
    alone.mean[FUSED.len()] += ALONE_OFFSET;
    Some(Stored::new(&architecture, &parameters, &find_ranges(&architecture, &parameters), fusion, alone))
}

/// The input's channels ran by the cell's row, then the cue, then its column. Now the cue comes first.
fn reorder_inputs(architecture: &Architecture, parameters: &mut [f32]) {
    let (_, first) = architecture.convolutions().next().expect("there are layers");
    let stored = parameters[..first.weights()].to_vec();
    for tap in 0..first.fan_in() {
        let (cue, row, column) = (tap / BLOCK_CELLS, tap / 2 % 2, tap % 2);
        for channel in 0..first.output.channels {
            parameters[first.weight_at(tap, channel)] =
                stored[first.weight_at(2 * (row * INPUTS.len() + cue) + column, channel)];
        }
    }
}

fn with_network(alone: &Fusion) -> Fusion {
    let (mut cholesky, mut entries) = (vec![FIXED_LOG_DEVIATION], alone.cholesky.iter());
    for row in 0..alone.mean.len() {
        cholesky.push(0.0);
        cholesky.extend(entries.by_ref().take(row).map(|entry| entry * FUSION_SHARE));
        cholesky.extend(entries.next().map(|logarithm| logarithm + FUSION_SHARE.ln()));
    }
    let mean = [1.0].into_iter().chain(alone.mean.iter().map(|weight| weight * FUSION_SHARE)).collect();
    Fusion { cues: [SeenRoad].into_iter().chain(FUSED).collect(), mean, cholesky }
}

fn find_ranges(architecture: &Architecture, parameters: &[f32]) -> Vec<f32> {
    let (mut picture, mut labels) = Default::default();
    let (mut reduced, mut features, mut appearance) = (Reduced::new(true), Features::new(), Appearance::new());
    let (mut cues, mut mixture_cues, patch) = (Cues::new(INPUTS), MixtureCues::new(), Patch::AHEAD.cells());
    let (mut network, mut finder) = (FloatNetwork::new(architecture), RangeFinder::new(architecture));
    for seed in 0..SCENES {
        Scene::random(seed).render(0.0, Size::fixed(256, 160), &mut picture, &mut labels);
        appearance.forget();
        dispatch!(Level::new(), simd => {
            reduced.sample(simd, &picture.frame());
            features.measure(simd, &reduced);
            measure_picture(simd, &features, 0, &mut cues);
            appearance.learn(simd, &features, &patch, &surroundings(), 1.0);
            mixture_cues.measure(simd, &features, &mut appearance, &patch, &mut cues);
            network.run(simd, architecture, parameters, &mut cues);
        });
        finder.add(&network);
    }
    finder.ranges()
}
