//! What is believed of the vehicle's motion and the camera's angles: the state of an iterated Kalman filter.

use nalgebra::{Matrix3, Rotation3, SMatrix, SVector, Vector2, Vector3};

use super::alignment::Equations;
use crate::geometry::Mount;

/// The state's entries, in metres, radians and seconds. The last four belong to one pair of frames alone.
pub(super) const SPEED: usize = 0;
pub(super) const YAW_RATE: usize = 1;
pub(super) const PITCH: usize = 2;
pub(super) const MOUNT_PITCH: usize = 3;
pub(super) const MOUNT_YAW: usize = 4;
/// The slope of the road in view against the ground under the wheels, along and across.
const GRADE: usize = 5;
const CAMBER: usize = 6;
/// How fast the road itself turns the vehicle's nose down: over a crest, or the other way in a banked bend.
const DIVE_RATE: usize = 7;
pub(super) const LAST_PITCH: usize = 8;
const SIDE_SLIP: usize = 9;
const ROLL_CHANGE: usize = 10;
const BOUNCE: usize = 11;
const ENTRIES: usize = 12;

pub(super) type State = SVector<f64, ENTRIES>;
pub(super) type Square = SMatrix<f64, ENTRIES, ENTRIES>;
type Derivative = SMatrix<f64, 9, ENTRIES>;

const DEGREE: f64 = std::f64::consts::PI / 180.0;
/// Standard deviations of what is known at the start. Speeds are in camera heights a second, as a small vehicle is slow.
const FIRST_SPEED: f64 = 25.0;
const FIRST_YAW_RATE: f64 = 25.0 * DEGREE;
const GIVEN_ANGLE: f64 = 2.0 * DEGREE;
const GUESSED_ANGLE: f64 = 6.0 * DEGREE;
/// Those of how far each wanders in a second.
const SPEED_WANDER: f64 = 1.5;
const YAW_RATE_WANDER: f64 = 12.0 * DEGREE;
const MOUNT_WANDER: f64 = 0.03 * DEGREE;
const ROLL_WANDER: f64 = 1.0 * DEGREE;
const HEIGHT_WANDER: f64 = 0.02;
/// The body swings about the mount's pitch by this much, for about this long.
const SWING: f64 = 1.0 * DEGREE;
const SWING_S: f64 = 0.6;
/// The road's slopes are about this steep, for about this long.
const USUAL_GRADE: f64 = 1.0 * DEGREE;
const USUAL_CAMBER: f64 = 1.5 * DEGREE;
const SLOPE_S: f64 = 2.0;
/// A bend is banked by about this, and a crest has about this radius.
const USUAL_BANK: f64 = 4.0 * DEGREE;
const CREST_RADIUS_M: f64 = 2000.0;
const LEAST_DIVE_RATE: f64 = 0.05 * DEGREE;
/// In a turn the camera slips sideways, by as much as if it were this many heights from where the mount says.
const LEVER: f64 = 1.0;
const SLIP_SHARE: f64 = 0.015;

/// The camera's foot, from one frame to the next, in the vehicle's axes at the first.
#[derive(Clone, Copy, Default)]
pub(crate) struct Step {
    pub shift_m: Vector2<f64>,
    pub turn_rad: f64,
}

#[derive(Clone)]
pub(super) struct Filter {
    pub state: State,
    covariance: Square,
    mount: Mount,
    elapsed_s: f64,
}

impl Filter {
    pub fn new(mount: Mount) -> Self {
        let mut filter = Self { state: State::zeros(), covariance: Square::identity(), mount, elapsed_s: 0.0 };
        filter.assume(SPEED, 0.0, FIRST_SPEED * mount.height_m);
        filter.assume(YAW_RATE, 0.0, FIRST_YAW_RATE);
        filter.assume(DIVE_RATE, 0.0, USUAL_BANK * FIRST_YAW_RATE / 2.0);
        filter.assume(GRADE, 0.0, USUAL_GRADE);
        filter.assume(CAMBER, 0.0, USUAL_CAMBER);
        filter.assume(
            MOUNT_YAW,
            mount.yaw_deg.to_radians(),
            if mount.finds_pitch { GUESSED_ANGLE } else { GIVEN_ANGLE },
        );
        filter.assume_pitch(mount.pitch_deg.to_radians(), GIVEN_ANGLE);
        filter
    }

