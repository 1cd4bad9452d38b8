//! The network in bytes, as it runs on frames. Equal inputs give equal outputs on every instruction set.

use std::ops::Range;
use std::sync::Arc;

use aligned_vec::{AVec, avec};
use fearless_simd::{i32x16, prelude::*, u8x16, u32x16};
use fearless_simd_macros::simd;

use super::architecture::{Architecture, BLOCK_CELLS};
use super::convolution::{Addend, Convolution, TensorShape};
use super::float::unfold_outputs;
use super::quantise::{Coding, Quantised, QuantisedLayer, quads_per_sum};
use super::rota::Turn;
use crate::grid::cells::COLUMNS;
use crate::road::cues::Cues;
use crate::vector::dot_product::{PartialSums, QUAD, SignedQuads, TOP_LEVEL, has_neon_dot_product};
use crate::vector::{Floats, LANES, Lanes, load, splat, store, zeros};

pub(crate) struct IntegerNetwork {
    network: Arc<Quantised>,
    /// All but the last. Their borders hold the level of zero.
    tensors: Vec<AVec<u8>>,
    last_row: Floats,
    /// For each layer, the share of the multiply-adds that comes before it.
    work_before: Vec<f32>,
    has_sdot: bool,
}

/// One layer's work.
#[derive(Clone, Copy)]
struct Job<'a> {
    convolution: Convolution,
    layer: &'a QuantisedLayer,
    input: &'a [u8],
    addend: Option<Addend<&'a [u8]>>,
    has_sdot: bool,
}

