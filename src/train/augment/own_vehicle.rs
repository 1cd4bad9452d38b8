//! Puts the camera's own vehicle in the picture: bonnets, dashboards, handlebars, wipers and burnt-in text.

use std::sync::Arc;

use nalgebra::Vector2;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::material::Material;
use super::things::Limb;
use super::view::{HEIGHT, View, WIDTH, log_uniform, ramp, tint};
use crate::label::OWN_VEHICLE;
use crate::scene::noise::noise;
use crate::train::Random;
use crate::train::data::photo::{Colour, Photo};

/// A photo whose own vehicle fills much of the rows from `top` down.
pub(super) struct Bonnet {
    photo: Arc<Photo>,
    top: f32,
}

pub(super) fn find_bonnet(photo: &Arc<Photo>) -> Option<Bonnet> {
    let own = |y: &usize| {
        photo.pixels[y * photo.width..][..photo.width].iter().filter(|pixel| pixel[3] == OWN_VEHICLE).count()
    };
    let top = (photo.height * 2 / 5..photo.height * 7 / 8).find(|y| own(y) > 0)?;
    let area: usize = (top..photo.height).map(|y| own(&y)).sum();
    (3 * area > photo.width * (photo.height - top)).then(|| Bonnet { photo: photo.clone(), top: top as f32 })
}

/// `top` is a share of the height. Some road is left in view above it.
pub(super) fn add_vehicle(view: &mut View, material: &Material, top: f32, random: &mut Random) {
    let top = (top * HEIGHT).max(view.horizon() + 16.0).min(HEIGHT - 6.0);
    match (random.random_range(0..10), material.bonnets.choose(random)) {
        (0..5, Some(bonnet)) => paste_bonnet(view, bonnet, top, random),
        (5, _) => add_handlebars(view, top, random),
        _ => draw_bonnet(view, top, random),
    }
}

fn paste_bonnet(view: &mut View, Bonnet { photo, top: first }: &Bonnet, top: f32, random: &mut Random) {
    let across = photo.width as f32 / WIDTH * random.random_range(0.7..1.0) * if random.random() { 1.0 } else { -1.0 };
    let down = (photo.height as f32 - first) / (HEIGHT - top) * random.random_range(0.7..1.0);
    // Real ones are nearly all dark, so some are made pale.
    let lift =
        if random.random_bool(0.35) { tint(random, 0.12) * random.random_range(20.0..170.0) } else { Colour::zeros() };
    let (gain, light) = (log_uniform(random, 0.6..1.8), view.ambient_light());
    view.cover(0.0..WIDTH, top..HEIGHT, OWN_VEHICLE, |x, y| {
        let (x, y) = (photo.width as f32 / 2.0 + (x - WIDTH / 2.0) * across, first + (y - top) * down);
        let share =
            [-0.6, 0.0, 0.6].iter().filter(|&&aside| photo.label_at(x, y + aside * down) == OWN_VEHICLE).count();
        (share > 0).then(|| ((photo.colour_at(x, y) * gain + lift) * light, share as f32 / 3.0))
    });
}

/// A bonnet that mirrors the scene, perhaps with a scoop, creases and a dashboard before it.
fn draw_bonnet(view: &mut View, top: f32, random: &mut Random) {
    let (bow, tilt, middle): (f32, f32, f32) =
        (log_uniform(random, 2.0..60.0), random.random_range(-0.04..0.04), random.random_range(0.38..0.62));
    let spread = if random.random_bool(0.35) { 0.8 } else { 0.06 };
    let paint = tint(random, spread) * (230.0 * random.random::<f32>().powf(1.4) + 8.0) * view.ambient_light();
    // Some are matt and of the road's own colour, and only their outline and their smoothness tell them from it.
    // At night the unlit road before the bumper looks just the same.
    let is_camouflaged = random.random_bool(0.15) && view.ambient_light() >= 1.0;
    let road = view.colour_around(WIDTH / 2.0, top - 4.0).component_mul(&tint(random, 0.05));
    let paint = if is_camouflaged { road * log_uniform(random, 0.7..1.35) } else { paint };
    let (gloss, squeeze, shading) =
        (0.7 * random.random::<f32>().powf(1.3), log_uniform(random, 0.7..5.0), random.random_range(-0.012..0.008));
    let (scoop_width, scoop_height) =
        (random.random_range(20.0..70.0), if random.random_bool(0.25) { random.random_range(2.0..12.0) } else { 0.0 });
    let (creases, seed, edge): (f32, f32, f32) =
        (log_uniform(random, 0.01..0.4), random.random_range(0.0..99.0), log_uniform(random, 1.0..4.0));
    let (dashboard, dark) = (random.random_range(4.0..90.0), tint(random, 0.1) * random.random_range(8.0..60.0));
    let (gloss, creases, dashboard) =
        if is_camouflaged { (0.1 * gloss, 0.1 * creases, HEIGHT) } else { (gloss, creases, dashboard) };
    let scene = view.blurred(if random.random() { 2 } else { 8 });
    view.cover(0.0..WIDTH, top - 8.0..HEIGHT, OWN_VEHICLE, |x, y| {
        let aside = x - middle * WIDTH;
        let rim = top
            + bow * (2.0 * aside / WIDTH).powi(2)
            + tilt * aside
            + scoop_height * ramp(aside.abs() - scoop_width, 14.0);
        let depth = Some(y - rim).filter(|&depth| depth > -edge)?;
        let crease = noise(0.015 * aside + seed, 0.2 * depth);
        let surface = match depth > dashboard {
            true => dark * (1.0 + 0.5 * crease),
            false => (paint * (1.0 + shading * depth + creases * crease))
                .lerp(&scene.at(x + 0.2 * aside + 8.0 * crease, mirrored_row(rim, depth, squeeze)), gloss),
        };
        Some((surface, ramp(depth, edge)))
    });
}

