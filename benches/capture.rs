//! The capture thread's own work on one 720p camera buffer, beside one copy of a YUYV frame.
//!
//! `cargo bench --bench capture -- [SOURCE]`

use std::hint::black_box;
use std::time::Instant;

use image::codecs::jpeg::JpegEncoder;
use roadseg::cli::hold_frames;
use roadseg::frame::{FrameBuffer, PixelFormat, Size};
use roadseg::pipeline::Durations;
use roadseg::source::{BufferLayout, BufferUnpacker, Reading, SourceFormat};

const SIZE: Size = Size::fixed(1280, 720);
/// As many as a driver's queue holds.
const BUFFERS: usize = 4;

fn median_us(buffers: &[Vec<u8>], mut step: impl FnMut(&[u8])) -> f64 {
    let mut times = Durations::default();
    for buffer in buffers.iter().cycle().take(400) {
        let started = Instant::now();
        step(buffer);
        times.record(started.elapsed());
    }
    times.percentiles().p50
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let source = std::env::args().skip(1).find(|argument| !argument.starts_with("--")).unwrap_or("demo".into());
    let hold = |format| -> roadseg::Result<Vec<Vec<u8>>> {
        let pictures = hold_frames(source.as_ref(), &Default::default(), Some(SIZE), Some(format), BUFFERS)?;
        Ok(pictures.iter().map(|picture| picture.bytes().to_vec()).collect())
    };
    let (yuyv, mut jpegs) = (hold(PixelFormat::Yuyv)?, vec![Vec::new(); BUFFERS]);
    for (rgb, jpeg) in hold(PixelFormat::Rgb)?.iter().zip(&mut jpegs) {
        JpegEncoder::new_with_quality(jpeg, 85).encode(rgb, 1280, 720, image::ExtendedColorType::Rgb8)?;
    }

    let mut copy = yuyv[0].clone();
    let copy_us = median_us(&yuyv, |buffer| black_box(&mut copy).copy_from_slice(buffer));
    println!("| 1280x720 | kB | median µs | copies of the frame |\n|---|--:|--:|--:|");
    println!("| one copy | {} | {copy_us:.0} | 1.0 |", copy.len() / 1000);
    for (format, buffers) in [(SourceFormat::Raw(PixelFormat::Yuyv), &yuyv), (SourceFormat::Mjpeg, &jpegs)] {
        let (mut unpacker, mut picture, layout) =
            (BufferUnpacker::default(), FrameBuffer::default(), BufferLayout::packed(format, SIZE));
        let time_us = median_us(buffers, |buffer| {
            assert_eq!(unpacker.unpack(buffer, layout, Instant::now(), &mut picture), Reading::Frame)
        });
        println!("| {format} | {} | {time_us:.0} | {:.1} |", buffers[0].len() / 1000, time_us / copy_us);
    }
    Ok(())
}
