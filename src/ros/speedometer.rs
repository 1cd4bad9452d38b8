//! The vehicle's speed, from odometry.

use super::messages::Odometry;
use crate::frame::Stamp;

/// Odometry older than this says nothing.
const ODOMETRY_LIFE_S: f64 = 0.5;

/// The vehicle's last known speed.
#[derive(Default)]
pub(crate) struct Speedometer(Option<(Stamp, f32)>);

impl Speedometer {
    /// `at` is when the message came, so that no other computer's clock is trusted.
    pub fn record(&mut self, odometry: &Odometry, at: Stamp) {
        self.0 = Some((at, odometry.twist.twist.linear.x as f32));
    }

    /// With no fresh odometry the vehicle counts as standing, and nothing is learned.
    pub fn speed_at(&self, now: Stamp) -> f32 {
        self.0.filter(|(at, _)| now.seconds_since(*at).abs() <= ODOMETRY_LIFE_S).map_or(0.0, |(_, speed)| speed)
    }
}
