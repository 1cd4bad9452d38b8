//! Convolutions over tensors with channels last and a border of zeros.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::vector::{Floats, LANES, Lanes, load, splat, store, zeros};

/// The width is a multiple of 8, and the channels of 16.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TensorShape {
    pub width: usize,
    pub height: usize,
    pub channels: usize,
}

impl TensorShape {
    /// The index of a pixel's first channel.
    #[inline(always)]
    pub const fn at(&self, x: usize, y: usize) -> usize {
        (y + 1) * self.row_length() + (x + 1) * self.channels
    }

    #[inline(always)]
    pub const fn row_length(&self) -> usize {
        (self.width + 2) * self.channels
    }

    /// With the border.
    pub const fn length(&self) -> usize {
        (self.height + 2) * self.row_length()
    }

    pub fn tensor(&self) -> Floats {
        zeros(self.length())
    }

    /// The channels of each pixel, row by row.
    #[inline(always)]
    pub fn pixels(self) -> impl Iterator<Item = std::ops::Range<usize>> {
        (0..self.height).flat_map(move |y| (0..self.width).map(move |x| self.at(x, y)..self.at(x + 1, y)))
    }
}

/// One convolution. Its parameters are the weights as `[out / 16][ky][kx][in][out % 16]`, then the biases.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Convolution {
    pub input: TensorShape,
    pub output: TensorShape,
    /// 1 or 3.
    pub kernel: usize,
    pub relu: bool,
}

/// A tensor that is added before the activation. One of half the size is repeated.
#[derive(Clone, Copy)]
pub(crate) struct Addend<T> {
    pub values: T,
    pub shape: TensorShape,
}

impl<T> Addend<T> {
    /// The index of the first channel that is added to a pixel of `output`.
    #[inline(always)]
    pub fn under(&self, output: &TensorShape, x: usize, y: usize) -> usize {
        let shift = usize::from(self.shape.width < output.width);
        self.shape.at(x >> shift, y >> shift)
    }
}

/// Calls a kernel with the number of 16-channel sums that fit this instruction set's registers.
macro_rules! with_tile {
    ($simd:ty, $kernel:ident $arguments:tt) => {
        match <$simd as Simd>::f32s::LEN {
            16 => $kernel::<$simd, 8> $arguments,
            4 if cfg!(target_arch = "x86_64") => $kernel::<$simd, 2> $arguments,
            _ => $kernel::<$simd, 4> $arguments,
        }
    };
}
pub(crate) use with_tile;

impl Convolution {
    /// The inputs under one row of the kernel, which lie side by side.
    #[inline(always)]
    pub const fn run_length(&self) -> usize {
        self.kernel * self.input.channels
    }

    /// The inputs of one output.
    pub const fn fan_in(&self) -> usize {
        self.kernel * self.run_length()
    }

    /// Where the parameters hold the weight of one input for one output channel.
    #[inline(always)]
    pub const fn weight_at(&self, tap: usize, channel: usize) -> usize {
        (channel / LANES * self.fan_in() + tap) * LANES + channel % LANES
    }

    pub const fn weights(&self) -> usize {
        self.fan_in() * self.output.channels
    }

    pub const fn parameters(&self) -> usize {
        (self.fan_in() + 1) * self.output.channels
    }

    #[inline(always)]
    pub const fn stride(&self) -> usize {
        if self.input.width == self.output.width { 1 } else { 2 }
    }

    /// The first input under row `ky` of the kernel, for the output pixel at `x`, `y`.
    #[inline(always)]
    pub fn run_start(&self, x: usize, y: usize, ky: usize) -> usize {
        let (reach, row_length) = (self.kernel / 2, self.input.row_length());
        self.input.at(x * self.stride(), y * self.stride()) + ky * row_length
            - reach * (row_length + self.input.channels)
    }

    pub fn apply<S: Simd>(
        &self,
        simd: S,
        parameters: &[f32],
        input: &[f32],
        addend: Option<Addend<&[f32]>>,
        output: &mut [f32],
    ) {
        with_tile!(S, convolve(simd, self, parameters, input, addend, output));
    }
}

