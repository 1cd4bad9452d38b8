//! The one pass over the result: small logits to a picture of the frame's size, by bilinear interpolation.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::frame::Size;
use crate::grid::cells::FINE;
use crate::vector::{LANES, Lanes, load, sigmoid};

/// The two cells around the centre of pixel `index` of `pixels`, and the share of the second.
#[inline(always)]
fn between(index: usize, pixels: usize, cells: usize) -> (usize, usize, f32) {
    let place = ((index as f32 + 0.5) * (cells as f32 / pixels as f32) - 0.5).max(0.0);
    let first = place as usize;
    (first, (first + 1).min(cells - 1), place - first as f32)
}

/// Sixteen cells of the row of logits that lies `between` two rows.
#[inline(always)]
fn blend<S: Simd>(simd: S, logits: &[f32], width: usize, rows: (usize, usize, f32), x: usize) -> Lanes<S> {
    let upper = load(simd, logits, rows.0 * width + x);
    (load(simd, logits, rows.1 * width + x) - upper).mul_add(rows.2, upper)
}

/// Writes 255 where the logit is over `threshold` and 0 elsewhere, and returns the number of road pixels.
///
/// Along a row the logit is piecewise linear, so the mask is a few runs whose ends can be solved for.
#[simd]
pub(crate) fn enlarge_to_mask<S: Simd>(
    simd: S,
    logits: &[f32],
    cells: Size,
    threshold: f32,
    mask: &mut [u8],
    size: Size,
) -> usize {
    let (width, mut road_pixels) = (size.width(), 0);
    let pixels_per_cell = width as f32 / cells.width() as f32;
    // Where the rows above and below agree in sign, so does everything between them.
    let (mut known_rows, mut around) = (None, [[0u16; FINE.width() / LANES]; 2]);
    for (y, row) in mask.chunks_exact_mut(width).enumerate() {
        let rows = between(y, size.height(), cells.height());
        if known_rows.replace((rows.0, rows.1)) != Some((rows.0, rows.1)) {
            for (signs, row) in around.iter_mut().zip([rows.0, rows.1]) {
                for (signs, cells) in
                    signs.iter_mut().zip(logits[row * cells.width()..][..cells.width()].as_chunks::<LANES>().0)
                {
                    *signs = load(simd, cells, 0).simd_gt(threshold).to_bitmask() as u16;
                }
            }
        }
        let (mut signs, lower): ([u64; FINE.width() / 64], [u64; FINE.width() / 64]) =
            (bytemuck::cast(around[0]), bytemuck::cast(around[1]));
        for (word, (signs, lower)) in
            signs.iter_mut().zip(lower).enumerate().filter(|(_, (upper, lower))| **upper != *lower)
        {
            let unsure = *signs ^ lower;
            for shift in [0, 16, 32, 48].into_iter().filter(|shift| (unsure >> shift) as u16 != 0) {
                let blended =
                    blend(simd, logits, cells.width(), rows, 64 * word + shift).simd_gt(threshold).to_bitmask();
                *signs ^= (*signs ^ blended << shift) & unsure & 0xffff << shift;
            }
        }
        let margin = |cell: usize| {
            let (upper, lower) = (logits[rows.0 * cells.width() + cell], logits[rows.1 * cells.width() + cell]);
            (upper + (lower - upper) * rows.2 - threshold).abs()
        };
        let (mut start, mut is_road) = (0, signs[0] & 1 == 1);
        let mut run_to = |end: usize, is_road: bool| {
            row[start..end].fill(if is_road { 255 } else { 0 });
            road_pixels += if is_road { end - start } else { 0 };
            start = end;
        };
        for (word, &bits) in signs[..cells.width() / 64].iter().enumerate() {
            let mut changes = bits ^ (bits << 1 | u64::from(is_road));
            while changes != 0 {
                let cell = 64 * word + changes.trailing_zeros() as usize;
                let crossing = cell as f32 - 0.5 + margin(cell - 1) / (margin(cell - 1) + margin(cell)).max(1e-20);
                run_to(((crossing * pixels_per_cell + 0.5) as usize).min(width), is_road);
                is_road = !is_road;
                changes &= changes - 1;
            }
        }
        run_to(width, is_road);
    }
    road_pixels
}

/// Writes the probability of road, from 0 to 255.
#[simd]
pub(crate) fn enlarge_to_probability<S: Simd>(simd: S, logits: &[f32], cells: Size, image: &mut [u8], size: Size) {
    let columns: Vec<_> = (0..size.width()).map(|x| between(x, size.width(), cells.width())).collect();
    let padded = size.width().next_multiple_of(LANES);
    let mut wide = vec![0.0; padded * cells.height()];
    for (to, from) in wide.chunks_exact_mut(padded).zip(logits.chunks_exact(cells.width())) {
        for (to, &(left, right, share)) in to.iter_mut().zip(&columns) {
            *to = from[left] + (from[right] - from[left]) * share;
        }
    }
    let mut levels = vec![0; padded];
    for (y, row) in image.chunks_exact_mut(size.width()).enumerate() {
        let rows = between(y, size.height(), cells.height());
        for x in (0..padded).step_by(LANES) {
            let level = sigmoid(blend(simd, &wide, padded, rows, x)).mul_add(255.0, 0.5);
            level.to_int::<fearless_simd::i32x16<S>>().store_slice(&mut levels[x..x + LANES]);
        }
        row.iter_mut().zip(&levels).for_each(|(to, &level)| *to = level as u8);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::road::{GRID, instruction_sets};
    use fearless_simd::dispatch;
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    fn plain_logit(logits: &[f32], cells: Size, size: Size, pixel: usize) -> f64 {
        let place = |i: usize, pixels: usize, cells: usize| {
            ((i as f64 + 0.5) * cells as f64 / pixels as f64 - 0.5).clamp(0.0, cells as f64 - 1.000_001)
        };
        let x = place(pixel % size.width(), size.width(), cells.width());
        let y = place(pixel / size.width(), size.height(), cells.height());
        let at = |dx: usize, dy: usize| f64::from(logits[(y as usize + dy) * cells.width() + x as usize + dx]);
        let across = |dy| at(0, dy) * (1.0 - x.fract()) + at(1, dy) * x.fract();
        across(0) * (1.0 - y.fract()) + across(1) * y.fract()
    }

    #[test]
    fn each_instruction_set_agrees_with_plain_interpolation_at_odd_sizes() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
        for (cells, size) in [(GRID, Size::fixed(479, 269)), (FINE, Size::fixed(33, 47)), (FINE, Size::fixed(701, 333))]
        {
            let logits: Vec<f32> = (0..cells.area()).map(|_| random.random_range(-3.0..3.0)).collect();
            for (name, level) in instruction_sets() {
                let (mut mask, mut image) = (vec![7; size.area()], vec![7; size.area()]);
                let count = dispatch!(level, simd => enlarge_to_mask(simd, &logits, cells, 0.4, &mut mask, size));
                dispatch!(level, simd => enlarge_to_probability(simd, &logits, cells, &mut image, size));
                assert_eq!(count, mask.iter().filter(|&&pixel| pixel == 255).count());
                for pixel in 0..size.area() {
                    let logit = plain_logit(&logits, cells, size, pixel);
                    let expected = if logit > 0.4 { 255 } else { 0 };
                    assert!(mask[pixel] == expected || (logit - 0.4).abs() < 1e-3, "{name} {size} pixel {pixel}");
                    assert!((f64::from(image[pixel]) - 255.0 / (1.0 + (-logit).exp())).abs() < 0.6, "{name} {size}");
                }
            }
        }
    }
}
