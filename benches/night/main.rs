//! Does denoising help at night? Labelled frames are darkened with a sensor's noise, and denoised on the working grid.
//!
//! `cargo bench --bench night -- FOLDER`

mod epll;
#[path = "../support/sets.rs"]
mod sets;

use std::time::Instant;

use image::RgbImage;
use nalgebra::DMatrix;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rand_distr::StandardNormal;
use roadseg::frame::{Frame, GreyImage, PixelFormat, Size, Stamp};
use roadseg::pipeline::Durations;
use roadseg::train::Tally;
use roadseg::train::workbench::reduce_to_planes;
use roadseg::{Estimate, ModelSettings, RoadModel};

struct Light {
    name: &'static str,
    /// What white gives a pixel.
    electrons: f32,
    /// How bright the camera's gain then makes white, of 255.
    white: f32,
}

const LIGHTS: [Light; 3] = [
    Light { name: "Dusk", electrons: 400.0, white: 140.0 },
    Light { name: "Night", electrons: 60.0, white: 90.0 },
    Light { name: "Deep night", electrons: 15.0, white: 60.0 },
];
const READ_NOISE_ELECTRONS: f32 = 2.0;
const GAMMA: f32 = 2.2;
const FINE: Size = Size::fixed(256, 160);

/// Luma at 256×160 and chroma at 128×80, as the model reduces a frame. Each column is a row of the picture.
type Planes = [DMatrix<f32>; 3];

/// Shot and read noise are added in linear light, to each colour of each pixel.
fn darken(picture: &RgbImage, electrons: f32, white: f32, mut noise: impl FnMut() -> f32) -> RgbImage {
    let mut dark = picture.clone();
    for level in dark.iter_mut() {
        let caught = electrons * (f32::from(*level) / 255.0).powf(GAMMA);
        let read = caught + (caught + READ_NOISE_ELECTRONS.powi(2)).sqrt() * noise();
        *level = (white * (read.max(0.0) / electrons).powf(GAMMA.recip()) + 0.5) as u8;
    }
    dark
}

fn blur(plane: &DMatrix<f32>) -> DMatrix<f32> {
    let along = |plane: &DMatrix<f32>| {
        let last = plane.ncols() - 1;
        let mut blurred = plane * 0.5;
        for (index, mut column) in blurred.column_iter_mut().enumerate() {
            [index.saturating_sub(1), last.min(index + 1)]
                .iter()
                .for_each(|&other| column.axpy(0.25, &plane.column(other), 1.0));
        }
        blurred.transpose()
    };
    along(&along(plane))
}

#[derive(Default)]
struct Row {
    /// One for each set.
    tallies: Vec<Tally>,
    squared_error: f32,
    blind: usize,
    time: Durations,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (fit, check) = (sets::read("fit", 40)?, sets::read("check", usize::MAX)?);
    let settings = ModelSettings::default();
    let mut model = RoadModel::new(&settings)?;
    let (mut estimate, mut mask) = (Estimate::default(), GreyImage::default());
    let (random, frames) = (&mut Xoshiro256PlusPlus::seed_from_u64(1), check.iter().flatten().count());
    println!("| Light | Denoising | PSNR, dB | Mean IoU | Worst leak | Blind | Frame time |");
    println!("|---|---|--:|--:|--:|--:|--:|");
    for Light { name: light, electrons, white } in LIGHTS {
        let dim = |frame: &sets::Labelled| {
            DMatrix::from_iterator(
                256,
                160,
                sets::fine_grey(&frame.picture).iter().map(|&level| f32::from(level) * white / 255.0),
            )
        };
        let prior = epll::Prior::fit(&fit.iter().flatten().map(dim).collect::<Vec<_>>());
        let names = ["None", "Blur, 3×3", "EPLL, one sparse pass", "EPLL"];
        let (mut rows, mut model_time) = (names.map(|_| Row::default()), Durations::default());
        for set in &check {
            rows.iter_mut().for_each(|row| row.tallies.push(Tally::default()));
            for sets::Labelled { picture, labels } in set {
                let reduce = |picture: RgbImage| {
                    Frame::packed(PixelFormat::Rgb, labels.size(), &picture, Stamp(0))
                        .map(|frame| reduce_to_planes(&frame))
                };
                let clean = reduce(darken(picture, electrons, white, || 0.0))?;
                let noisy: Planes = reduce(darken(picture, electrons, white, || random.sample(StandardNormal)))?;
                // EPLL is told the true noise, which favours it.
                let noise = [0, 1, 2].map(|plane| (&noisy[plane] - &clean[plane]).variance().sqrt().max(0.1));
                let denoisers =
                    [(4, 1), (2, 4)].map(|(stride, passes)| noise.map(|noise| prior.denoiser(noise, stride, passes)));
                for (method, row) in rows.iter_mut().enumerate() {
                    let started = Instant::now();
                    let planes = [0, 1, 2].map(|plane| match method {
                        0 => noisy[plane].clone(),
                        1 => blur(&noisy[plane]),
                        _ => denoisers[method - 2][plane].denoise(&noisy[plane]),
                    });
                    row.time.record(if method == 0 { Default::default() } else { started.elapsed() });
                    row.squared_error += (&planes[0] - &clean[0]).norm_squared() / (FINE.area() * frames) as f32;

                    let bytes: Vec<_> = planes.iter().flatten().map(|level| (level + 0.5) as u8).collect();
                    let mut frame = Frame::packed(PixelFormat::Yuv420, FINE, &bytes, Stamp(0))?;
                    frame.colour.full_range = true;
                    let started = Instant::now();
                    model.reset();
                    model.segment(&frame, &mut estimate)?;
                    model_time.record(started.elapsed());
                    estimate.probability_at(labels.size(), &mut mask);
                    let least = 255.0 * settings.threshold_probability;
                    mask.reshape(labels.size())
                        .iter_mut()
                        .for_each(|level| *level = if f32::from(*level) > least { 255 } else { 0 });
                    row.tallies.last_mut().ok_or("no set")?.add(&mask, labels);
                    row.blind += usize::from(estimate.blindness.is_some());
                }
            }
        }
        for (name, Row { tallies, squared_error, blind, time }) in names.iter().zip(rows) {
            let iou = tallies.iter().filter_map(|tally| tally.figures().iou).sum::<f64>() / tallies.len() as f64;
            let leak = tallies.iter().filter_map(|tally| tally.figures().leak).fold(0.0, f64::max);
            let psnr = 10.0 * (255.0 * 255.0 / squared_error).log10();
            let times = 1.0 + time.percentiles().p50 / model_time.percentiles().p50;
            println!(
                "| {light} | {name} | {psnr:.1} | {iou:.3} | {leak:.3} | {}% | {times:.1} |",
                100 * blind / frames
            );
        }
    }
    Ok(())
}
