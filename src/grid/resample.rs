//! Area averaging of one plane of bytes to small planes of floats, at any ratio.
//!
//! Rows are averaged first, sixteen results at a time. That band is transposed, so averaging across is whole-vector
//! work too, and interleaved channels cost nothing extra.

use fearless_simd::{i32x16, prelude::*, u8x64, u16x32};
use fearless_simd_macros::simd;

use crate::frame::{Channel, Plane, PlaneShape, Size};
use crate::vector::{Floats, LANES, Lanes, Unfused, prefetch, splat, store, transpose};

const CHUNK_BYTES: usize = 64;
/// The weights of the rows under one result add up to this, which keeps their sum within 16 bits.
const ROW_WEIGHT: f64 = 256.0;

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Words([i32; LANES]);

/// One byte of a transposed band, and its share in a result.
#[derive(Clone, Copy)]
struct ColumnTap {
    word: u32,
    shift: u32,
    weight: f32,
}

/// The plan and scratch memory for one source plane.
pub(crate) struct Resampler {
    target: Size,
    /// For each row of the result, the source rows and their weights.
    row_taps: Vec<Vec<(usize, u16)>>,
    /// For each channel, the same number of taps for every column of the result.
    column_taps: Vec<Vec<ColumnTap>>,
    band: Vec<Words>,
    columns: Vec<Words>,
}

/// The source samples under result `index`, each with the shares of the result that end where it starts and ends.
fn overlaps(source: usize, target: usize, index: usize) -> impl Iterator<Item = (usize, f64, f64)> {
    let share = move |edge: usize| ((edge * target) as f64 / source as f64 - index as f64).clamp(0.0, 1.0);
    (index * source / target..((index + 1) * source).div_ceil(target)).map(move |i| (i, share(i), share(i + 1)))
}

impl Resampler {
    /// Both sides of `target` are multiples of sixteen.
    pub fn new(shape: PlaneShape, channels: impl Iterator<Item = Channel>, target: Size) -> Self {
        let whole = |share: f64| (share * ROW_WEIGHT).round() as u16;
        let row_taps = |y| overlaps(shape.rows, target.height(), y).map(|(i, a, b)| (i, whole(b) - whole(a))).collect();
        let column_taps = |channel: Channel| {
            let under = |x| overlaps(channel.count, target.width(), x);
            let longest = (0..target.width()).map(|x| under(x).count()).max().unwrap_or(0);
            let padded = |x| under(x).chain(std::iter::repeat((0, 0.0, 0.0))).take(longest);
            let tap = |(i, a, b): (usize, f64, f64)| {
                let byte = (channel.offset + channel.step * i) as u32;
                ColumnTap { word: byte / 4, shift: 8 * (byte % 4), weight: (b - a) as f32 }
            };
            (0..target.width()).flat_map(padded).map(tap).collect()
        };
        let words = vec![Words::default(); LANES * shape.row_bytes.div_ceil(CHUNK_BYTES)];
        Self {
            target,
            row_taps: (0..target.height()).map(row_taps).collect(),
            column_taps: channels.map(column_taps).collect(),
            band: words.clone(),
            columns: words,
        }
    }

    pub fn channels(&self) -> usize {
        self.column_taps.len()
    }

    /// Writes one plane of the target size for each channel.
    #[simd]
    pub fn run<S: Simd>(&mut self, simd: S, plane: Plane<'_>, results: &mut [Floats]) {
        let (width, chunks) = (self.target.width(), self.band.len() / LANES);
        for (index, row_taps) in self.row_taps.as_chunks::<LANES>().0.iter().enumerate() {
            for (taps, row) in row_taps.iter().zip(self.band.chunks_exact_mut(chunks)) {
                average_rows(simd, plane, taps, row);
            }
            for (chunk, columns) in self.columns.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                let mut rows = [i32x16::splat(simd, 0); LANES];
                for (y, row) in rows.iter_mut().enumerate() {
                    *row = i32x16::load_array_ref(simd, &self.band[y * chunks + chunk].0);
                }
                for (column, words) in transpose(rows).iter().zip(columns) {
                    column.store_array(&mut words.0);
                }
            }
            for (taps, result) in self.column_taps.iter().zip(&mut *results) {
                average_columns(simd, &self.columns, taps, &mut result[index * LANES * width..][..LANES * width]);
            }
        }
    }
}

/// The end of a plane, where a whole chunk cannot be read.
#[cold]
fn last_chunk(bytes: &[u8]) -> [u8; CHUNK_BYTES] {
    let mut chunk = [0; CHUNK_BYTES];
    chunk[..bytes.len()].copy_from_slice(bytes);
    chunk
}

#[inline(always)]
fn average_rows<S: Simd>(simd: S, plane: Plane, taps: &[(usize, u16)], result: &mut [Words]) {
    // Many rows are read side by side, which the processor does not foresee.
    let ahead = taps.len() * plane.stride;
    for (chunk, words) in result.iter_mut().enumerate() {
        let (mut even, mut odd) = (u16x32::splat(simd, 128), u16x32::splat(simd, 128));
        for &(row, weight) in taps {
            let rest = &plane.bytes[row * plane.stride + chunk * CHUNK_BYTES..];
            prefetch(rest.as_ptr().wrapping_add(ahead));
            let pairs: u16x32<S> = match rest.first_chunk() {
                Some(bytes) => u8x64::load_array_ref(simd, bytes).bitcast(),
                None => u8x64::load_array(simd, last_chunk(rest)).bitcast(),
            };
            even += (pairs & 0xff) * weight;
            odd += (pairs >> 8) * weight;
        }
        ((even >> 8) | (odd & 0xff00)).bitcast::<i32x16<S>>().store_array(&mut words.0);
    }
}

#[inline(always)]
fn average_columns<S: Simd>(simd: S, columns: &[Words], taps: &[ColumnTap], result: &mut [f32]) {
    let width = result.len() / LANES;
    let per_column = taps.len() / width;
    for (block, taps) in taps.chunks_exact(LANES * per_column).enumerate() {
        let mut sums = [splat(simd, 0.0); LANES];
        for (sum, taps) in sums.iter_mut().zip(taps.chunks_exact(per_column)) {
            let mut total = splat(simd, 0.0);
            for tap in taps {
                let bytes = (i32x16::load_array_ref(simd, &columns[tap.word as usize].0) >> tap.shift) & 0xff;
                total = bytes.to_float::<Lanes<S>>().times_plus(tap.weight, total);
            }
            *sum = total;
        }
        for (y, row) in transpose(sums).iter().enumerate() {
            store(*row, result, y * width + block * LANES);
        }
    }
}
