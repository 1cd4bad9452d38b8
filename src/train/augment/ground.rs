//! Shadows, surfaces, paint and weather on the ground. All of it is flat, so the labels stay as they are.

use rand::RngExt;

use super::view::{HEIGHT, View, WIDTH, log_uniform, ramp, tint};
use crate::label::{NOT_ROAD, ROAD};
use crate::scene::noise::noise;
use crate::train::Random;
use crate::train::data::photo::Colour;

/// A shadow is lit by the sky, and so is bluer.
pub(super) fn shade(light: f32) -> Colour {
    Colour::new(0.0, 0.4, 1.0).map(|blue| light * (1.0 + blue * 0.25 * (1.0 - light)))
}

/// A wavy band across the ground: a shadow on everything, or a new surface on the road alone.
pub(super) fn add_band(view: &mut View, random: &mut Random) {
    let is_surface = random.random_bool(0.3);
    let gains = if is_surface {
        tint(random, 0.28) * log_uniform(random, 0.55..1.8)
    } else {
        shade(random.random_range(0.25..0.8))
    };
    let start = HEIGHT * random.random_range(view.photo.road_top.min(0.9)..1.0);
    let (depth, slope) = (HEIGHT * random.random_range(0.03..0.6), random.random_range(-0.3..0.3f32));
    let (slope, ripple) = if is_surface { (0.1 * slope, 0.5) } else { (slope, random.random_range(0.0..8.0)) };
    let (offset, pace, edge) =
        (random.random_range(0.0..100.0), log_uniform(random, 0.015..0.12), log_uniform(random, 1.0..5.0));
    let tops: Vec<_> = (0..WIDTH as usize)
        .map(|x| {
            [0.0, 9.0]
                .map(|line| start + slope * (x as f32 - WIDTH / 2.0) + ripple * noise(pace * x as f32 + offset, line))
        })
        .collect();
    view.retouch(0.0..WIDTH, view.horizon()..HEIGHT, |x, y, colour, label| {
        let [top, bottom] = tops[x as usize];
        let share = ramp((y - top).min(bottom + depth - y), edge);
        (share > 0.0 && (!is_surface || label == ROAD))
            .then(|| (colour.lerp(&colour.component_mul(&gains), share), label))
    });
}

/// Noise that lies on the ground: nearer is larger, and it is foreshortened. `across` blobs span the bottom row.
fn ground_noise(view: &View, across: f32, random: &mut Random) -> impl Fn(f32, f32) -> f32 + use<> {
    let (horizon, offset): (f32, f32) = (view.horizon(), random.random_range(0.0..100.0));
    let of_row = |y: usize| {
        let nearness = 0.2 + 0.8 * ((y as f32 - horizon) / (HEIGHT - horizon)).max(0.0);
        (across / (WIDTH * nearness), 1.3 * across * nearness.ln() + offset)
    };
    let rows: Vec<_> = (0..HEIGHT as usize).map(of_row).collect();
    move |x, y| noise((x - WIDTH / 2.0) * rows[y as usize].0 + offset, rows[y as usize].1)
}

/// Roughens the ground with grit and leaves.
pub(super) fn add_grit(view: &mut View, random: &mut Random) {
    let (strength, beside): (f32, f32) = (random.random_range(0.08..0.4), random.random_range(0.8..1.3));
    let (pattern, horizon) = (ground_noise(view, random.random_range(35.0..110.0), random), view.horizon());
    view.retouch(0.0..WIDTH, horizon..HEIGHT, |x, y, colour, label| {
        let contrast = ((y - horizon) / 12.0).min(1.0) * strength * if label == ROAD { 1.0 } else { beside };
        matches!(label, ROAD | NOT_ROAD).then(|| (colour * (1.0 + contrast * pattern(x, y)), label))
    });
}

/// The shadows of trees: crowns with ragged rims, and flecks of sun within them.
pub(super) fn add_dapple(view: &mut View, random: &mut Random) {
    let across = log_uniform(random, 1.0..5.0);
    let [crowns, boughs, leaves] = [1.0, 4.0, 13.0].map(|times| ground_noise(view, times * across, random));
    let (gains, cover, ragged): (_, f32, f32) =
        (shade(random.random_range(0.2..0.7)), random.random_range(-0.35..0.35), random.random_range(0.2..0.7));
    let (horizon, edge) = (view.horizon(), log_uniform(random, 0.1..0.6));
    view.retouch(0.0..WIDTH, horizon..HEIGHT, |x, y, colour, label| {
        let depth = crowns(x, y) + cover + ragged * (boughs(x, y) + 0.6 * leaves(x, y));
        let share = ramp(depth, edge) * ((y - horizon) / 8.0).min(1.0);
        matches!(label, ROAD | NOT_ROAD).then(|| (colour.lerp(&colour.component_mul(&gains), share), label))
    });
}

