//! The vehicle's own motion and the camera's angles, from how the road flows as one plane.

mod activity;
mod alignment;
mod filter;
mod horizon;
mod points;
mod pyramid;

use fearless_simd::Simd;
use nalgebra::{Matrix3, Vector3};

use super::projector::Projector;
use crate::geometry::{Motion, Mount};
use crate::grid::cells::{CellSet, ROWS};
use activity::{Activity, Flow};
pub(super) use filter::Step;
use filter::{Filter, MOUNT_PITCH, MOUNT_YAW, PITCH, SPEED, State, YAW_RATE};
use horizon::{HorizonFinder, pitch_by_far_end};
use points::Points;
use pyramid::{GRID_LEVEL, LEVELS, Pyramid};

/// Gauss-Newton steps at each level.
const STEPS: usize = 2;
/// This many neighbouring residuals are worth one that is independent.
const RESIDUALS_PER_OBSERVATION: f64 = 6.0;
/// The two frames' ground must be this alike, over this many points, for a result to count.
const LEAST_LIKENESS: f32 = 0.42;
const LEAST_POINTS: usize = 40;
/// Frames that are further apart have too little ground in common.
const LONGEST_GAP_S: f64 = 0.35;

/// The search over speeds works on the grid, in steps that move the near ground by this many cells.
const SEARCH_STEP_CELLS: f64 = 1.5;
const SEARCH_STEPS: std::ops::Range<i32> = -5..17;
const FASTEST_MPS: f64 = 60.0;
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

/// The speed is known to this share of itself, or to this many camera heights a second.
const SPEED_TOLERANCE: f64 = 0.15;
const STANDING_TOLERANCE: f64 = 0.4;
/// It is known after this many frames in a row, and until this long without one.
const PROOF_FRAMES: u32 = 3;
const COASTING_S: f64 = 0.35;
/// The scenery seems to flow for up to this long after a stop.
const SETTLING_S: f64 = 1.5;
/// A pitch that was not given is found when it is known to this, and the mount's angles to this.
const FOUND_PITCH_DEG: f64 = 0.5;
const SETTLED_MOUNT_DEG: f64 = 0.85;
/// The road's lines give the pitch to this, and are looked at until the mount's is known to this.
const HORIZON_DEG: f64 = 1.5;
const LINED_UP_DEG: f64 = 0.9;
/// Odometry is believed to these.
const ODOMETRY_SHARE: f64 = 0.03;
const ODOMETRY_DPS: f64 = 0.5;
/// In metres or degrees a second. More is no reading.
const WILDEST_ODOMETRY: f64 = 1000.0;

/// What other sensors say of the motion.
#[derive(Clone, Copy, Default)]
pub(crate) struct Odometry {
    pub speed_mps: Option<f64>,
    pub yaw_rate_dps: Option<f64>,
}

pub(super) struct MotionTracker {
    given: Mount,
    filter: Filter,
    odometry: Odometry,
    present: Pyramid,
    last: Pyramid,
    has_last: bool,
    activity: Activity,
    flow: Flow,
    horizon: HorizonFinder,
    points: [Points; LEVELS],
    /// The frames in a row whose speed the picture gave, and the time since the last of them.
    followed_frames: u32,
    since_followed_s: f64,
    has_pitch: bool,
    next_rival: usize,
}

impl MotionTracker {
    pub fn new(given: Mount) -> Self {
        Self {
            given,
            filter: Filter::new(given),
            odometry: Odometry::default(),
            present: Pyramid::new(),
            last: Pyramid::new(),
            has_last: false,
            activity: Activity::new(),
            flow: Flow::Nowhere,
            horizon: HorizonFinder::new(),
            points: std::array::from_fn(Points::new),
            followed_frames: 0,
            since_followed_s: 0.0,
            has_pitch: !given.finds_pitch,
            next_rival: 0,
        }
    }

    pub fn reset(&mut self) {
        (self.filter, self.has_pitch) = (Filter::new(self.given), !self.given.finds_pitch);
        (self.has_last, self.followed_frames) = (false, 0);
        (self.flow, self.horizon) = (Flow::Nowhere, HorizonFinder::new());
        self.activity.reset();
    }

