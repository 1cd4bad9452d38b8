//! A day at 30 Hz through the whole node, in small frames: its memory and accuracy at the start and at the end.
//!
//! `cargo bench --bench day -- [FRAMES]`

use roadseg::frame::{GreyImage, Size};
use roadseg::pipeline::{Node, NodeOptions};
use roadseg::settings::Settings;
use roadseg::sink::{Publication, Report, Sink};
use roadseg::source::{Capture, Demo, Looped, Source};
use roadseg::train::Tally;
use roadseg::{Result, RoadModel};

const DRIVE: u64 = 600;
const WARM: u64 = 10_000;

/// Scores the two lengths of the drive that end at `WARM`, and at the last frame.
struct Examiner {
    labels: Vec<GreyImage>,
    frames: u64,
    tally: Tally,
}

impl Sink for Examiner {
    fn write(&mut self, Publication { origin, estimate, .. }: &Publication) -> Result<()> {
        let weights = estimate.palette.road().iter().chain(estimate.palette.not_road()).map(|swatch| swatch.weight);
        let ranges = estimate.ground.iter().map(|ground| ground.clearance.speed_limit_mps as f32);
        assert!(weights.chain(ranges).chain([estimate.road_fraction]).all(f32::is_finite), "frame {}", origin.number);
        let (done, step) = (origin.number + 1, origin.number % (2 * DRIVE));
        if [WARM, self.frames].iter().any(|end| (end - 2 * DRIVE..*end).contains(&origin.number)) {
            self.tally.add(&estimate.mask, &self.labels[step.min(2 * DRIVE - 1 - step) as usize]);
        }
        if done == WARM || done == self.frames {
            let status = std::fs::read_to_string("/proc/self/status").expect("this is Linux");
            let [all, own] = ["VmRSS:", "RssAnon:"]
                .map(|key| status.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default().trim());
            println!(
                "| {done} | {all} | {own} | {:.4} |",
                std::mem::take(&mut self.tally).figures().iou.unwrap_or(0.0)
            );
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let frames = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(2_600_000).max(2 * WARM);
    let (mut demo, mut capture) = (Demo::new(Size::fixed(128, 72), 30.0), Capture::default());
    let drawn = (0..DRIVE).map(|_| demo.read(&mut capture).map(|_| (capture.picture.clone(), demo.labels().clone())));
    let (pictures, labels) = drawn.collect::<Result<(Vec<_>, Vec<_>)>>()?;
    let settings = Settings::parse("calibration.field_of_view_deg = 70\nmount = { height_m = 1.5, pitch_deg = 5 }")?;
    let examiner = Examiner { labels, frames, tally: Tally::default() };
    let sinks: Vec<Box<dyn Sink>> = vec![Box::new(examiner), Box::new(Report::new("nowhere", std::io::sink()))];
    let options = NodeOptions { frame_limit: Some(frames), ..NodeOptions::default() };
    println!("| Frames | Resident memory | Less mapped files | IoU of the last {} |\n|--:|--:|--:|--:|", 2 * DRIVE);
    Node::start(Looped::new(pictures, 30.0), RoadModel::new(&settings.mounted_model()?)?, sinks, options)?
        .wait(|_| {})
        .map(drop)
}
