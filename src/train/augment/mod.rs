//! New examples from old photos: another camera's framing, light and glass, and things that were not there.

mod framing;
mod glass;
mod ground;
pub(crate) mod lighting;
pub(crate) mod material;
mod own_vehicle;
mod paste;
mod road_end;
mod things;
pub(crate) mod view;

use rand::RngExt;

use super::Random;
use super::data::photo::Photo;
use framing::{Framing, Window};
use material::Material;
use view::View;

/// The label of a small thing that was put on the road. It is an obstacle like any other, but has far fewer pixels.
pub(crate) const SMALL_THING: u8 = 96;

/// Shows `photo` as its own camera might have taken it.
pub(crate) fn nudge(photo: &Photo, random: &mut Random, view: &mut View) {
    Framing::nudged(random).draw(photo, view);
}

/// Shows `photo` as another camera would, with nothing added.
pub(crate) fn reframe(photo: &Photo, random: &mut Random, view: &mut View) {
    Framing::random(photo, random).draw(photo, view);
}

/// Shows `photo` as another vehicle might on another day. What is added goes from far to near, as light travels.
pub(crate) fn stage(photo: &Photo, material: &Material, random: &mut Random, view: &mut View) {
    let window = random.random_bool(0.2).then(|| Window::random(random));
    let vehicle_top = random.random_bool(0.3).then(|| 0.95 - 0.45 * random.random::<f32>().powf(1.3));
    let mut framing = Framing::random(photo, random);
    if let Some(top) = vehicle_top.filter(|_| random.random_bool(0.7)) {
        framing = framing.above(random.random_range(top + 0.05..1.01));
    }
    window.map_or(framing, |window| framing.within(&window)).draw(photo, view);

    if random.random_bool(0.09) {
        road_end::end_road(view, random);
    }
    change_ground(view, random);
    add_obstacles(view, material, random);
    match random.random_range(0..100) {
        0..4 => glass::add_fog(view, random),
        4..14 => glass::add_headlights(view, random),
        14..17 => glass::add_glare(view, random),
        _ => {}
    }
    match random.random_range(0..100) {
        0..12 => glass::add_drops(view, random),
        12..17 => glass::add_blur(view, random),
        17..19 => glass::add_mud(view, random),
        19..21 => own_vehicle::add_wiper(view, random),
        _ => {}
    }
    if let Some(top) = vehicle_top {
        own_vehicle::add_vehicle(view, material, window.map_or(top, |window| window.row_at(top)), random);
    }
    match random.random_range(0..100) {
        0..12 => glass::add_reflection(view, material.draw(random).1, random),
        12..18 => glass::add_mirrored_dashboard(view, random),
        _ => {}
    }
    window.inspect(|window| window.cover_outside(view, random));
    if random.random_bool(0.05) {
        own_vehicle::add_text(view, random);
    }
    if random.random_bool(0.025) {
        framing::turn_upside_down(view);
    }
}

fn change_ground(view: &mut View, random: &mut Random) {
    match random.random_range(0..100) {
        0..16 => ground::add_smooth_verge(view, random),
        16..19 => ground::recolour_road(view, random),
        19..27 => ground::add_snow(view, random),
        27..32 => ground::add_sheen(view, random),
        _ => {}
    }
    match random.random_range(0..100) {
        0..12 => ground::add_band(view, random),
        12..26 => ground::add_dapple(view, random),
        26..33 => ground::add_grit(view, random),
        33..42 => ground::add_thin_shadows(view, random),
        _ => {}
    }
    if random.random_bool(0.2) {
        ground::add_lane_line(view, random);
    }
    while random.random_bool(0.3) {
        ground::add_flat_mark(view, random);
    }
}

fn add_obstacles(view: &mut View, material: &Material, random: &mut Random) {
    if random.random_bool(0.6) {
        (0..random.random_range(1..4)).for_each(|_| things::add_small_thing(view, material, random));
    }
    match random.random_range(0..100) {
        0..11 => paste::paste_body(view, material, true, random),
        11..15 => paste::paste_scenery(view, material.draw(random).1, random),
        15..29 => paste::paste_body(view, material, false, random),
        29..38 => things::add_wall(view, material, random),
        _ => {}
    }
}