    /// Takes the next frame. `ground` has the cells that lie on the road's plane, and is empty if it is blind.
    pub fn follow<S: Simd>(
        &mut self,
        simd: S,
        fine_luma: &[f32],
        ground: &CellSet,
        odometry: Odometry,
        elapsed_s: f64,
        projector: &Projector,
    ) {
        self.predict(ground, odometry, elapsed_s, projector);
        std::mem::swap(&mut self.present, &mut self.last);
        let had_last = std::mem::replace(&mut self.has_last, *ground != CellSet::EMPTY);
        if self.has_last {
            // The next frame's ground may begin somewhat higher.
            self.present.build(simd, fine_luma, ground.bounds().1.start as f32 / ROWS as f32 - 0.15);
        }
        self.since_followed_s += elapsed_s;
        if self.has_last
            && had_last
            && elapsed_s <= LONGEST_GAP_S
            && self.align(simd, ground, elapsed_s, projector).is_some()
            && self.is_speed_sure()
        {
            (self.followed_frames, self.since_followed_s) = (self.followed_frames.saturating_add(1), 0.0);
            self.has_pitch |=
                self.followed_frames > 2 * PROOF_FRAMES && self.filter.deviation(PITCH) < FOUND_PITCH_DEG.to_radians();
        } else if self.since_followed_s > COASTING_S || self.followed_frames < PROOF_FRAMES {
            self.followed_frames = 0;
        }
        self.find_horizon(ground, elapsed_s, projector);
    }

    /// Takes the pitch from the road's lines, where its flow has not given it.
    fn find_horizon(&mut self, ground: &CellSet, elapsed_s: f64, projector: &Projector) {
        // A vehicle may be parked anywhere, so only driving overrules a pitch that was given.
        let is_doubted =
            self.flow == Flow::Everywhere && self.filter.deviation(MOUNT_PITCH) > LINED_UP_DEG.to_radians();
        if self.has_pitch && (self.followed_frames > 0 || !is_doubted) {
            return;
        }
        let unpitched = Mount { pitch_deg: 0.0, yaw_deg: 0.0, ..self.given }.vehicle_from_optical().rotation.cast();
        let found = self.horizon.observe(&self.present.levels[0], ground, projector, unpitched.matrix(), elapsed_s);
        if let Some(pitch) = found {
            self.filter.measure_pitch(pitch, HORIZON_DEG.to_radians());
            self.has_pitch = true;
        }
    }

    fn predict(&mut self, ground: &CellSet, odometry: Odometry, elapsed_s: f64, projector: &Projector) {
        if let Some(pitch) =
            pitch_by_far_end(ground, projector).filter(|_| !self.has_pitch && self.followed_frames == 0)
        {
            self.filter.guess_pitch(pitch);
        }
        let usable = |value: Option<f64>| value.filter(|value| value.abs() <= WILDEST_ODOMETRY);
        self.odometry = Odometry { speed_mps: usable(odometry.speed_mps), yaw_rate_dps: usable(odometry.yaw_rate_dps) };
        self.filter.predict(elapsed_s);
        if let Some(speed) = self.odometry.speed_mps {
            self.filter.assume(SPEED, speed, ODOMETRY_SHARE * (speed.abs() + self.given.height_m));
        }
        if let Some(rate) = self.odometry.yaw_rate_dps {
            self.filter.assume(YAW_RATE, rate.to_radians(), ODOMETRY_DPS.to_radians());
        }
    }

