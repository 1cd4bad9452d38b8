//! Puts vehicles, people and vegetation from other photos on the road.

use std::ops::Range;
use std::sync::Arc;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::material::Material;
use super::things::sunk;
use super::view::{HEIGHT, View, WIDTH, log_uniform};
use crate::label::{BODY, NOT_ROAD};
use crate::train::Random;
use crate::train::data::photo::Photo;

/// Smaller people and vehicles blur too much when enlarged.
const LEAST_SIDE: usize = 26;

/// What is just ahead is the worst to mistake.
const NEAR_EMPHASIS: f32 = 1.5;

struct Region {
    columns: Range<usize>,
    rows: Range<usize>,
}

/// The box around one connected group of person and vehicle pixels.
pub(super) struct CutOut {
    photo: Arc<Photo>,
    region: Region,
}

pub(super) fn find_cut_outs(photo: &Arc<Photo>) -> Vec<CutOut> {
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
            found.push(CutOut { photo: photo.clone(), region: Region { columns, rows } });
        }
    }
    found
}

/// Where a pasted thing stands, in pixels of the view.
struct Place {
    middle: f32,
    foot: f32,
    width: f32,
    height: f32,
    is_lying: bool,
}

/// Stands a vehicle or person on the road: `near`, just ahead, or else anywhere at a size that fits its distance.
pub(super) fn paste_body(view: &mut View, material: &Material, near: bool, random: &mut Random) {
    // The largest of a few keeps its detail best.
    let choices =
        (0..if near { random.random_range(1..6) } else { 1 }).filter_map(|_| material.cut_outs.choose(random));
    let Some(CutOut { photo, region }) = choices.max_by_key(|cut_out| cut_out.region.columns.len()) else { return };
    let ahead = (WIDTH * random.random_range(0.35..0.65), HEIGHT * random.random_range(0.78..1.2));
    let Some((middle, foot)) = (if near { Some(ahead) } else { view.place_on_road(random) }) else { return };
    let size = (foot - view.horizon()).max(12.0) * random.random_range(0.6..1.5);
    let shape = region.columns.len() as f32 / region.rows.len() as f32 * random.random_range(0.75..1.25);
    let is_lying = !near && shape < 0.6 && random.random_bool(0.45);
    let (width, height) = if is_lying { (size, size * shape * 0.8) } else { (size * shape, size) };
    let (foot, reach) = (if is_lying { sunk(foot, height, random) } else { foot }, 0.55 * width * view.stretch);
    view.emphasise(
        middle - reach..middle + reach,
        foot - 1.1 * height..foot + 0.1 * height,
        if near { NEAR_EMPHASIS } else { 1.0 },
    );
    let place = Place { middle, foot, width: (width * view.stretch).min(0.9 * WIDTH), height, is_lying };
    paste(view, photo, region, &place, BODY, random, |_, _| true);
}

/// Stands a piece of what is beside the road in `photo`, such as a hedge or a wall, just ahead.
pub(super) fn paste_scenery(view: &mut View, photo: &Photo, random: &mut Random) {
    let [width, height] = [photo.width, photo.height].map(|side| random.random_range(side / 5..side / 2));
    let left = if random.random() { 0 } else { photo.width - width };
    let bottom = (((photo.road_top + random.random_range(-0.05..0.1)) * photo.height as f32) as usize)
        .clamp(height, photo.height);
    let (piece, foot) =
        (Region { columns: left..left + width, rows: bottom - height..bottom }, HEIGHT * random.random_range(0.7..1.1));
    let height = (foot - view.horizon()).max(30.0) * random.random_range(0.5..1.6);
    let (middle, width) = (WIDTH * random.random_range(0.35..0.65), WIDTH * random.random_range(0.22..0.9));
    let roundness = if random.random() { 1.0 } else { 0.0 };
    let place = Place { middle, foot, width, height, is_lying: false };
    paste(view, photo, &piece, &place, NOT_ROAD, random, |x, y| roundness * (x * x + y * y) < 0.27);
}

/// Copies what has `label`, at the places from -0.5 to 0.5 that `covers` allows.
fn paste(
    view: &mut View,
    photo: &Photo,
    region: &Region,
    place: &Place,
    label: u8,
    random: &mut Random,
    covers: impl Fn(f32, f32) -> bool,
) {
    let (left, top, side) =
        (place.middle - place.width / 2.0, place.foot - place.height, if random.random() { 1.0 } else { -1.0 });
    let in_photo = |x: f32, y: f32| {
        let (x, y) = if place.is_lying { (y, side * x) } else { (side * x, y) };
        (
            region.columns.start as f32 + (x + 0.5) * region.columns.len() as f32,
            region.rows.start as f32 + (y + 0.5) * region.rows.len() as f32,
        )
    };
    // Many take the road's own colour, as a grey van on asphalt does.
    let (road, centre) = (view.colour_around(place.middle, place.foot.min(0.85 * HEIGHT)), in_photo(0.0, 0.1));
    let (is_camouflaged, light): (bool, f32) = (random.random_bool(0.45), random.random_range(0.6..1.4));
    let contrast = if random.random_bool(0.2) { random.random_range(0.0..0.2) } else { log_uniform(random, 0.2..1.0) };
    // With hardly any contrast of its own, it must differ from the road to be seen at all.
    let road = road * if contrast < 0.2 { light + 0.1f32.copysign(light - 1.0) } else { light.sqrt() };
    let own_level = photo.colour_at(centre.0, centre.1).sum() + 30.0;
    view.cover(left..left + place.width, top..place.foot, label, |x, y| {
        let is_on = |[right, down]: &[f32; 2]| {
            let (x, y) = ((x + right - left) / place.width - 0.5, (y + down - top) / place.height - 0.5);
            let source = in_photo(x, y);
            x.abs().max(y.abs()) < 0.5 && covers(x, y) && photo.label_at(source.0, source.1) == label
        };
        let share = Some([[-0.3, -0.3], [0.3, 0.3]].into_iter().filter(is_on).count()).filter(|&count| count > 0)?;
        let source = in_photo((x - left) / place.width - 0.5, (y - top) / place.height - 0.5);
        let colour = photo.colour_at(source.0, source.1);
        let level = 1.0 + contrast * (((colour.sum() + 30.0) / own_level).min(3.0) - 1.0);
        Some((if is_camouflaged { road * level } else { colour * light }, share as f32 / 2.0))
    });
}
