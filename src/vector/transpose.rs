//! Swaps rows and columns.

use fearless_simd::{f32x4, prelude::*};

use super::{LANES, Lanes};

/// Of `N` vectors of `N` lanes.
#[inline(always)]
pub(crate) fn transpose<S: Simd, V: SimdBase<S>, const N: usize>(rows: [V; N]) -> [V; N] {
    #[inline(always)]
    fn riffle<S: Simd, V: SimdBase<S>, const N: usize>(rows: [V; N]) -> [V; N] {
        let mut next = rows;
        for i in 0..N / 2 {
            (next[2 * i], next[2 * i + 1]) = rows[i].interleave(rows[i + N / 2]);
        }
        next
    }
    const { assert!(N == 4 || N == 8 || N == 16) };
    let rows = riffle(riffle(rows));
    let rows = if N > 4 { riffle(rows) } else { rows };
    if N > 8 { riffle(rows) } else { rows }
}

/// Of a square of sixteen words a side, at the start of two planes whose rows are these strides apart.
#[inline(always)]
pub(crate) fn transpose_square<S: Simd>(simd: S, from: &[f32], to: &mut [f32], strides: [usize; 2]) {
    // Narrower registers neither hold the whole square nor shuffle cheaply across their halves.
    match S::f32s::LEN {
        LANES => in_tiles::<S, Lanes<S>, LANES>(simd, from, to, strides),
        _ => in_tiles::<S, f32x4<S>, 4>(simd, from, to, strides),
    }
}

#[inline(always)]
fn in_tiles<S: Simd, V: SimdBase<S, Element = f32>, const N: usize>(
    simd: S,
    from: &[f32],
    to: &mut [f32],
    [from_stride, to_stride]: [usize; 2],
) {
    for top in (0..LANES).step_by(N) {
        let rows: [_; N] = std::array::from_fn(|row| &from[(top + row) * from_stride..][..LANES]);
        for left in (0..LANES).step_by(N) {
            let mut tile = [V::splat(simd, 0.0); N];
            for (vector, row) in tile.iter_mut().zip(rows) {
                *vector = V::from_slice(simd, &row[left..left + N]);
            }
            for (row, vector) in transpose(tile).into_iter().enumerate() {
                vector.store_slice(&mut to[(left + row) * to_stride..][..LANES][top..top + N]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::vector::instruction_sets;

    #[test]
    fn tiles_of_either_size_turn_the_square_and_nothing_beside_it() {
        let (from, strides): (Vec<_>, _) = ((0..LANES * 19).map(|word| word as f32).collect(), [19, 17]);
        let expected: Vec<_> =
            (0..LANES * 17).map(|at| if at % 17 < LANES { from[at % 17 * 19 + at / 17] } else { -1.0 }).collect();
        for (name, level) in instruction_sets() {
            let [mut whole, mut tiled] = [(); 2].map(|()| vec![-1.0; expected.len()]);
            dispatch!(level, simd => in_tiles::<_, Lanes<_>, LANES>(simd, &from, &mut whole, strides));
            dispatch!(level, simd => in_tiles::<_, f32x4<_>, 4>(simd, &from, &mut tiled, strides));
            assert!(whole == expected && tiled == expected, "{name}");
        }
    }
}
