//! Each model beside one copy of the frame and the plain OpenCV baseline, in one run on one thread.
//!
//! `cargo bench --bench side_by_side -- [SOURCE [WxH]]`

#[path = "support/baseline.rs"]
mod baseline;

use std::hint::black_box;
use std::time::Instant;

use roadseg::cli::hold_frames;
use roadseg::frame::{FrameBuffer, PixelFormat, Size};
use roadseg::pipeline::Durations;
use roadseg::road::{ModelKind, instruction_sets};
use roadseg::settings::Settings;
use roadseg::{Estimate, ModelSettings, RoadModel};

const FRAMES: usize = 60;
/// The contenders take turns, so that a busy moment of the machine falls on all of them.
const ROUNDS: usize = 10;

type Step<'a> = Box<dyn FnMut(usize) + 'a>;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1).filter(|argument| !argument.starts_with("--"));
    let source = arguments.next().unwrap_or("demo".into());
    let size: Size = arguments.next().as_deref().unwrap_or("1280x720").parse()?;
    let hold = |format| hold_frames(source.as_ref(), &Default::default(), Some(size), Some(format), FRAMES);
    let formats = [PixelFormat::Yuyv, PixelFormat::Yuv420, PixelFormat::Nv12, PixelFormat::Rgb];
    let footage = formats.into_iter().map(hold).collect::<Result<Vec<_>, _>>()?;
    let yuyv = &footage[0];

    opencv::core::set_num_threads(1)?;
    let (mut opencv, mut copy) = (baseline::Baseline::default(), yuyv[0].bytes().to_vec());
    let stored = yuyv[0].frame().stored_size();
    let (width, height) = (stored.width() as i32, stored.height() as i32);
    let mut steps: Vec<(String, Step)> = vec![
        ("OpenCV baseline, yuyv".into(), Box::new(|i| opencv.segment(yuyv[i].bytes(), width, height).expect("OpenCV"))),
        ("one copy of the frame, yuyv".into(), Box::new(|i| black_box(&mut copy).copy_from_slice(yuyv[i].bytes()))),
    ];
    for (model, kind, context) in [
        ("full", ModelKind::Full, true),
        ("full without the network", ModelKind::Full, false),
        ("stanley", ModelKind::Stanley, true),
    ] {
        // Every format on the best instruction set, and YUYV on the others.
        for (rank, (set, level)) in instruction_sets().into_iter().enumerate().take(if context { 3 } else { 1 }) {
            for pictures in &footage[..if rank == 0 && context { footage.len() } else { 1 }] {
                let settings = ModelSettings { kind, context, ..Default::default() };
                let name = format!("{model}, {}, {set}", pictures[0].frame().format());
                steps.push((name, segmenting(RoadModel::new(&settings)?.with_instruction_set(level), pictures)));
            }
        }
    }

    let mounted = Settings::parse("calibration.field_of_view_deg = 60\nmount = { height_m = 1.3, pitch_deg = 0 }")?;
    steps.push((
        "full with motion, map and path, yuyv".into(),
        segmenting(RoadModel::new(&mounted.mounted_model()?)?, yuyv),
    ));

    let mut times = vec![Durations::default(); steps.len()];
    let frames = footage.iter().map(Vec::len).min().unwrap_or(0);
    for _ in 0..ROUNDS {
        for ((_, step), times) in steps.iter_mut().zip(&mut times) {
            for index in 0..frames {
                let started = Instant::now();
                step(index);
                times.record(started.elapsed());
            }
        }
    }
    let [baseline_us, copy_us] = [0, 1].map(|row| times[row].percentiles().p50);
    println!("{source} at {size}, frame in hand to full-size mask\n");
    println!("| | median µs | times faster than OpenCV | copies of the frame |\n|---|--:|--:|--:|");
    for ((name, _), times) in steps.iter().zip(&times) {
        let median = times.percentiles().p50;
        println!("| {name} | {median:.0} | {:.1} | {:.1} |", baseline_us / median, median / copy_us);
    }
    Ok(())
}

fn segmenting(mut model: RoadModel, pictures: &[FrameBuffer]) -> Step<'_> {
    let mut estimate = Estimate::default();
    Box::new(move |index| model.segment(&pictures[index].frame(), black_box(&mut estimate)).expect("the rig fits"))
}
