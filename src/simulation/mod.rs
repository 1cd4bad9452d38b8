//! A simulated car or rover that drives a rendered world by the model's speed limit and curvature alone.

mod course;
mod platform;
mod score;
mod snapshot;
mod source;
mod vehicle;
mod world;

pub use platform::Platform;
pub use score::Score;
pub(crate) use snapshot::snapshot;

use crate::frame::{FrameBuffer, GreyImage, Size, Stamp};
use crate::settings::Settings;
use crate::{Estimate, Guidance, Result, RoadModel};
use score::Judge;
use vehicle::{Command, Vehicle};
use world::World;

type Random = rand::rngs::Xoshiro256PlusPlus;

/// A vehicle that has stood this long at the road's end has arrived.
const ARRIVING_S: f32 = 2.0;
/// A stuck or crashed vehicle is carried on by this many of its widths.
const CARRIED_WIDTHS: f32 = 14.0;

/// One drive, from a standstill to a dead end. The seed gives the world's look and layout.
pub struct Drive {
    platform: Platform,
    world: World,
    vehicle: Vehicle,
    judge: Judge,
    model: RoadModel,
    size: Size,
    fps: f64,
    frames: u32,
    labels: GreyImage,
    /// What the model made of the last frame.
    pub estimate: Estimate,
    /// What the model is told beside the picture.
    pub guidance: Guidance<'static>,
}

impl Drive {
    /// The platform's own geometry replaces that of `settings`.
    pub fn new(platform: Platform, seed: u64, settings: &Settings, size: Size, fps: f64) -> Result<Self> {
        let (mut settings, world) = (settings.clone(), World::new(platform, seed));
        platform.describe(&mut settings);
        let (judge, labels, estimate, guidance) = Default::default();
        Ok(Self {
            platform,
            model: RoadModel::new(&settings.mounted_model()?)?,
            vehicle: Vehicle::new(platform, settings.vehicle, world.pose_at(0.0)),
            world,
            judge,
            size,
            fps,
            frames: 0,
            labels,
            estimate,
            guidance,
        })
    }

    /// Renders the next frame into `picture`, and drives on by it. It returns false, with no frame, once it has arrived.
    pub fn step(&mut self, picture: &mut FrameBuffer) -> Result<bool> {
        let is_at_end = self.judge.is_at_end(&self.world, &self.vehicle);
        if is_at_end && (self.judge.idle_s > ARRIVING_S || self.judge.has_crashed()) {
            return Ok(false);
        }
        if self.judge.is_stuck() || self.judge.has_crashed() {
            self.carry_on();
        }
        let (foot, camera) = self.vehicle.camera();
        picture.stamp = Stamp::from_seconds(f64::from(self.frames) / self.fps);
        self.world.render(foot, camera, self.size, picture, &mut self.labels);
        self.model.segment_guided(&picture.frame(), &self.guidance, &mut self.estimate)?;
        let command = self.estimate.ground.as_ref().and_then(|ground| {
            let curvature_per_m = ground.path?.steer_curvature_per_m as f32;
            Some(Command { speed_mps: ground.clearance.speed_limit_mps as f32, curvature_per_m })
        });
        let elapsed_s = self.fps.recip() as f32;
        self.vehicle.drive(command.unwrap_or(Command { speed_mps: 0.0, ..self.vehicle.actual }), elapsed_s);
        self.move_walkers(elapsed_s);
        self.judge.observe(&self.world, &self.vehicle, elapsed_s);
        self.frames += 1;
        Ok(true)
    }

    /// How it has gone so far.
    pub fn score(&self) -> Score {
        self.judge.score
    }

    /// How far along its world the vehicle is, and how far right of the road's middle.
    pub fn place_m(&self) -> [f32; 2] {
        [self.vehicle.pose.translation.x, self.world.right_of_middle_m(self.vehicle.pose.translation.vector.into())]
    }

    /// Nobody steps in front of a vehicle that could no longer stop, or into its side.
    fn move_walkers(&mut self, elapsed_s: f32) {
        let ([rear, front], stopping_m) = (self.vehicle.extent_m(), self.vehicle.stopping_m());
        for walker in &mut self.world.walkers {
            let thing = &mut walker.thing;
            let seen_at = self.vehicle.pose.inverse_transform_point(&[thing.along_m, thing.across_m].into());
            let step_m =
                (walker.goal_m - thing.across_m).clamp(-walker.speed_mps * elapsed_s, walker.speed_mps * elapsed_s);
            let is_nearing =
                seen_at.y * step_m < 0.0 && (front.y..3.0 * front.y + thing.width_m).contains(&seen_at.y.abs());
            let must_wait = is_nearing && (rear.x - front.y..front.x + stopping_m + 4.0 * front.y).contains(&seen_at.x);
            if thing.along_m - self.vehicle.pose.translation.x < walker.notice_m && !must_wait {
                thing.across_m += step_m;
            }
        }
    }

    fn carry_on(&mut self) {
        let width_m = self.vehicle.settings.width_m as f32;
        let x_m = (self.vehicle.pose.translation.x + CARRIED_WIDTHS * width_m).min(self.world.end_m() - 5.0 * width_m);
        self.judge.score.rescues += u32::from(!self.judge.has_crashed());
        self.judge = Judge::going_on(self.judge.score);
        self.vehicle = Vehicle::new(self.platform, self.vehicle.settings.clone(), self.world.pose_at(x_m));
        self.model.reset();
    }
}