    /// Corrects the filter by the picture; `None` if the picture gives no answer.
    fn align<S: Simd>(&mut self, simd: S, ground: &CellSet, elapsed_s: f64, projector: &Projector) -> Option<()> {
        self.activity.observe(simd, &self.present.levels[GRID_LEVEL], &self.last.levels[GRID_LEVEL], elapsed_s);
        self.flow = self.activity.flow(simd, ground);
        let (flow, has_odometry) = (self.flow, self.odometry.speed_mps.is_some());
        let activity = (flow == Flow::Everywhere).then_some(&self.activity);
        let ahead =
            self.filter.mount(&self.filter.state, PITCH).vehicle_from_optical().rotation.inverse() * Vector3::x();
        for (level, points) in self.points.iter_mut().enumerate() {
            points.choose(
                simd,
                [&self.present.levels[level], &self.last.levels[level]],
                ground,
                activity,
                &ahead.cast(),
                projector,
            );
        }
        Some(()).filter(|()| self.points[GRID_LEVEL].count >= LEAST_POINTS)?;
        let (speed_step, is_searching) = (self.speed_step(projector)?, self.followed_frames == 0 && !has_odometry);
        let prior =
            if is_searching { self.search(simd, speed_step, elapsed_s, projector) } else { self.filter.clone() };

        let (mut state, precision, derivative) = (prior.state, prior.precision()?, prior.derivative(&prior.state)?);
        let (mut joint, mut likenesses) = (precision, [0.0f32; LEVELS]);
        for (level, points) in self.points.iter_mut().enumerate().rev() {
            for _ in 0..if is_searching { 2 * STEPS } else { STEPS } {
                let alike = points.compare(simd, &self.last.levels[level], &prior.homography(&state).cast(), projector);
                // Noise has gradients too, which tell nothing.
                let weight = f64::from(alike.of_all.max(0.2)) / RESIDUALS_PER_OBSERVATION;
                joint = prior.improve(&mut state, &precision, &derivative, &points.equations(simd), weight)?;
                likenesses[level] = alike.along_flow;
            }
        }
        Some(()).filter(|()| likenesses[0].max(likenesses[GRID_LEVEL]) >= LEAST_LIKENESS)?;
        // Bare road between lines looks as if it stood, so a standstill is believed only if the scenery agrees.
        let may_stand = flow == Flow::Nowhere || flow == Flow::OnOneSide && self.followed_frames >= PROOF_FRAMES;
        let stands_in_vain = !may_stand && state[SPEED].abs() < CREEPING_STEPS * speed_step;
        if !has_odometry && (stands_in_vain || !is_searching && self.is_outdone(simd, state, speed_step, projector)) {
            self.followed_frames = 0;
            return None;
        }
        if !has_odometry
            && (state[SPEED].abs() > FASTEST_MPS || !self.is_told_apart(simd, state, speed_step, projector))
        {
            return None;
        }
        self.filter.accept(state, &joint);
        Some(())
    }

    /// Whether the frames are less alike at other speeds. If not, the filter would only drift.
    fn is_told_apart<S: Simd>(&mut self, simd: S, state: State, speed_step: f64, projector: &Projector) -> bool {
        let change = State::ith(SPEED, OTHER_SPEED_STEPS * speed_step);
        let [slower, own, faster] =
            [state - change, state, state + change].map(|state| self.likeness(simd, &state, projector));
        own - slower.max(faster) > RIVAL_LEAD
    }

    /// The filter, started again from the speed and yaw rate at which the two frames are most alike.
    fn search<S: Simd>(&mut self, simd: S, speed_step: f64, elapsed_s: f64, projector: &Projector) -> Filter {
        let (mut filter, yaw_step) =
            (self.filter.clone(), SEARCH_YAW_CELLS * f64::from(projector.cell_angles().x) / elapsed_s);
        let turns =
            if self.odometry.yaw_rate_dps.is_some() { 0 } else { (FASTEST_YAW_DPS.to_radians() / yaw_step) as i32 };
        let (mut best, mut best_likeness) = (filter.state, f32::MIN);
        for turn in -turns.min(MOST_TURNS)..=turns.min(MOST_TURNS) {
            for speed in
                SEARCH_STEPS.map(|step| f64::from(step) * speed_step).filter(|speed| speed.abs() <= FASTEST_MPS)
            {
                let mut state = filter.state;
                (state[SPEED], state[YAW_RATE]) = (speed, state[YAW_RATE] + f64::from(turn) * yaw_step);
                let likeness = self.likeness(simd, &state, projector);
                if likeness > best_likeness {
                    (best, best_likeness) = (state, likeness);
                }
            }
        }
        filter.assume(SPEED, best[SPEED], 8.0 * speed_step);
        if best[YAW_RATE] != filter.state[YAW_RATE] {
            filter.assume(YAW_RATE, best[YAW_RATE], 2.0 * yaw_step);
        }
        filter
    }

