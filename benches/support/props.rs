//! What the guard benchmark pastes over real drives: vehicles and vegetation from labelled frames, and dashcam fittings.

use image::imageops::{self, FilterType};
use image::{Rgb, RgbImage, Rgba, RgbaImage};
use opencv::core::{Mat, Point, Scalar, Vec3b};
use opencv::imgproc;
use opencv::prelude::*;
use roadseg::frame::{FrameBuffer, GreyImage};
use roadseg::label::{BODY, NOT_ROAD};
use roadseg::train::LabelledSet;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// Each frame of a set, opaque where it has `label`.
fn cut_frames(set: &LabelledSet, label: u8) -> Outcome<Vec<RgbaImage>> {
    let (mut picture, mut labels) = (FrameBuffer::default(), GreyImage::default());
    let cut = |index| {
        set.read(index, &mut picture, &mut labels)?;
        let pixels = picture.bytes().as_chunks::<3>().0.iter().zip(labels.pixels());
        let bytes = pixels.flat_map(|(rgb, &of)| [rgb[0], rgb[1], rgb[2], if of == label { 255 } else { 0 }]);
        Ok(RgbaImage::from_raw(labels.size().width() as u32, labels.size().height() as u32, bytes.collect())
            .ok_or("size")?)
    };
    (0..set.frames().len()).map(cut).collect()
}

/// The large, solid vehicles of a set, at most one from each frame.
pub fn vehicles(set: &LabelledSet) -> Outcome<Vec<RgbaImage>> {
    let mut found = Vec::new();
    for frame in cut_frames(set, BODY)? {
        let alpha: Vec<u8> = frame.pixels().map(|pixel| pixel[3]).collect();
        let (mut regions, mut stats, mut centres) = (Mat::default(), Mat::default(), Mat::default());
        let alpha = Mat::new_rows_cols_with_data(frame.height() as i32, frame.width() as i32, &alpha)?;
        imgproc::connected_components_with_stats_def(&alpha, &mut regions, &mut stats, &mut centres)?;
        let boxes = stats.data_typed::<i32>()?.as_chunks::<5>().0[1..].iter().map(|stats| stats.map(i32::unsigned_abs));
        let is_solid = |&[_, _, width, height, area]: &[u32; 5]| {
            width.min(height) >= 55 && 10 * area > 7 * width * height && width < 2 * height
        };
        found.extend(
            boxes
                .filter(is_solid)
                .take(1)
                .map(|[x, y, width, height, _]| imageops::crop_imm(&frame, x, y, width, height).to_image()),
        );
    }
    Ok(found)
}

/// What stands beside the trail in each frame of an off-road set, where it fills a block.
pub fn vegetation(set: &LabelledSet) -> Outcome<Vec<RgbaImage>> {
    let block = |frame: &RgbaImage| {
        imageops::crop_imm(frame, 0, frame.height() / 8, frame.width() / 4, frame.height() * 3 / 8).to_image()
    };
    let is_full = |block: &RgbaImage| {
        block.pixels().all(|pixel| pixel[3] == 255) && block.pixels().filter(|pixel| pixel[2] > 230).count() < 200
    };
    Ok(cut_frames(set, NOT_ROAD)?.iter().map(block).filter(is_full).collect())
}

/// The same thing in the grey of asphalt, with half its contrast.
pub fn greyed(prop: &RgbaImage) -> RgbaImage {
    let level = |pixel: &Rgba<u8>| pixel.0[..3].iter().map(|&channel| f32::from(channel)).sum::<f32>() / 3.0;
    let mean = prop.pixels().map(level).sum::<f32>() / prop.pixels().len() as f32;
    RgbaImage::from_fn(prop.width(), prop.height(), |x, y| {
        let grey = (95.0 + 0.5 * (level(&prop[(x, y)]) - mean)) as u8;
        Rgba([grey, grey, grey.saturating_add(4), prop[(x, y)][3]])
    })
}

/// A layer of the frame's size in which `prop` stands over the whole patch.
pub fn over_the_patch(prop: &RgbaImage, (width, height): (u32, u32)) -> RgbaImage {
    let scaled = imageops::resize(prop, width * 36 / 100, height * 52 / 100, FilterType::Triangle);
    let mut layer = RgbaImage::new(width, height);
    imageops::replace(&mut layer, &scaled, (width * 32 / 100).into(), (height * 45 / 100).into());
    layer
}

pub fn paste(frame: &mut RgbImage, layer: &RgbaImage) {
    frame
        .pixels_mut()
        .zip(layer.pixels())
        .filter(|(_, over)| over[3] > 127)
        .for_each(|(pixel, over)| *pixel = Rgb([over[0], over[1], over[2]]));
}

/// A bonnet over the lowest fifth that mirrors `gloss` of the scene.
pub fn bonnet(frame: &RgbImage, paint: [f32; 3], gloss: f32) -> RgbaImage {
    let (width, height) = (frame.width() as f32, frame.height() as f32);
    RgbaImage::from_fn(frame.width(), frame.height(), |x, y| {
        let depth = y as f32 - height * (0.78 + 0.07 * (2.0 * x as f32 / width - 1.0).powi(2));
        if depth < 0.0 {
            return Rgba([0; 4]);
        }
        let mirrored = frame[(x, (y as f32 - 0.2 * height - 3.0 * depth) as u32)];
        let [red, green, blue] = [0, 1, 2]
            .map(|c| (paint[c] * (1.0 - depth / height) * (1.0 - gloss) + f32::from(mirrored[c]) * gloss) as u8);
        Rgba([red, green, blue, 255])
    })
}

/// Black side bars, and a clock in white.
pub fn bars_and_clock((width, height): (u32, u32), seconds: usize) -> Outcome<RgbaImage> {
    let mut text =
        Mat::new_rows_cols_with_default(height as i32, width as i32, opencv::core::CV_8UC3, Scalar::all(0.0))?;
    let (origin, scale) = (Point::new(width as i32 / 6, height as i32 * 96 / 100), f64::from(width) / 1000.0);
    let clock = format!("2027/01/02 14:31:{seconds:02}");
    imgproc::put_text(
        &mut text,
        &clock,
        origin,
        imgproc::FONT_HERSHEY_SIMPLEX,
        scale,
        Scalar::all(255.0),
        1 + width as i32 / 600,
        imgproc::LINE_8,
        false,
    )?;
    let text = text.data_typed::<Vec3b>()?;
    Ok(RgbaImage::from_fn(width, height, |x, y| match x.min(width - 1 - x) < width / 8 {
        true => Rgba([0, 0, 0, 255]),
        false => Rgba([text[(y * width + x) as usize][0]; 4]),
    }))
}
