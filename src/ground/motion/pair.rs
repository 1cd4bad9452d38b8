//! What one pair of frames says of the motion between them.

use fearless_simd::Simd;
use nalgebra::Matrix3;

use super::alignment::Likeness;
use super::filter::{Filter, SPEED, Square, State, YAW_RATE};
use super::points::Points;
use super::pyramid::{GRID_LEVEL, LEVELS, Pyramid};
use crate::ground::projector::Projector;

/// Gauss-Newton steps at each level.
pub(super) const STEPS: usize = 2;
/// This many neighbouring residuals are worth one that is independent.
const RESIDUALS_PER_OBSERVATION: f64 = 6.0;

/// The search over speeds works on the grid, in steps that move the near ground by this many cells.
const SEARCH_STEP_CELLS: f64 = 1.5;
const SEARCH_STEPS: std::ops::Range<i32> = -5..17;
pub(super) const FASTEST_MPS: f64 = 60.0;
/// Yaw rates up to this are searched too, in steps of this many cells a frame.
const FASTEST_YAW_DPS: f64 = 40.0;
const SEARCH_YAW_CELLS: f64 = 2.0;
const MOST_TURNS: i32 = 6;
/// Under this share of a step, the scenery cannot be flowing.
const CREEPING_STEPS: f64 = 0.25;
/// While it follows the ground, it tries this many other speeds a frame. One that is this much more alike ends that.
const RIVALS: usize = 2;
const RIVAL_LEAD: f32 = 0.05;
/// And it must lead by as much over the speeds this many steps to each side.
const OTHER_SPEED_STEPS: f64 = 1.5;

/// The state that lays one frame's ground on the other's.
pub(super) struct Fit {
    pub state: State,
    pub precision: Square,
    /// On the grid, and in the finest detail.
    pub likeness: Likeness,
    pub fine_likeness: Likeness,
}

/// The points of this frame, the last frame, and what the filter expects of them.
pub(super) struct Pair<'a, S> {
    simd: S,
    points: &'a mut [Points; LEVELS],
    pub last: &'a Pyramid,
    pub filter: &'a Filter,
    projector: &'a Projector,
    /// The change of speed that moves the near ground by one step of the search.
    pub speed_step: f64,
}

impl<'a, S: Simd> Pair<'a, S> {
    /// `None` if no speed would move the points.
    pub fn new(
        simd: S,
        points: &'a mut [Points; LEVELS],
        last: &'a Pyramid,
        filter: &'a Filter,
        projector: &'a Projector,
    ) -> Option<Self> {
        let seen_at = |speed| filter.homography(&filter.state_at(speed)) * points[GRID_LEVEL].near_ray();
        let cell_rad = f64::from(projector.cell_angles().y);
        let speed_step = SEARCH_STEP_CELLS * cell_rad * 0.1 / seen_at(0.0).angle(&seen_at(0.1));
        speed_step.is_finite().then_some(Self { simd, points, last, filter, projector, speed_step })
    }

    pub fn likeness(&mut self, state: &State) -> f32 {
        self.likeness_to(&self.last.levels[GRID_LEVEL], &self.filter.homography(state))
    }

    /// The same with any earlier `detail` on the grid.
    pub fn likeness_to(&mut self, detail: &[f32], from_present: &Matrix3<f64>) -> f32 {
        self.points[GRID_LEVEL].compare(self.simd, detail, &from_present.cast(), self.projector).along_flow
    }

    /// Takes so many steps from `prior` at each level.
    pub fn fit(&mut self, prior: &Filter, steps: usize) -> Option<Fit> {
        let (mut state, precision, derivative) = (prior.state, prior.precision()?, prior.derivative(&prior.state)?);
        let (mut joint, mut likenesses) = (precision, [Likeness::default(); LEVELS]);
        for (level, points) in self.points.iter_mut().enumerate().rev() {
            for _ in 0..steps {
                let homography = prior.homography(&state).cast();
                likenesses[level] = points.compare(self.simd, &self.last.levels[level], &homography, self.projector);
                // Noise has gradients too, which tell nothing.
                let weight = f64::from(likenesses[level].of_all.max(0.2)) / RESIDUALS_PER_OBSERVATION;
                joint = prior.improve(&mut state, &precision, &derivative, &points.equations(self.simd), weight)?;
            }
        }
        Some(Fit { state, precision: joint, likeness: likenesses[GRID_LEVEL], fine_likeness: likenesses[0] })
    }

    /// Starts again from the speed and yaw rate at which the two frames are most alike.
    pub fn search(&mut self, knows_yaw_rate: bool, elapsed_s: f64) -> Option<Fit> {
        let (mut filter, speed_step) = (self.filter.clone(), self.speed_step);
        let yaw_step = SEARCH_YAW_CELLS * f64::from(self.projector.cell_angles().x) / elapsed_s;
        let turns = if knows_yaw_rate { 0 } else { MOST_TURNS.min((FASTEST_YAW_DPS.to_radians() / yaw_step) as i32) };
        let speeds = SEARCH_STEPS.map(|step| f64::from(step) * speed_step).filter(|speed| speed.abs() <= FASTEST_MPS);
        let (mut best, mut best_likeness) = (filter.state, f32::MIN);
        for turn in -turns..=turns {
            for speed in speeds.clone() {
                let state = filter.state_at(speed) + State::ith(YAW_RATE, f64::from(turn) * yaw_step);
                let likeness = self.likeness(&state);
                if likeness > best_likeness {
                    (best, best_likeness) = (state, likeness);
                }
            }
        }
        filter.assume(SPEED, best[SPEED], 8.0 * speed_step);
        if best[YAW_RATE] != filter.state[YAW_RATE] {
            filter.assume(YAW_RATE, best[YAW_RATE], 2.0 * yaw_step);
        }
        self.fit(&filter, 2 * STEPS)
    }

    pub fn is_creeping(&self, state: &State) -> bool {
        state[SPEED].abs() < CREEPING_STEPS * self.speed_step
    }

    /// Whether the frames are less alike at other speeds. If not, the filter would only drift.
    pub fn is_told_apart(&mut self, state: &State) -> bool {
        let change = State::ith(SPEED, OTHER_SPEED_STEPS * self.speed_step);
        let [slower, own, faster] = [state - change, *state, state + change].map(|state| self.likeness(&state));
        own - slower.max(faster) > RIVAL_LEAD
    }

    /// Whether another speed fits better. Dirt on the glass stands still, and a row of dashes repeats itself.
    pub fn is_outdone(&mut self, state: &State, last_rival: &mut usize) -> bool {
        let (own, mut rival) = (self.likeness(state), *state);
        (0..RIVALS).any(|_| {
            *last_rival = (*last_rival + 1) % SEARCH_STEPS.len();
            rival[SPEED] = f64::from(SEARCH_STEPS.start + *last_rival as i32) * self.speed_step;
            (rival[SPEED] - state[SPEED]).abs() > self.speed_step && self.likeness(&rival) > own + RIVAL_LEAD
        })
    }
}
