//! Makes a new view of a photo: another camera's framing, and shadows and surfaces that it did not have.

use std::ops::Range;

use rand::RngExt;

use crate::frame::Size;
use crate::label::{BODY, NOT_ROAD, ROAD};
use crate::road::{CellSet, Patch};
use crate::scene::noise::noise;
use crate::train::Random;
use crate::train::data::photo::{Photo, Pixel};

const RUN: usize = 8;

/// Frames `photo` with another horizon, zoom, shape, roll and side. Beyond its top and sides it is mirrored.
pub(crate) fn reframe(photo: &Photo, random: &mut Random, view: &mut Photo) {
    let ground = 1.0 - photo.road_top;
    let (zoom, top, bottom): (f32, f32, f32) = match random.random_range(0..100) {
        // The camera faces a wall, a hedge or the sky.
        0 => (random.random_range(0.3..0.8), 0.0, photo.road_top.max(0.2)),
        // It looks down, and sees no horizon.
        1..5 => (random.random_range(0.25..0.8), photo.road_top + ground * random.random_range(0.05..0.5), 1.0),
        5..46 => (random.random_range(0.85..1.05), random.random_range(-0.05..0.1), random.random_range(0.92..1.0)),
        // A dashcam with more sky than ground.
        46..55 => (
            random.random_range(0.9..1.3),
            random.random_range(-0.45..0.0),
            1.0 - ground * random.random_range(0.0..0.3),
        ),
        55..73 => {
            // A wide strip around the horizon.
            let bottom = 1.0 - ground * random.random_range(0.0..0.5);
            (random.random_range(0.9..1.4), photo.road_top - random.random_range(0.0..0.3), bottom)
        }
        _ => {
            let top = random.random_range(-0.5..photo.road_top + 0.1 * ground);
            (random.random_range(0.4..1.25), top, 1.0 - ground * random.random_range(0.0..0.4))
        }
    };
    let (full_width, full_height) = (photo.width as f32, photo.height as f32);
    view.width = ((zoom * full_width) as usize).max(Size::MIN_SIDE);
    view.height = (((bottom - top) * full_height) as usize).max(Size::MIN_SIDE).max(view.width / 4);
    let slack = (1.0 - zoom).abs() / 2.0 + 0.05;
    let centre_x = full_width * (0.5 + slack.min(0.2) * random.random_range(-1.0..1.0));
    let centre_y = bottom * full_height - view.height as f32 / 2.0;
    let roll: f32 = if random.random_bool(0.5) { random.random_range(-0.1..0.1) } else { 0.0 };
    // Moving the camera sideways shears the ground about the horizon.
    let shear: f32 = if random.random_bool(0.3) { random.random_range(-0.3..0.3) } else { 0.0 };
    let is_mirrored: bool = random.random();

    let mirrored =
        |place: isize, length: usize| place.abs().min(2 * (length as isize - 1) - place.abs()).max(0) as usize;
    view.pixels.resize(view.width * view.height, Pixel::default());
    for (row, pixels) in view.pixels.chunks_exact_mut(view.width).enumerate() {
        let (down, left) = (row as f32 - view.height as f32 / 2.0, -(view.width as f32) / 2.0);
        let below_horizon = (centre_y + down - photo.road_top * full_height).max(0.0);
        let first = (centre_x + left - roll * down + shear * below_horizon) as isize;
        // The roll is slight, so a short run of pixels comes from one row.
        for (run, offset) in pixels.chunks_mut(RUN).zip((0..).step_by(RUN)) {
            let y = mirrored((centre_y + down + roll * (left + offset as f32)) as isize, photo.height);
            let (source, x) = (&photo.pixels[y * photo.width..][..photo.width], first + offset);
            match (source.get(x as usize..).and_then(<[_]>::first_chunk::<RUN>), run.first_chunk_mut()) {
                (Some(from), Some(to)) => *to = *from,
                _ => run.iter_mut().zip(x..).for_each(|(to, x)| *to = source[mirrored(x, photo.width)]),
            }
        }
        if is_mirrored {
            pixels.reverse();
        }
    }
    view.find_road_top();
}

/// The photo as its own camera might have taken it: a little cut from each side, and perhaps mirrored.
pub(crate) fn nudge(photo: &Photo, random: &mut Random, view: &mut Photo) {
    let mut span = |length: usize| {
        let most = (length / 20).min((length - Size::MIN_SIDE) / 2);
        random.random_range(0..=most)..length - random.random_range(0..=most)
    };
    let (columns, rows, is_mirrored) = (span(photo.width), span(photo.height), random.random_bool(0.35));
    (view.width, view.height) = (columns.len(), rows.len());
    view.pixels.clear();
    rows.for_each(|y| view.pixels.extend_from_slice(&photo.pixels[y * photo.width..][columns.clone()]));
    if is_mirrored {
        view.pixels.chunks_exact_mut(view.width).for_each(<[Pixel]>::reverse);
    }
    view.find_road_top();
}

