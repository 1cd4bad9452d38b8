//! Area averaging of one plane of bytes to small planes of floats, at any ratio.
//!
//! Rows are averaged first, sixteen results at a time. That band is transposed, so averaging across is whole-vector
//! work too, and interleaved channels cost nothing extra.

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use fearless_simd::{i8x64, i32x16, prelude::*, u8x64, u16x32};
use fearless_simd_macros::simd;

use crate::frame::{Channel, Plane, PlaneShape, Size};
use crate::vector::dot_product::{PartialSums, QUAD, SignedQuads};
use crate::vector::transpose::transpose_square;
use crate::vector::{Floats, LANES, Lanes, Unfused, load, prefetch, store};

const CHUNK_BYTES: usize = LANES * QUAD;
/// The weights of the rows under one result add up to this, which keeps their sum within 16 bits.
const ROW_WEIGHT: f64 = 256.0;
/// Those of its columns add up to this, or to half if one would be too large for a dot product. Usual widths divide it.
const COLUMN_WEIGHT: f64 = 240.0;
/// Where so many are over half of the rows under a result, only they are read. A smaller share would let a dark picture's noise in.
const SAMPLED_ROWS: usize = 4;
/// The band holds each level less this, as a signed byte.
const MIDDLE_LEVEL: u8 = 128;

/// The source rows under one row of the result.
enum Rows {
    Weighted(Vec<(usize, u16)>),
    Sampled(SampledRows),
}

type SampledRows = [usize; SAMPLED_ROWS];

/// Four bytes of a transposed band, and their weights in a result.
#[derive(Clone, Copy, Default)]
struct ColumnTap {
    word: u32,
    weights: [u8; QUAD],
}

struct ChannelPlan {
    /// Whether its result has half the target's width and height.
    is_halved: bool,
    /// The same number for every column of the result.
    taps: Vec<ColumnTap>,
    /// One over the sum of a column's weights.
    scale: f32,
}

/// The plan and scratch memory for one source plane.
pub(crate) struct Resampler {
    target: Size,
    rows: Vec<Rows>,
    channels: Vec<ChannelPlan>,
    band: Vec<SignedQuads>,
    columns: Vec<SignedQuads>,
}

/// The source samples under result `index`, with whole weights that add up to `total`.
fn overlaps(source: usize, target: usize, index: usize, total: f64) -> impl Iterator<Item = (usize, u16)> {
    let share = move |edge: usize| ((edge * target) as f64 / source as f64 - index as f64).clamp(0.0, 1.0);
    let weight_before = move |edge: usize| (share(edge) * total).round() as u16;
    let samples = index * source / target..((index + 1) * source).div_ceil(target);
    samples.map(move |i| (i, weight_before(i + 1) - weight_before(i)))
}

impl Rows {
    fn under(source: usize, target: usize, index: usize) -> Self {
        if !(SAMPLED_ROWS..2 * SAMPLED_ROWS).contains(&(source / target)) {
            return Self::Weighted(overlaps(source, target, index, ROW_WEIGHT).collect());
        }
        // In pairs, so that both fields of an interlaced picture count alike.
        let [upper, lower] = [1, 3].map(|quarters| ((4 * index + quarters) * source + 2 * target) / (4 * target));
        Self::Sampled([upper - 1, upper, lower - 1, lower])
    }
}

impl ChannelPlan {
    fn new(channel: Channel, width: usize, is_halved: bool) -> Self {
        let total = if channel.count >= 2 * width { COLUMN_WEIGHT } else { COLUMN_WEIGHT / 2.0 };
        let under = |x| {
            let mut taps = Vec::<ColumnTap>::new();
            for (sample, weight) in overlaps(channel.count, width, x, total) {
                let byte = channel.offset + channel.step * sample;
                let word = (byte / QUAD) as u32;
                let tap = match taps.last_mut() {
                    Some(tap) if tap.word == word => tap,
                    _ => taps.push_mut(ColumnTap { word, weights: [0; QUAD] }),
                };
                tap.weights[byte % QUAD] = weight as u8;
            }
            taps
        };
        let columns: Vec<_> = (0..width).map(under).collect();
        let longest = columns.iter().map(Vec::len).max().unwrap_or(0);
        let padded = |taps: Vec<_>| taps.into_iter().chain(std::iter::repeat(ColumnTap::default())).take(longest);
        Self { is_halved, taps: columns.into_iter().flat_map(padded).collect(), scale: total.recip() as f32 }
    }
}

impl Resampler {
    /// Each channel comes with whether it is wanted at half the `target`. The sides of a result are multiples of sixteen.
    pub fn new(shape: PlaneShape, channels: impl Iterator<Item = (Channel, bool)>, target: Size) -> Self {
        let plan = |(channel, is_halved)| ChannelPlan::new(channel, target.width() >> u8::from(is_halved), is_halved);
        let chunks = vec![SignedQuads::zeroed(); LANES * shape.row_bytes.div_ceil(CHUNK_BYTES)];
        Self {
            target,
            rows: (0..target.height()).map(|y| Rows::under(shape.rows, target.height(), y)).collect(),
            channels: channels.map(plan).collect(),
            band: chunks.clone(),
            columns: chunks,
        }
    }

    pub fn channels(&self) -> usize {
        self.channels.len()
    }

