//! The model that a fit from nothing makes: its network, and the cues that it fuses.

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::road::cues::Cue::{self, *};
use crate::road::network::architecture::{Architecture, LayerSpec, Operation};
use crate::train::Random;
use crate::vector::{Floats, zeros};

const INPUTS: [Cue; 8] = [Luma, Detail, SlopeAcross, SlopeDown, Texture, RedOverGreen, BlueOverGreen, Row];

/// An encoder-decoder. Most of its work is at low resolution, where a layer sees far and costs little.
const LAYERS: [LayerSpec; 22] = [
    LayerSpec::convolve(0, 3, 2, 32), // 1: 32 by 20
    LayerSpec::residual(1, 32),
    LayerSpec::convolve(2, 3, 2, 48), // 3: 16 by 10
    LayerSpec::residual(3, 48),
    LayerSpec::residual(4, 48),
    LayerSpec::convolve(5, 3, 2, 80), // 6: 8 by 5
    LayerSpec::residual(6, 80),
    LayerSpec::residual(7, 80),
    LayerSpec { reads: 8, operation: Operation::Average },
    LayerSpec::convolve(9, 1, 1, 80).adding(8),
    LayerSpec::residual(10, 80),
    LayerSpec::linear(11, 48),
    LayerSpec::convolve(5, 1, 1, 48).adding(12), // 13: 16 by 10
    LayerSpec::residual(13, 48),
    LayerSpec::residual(14, 48),
    LayerSpec::linear(15, 32),
    LayerSpec::convolve(2, 1, 1, 32).adding(16), // 17: 32 by 20
    LayerSpec::residual(17, 32),
    LayerSpec::linear(18, 16),
    LayerSpec::convolve(0, 1, 1, 16).adding(19), // 20: 64 by 40
    LayerSpec::residual(20, 16),
    LayerSpec::linear(21, 16),
];

pub(super) const FUSED: [Cue; 2] = [SeenRoad, Ratio];

/// Without the network, fusion needs every cue that means something by itself.
pub(super) const FUSED_ALONE: [Cue; 13] = [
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

pub(super) fn architecture() -> Architecture {
    Architecture::new(&INPUTS, &LAYERS).expect("the layers fit together")
}

/// Each channel's weights have a length at which the tensors stay of about one size, and are zero in the last layer.
pub(super) fn first_parameters(architecture: &Architecture, random: &mut Random) -> Floats {
    let mut parameters = zeros(architecture.parameter_count());
    let inner = architecture.convolutions().count() - 1;
    for (layer, convolution) in architecture.convolutions().take(inner) {
        let length: f32 = match (layer.reads, layer.adds) {
            (0, None) => 0.9,
            // The cues are much smaller than what they are added to.
            (0, Some(_)) => 2.2,
            (reads, Some(added)) if reads == added => 0.8,
            (_, Some(_)) => 1.3,
            _ if convolution.relu => 1.0,
            _ => 0.6,
        };
        for weight in &mut parameters[layer.parameters.start..][..convolution.weights()] {
            *weight = length / (convolution.fan_in() as f32).sqrt() * random.sample::<f32, _>(StandardNormal);
        }
    }
    parameters
}
