//! The camera's pitch, from where the lines along the road meet. Bare road does not flow, but its edges still converge.

use arrayvec::ArrayVec;
use nalgebra::{Matrix3, Vector2, Vector3};

use super::pyramid::{MARGIN, size_of};
use crate::grid::cells::{COLUMNS, CellSet};
use crate::ground::projector::Projector;

/// A line is looked for in each block of so many pixels of the finest level.
const BLOCK_WIDTH: usize = 8;
const BLOCK_HEIGHT: usize = 4;
/// A line's mean step of log luma, and how well its steps agree in direction.
const LEAST_STEP: f32 = 0.012;
const LEAST_COHERENCE: f32 = 0.85;
/// What rises less steeply than this lies across the road.
const LEAST_SLOPE: f32 = 0.12;
/// Two lines must cross at this sine, and within this angle of straight ahead.
const LEAST_CROSSING: f32 = 0.4;
const MOST_BEARING_RAD: f32 = 0.5;

const BINS: usize = 400;
const BIN_DEG: f32 = 0.25;
/// Votes are counted for this long. A verdict needs so many a frame, and this share of them within so many bins of it.
const BALLOT_S: f64 = 0.5;
const LEAST_VOTES: u32 = 6;
const LEAST_SHARE: f32 = 0.35;
const AGREEING_BINS: usize = 6;
/// A road may climb this far above the horizon. A verdict that needs more is wrong, and would make every range too long.
const MOST_CLIMB_DEG: f64 = 3.0;

/// The pitch at which the road's far end would lie on the horizon.
pub(super) fn pitch_by_far_end(ground: &CellSet, projector: &Projector) -> Option<f64> {
    let ray =
        projector.cell_rays[ground.bounds().1.start * COLUMNS + COLUMNS / 2].filter(|_| *ground != CellSet::EMPTY)?;
    Some(f64::from(-ray.y).atan2(ray.z.into()))
}

/// Votes for the pitch, each from two lines that lie side by side. Those meet on the horizon even in a bend.
pub(super) struct HorizonFinder {
    votes: [u32; BINS],
    frames: u32,
    counted_s: f64,
}

impl HorizonFinder {
    pub fn new() -> Self {
        Self { votes: [0; BINS], frames: 0, counted_s: 0.0 }
    }

    /// Takes a frame's finest detail, and now and then returns the pitch in radians.
    ///
    /// `unpitched` turns the optical axes to the vehicle's, for a camera that is only rolled.
    pub fn observe(
        &mut self,
        detail: &[f32],
        ground: &CellSet,
        projector: &Projector,
        unpitched: &Matrix3<f32>,
        elapsed_s: f64,
    ) -> Option<f64> {
        let (width, height) = size_of(0);
        for top in (MARGIN + 1..height - MARGIN - BLOCK_HEIGHT).step_by(BLOCK_HEIGHT) {
            let lines: ArrayVec<_, { size_of(0).0 / BLOCK_WIDTH }> = (MARGIN + 1..width - MARGIN - BLOCK_WIDTH)
                .step_by(BLOCK_WIDTH)
                .filter(|left| ground.contains((left + BLOCK_WIDTH / 2) / 2, (top + BLOCK_HEIGHT / 2) / 2))
                .filter_map(|left| line_in_block(detail, left, top, projector))
                .map(|line| line.map(|vector| unpitched * vector))
                .collect();
            for (index, first) in lines.iter().enumerate() {
                lines[..index].iter().for_each(|second| self.vote(first, second));
            }
        }
        (self.frames, self.counted_s) = (self.frames + 1, self.counted_s + elapsed_s);
        let pitch = (self.counted_s >= BALLOT_S).then(|| std::mem::replace(self, Self::new()))?.verdict()?;
        (pitch > pitch_by_far_end(ground, projector)? - MOST_CLIMB_DEG.to_radians()).then_some(pitch)
    }

    fn vote(&mut self, [ray, normal]: &[Vector3<f32>; 2], [_, other_normal]: &[Vector3<f32>; 2]) {
        let meeting = normal.cross(other_normal);
        let meeting = meeting * meeting.x.signum();
        let pitch = meeting.z.atan2(meeting.x);
        let is_ahead = meeting.y.atan2(meeting.x).abs() < MOST_BEARING_RAD && pitch > ray.z.atan2(ray.x);
        let bin = pitch.to_degrees() / BIN_DEG + BINS as f32 / 2.0;
        if is_ahead && meeting.norm() > LEAST_CROSSING && (0.0..BINS as f32).contains(&bin) {
            self.votes[bin as usize] += 1;
        }
    }

    fn verdict(&self) -> Option<f64> {
        let (all, windows) = (self.votes.iter().sum::<u32>(), self.votes.windows(2 * AGREEING_BINS + 1));
        let (first, window) = windows.enumerate().max_by_key(|(_, window)| window.iter().sum::<u32>())?;
        let agreeing = window.iter().sum::<u32>();
        let moment = window.iter().zip(0..).map(|(votes, bin)| votes * bin).sum::<u32>();
        let bin = first as f32 + 0.5 + moment as f32 / agreeing as f32;
        (agreeing >= LEAST_VOTES * self.frames && agreeing as f32 >= LEAST_SHARE * all as f32)
            .then(|| f64::from((bin - BINS as f32 / 2.0) * BIN_DEG).to_radians())
    }
}

/// A ray through the line, and the normal of the plane that holds the line and the camera.
fn line_in_block(detail: &[f32], left: usize, top: usize, projector: &Projector) -> Option<[Vector3<f32>; 2]> {
    let width = size_of(0).0;
    let (mut xx, mut yy, mut xy, mut moment) = (0.0, 0.0, 0.0, Vector2::zeros());
    for y in top..top + BLOCK_HEIGHT {
        for x in left..left + BLOCK_WIDTH {
            let at = y * width + x;
            // Scharr's weights. Plain differences would turn thin lines towards the diagonal.
            let step = |along: usize, aside: usize| {
                let at_offset = |at: usize| detail[at + along] - detail[at - along];
                (10.0 * at_offset(at) + 3.0 * (at_offset(at - aside) + at_offset(at + aside))) / 16.0
            };
            let (across, down) = (step(1, width), step(width, 1));
            (xx, yy, xy) = (xx + across * across, yy + down * down, xy + across * down);
            moment += Vector2::new(x as f32 + 0.5, y as f32 + 0.5) * (across * across + down * down);
        }
    }
    let energy: f32 = xx + yy;
    let is_line = energy > (BLOCK_WIDTH * BLOCK_HEIGHT) as f32 * (2.0 * LEAST_STEP).powi(2)
        && (xx - yy).hypot(2.0 * xy) > LEAST_COHERENCE * energy;
    let (down, across) = (0.5 * (2.0 * xy).atan2(is_line.then_some(xx - yy)?)).sin_cos();
    // In cells, which are two pixels wide.
    let (middle, along) = (moment / (2.0 * energy), Vector2::new(-down, across));
    let [from, to] = [middle - along, middle + along].map(|end| projector.ray_at(end.x, end.y));
    (across.abs() > LEAST_SLOPE).then_some([from?, from?.cross(&to?).try_normalize(1e-9)?])
}
