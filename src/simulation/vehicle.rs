//! A simulated vehicle's motion: late to answer, limited in steering and braking, and soft on its springs.

use std::collections::VecDeque;
use std::f32::consts::TAU;

use nalgebra::{Isometry2, Point2, Vector2};

use super::platform::Platform;
use crate::geometry::VehicleSettings;
use crate::scene::SceneCamera;
use crate::scene::noise::noise;

/// From a frame to the start of its command, and the time that steering and speed then take to follow.
const DELAY_S: f32 = 0.13;
const STEERING_LAG_S: f32 = 0.1;
const SPEED_LAG_S: f32 = 0.12;
/// Beside the deceleration of its settings: its hardest braking, and its acceleration.
const BRAKING_SHARE: f32 = 1.2;
const ACCELERATION_SHARE: f32 = 0.6;
/// The body pitches by this under that deceleration, and by up to this over the road's waves, which are so long.
const DIVE_DEG: f32 = 1.0;
const BUMP_DEG: f32 = 0.6;
const BUMP_LENGTH: f32 = 7.0;
const SPRING_HZ: f32 = 1.2;
const DAMPING: f32 = 0.5;
const LONGEST_STEP_S: f32 = 0.01;

/// What a frame asks of the vehicle.
#[derive(Clone, Copy, Default)]
pub(super) struct Command {
    pub speed_mps: f32,
    /// Positive to the left.
    pub curvature_per_m: f32,
}

pub(super) struct Vehicle {
    platform: Platform,
    pub settings: VehicleSettings,
    /// In the world, whose y is to the right.
    pub pose: Isometry2<f32>,
    pub actual: Command,
    wanted: Command,
    /// Commands on their way, each with the time that it has left.
    pending: VecDeque<(f32, Command)>,
    pitch_deg: f32,
    pitch_rate_dps: f32,
}

impl Vehicle {
    pub fn new(platform: Platform, settings: VehicleSettings, pose: Isometry2<f32>) -> Self {
        let (actual, wanted, pending) = Default::default();
        Self { platform, settings, pose, actual, wanted, pending, pitch_deg: 0.0, pitch_rate_dps: 0.0 }
    }

    /// Takes a command, and moves on by `elapsed_s`.
    pub fn drive(&mut self, command: Command, elapsed_s: f32) {
        self.pending.push_back((DELAY_S, command));
        let steps = (elapsed_s / LONGEST_STEP_S).ceil();
        (0..steps as usize).for_each(|_| self.step(elapsed_s / steps));
    }

    fn step(&mut self, step_s: f32) {
        self.pending.iter_mut().for_each(|(left_s, _)| *left_s -= step_s);
        while let Some((_, command)) = self.pending.pop_front_if(|(left_s, _)| *left_s <= 0.0) {
            self.wanted = command;
        }
        let (usual, rate) = (self.settings.deceleration_mps2 as f32, self.platform.steering_rate());
        let most = self.settings.most_curvature_per_m() as f32;
        let acceleration = ((self.wanted.speed_mps - self.actual.speed_mps) / SPEED_LAG_S)
            .clamp(-BRAKING_SHARE * usual, ACCELERATION_SHARE * usual);
        let turning = (self.wanted.curvature_per_m.clamp(-most, most) - self.actual.curvature_per_m) / STEERING_LAG_S;
        self.actual.speed_mps += acceleration * step_s;
        self.actual.curvature_per_m += turning.clamp(-rate, rate) * step_s;
        let way_m = self.actual.speed_mps * step_s;
        self.pose *= Isometry2::new(Vector2::x() * way_m, -way_m * self.actual.curvature_per_m);
        self.pose.rotation.renormalize();

        let wave = noise(self.pose.translation.x / self.platform.world_scale() / BUMP_LENGTH, 0.5);
        let (rest_deg, frequency) = (BUMP_DEG * wave - DIVE_DEG * acceleration / usual, TAU * SPRING_HZ);
        self.pitch_rate_dps +=
            frequency * (frequency * (rest_deg - self.pitch_deg) - 2.0 * DAMPING * self.pitch_rate_dps) * step_s;
        self.pitch_deg += self.pitch_rate_dps * step_s;
    }

    /// The pose of the point under the camera, and the camera as it is pitched now.
    pub fn camera(&self) -> (Isometry2<f32>, SceneCamera) {
        let camera = self.platform.camera();
        let foot = self.pose * Isometry2::translation(self.platform.camera_forward_m(), 0.0);
        (foot, SceneCamera { pitch_deg: camera.pitch_deg + self.pitch_deg, ..camera })
    }

    /// Its rear left and its front right corner, in its own axes.
    pub fn extent_m(&self) -> [Point2<f32>; 2] {
        let half_width_m = self.settings.width_m as f32 / 2.0;
        [
            Point2::new(-self.platform.rear_m(), -half_width_m),
            Point2::new(self.settings.front_m.unwrap_or_default() as f32, half_width_m),
        ]
    }

    /// The x of its front.
    pub fn front_x_m(&self) -> f32 {
        (self.pose * Point2::new(self.extent_m()[1].x, 0.0)).x
    }

    /// The way in which it stops, by its settings.
    pub fn stopping_m(&self) -> f32 {
        let speed_mps = self.actual.speed_mps;
        speed_mps * (self.settings.reaction_time_s as f32 + speed_mps / (2.0 * self.settings.deceleration_mps2 as f32))
    }
}
