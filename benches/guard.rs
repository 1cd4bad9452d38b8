//! The guard on real drives, with real vehicles and vegetation pasted over the patch, and with dashcam fittings.
//!
//! `cargo bench --bench guard -- VEHICLE_SET OFF_ROAD_SET DRIVE FPS [DRIVE FPS]...`

#[path = "support/props.rs"]
mod props;

use std::ops::Range;

use image::{RgbImage, RgbaImage};
use roadseg::cli::hold_frames;
use roadseg::frame::{Frame, GreyImage, PixelFormat, Size, Stamp};
use roadseg::train::{LabelledSet, Tally};
use roadseg::{Estimate, ModelSettings, RoadModel, State};

const PROPS_OF_EACH_KIND: usize = 12;
const RECOVERY_FRAMES: usize = 8;

struct Drive {
    frames: Vec<RgbImage>,
    fps: usize,
}

/// A frame's result, and the share of what was pasted over it that is marked drivable.
struct Seen {
    mask: GreyImage,
    state: State,
    leak: f64,
}

impl Drive {
    fn run(&self, frames: usize, layer: impl Fn(usize) -> Option<RgbaImage>) -> roadseg::Result<Vec<Seen>> {
        let (mut model, mut estimate) = (RoadModel::new(&ModelSettings::default())?, Estimate::default());
        let step = |(index, clean): (usize, &RgbImage)| {
            let (mut frame, layer) = (clean.clone(), layer(index).unwrap_or_default());
            props::paste(&mut frame, &layer);
            let (size, stamp) = (
                Size::new(frame.width() as usize, frame.height() as usize)?,
                Stamp::from_seconds(index as f64 / self.fps as f64),
            );
            model.segment(&Frame::packed(PixelFormat::Rgb, size, &frame, stamp)?, &mut estimate)?;
            let covered = layer.pixels().zip(estimate.mask.pixels()).filter(|(over, _)| over[3] > 127);
            let leak = mean(covered.map(|(_, &marked)| f64::from(marked) / 255.0));
            Ok(Seen { mask: estimate.mask.clone(), state: estimate.state, leak })
        };
        self.frames.iter().take(frames).enumerate().map(step).collect()
    }
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (count, sum) = values.into_iter().fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    sum / count
}

fn share(seen: &[Seen], state: State) -> f64 {
    mean(seen.iter().map(|seen| f64::from(seen.state == state)))
}

fn obstacle_row(
    drive: &Drive,
    clean: &[Seen],
    kind: &str,
    props: &[RgbaImage],
    stays: Range<usize>,
) -> roadseg::Result<()> {
    let (mut leaks, mut blocked, mut recoveries) = (Vec::new(), Vec::new(), Vec::new());
    for prop in props.iter().step_by(props.len().div_ceil(PROPS_OF_EACH_KIND)) {
        let (layer, check) =
            (props::over_the_patch(prop, drive.frames[0].dimensions()), stays.end + RECOVERY_FRAMES - 1);
        let seen = drive.run(check + 1, |index| stays.contains(&index).then(|| layer.clone()))?;
        leaks.push(mean(seen[stays.clone()].iter().map(|seen| seen.leak)));
        blocked.push(share(&seen[stays.clone()], State::Blocked));
        recoveries.push(Tally::default().add(&seen[check].mask, &clean[check].mask));
    }
    println!(
        "| {} {kind}, {} | {:.3} | {:.3} | {:.2} | {:.3} |",
        leaks.len(),
        if stays.start == 0 { "from the start" } else { "after 2 s" },
        mean(leaks.clone()),
        leaks.into_iter().fold(0.0, f64::max),
        mean(blocked),
        recoveries.into_iter().fold(1.0, f64::min)
    );
    Ok(())
}

fn fitting_row(drive: &Drive, clean: &[Seen], name: &str, layer: impl Fn(usize) -> RgbaImage) -> roadseg::Result<()> {
    let (seen, settled) = (drive.run(usize::MAX, |index| Some(layer(index)))?, 3 * drive.fps);
    let found = (settled..seen.len()).map(|index| {
        let (layer, masks) = (layer(index), seen[index].mask.pixels().iter().zip(clean[index].mask.pixels()));
        let open_road = masks.zip(layer.pixels()).filter(|((_, was), over)| **was == 255 && over[3] <= 127);
        mean(open_road.map(|((&is, _), _)| f64::from(is) / 255.0))
    });
    let leak = mean(seen[settled..].iter().map(|seen| seen.leak));
    println!("| {name} | {leak:.3} | {:.3} | {:.2} |", mean(found), share(&seen[settled..], State::Tracking));
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let [vehicle_set, off_road_set, drives @ ..] = &arguments[..] else {
        println!("guard: needs labelled frames and a drive; docs/guard.md gives the command");
        return Ok(());
    };
    let vehicles = props::vehicles(&LabelledSet::open(vehicle_set.as_ref())?)?;
    let grey_vehicles: Vec<_> = vehicles.iter().map(props::greyed).collect();
    let vegetation = props::vegetation(&LabelledSet::open(off_road_set.as_ref())?)?;

    for [source, fps] in drives.as_chunks().0 {
        let held = hold_frames(source.as_ref(), &Default::default(), None, Some(PixelFormat::Rgb), usize::MAX)?;
        let size = held[0].frame().size();
        let frames = held
            .iter()
            .filter_map(|held| RgbImage::from_raw(size.width() as u32, size.height() as u32, held.bytes().into()));
        let drive = Drive { frames: frames.collect(), fps: fps.parse()? };
        let (clean, two_seconds) = (drive.run(usize::MAX, |_| None)?, 2 * drive.fps);
        println!("\n{source}: {:.3} of {} clean frames are tracking\n", share(&clean, State::Tracking), clean.len());

        println!(
            "| Over the patch for 2 s | drivable, mean | drivable, worst | blocked | IoU 8 frames after, worst |\n|---|--:|--:|--:|--:|"
        );
        for (kind, props) in [("vehicles", &vehicles), ("grey vehicles", &grey_vehicles), ("plants", &vegetation)] {
            for start in [two_seconds, 0] {
                obstacle_row(&drive, &clean, kind, props, start..start + two_seconds)?;
            }
        }
        println!("\n| After 3 s | drivable | of the road around it found | tracking |\n|---|--:|--:|--:|");
        for (name, paint, gloss) in [
            ("black dashboard", [28.0; 3], 0.0),
            ("bonnet in asphalt grey", [92.0, 92.0, 98.0], 0.0),
            ("glossy silver bonnet", [150.0; 3], 0.35),
            ("glossy red bonnet", [150.0, 25.0, 25.0], 0.25),
        ] {
            fitting_row(&drive, &clean, name, |index| props::bonnet(&drive.frames[index], paint, gloss))?;
        }
        let clocks = (0..=drive.frames.len() / drive.fps)
            .map(|second| props::bars_and_clock(drive.frames[0].dimensions(), second));
        let clocks = clocks.collect::<Result<Vec<_>, _>>()?;
        fitting_row(&drive, &clean, "side bars and a clock", |index| clocks[index / drive.fps].clone())?;
    }
    Ok(())
}
