//! Is this patch road? Four classical novelty scores against the guard's own, on real patches.
//!
//! `cargo bench --bench novelty -- FOLDER`

mod models;
#[path = "../support/sets.rs"]
mod sets;

use std::hint::black_box;
use std::time::Instant;

use image::imageops::{self, FilterType};
use models::{Autoencoder, Factors, Kernel, Novelty, Patches, Principal};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use roadseg::frame::{Frame, GreyImage, PixelFormat, Size, Stamp};
use roadseg::{Estimate, ModelSettings, RoadModel};

/// A patch is this many pixels square at 256×160, which is four cells of the grid.
const SIDE: u32 = 8;
/// The patches that cover the training patch, which is what the guard would score in each frame.
const PER_FRAME: usize = 21;
const FALSE_ALARMS: f32 = 0.01;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Road,
    Body,
    /// Not road, and green. No set labels it.
    Vegetation,
}

struct Patch {
    kind: Kind,
    /// Log brightness, less that of the frame's training patch.
    pixels: Vec<f32>,
    /// The model's mean probability that it is not road, by which the guard passes a cell.
    guard: f32,
}

/// The patches of one kind throughout, in the lower half, where a training patch can be; and the model's time.
fn cut(frames: &[Vec<sets::Labelled>]) -> roadseg::Result<(Vec<Patch>, f64)> {
    let (mut model, mut estimate) = (RoadModel::new(&ModelSettings::default())?, Estimate::default());
    let (mut patches, mut times_us, mut probability) = (Vec::new(), Vec::new(), GreyImage::default());
    for sets::Labelled { picture, labels } in frames.iter().flatten() {
        let (size, started) = (labels.size(), Instant::now());
        model.reset();
        model.segment(&Frame::packed(PixelFormat::Rgb, size, picture, Stamp(0))?, &mut estimate)?;
        times_us.push(started.elapsed().as_secs_f64() * 1e6);
        estimate.probability_at(Size::fixed(256, 160), &mut probability);
        let (grey, colours) =
            (sets::fine_grey(picture), imageops::resize(picture, 256 / SIDE, 160 / SIDE, FilterType::Triangle));
        let log = |(x, y)| (f32::from(grey[(x, y)][0]) + 6.0).ln();
        let ahead = (116..140).flat_map(|y| (102..154).map(move |x| (x, y))).map(log).sum::<f32>() / (24.0 * 52.0);
        for (column, row, colour) in colours.enumerate_pixels().filter(|(_, row, _)| SIDE * row >= 80) {
            let places = || (0..SIDE * SIDE).map(|place| (SIDE * column + place % SIDE, SIDE * row + place / SIDE));
            let is_all = |label| {
                places()
                    .all(|(x, y)| labels.at(x as usize * size.width() / 256, y as usize * size.height() / 160) == label)
            };
            let [red, green, blue] = colour.0.map(f32::from);
            let kind = match () {
                () if is_all(255) => Kind::Road,
                () if is_all(64) => Kind::Body,
                () if is_all(0) && green > 1.05 * red && green > 1.15 * blue => Kind::Vegetation,
                () => continue,
            };
            let road = places().map(|(x, y)| f32::from(probability.at(x as usize, y as usize))).sum::<f32>();
            patches.push(Patch {
                kind,
                pixels: places().map(|place| log(place) - ahead).collect(),
                guard: 1.0 - road / (64.0 * 255.0),
            });
        }
    }
    times_us.sort_by(f64::total_cmp);
    Ok((patches, times_us[times_us.len() / 2]))
}

fn columns<'a>(patches: impl Iterator<Item = &'a Patch>) -> Patches {
    let values: Vec<_> = patches.flat_map(|patch| patch.pixels.iter().copied()).collect();
    Patches::from_column_slice(64, values.len() / 64, &values)
}