    /// The change of speed that moves the near ground by one step of the search.
    fn speed_step(&self, projector: &Projector) -> Option<f64> {
        let ray = self.points[GRID_LEVEL].near_ray();
        let seen_at = |speed: f64| {
            let mut state = self.filter.state;
            state[SPEED] = speed;
            self.filter.homography(&state) * ray
        };
        let cell_rad = f64::from(projector.cell_angles().y);
        Some(SEARCH_STEP_CELLS * cell_rad * 0.1 / seen_at(0.0).angle(&seen_at(0.1))).filter(|step| step.is_finite())
    }

    fn likeness<S: Simd>(&mut self, simd: S, state: &State, projector: &Projector) -> f32 {
        let homography = self.filter.homography(state).cast();
        self.points[GRID_LEVEL].compare(simd, &self.last.levels[GRID_LEVEL], &homography, projector).along_flow
    }

    /// Whether another speed fits better. Dirt on the glass stands still, and a row of dashes repeats itself.
    fn is_outdone<S: Simd>(&mut self, simd: S, state: State, speed_step: f64, projector: &Projector) -> bool {
        let (own, mut rival) = (self.likeness(simd, &state, projector), state);
        (0..RIVALS).any(|_| {
            self.next_rival = (self.next_rival + 1) % SEARCH_STEPS.len();
            rival[SPEED] = f64::from(SEARCH_STEPS.start + self.next_rival as i32) * speed_step;
            (rival[SPEED] - state[SPEED]).abs() > speed_step
                && self.likeness(simd, &rival, projector) > own + RIVAL_LEAD
        })
    }

    fn is_speed_sure(&self) -> bool {
        self.filter.deviation(SPEED)
            < (SPEED_TOLERANCE * self.filter.state[SPEED].abs()).max(STANDING_TOLERANCE * self.given.height_m)
    }

    pub fn motion(&self) -> Motion {
        let (state, is_followed) = (&self.filter.state, self.followed_frames >= PROOF_FRAMES && self.has_pitch);
        Motion {
            speed_mps: self.odometry.speed_mps.or(is_followed.then_some(state[SPEED])),
            yaw_rate_dps: self.odometry.yaw_rate_dps.or(is_followed.then_some(state[YAW_RATE].to_degrees())),
            pitch_deg: self.has_pitch.then_some(state[PITCH].to_degrees()),
        }
    }

    /// The filter's state, if the motion is known. With a speed alone, the vehicle is taken to go straight.
    fn known_state(&self) -> Option<State> {
        let (Motion { speed_mps, yaw_rate_dps, .. }, mut state) = (self.motion(), self.filter.state);
        (state[SPEED], state[YAW_RATE]) = (speed_mps?, yaw_rate_dps.unwrap_or(0.0).to_radians());
        Some(state)
    }

    /// How the camera's foot moved since the last frame.
    pub fn step(&self) -> Option<Step> {
        self.known_state().map(|state| self.filter.step(&state))
    }

    /// Takes this frame's ray of a point of the ground to the last frame's.
    pub fn homography(&self) -> Option<Matrix3<f32>> {
        self.known_state().map(|state| self.filter.homography(&state).cast())
    }

    /// Whether the picture leaves it open that the vehicle has stopped since its motion was last followed.
    pub fn may_stand(&self) -> bool {
        self.flow != Flow::Everywhere || self.since_followed_s < SETTLING_S
    }

    /// The camera's pose in this frame.
    pub fn present_mount(&self) -> Option<Mount> {
        self.has_pitch.then(|| self.filter.mount(&self.filter.state, PITCH))
    }

    /// The pose about which it swings.
    pub fn steady_mount(&self) -> Option<Mount> {
        self.has_pitch.then(|| self.filter.mount(&self.filter.state, MOUNT_PITCH))
    }

    /// Whether driving has shown the steady mount's pitch and yaw.
    pub fn is_settled(&self) -> bool {
        [MOUNT_PITCH, MOUNT_YAW].iter().all(|&entry| self.filter.deviation(entry) < SETTLED_MOUNT_DEG.to_radians())
    }
}
