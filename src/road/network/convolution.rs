//! Convolutions over tensors with channels last and a border of zeros.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::road::vector::{Floats, LANES, Lanes, load, splat, store, zeros};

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

    pub fn tensor(&self) -> Floats {
        zeros((self.height + 2) * self.row_length())
    }
}

/// One convolution. Its parameters are the weights as `[ky][kx][in][out]`, then a bias for each output channel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Convolution {
    pub input: TensorShape,
    pub output: TensorShape,
    /// 1 or 3.
    pub kernel: usize,
    pub relu: bool,
}

/// A tensor that is added before the activation. With a shift of one it has half the size, and is repeated.
#[derive(Clone, Copy)]
pub(crate) struct Addend<'a> {
    pub values: &'a [f32],
    pub shape: TensorShape,
    pub shift: usize,
}

/// Calls a kernel with the tile of pixels and 16-channel groups whose sums fit this instruction set's registers.
macro_rules! with_tile {
    ($simd:ty, $channels:expr, $kernel:ident $arguments:tt) => {
        match <$simd as Simd>::f32s::LEN {
            16 if $channels % 32 == 0 => $kernel::<$simd, 8, 2> $arguments,
            16 => $kernel::<$simd, 8, 1> $arguments,
            4 if cfg!(target_arch = "x86_64") => $kernel::<$simd, 2, 1> $arguments,
            _ => $kernel::<$simd, 4, 1> $arguments,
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
        addend: Option<Addend>,
        output: &mut [f32],
    ) {
        with_tile!(S, self.output.channels, convolve(simd, self, parameters, input, addend, output));
    }
}

/// Adds `P` runs of `inputs`, `step` apart, times the rows of `weights` from `column` on, to `sums`.
#[inline(always)]
pub(crate) fn multiply<S: Simd, const P: usize, const G: usize>(
    sums: &mut [[Lanes<S>; G]; P],
    (inputs, step, length): (&[f32], usize, usize),
    (weights, columns, column): (&[f32], usize, usize),
) {
    let simd = sums[0][0].token();
    let mut runs = [&inputs[..length]; P];
    for (pixel, run) in runs.iter_mut().enumerate() {
        *run = &inputs[pixel * step..][..length];
    }
    let mut rows = weights;
    for k in 0..length {
        let (row, rest) = rows.split_at(columns);
        let row = &row[column..column + G * LANES];
        for (sums, run) in sums.iter_mut().zip(runs) {
            let input = splat(simd, run[k]);
            for (group, sum) in sums.iter_mut().enumerate() {
                *sum = load(simd, row, group * LANES).mul_add(input, *sum);
            }
        }
        rows = rest;
    }
}

#[simd]
fn convolve<S: Simd, const P: usize, const G: usize>(
    simd: S,
    layer: &Convolution,
    parameters: &[f32],
    input: &[f32],
    addend: Option<Addend<'_>>,
    output: &mut [f32],
) {
    let (channels, length) = (layer.output.channels, layer.run_length());
    let (weights, biases) = parameters.split_at(layer.fan_in() * channels);
    let (step, floor) = (layer.stride() * layer.input.channels, if layer.relu { 0.0 } else { f32::MIN });
    for channel in (0..channels).step_by(G * LANES) {
        for y in 0..layer.output.height {
            for x in (0..layer.output.width).step_by(P) {
                let mut sums = [[splat(simd, 0.0); G]; P];
                for (pixel, sums) in sums.iter_mut().enumerate() {
                    for (group, sum) in sums.iter_mut().enumerate() {
                        *sum = load(simd, biases, channel + group * LANES);
                        if let Some(Addend { values, shape, shift }) = addend {
                            *sum += load(
                                simd,
                                values,
                                shape.at((x + pixel) >> shift, y >> shift) + channel + group * LANES,
                            );
                        }
                    }
                }
                for ky in 0..layer.kernel {
                    let inputs = &input[layer.run_start(x, y, ky)..];
                    multiply(
                        &mut sums,
                        (inputs, step, length),
                        (&weights[ky * length * channels..], channels, channel),
                    );
                }
                for (pixel, sums) in sums.iter().enumerate() {
                    for (group, sum) in sums.iter().enumerate() {
                        store(sum.max(floor), output, layer.output.at(x + pixel, y) + channel + group * LANES);
                    }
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
                            * parameters[tap * channels + out];
                    }
                    assert!((result[output.at(x, y) + out] - sum.max(0.0)).abs() < 1e-4, "{name} {layer:?}");
                }
            }
        }
    }
}