/// A bonnet slopes away, so it shows mostly what is well above the road.
fn mirrored_row(rim: f32, depth: f32, squeeze: f32) -> f32 {
    0.7 * rim - squeeze * depth
}

/// Bars, mirrors and clocks, or a robot's own frame.
fn add_handlebars(view: &mut View, top: f32, random: &mut Random) {
    let (middle, rise) = (WIDTH * random.random_range(0.3..0.7), HEIGHT - top);
    let hub = Vector2::new(middle, HEIGHT);
    let body = Limb {
        from: hub - Vector2::x() * random.random_range(0.0..50.0),
        to: hub + Vector2::x() * random.random_range(0.0..50.0),
        radius: 0.7 * rise,
    };
    add_limb(view, &body, random);
    for side in [-1.0, 1.0, -1.0, 1.0] {
        let end =
            Vector2::new(middle + side * random.random_range(30.0..130.0), top + rise * random.random_range(0.0..0.8));
        let from = hub - Vector2::y() * rise * random.random_range(0.0..0.5);
        add_limb(view, &Limb { from, to: end, radius: random.random_range(1.5..6.0) }, random);
        add_limb(
            view,
            &Limb { from: end, to: end + Vector2::x() * side * 12.0, radius: random.random_range(2.0..9.0) },
            random,
        );
    }
}

pub(super) fn add_wiper(view: &mut View, random: &mut Random) {
    let from = Vector2::new(WIDTH * random.random_range(-0.1..1.1), HEIGHT + 10.0);
    let to = Vector2::new(WIDTH * random.random::<f32>(), HEIGHT * random.random_range(0.1..0.95));
    add_limb(view, &Limb { from, to, radius: random.random_range(2.0..7.0) }, random);
}

fn add_limb(view: &mut View, limb: &Limb, random: &mut Random) {
    let (colour, seed): (_, f32) =
        (tint(random, 0.3) * log_uniform(random, 10.0..70.0), random.random_range(0.0..99.0));
    let (least, most) =
        (limb.from.inf(&limb.to).add_scalar(-limb.radius), limb.from.sup(&limb.to).add_scalar(limb.radius));
    view.cover(least.x..most.x, least.y..most.y, OWN_VEHICLE, |x, y| {
        let share = Some(ramp(limb.depth(Vector2::new(x, y)), 1.5)).filter(|&share| share > 0.0)?;
        Some((colour * (1.0 + 2.5 * noise(0.12 * x + seed, 0.25 * y).powi(3)).max(0.3), share))
    });
}

/// A dashcam's clock and speed, as strokes of no alphabet.
pub(super) fn add_text(view: &mut View, random: &mut Random) {
    let (height, left): (f32, f32) = (random.random_range(3.5..9.0), WIDTH * random.random_range(0.0..0.65));
    let (top, width): (f32, f32) =
        (HEIGHT - height - random.random_range(1.0..14.0), WIDTH * random.random_range(0.15..0.6));
    let ink =
        [Colour::repeat(250.0), Colour::repeat(225.0), Colour::new(250.0, 235.0, 40.0), Colour::new(40.0, 240.0, 60.0)]
            [random.random_range(0..4)];
    let (pace, seed, outline): (f32, f32, f32) =
        (random.random_range(3.5..6.0) / height, random.random_range(0.0..99.0), random.random_range(0.5..1.0));
    view.retouch(left..left + width, top..top + height, |x, y, colour, _| {
        let stroke = ramp(noise(pace * x + seed, 0.6 * pace * y) - 0.1, 0.6);
        Some(((colour * outline).lerp(&ink, stroke), OWN_VEHICLE))
    });
}