/// Multiplies the colours of a wavy band across the ground: everything for a shadow, the road alone for a new surface.
pub(crate) fn add_band(view: &mut Photo, random: &mut Random) {
    let is_surface = random.random_bool(0.25);
    let gains = match is_surface {
        true => {
            let light: f32 = random.random_range(0.6..1.6);
            [(); 3].map(|()| light * random.random_range(0.85..1.15))
        }
        false => {
            let light: f32 = random.random_range(0.3..0.8);
            [0.0, 0.4, 1.0].map(|blue| light * (1.0 + blue * 0.25 * (1.0 - light)))
        }
    };
    let gains = gains.map(|gain| (gain * 256.0) as u32);
    let (width, height) = (view.width as f32, view.height as f32);
    let start = height * random.random_range(view.road_top.min(0.9)..1.0);
    let (depth, slope) = (height * random.random_range(0.03..0.6), random.random_range(-0.25..0.25f32));
    let (slope, ripple) = if is_surface { (0.1 * slope, 0.005) } else { (slope, random.random_range(0.0..0.04)) };
    let (phase, pace): (f32, f32) = (random.random_range(0.0..6.0), random.random_range(5.0..30.0));
    for x in 0..view.width {
        let wave = |phase: f32| {
            let turn = pace * x as f32 / width + phase;
            ripple * height * (turn.sin() + 0.5 * (2.7 * turn).sin())
        };
        let top = start + slope * (x as f32 - width / 2.0);
        for y in (top + wave(phase)) as usize..((top + depth + wave(2.0 * phase)) as usize).min(view.height) {
            let pixel = &mut view.pixels[y * view.width + x];
            if !is_surface || pixel[3] == ROAD {
                (0..3).for_each(|channel| {
                    pixel[channel] = ((u32::from(pixel[channel]) * gains[channel]) >> 8).min(255) as u8
                });
            }
        }
    }
}

/// Roughens the ground with stones and leaves, or dapples it with the shadow of a tree. It stays what it was.
pub(crate) fn add_litter(view: &mut Photo, random: &mut Random) {
    let (is_dappled, offset): (bool, f32) = (random.random_bool(0.35), random.random_range(0.0..100.0));
    let across = if is_dappled { random.random_range(6.0..30.0) } else { random.random_range(40.0..160.0) };
    let (strength, beside): (f32, f32) = (random.random_range(0.15..0.7), random.random_range(0.6..1.3));
    let horizon = ((view.road_top - 0.05) * view.height as f32).max(0.0);
    for (y, row) in view.pixels.chunks_exact_mut(view.width).enumerate().skip(horizon as usize) {
        // Nearer is larger, and the ground is foreshortened.
        let nearness = 0.25 + 0.75 * (y as f32 - horizon) / (view.height as f32 - horizon);
        let (step, down) = (across / (view.width as f32 * nearness), 1.2 * across * nearness.ln());
        let fade = ((y as f32 - horizon) / (0.08 * view.height as f32)).clamp(0.0, 1.0);
        for (x, pixel) in row.iter_mut().enumerate().filter(|(_, pixel)| pixel[3] != BODY) {
            let value = noise((x as f32 - view.width as f32 / 2.0) * step + offset, down + offset);
            let value = if is_dappled { (4.0 * value).clamp(-1.0, 0.4) } else { value };
            let gain = 1.0 + fade * strength * value * if pixel[3] == ROAD { 1.0 } else { beside };
            (0..3).for_each(|channel| pixel[channel] = (f32::from(pixel[channel]) * gain) as u8);
        }
    }
}

/// Makes the ground beside the road as smooth as a road, in another colour: sand, dry grass, a lawn or snow.
pub(crate) fn add_smooth_verge(view: &mut Photo, random: &mut Random) {
    let road = view.sample(view.width as f32 / 2.0, view.height as f32 * 0.8).0;
    let (hue, light): (f32, f32) = (random.random_range(-0.6..2.2), random.random_range(0.7..1.7));
    let tint = [hue.cos(), 0.6 * hue.sin(), -1.0].map(|axis| 1.0 + axis * random.random_range(0.12..0.3));
    let colour = [0, 1, 2].map(|channel| ((road[channel] + 10.0) * light * tint[channel]).min(250.0));
    let (cover, bank): (f32, f32) = (random.random_range(0.6..0.92), random.random_range(0.0..0.3));
    let sides = [(true, true), (true, false), (false, true)][random.random_range(0..3)];
    for (y, row) in view
        .pixels
        .chunks_exact_mut(view.width)
        .enumerate()
        .skip(((view.road_top - bank / 2.0) * view.height as f32) as usize)
    {
        let rise = view.road_top - y as f32 / view.height as f32;
        for (x, pixel) in row.iter_mut().enumerate().filter(|(_, pixel)| pixel[3] == NOT_ROAD) {
            let offside = x as f32 / view.width as f32 - 0.5;
            if rise < bank * offside.abs() && if offside < 0.0 { sides.0 } else { sides.1 } {
                (0..3).for_each(|c| pixel[c] = (f32::from(pixel[c]) * (1.0 - cover) + colour[c] * cover) as u8);
            }
        }
    }
}

