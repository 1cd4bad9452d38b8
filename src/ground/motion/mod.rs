//! The vehicle's own motion and the camera's angles, from how the road flows as one plane.

mod activity;
mod alignment;
mod filter;
mod horizon;
mod lookback;
mod pair;
mod points;
mod profile;
mod pyramid;
mod speed;

use fearless_simd::Simd;
use nalgebra::{Matrix3, Vector3};

use super::projector::Projector;
use crate::geometry::{Motion, Mount};
use crate::grid::cells::{CellSet, ROWS};
use activity::{Activity, Flow};
pub(super) use filter::Step;
use filter::{Filter, MOUNT_PITCH, MOUNT_YAW, PITCH, SPEED, State, YAW_RATE};
use horizon::{HorizonFinder, pitch_by_far_end};
use pair::{Pair, STEPS};
use points::Points;
use pyramid::{GRID_LEVEL, LEVELS, Pyramid};
use speed::{Circumstances, Miss, SpeedFinder, is_alike};

const LEAST_POINTS: usize = 40;
/// Frames that are further apart have too little ground in common.
const LONGEST_GAP_S: f64 = 0.35;

/// The speed is known to this share of itself, or to this many camera heights a second.
const SPEED_TOLERANCE: f64 = 0.15;
const STANDING_TOLERANCE: f64 = 0.4;
/// It is known after this many frames in a row, and until this long without one.
const PROOF_FRAMES: u32 = 3;
const COASTING_S: f64 = 0.35;
/// The scenery seems to flow for up to this long after a stop.
const SETTLING_S: f64 = 1.5;
/// A speed that is not plain lags one that falls, and may count this share too much of the way, up to so many camera heights.
const OVERRUN_SHARE: f64 = 0.5;
const MOST_OVERRUN: f64 = 1.8;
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
    finder: SpeedFinder,
    points: [Points; LEVELS],
    /// The frames in a row whose speed the picture gave, and the time since the last of them.
    followed_frames: u32,
    since_followed_s: f64,
    /// The time since the speed was last known. A lone frame that aligns does not make it so.
    since_known_s: f64,
    /// How far the steps may have run ahead of the vehicle.
    pub overrun_m: f64,
    has_pitch: bool,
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
            finder: SpeedFinder::new(given.height_m),
            points: std::array::from_fn(Points::new),
            followed_frames: 0,
            since_followed_s: 0.0,
            since_known_s: 0.0,
            overrun_m: 0.0,
            has_pitch: !given.finds_pitch,
        }
    }

    pub fn reset(&mut self) {
        (self.filter, self.has_pitch) = (Filter::new(self.given), !self.given.finds_pitch);
        (self.has_last, self.followed_frames, self.overrun_m) = (false, 0, 0.0);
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
        let is_pair = self.has_last && had_last && elapsed_s <= LONGEST_GAP_S;
        if !is_pair || self.odometry.speed_mps.is_some() {
            self.finder.reset();
        }
        if is_pair && self.align(simd, ground, elapsed_s, projector).is_some() && self.is_speed_sure() {
            (self.followed_frames, self.since_followed_s) = (self.followed_frames.saturating_add(1), 0.0);
            self.has_pitch |=
                self.followed_frames > 2 * PROOF_FRAMES && self.filter.deviation(PITCH) < FOUND_PITCH_DEG.to_radians();
        } else if self.since_followed_s > COASTING_S || self.followed_frames < PROOF_FRAMES {
            self.followed_frames = 0;
        }
        self.since_known_s = if self.known_state().is_some() { 0.0 } else { self.since_known_s + elapsed_s };
        let share = if self.odometry.speed_mps.is_some() || self.finder.was_plain { -1.0 } else { OVERRUN_SHARE };
        let ahead_m = self.step().map_or(0.0, |step| step.shift_m.x.max(0.0));
        self.overrun_m = (self.overrun_m + share * ahead_m).clamp(0.0, MOST_OVERRUN * self.given.height_m);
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
        let activity = (self.flow == Flow::Everywhere).then_some(&self.activity);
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
        if self.points[GRID_LEVEL].count < LEAST_POINTS {
            self.finder.reset();
            return None;
        }
        let mut pair = Pair::new(simd, &mut self.points, &self.last, &self.filter, projector)?;
        let (flow, followed_frames) = (self.flow, self.followed_frames);
        let now =
            Circumstances { flow, followed_frames, knows_yaw_rate: self.odometry.yaw_rate_dps.is_some(), elapsed_s };
        let found = match self.odometry.speed_mps {
            Some(_) => pair.fit(&self.filter, STEPS).filter(is_alike).ok_or(Miss::Untold),
            None => self.finder.find(&mut pair, &now),
        };
        if matches!(found, Err(Miss::Refuted)) {
            self.followed_frames = 0;
        }
        found.ok().map(|fit| self.filter.accept(fit.state, &fit.precision))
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

    /// Whether the picture leaves it open that the vehicle has stopped since its motion was last known.
    pub fn may_stand(&self) -> bool {
        self.flow != Flow::Everywhere || self.since_known_s < SETTLING_S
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
