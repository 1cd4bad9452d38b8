//! Segments frames that the program already has. This needs no system library and starts no thread.

use roadseg::frame::{Frame, FrameBuffer, GreyImage, PixelFormat, Size, Stamp};
use roadseg::{Estimate, ModelSettings, RoadModel, scene::Scene};

fn main() -> roadseg::Result<()> {
    let (size, mut camera) = (Size::new(640, 360)?, FrameBuffer::default());
    let (mut model, mut estimate) = (RoadModel::new(&ModelSettings::default())?, Estimate::default());
    for index in 0..10 {
        // A rendered road stands in for your camera.
        Scene::demo().render(0.4 * index as f32, size, &mut camera, &mut GreyImage::default());
        let bytes: &[u8] = camera.bytes();

        let frame = Frame::packed(PixelFormat::Rgb, size, bytes, Stamp::from_seconds(f64::from(index) / 30.0))?;
        model.segment(&frame, &mut estimate)?;
        println!("{}: drivable just ahead: {}", estimate.state, estimate.mask.at(320, 300) == 255);
    }
    Ok(())
}
