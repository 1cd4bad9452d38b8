//! Smooth random textures.

use std::sync::LazyLock;

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

const SIDE: usize = 128;

static LATTICE: LazyLock<Box<[[f32; SIDE]]>> = LazyLock::new(|| {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    (0..SIDE).map(|_| std::array::from_fn(|_| random.random_range(-1.0..1.0))).collect()
});

/// A value from -1 to 1 that changes over about one unit.
#[inline(always)]
pub(crate) fn noise(x: f32, y: f32) -> f32 {
    let split = |value: f32| {
        let fixed = (value * 256.0) as i32;
        let share = (fixed & 255) as f32 / 256.0;
        ((fixed >> 8) as usize % SIDE, share * share * (3.0 - 2.0 * share))
    };
    let ((column, across), (row, down)) = (split(x), split(y));
    let along = |row: &[f32; SIDE]| row[column] + (row[(column + 1) % SIDE] - row[column]) * across;
    let (upper, lower) = (along(&LATTICE[row]), along(&LATTICE[(row + 1) % SIDE]));
    upper + (lower - upper) * down
}

/// Layers of ever finer noise. Those finer than `pixel`, in the same units, fade out as they would in a lens.
#[inline]
pub(super) fn layered(x: f32, y: f32, layers: usize, pixel: f32) -> f32 {
    let (mut total, mut frequency, mut strength) = (0.0, 1.0, 1.0);
    for _ in 0..layers {
        let resolved = (1.5 - frequency * pixel).min(1.0);
        if resolved <= 0.0 {
            break;
        }
        total += strength * resolved * noise((x + 0.3 * y) * frequency, (y - 0.3 * x) * frequency);
        (frequency, strength) = (frequency * 2.7, strength * 0.75);
    }
    total
}
