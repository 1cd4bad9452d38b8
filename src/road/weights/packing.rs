//! A network's parameters as the bytes that a file keeps.
//!
//! Each output channel of each layer has its scale and its bias as `f32`, then its weights as signed integers.

use crate::road::network::architecture::Architecture;
use crate::vector::{Floats, zeros};

/// The bits of one weight: eight, or four with the first of two in the low half.
#[derive(Clone, Copy)]
pub(super) struct Bits(pub usize);

/// Packs in eight bits.
pub(super) fn pack(architecture: &Architecture, parameters: &[f32]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (layer, convolution) in architecture.convolutions() {
        let (weights, biases) = parameters[layer.parameters.clone()].split_at(convolution.weights());
        for (channel, bias) in biases.iter().enumerate() {
            let weights = (0..convolution.fan_in()).map(|tap| weights[convolution.weight_at(tap, channel)]);
            let scale = weights.clone().fold(1e-12, |largest, weight| weight.abs().max(largest)) / f32::from(i8::MAX);
            bytes.extend([scale, *bias].map(f32::to_le_bytes).as_flattened());
            bytes.extend(weights.map(|weight| ((weight / scale).round() as i8).cast_unsigned()));
        }
    }
    bytes
}

/// `None` if there are not just enough bytes.
pub(super) fn unpack(architecture: &Architecture, mut bytes: &[u8], Bits(bits): Bits) -> Option<Floats> {
    let mut parameters = zeros(architecture.parameter_count());
    for (layer, convolution) in architecture.convolutions() {
        let (weights, biases) = parameters[layer.parameters.clone()].split_at_mut(convolution.weights());
        for (channel, bias) in biases.iter_mut().enumerate() {
            let (head, codes) = bytes.split_off(..8 + convolution.fan_in() * bits / 8)?.split_at(8);
            let scale;
            [scale, *bias] = [0, 1].map(|index| f32::from_le_bytes(head.as_chunks().0[index]));
            for tap in 0..convolution.fan_in() {
                let code = (codes[tap * bits / 8] >> (tap * bits % 8) << (8 - bits)).cast_signed() >> (8 - bits);
                weights[convolution.weight_at(tap, channel)] = f32::from(code) * scale;
            }
        }
    }
    bytes.is_empty().then_some(parameters)
}
