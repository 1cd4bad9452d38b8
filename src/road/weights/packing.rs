//! The context stage's parameters as the bytes that a file keeps.
//!
//! Each output channel of each layer has its scale and its bias as `f32`, then its weights as signed integers.

use crate::road::network::context::{LAYERS, parameter_count};
use crate::road::vector::{Floats, zeros};

/// The bits of one weight: eight, or four with the first of two in the low half.
#[derive(Clone, Copy)]
pub(crate) struct Bits(pub usize);

pub(crate) fn pack(parameters: &[f32], Bits(bits): Bits) -> Vec<u8> {
    let (mut bytes, most) = (Vec::new(), ((1 << (bits - 1)) - 1) as f32);
    for layer in LAYERS.iter() {
        let channels = layer.convolution.output.channels;
        let (weights, biases) = parameters[layer.parameters.clone()].split_at(layer.convolution.fan_in() * channels);
        for (channel, bias) in biases.iter().enumerate() {
            let weights: Vec<_> = weights[channel..].iter().step_by(channels).collect();
            let scale = weights.iter().fold(1e-12, |largest, weight| weight.abs().max(largest)) / most;
            let code = |weight: &f32| ((weight / scale).round() as i8).cast_unsigned() << (8 - bits) >> (8 - bits);
            bytes.extend([scale, *bias].map(f32::to_le_bytes).as_flattened());
            let byte = |group: &[&f32]| {
                group.iter().enumerate().map(|(place, weight)| code(weight) << (bits * place)).sum::<u8>()
            };
            bytes.extend(weights.chunks(8 / bits).map(byte));
        }
    }
    bytes
}

/// `None` if there are not just enough bytes.
pub(crate) fn unpack(mut bytes: &[u8], Bits(bits): Bits) -> Option<Floats> {
    let mut parameters = zeros(parameter_count());
    for layer in LAYERS.iter() {
        let (fan_in, channels) = (layer.convolution.fan_in(), layer.convolution.output.channels);
        for channel in 0..channels {
            let (head, codes) = bytes.split_off(..8 + fan_in * bits / 8)?.split_at(8);
            let [scale, bias] = [0, 1].map(|index| f32::from_le_bytes(head.as_chunks().0[index]));
            let code =
                |tap: usize| (codes[tap * bits / 8] >> (tap * bits % 8) << (8 - bits)).cast_signed() >> (8 - bits);
            let values = (0..fan_in).map(|tap| f32::from(code(tap)) * scale).chain([bias]);
            let slots = parameters[layer.parameters.start + channel..].iter_mut().step_by(channels);
            slots.zip(values).for_each(|(slot, value)| *slot = value);
        }
    }
    bytes.is_empty().then_some(parameters)
}
