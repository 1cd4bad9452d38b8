//! The one pass over the frame: any size and pixel format to a small upright picture.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::cells::{CELLS, FINE, GRID};
use super::resample::Resampler;
use crate::frame::{Channel, Frame, Orientation, PixelFormat, PlaneShape, Size};
use crate::vector::{Floats, LANES, load, store, zeros};

/// A frame at the model's resolution, upright and in full range (0 to 255).
pub(crate) struct Reduced {
    /// Red, green and blue on the grid.
    pub rgb: [Floats; 3],
    /// Luma at twice the grid's resolution; empty unless asked for.
    pub fine_luma: Floats,
    plan: Option<Plan>,
    /// The frame's own channels, at the grid's resolution or twice that.
    channels: [Floats; 3],
    scratch: Floats,
}

/// A frame's format, stored size and pixel step, and whether it is transposed.
type Layout = (PixelFormat, Size, Option<usize>, bool);

struct Plan {
    layout: Layout,
    resamplers: Vec<Resampler>,
    /// The upright size that each channel is reduced to.
    sizes: Vec<Size>,
}

impl Plan {
    fn new(layout @ (format, size, pixel_step, transpose): Layout, first_plane: Size) -> Self {
        // Planar 4:2:2 goes the way of packed, so that a recording of YUYV replays to the very same masks.
        let target = |plane| if plane == 0 || format == PixelFormat::Yuv422 { first_plane } else { GRID };
        // Only brightness is wanted finer than the grid.
        let sizes: Vec<_> = (0..format.channels(size).count())
            .map(|channel| if channel == 0 || format.is_rgb() { first_plane } else { GRID })
            .collect();
        let stored = Orientation { transpose, ..Orientation::UPRIGHT };
        let resampler = |(plane, shape): (usize, PlaneShape)| {
            let channels = format.channels(size).zip(&sizes).filter(|(channel, _)| channel.plane == plane);
            let channels = channels.map(|(channel, &wanted)| {
                (Channel { step: pixel_step.unwrap_or(channel.step), ..channel }, wanted != target(plane))
            });
            let row_bytes =
                pixel_step.map_or(shape.row_bytes, |step| step * (size.width() - 1) + shape.row_bytes / size.width());
            Resampler::new(PlaneShape { row_bytes, ..shape }, channels, stored.turn(target(plane)))
        };
        Self { layout, resamplers: format.plane_shapes(size).enumerate().map(resampler).collect(), sizes }
    }
}

impl Reduced {
    pub fn new(with_fine_luma: bool) -> Self {
        let largest = if with_fine_luma { FINE.area() } else { CELLS };
        Self {
            rgb: std::array::from_fn(|_| zeros(CELLS)),
            fine_luma: zeros(if with_fine_luma { largest } else { 0 }),
            plan: None,
            channels: std::array::from_fn(|_| zeros(largest)),
            scratch: zeros(largest),
        }
    }

    #[simd]
    pub fn sample<S: Simd>(&mut self, simd: S, frame: &Frame<'_>) {
        let layout = (frame.format(), frame.stored_size(), frame.pixel_step, frame.orientation.transpose);
        self.plan.take_if(|plan| plan.layout != layout);
        let first_plane = if self.fine_luma.is_empty() { GRID } else { FINE };
        let plan = self.plan.get_or_insert_with(|| Plan::new(layout, first_plane));

        let mut next = 0;
        for (resampler, plane) in plan.resamplers.iter_mut().zip(frame.planes()) {
            resampler.run(simd, *plane, &mut self.channels[next..]);
            next += resampler.channels();
        }
        if frame.orientation != Orientation::UPRIGHT {
            for (channel, size) in self.channels.iter_mut().zip(&plan.sizes) {
                frame.orientation.apply(&channel[..size.area()], &mut self.scratch[..size.area()], size.width());
                std::mem::swap(channel, &mut self.scratch);
            }
        }
        for ((channel, size), coarse) in self.channels.iter().zip(&plan.sizes).zip(&mut self.rgb) {
            match *size {
                GRID => coarse.copy_from_slice(&channel[..CELLS]),
                _ => halve(simd, channel, FINE.width(), coarse),
            }
        }
        self.measure_fine_luma(simd, frame);
        if !frame.format().is_rgb() {
            self.convert_to_rgb(simd, frame);
        }
    }

