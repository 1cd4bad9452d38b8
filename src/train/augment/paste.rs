//! Puts vehicles, people and vegetation from other photos on the road.

use std::ops::Range;

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::label::{BODY, NOT_ROAD, ROAD};
use crate::train::Random;
use crate::train::data::photo::Photo;

/// Smaller people and vehicles blur too much when enlarged.
const LEAST_SIDE: usize = 30;

/// The box around one connected group of person and vehicle pixels.
pub(crate) struct CutOut<'a> {
    photo: &'a Photo,
    columns: Range<usize>,
    rows: Range<usize>,
}

pub(crate) fn find_cut_outs(photo: &Photo) -> Vec<CutOut<'_>> {
    let mut unseen: Vec<bool> = photo.pixels.iter().map(|pixel| pixel[3] == BODY).collect();
    let mut found = Vec::new();
    for start in 0..unseen.len() {
        if !std::mem::take(&mut unseen[start]) {
            continue;
        }
        let (mut open, mut area) = (vec![start], 0);
        let (mut left, mut right, mut bottom) = (photo.width, 0, 0);
        while let Some(pixel) = open.pop() {
            let (x, y) = (pixel % photo.width, pixel / photo.width);
            (left, right, bottom, area) = (left.min(x), right.max(x), bottom.max(y), area + 1);
            let beside = [(x > 0).then(|| pixel - 1), (x + 1 < photo.width).then_some(pixel + 1)];
            let around =
                beside.into_iter().chain([pixel.checked_sub(photo.width), Some(pixel + photo.width)]).flatten();
            open.extend(around.filter(|&next| unseen.get_mut(next).is_some_and(std::mem::take)));
        }
        let (columns, rows) = (left..right + 1, start / photo.width..bottom + 1);
        let is_solid = 2 * area > columns.len() * rows.len() && columns.len() < 2 * rows.len();
        if rows.len() >= LEAST_SIDE && 2 * columns.len() >= LEAST_SIDE && is_solid {
            found.push(CutOut { photo, columns, rows });
        }
    }
    found
}

/// Where a pasted thing stands, in shares of the view.
struct Place {
    middle: f32,
    foot: f32,
    width: f32,
    height: f32,
}

/// Stands a vehicle or person on the road: `near`, over the patch, or else anywhere at a size that fits its distance.
pub(crate) fn paste_body(view: &mut Photo, cut_outs: &[CutOut], near: bool, random: &mut Random) {
    // The largest of a few keeps its detail best.
    let choices = (0..if near { 4 } else { 1 }).filter_map(|_| cut_outs.choose(random));
    let Some(cut_out) = choices.max_by_key(|cut_out| cut_out.columns.len()) else { return };
    let (middle, foot) = match near {
        true => (random.random_range(0.35..0.65), random.random_range(0.78..1.2)),
        false => (random.random(), random.random_range(view.road_top.min(0.9)..1.0)),
    };
    let under = view.sample(middle * view.width as f32, foot * view.height as f32);
    if !near && under.1 != ROAD {
        return;
    }
    let height = (foot - view.road_top).max(0.1) * random.random_range(0.6..1.5);
    let shape = cut_out.columns.len() as f32 / cut_out.rows.len() as f32;
    let width = height * shape * view.height as f32 / view.width as f32 * random.random_range(0.7..1.3);
    let width = if near { width.clamp(0.1, 0.9) } else { width };
    paste(view, cut_out, &Place { middle, foot, width, height }, random, |label, _, _| label == BODY);
}

/// Stands a piece of what is beside the road in `photo`, such as a hedge or a wall, over the patch.
pub(crate) fn paste_scenery(view: &mut Photo, photo: &Photo, random: &mut Random) {
    let (width, height) = (
        random.random_range(photo.width / 5..photo.width / 2),
        random.random_range(photo.height / 5..photo.height / 2),
    );
    let left = if random.random() { 0 } else { photo.width - width };
    let bottom = (((photo.road_top + random.random_range(-0.05..0.1)) * photo.height as f32) as usize)
        .clamp(height, photo.height);
    let piece = CutOut { photo, columns: left..left + width, rows: bottom - height..bottom };
    let foot = random.random_range(0.7..1.1);
    let height = (foot - view.road_top).max(0.2) * random.random_range(0.5..1.6);
    let place = Place { middle: random.random_range(0.35..0.65), foot, width: random.random_range(0.22..0.9), height };
    let roundness = if random.random() { 1.0 } else { 0.0 };
    paste(view, &piece, &place, random, |label, x, y| label == NOT_ROAD && roundness * (x * x + y * y) < 0.27);
}

/// `covers` takes a source label and a place from -0.5 to 0.5.
fn paste(view: &mut Photo, source: &CutOut, place: &Place, random: &mut Random, covers: impl Fn(u8, f32, f32) -> bool) {
    let (width, height) = (place.width * view.width as f32, place.height * view.height as f32);
    let (left, top) = (place.middle * view.width as f32 - width / 2.0, place.foot * view.height as f32 - height);
    let side = if random.random() { 1.0 } else { -1.0 };
    let source_at = |x: f32, y: f32| {
        let x = source.columns.start as f32 + (side * x + 0.5) * source.columns.len() as f32 - 0.5;
        source.photo.sample(x, source.rows.start as f32 + (y + 0.5) * source.rows.len() as f32 - 0.5)
    };
    // A third take the road's own colour, as a grey van on asphalt does.
    let (road, own) = (view.sample(view.width as f32 / 2.0, view.height as f32 * 0.8).0, source_at(0.0, 0.1).0);
    let (camouflaged, light): (bool, f32) = (random.random_bool(0.33), random.random_range(0.6..1.4));
    let contrast = if random.random_bool(0.25) { random.random_range(0.0..0.3) } else { random.random_range(0.3..1.0) };
    // With hardly any contrast of its own, it must differ from the road to be seen at all.
    let road = road.map(|channel| channel * if contrast < 0.3 { light + 0.1f32.copysign(light - 1.0) } else { 1.0 });
    let own_level = own.iter().sum::<f32>() + 30.0;
    for row in top as usize..((top + height) as usize).min(view.height) {
        for column in left as usize..((left + width) as usize).min(view.width) {
            let (x, y) = ((column as f32 + 0.5 - left) / width - 0.5, (row as f32 + 0.5 - top) / height - 0.5);
            let (colour, label) = source_at(x, y);
            if covers(label, x, y) {
                let level = 1.0 + contrast * (((colour[0] + colour[1] + colour[2] + 30.0) / own_level).min(3.0) - 1.0);
                let [red, green, blue] = if camouflaged { road.map(|c| c * level) } else { colour.map(|c| c * light) };
                view.pixels[row * view.width + column] = [red as u8, green as u8, blue as u8, label];
            }
        }
    }
}