enum Output<'a> {
    Levels(&'a mut [u8]),
    /// Of one row.
    Values(&'a mut [f32]),
}

impl IntegerNetwork {
    pub fn new(network: Arc<Quantised>) -> Self {
        let shapes = network.architecture.shapes[..network.layers.len()].iter();
        let tensors = shapes.zip(&network.codings).map(|(shape, coding)| avec![coding.zero; shape.length()]).collect();
        let work_before = network.architecture.work_before();
        Self { network, tensors, work_before, last_row: zeros(COLUMNS / 2 * LANES), has_sdot: has_neon_dot_product() }
    }

    pub fn architecture(&self) -> &Architecture {
        &self.network.architecture
    }

    /// Reads its inputs from `cues`, and writes its outputs there. What is not in this `turn` stays as it was.
    pub fn run<S: Simd>(&mut self, simd: S, cues: &mut Cues, turn: &Turn) {
        let Quantised { architecture, codings, layers } = &*self.network;
        let shapes = &architecture.shapes;
        for (place, &cue) in architecture.inputs.iter().enumerate() {
            let rows = turn.rows(0.0, shapes[0].height);
            fold_plane(simd, cues.plane(cue), rows, place, &codings[0], &shapes[0], &mut self.tensors[0]);
        }
        for (index, (layer, quantised)) in architecture.layers.iter().zip(layers).enumerate() {
            let (earlier, later) = self.tensors.split_at_mut(index + 1);
            let input = &earlier[layer.reads][..];
            let Some(convolution) = layer.convolution else {
                average(simd, quantised, &shapes[layer.reads], input, &mut later[0]);
                continue;
            };
            let addend = layer.adds.map(|tensor| Addend { values: &earlier[tensor][..], shape: shapes[tensor] });
            let job = Job { convolution, layer: quantised, input, addend, has_sdot: self.has_sdot };
            let rows = turn.rows(self.work_before[index], convolution.output.height);
            match later.first_mut() {
                Some(output) => job.run(simd, rows, Output::Levels(output)),
                None => rows.for_each(|y| {
                    job.run(simd, y..y + 1, Output::Values(&mut self.last_row));
                    unfold_outputs(simd, &self.last_row, y, cues);
                }),
            }
        }
    }
}

impl Job<'_> {
    fn run<S: Simd>(&self, simd: S, rows: Range<usize>, output: Output) {
        match self.convolution.kernel {
            1 => self.run_tiled::<S, { quads_per_sum(1) }>(simd, rows, output),
            _ => self.run_tiled::<S, { quads_per_sum(3) }>(simd, rows, output),
        }
    }

    /// Chooses the groups of sixteen channels, and the pixels, whose sums fit the registers.
    ///
    /// With AVX-512 loads are the limit, and each quad that is loaded serves every group.
    fn run_tiled<S: Simd, const QUADS: usize>(&self, simd: S, rows: Range<usize>, output: Output) {
        let has_groups = |groups: usize| self.convolution.output.channels.is_multiple_of(groups * LANES);
        match S::f32s::LEN {
            16 if has_groups(3) => convolve::<S, QUADS, 3, 8, false>(simd, self, rows, output),
            16 if has_groups(2) => convolve::<S, QUADS, 2, 8, false>(simd, self, rows, output),
            16 if has_groups(5) => convolve::<S, QUADS, 5, 4, false>(simd, self, rows, output),
            16 => convolve::<S, QUADS, 1, 8, false>(simd, self, rows, output),
            _ if cfg!(target_arch = "aarch64") && self.has_sdot => {
                convolve::<S, QUADS, 1, 4, true>(simd, self, rows, output)
            }
            4 => convolve::<S, QUADS, 1, 2, false>(simd, self, rows, output),
            _ => convolve::<S, QUADS, 1, 4, false>(simd, self, rows, output),
        }
    }

    /// Scales the sums of `P` pixels from `x`, `y`, and writes their sixteen channels from `channel`.
    #[inline(always)]
    fn write<S: Simd, const P: usize>(&self, sums: [i32x16<S>; P], [x, y, channel]: [usize; 3], output: &mut Output) {
        let (simd, layer, shape) = (sums[0].token(), self.layer, self.convolution.output);
        // Products and sums are kept apart, since only some instruction sets can fuse them.
        let (scales, biases) = (load(simd, &layer.scales, channel), load(simd, &layer.biases, channel));
        let mut values = [biases; P];
        for (value, sum) in values.iter_mut().zip(sums) {
            *value += sum.to_float::<Lanes<S>>() * scales;
        }
        if let Some(addend) = self.addend {
            let scales = load(simd, &layer.added_scales, channel);
            for (pixel, value) in values.iter_mut().enumerate() {
                *value += load_levels(simd, addend.values, addend.under(&shape, x + pixel, y) + channel) * scales;
            }
        }
        match output {
            Output::Levels(tensor) => {
                let pixels = &mut tensor[shape.at(x, y) + channel..];
                for (pixel, value) in values.into_iter().enumerate() {
                    store_levels(value, pixels, pixel * shape.channels);
                }
            }
            Output::Values(row) => {
                for (pixel, value) in values.into_iter().enumerate() {
                    store(value, row, (x + pixel) * LANES);
                }
            }
        }
    }
}

#[simd]
fn convolve<S: Simd, const QUADS: usize, const GROUPS: usize, const P: usize, const SDOT: bool>(
    simd: S,
    job: &Job<'_>,
    rows: Range<usize>,
    mut output: Output<'_>,
) {
    let (job, convolution, input) = (*job, job.convolution, job.input.as_chunks::<QUAD>().0);
    let (step, sums_per_row) =
        (convolution.stride() * convolution.input.channels / QUAD, convolution.input.channels / LANES);
    let sums_per_group = convolution.kernel * sums_per_row;
    for (tile, weights) in job.layer.weights.as_chunks::<QUADS>().0.chunks_exact(GROUPS * sums_per_group).enumerate() {
        for y in rows.clone() {
            for x in (0..convolution.output.width / P).map(|tile| tile * P) {
                let mut sums = [[i32x16::splat(simd, 0); P]; GROUPS];
                let (mut first, mut left_in_row) = (convolution.run_start(x, y, 0) / QUAD, sums_per_row);
                for sum in 0..sums_per_group {
                    let weights = std::array::from_fn(|group| &weights[group * sums_per_group + sum]);
                    add_partial_sums::<S, QUADS, GROUPS, P, SDOT>(&mut sums, &input[first..], step, weights);
                    (first, left_in_row) = (first + QUADS, left_in_row - 1);
                    if left_in_row == 0 {
                        first += (convolution.input.row_length() - convolution.run_length()) / QUAD;
                        left_in_row = sums_per_row;
                    }
                }
                for (group, sums) in sums.into_iter().enumerate() {
                    job.write(sums, [x, y, (tile * GROUPS + group) * LANES], &mut output);
                }
            }
        }
    }
}

