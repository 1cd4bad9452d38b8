//! The points of the ground that are followed from frame to frame.

use fearless_simd::{i32x16, prelude::*};
use fearless_simd_macros::simd;
use nalgebra::Vector3;

use super::activity::Activity;
use super::pyramid::{MARGIN, size_of};
use crate::grid::cells::{COLUMNS, CellSet};
use crate::ground::projector::Projector;
use crate::vector::{Floats, LANES, Lanes, load, splat, store, zeros};

/// Each level is cut into blocks of so many columns and rows, and each block gives its sharpest pixel.
const BLOCKS: [(usize, usize); 3] = [(8, 4), (4, 2), (2, 2)];
/// A pixel that is as it was counts for this share of its sharpness.
const STILL_SHARE: f32 = 0.1;
const MOST_POINTS: usize = 448;
/// A residual is expected to be this much log luma, and what a miss of this many pixels makes of the gradient.
const NOISE: f32 = 0.006;
const MISS_PX: f32 = 0.5;
/// A gradient within this angle of square to the flow is a line's, such as a kerb's, and tells nothing of the speed.
const LINE_RAD: f32 = 0.3;
const NUDGE: f32 = 1e-3;

/// The points of one level of this frame.
pub(super) struct Points {
    pub level: usize,
    pub count: usize,
    pub rays: [Floats; 3],
    /// From where the projector puts the ray to the pixel itself.
    pub offsets: [Floats; 2],
    /// One over the expected residual, and zero after the last point. `values` and `gradients` are scaled by it.
    pub scales: Floats,
    pub values: Floats,
    /// Of the value with respect to the ray.
    pub gradients: [Floats; 3],
    /// How much of the gradient runs along the flow.
    pub flow_shares: Floats,
    pub residuals: Floats,
    pub weights: Floats,
}

impl Points {
    pub fn new(level: usize) -> Self {
        let plane = |_| zeros(MOST_POINTS);
        let [scales, values, flow_shares, residuals, weights] = std::array::from_fn(plane);
        let (rays, offsets, gradients) =
            (std::array::from_fn(plane), std::array::from_fn(plane), std::array::from_fn(plane));
        Self { level, count: 0, rays, offsets, scales, values, gradients, flow_shares, residuals, weights }
    }

    /// The ray of a point that is nearer than most.
    pub fn near_ray(&self) -> Vector3<f64> {
        Vector3::from_fn(|axis, _| self.rays[axis][self.count * 3 / 4].into())
    }

    /// `ahead` is the direction of travel in the optical axes. With no `activity`, what stays counts as much as the rest.
    #[simd]
    pub fn choose<S: Simd>(
        &mut self,
        simd: S,
        [detail, last]: [&[f32]; 2],
        ground: &CellSet,
        activity: Option<&Activity>,
        ahead: &Vector3<f32>,
        projector: &Projector,
    ) {
        let ((width, height), (block_width, block_height)) = (size_of(self.level), BLOCKS[self.level]);
        let cells_per_pixel = COLUMNS as f32 / width as f32;
        let cell = |pixel: usize| pixel * COLUMNS / width;
        // Where the ground fills the picture, some rows of blocks are passed over.
        let blocks = ground.count() * width * width / (COLUMNS * COLUMNS * block_width * block_height);
        let tops = (MARGIN + 1..height - MARGIN - block_height)
            .step_by(block_height * blocks.div_ceil(MOST_POINTS * 7 / 8).max(1));
        // The coarse levels must find the motion, so they prefer what has changed. That would bias the finest.
        let still_share = if self.level == 0 { 1.0 } else { STILL_SHARE };
        self.count = 0;
        for (top, left) in tops.flat_map(|top| (0..width).step_by(LANES).map(move |left| (top, left))) {
            if !ground.touches(cell(left)..cell(left + LANES), cell(top)..cell(top + block_height) + 1) {
                continue;
            }
            // A positive float orders as its bits do, which leaves the lowest for the place.
            let mut best = i32x16::splat(simd, 0);
            for row in 0..block_height {
                let at = (top + row) * width + left;
                let across = load(simd, detail, at + 1) - load(simd, detail, at - 1);
                let down = load(simd, detail, at + width) - load(simd, detail, at - width);
                let places = i32x16::from_fn(simd, |lane| lane as i32) + (row * LANES) as i32;
                let change = load(simd, detail, at) - load(simd, last, at);
                let sharpness = across.mul_add(across, down * down);
                let worth = (change * change * 4.0).min(sharpness).max(sharpness * still_share);
                best = best.max(worth.bitcast::<i32x16<S>>() & !255 | places);
            }
            for keys in <[i32; LANES]>::from(best).chunks_exact(block_width) {
                let place = keys.iter().fold(0, |best, &key| best.max(key)) as usize & 255;
                let (x, y) = (left + place % LANES, top + place / LANES);
                if self.count < MOST_POINTS
                    && (MARGIN + 1..width - MARGIN - 1).contains(&x)
                    && ground.contains(cell(x), cell(y))
                    && let Some(ray) =
                        projector.ray_at((x as f32 + 0.5) * cells_per_pixel, (y as f32 + 0.5) * cells_per_pixel)
                {
                    let (at, point) = (y * width + x, self.count);
                    (0..3).for_each(|axis| self.rays[axis][point] = ray[axis]);
                    (self.offsets[0][point], self.offsets[1][point], self.values[point]) =
                        (x as f32, y as f32, detail[at]);
                    self.gradients[0][point] = 0.5 * (detail[at + 1] - detail[at - 1]);
                    self.gradients[1][point] = 0.5 * (detail[at + width] - detail[at - width]);
                    let sharpness = self.gradients[0][point].powi(2) + self.gradients[1][point].powi(2) + NOISE * NOISE;
                    let squared_shift_px = (detail[at] - last[at]).powi(2) / sharpness;
                    self.flow_shares[point] =
                        activity.map_or(1.0, |activity| activity.weight(cell(y) * COLUMNS + cell(x), squared_shift_px));
                    self.count += 1;
                }
            }
        }
        self.refer_to_rays(simd, ahead, projector);
    }