    /// Replaces all that is believed of one entry.
    pub fn assume(&mut self, entry: usize, value: f64, deviation: f64) {
        self.covariance.row_mut(entry).fill(0.0);
        self.covariance.column_mut(entry).fill(0.0);
        (self.state[entry], self.covariance[(entry, entry)]) = (value, deviation * deviation);
    }

    fn assume_pitch(&mut self, pitch: f64, deviation: f64) {
        self.assume(MOUNT_PITCH, pitch, deviation);
        self.assume(PITCH, pitch, deviation.hypot(SWING));
        self.covariance[(PITCH, MOUNT_PITCH)] = deviation * deviation;
        self.covariance[(MOUNT_PITCH, PITCH)] = deviation * deviation;
    }

    pub fn guess_pitch(&mut self, pitch: f64) {
        self.assume_pitch(pitch, GUESSED_ANGLE);
    }

    /// A Kalman update by one reading of this frame's pitch.
    pub fn measure_pitch(&mut self, pitch: f64, deviation: f64) {
        let with_pitch = self.covariance.column(PITCH).into_owned();
        let gain = with_pitch / (with_pitch[PITCH] + deviation * deviation);
        self.state += gain * (pitch - self.state[PITCH]);
        self.covariance -= gain * with_pitch.transpose();
    }

    /// The state, but at this speed.
    pub fn state_at(&self, speed_mps: f64) -> State {
        let mut state = self.state;
        state[SPEED] = speed_mps;
        state
    }

    /// The same belief, had the last frame been one of so long ago, at this pitch.
    pub fn since(&self, age_s: f64, pitch: f64) -> Self {
        let mut filter = Self { elapsed_s: age_s, ..self.clone() };
        filter.state[LAST_PITCH] = pitch;
        filter
    }

    pub fn deviation(&self, entry: usize) -> f64 {
        self.covariance[(entry, entry)].sqrt()
    }

    /// Moves on to the next frame.
    pub fn predict(&mut self, elapsed_s: f64) {
        let (kept, height_m) = ((-elapsed_s / SWING_S).exp(), self.mount.height_m);
        let (mut next, slope_kept) = (Square::identity(), (-elapsed_s / SLOPE_S).exp());
        [GRADE, CAMBER, DIVE_RATE].into_iter().for_each(|entry| next[(entry, entry)] = slope_kept);
        let dive_rate =
            (USUAL_BANK * self.state[YAW_RATE]).hypot(self.state[SPEED] / CREST_RADIUS_M).max(LEAST_DIVE_RATE);
        (next[(LAST_PITCH, LAST_PITCH)], next[(LAST_PITCH, PITCH)]) = (0.0, 1.0);
        (next[(PITCH, PITCH)], next[(PITCH, MOUNT_PITCH)]) = (kept, 1.0 - kept);
        (self.state, self.covariance, self.elapsed_s) =
            (next * self.state, next * self.covariance * next.transpose(), elapsed_s);
        for (entry, usual, kept) in [
            (PITCH, SWING, kept),
            (GRADE, USUAL_GRADE, slope_kept),
            (CAMBER, USUAL_CAMBER, slope_kept),
            (DIVE_RATE, dive_rate, slope_kept),
        ] {
            self.covariance[(entry, entry)] += usual * usual * (1.0 - kept * kept);
        }
        // Standing shows nothing of the mount, which must then not drift with the noise.
        let mount_wander = MOUNT_WANDER * (self.state[SPEED].abs() / height_m).min(1.0);
        for (entry, wander) in [
            (SPEED, SPEED_WANDER * height_m),
            (YAW_RATE, YAW_RATE_WANDER),
            (MOUNT_PITCH, mount_wander),
            (MOUNT_YAW, mount_wander),
        ] {
            self.covariance[(entry, entry)] += wander * wander * elapsed_s;
        }
        let slip_mps =
            LEVER * height_m * self.state[YAW_RATE].abs() + SLIP_SHARE * (self.state[SPEED].abs() + height_m);
        self.assume(SIDE_SLIP, 0.0, slip_mps * elapsed_s);
        self.assume(ROLL_CHANGE, 0.0, ROLL_WANDER * elapsed_s.sqrt());
        self.assume(BOUNCE, 0.0, HEIGHT_WANDER * height_m * elapsed_s.sqrt());
    }