/// Adds `P` runs of `inputs`, `step` apart, to `sums`. Each input of a run has sixteen of `weights`.
#[inline(always)]
pub(crate) fn multiply<S: Simd, const P: usize>(
    sums: &mut [Lanes<S>; P],
    inputs: &[f32],
    step: usize,
    weights: &[f32],
) {
    let simd = sums[0].token();
    // Blocks of a known size leave the inner loop no bounds to check.
    for (block, rows) in weights.as_chunks::<{ LANES * LANES }>().0.iter().enumerate() {
        let mut runs = [&[0.0; LANES]; P];
        for (pixel, run) in runs.iter_mut().enumerate() {
            *run = inputs[pixel * step + LANES * block..].first_chunk().expect("a whole block");
        }
        for k in 0..LANES {
            let row = load(simd, rows, k * LANES);
            for (sum, run) in sums.iter_mut().zip(runs) {
                *sum = row.mul_add(splat(simd, run[k]), *sum);
            }
        }
    }
}

#[simd]
fn convolve<S: Simd, const P: usize>(
    simd: S,
    layer: &Convolution,
    parameters: &[f32],
    input: &[f32],
    addend: Option<Addend<&[f32]>>,
    output: &mut [f32],
) {
    let (layer, (weights, biases)) = (*layer, parameters.split_at(layer.weights()));
    let (step, floor) = (layer.stride() * layer.input.channels, if layer.relu { 0.0 } else { f32::MIN });
    let row_weights = layer.run_length() * LANES;
    for (group, weights) in weights.chunks_exact(layer.fan_in() * LANES).enumerate() {
        let channel = group * LANES;
        for y in 0..layer.output.height {
            for x in (0..layer.output.width / P).map(|tile| tile * P) {
                let mut sums = [load(simd, biases, channel); P];
                if let Some(addend) = addend {
                    for (pixel, sum) in sums.iter_mut().enumerate() {
                        *sum += load(simd, addend.values, addend.under(&layer.output, x + pixel, y) + channel);
                    }
                }
                for ky in 0..layer.kernel {
                    multiply(
                        &mut sums,
                        &input[layer.run_start(x, y, ky)..],
                        step,
                        &weights[ky * row_weights..][..row_weights],
                    );
                }
                for (pixel, sum) in sums.iter().enumerate() {
                    store(sum.max(floor), output, layer.output.at(x + pixel, y) + channel);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::road::instruction_sets;
    use fearless_simd::dispatch;
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    #[test]
    fn each_instruction_set_agrees_with_a_plain_convolution() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(3);
        for (kernel, stride, channels) in [(3, 1, 16), (3, 2, 32), (1, 1, 48)] {
            let input = TensorShape { width: 16, height: 6, channels: 32 };
            let output = TensorShape { width: 16 / stride, height: 6 / stride, channels };
            let layer = Convolution { input, output, kernel, relu: true };
            let mut noise = |length: usize| (0..length).map(|_| random.random_range(-1.0..1.0)).collect::<Vec<f32>>();
            let (parameters, values) = (noise(layer.parameters()), noise(input.tensor().len()));
            for (name, level) in instruction_sets() {
                let mut result = output.tensor();
                dispatch!(level, simd => layer.apply(simd, &parameters, &values, None, &mut result));
                for index in 0..output.width * output.height * channels {
                    let (out, x, y) =
                        (index % channels, index / channels % output.width, index / channels / output.width);
                    let mut sum = parameters[layer.fan_in() * channels + out];
                    for tap in 0..layer.fan_in() {
                        let (ky, kx) = (tap / 32 / kernel + 1 - kernel / 2, tap / 32 % kernel + 1 - kernel / 2);
                        sum += values[((y * stride + ky) * 18 + x * stride + kx) * 32 + tap % 32]
                            * parameters[layer.weight_at(tap, out)];
                    }
                    assert!((result[output.at(x, y) + out] - sum.max(0.0)).abs() < 1e-4, "{name} {layer:?}");
                }
            }
        }
    }
}