    #[inline(always)]
    fn measure_fine_luma<S: Simd>(&mut self, simd: S, frame: &Frame) {
        let (black, gain, _) = frame.colour.levels();
        let [first, second, third] = self.channels.each_ref().map(|channel| &channel[..]);
        let (fine_luma, is_rgb) = (&mut self.fine_luma[..], frame.format().is_rgb());
        let [red, green, blue] = frame.colour.matrix.luma_weights();
        for at in (0..fine_luma.len()).step_by(LANES) {
            let luma = match is_rgb {
                true => load(simd, first, at) * red + load(simd, second, at) * green + load(simd, third, at) * blue,
                false => ((load(simd, first, at) - black) * gain).max(0.0).min(255.0),
            };
            store(luma, fine_luma, at);
        }
    }

    #[inline(always)]
    fn convert_to_rgb<S: Simd>(&mut self, simd: S, frame: &Frame) {
        let (black, luma_gain, chroma_gain) = frame.colour.levels();
        let chroma_gain = if frame.format() == PixelFormat::Grey { 0.0 } else { chroma_gain };
        let [red, green, blue] = frame.colour.matrix.luma_weights();
        let [first, second, third] = self.rgb.each_mut().map(|plane| &mut plane[..CELLS]);
        for at in (0..CELLS).step_by(LANES) {
            let luma = (load(simd, first, at) - black) * luma_gain;
            let more_blue = (load(simd, second, at) - 128.0) * (2.0 * (1.0 - blue) * chroma_gain);
            let more_red = (load(simd, third, at) - 128.0) * (2.0 * (1.0 - red) * chroma_gain);
            let less_green = more_red * (red / green) + more_blue * (blue / green);
            store((luma + more_red).max(0.0).min(255.0), first, at);
            store((luma - less_green).max(0.0).min(255.0), second, at);
            store((luma + more_blue).max(0.0).min(255.0), third, at);
        }
    }
}

