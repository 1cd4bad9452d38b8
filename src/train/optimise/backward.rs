//! Gradients of the context stage, from the same kernel that runs it.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::road::network::context::{Context, LAYERS, Layer, shape_of};
use crate::road::network::convolution::{Convolution, multiply, with_tile};
use crate::road::vector::{Floats, LANES, load, splat, store};

/// Writes each layer's weights as `[ky][out][kx][in]`, the order in which gradients flow back through them.
pub(crate) fn turn_weights(parameters: &[f32], turned: &mut [f32]) {
    for Layer { convolution, parameters: range, .. } in LAYERS.iter() {
        let (length, channels) = (convolution.run_length(), convolution.output.channels);
        let rows = parameters[range.clone()].chunks_exact(length * channels).take(convolution.kernel);
        for (from, to) in rows.zip(turned[range.clone()].chunks_exact_mut(length * channels)) {
            for (out, run) in to.chunks_exact_mut(length).enumerate() {
                run.iter_mut().zip(from.chunks_exact(channels)).for_each(|(to, from)| *to = from[out]);
            }
        }
    }
}

/// The loss's slope with respect to each tensor.
pub(crate) struct Backward {
    slopes: Vec<Floats>,
}

impl Backward {
    pub fn new() -> Self {
        Self { slopes: Context::new().tensors }
    }

    /// Clears every slope, and returns the last tensor's for the loss to fill.
    pub fn start(&mut self) -> &mut [f32] {
        self.slopes[1..].iter_mut().for_each(|slope| slope.fill(0.0));
        &mut self.slopes[LAYERS.len()]
    }

    /// Adds the slope with respect to each parameter to `gradient`.
    pub fn run<S: Simd>(&mut self, simd: S, context: &Context, turned: &[f32], gradient: &mut [f32]) {
        for (index, layer) in LAYERS.iter().enumerate().rev() {
            let (earlier, later) = self.slopes.split_at_mut(index + 1);
            let (slope, convolution, range) = (&mut later[0], &layer.convolution, layer.parameters.clone());
            let (weights, biases) =
                gradient[range.clone()].split_at_mut(convolution.fan_in() * convolution.output.channels);
            through_activation(simd, layer, &context.tensors[index + 1], slope, biases, earlier);
            let input = &context.tensors[layer.reads];
            with_tile!(S, convolution.output.channels, to_weights(simd, convolution, input, slope, weights));
            if layer.reads > 0 {
                let input_slope = &mut earlier[layer.reads];
                with_tile!(
                    S,
                    convolution.run_length(),
                    to_input(simd, convolution, &turned[range], slope, input_slope)
                );
            }
        }
    }
}

/// Cuts the slope where the ReLU was off, and passes it to the biases and the added tensor.
#[simd]
fn through_activation<S: Simd>(
    simd: S,
    layer: &Layer,
    output: &[f32],
    slope: &mut [f32],
    biases: &mut [f32],
    earlier: &mut [Floats],
) {
    let (shape, floor) = (layer.convolution.output, if layer.convolution.relu { 0.0 } else { f32::MIN });
    let mut added = layer.adds.map(|(tensor, shift)| (&mut earlier[tensor][..], shape_of(tensor), shift));
    for y in 0..shape.height {
        for channel in (0..shape.channels).step_by(LANES) {
            let mut sum = load(simd, biases, channel);
            for x in 0..shape.width {
                let at = shape.at(x, y) + channel;
                let passed = load(simd, output, at).simd_gt(floor).select(load(simd, slope, at), splat(simd, 0.0));
                store(passed, slope, at);
                sum += passed;
                if let Some((values, shape, shift)) = &mut added {
                    let at = shape.at(x >> *shift, y >> *shift) + channel;
                    store(load(simd, values, at) + passed, values, at);
                }
            }
            store(sum, biases, channel);
        }
    }
}

#[simd]
fn to_weights<S: Simd, const P: usize, const G: usize>(
    simd: S,
    layer: &Convolution,
    input: &[f32],
    slope: &[f32],
    gradient: &mut [f32],
) {
    let (channels, length, step) = (layer.output.channels, layer.run_length(), layer.stride() * layer.input.channels);
    for y in 0..layer.output.height {
        let slopes = &slope[layer.output.at(0, y)..][..layer.output.width * channels];
        for ky in 0..layer.kernel {
            for channel in (0..channels).step_by(G * LANES) {
                for tap in (0..length).step_by(P) {
                    let mut sums = [[splat(simd, 0.0); G]; P];
                    let (inputs, mut slopes) = (&input[layer.run_start(0, y, ky) + tap..], slopes);
                    for x in 0..layer.output.width {
                        let (values, pixel) = (&inputs[x * step..][..P], &slopes[channel..channel + G * LANES]);
                        for (sums, &value) in sums.iter_mut().zip(values) {
                            for (group, sum) in sums.iter_mut().enumerate() {
                                *sum = load(simd, pixel, group * LANES).mul_add(value, *sum);
                            }
                        }
                        slopes = &slopes[channels..];
                    }
                    add_tile(&sums, &mut gradient[(ky * length + tap) * channels + channel..], channels);
                }
            }
        }
    }
}

#[simd]
fn to_input<S: Simd, const P: usize, const G: usize>(
    simd: S,
    layer: &Convolution,
    turned: &[f32],
    slope: &[f32],
    input_slope: &mut [f32],
) {
    let (channels, length, step) = (layer.output.channels, layer.run_length(), layer.stride() * layer.input.channels);
    for y in 0..layer.output.height {
        for ky in 0..layer.kernel {
            for tap in (0..length).step_by(G * LANES) {
                for x in (0..layer.output.width).step_by(P) {
                    let mut sums = [[splat(simd, 0.0); G]; P];
                    let slopes = &slope[layer.output.at(x, y)..];
                    multiply(&mut sums, (slopes, channels, channels), (&turned[ky * length * channels..], length, tap));
                    add_tile(&sums, &mut input_slope[layer.run_start(x, y, ky) + tap..], step);
                }
            }
        }
    }
}

#[inline(always)]
fn add_tile<S: Simd, const P: usize, const G: usize>(
    sums: &[[crate::road::vector::Lanes<S>; G]; P],
    to: &mut [f32],
    step: usize,
) {
    for (row, sums) in sums.iter().enumerate() {
        for (group, sum) in sums.iter().enumerate() {
            let at = row * step + group * LANES;
            store(load(sum.token(), to, at) + *sum, to, at);
        }
    }
}
