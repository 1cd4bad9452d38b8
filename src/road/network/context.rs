//! The context stage: a small encoder-decoder that reads the cues and corrects the fused logit.

use std::ops::Range;

use fearless_simd::{prelude::*, u64x8};
use fearless_simd_macros::simd;

use super::convolution::{Addend, Convolution, TensorShape};
use crate::road::cues::{CONTEXT_CUES, Cues};
use crate::road::grid::cells::{COLUMNS, ROWS};
use crate::road::vector::{Floats, LANES, load, store, transpose};

/// The share of the fused logit that the context stage adds its own to.
pub(crate) const FUSION_SHARE: f32 = 0.5;

/// Each pixel of the input holds the cues of two by two cells.
const INPUT: TensorShape = TensorShape { width: COLUMNS / 2, height: ROWS / 2, channels: 4 * CONTEXT_CUES };

/// One layer. Tensor 0 is the input, and layer `n` writes tensor `n + 1`.
pub(crate) struct Layer {
    pub convolution: Convolution,
    pub reads: usize,
    /// The tensor that is added, and whether it is of half the size.
    pub adds: Option<(usize, usize)>,
    pub parameters: Range<usize>,
}

/// The tensor read, the kernel, the stride, the channels written, the tensor added, and whether a ReLU follows.
type Row = (usize, usize, usize, usize, Option<usize>, bool);

const TABLE: [Row; 17] = [
    (0, 1, 1, 16, None, true), // 1: 64 by 40
    (1, 3, 1, 16, Some(1), true),
    (2, 3, 2, 32, None, true), // 3: 32 by 20
    (3, 3, 1, 32, Some(3), true),
    (4, 3, 2, 32, None, true), // 5: 16 by 10
    (5, 3, 1, 32, Some(5), true),
    (6, 3, 2, 48, None, true), // 7: 8 by 5
    (7, 3, 1, 48, Some(7), true),
    (8, 3, 1, 48, Some(8), true),
    (9, 1, 1, 32, None, false),
    (6, 1, 1, 32, Some(10), true), // 11: 16 by 10
    (11, 3, 1, 32, Some(11), true),
    (4, 1, 1, 32, Some(12), true), // 13: 32 by 20
    (13, 3, 1, 16, None, true),
    (2, 1, 1, 16, Some(14), true), // 15: 64 by 40
    (15, 3, 1, 16, Some(15), true),
    (16, 1, 1, 16, None, false),
];

pub(crate) static LAYERS: [Layer; TABLE.len()] = {
    let (mut layers, mut index) = ([const { layer(0) }; TABLE.len()], 0);
    while index < TABLE.len() {
        (layers[index], index) = (layer(index), index + 1);
    }
    layers
};

pub(crate) const fn shape_of(tensor: usize) -> TensorShape {
    if tensor == 0 {
        return INPUT;
    }
    let (reads, _, stride, channels, ..) = TABLE[tensor - 1];
    let input = shape_of(reads);
    TensorShape { width: input.width / stride, height: input.height / stride, channels }
}

pub(crate) const fn layer(index: usize) -> Layer {
    let (reads, kernel, _, _, adds, relu) = TABLE[index];
    let convolution = Convolution { input: shape_of(reads), output: shape_of(index + 1), kernel, relu };
    let adds = match adds {
        Some(tensor) => Some((tensor, (shape_of(tensor).width < convolution.output.width) as usize)),
        None => None,
    };
    let first = if index == 0 { 0 } else { layer(index - 1).parameters.end };
    Layer { convolution, reads, adds, parameters: first..first + convolution.parameters() }
}

pub(crate) fn parameter_count() -> usize {
    LAYERS[LAYERS.len() - 1].parameters.end
}

/// A logit that the last layer gives for each cell, in four of its channels.
#[derive(Clone, Copy)]
pub(crate) enum Output {
    Road = 0,
    /// A person, a vehicle or something else that stands on the road.
    Obstacle = 4,
}

impl Output {
    /// Where the last tensor holds this output for a cell.
    #[inline(always)]
    pub fn index(self, column: usize, row: usize) -> usize {
        const LAST: TensorShape = TensorShape { channels: TABLE[TABLE.len() - 1].3, ..INPUT };
        LAST.at(column / 2, row / 2) + self as usize + 2 * (row % 2) + column % 2
    }
}

pub(crate) struct Context {
    pub tensors: Vec<Floats>,
}

impl Context {
    pub fn new() -> Self {
        Self { tensors: (0..=LAYERS.len()).map(|tensor| shape_of(tensor).tensor()).collect() }
    }

    pub fn run<S: Simd>(&mut self, simd: S, cues: &Cues, parameters: &[f32]) {
        pack(simd, cues.for_context(), &mut self.tensors[0]);
        for (index, layer) in LAYERS.iter().enumerate() {
            let (earlier, later) = self.tensors.split_at_mut(index + 1);
            let addend =
                layer.adds.map(|(tensor, shift)| Addend { values: &earlier[tensor], shape: shape_of(tensor), shift });
            layer.convolution.apply(
                simd,
                &parameters[layer.parameters.clone()],
                &earlier[layer.reads],
                addend,
                &mut later[0],
            );
        }
    }

    /// Adds an output of the last run to `share` of the values in `logits`.
    pub fn add_output(&self, output: Output, share: f32, logits: &mut [f32]) {
        let last = &self.tensors[LAYERS.len()][..];
        for (row, logits) in logits.chunks_exact_mut(COLUMNS).enumerate() {
            let pixels = last[output.index(0, row)..].chunks_exact(LANES);
            for (pair, pixel) in logits.as_chunks_mut::<2>().0.iter_mut().zip(pixels) {
                *pair = [share * pair[0] + pixel[0], share * pair[1] + pixel[1]];
            }
        }
    }
}

/// Planes to channels. Two neighbouring cells move as one 64-bit lane.
#[simd]
fn pack<S: Simd>(simd: S, planes: &[Floats; CONTEXT_CUES], input: &mut [f32]) {
    for row in 0..ROWS {
        for (block, planes) in planes.chunks_exact(8).enumerate() {
            let channel = 2 * (row % 2 * CONTEXT_CUES + 8 * block);
            for x in (0..COLUMNS).step_by(LANES) {
                let mut pairs = [u64x8::splat(simd, 0); 8];
                for (pairs, plane) in pairs.iter_mut().zip(planes) {
                    *pairs = load(simd, plane, row * COLUMNS + x).bitcast();
                }
                for (pixel, cues) in transpose(pairs).iter().enumerate() {
                    store::<S>(cues.bitcast(), input, INPUT.at(x / 2 + pixel, row / 2) + channel);
                }
            }
        }
    }
}
