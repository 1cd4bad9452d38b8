//! What comes between the road and the sensor: fog, darkness, rain, reflections and mud.

use nalgebra::Vector2;
use rand::RngExt;

use super::view::{HEIGHT, View, WIDTH, log_uniform, ramp, tint};
use crate::label::{IGNORED, NOT_ROAD, ROAD};
use crate::scene::noise::noise;
use crate::train::Random;
use crate::train::data::photo::{Colour, Photo};

/// Road that gets less than this share of the light, or lies behind more of a cover, can be neither asked for nor denied.
const LEAST_SEEN_SHARE: f32 = 0.1;
const POOL_EMPHASIS: f32 = 2.5;

pub(super) fn add_fog(view: &mut View, random: &mut Random) {
    let (horizon, sky) = (view.horizon(), view.colour_around(WIDTH / 2.0, 8.0).mean());
    let (fog, reach) = (tint(random, 0.05) * (0.7 * sky + 40.0), log_uniform(random, 4.0..40.0));
    let densest: f32 = random.random_range(0.5..0.88);
    view.retouch(0.0..WIDTH, 0.0..HEIGHT, |_, y, colour, label| {
        Some((colour.lerp(&fog, densest * reach / (reach + (y - horizon).max(0.0))), label))
    });
}

/// An unlit road at night: only a pool of light just ahead.
pub(super) fn add_headlights(view: &mut View, random: &mut Random) {
    let (horizon, middle, beam) =
        (view.horizon(), WIDTH * random.random_range(0.42..0.58), tint(random, 0.12) * log_uniform(random, 0.6..2.6));
    let (spread, ambient, reach): (f32, f32, f32) =
        (random.random_range(1.2..3.5), log_uniform(random, 0.002..0.15), random.random_range(0.1..0.6));
    // The pool is a small part of a dark picture, and all that there is to drive by.
    view.emphasise(0.25 * WIDTH..0.75 * WIDTH, horizon.max(0.0)..HEIGHT, POOL_EMPHASIS);
    // A lamp's reflector leaves blotches, and little light falls just before the bumper.
    let (blotchy, near_loss, seed): (f32, f32, f32) =
        (random.random_range(0.0..0.4), random.random_range(-0.6..0.8), random.random_range(0.0..99.0));
    view.retouch(0.0..WIDTH, 0.0..HEIGHT, |x, y, colour, label| {
        let below = (y - horizon + 4.0).max(0.01);
        let aside = (x - middle) / (spread * below + 8.0);
        let nearness = below / (HEIGHT - horizon + 4.0).max(1.0);
        let pattern =
            (1.0 + blotchy * noise(0.03 * x + seed, 0.07 * y)) * (1.0 - near_loss.max(0.0) * nearness.powi(2));
        let light = ambient + (nearness / reach).min(1.0) * pattern / (1.0 + 3.0 * (aside * aside).powi(2));
        Some((
            colour.component_mul(&beam) * light,
            if light < LEAST_SEEN_SHARE && label == ROAD { IGNORED } else { label },
        ))
    });
}

/// A low sun or a lamp that blooms in the lens.
pub(super) fn add_glare(view: &mut View, random: &mut Random) {
    let centre = Vector2::new(WIDTH * random.random::<f32>(), view.horizon() - random.random_range(0.0..50.0));
    let (radius, glow) =
        (log_uniform(random, 12.0..60.0), Colour::new(1.0, 0.92, 0.75).component_mul(&tint(random, 0.15)) * 260.0);
    view.retouch(0.0..WIDTH, 0.0..HEIGHT, |x, y, colour, label| {
        Some((
            colour.lerp(&glow, 1.0 / (1.0 + (Vector2::new(x, y) - centre).norm_squared() / (radius * radius))),
            label,
        ))
    });
}

/// A lens that is out of focus, or a recording that was small.
pub(super) fn add_blur(view: &mut View, random: &mut Random) {
    let (blurred, share) = (view.blurred(if random.random_bool(0.75) { 2 } else { 4 }), random.random_range(0.6..1.0));
    view.retouch(0.0..WIDTH, 0.0..HEIGHT, |x, y, colour, label| Some((colour.lerp(&blurred.at(x, y), share), label)));
}