/// Averages each two by two block of a plane whose rows have `width` values.
#[inline(always)]
pub(crate) fn halve<S: Simd>(simd: S, fine: &[f32], width: usize, coarse: &mut [f32]) {
    for (rows, result) in fine.chunks_exact(2 * width).zip(coarse.chunks_exact_mut(width / 2)) {
        for x in (0..width / 2).step_by(LANES) {
            let left = load(simd, rows, 2 * x) + load(simd, rows, width + 2 * x);
            let right = load(simd, rows, 2 * x + LANES) + load(simd, rows, width + 2 * x + LANES);
            let (even, odd) = left.deinterleave(right);
            store((even + odd) * 0.25, result, x);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::{FrameBuffer, Plane, Stamp};
    use crate::vector::instruction_sets;
    use fearless_simd::dispatch;
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    /// The mean of a channel over one cell of `target`, pixel by pixel.
    fn plain_mean(frame: &Frame, channel: usize, target: Size, cell: usize) -> f32 {
        let channel = frame.format().channels(frame.stored_size()).nth(channel).unwrap();
        let rows = frame.format().plane_shapes(frame.stored_size()).nth(channel.plane).unwrap().rows;
        let plane = frame.planes()[channel.plane];
        let covered = |count: usize, cells: usize, index: usize| {
            let (start, end) = ((index * count) as f32 / cells as f32, ((index + 1) * count) as f32 / cells as f32);
            let share = move |i: usize| (end.min(i as f32 + 1.0) - start.max(i as f32)) / (end - start);
            (start as usize..end.ceil() as usize).map(move |i| (i, share(i)))
        };
        let mut sum = 0.0;
        for (y, down) in covered(rows, target.height(), cell / target.width()) {
            for (x, across) in covered(channel.count, target.width(), cell % target.width()) {
                sum += down * across * f32::from(plane.bytes[y * plane.stride + channel.offset + channel.step * x]);
            }
        }
        sum
    }

    #[test]
    fn each_instruction_set_agrees_with_a_plain_average_at_odd_sizes_and_strides() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        for (width, height, padding) in [(33, 35, 0), (479, 269, 7), (321, 1001, 64), (97, 1301, 3), (1283, 97, 1)] {
            let size = Size::fixed(width, height);
            for format in PixelFormat::ALL {
                let noise = |shape: crate::frame::PlaneShape| {
                    let stride = shape.row_bytes + padding;
                    let mut bytes: Vec<u8> = (0..stride * shape.rows - padding).map(|_| random.random()).collect();
                    // At this height only some rows are read, so each byte drifts slowly down its column.
                    for at in (0..bytes.len()).rev().filter(|_| height == 1001) {
                        bytes[at] = bytes[at % stride] / 2 + (at / stride / 8) as u8;
                    }
                    (bytes, stride)
                };
                let storage: Vec<_> = format.plane_shapes(size).map(noise).collect();
                let planes: Vec<_> = storage.iter().map(|(bytes, stride)| Plane { bytes, stride: *stride }).collect();
                let frame = Frame::new(format, size, &planes, Stamp(0)).unwrap();
                for ((name, level), fine) in instruction_sets().into_iter().flat_map(|set| [(set, false), (set, true)])
                {
                    let mut reduced = Reduced::new(fine);
                    dispatch!(level, simd => reduced.sample(simd, &frame));
                    for (channel, &target) in reduced.plan.as_ref().unwrap().sizes.iter().enumerate() {
                        for cell in (0..target.area()).rev().step_by(3) {
                            let error = reduced.channels[channel][cell] - plain_mean(&frame, channel, target, cell);
                            // Row weights have eight bits, and so has their result.
                            assert!(error.abs() < 2.5, "{name} {format} {size} cell {cell}: off by {error}");
                        }
                    }
                }
            }
        }
    }

    /// The fine luma down one column of a grey picture whose rows have these levels.
    fn fine_column(height: usize, level_of_row: impl FnMut(usize) -> u8) -> Vec<f32> {
        let pixels: Vec<_> = (0..height).map(level_of_row).flat_map(|level| [level; 3 * 64]).collect();
        let frame = Frame::packed(PixelFormat::Rgb, Size::fixed(64, height), &pixels, Stamp(0)).unwrap();
        let mut reduced = Reduced::new(true);
        dispatch!(fearless_simd::Level::new(), simd => reduced.sample(simd, &frame));
        reduced.fine_luma.iter().step_by(FINE.width()).copied().collect()
    }

    #[test]
    fn reading_only_some_rows_loses_no_field_and_no_thin_bar_and_adds_no_bias() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
        for height in [640, 720, 1080, 1081, 1279] {
            let interlaced = fine_column(height, |y| [20, 220][y % 2]);
            assert!(interlaced.iter().all(|luma| (luma - 120.0).abs() < 0.01), "{height}");
            let thickness = height.div_ceil(2 * FINE.height());
            for top in (0..30).chain(height - 30..=height - thickness) {
                let bar = fine_column(height, |y| if (top..top + thickness).contains(&y) { 200 } else { 0 });
                assert!(bar.iter().sum::<f32>() > 49.0, "{height}: a bar from row {top}");
            }
            let mean =
                (0..20).flat_map(|_| fine_column(height, |_| random.random_range(100..104))).sum::<f32>() / 3200.0;
            assert!((mean - 101.5).abs() < 0.1, "{height}: {mean}");
        }
    }

    #[test]
    fn every_colour_format_gives_the_same_colours() {
        let size = Size::fixed(160, 120);
        let pixels = [180, 90, 40].repeat(size.area());
        let rgb = Frame::packed(PixelFormat::Rgb, size, &pixels, Stamp(0)).unwrap();
        for format in PixelFormat::ALL {
            let (mut buffer, mut reduced) = (FrameBuffer::default(), Reduced::new(true));
            buffer.encode_from_rgb(&rgb, format);
            dispatch!(fearless_simd::Level::new(), simd => reduced.sample(simd, &buffer.frame()));
            let expected = if format == PixelFormat::Grey { [111.2; 3] } else { [180.0, 90.0, 40.0] };
            for (plane, expected) in reduced.rgb.iter().zip(expected) {
                assert!((plane[777] - expected).abs() < 1.5, "{format}: {} for {expected}", plane[777]);
            }
            assert!((reduced.fine_luma[777] - 111.2).abs() < 1.0, "{format}");
        }
    }
}
