//! Segments every frame of raw 720p YUYV on standard input, for `instructions.sh` to count.

use std::io::Read;

use roadseg::frame::{Frame, PixelFormat, Size, Stamp};
use roadseg::{Estimate, ModelSettings, RoadModel};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (size, mut bytes) = (Size::new(1280, 720)?, Vec::new());
    std::io::stdin().read_to_end(&mut bytes)?;
    let (mut model, mut estimate) = (RoadModel::new(&ModelSettings::default())?, Estimate::default());
    for (bytes, number) in bytes.chunks_exact(2 * size.width() * size.height()).zip(0..) {
        let frame = Frame::packed(PixelFormat::Yuyv, size, bytes, Stamp::from_seconds(f64::from(number) / 30.0))?;
        model.segment(&frame, std::hint::black_box(&mut estimate))?;
    }
    Ok(())
}
