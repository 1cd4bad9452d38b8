//! A day at 30 Hz through the whole node, in small frames: its memory, accuracy, pitch and map at the start and at the end.
//!
//! `cargo bench --bench day -- [FRAMES]`

use nalgebra::Vector3;
use roadseg::frame::{GreyImage, Size};
use roadseg::geometry::Cell;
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
    /// The means of the pitch, the clear range and the map's drivable area.
    means: Vector3<f64>,
}

impl Sink for Examiner {
    fn write(&mut self, Publication { origin, estimate, .. }: &Publication) -> Result<()> {
        let weights = estimate.palette.road().iter().chain(estimate.palette.not_road()).map(|swatch| swatch.weight);
        let ranges = estimate.ground.iter().map(|ground| ground.clearance.speed_limit_mps as f32);
        assert!(weights.chain(ranges).chain([estimate.road_fraction]).all(f32::is_finite), "frame {}", origin.number);
        let (done, step) = (origin.number + 1, origin.number % (2 * DRIVE));
        if [WARM, self.frames].iter().any(|end| (end - 2 * DRIVE..*end).contains(&origin.number)) {
            self.tally.add(&estimate.mask, &self.labels[step.min(2 * DRIVE - 1 - step) as usize]);
            let ground = estimate.ground.as_ref().expect("there is a mount");
            let drivable = ground.cells.iter().filter(|&&cell| cell == Cell::Drivable).count();
            let pitch_deg = ground.motion.pitch_deg.expect("it was given");
            let figures = Vector3::new(pitch_deg, ground.clearance.range_m, drivable as f64 * ground.cell_m.powi(2));
            self.means += figures / (2 * DRIVE) as f64;
        }
        if done == WARM || done == self.frames {
            let status = std::fs::read_to_string("/proc/self/status").expect("this is Linux");
            let [all, own] = ["VmRSS:", "RssAnon:"]
                .map(|key| status.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default().trim());
            let iou = std::mem::take(&mut self.tally).figures().iou.unwrap_or(0.0);
            let [pitch_deg, range_m, area_m2] = std::mem::take(&mut self.means).into();
            println!("| {done} | {all} | {own} | {iou:.4} | {pitch_deg:.2}° | {range_m:.1} m | {area_m2:.0} m² |");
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
    let examiner = Examiner { labels, frames, tally: Tally::default(), means: Vector3::zeros() };
    let sinks: Vec<Box<dyn Sink>> = vec![Box::new(examiner), Box::new(Report::new("nowhere", std::io::sink()))];
    let options = NodeOptions { frame_limit: Some(frames), ..NodeOptions::default() };
    println!("| Frames | Resident memory | Less mapped files | IoU | Pitch | Clear range | Drivable on the map |");
    println!("|--:|--:|--:|--:|--:|--:|--:|");
    Node::start(Looped::new(pictures, 30.0), RoadModel::new(&settings.mounted_model()?)?, sinks, options)?
        .wait(|_| {})
        .map(drop)
}
