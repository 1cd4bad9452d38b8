//! The vehicle's speed and yaw rate, from odometry.

use super::messages::Odometry;
use crate::frame::Stamp;

/// Odometry older than this says nothing.
const ODOMETRY_LIFE_S: f64 = 0.5;

#[derive(Clone, Copy)]
pub(crate) struct Twist {
    pub forward_speed_mps: f32,
    pub yaw_rate_dps: f32,
}

/// The vehicle's last known motion.
#[derive(Default)]
pub(crate) struct Speedometer(Option<(Stamp, Twist)>);

impl Speedometer {
    /// `at` is when the message came, so that no other computer's clock is trusted.
    pub fn record(&mut self, odometry: &Odometry, at: Stamp) {
        let twist = &odometry.twist.twist;
        self.0 = Some((
            at,
            Twist { forward_speed_mps: twist.linear.x as f32, yaw_rate_dps: twist.angular.z.to_degrees() as f32 },
        ));
    }

    /// With no fresh odometry they are not numbers: nothing is learned, and the map moves as the picture says.
    pub fn twist_at(&self, now: Stamp) -> Twist {
        let fresh = self.0.filter(|(at, _)| now.seconds_since(*at).abs() <= ODOMETRY_LIFE_S);
        fresh.map_or(Twist { forward_speed_mps: f32::NAN, yaw_rate_dps: f32::NAN }, |(_, twist)| twist)
    }
}