/// For each patch, the share of road patches that score lower, with ties halved.
fn ranks(scores: &[f32], patches: &[Patch]) -> Vec<f32> {
    let mut road: Vec<_> =
        scores.iter().zip(patches).filter(|(_, patch)| patch.kind == Kind::Road).map(|(score, _)| *score).collect();
    road.sort_by(f32::total_cmp);
    let rank = |score: &f32| {
        (road.partition_point(|x| x < score) + road.partition_point(|x| x <= score)) as f32 / (2 * road.len()) as f32
    };
    scores.iter().map(rank).collect()
}

/// The area under the ROC curve, and the share missed at the allowed false alarms.
fn figures(ranks: &[f32], patches: &[Patch], is_counted: impl Fn(Kind) -> bool) -> (f32, f32) {
    let counted: Vec<_> =
        ranks.iter().zip(patches).filter(|(_, patch)| is_counted(patch.kind)).map(|(rank, _)| *rank).collect();
    let missed = counted.iter().filter(|&&rank| rank <= 1.0 - FALSE_ALARMS).count();
    (counted.iter().sum::<f32>() / counted.len() as f32, 100.0 * missed as f32 / counted.len() as f32)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (fit, _) = cut(&sets::read("fit", 150)?)?;
    let (check, frame_us) = cut(&sets::read("check", usize::MAX)?)?;
    let road = columns(fit.iter().filter(|patch| patch.kind == Kind::Road));
    let landmarks = road.select_columns(&(0..400).map(|place| place * road.ncols() / 400).collect::<Vec<_>>());
    let principal = Principal::fit(&road, 0.95);
    let factors = Factors::fit(&road, 8, 200);
    let candidates: [(String, Box<dyn Novelty>); 4] = [
        (format!("Eigen-patches, {} for 95% of the variance", principal.axes.ncols()), Box::new(principal)),
        (format!("Factor analysis, 8 factors and a noise of {:.2}", factors.noise.mean().sqrt()), Box::new(factors)),
        ("Kernel PCA, 400 landmarks".into(), Box::new(Kernel::fit(landmarks, 2.0, 0.95))),
        (
            "Autoencoder, 8 latents".into(),
            Box::new(Autoencoder::fit(&road, 8, 20_000, &mut Xoshiro256PlusPlus::seed_from_u64(1))),
        ),
    ];

    let count = |kind| check.iter().filter(|patch| patch.kind == kind).count();
    let [roads, bodies, plants] = [Kind::Road, Kind::Body, Kind::Vegetation].map(count);
    println!(
        "{roads} road, {bodies} person or vehicle and {plants} vegetation patches; a frame takes {frame_us:.0} µs\n"
    );
    println!(
        "| Score | ROC area | Missed, % | People and vehicles | Vegetation | Missed with the guard's too | µs a frame |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let guard = ranks(&check.iter().map(|patch| patch.guard).collect::<Vec<_>>(), &check);
    let row = |name: &str, own: &[f32], time_us: f64| {
        let either = ranks(&own.iter().zip(&guard).map(|(a, b)| a.max(*b)).collect::<Vec<_>>(), &check);
        let [(area, missed), (_, together)] =
            [own, &either].map(|ranks| figures(ranks, &check, |kind| kind != Kind::Road));
        let [bodies, plants] = [Kind::Body, Kind::Vegetation].map(|only| figures(own, &check, |kind| kind == only).1);
        println!("| {name} | {area:.3} | {missed:.1} | {bodies:.1} | {plants:.1} | {together:.1} | {time_us:.0} |");
    };
    row("The guard's own", &guard, 0.0);
    for (name, model) in &candidates {
        let (one_frame, started) = (columns(check.iter().take(PER_FRAME)), Instant::now());
        (0..1000).for_each(|_| drop(black_box(model.score(black_box(&one_frame)))));
        let time_us = started.elapsed().as_secs_f64() * 1e3;
        row(name, &ranks(&model.score(&columns(check.iter())), &check), time_us);
    }
    Ok(())
}