    /// Turns each point's pixel and its gradient there into what they are for its ray.
    #[simd]
    fn refer_to_rays<S: Simd>(&mut self, simd: S, ahead: &Vector3<f32>, projector: &Projector) {
        let (width, height) = (size_of(self.level).0 as f32, size_of(self.level).1 as f32);
        for at in (0..self.count).step_by(LANES) {
            let rays = [load(simd, &self.rays[0], at), load(simd, &self.rays[1], at), load(simd, &self.rays[2], at)];
            let (places, across, down) =
                (projector.project(rays), load(simd, &self.gradients[0], at), load(simd, &self.gradients[1], at));
            let is_point = (Lanes::from_fn(simd, |lane| lane as f32) + at as f32).simd_lt(self.count as f32);
            let expected = across.mul_add(across, down * down).mul_add(MISS_PX * MISS_PX, NOISE * NOISE).sqrt();
            let scales = (is_point & places.is_in_view).select(expected.recip(), splat(simd, 0.0));
            let (mut gradient, mut flow) = (rays, rays);
            let forward = rays[0] * ahead.x + rays[1] * ahead.y + rays[2] * ahead.z;
            for axis in 0..3 {
                let mut nudged = rays;
                nudged[axis] += NUDGE;
                let moved = projector.project(nudged);
                let change =
                    (moved.across - places.across) * across * width + (moved.down - places.down) * down * height;
                gradient[axis] = is_point.select(change * scales * (1.0 / NUDGE), scales);
                flow[axis] = rays[axis].mul_add(forward, -ahead[axis]);
            }
            // The steps of a line's pixels stand still, and would say that the vehicle does.
            let (size, flow_size) = (dot(gradient, gradient).sqrt() + 1e-6, dot(flow, flow).sqrt() + 1e-6);
            let along = dot(gradient, flow) / flow_size;
            let kept =
                (along.abs() - size * LINE_RAD).max(0.0) * (1.0 / (1.0 - LINE_RAD)) * load(simd, &self.flow_shares, at);
            for axis in 0..3 {
                store(
                    flow[axis].mul_add((kept.copysign(along) - along) / flow_size, gradient[axis]),
                    &mut self.gradients[axis],
                    at,
                );
            }
            store((kept / size) * (kept / size), &mut self.flow_shares, at);
            store(load(simd, &self.offsets[0], at) - places.across * width, &mut self.offsets[0], at);
            store(load(simd, &self.offsets[1], at) - places.down * height, &mut self.offsets[1], at);
            store(is_point.select(load(simd, &self.values, at) * scales, scales), &mut self.values, at);
            store(scales, &mut self.scales, at);
        }
    }
}

#[inline(always)]
fn dot<S: Simd>(a: [Lanes<S>; 3], b: [Lanes<S>; 3]) -> Lanes<S> {
    a[0].mul_add(b[0], a[1].mul_add(b[1], a[2] * b[2]))
}
