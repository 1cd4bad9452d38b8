//! The context stage in 16-bit integers. x86 multiplies and adds two pairs of them in the time of one pair of floats.
//!
//! The weights keep all the bits that the file has, so in effect only the activations are rounded. Two neighbouring channels
//! share each 32-bit lane of a tensor. Each layer's kernel is compiled for its own sizes.

use std::ops::Range;

use fearless_simd::{f32x8, i16x16, i16x32, i32x16, prelude::*};
use fearless_simd_macros::simd;

use super::context::{LAYERS, Layer, layer, shape_of};
use super::convolution::{Convolution, TensorShape};
use crate::road::cues::{CONTEXT_CUES, Cues};
use crate::road::grid::cells::COLUMNS;
use crate::road::vector::{Floats, LANES, Lanes, load, splat, store, transpose, zeros};

/// The largest weight of each channel: a multiple of the file's 127.
const LARGEST_WEIGHT: f32 = 508.0;

/// An activation of one in each tensor. They grow with depth; this leaves five times the room that is used.
const fn one(tensor: usize) -> f32 {
    match tensor {
        0..=6 | 17 => 128.0,
        7..=15 => 32.0,
        _ => 8.0,
    }
}

const fn paired(shape: TensorShape) -> TensorShape {
    TensorShape { channels: shape.channels / 2, ..shape }
}

struct FixedLayer {
    /// `[ky][kx][pair][out]`
    weights: Floats,
    scales: Floats,
    biases: Floats,
}

impl FixedLayer {
    fn new(index: usize, layer: &Layer, parameters: &[f32]) -> Self {
        let (convolution, channels) = (layer.convolution, layer.convolution.output.channels);
        let (floats, biases) = parameters[layer.parameters.clone()].split_at(convolution.fan_in() * channels);
        let mut fixed = Self { weights: zeros(floats.len() / 2), scales: zeros(channels), biases: zeros(channels) };
        let halves = bytemuck::cast_slice_mut::<f32, [i16; 2]>(&mut fixed.weights);
        for channel in 0..channels {
            let own = floats[channel..].iter().step_by(channels);
            let scale = own.clone().fold(1e-12, |largest, weight| weight.abs().max(largest)) / LARGEST_WEIGHT;
            for (tap, weight) in own.enumerate() {
                halves[tap / 2 * channels + channel][tap % 2] = (weight / scale).round() as i16;
            }
            // The half turns the conversion's truncation into rounding.
            fixed.biases[channel] = one(index + 1) * biases[channel] + 0.5;
            fixed.scales[channel] = scale * one(index + 1) / one(layer.reads);
        }
        fixed
    }
}

pub(crate) struct FixedContext {
    layers: Vec<FixedLayer>,
    /// The input is packed a row at a time, and tensors that are never needed together share memory, so that all of
    /// it stays in the cache.
    buffers: Vec<Floats>,
    buffer_of: Vec<usize>,
}

impl FixedContext {
    pub fn new(parameters: &[f32]) -> Self {
        let (mut buffers, mut buffer_of) = (vec![TensorShape { height: 1, ..paired(shape_of(0)) }.tensor()], vec![0]);
        for tensor in 1..=LAYERS.len() {
            let is_read = |old| {
                LAYERS[tensor - 1..]
                    .iter()
                    .any(|layer| layer.reads == old || layer.adds.is_some_and(|add| add.0 == old))
            };
            let is_free = |buffer: &usize| {
                (0..tensor)
                    .filter(|&old| buffer_of[old] == *buffer)
                    .all(|old| shape_of(old) == shape_of(tensor) && !is_read(old))
            };
            buffer_of.push((0..buffers.len()).find(is_free).unwrap_or_else(|| {
                buffers.push(paired(shape_of(tensor)).tensor());
                buffers.len() - 1
            }));
        }
        let layers =
            LAYERS.iter().enumerate().map(|(index, layer)| FixedLayer::new(index, layer, parameters)).collect();
        Self { layers, buffers, buffer_of }
    }