/// The thin shadows of poles, cables and railings.
pub(super) fn add_thin_shadows(view: &mut View, random: &mut Random) {
    let (gains, slope) = (shade(random.random_range(0.3..0.75)), 0.5 * random.random_range(-1.0..1.0f32).powi(3));
    for _ in 0..random.random_range(1..6) {
        let Some((x0, y0)) = view.place_on_road(random) else { return };
        let half = ((y0 - view.horizon()) * log_uniform(random, 0.008..0.06)).max(0.4);
        let (reach, edge) = (slope.abs() * WIDTH + half + 2.0, log_uniform(random, 1.0..3.5));
        let (from, horizon) =
            (if random.random() { 0.0 } else { x0 - WIDTH * random.random_range(0.0..0.3) }, view.horizon());
        view.retouch(from..WIDTH, (y0 - reach).max(horizon)..y0 + reach, |x, y, colour, label| {
            let share = Some(ramp(half - (y - y0 - slope * (x - x0)).abs(), edge)).filter(|&share| share > 0.0)?;
            matches!(label, ROAD | NOT_ROAD).then(|| (colour.lerp(&colour.component_mul(&gains), share), label))
        });
    }
}

/// Gives the road a colour that no data set has.
pub(super) fn recolour_road(view: &mut View, random: &mut Random) {
    let gains = tint(random, 0.3) * log_uniform(random, 0.6..1.6);
    view.retouch(0.0..WIDTH, view.horizon()..HEIGHT, |_, _, colour, label| {
        (label == ROAD).then(|| (colour.component_mul(&gains), label))
    });
}

/// Makes the ground beside the road as smooth as a road, in another colour: sand, dry grass or a lawn.
pub(super) fn add_smooth_verge(view: &mut View, random: &mut Random) {
    let road = view.colour_around(WIDTH / 2.0, (view.horizon() + HEIGHT) / 2.0).add_scalar(10.0);
    let (hue, light): (f32, f32) = (random.random_range(-0.6..2.2), random.random_range(0.7..1.7));
    let gains = Colour::new(hue.cos(), 0.6 * hue.sin(), -1.0).map(|axis| 1.0 + axis * random.random_range(0.12..0.3));
    let (verge, cover): (_, f32) = (road.component_mul(&gains) * light, random.random_range(0.55..0.9));
    let (horizon, bank): (f32, f32) = (view.horizon(), random.random_range(0.0..0.2));
    let columns = [0.0..WIDTH, 0.0..WIDTH / 2.0, WIDTH / 2.0..WIDTH][random.random_range(0..3)].clone();
    view.retouch(columns, horizon - bank * WIDTH / 2.0..HEIGHT, |x, y, colour, label| {
        (label == NOT_ROAD && horizon - y < bank * (x - WIDTH / 2.0).abs()).then(|| (colour.lerp(&verge, cover), label))
    });
}

/// Snow lies on the verges, and in streaks on the road.
pub(super) fn add_snow(view: &mut View, random: &mut Random) {
    let (horizon, snow) = (view.horizon(), Colour::new(0.95, 0.98, 1.03) * random.random_range(130.0..240.0));
    let (beside, on_road): (f32, f32) = (random.random_range(0.6..0.9), random.random_range(0.0..0.6));
    let (drifts, offset): (_, f32) =
        (ground_noise(view, log_uniform(random, 6.0..40.0), random), random.random_range(0.0..100.0));
    view.retouch(0.0..WIDTH, horizon..HEIGHT, |x, y, colour, label| {
        let share = match label {
            ROAD => on_road * (1.0 + 0.7 * noise(3.0 * (x - WIDTH / 2.0) / (y - horizon + 4.0) + offset, 0.02 * y)),
            NOT_ROAD => beside * ramp(y - horizon - 4.0, 8.0) * (1.0 + 0.25 * drifts(x, y)),
            _ => return None,
        };
        Some((colour.lerp(&snow, share.min(0.95)), label))
    });
}

/// A wet road mirrors what stands beyond it, in long streaks.
pub(super) fn add_sheen(view: &mut View, random: &mut Random) {
    let (horizon, above) = (view.horizon().max(0.0), view.blurred(if random.random() { 4 } else { 8 }));
    let (gloss, squeeze): (f32, f32) = (random.random_range(0.2..0.6), random.random_range(0.25..0.9));
    let puddles = ground_noise(view, log_uniform(random, 4.0..50.0), random);
    view.retouch(0.0..WIDTH, horizon..HEIGHT, |x, y, colour, label| {
        let mirrored = || {
            (colour * 0.75).lerp(&above.at(x, horizon - squeeze * (y - horizon)), gloss * (1.0 + 0.5 * puddles(x, y)))
        };
        (label == ROAD).then(|| (mirrored(), label))
    });
}

