//! A variational autoencoder with one hidden layer each way, whose decoder also gives its own variance.

use nalgebra::DMatrix;
use rand::RngExt;
use rand_distr::StandardNormal;
use roadseg::train::workbench::Adam;

use super::{Novelty, Patches};

const HIDDEN: usize = 32;
const BATCH: usize = 64;
/// The least variance of a pixel, which keeps a flat patch from being infinitely likely.
const LEAST_VARIANCE: f32 = 1e-5;

/// Each layer's last column is its bias.
#[derive(Clone)]
pub struct Autoencoder {
    pub layers: [DMatrix<f32>; 4],
    latents: usize,
}

fn with_ones(values: DMatrix<f32>) -> DMatrix<f32> {
    let rows = values.nrows();
    values.insert_row(rows, 1.0)
}

impl Autoencoder {
    pub fn fit(patches: &Patches, latents: usize, steps: usize, random: &mut impl RngExt) -> Self {
        let pixels = patches.nrows();
        let mut normal = |rows, columns, scale: f32| {
            DMatrix::from_fn(rows, columns, |_, _| scale * random.sample::<f32, _>(StandardNormal))
        };
        let shapes = [(HIDDEN, pixels), (2 * latents, HIDDEN), (HIDDEN, latents), (pixels + 1, HIDDEN)];
        let mut model = Self {
            layers: shapes.map(|(rows, inputs)| normal(rows, inputs + 1, 0.5 / (inputs as f32).sqrt())),
            latents,
        };
        let mut optimisers = model.layers.each_ref().map(|layer| Adam::new(layer.len()));
        for step in 0..steps {
            // A large prime strides through the patches, whatever their order.
            let batch: Vec<_> = (0..BATCH).map(|place| (step * BATCH + place) * 104_729 % patches.ncols()).collect();
            let (_, slopes) = model.loss(&patches.select_columns(&batch), &normal(latents, BATCH, 1.0), true);
            for ((layer, slope), optimiser) in model.layers.iter_mut().zip(slopes).zip(&mut optimisers) {
                optimiser.step(layer.as_mut_slice(), slope.as_slice(), 0.004 * (1.0 - step as f32 / steps as f32));
            }
        }
        model
    }

    /// Each patch's negative lower bound, less its constant, at the draw for `noise`; and if asked, the sum's slopes.
    pub fn loss(&self, patches: &Patches, noise: &DMatrix<f32>, with_slopes: bool) -> (Vec<f32>, Vec<DMatrix<f32>>) {
        let (pixels, latents, relu) =
            (patches.nrows(), self.latents, |values: DMatrix<f32>| with_ones(values.map(|x| x.max(0.0))));
        let input = with_ones(patches.clone());
        let encoded = relu(&self.layers[0] * &input);
        let code = &self.layers[1] * &encoded;
        let (mean, log_deviation) = (code.rows(0, latents), code.rows(latents, latents));
        let deviation = log_deviation.map(f32::exp);
        let drawn = with_ones(mean + deviation.component_mul(noise));
        let decoded = relu(&self.layers[2] * &drawn);
        let output = &self.layers[3] * &decoded;
        let (error, variance) =
            (output.rows(0, pixels) - patches, output.row(pixels).map(|log| log.exp() + LEAST_VARIANCE));
        let loss = |index: usize| {
            let spread = mean.column(index).norm_squared() + deviation.column(index).norm_squared() - latents as f32;
            let misfit = error.column(index).norm_squared() / variance[index] + pixels as f32 * variance[index].ln();
            0.5 * (misfit + spread) - log_deviation.column(index).sum()
        };
        let losses = (0..patches.ncols()).map(loss).collect();
        if !with_slopes {
            return (losses, Vec::new());
        }

        let at_output = DMatrix::from_fn(pixels + 1, patches.ncols(), |row, index| match row < pixels {
            true => error[(row, index)] / variance[index],
            false => {
                0.5 * (pixels as f32 - error.column(index).norm_squared() / variance[index])
                    * (1.0 - LEAST_VARIANCE / variance[index])
            }
        });
        let back = |layer: usize, slope: &DMatrix<f32>| {
            self.layers[layer].transpose().remove_row(self.layers[layer].ncols() - 1) * slope
        };
        let gated = |slope: DMatrix<f32>, output: &DMatrix<f32>| {
            slope.map_with_location(|i, j, slope| if output[(i, j)] > 0.0 { slope } else { 0.0 })
        };
        let at_decoded = gated(back(3, &at_output), &decoded);
        let at_drawn = back(2, &at_decoded);
        let at_code = DMatrix::from_fn(2 * latents, patches.ncols(), |row, index| match (row % latents, index) {
            at if row < latents => at_drawn[at] + mean[at],
            at => (at_drawn[at] * noise[at] + deviation[at]) * deviation[at] - 1.0,
        });
        let at_encoded = gated(back(1, &at_code), &encoded);
        let pairs = [(at_encoded, input), (at_code, encoded), (at_decoded, drawn), (at_output, decoded)];
        (losses, pairs.into_iter().map(|(slope, input)| slope * input.transpose()).collect())
    }
}

impl Novelty for Autoencoder {
    fn score(&self, patches: &Patches) -> Vec<f32> {
        self.loss(patches, &DMatrix::zeros(self.latents, patches.ncols()), false).0
    }
}