#[inline(always)]
fn add_partial_sums<S: Simd, const QUADS: usize, const GROUPS: usize, const P: usize, const SDOT: bool>(
    sums: &mut [[i32x16<S>; P]; GROUPS],
    input: &[[u8; QUAD]],
    step: usize,
    weights: [&[SignedQuads; QUADS]; GROUPS],
) {
    let mut partials = [[PartialSums::<S, SDOT>::begin(sums[0][0]); P]; GROUPS];
    for (partial, sum) in partials.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
        *partial = PartialSums::begin(*sum);
    }
    let mut runs = [&[[0; QUAD]; QUADS]; P];
    for (pixel, run) in runs.iter_mut().enumerate() {
        *run = input[pixel * step..].first_chunk().expect("a whole run");
    }
    for quad in 0..QUADS {
        for pixel in 0..P {
            for group in 0..GROUPS {
                partials[group][pixel].add(runs[pixel][quad], &weights[group][quad]);
            }
        }
    }
    for (sum, partial) in sums.as_flattened_mut().iter_mut().zip(partials.as_flattened()) {
        *sum = partial.end(*sum);
    }
}

#[simd]
fn average<S: Simd>(simd: S, layer: &QuantisedLayer, shape: &TensorShape, input: &[u8], output: &mut [u8]) {
    for channel in (0..shape.channels).step_by(LANES) {
        let mut sum = splat(simd, 0.0);
        for pixel in shape.pixels() {
            sum += load_levels(simd, input, pixel.start + channel);
        }
        let mean = sum * load(simd, &layer.scales, channel) + load(simd, &layer.biases, channel);
        for pixel in shape.pixels() {
            store_levels(mean, output, pixel.start + channel);
        }
    }
}

/// Writes a plane of the grid to the quad of its `place` in each pixel of these `rows` of the input.
#[simd]
fn fold_plane<S: Simd>(
    simd: S,
    plane: &[f32],
    rows: Range<usize>,
    place: usize,
    coding: &Coding,
    shape: &TensorShape,
    input: &mut [u8],
) {
    let per_step: [f32; BLOCK_CELLS] = std::array::from_fn(|cell| coding.steps[BLOCK_CELLS * place + cell].recip());
    let (input, zero, step) = (input.as_chunks_mut::<QUAD>().0, f32::from(coding.zero) + 0.5, shape.channels / QUAD);
    for y in rows {
        let cells = &plane.as_chunks::<{ 2 * COLUMNS }>().0[y];
        for x in (0..COLUMNS).step_by(2 * LANES) {
            let mut quads = i32x16::splat(simd, 0);
            for row in 0..2 {
                let (left, right) =
                    load(simd, cells, row * COLUMNS + x).deinterleave(load(simd, cells, row * COLUMNS + x + LANES));
                quads |= level_of(left * per_step[2 * row] + zero) << (16 * row as u32);
                quads |= level_of(right * per_step[2 * row + 1] + zero) << (16 * row as u32 + 8);
            }
            let pixels = &mut input[shape.at(x / 2, y) / QUAD + place..][..(LANES - 1) * step + 1];
            for (pixel, quad) in <[i32; LANES]>::from(quads).into_iter().enumerate() {
                pixels[pixel * step] = quad.to_le_bytes();
            }
        }
    }
}

#[inline(always)]
fn level_of<S: Simd>(value: Lanes<S>) -> i32x16<S> {
    value.max(0.0).min(TOP_LEVEL as f32).to_int()
}