/// Paints broad stripes on the near road, which run towards the horizon as an arrow or a crossing does.
pub(crate) fn add_markings(view: &mut Photo, random: &mut Random) {
    let (horizon, height) = (view.road_top * view.height as f32, view.height as f32);
    let top = random.random_range(0.55..0.9) * height;
    let rows =
        top.max(horizon + 4.0) as usize..((top + random.random_range(0.05..0.5) * height) as usize).min(view.height);
    let (middle, half_width): (f32, f32) = (random.random_range(-0.15..0.15), random.random_range(0.02..0.12));
    let (pitch, cover): (f32, f32) =
        (if random.random() { 4.0 * half_width } else { 10.0 }, random.random_range(0.3..0.8));
    let paint = if random.random_bool(0.8) { [235.0; 3] } else { [235.0, 200.0, 70.0] };
    for y in rows {
        let nearness = (y as f32 - horizon) / (height - horizon);
        for (x, pixel) in view.pixels[y * view.width..][..view.width].iter_mut().enumerate() {
            let across = ((x as f32 / view.width as f32 - 0.5) / nearness - middle) / pitch;
            if pixel[3] == ROAD && (across - across.round()).abs() * pitch < half_width {
                (0..3).for_each(|c| pixel[c] = (f32::from(pixel[c]) * (1.0 - cover) + paint[c] * cover) as u8);
            }
        }
    }
}

/// Draws a bonnet that mirrors the scene, and returns its top as a share of the height.
pub(crate) fn add_bonnet(view: &mut Photo, random: &mut Random) -> f32 {
    let (top, bow): (f32, f32) = (random.random_range(0.72..0.95), random.random_range(0.0..0.15));
    let (grey, gloss): (f32, f32) =
        (220.0 * random.random::<f32>().powi(2) + 8.0, 0.5 * random.random::<f32>().powf(1.3));
    let tint = if random.random_bool(0.4) { 0.8 } else { 0.06 };
    let paint = [(); 3].map(|()| grey * (1.0 + tint * random.random_range(-1.0..1.0)));
    let (shading, squeeze): (f32, usize) = (random.random_range(-2.5..1.5), random.random_range(1..5));
    for x in 0..view.width {
        let edge = ((top + bow * (2.0 * x as f32 / view.width as f32 - 1.0).powi(2)) * view.height as f32) as usize;
        for y in edge..view.height {
            let mirrored = view.pixels[edge.saturating_sub(1 + squeeze * (y - edge)) * view.width + x];
            let light = 1.0 + shading * (y - edge) as f32 / view.height as f32;
            let [red, green, blue] =
                [0, 1, 2].map(|c| (paint[c] * light * (1.0 - gloss) + f32::from(mirrored[c]) * gloss) as u8);
            view.pixels[y * view.width + x] = [red, green, blue, NOT_ROAD];
        }
    }
    top
}

pub(crate) fn add_side_bars(view: &mut Photo, random: &mut Random) {
    let (bar, black): (usize, Pixel) = (random.random_range(1..view.width / 6), [0, 0, 0, NOT_ROAD]);
    for row in view.pixels.chunks_exact_mut(view.width) {
        row[..bar].fill(black);
        row[view.width - bar..].fill(black);
    }
}

/// A patch that is moved, resized and sometimes split in two, with its bottom in `bottoms`.
pub(crate) fn moved_patch(random: &mut Random, bottoms: Range<f32>) -> CellSet {
    let (middle, half_width): (f32, f32) = (random.random_range(0.4..0.6), random.random_range(0.05..0.17));
    let bottom_fraction = random.random_range(bottoms);
    let top_fraction = bottom_fraction - random.random_range(0.06..0.2);
    let part =
        |left_fraction, right_fraction| Patch { left_fraction, right_fraction, top_fraction, bottom_fraction }.cells();
    let gap = if random.random_bool(0.25) { random.random_range(0.03..0.12) } else { 0.0 };
    part(middle - gap - half_width, middle - gap) | part(middle + gap, middle + gap + half_width)
}
