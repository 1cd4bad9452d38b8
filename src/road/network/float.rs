//! The network in floats.

use fearless_simd::{prelude::*, u64x8};
use fearless_simd_macros::simd;

use super::architecture::{Architecture, BLOCK_CELLS, OUTPUTS};
use super::convolution::{Addend, TensorShape};
use crate::grid::cells::COLUMNS;
use crate::road::cues::Cues;
use crate::vector::transpose::transpose;
use crate::vector::{Floats, LANES, load, splat, store};

/// Every tensor of one run.
pub(crate) struct FloatNetwork {
    pub tensors: Vec<Floats>,
}

impl FloatNetwork {
    pub fn new(architecture: &Architecture) -> Self {
        Self { tensors: architecture.shapes.iter().map(TensorShape::tensor).collect() }
    }

    /// Reads its inputs from `cues`, and writes its outputs there.
    pub fn run<S: Simd>(&mut self, simd: S, architecture: &Architecture, parameters: &[f32], cues: &mut Cues) {
        let shapes = &architecture.shapes;
        for (place, &cue) in architecture.inputs.iter().enumerate() {
            fold_plane(cues.plane(cue), place, &shapes[0], &mut self.tensors[0]);
        }
        for (index, layer) in architecture.layers.iter().enumerate() {
            let (earlier, later) = self.tensors.split_at_mut(index + 1);
            let (input, output) = (&earlier[layer.reads], &mut later[0]);
            let addend = layer.adds.map(|tensor| Addend { values: &earlier[tensor][..], shape: shapes[tensor] });
            match layer.convolution {
                Some(convolution) => {
                    convolution.apply(simd, &parameters[layer.parameters.clone()], input, addend, output)
                }
                None => {
                    output.fill(0.0);
                    add_average(simd, &shapes[layer.reads], input, output);
                }
            }
        }
        let (last, shape) = (&self.tensors[shapes.len() - 1], shapes[shapes.len() - 1]);
        (0..shape.height).for_each(|y| unfold_outputs(simd, &last[shape.at(0, y)..], y, cues));
    }
}

/// Writes a plane of the grid to the four channels of its `place` in a tensor of half the size.
pub(crate) fn fold_plane(plane: &[f32], place: usize, shape: &TensorShape, tensor: &mut [f32]) {
    for (row, cells) in plane.as_chunks::<COLUMNS>().0.iter().enumerate() {
        let pixels = tensor[shape.at(0, row / 2) + BLOCK_CELLS * place + 2 * (row % 2)..].chunks_mut(shape.channels);
        pixels.zip(cells.as_chunks::<2>().0).for_each(|(pixel, pair)| pixel[..2].copy_from_slice(pair));
    }
}

/// Writes row `y` of the last tensor to the planes of the outputs. Two neighbouring cells move as one 64-bit lane.
#[simd]
pub(super) fn unfold_outputs<S: Simd>(simd: S, row: &[f32], y: usize, cues: &mut Cues) {
    for x in (0..COLUMNS).step_by(LANES) {
        let mut pixels = [u64x8::splat(simd, 0); 8];
        for (pixel, pairs) in pixels.iter_mut().enumerate() {
            *pairs = load(simd, row, (x / 2 + pixel) * LANES).bitcast();
        }
        for (pair, cells) in transpose(pixels)[..2 * OUTPUTS.len()].iter().enumerate() {
            store::<S>(cells.bitcast(), cues.plane_mut(OUTPUTS[pair / 2]), (2 * y + pair % 2) * COLUMNS + x);
        }
    }
}

/// Adds the mean of `input` to every pixel of `output`. It is its own transpose, so gradients go back through it too.
#[simd]
pub(crate) fn add_average<S: Simd>(simd: S, shape: &TensorShape, input: &[f32], output: &mut [f32]) {
    for channel in (0..shape.channels).step_by(LANES) {
        let mut sum = splat(simd, 0.0);
        for pixel in shape.pixels() {
            sum += load(simd, input, pixel.start + channel);
        }
        let mean = sum / (shape.width * shape.height) as f32;
        for pixel in shape.pixels() {
            store(load(simd, output, pixel.start + channel) + mean, output, pixel.start + channel);
        }
    }
}

/// Finds how large each channel of each tensor gets, from runs on sample pictures.
pub(crate) struct RangeFinder {
    /// The sum of each run's peak to the fourth power. A few wild pictures should clip, and not cost the rest their precision.
    peaks: Vec<Vec<f32>>,
    runs: usize,
}

impl RangeFinder {
    const HEADROOM: f32 = 1.2;
    /// A channel that the samples hardly woke gets this share of its tensor's mean range.
    const LEAST_SHARE: f32 = 0.25;

    pub fn new(architecture: &Architecture) -> Self {
        Self { peaks: architecture.shapes.iter().map(|shape| vec![0.0; shape.channels]).collect(), runs: 0 }
    }

    pub fn add(&mut self, network: &FloatNetwork) {
        for (sums, tensor) in self.peaks.iter_mut().zip(&network.tensors) {
            let mut peaks = vec![0.0f32; sums.len()];
            for pixel in tensor.chunks_exact(sums.len()) {
                peaks.iter_mut().zip(pixel).for_each(|(peak, value)| *peak = peak.max(value.abs()));
            }
            sums.iter_mut().zip(peaks).for_each(|(sum, peak)| *sum += peak.powi(4));
        }
        self.runs += 1;
    }

    /// For each channel of each tensor, in order.
    pub fn ranges(&self) -> Vec<f32> {
        let of_tensor = |sums: &Vec<f32>| {
            let ranges: Vec<_> = sums.iter().map(|sum| Self::HEADROOM * (sum / self.runs as f32).powf(0.25)).collect();
            let least = (Self::LEAST_SHARE * ranges.iter().sum::<f32>() / ranges.len() as f32).max(1e-3);
            ranges.into_iter().map(move |range| range.max(least))
        };
        self.peaks.iter().flat_map(of_tensor).collect()
    }
}
