//! Which cues a network reads, and its layers.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::convolution::{Convolution, TensorShape};
use crate::grid::cells::{COLUMNS, ROWS};
use crate::road::cues::Cue;
use crate::vector::LANES;

/// Limits for a file's network, far above what runs at frame rate.
const MOST_LAYERS: usize = 64;
const MOST_CHANNELS: usize = 256;
/// Kernels work on this many pixels of a row at once.
const LEAST_WIDTH: usize = 8;

/// A pixel of the first and last tensors stands for two by two cells, in four channels for each plane.
pub(crate) const BLOCK_CELLS: usize = 4;

/// What the last tensor's planes are the logits of, in their order.
pub(crate) const OUTPUTS: [Cue; 3] = [Cue::SeenRoad, Cue::SeenObstacle, Cue::SeenOwnVehicle];

/// What a layer does with the tensor that it reads.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Operation {
    Convolve {
        kernel: usize,
        stride: usize,
        channels: usize,
        /// A tensor that is added before the activation. One of half the size is repeated.
        adds: Option<usize>,
        relu: bool,
    },
    /// Gives every pixel the mean over the picture.
    Average,
}

/// A layer as a file names it. Tensor 0 is the input, and layer `n` writes tensor `n + 1`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub(crate) struct LayerSpec {
    pub reads: usize,
    pub operation: Operation,
}

impl LayerSpec {
    pub const fn convolve(reads: usize, kernel: usize, stride: usize, channels: usize) -> Self {
        Self { reads, operation: Operation::Convolve { kernel, stride, channels, adds: None, relu: true } }
    }

    /// Three by three, and added to what it reads.
    pub const fn residual(reads: usize, channels: usize) -> Self {
        Self::convolve(reads, 3, 1, channels).adding(reads)
    }

    /// One by one, with no activation.
    pub const fn linear(reads: usize, channels: usize) -> Self {
        Self { reads, operation: Operation::Convolve { kernel: 1, stride: 1, channels, adds: None, relu: false } }
    }

    pub const fn adding(mut self, tensor: usize) -> Self {
        if let Operation::Convolve { adds, .. } = &mut self.operation {
            *adds = Some(tensor);
        }
        self
    }
}

/// A layer with its sizes worked out.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Layer {
    pub reads: usize,
    /// `None` for the average.
    pub convolution: Option<Convolution>,
    pub adds: Option<usize>,
    /// Its place among the network's parameters.
    pub parameters: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Architecture {
    pub inputs: Vec<Cue>,
    pub specs: Vec<LayerSpec>,
    pub layers: Vec<Layer>,
    /// Of each tensor.
    pub shapes: Vec<TensorShape>,
}

impl Architecture {
    /// `None` if the layers do not fit together, or are past the limits.
    pub fn new(inputs: &[Cue], specs: &[LayerSpec]) -> Option<Self> {
        let is_usable = |shape: &TensorShape| {
            shape.width >= LEAST_WIDTH
                && shape.channels.is_multiple_of(LANES)
                && (1..=MOST_CHANNELS).contains(&shape.channels)
        };
        let first = TensorShape { width: COLUMNS / 2, height: ROWS / 2, channels: BLOCK_CELLS * inputs.len() };
        let (mut shapes, mut layers) = (vec![Some(first).filter(is_usable)?], Vec::<Layer>::new());
        for &LayerSpec { reads, operation } in Some(specs).filter(|specs| specs.len() <= MOST_LAYERS)? {
            let input = *shapes.get(reads)?;
            let (convolution, adds) = match operation {
                Operation::Average => (None, None),
                Operation::Convolve { kernel: kernel @ (1 | 3), stride: stride @ (1 | 2), channels, adds, relu } => {
                    let output = TensorShape { width: input.width / stride, height: input.height / stride, channels };
                    (Some(Convolution { input, output, kernel, relu }), adds)
                }
                Operation::Convolve { .. } => return None,
            };
            let output = Some(convolution.map_or(input, |convolution| convolution.output)).filter(is_usable)?;
            let fits = |added: &TensorShape| {
                added.channels == output.channels && [added.width, 2 * added.width].contains(&output.width)
            };
            if adds.is_some_and(|added| !shapes.get(added).is_some_and(fits)) {
                return None;
            }
            let start = layers.last().map_or(0, |layer| layer.parameters.end);
            let parameters = start..start + convolution.map_or(0, |convolution| convolution.parameters());
            layers.push(Layer { reads, convolution, adds, parameters });
            shapes.push(output);
        }
        let last = layers.last()?.convolution?;
        let gives_logits = last.output == TensorShape { channels: LANES, ..first } && !last.relu;
        (gives_logits && !inputs.iter().any(|cue| OUTPUTS.contains(cue))).then(|| Self {
            inputs: inputs.into(),
            specs: specs.into(),
            layers,
            shapes,
        })
    }

    pub fn parameter_count(&self) -> usize {
        self.layers.last().map_or(0, |layer| layer.parameters.end)
    }

    /// Each layer that has parameters, with its convolution.
    pub fn convolutions(&self) -> impl Iterator<Item = (&Layer, Convolution)> {
        self.layers.iter().filter_map(|layer| Some((layer, layer.convolution?)))
    }

    /// For each layer, the share of the multiply-adds that comes before it.
    pub fn work_before(&self) -> Vec<f32> {
        let work = |layers: &[Layer]| {
            let convolutions = layers.iter().filter_map(|layer| layer.convolution);
            convolutions.map(|layer| layer.weights() * layer.output.width * layer.output.height).sum::<usize>() as f32
        };
        (0..self.layers.len()).map(|count| work(&self.layers[..count]) / work(&self.layers)).collect()
    }

    /// Whether it must wait for the mixtures. One that reads the picture alone cannot be misled by them.
    pub fn reads_mixtures(&self) -> bool {
        self.inputs.iter().any(|cue| cue.is_of_mixtures())
    }

    /// Whether a tensor can hold negative values.
    pub fn is_signed(&self, tensor: usize) -> bool {
        let Some(layer) = tensor.checked_sub(1).map(|index| &self.layers[index]) else { return true };
        layer.convolution.map_or_else(|| self.is_signed(layer.reads), |convolution| !convolution.relu)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layers_that_do_not_fit_together_are_refused() {
        let (inputs, convolve, last) = ([Cue::Luma; 4], LayerSpec::convolve, LayerSpec::linear(0, 16));
        assert!(Architecture::new(&inputs, &[convolve(0, 3, 2, 32), last]).is_some());
        let halving = |reads| convolve(reads, 3, 2, 16);
        for layers in [
            vec![],
            vec![convolve(0, 1, 1, 16)],
            vec![convolve(1, 1, 1, 16), last],
            vec![convolve(0, 5, 1, 16), last],
            vec![convolve(0, 3, 0, 16), last],
            vec![convolve(0, 3, 1, 24), last],
            vec![convolve(0, 3, 1, 1 << 40), last],
            vec![convolve(0, 3, 1, 32).adding(0), last],
            vec![halving(0).adding(0), last],
            vec![halving(0), halving(1), halving(2), halving(3), last],
            vec![last; MOST_LAYERS + 1],
        ] {
            assert!(Architecture::new(&inputs, &layers).is_none(), "{layers:?}");
        }
        assert!(Architecture::new(&[Cue::SeenRoad; 4], &[last]).is_none());
    }
}
