//! The vector type that every kernel uses, and the functions that fearless_simd lacks.

pub(crate) mod dot_product;
pub(crate) mod transpose;

use aligned_vec::{AVec, avec};
use fearless_simd::{Level, f32x16, i32x16, prelude::*};

/// Sixteen floats: one AVX-512 register, two of AVX2 or four of NEON.
pub(crate) type Lanes<S> = f32x16<S>;
pub(crate) const LANES: usize = 16;

/// Floats that start on a cache line.
pub(crate) type Floats = AVec<f32>;

pub(crate) fn zeros(length: usize) -> Floats {
    avec![0.0; length]
}

/// Every instruction set that this processor runs, best first, with its name.
pub fn instruction_sets() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let sets = vec![
        ("avx512", best.as_avx512().map(Level::Avx512)),
        ("avx2", best.as_avx2().map(Level::Avx2)),
        ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
        ("sse2", Some(Level::baseline())),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let sets = vec![(if cfg!(target_arch = "aarch64") { "neon" } else { "portable" }, Some(best))];
    sets.into_iter().filter_map(|(name, level)| Some((name, level?))).collect()
}

#[inline(always)]
pub(crate) fn splat<S: Simd>(simd: S, value: f32) -> Lanes<S> {
    Lanes::splat(simd, value)
}

#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, values: &[f32], at: usize) -> Lanes<S> {
    Lanes::from_slice(simd, &values[at..at + LANES])
}

#[inline(always)]
pub(crate) fn store<S: Simd>(lanes: Lanes<S>, values: &mut [f32], at: usize) {
    lanes.store_slice(&mut values[at..at + LANES]);
}

/// `mul_add` rounds once or twice by instruction set. What the network reads must be the same on all of them.
pub(crate) trait Unfused<S: Simd> {
    fn times_plus(self, factor: impl SimdInto<Lanes<S>, S>, addend: impl SimdInto<Lanes<S>, S>) -> Self;
}

impl<S: Simd> Unfused<S> for Lanes<S> {
    #[inline(always)]
    fn times_plus(self, factor: impl SimdInto<Self, S>, addend: impl SimdInto<Self, S>) -> Self {
        self * factor.simd_into(self.token()) + addend.simd_into(self.token())
    }
}

/// Asks for the cache line at any address. It is only a hint, and does nothing off x86-64.
#[inline(always)]
pub(crate) fn prefetch(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch cannot fault.
    unsafe {
        std::arch::x86_64::_mm_prefetch(_address.cast(), std::arch::x86_64::_MM_HINT_T1);
    }
}

/// The natural logarithm of positive numbers, to within 2e-5.
#[inline(always)]
pub(crate) fn ln<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    // Splits x into 2^exponent times a mantissa from 2/3 to 4/3.
    let bits: i32x16<S> = x.bitcast();
    let exponent = (bits - 0x3f2a_aaab) >> 23;
    let m = (bits - (exponent << 23)).bitcast::<Lanes<S>>() - 1.0;
    let series = m.times_plus(0.230_836_75, -0.279_208_58).times_plus(m, 0.331_826_06).times_plus(m, -0.498_910_34);
    exponent.to_float::<Lanes<S>>().times_plus(std::f32::consts::LN_2, (series * m).times_plus(m, m))
}

/// e to the power x, to within 6e-5 of its value. It bottoms out at e^-40, so products of results stay normal.
#[inline(always)]
pub(crate) fn exp<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let x = x.max(-40.0).min(40.0) * std::f32::consts::LOG2_E;
    let whole = x.round_ties_even();
    let r = (x - whole) * std::f32::consts::LN_2;
    let series = r.mul_add(1.0 / 24.0, 1.0 / 6.0).mul_add(r, 0.5).mul_add(r, 1.0).mul_add(r, 1.0);
    (series.bitcast::<i32x16<S>>() + (whole.to_int::<i32x16<S>>() << 23)).bitcast()
}

#[inline(always)]
pub(crate) fn sigmoid<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    (exp(-x) + 1.0).recip()
}

/// The inverse hyperbolic sine: linear near zero and logarithmic far from it.
#[inline(always)]
pub(crate) fn asinh<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    ln(x.abs() + x.mul_add(x, 1.0).sqrt()).copysign(x)
}

/// The values one column to the left of, at, and one to the right of the sixteen from `x`. Ends repeat.
#[inline(always)]
pub(crate) fn neighbours<S: Simd>(simd: S, row: &[f32], x: usize) -> [Lanes<S>; 3] {
    let middle = load(simd, row, x);
    let left = if x == 0 { middle.shift_elements_right::<1>(row[0]) } else { load(simd, row, x - 1) };
    let is_last = x + LANES == row.len();
    let right = if is_last { middle.shift_elements_left::<1>(row[x + LANES - 1]) } else { load(simd, row, x + 1) };
    [left, middle, right]
}

/// The rows above, at and below row `y` of a plane. Ends repeat.
#[inline(always)]
pub(crate) fn rows_around(plane: &[f32], width: usize, y: usize) -> [&[f32]; 3] {
    let row = |y: usize| &plane[y * width..][..width];
    [row(y.saturating_sub(1)), row(y), row((y + 1).min(plane.len() / width - 1))]
}

/// A plane's values between its pixels. Each place has a pixel to its right and below it.
#[inline(always)]
pub(crate) fn bilinear<S: Simd>(plane: &[f32], width: usize, x: Lanes<S>, y: Lanes<S>) -> Lanes<S> {
    let (simd, left, top, mut corners) = (x.token(), x.floor(), y.floor(), [[[0.0; 2]; LANES]; 2]);
    let firsts = <[i32; LANES]>::from(top.mul_add(width as f32, left).to_int::<i32x16<S>>());
    for (lane, first) in firsts.into_iter().enumerate() {
        let block = &plane[first as usize..][..width + 2];
        (corners[0][lane], corners[1][lane]) = ([block[0], block[1]], [block[width], block[width + 1]]);
    }
    let mut rows = [x; 2];
    for (row, pairs) in rows.iter_mut().zip(&corners) {
        let (first, second) = load(simd, pairs.as_flattened(), 0).deinterleave(load(simd, pairs.as_flattened(), LANES));
        *row = (second - first).mul_add(x - left, first);
    }
    (rows[1] - rows[0]).mul_add(y - top, rows[0])
}

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::dispatch;

    #[test]
    fn ln_and_exp_agree_with_the_standard_library() {
        for (name, level) in instruction_sets() {
            for step in -2000..2000 {
                let x = step as f32 * 0.0173;
                let (log, power) = dispatch!(level, simd => (ln(splat(simd, x.exp()))[3], exp(splat(simd, x))[3]));
                assert!((log - x).abs() < 4e-5, "{name}: ln gave {log} for {x}");
                assert!((power / x.exp() - 1.0).abs() < 7e-5, "{name}: exp gave {power} for {x}");
            }
        }
    }
}