/// Paint, a repair, a drain cover, a stain, a joint or a passing shadow: all that must not be taken for a thing.
pub(super) fn add_flat_mark(view: &mut View, random: &mut Random) {
    let Some((x0, y0)) = view.place_on_road(random) else { return };
    // The ground's coordinates are in camera heights, for a lens of about 65°.
    let (horizon, stretch, focal) = (view.horizon(), view.stretch, 200.0);
    let on_ground = move |x: f32, y: f32| {
        let below = (y - horizon).max(0.5) * stretch;
        ((x - WIDTH / 2.0) / below, focal / below)
    };
    let (middle, distance) = on_ground(x0, y0);
    let (size, is_round) = (log_uniform(random, 0.1..1.2), random.random_bool(0.4));
    // Half the width and the length, and the pitch at which it repeats across the road.
    let (half_width, half_length, pitch, is_paint) = match random.random_range(0..10) {
        // Any longer and it would look just as a box does, and doubt is never road.
        0..4 => (size, size * log_uniform(random, 0.5..3.0).min(0.15 * distance), 1e3, random.random_bool(0.15)),
        4 | 5 => (9.0, log_uniform(random, 0.03..0.3), 1e3, random.random()),
        6 | 7 => (log_uniform(random, 0.03..0.15), log_uniform(random, 0.8..5.0), 1e3, random.random_bool(0.75)),
        _ => (0.25 * size.sqrt(), log_uniform(random, 0.7..2.0), size.sqrt(), true),
    };
    let road = view.colour_around(x0, y0).add_scalar(8.0);
    let gains = match random.random_range(0..10) {
        0 if is_paint => Colour::new(1.15, 1.0, 0.4) * random.random_range(1.4..2.2),
        1 if is_paint => tint(random, 0.45) * random.random_range(1.0..1.6),
        _ if is_paint => Colour::repeat(random.random_range(1.4..2.5)),
        0 => tint(random, 0.4),
        1..5 => shade(random.random_range(0.35..0.8)),
        _ => tint(random, 0.05) * log_uniform(random, 0.55..1.45),
    };
    let (skew, ragged): (f32, f32) =
        (random.random_range(-0.2..0.2), if is_paint { 0.0 } else { random.random::<f32>().powi(2) });
    let row_at = |distance: f32| horizon + focal / distance.max(0.1) / stretch;
    let reach = half_length * (1.0 + ragged) + skew.abs() * half_width.min(4.0);
    let (rows, softness) = (row_at(distance + reach)..row_at(distance - reach), log_uniform(random, 0.1..1.5));
    // These count as much as the things that they are to be told from.
    let aside = if pitch < 1e3 { WIDTH } else { half_width * (y0 - horizon) * stretch + 2.0 };
    view.emphasise(x0 - aside..x0 + aside, rows.clone(), 1.0);
    view.retouch(0.0..WIDTH, rows, |x, y, colour, label| {
        let (across, along) = on_ground(x, y);
        let (across, along, below) =
            (across - middle, along - distance - skew * (across - middle), (y - horizon).max(0.5));
        let across = across - (across / pitch + 0.5f32.copysign(across)) as i32 as f32 * pitch;
        let (u, v) = (across.abs() / half_width, along.abs() / half_length);
        if label != ROAD || u.max(v) > 2.0 {
            return None;
        }
        let slack = 1.0 + 0.5 * ragged * noise(4.0 * across + x0, 3.0 * along + y0);
        let share = match is_round && half_width == size {
            true => ramp(slack - (u * u + v * v).sqrt(), softness.max(2.0 / (half_width * below))),
            false => {
                ramp((slack - u) * half_width * below * stretch, 1.2)
                    * ramp((slack - v) * half_length * below * below * stretch / focal, 1.2)
            }
        };
        let surface = if is_paint { colour.lerp(&road, 0.6) } else { colour };
        Some((colour.lerp(&surface.component_mul(&gains), share), label))
    });
}

/// A white or yellow line that runs nearly under the camera, where it stands upright in the picture as a post does.
pub(super) fn add_lane_line(view: &mut View, random: &mut Random) {
    let (horizon, stretch, ahead) = (view.horizon(), view.stretch, WIDTH * random.random_range(0.42..0.58));
    // Across the road, in camera heights.
    let (middle, half_width): (f32, f32) =
        (random.random_range(-1.0..1.0f32).powi(3) * 1.3, log_uniform(random, 0.03..0.09));
    let apart = if random.random_bool(0.35) { half_width * random.random_range(1.4..2.2) } else { 0.0 };
    let bend = if random.random() { random.random_range(-250.0..250.0) } else { 0.0f32 };
    let (period, phase): (f32, f32) = (random.random_range(2.0..10.0), random.random());
    let painted_share = if random.random_bool(0.75) { random.random_range(0.2..0.5) } else { 1.0 };
    let level = view.colour_around(ahead, (horizon + HEIGHT) / 2.0).mean() + 8.0;
    let yellow = Colour::new(1.0, random.random_range(0.75..0.92), random.random_range(0.2..0.6));
    let hue = if random.random() { yellow } else { Colour::repeat(1.0) };
    let (paint, cover) = (hue * (level * random.random_range(1.35..3.0)).min(250.0), random.random_range(0.55..1.0));
    view.retouch(0.0..WIDTH, horizon + 4.0..HEIGHT, |x, y, colour, label| {
        let below = (y - horizon).max(1.0) * stretch;
        let aside = ((x - ahead - middle * below - bend / below).abs() - apart * below).abs();
        let share = Some(ramp(half_width * below - aside, 1.3)).filter(|&share| share > 0.0 && label == ROAD)?;
        ((200.0 / (below * period) + phase).fract() < painted_share)
            .then(|| (colour.lerp(&paint, share * cover), label))
    });
}