    pub fn step(&self, state: &State) -> Step {
        let (ahead_m, turn_rad) = (state[SPEED] * self.elapsed_s, state[YAW_RATE] * self.elapsed_s);
        let of_foot = Vector2::new(-self.mount.left_m, self.mount.forward_m) * turn_rad;
        Step { shift_m: Vector2::new(ahead_m, ahead_m * turn_rad / 2.0 + state[SIDE_SLIP]) + of_foot, turn_rad }
    }

    /// The mount at one of the state's pitches.
    pub fn mount(&self, state: &State, pitch: usize) -> Mount {
        Mount {
            pitch_deg: state[pitch].to_degrees(),
            yaw_deg: state[MOUNT_YAW].to_degrees(),
            finds_pitch: false,
            ..self.mount
        }
    }

    /// Takes this frame's ray of a point of the ground to the last frame's.
    pub fn homography(&self, state: &State) -> Matrix3<f64> {
        let (Step { shift_m, turn_rad }, mut before) = (self.step(state), self.mount(state, LAST_PITCH));
        before.pitch_deg -= (state[DIVE_RATE] * self.elapsed_s).to_degrees();
        before.roll_deg -= state[ROLL_CHANGE].to_degrees();
        let [before, now] =
            [before, self.mount(state, PITCH)].map(|mount| mount.vehicle_from_optical().rotation.into_inner());
        let normal = Vector3::new(state[GRADE], state[CAMBER], 1.0) / self.mount.height_m;
        let moved = Rotation3::from_axis_angle(&Vector3::z_axis(), turn_rad).into_inner()
            - shift_m.push(state[BOUNCE]) * normal.transpose();
        before.transpose() * moved * now
    }

    /// How the homography changes with each entry, as [`Equations`] take it.
    pub fn derivative(&self, state: &State) -> Option<Derivative> {
        const NUDGE: f64 = 1e-6;
        let (inverse, mut derivative) = (self.homography(state).try_inverse()?, Derivative::zeros());
        for entry in (0..ENTRIES).filter(|&entry| entry != MOUNT_PITCH) {
            let change = (inverse * self.homography(&(state + State::ith(entry, NUDGE))) - Matrix3::identity()) / NUDGE;
            derivative.column_mut(entry).copy_from_slice(change.as_slice());
        }
        Some(derivative)
    }

    pub fn precision(&self) -> Option<Square> {
        Some(self.covariance.cholesky()?.inverse())
    }

    /// One Gauss-Newton step from `state`, towards the picture's `equations` at `weight` and this prior.
    /// It returns the precision after it.
    pub fn improve(
        &self,
        state: &mut State,
        precision: &Square,
        derivative: &Derivative,
        equations: &Equations,
        weight: f64,
    ) -> Option<Square> {
        let joint = precision + derivative.tr_mul(&equations.curvature) * derivative * weight;
        *state -= joint
            .cholesky()?
            .solve(&(precision * (*state - self.state) + derivative.tr_mul(&equations.slope) * weight));
        Some(joint)
    }

    pub fn accept(&mut self, state: State, precision: &Square) {
        if let Some(precision) = precision.cholesky().filter(|_| state.iter().all(|entry| entry.is_finite())) {
            (self.state, self.covariance) = (state, precision.inverse());
        }
    }
}
