//! Another camera's tone, colour, sharpness and noise, applied to the reduced picture.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::grid::cells::{CELLS, COLUMNS, FINE};
use crate::grid::reduce::Reduced;
use crate::train::Random;
use crate::vector::{Floats, LANES, exp, ln, load, neighbours, rows_around, store, zeros};

pub(crate) struct Lighting {
    /// Normal noise, read from a random start.
    noise: Vec<f32>,
    scratch: Floats,
}

#[derive(Clone, Copy)]
struct Tone {
    gamma: f32,
    gain: f32,
    haze: f32,
    sharpening: f32,
    noise: f32,
    /// How much the noise grows from the middle tones to white.
    shot_share: f32,
}

impl Lighting {
    pub fn new() -> Self {
        let noise = Random::seed_from_u64(0).sample_iter(StandardNormal).take(2 * FINE.area()).collect();
        Self { noise, scratch: zeros(FINE.area()) }
    }

    pub fn vary<S: Simd>(&mut self, simd: S, picture: &mut Reduced, random: &mut Random) {
        // What was filmed at night is dark enough.
        let is_lit = picture.rgb[1].iter().step_by(7).sum::<f32>() > 50.0 * (CELLS / 7) as f32;
        let (is_dusk, is_night) = (is_lit && random.random_bool(0.14), is_lit && random.random_bool(0.06));
        let mut tone = Tone {
            gamma: random.random_range(-0.35..0.35f32).exp(),
            gain: if is_dusk { random.random_range(0.2..0.7) } else { random.random_range(0.7..1.35) },
            haze: if random.random_bool(0.18) { random.random_range(0.0..0.25) } else { 0.0 },
            sharpening: if random.random_bool(0.6) { random.random_range(-0.7..1.0) } else { 0.0 },
            noise: if random.random_bool(0.4) { 4.0 * random.random::<f32>().powi(2) } else { 0.0 },
            shot_share: 0.0,
        };
        let mut colour_noise_share = 0.4;
        if is_night {
            // A camera's own denoising may leave any share of the noise in the colours.
            (tone.gain, colour_noise_share) = (random.random_range(-2.2..0.0f32).exp(), random.random_range(0.15..1.2));
            tone.noise = (random.random_range(0.4..2.6f32).exp() * tone.gain.sqrt()).max(0.8);
            (tone.haze, tone.shot_share) = (0.3 * tone.haze, random.random_range(-0.4..0.8));
        }
        // Cameras swap red and blue. Other orders are kept rare, as they hide the green of plants.
        if random.random_bool(0.05) {
            picture.rgb.shuffle(random);
        } else if random.random_bool(0.08) {
            picture.rgb.swap(0, 2);
        }
        let saturation = if random.random_bool(0.1) { 0.0 } else { random.random_range(-0.6..0.6f32).exp() };
        let balance = [(); 3].map(|()| random.random_range(0.9..1.1));
        mix_colours(simd, &mut picture.rgb, saturation, balance);

        let (shared, first) = (saturation == 0.0, random.random_range(0..FINE.area()));
        for plane in &mut picture.rgb {
            let start = if shared { first } else { random.random_range(0..FINE.area()) };
            let tone = Tone { sharpening: 0.25 * tone.sharpening, noise: colour_noise_share * tone.noise, ..tone };
            self.develop(simd, plane, COLUMNS, tone, start);
        }
        self.develop(simd, &mut picture.fine_luma, FINE.width(), tone, first);
    }

    #[simd]
    fn develop<S: Simd>(&mut self, simd: S, plane: &mut [f32], width: usize, tone: Tone, noise_start: usize) {
        let original = &mut self.scratch[..plane.len()];
        original.copy_from_slice(plane);
        for y in 0..plane.len() / width {
            let [above, row, below] = rows_around(original, width, y);
            for x in (0..width).step_by(LANES) {
                let [left, middle, right] = neighbours(simd, row, x);
                let detail = middle - (left + right + load(simd, above, x) + load(simd, below, x)) * 0.25;
                let level = (detail.mul_add(tone.sharpening, middle) * (1.0 / 255.0)).max(1e-4);
                let toned = exp(ln(level) * tone.gamma).mul_add(1.0 - tone.haze, 0.7 * tone.haze) * (255.0 * tone.gain);
                let spread = (level - 0.4).mul_add(tone.shot_share * tone.noise, tone.noise);
                let noisy = load(simd, &self.noise, noise_start + y * width + x).mul_add(spread, toned);
                store(noisy.max(0.0).min(255.0), plane, y * width + x);
            }
        }
    }
}

#[simd]
fn mix_colours<S: Simd>(simd: S, rgb: &mut [Floats; 3], saturation: f32, balance: [f32; 3]) {
    for at in (0..CELLS).step_by(LANES) {
        let grey = (load(simd, &rgb[0], at) + load(simd, &rgb[1], at) + load(simd, &rgb[2], at)) * (1.0 / 3.0);
        for (plane, gain) in rgb.iter_mut().zip(balance) {
            store((load(simd, plane, at) - grey).mul_add(saturation, grey) * gain, plane, at);
        }
    }
}