    /// Adds the logit of road to `share` of the values in `logits`.
    pub fn correct<S: Simd>(&mut self, simd: S, cues: &Cues, share: f32, logits: &mut [f32]) {
        for y in 0..shape_of(0).height {
            pack(simd, cues.for_context(), y, &mut self.buffers[0]);
            self.run::<S, 0>(simd, y..y + 1);
        }
        macro_rules! run {
            ($($index:literal)*) => {
                const { assert!([$($index),*].len() + 1 == LAYERS.len()) };
                $(self.run::<S, $index>(simd, 0..const { shape_of($index + 1).height });)*
            };
        }
        run!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);
        unpack(simd, &self.buffers[self.buffer_of[LAYERS.len()]], share, logits);
    }

    fn run<S: Simd, const INDEX: usize>(&mut self, simd: S, rows: Range<usize>) {
        let (Layer { reads, adds, convolution, .. }, fixed) = (const { layer(INDEX) }, &self.layers[INDEX]);
        let mut output = std::mem::replace(&mut self.buffers[self.buffer_of[INDEX + 1]], zeros(0));
        let [input, addend] =
            [reads, adds.map_or(reads, |add| add.0)].map(|tensor| &self.buffers[self.buffer_of[tensor]][..]);
        // The tile of pixels and 16-channel groups whose sums fit the registers.
        match S::f32s::LEN {
            16 if convolution.output.channels == 32 => {
                convolve::<S, INDEX, 8, 2>(simd, fixed, input, addend, rows, &mut output)
            }
            16 => convolve::<S, INDEX, 8, 1>(simd, fixed, input, addend, rows, &mut output),
            8 => convolve::<S, INDEX, 4, 1>(simd, fixed, input, addend, rows, &mut output),
            _ => convolve::<S, INDEX, 2, 1>(simd, fixed, input, addend, rows, &mut output),
        }
        self.buffers[self.buffer_of[INDEX + 1]] = output;
    }
}

/// Planes to channels, for row `y` of the input. Two neighbouring cells are one pair.
#[simd]
fn pack<S: Simd>(simd: S, planes: &[Floats; CONTEXT_CUES], y: usize, input: &mut [f32]) {
    let shape = const { paired(shape_of(0)) };
    for row in [2 * y, 2 * y + 1] {
        for x in (0..COLUMNS).step_by(2 * LANES) {
            let mut pairs = [splat(simd, 0.0); CONTEXT_CUES];
            for (pairs, plane) in pairs.iter_mut().zip(planes) {
                let cells = &plane[row * COLUMNS + x..][..2 * LANES];
                let left: i32x16<S> = (load(simd, cells, 0) * one(0)).round_ties_even().to_int();
                *pairs =
                    left.saturating_narrow((load(simd, cells, LANES) * one(0)).round_ties_even().to_int()).bitcast();
            }
            for (pixel, cues) in transpose(pairs).iter().enumerate() {
                store(*cues, input, shape.at(x / 2 + pixel, 0) + row % 2 * CONTEXT_CUES);
            }
        }
    }
}

/// A pixel's first pair is its upper two cells, and its second pair the lower two.
#[simd]
fn unpack<S: Simd>(simd: S, last: &[f32], share: f32, logits: &mut [f32]) {
    let (shape, scale) = const { (paired(shape_of(LAYERS.len())), 1.0 / one(LAYERS.len())) };
    for (row, logits) in logits.chunks_exact_mut(COLUMNS).enumerate() {
        let mut pairs = [0.0; COLUMNS / 2];
        let pixels = last[shape.at(0, row / 2) + row % 2..].chunks_exact(LANES / 2);
        pairs.iter_mut().zip(pixels).for_each(|(pair, pixel)| *pair = pixel[0]);
        for x in (0..COLUMNS).step_by(LANES) {
            store(load(simd, logits, x).mul_add(share, widened(simd, &pairs, x / 2) * scale), logits, x);
        }
    }
}

/// The sixteen channels of eight pairs.
#[inline(always)]
fn widened<S: Simd>(simd: S, pairs: &[f32], at: usize) -> Lanes<S> {
    let (low, high) = f32x8::from_slice(simd, &pairs[at..at + LANES / 2]).bitcast::<i16x16<S>>().widen();
    low.combine(high).to_float()
}

