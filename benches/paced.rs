//! The whole way from capture to publication on a fixed schedule, beside the OpenCV baseline's arithmetic alone.
//!
//! `cargo bench --bench paced -- [SOURCE]`

#[path = "support/baseline.rs"]
mod baseline;

use std::sync::{Arc, Mutex};
use std::time::Instant;

use roadseg::cli::hold_frames;
use roadseg::pipeline::{Durations, Node, NodeOptions};
use roadseg::sink::{Publication, Sink};
use roadseg::source::{Looped, Paced};
use roadseg::{ModelSettings, RoadModel};

/// The two take turns, so that a busy moment of the machine falls on both.
const ROUNDS: usize = 10;
const SECONDS: f64 = 2.0;
/// The first frames of each round pay for fresh memory, as only those of a run's first moment do.
const UNCOUNTED: u64 = 10;

struct Stopwatch(Arc<Mutex<Durations>>);

impl Sink for Stopwatch {
    fn write(&mut self, publication: &Publication) -> roadseg::Result<()> {
        if publication.origin.number >= UNCOUNTED {
            self.0.lock().expect("nothing panics").record(publication.status.latency);
        }
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let source = std::env::args().skip(1).find(|argument| !argument.starts_with("--")).unwrap_or("demo".into());
    let (size, format) = ("1280x720".parse()?, roadseg::frame::PixelFormat::Yuyv);
    let pictures = hold_frames(source.as_ref(), &Default::default(), Some(size), Some(format), 30)?;
    opencv::core::set_num_threads(1)?;
    println!(
        "| Rate | Baseline, µs | p50, µs | Baselines | p99, µs | Baselines | Dropped |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    for fps in [30.0, 120.0] {
        let (mut opencv, mut floor, latency, mut dropped) =
            (baseline::Baseline::default(), Durations::default(), Arc::default(), 0);
        for _ in 0..ROUNDS {
            for picture in pictures.iter().cycle().take(90) {
                let started = Instant::now();
                opencv.segment(picture.bytes(), 1280, 720)?;
                floor.record(started.elapsed());
            }
            let options =
                NodeOptions { frame_limit: Some(UNCOUNTED + (SECONDS * fps) as u64), ..NodeOptions::default() };
            let (frames, model) =
                (Paced::new(Looped::new(pictures.clone(), fps)), RoadModel::new(&ModelSettings::default())?);
            dropped += Node::start(frames, model, vec![Box::new(Stopwatch(Arc::clone(&latency)))], options)?
                .wait(|_| {})?
                .dropped;
        }
        let (floor, latency) = (floor.percentiles().p50, latency.lock().expect("nothing panics").percentiles());
        let [p50, p99] = [latency.p50, latency.p99].map(|time| format!("{time:.0} | {:.2}", time / floor));
        println!("| {fps} Hz | {floor:.0} | {p50} | {p99} | {dropped} |");
    }
    Ok(())
}
