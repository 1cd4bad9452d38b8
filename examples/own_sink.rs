//! Runs the node with a sink of one's own, which steers for the middle of the road.

use roadseg::pipeline::{Node, NodeOptions};
use roadseg::sink::{Publication, Sink};
use roadseg::source::{Demo, Paced};
use roadseg::{ModelSettings, Result, RoadModel, State};

struct Steering;

impl Sink for Steering {
    fn write(&mut self, publication: &Publication) -> Result<()> {
        let mask = &publication.estimate.mask;
        let (width, row) = (mask.size().width(), mask.size().height() * 6 / 10);
        let road: Vec<usize> = (0..width).filter(|&x| mask.at(x, row) == 255).collect();
        match road.get(road.len() / 2) {
            Some(&middle) if publication.status.state == State::Tracking => {
                println!("steer {:+.2}", 2.0 * middle as f32 / width as f32 - 1.0)
            }
            _ => println!("stop"),
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let (source, model) = (Paced::new(Demo::new(Demo::USUAL_SIZE, 30.0)), RoadModel::new(&ModelSettings::default())?);
    let options = NodeOptions { frame_limit: Some(60), ..Default::default() };
    let summary = Node::start(source, model, vec![Box::new(Steering)], options)?.wait(|_| {})?;
    println!("{} masks, {} frames dropped", summary.frames, summary.dropped);
    Ok(())
}
