//! Shows a photo from above, to check a mount: on a straight road the lines must be straight and parallel.
//!
//! `cargo run --release --example top_down -- vehicle.toml photo.jpg above.png`

use image::{Rgb, RgbImage, imageops::interpolate_bilinear};
use nalgebra::Point2;
use roadseg::{frame::Size, settings::Settings};

const PIXELS_PER_M: u32 = 25;
const WIDTH_M: u32 = 16;
const LENGTH_M: u32 = 35;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, settings, photo, out] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: top_down SETTINGS PHOTO OUT".into());
    };
    let (rig, photo) = (Settings::load(settings.as_ref())?.mounted_model()?.rig, image::open(photo)?.into_rgb8());
    let view =
        rig.ok_or("the settings have no mount")?.view(Size::new(photo.width() as usize, photo.height() as usize)?)?;
    let metres = |pixels: u32| f64::from(pixels) / f64::from(PIXELS_PER_M);
    let above = RgbImage::from_fn(WIDTH_M * PIXELS_PER_M, LENGTH_M * PIXELS_PER_M, |x, y| {
        let ground = Point2::new(f64::from(LENGTH_M) - metres(y), f64::from(WIDTH_M / 2) - metres(x));
        let seen =
            view.pixel_of(&ground).and_then(|pixel| interpolate_bilinear(&photo, pixel.x as f32, pixel.y as f32));
        // A dot at each whole metre.
        if x % PIXELS_PER_M == 0 && y % PIXELS_PER_M < 2 { Rgb([0, 255, 255]) } else { seen.unwrap_or(Rgb([0; 3])) }
    });
    Ok(above.save(out)?)
}