    /// Writes one plane for each channel.
    #[simd]
    pub fn run<S: Simd>(&mut self, simd: S, plane: Plane<'_>, results: &mut [Floats]) {
        let (width, chunks) = (self.target.width(), self.band.len() / LANES);
        for (index, band_rows) in self.rows.as_chunks::<LANES>().0.iter().enumerate() {
            for (y, (rows, result)) in band_rows.iter().zip(self.band.chunks_exact_mut(chunks)).enumerate() {
                match (rows, self.rows.get(index * LANES + y + 1)) {
                    (Rows::Weighted(taps), _) => average_rows(simd, plane, taps, result),
                    (Rows::Sampled(rows), Some(Rows::Sampled(next))) => sample_rows(simd, plane, *rows, *next, result),
                    (Rows::Sampled(rows), _) => sample_rows(simd, plane, *rows, *rows, result),
                }
            }
            for (chunk, columns) in self.columns.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                let strides = [chunks * LANES, LANES];
                transpose_square(simd, cast_slice(&self.band[chunk..]), cast_slice_mut(columns), strides);
            }
            for (channel, result) in self.channels.iter().zip(&mut *results) {
                let length = if channel.is_halved { LANES * width / 4 } else { LANES * width };
                average_columns(simd, &self.columns, channel, &mut result[index * length..][..length]);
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

/// Many rows are read side by side, which the processor does not foresee, so it also asks for what is `ahead` bytes on.
#[inline(always)]
fn read_chunk<S: Simd>(simd: S, bytes: &[u8], at: usize, ahead: usize) -> u8x64<S> {
    prefetch(bytes.as_ptr().wrapping_add(at + ahead));
    match bytes.get(at..at + CHUNK_BYTES) {
        Some(chunk) => u8x64::from_slice(simd, chunk),
        None => u8x64::load_array(simd, last_chunk(&bytes[at..])),
    }
}

#[inline(always)]
fn write_chunk<S: Simd>(levels: u8x64<S>, chunk: &mut SignedQuads) {
    (levels ^ MIDDLE_LEVEL).bitcast::<i8x64<S>>().store_array(&mut chunk.0);
}

#[inline(always)]
fn average_rows<S: Simd>(simd: S, plane: Plane, taps: &[(usize, u16)], result: &mut [SignedQuads]) {
    for (chunk, result) in result.iter_mut().enumerate() {
        let (mut even, mut odd) = (u16x32::splat(simd, 128), u16x32::splat(simd, 128));
        for &(row, weight) in taps {
            let at = row * plane.stride + chunk * CHUNK_BYTES;
            let pairs: u16x32<S> = read_chunk(simd, plane.bytes, at, taps.len() * plane.stride).bitcast();
            even += (pairs & 0xff) * weight;
            odd += (pairs >> 8) * weight;
        }
        write_chunk(((even >> 8) | (odd & 0xff00)).bitcast(), result);
    }
}

#[inline(always)]
fn sample_rows<S: Simd>(simd: S, plane: Plane, rows: SampledRows, next: SampledRows, result: &mut [SignedQuads]) {
    let starts: [_; SAMPLED_ROWS] =
        std::array::from_fn(|i| (rows[i] * plane.stride, (next[i] - rows[i]) * plane.stride));
    for (chunk, result) in result.iter_mut().enumerate() {
        let mut read = [u8x64::splat(simd, 0); SAMPLED_ROWS];
        for (levels, (start, ahead)) in read.iter_mut().zip(starts) {
            *levels = read_chunk(simd, plane.bytes, start + chunk * CHUNK_BYTES, ahead);
        }
        // Means that cannot overflow. The pairs' round up and theirs down, which leaves no bias.
        let [a, b, c, d] = read;
        let (upper, lower) = ((a | b) - ((a ^ b) >> 1), (c | d) - ((c ^ d) >> 1));
        write_chunk((upper & lower) + ((upper ^ lower) >> 1), result);
    }
}

#[inline(always)]
fn average_columns<S: Simd>(simd: S, columns: &[SignedQuads], channel: &ChannelPlan, result: &mut [f32]) {
    let width = result.len() / if channel.is_halved { LANES / 2 } else { LANES };
    let (per_column, [mut square, mut turned]) = (channel.taps.len() / width, [[0.0; LANES * LANES]; 2]);
    let zero = i32x16::splat(simd, 0);
    for (block, taps) in channel.taps.chunks_exact(LANES * per_column).enumerate() {
        for (column, taps) in taps.chunks_exact(per_column).enumerate() {
            let mut sums = PartialSums::<S, false>::begin(zero);
            for tap in taps {
                sums.add(tap.weights, &columns[tap.word as usize]);
            }
            let mean = sums.end(zero).to_float::<Lanes<S>>().times_plus(channel.scale, f32::from(MIDDLE_LEVEL));
            store(mean, &mut square, column * LANES);
        }
        if channel.is_halved {
            transpose_square(simd, &square, &mut turned, [LANES; 2]);
            for (y, pair) in turned.as_chunks::<{ 2 * LANES }>().0.iter().enumerate() {
                store((load(simd, pair, 0) + load(simd, pair, LANES)) * 0.5, result, y * width + block * LANES);
            }
        } else {
            transpose_square(simd, &square, &mut result[block * LANES..], [LANES, width]);
        }
    }
}
