//! From one camera buffer to its mask: the capture thread's work and the model's, beside one copy of a YUYV frame.
//!
//! `cargo bench --bench capture -- [SOURCE]`

use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use roadseg::cli::hold_frames;
use roadseg::frame::{FrameBuffer, PixelFormat, Size};
use roadseg::pipeline::Durations;
use roadseg::source::{BufferLayout, BufferUnpacker, Reading, SourceFormat};
use roadseg::{Estimate, ModelSettings, RoadModel};

/// As many as a driver's queue holds.
const BUFFERS: usize = 4;
const TURNS: usize = 300;

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// In 4:2:2 with the standard tables, as webcams send it.
fn jpeg_of(yuyv: &[u8], size: Size) -> Fallible<Vec<u8>> {
    let raw = tempfile::NamedTempFile::new()?;
    std::fs::write(&raw, yuyv)?;
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args(format!("-v error -f rawvideo -pix_fmt yuyv422 -s {size} -i").split(' ')).arg(raw.path());
    Ok(ffmpeg.args("-pix_fmt yuvj422p -huffman default -q:v 3 -f mjpeg -".split(' ')).output()?.stdout)
}

struct Way<'a> {
    name: &'static str,
    buffers: &'a [Vec<u8>],
    layout: BufferLayout,
    unpacker: BufferUnpacker,
    model: RoadModel,
    to_frame: Durations,
    to_mask: Durations,
}

fn main() -> Fallible<()> {
    let source = std::env::args().skip(1).find(|argument| !argument.starts_with("--")).unwrap_or("demo".into());
    println!("| Buffer | kB | To a frame, µs | Copies of a YUYV frame | To the mask, µs |\n|---|--:|--:|--:|--:|");
    for size in [Size::fixed(1280, 720), Size::fixed(1920, 1080)] {
        let pictures = hold_frames(source.as_ref(), &Default::default(), Some(size), Some(PixelFormat::Yuyv), BUFFERS)?;
        let yuyv: Vec<_> = pictures.iter().map(|picture| picture.bytes().to_vec()).collect();
        let jpegs = yuyv.iter().map(|bytes| jpeg_of(bytes, size)).collect::<Fallible<Vec<_>>>()?;
        let mut ways = Vec::new();
        for (name, format, buffers, may_shrink) in [
            ("YUYV", SourceFormat::Raw(PixelFormat::Yuyv), &yuyv, false),
            ("MJPEG, whole", SourceFormat::Mjpeg, &jpegs, false),
            ("MJPEG, for the model alone", SourceFormat::Mjpeg, &jpegs, true),
        ] {
            let (mut unpacker, to_frame, to_mask) = <(BufferUnpacker, _, _)>::default();
            unpacker.allow_shrinking(may_shrink);
            let (layout, model) = (BufferLayout::packed(format, size), RoadModel::new(&ModelSettings::default())?);
            ways.push(Way { name, buffers, layout, unpacker, model, to_frame, to_mask });
        }
        let (mut picture, mut estimate) = (FrameBuffer::default(), Estimate::default());
        let (mut copy, mut copying) = (yuyv[0].clone(), Durations::default());
        for index in (0..BUFFERS).cycle().take(TURNS) {
            let started = Instant::now();
            black_box(&mut copy).copy_from_slice(&yuyv[index]);
            copying.record(started.elapsed());
            for way in &mut ways {
                let started = Instant::now();
                assert_eq!(way.unpacker.unpack(&way.buffers[index], way.layout, started, &mut picture), Reading::Frame);
                way.to_frame.record(started.elapsed());
                way.model.segment(&picture.frame(), &mut estimate)?;
                way.to_mask.record(started.elapsed());
            }
        }
        for Way { name, buffers, to_frame, to_mask, .. } in &ways {
            let [copy_us, frame_us, mask_us] = [&copying, to_frame, to_mask].map(|times| times.percentiles().p50);
            let (kilobytes, copies) = (buffers[0].len() / 1000, frame_us / copy_us);
            println!("| {size} {name} | {kilobytes} | {frame_us:.0} | {copies:.1} | {mask_us:.0} |");
        }
    }
    Ok(())
}
