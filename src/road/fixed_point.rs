//! The context stage in 16-bit integers. x86 multiplies and adds two pairs of them in the time of one pair of floats.
//!
//! The weights keep all the bits that the file has, so in effect only the activations are rounded. Two neighbouring channels
//! share each 32-bit lane of a tensor, which lets the float kernel's layout and inner loop serve unchanged.

use fearless_simd::{f32x8, i16x16, i32x16, prelude::*};
use fearless_simd_macros::simd;

use super::cells::{COLUMNS, ROWS};
use super::context::{LAYERS, Layer, shape_of};
use super::convolution::{Addend, Convolution, Shape, multiply, with_tile};
use super::cues::{CONTEXT_CUES, Cues};
use super::vector::{Floats, LANES, Lanes, load, splat, store, transpose, zeros};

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

fn paired(shape: Shape) -> Shape {
    Shape { channels: shape.channels / 2, ..shape }
}

struct FixedLayer {
    /// Its input counts pairs of channels, and its output single ones.
    convolution: Convolution,
    /// `[ky][kx][pair][out]`
    weights: Floats,
    scales: Floats,
    biases: Floats,
    addend_scale: f32,
}

impl FixedLayer {
    fn new(index: usize, layer: &Layer, parameters: &[f32]) -> Self {
        let (convolution, channels) = (layer.convolution, layer.convolution.output.channels);
        let (floats, biases) = parameters[layer.parameters.clone()].split_at(convolution.fan_in() * channels);
        let mut fixed = Self {
            convolution: Convolution { input: paired(convolution.input), ..convolution },
            weights: zeros(floats.len() / 2),
            scales: zeros(channels),
            biases: zeros(channels),
            addend_scale: layer.adds.map_or(0.0, |(tensor, _)| one(index + 1) / one(tensor)),
        };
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
    tensors: Vec<Floats>,
}

impl FixedContext {
    pub fn new(parameters: &[f32]) -> Self {
        Self {
            layers: LAYERS.iter().enumerate().map(|(index, layer)| FixedLayer::new(index, layer, parameters)).collect(),
            tensors: (0..=LAYERS.len()).map(|tensor| paired(shape_of(tensor)).tensor()).collect(),
        }
    }

    /// Adds the logit of road to `share` of the values in `logits`.
    pub fn correct<S: Simd>(&mut self, simd: S, cues: &Cues, share: f32, logits: &mut [f32]) {
        pack(simd, cues.for_context(), &mut self.tensors[0]);
        for (index, (layer, fixed)) in LAYERS.iter().zip(&self.layers).enumerate() {
            let (earlier, later) = self.tensors.split_at_mut(index + 1);
            let addend = layer.adds.map(|(tensor, shift)| Addend {
                values: &earlier[tensor],
                shape: paired(shape_of(tensor)),
                shift,
            });
            let (input, output) = (&earlier[layer.reads], &mut later[0]);
            with_tile!(S, fixed.convolution.output.channels, convolve(simd, fixed, input, addend, output));
        }
        unpack(simd, &self.tensors[LAYERS.len()], share, logits);
    }
}

/// Planes to channels. Two neighbouring cells are one pair.
#[simd]
fn pack<S: Simd>(simd: S, planes: &[Floats; CONTEXT_CUES], input: &mut [f32]) {
    let shape = paired(shape_of(0));
    for row in 0..ROWS {
        for x in (0..COLUMNS).step_by(2 * LANES) {
            let mut pairs = [splat(simd, 0.0); CONTEXT_CUES];
            for (pairs, plane) in pairs.iter_mut().zip(planes) {
                let left: i32x16<S> = (load(simd, plane, row * COLUMNS + x) * one(0)).round_ties_even().to_int();
                let right = (load(simd, plane, row * COLUMNS + x + LANES) * one(0)).round_ties_even().to_int();
                *pairs = left.saturating_narrow(right).bitcast();
            }
            for (pixel, cues) in transpose(pairs).iter().enumerate() {
                store(*cues, input, shape.at(x / 2 + pixel, row / 2) + row % 2 * CONTEXT_CUES);
            }
        }
    }
}

/// A pixel's first pair is its upper two cells, and its second pair the lower two.
#[simd]
fn unpack<S: Simd>(simd: S, last: &[f32], share: f32, logits: &mut [f32]) {
    let (shape, scale) = (paired(shape_of(LAYERS.len())), one(LAYERS.len()).recip());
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

#[simd]
fn convolve<S: Simd, const P: usize, const G: usize>(
    simd: S,
    fixed: &FixedLayer,
    input: &[f32],
    addend: Option<Addend<'_>>,
    output: &mut [f32],
) {
    let (layer, weights) = (&fixed.convolution, &fixed.weights[..]);
    let (channels, length, written) = (layer.output.channels, layer.run_length(), paired(layer.output));
    let (step, floor) = (layer.stride() * layer.input.channels, if layer.relu { 0.0 } else { f32::MIN });
    for channel in (0..channels).step_by(G * LANES) {
        for y in 0..written.height {
            for x in (0..written.width).step_by(P) {
                let mut sums = [[splat(simd, 0.0); G]; P];
                for ky in 0..layer.kernel {
                    let (inputs, weights) = (&input[layer.run_start(x, y, ky)..], &weights[ky * length * channels..]);
                    multiply::<S, true, P, G>(&mut sums, (inputs, step, length), (weights, channels, channel));
                }
                for group in 0..G {
                    let first = channel + group * LANES;
                    let (scale, bias) = (load(simd, &fixed.scales, first), load(simd, &fixed.biases, first));
                    for (pixel, sums) in sums.iter().enumerate() {
                        let mut value = sums[group].bitcast::<i32x16<S>>().to_float::<Lanes<S>>().mul_add(scale, bias);
                        if let Some(Addend { values, shape, shift }) = addend {
                            let added = widened(simd, values, shape.at((x + pixel) >> shift, y >> shift) + first / 2);
                            value = added.mul_add(fixed.addend_scale, value);
                        }
                        let (low, high) = value.max(floor).to_int::<i32x16<S>>().split();
                        let at = written.at(x + pixel, y) + first / 2;
                        low.saturating_narrow(high).bitcast::<f32x8<S>>().store_slice(&mut output[at..at + LANES / 2]);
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
    use crate::road::appearance::{Appearance, surroundings};
    use crate::road::cells::CELLS;
    use crate::road::context::{Context, Output};
    use crate::road::features::Features;
    use crate::road::reduce::Reduced;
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