/// Writes `rows` of the output. The input starts at the first of them.
#[simd]
fn convolve<S: Simd, const INDEX: usize, const P: usize, const G: usize>(
    simd: S,
    fixed: &FixedLayer,
    input: &[f32],
    addend: &[f32],
    rows: Range<usize>,
    output: &mut [f32],
) {
    let Layer { convolution, adds, .. } = const { layer(INDEX) };
    let (layer, written) =
        (Convolution { input: paired(convolution.input), ..convolution }, paired(convolution.output));
    let (pairs, channels, kernel, stride) = (layer.input.channels, layer.output.channels, layer.kernel, layer.stride());
    let added_tensor = const {
        if let Some((tensor, _)) = self::layer(INDEX).adds {
            (paired(shape_of(tensor)), one(INDEX + 1) / one(tensor))
        } else {
            (shape_of(0), 0.0)
        }
    };
    let (scales, biases) = (&fixed.scales[..channels], &fixed.biases[..channels]);
    for channel in (0..channels / (G * LANES)).map(|tile| tile * G * LANES) {
        for y in rows.clone() {
            for x in (0..written.width / P).map(|tile| tile * P) {
                let mut sums = [[i32x16::splat(simd, 0); G]; P];
                for ky in 0..kernel {
                    let run = &input[layer.run_start(x, y - rows.start, ky)..][..((P - 1) * stride + kernel) * pairs];
                    let weights = &fixed.weights[ky * kernel * pairs * channels + channel..];
                    let weights = &weights[..(kernel * pairs - 1) * channels + G * LANES];
                    for pair in 0..pairs {
                        for kx in 0..kernel {
                            for (pixel, sums) in sums.iter_mut().enumerate() {
                                let value: i16x32<S> = splat(simd, run[(pixel * stride + kx) * pairs + pair]).bitcast();
                                for (group, sum) in sums.iter_mut().enumerate() {
                                    let weight = load(simd, weights, (kx * pairs + pair) * channels + group * LANES);
                                    *sum += value.pairwise_dot_product(weight.bitcast::<i16x32<S>>());
                                }
                            }
                        }
                    }
                }
                let output =
                    &mut output[written.at(x, y) + channel / 2..][..(P - 1) * written.channels + G * LANES / 2];
                for (pixel, sums) in sums.iter().enumerate() {
                    for (group, sum) in sums.iter().enumerate() {
                        let first = channel + group * LANES;
                        let mut value =
                            sum.to_float::<Lanes<S>>().mul_add(load(simd, scales, first), load(simd, biases, first));
                        if let Some((_, shift)) = adds {
                            let at = added_tensor.0.at((x + pixel) >> shift, y >> shift) + first / 2;
                            value = widened(simd, addend, at).mul_add(added_tensor.1, value);
                        }
                        let (low, high) = if layer.relu { value.max(0.0) } else { value }.to_int::<i32x16<S>>().split();
                        let to = &mut output[pixel * written.channels + group * LANES / 2..][..LANES / 2];
                        low.saturating_narrow(high).bitcast::<f32x8<S>>().store_slice(to);
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::Size;
    use crate::road::grid::cells::CELLS;
    use crate::road::grid::features::Features;
    use crate::road::grid::reduce::Reduced;
    use crate::road::mixture::appearance::{Appearance, surroundings};
    use crate::road::network::context::{Context, Output};
    use crate::road::{Patch, Weights, instruction_sets};
    use crate::scene::Scene;
    use fearless_simd::dispatch;

    #[test]
    fn each_instruction_set_agrees_with_the_float_stage() {
        let (mut picture, mut labels) = Default::default();
        Scene::demo().render(20.0, Size::fixed(320, 180), &mut picture, &mut labels);
        let (mut reduced, mut features, mut cues) = (Reduced::new(true), Features::new(), Cues::new());
        let (shipped, patch) = (Weights::shipped(), Patch::AHEAD.cells());
        for ((name, level), weights) in
            instruction_sets().into_iter().zip([&shipped, shipped.night().unwrap()].into_iter().cycle())
        {
            let (mut float, mut appearance) = (Context::new(), Appearance::new());
            let (mut exact, mut rounded) = (vec![2.0; CELLS], vec![2.0; CELLS]);
            dispatch!(level, simd => {
                reduced.sample(simd, &picture.frame());
                features.measure(simd, &reduced);
                appearance.learn(simd, &features, &patch, &surroundings(), 1.0);
                cues.measure(simd, &features, &mut appearance, &patch);
                float.run(simd, &cues, &weights.context);
                FixedContext::new(&weights.context).correct(simd, &cues, 0.5, &mut rounded);
            });
            float.add_output(Output::Road, 0.5, &mut exact);
            let worst = exact.iter().zip(&rounded).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
            let room = |(index, tensor): (usize, &Floats)| {
                32_767.0 / one(index) / tensor.iter().fold(0.0, |a: f32, b| a.max(b.abs()))
            };
            let least_room = float.tensors.iter().enumerate().map(room).fold(f32::MAX, f32::min);
            assert!(worst < 0.1 && least_room > 3.0, "{name}: off by {worst}, with {least_room} times the room");
        }
    }
}