/// Rain on the glass: a film that smears and bends the picture, and drops that each show the scene upside down.
pub(super) fn add_drops(view: &mut View, random: &mut Random) {
    if random.random_bool(0.65) {
        let (film, seed): (_, f32) =
            (view.blurred(if random.random() { 2 } else { 4 }), random.random_range(0.0..99.0));
        let (pace, sway, wet) =
            (log_uniform(random, 0.03..0.2), log_uniform(random, 1.0..6.0), random.random_range(-0.3..0.9));
        let (haze, hazed) = (view.colour_around(WIDTH / 2.0, 0.25 * HEIGHT), random.random_range(0.0..0.3));
        view.retouch(0.0..WIDTH, 0.0..HEIGHT, |x, y, colour, label| {
            let (first, second) = (noise(pace * x + seed, pace * y), noise(0.4 * pace * x, 0.4 * pace * y + seed));
            let smeared = film.at(x + sway * second, y + sway * first).lerp(&haze, hazed);
            Some((colour.lerp(&smeared, ramp(second + wet, 0.8)), label))
        });
    }
    let (scene, usual) = (view.blurred(8), log_uniform(random, 1.8..13.0));
    let (softness, opacity): (f32, f32) = (random.random_range(0.2..1.0), random.random_range(0.45..1.0));
    for _ in 0..(log_uniform(random, 0.03..0.55) * WIDTH * HEIGHT / (3.5 * usual * usual)).min(500.0) as usize {
        let (x0, y0, wide) =
            (WIDTH * random.random::<f32>(), HEIGHT * random.random::<f32>(), usual * log_uniform(random, 0.4..1.7));
        let (tall, reach, gain) =
            (wide * random.random_range(0.8..1.7), log_uniform(random, 12.0..70.0), random.random_range(0.8..1.25));
        view.retouch(x0 - wide..x0 + wide, y0 - tall..y0 + tall, |x, y, colour, label| {
            let (u, v) = ((x - x0) / wide, (y - y0) / tall);
            let depth = Some(1.0 - u * u - v * v).filter(|&depth| depth > 0.0)?;
            let seen = scene.at(x0 - reach * u, y0 - reach * (v + 0.4)) * gain;
            Some((colour.lerp(&seen, opacity * (depth / softness).min(1.0)), label))
        });
    }
}

/// Mud, snow or a finger on the lens. What it hides is not road.
pub(super) fn add_mud(view: &mut View, random: &mut Random) {
    let brown = Colour::new(1.0, random.random_range(0.7..0.9), random.random_range(0.45..0.75));
    let mud = if random.random_bool(0.6) {
        brown * random.random_range(40.0..150.0)
    } else {
        tint(random, 0.1) * log_uniform(random, 10.0..230.0)
    } * view.ambient_light();
    let (centre, seed): (_, f32) = (
        Vector2::new(WIDTH * random.random_range(0.2..0.8), HEIGHT * random.random_range(0.6..1.1)),
        random.random_range(0.0..99.0),
    );
    let (wide, tall) = (WIDTH * log_uniform(random, 0.2..5.0), HEIGHT * random.random_range(0.3..0.9));
    let (edge, ragged, blotchy) =
        (log_uniform(random, 0.06..0.4), 0.3 * random.random::<f32>().powi(2), 0.15 * random.random::<f32>().powi(2));
    view.retouch(0.0..WIDTH, 0.0..HEIGHT, |x, y, colour, label| {
        let (away, blotch) =
            (Vector2::new((x - centre.x) / wide, (y - centre.y) / tall).norm(), noise(0.025 * x + seed, 0.025 * y));
        let share = ramp(1.0 - away + ragged * blotch, edge);
        let label = match 1.0 - share {
            ..LEAST_SEEN_SHARE => NOT_ROAD,
            ..0.5 => IGNORED,
            _ => label,
        };
        Some((colour.lerp(&(mud * (1.0 + blotchy * blotch)), share), label))
    });
}

/// The windscreen shows a part of another picture, out of focus and upside down.
pub(super) fn add_reflection(view: &mut View, other: &Photo, random: &mut Random) {
    let (zoom, strength) = (log_uniform(random, 0.08..0.9), log_uniform(random, 0.08..0.45));
    let (across, down) = (zoom * other.width as f32 / WIDTH, zoom * other.height as f32 / HEIGHT);
    let (left, bottom) = (
        other.width as f32 * random.random_range(0.0..1.0 - zoom),
        other.height as f32 * random.random_range(zoom..1.0),
    );
    view.retouch(0.0..WIDTH, 0.0..HEIGHT, |x, y, colour, label| {
        Some((
            colour * (1.0 - 0.5 * strength) + other.colour_at(left + across * x, bottom - down * y) * strength,
            label,
        ))
    });
}

/// A sunlit dashboard shows in the windscreen as pale arcs, bands and vents, with sharp edges.
pub(super) fn add_mirrored_dashboard(view: &mut View, random: &mut Random) {
    for _ in 0..random.random_range(1..4) {
        let (middle, half_width) = (WIDTH * random.random_range(0.2..0.8), WIDTH * log_uniform(random, 0.12..1.0));
        let (lowest, bow) =
            (HEIGHT * random.random_range(0.4..1.0), random.random_range(-25.0..110.0) * random.random::<f32>());
        let (depth, edge, veil) = (
            log_uniform(random, 3.0..70.0),
            log_uniform(random, 1.5..10.0),
            tint(random, 0.1) * log_uniform(random, 12.0..75.0),
        );
        let (slats, top) = (
            if random.random_bool(0.25) { log_uniform(random, 0.1..0.5) } else { 0.0 },
            if random.random() { lowest - depth } else { 0.0 },
        );
        view.retouch(middle - half_width..middle + half_width, 0.0..lowest + 30.0, |x, y, colour, label| {
            let rim = lowest - bow * (2.0 * (x - middle) / WIDTH).powi(2);
            let inside = (rim - y).min(if top > 0.0 && depth > 20.0 { y - top } else { y - rim + depth });
            let share =
                Some(ramp(inside.min(half_width - edge - (x - middle).abs()), edge)).filter(|&share| share > 0.0)?;
            Some((colour + veil * share * (1.0 + 0.6 * noise(slats * x, lowest)), label))
        });
    }
}