#[inline(always)]
fn load_levels<S: Simd>(simd: S, tensor: &[u8], at: usize) -> Lanes<S> {
    let (low, high) = u8x16::from_slice(simd, &tensor[at..at + LANES]).widen();
    let (low, high) = low.combine(high).widen();
    let levels: u32x16<S> = low.combine(high);
    levels.bitcast::<i32x16<S>>().to_float()
}

#[inline(always)]
fn store_levels<S: Simd>(value: Lanes<S>, tensor: &mut [u8], at: usize) {
    let (low, high) = level_of(value).split();
    let (low, high) = low.saturating_narrow(high).split();
    low.saturating_narrow(high).bitcast::<u8x16<S>>().store_slice(&mut tensor[at..at + LANES]);
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;
    use crate::frame::Size;
    use crate::grid::features::Features;
    use crate::grid::reduce::Reduced;
    use crate::road::cues::{Cue, measure_picture};
    use crate::road::network::architecture::{LayerSpec, OUTPUTS};
    use crate::road::network::float::FloatNetwork;
    use crate::road::{Weights, instruction_sets};
    use crate::scene::Scene;

    /// The outputs on each instruction set, with and without NEON's dot product, for the same cues.
    fn outputs(network: &Arc<Quantised>, cues: &mut Cues) -> Vec<Vec<f32>> {
        let ways =
            instruction_sets().into_iter().flat_map(|(_, level)| [(level, false), (level, has_neon_dot_product())]);
        let run = |(level, has_sdot): (Level, bool)| {
            let mut network = IntegerNetwork { has_sdot, ..IntegerNetwork::new(network.clone()) };
            dispatch!(level, simd => network.run(simd, cues, &Turn::WHOLE));
            OUTPUTS.map(|output| cues.plane(output)).concat()
        };
        ways.map(run).collect()
    }

    #[test]
    fn every_instruction_set_gives_the_same_logits_which_are_near_the_floats() {
        let (weights, (mut picture, mut labels)) = (Weights::shipped(), Default::default());
        let (mut reduced, mut features, mut cues) =
            (Reduced::new(true), Features::new(), Cues::new(weights.architecture().inputs.clone()));
        Scene::demo().render(80.0, Size::fixed(320, 180), &mut picture, &mut labels);
        dispatch!(Level::new(), simd => {
            reduced.sample(simd, &picture.frame());
            features.measure(simd, &reduced);
            measure_picture(simd, &features, 0, &mut cues);
            FloatNetwork::new(weights.architecture()).run(simd, weights.architecture(), &weights.parameters, &mut cues);
        });
        let (exact, rounded) = (cues.plane(Cue::SeenRoad).to_vec(), outputs(&weights.network, &mut cues));
        assert!(rounded.iter().all(|logits| *logits == rounded[0]));
        // The sky's logits are large, and their errors matter to nobody.
        let probability = |logit: &f32| (1.0 + (-logit).exp()).recip();
        let errors = exact.iter().zip(&rounded[0]).map(|(a, b)| (probability(a) - probability(b)).abs());
        let mean_error = errors.sum::<f32>() / exact.len() as f32;
        assert!(mean_error < 0.005 && exact.iter().any(|&logit| logit > 4.0), "{mean_error}");
    }

    #[test]
    fn no_sum_overflows_when_every_value_and_weight_is_at_its_largest() {
        let (inputs, layers) = ([Cue::Luma; 4], [LayerSpec::convolve(0, 3, 1, 16), LayerSpec::linear(1, 16)]);
        let architecture = Architecture::new(&inputs, &layers).unwrap();
        let ranges = [[1.0; 16], [145.0; 16], [1.0; 16]].concat();
        let network = Quantised::new(architecture.clone(), &vec![1.0; architecture.parameter_count()], &ranges);
        let mut cues = Cues::new(inputs);
        cues.plane_mut(Cue::Luma).fill(1.0);
        for logits in outputs(&Arc::new(network), &mut cues) {
            let middle = logits[40 * COLUMNS + 64];
            assert!((middle / (16.0 * 145.0 + 1.0) - 1.0).abs() < 0.03, "{middle}");
        }
    }
}
