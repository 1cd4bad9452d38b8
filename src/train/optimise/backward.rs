//! Gradients of the network, from the same kernel that runs it.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::road::network::architecture::Architecture;
use crate::road::network::convolution::{Addend, Convolution, multiply, with_tile};
use crate::road::network::float::{FloatNetwork, add_average};
use crate::vector::{Floats, LANES, Lanes, load, splat, store};

/// The weights' gradient is summed over about this many pixels at a time, which stay in the cache.
const STRIP_PIXELS: usize = 160;

/// Writes each layer's weights as `[ky][kx][in / 16][out][in % 16]`, the order in which gradients flow back through them.
pub(super) fn turn_weights(architecture: &Architecture, parameters: &[f32], turned: &mut [f32]) {
    for (layer, convolution) in architecture.convolutions() {
        let (from, to) = (&parameters[layer.parameters.clone()], &mut turned[layer.parameters.clone()]);
        for (block, rows) in
            to[..convolution.weights()].chunks_exact_mut(convolution.output.channels * LANES).enumerate()
        {
            for (channel, row) in rows.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                let weights = from[convolution.weight_at(block * LANES, channel)..].iter().step_by(LANES);
                row.iter_mut().zip(weights).for_each(|(to, from)| *to = *from);
            }
        }
    }
}

/// The loss's gradient with respect to each tensor.
pub(super) struct Backward {
    gradients: Vec<Floats>,
}

impl Backward {
    pub fn new(architecture: &Architecture) -> Self {
        Self { gradients: FloatNetwork::new(architecture).tensors }
    }

    /// Clears every gradient, and returns the last tensor's for the loss to fill.
    pub fn start(&mut self) -> &mut [f32] {
        self.gradients[1..].iter_mut().for_each(|gradient| gradient.fill(0.0));
        self.gradients.last_mut().expect("there are tensors")
    }

    /// Adds the gradient with respect to each parameter to `sums`.
    pub fn run<S: Simd>(
        &mut self,
        simd: S,
        architecture: &Architecture,
        network: &FloatNetwork,
        turned: &[f32],
        sums: &mut [f32],
    ) {
        for (index, layer) in architecture.layers.iter().enumerate().rev() {
            let (earlier, later) = self.gradients.split_at_mut(index + 1);
            let (gradient, range) = (&mut later[0], layer.parameters.clone());
            let Some(convolution) = &layer.convolution else {
                add_average(simd, &architecture.shapes[layer.reads], gradient, &mut earlier[layer.reads]);
                continue;
            };
            let (weights, biases) = sums[range.clone()].split_at_mut(convolution.weights());
            let added = layer
                .adds
                .map(|tensor| Addend { values: &mut earlier[tensor][..], shape: architecture.shapes[tensor] });
            through_activation(simd, convolution, &network.tensors[index + 1], gradient, biases, added);
            with_tile!(S, to_weights(simd, convolution, &network.tensors[layer.reads], gradient, weights));
            if layer.reads > 0 {
                with_tile!(S, to_input(simd, convolution, &turned[range], gradient, &mut earlier[layer.reads]));
            }
        }
    }
}

/// Cuts the gradient where the ReLU was off, and passes it to the biases and the added tensor.
#[simd]
fn through_activation<S: Simd>(
    simd: S,
    layer: &Convolution,
    output: &[f32],
    gradient: &mut [f32],
    biases: &mut [f32],
    mut added: Option<Addend<&mut [f32]>>,
) {
    let (shape, floor) = (layer.output, if layer.relu { 0.0 } else { f32::MIN });
    for y in 0..shape.height {
        for channel in (0..shape.channels).step_by(LANES) {
            let mut sum = load(simd, biases, channel);
            for x in 0..shape.width {
                let at = shape.at(x, y) + channel;
                let passed = load(simd, output, at).simd_gt(floor).select(load(simd, gradient, at), splat(simd, 0.0));
                store(passed, gradient, at);
                sum += passed;
                if let Some(added) = &mut added {
                    let at = added.under(&shape, x, y) + channel;
                    store(load(simd, added.values, at) + passed, added.values, at);
                }
            }
            store(sum, biases, channel);
        }
    }
}

#[simd]
fn to_weights<S: Simd, const P: usize>(
    simd: S,
    layer: &Convolution,
    input: &[f32],
    gradient: &[f32],
    sums: &mut [f32],
) {
    let (layer, shape) = (*layer, layer.output);
    let (groups, length, step) =
        (shape.channels / LANES, layer.run_length(), layer.stride() * layer.input.channels / P);
    let (input, gradient, strip) =
        (input.as_chunks::<P>().0, gradient.as_chunks::<LANES>().0, STRIP_PIXELS / shape.width);
    for top in (0..shape.height).step_by(strip) {
        // Listing the pixels first leaves one flat inner loop.
        let mut pixels = [(0, 0); STRIP_PIXELS];
        let rows = top..shape.height.min(top + strip);
        let pixels = &mut pixels[..rows.len() * shape.width];
        for (y, row) in rows.zip(pixels.chunks_exact_mut(shape.width)) {
            let (from, to) = (layer.run_start(0, y, 0) / P, shape.at(0, y) / LANES);
            row.iter_mut()
                .enumerate()
                .for_each(|(x, pixel)| *pixel = ((from + x * step) as u32, (to + x * groups) as u32));
        }
        for group in 0..groups {
            for ky in 0..layer.kernel {
                for tile in 0..length / P {
                    let (input, gradient) = (&input[ky * layer.input.row_length() / P + tile..], &gradient[group..]);
                    let mut tile_sums = [splat(simd, 0.0); P];
                    for &(from, to) in pixels.iter() {
                        let passed = Lanes::load_array_ref(simd, &gradient[to as usize]);
                        for (sum, &value) in tile_sums.iter_mut().zip(&input[from as usize]) {
                            *sum = passed.mul_add(value, *sum);
                        }
                    }
                    add_tile(&tile_sums, &mut sums[layer.weight_at(ky * length + tile * P, group * LANES)..], LANES);
                }
            }
        }
    }
}

#[simd]
fn to_input<S: Simd, const P: usize>(
    simd: S,
    layer: &Convolution,
    turned: &[f32],
    gradient: &[f32],
    of_input: &mut [f32],
) {
    let (layer, shape) = (*layer, layer.output);
    let (blocks, step, block_weights) =
        (layer.run_length() / LANES, layer.stride() * layer.input.channels, shape.channels * LANES);
    for y in 0..shape.height {
        for ky in 0..layer.kernel {
            for block in 0..blocks {
                let weights = &turned[(ky * blocks + block) * block_weights..][..block_weights];
                let (first, to) = (shape.at(0, y), layer.run_start(0, y, ky) + block * LANES);
                for x in (0..shape.width / P).map(|tile| tile * P) {
                    let mut sums = [splat(simd, 0.0); P];
                    multiply(&mut sums, &gradient[first + x * shape.channels..], shape.channels, weights);
                    add_tile(&sums, &mut of_input[to + x * step..], step);
                }
            }
        }
    }
}

#[inline(always)]
fn add_tile<S: Simd, const P: usize>(sums: &[Lanes<S>; P], to: &mut [f32], step: usize) {
    for (row, sum) in sums.iter().enumerate() {
        store(load(sum.token(), to, row * step) + *sum, to, row * step);
    }
}
