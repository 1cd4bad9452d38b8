//! From fitted floats to the integers that run. It uses plain arithmetic, so every processor gets the same ones.

use super::architecture::{Architecture, Layer};
use super::convolution::Convolution;
use crate::vector::LANES;
use crate::vector::dot_product::{QUAD, SignedQuads, TOP_LEVEL};

/// The level that stands for zero in a tensor that can be negative.
const SIGNED_ZERO: u8 = 64;
/// Weights of one sign in one 16-bit sum may add up to this.
const MOST_WEIGHT_SUM: i32 = i16::MAX as i32 / TOP_LEVEL;

/// The quads that go into one partial sum. Both divide the kernel's row, since channels come in sixteens.
pub(super) const fn quads_per_sum(kernel: usize) -> usize {
    4 * kernel
}

/// How a tensor's bytes stand for values: (level - zero) × the channel's step.
#[derive(Debug, PartialEq)]
pub(super) struct Coding {
    pub zero: u8,
    pub steps: Vec<f32>,
}

/// An output's level is its sum × `scales` + the added level × `added_scales` + `biases`, rounded down.
#[derive(Debug, Default, PartialEq)]
pub(super) struct QuantisedLayer {
    /// `[out / 16][ky][kx][in / 4]`
    pub weights: Vec<SignedQuads>,
    pub scales: Vec<f32>,
    pub added_scales: Vec<f32>,
    pub biases: Vec<f32>,
}

/// A network that is ready to run. Its last layer gives values, not levels.
#[derive(Debug, PartialEq)]
pub(crate) struct Quantised {
    pub architecture: Architecture,
    pub(super) codings: Vec<Coding>,
    pub(super) layers: Vec<QuantisedLayer>,
}

impl Quantised {
    /// `ranges` has the largest value that each channel of each tensor must hold.
    pub fn new(architecture: Architecture, parameters: &[f32], mut ranges: &[f32]) -> Self {
        let mut codings = Vec::new();
        for (tensor, shape) in architecture.shapes.iter().enumerate() {
            let zero = if architecture.is_signed(tensor) { SIGNED_ZERO } else { 0 };
            let ranges = ranges.split_off(..shape.channels).expect("a range for each channel");
            codings.push(Coding {
                zero,
                steps: ranges.iter().map(|range| range / (TOP_LEVEL - i32::from(zero)) as f32).collect(),
            });
        }
        let quantise = |(index, layer): (usize, &Layer)| {
            let (input, added) = (&codings[layer.reads], layer.adds.map(|tensor| &codings[tensor]));
            let mut quantised = match layer.convolution {
                Some(convolution) => of_convolution(&convolution, &parameters[layer.parameters.clone()], input, added),
                None => {
                    let shape = architecture.shapes[layer.reads];
                    let scales = input.steps.iter().map(|step| step / (shape.width * shape.height) as f32).collect();
                    let biases = input.steps.iter().map(|step| -step * f32::from(input.zero)).collect();
                    QuantisedLayer { scales, biases, ..Default::default() }
                }
            };
            if index + 1 < architecture.layers.len() {
                quantised.give_levels(&codings[index + 1]);
            }
            quantised
        };
        let layers = architecture.layers.iter().enumerate().map(quantise).collect();
        Self { architecture, codings, layers }
    }
}

impl QuantisedLayer {
    fn give_levels(&mut self, output: &Coding) {
        for factors in [&mut self.scales, &mut self.added_scales, &mut self.biases] {
            factors.iter_mut().zip(&output.steps).for_each(|(factor, step)| *factor /= step);
        }
        // The half turns rounding down into rounding.
        self.biases.iter_mut().for_each(|bias| *bias += f32::from(output.zero) + 0.5);
    }
}

fn of_convolution(
    convolution: &Convolution,
    parameters: &[f32],
    input: &Coding,
    added: Option<&Coding>,
) -> QuantisedLayer {
    let (fan_in, weights) = (convolution.fan_in(), vec![SignedQuads([0; _]); convolution.weights() / (LANES * QUAD)]);
    let added_scales = added.map_or(Vec::new(), |added| added.steps.clone());
    let mut layer = QuantisedLayer { weights, added_scales, ..Default::default() };
    for (channel, bias) in parameters[convolution.weights()..].iter().enumerate() {
        let steps = (0..fan_in).zip(input.steps.iter().cycle());
        let weights: Vec<_> = steps.map(|(tap, step)| parameters[convolution.weight_at(tap, channel)] * step).collect();
        let (scale, codes) = round_weights(convolution, &weights);
        for (tap, &code) in codes.iter().enumerate() {
            layer.weights[(channel / LANES * fan_in + tap) / QUAD].0[channel % LANES * QUAD + tap % QUAD] = code as i8;
        }
        let of_zeros = scale * codes.iter().sum::<f32>() * f32::from(input.zero)
            + added.map_or(0.0, |added| added.steps[channel] * f32::from(added.zero));
        layer.scales.push(scale);
        layer.biases.push(bias - of_zeros);
    }
    layer
}

/// The finest scale at which no 16-bit sum can overflow, and one channel's weights in it.
fn round_weights(convolution: &Convolution, weights: &[f32]) -> (f32, Vec<f32>) {
    let load = |weights: &[f32]| {
        let mut worst = 1e-12f32;
        for quads in weights.as_chunks::<QUAD>().0.chunks(quads_per_sum(convolution.kernel)) {
            let (mut positive, mut negative) = ([0.0f32; QUAD], [0.0f32; QUAD]);
            for quad in quads {
                for place in 0..QUAD {
                    positive[place] += quad[place].max(0.0);
                    negative[place] -= quad[place].min(0.0);
                }
            }
            let sums = [positive, negative].map(|[a, b, c, d]| (a + b).max(c + d));
            worst = worst.max(sums[0].max(sums[1]) / MOST_WEIGHT_SUM as f32);
        }
        weights.iter().fold(worst, |worst, weight| worst.max(weight.abs() / f32::from(i8::MAX)))
    };
    let (mut scale, mut codes) = (load(weights), vec![0.0; weights.len()]);
    loop {
        scale *= 1.02;
        // Neighbouring pixels are alike, so an input channel's rounding errors nearly cancel if they add up to nothing.
        let mut carried = vec![0.0; convolution.input.channels];
        for (codes, weights) in codes.chunks_mut(carried.len()).zip(weights.chunks(carried.len())) {
            for ((code, weight), carried) in codes.iter_mut().zip(weights).zip(&mut carried) {
                let wanted = weight / scale + *carried;
                *code = (wanted + 0.5f32.copysign(wanted)) as i32 as f32;
                *carried = wanted - *code;
            }
        }
        if load(&codes) <= 1.0 {
            return (scale, codes);
        }
    }
}
