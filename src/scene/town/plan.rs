//! Where a street's carriageway lies: its side roads, its end and its islands.

use rand::RngExt;

use super::Random;

/// A road that meets the street.
struct Arm {
    along_m: f32,
    half_width_m: f32,
    /// Metres along for each one across.
    skew: f32,
    /// -1 for the left, 1 for the right and 0 for both.
    side: f32,
}

/// A refuge, a central reservation or the middle of a roundabout. It runs on from `from_m` to `to_m`.
struct Island {
    across_m: f32,
    from_m: f32,
    to_m: f32,
    radius_m: f32,
}

pub(super) struct Plan {
    pub half_width_m: f32,
    pub end_m: f32,
    corner_m: f32,
    arms: Vec<Arm>,
    island: Option<Island>,
}

impl Plan {
    /// No island lies where the camera is, `lane_m` from the centre line.
    pub fn random(random: &mut Random, half_width_m: f32, lane_m: f32) -> Self {
        let arm = |_| Arm {
            along_m: -2.0 + 50.0 * random.random::<f32>().powf(1.5),
            half_width_m: 2.0 + 8.0 * random.random::<f32>().powi(2),
            skew: random.random_range(-1.0..1.0f32).powi(3),
            side: f32::from(random.random_range(-1..2i8)),
        };
        let mut arms: Vec<_> = (0..2).map(arm).collect();
        arms.truncate([0, 0, 1, 1, 2][random.random_range(0..5)]);
        let end_m = match arms.first() {
            Some(arm) if arm.along_m > 4.0 && random.random_bool(0.3) => arm.along_m + arm.half_width_m,
            None if random.random_bool(0.12) => random.random_range(6.0..40.0),
            _ => f32::MAX,
        };
        let (across_m, radius_m) =
            (half_width_m * random.random_range(-0.7..0.7), 0.25 + 3.0 * random.random::<f32>().powi(3));
        let from_m = match (across_m - lane_m).abs() > radius_m + 1.3 {
            true => random.random_range(-30.0..15.0),
            false => radius_m + random.random_range(8.0..30.0),
        };
        let to_m = from_m + 200.0 * random.random::<f32>().powi(2);
        let island =
            (half_width_m > 4.5 && random.random_bool(0.35)).then_some(Island { across_m, from_m, to_m, radius_m });
        Self { half_width_m, end_m, corner_m: random.random_range(1.0..12.0), arms, island }
    }

    /// How far a place is off the carriageway; negative on it.
    pub fn outside_m(&self, along: f32, across: f32) -> f32 {
        let mut outside = across.abs() - self.half_width_m;
        for arm in &self.arms {
            let aside = (along - arm.along_m - arm.skew * across).abs() - arm.half_width_m;
            // An arm on one side fades out before it reaches the other.
            let of_arm = aside + 4.0 * (-arm.side * across).max(0.0);
            let rounding = (self.corner_m - (outside - of_arm).abs()).max(0.0).powi(2) / (4.0 * self.corner_m);
            outside = outside.min(of_arm) - rounding;
        }
        let within_island = self.island.as_ref().map_or(f32::MIN, |island| {
            island.radius_m - (along - along.clamp(island.from_m, island.to_m)).hypot(across - island.across_m)
        });
        outside.max(along - self.end_m).max(within_island)
    }

    /// The line across the street on which its island lies, if it has one.
    pub fn island_across_m(&self) -> Option<f32> {
        self.island.as_ref().map(|island| island.across_m)
    }
}
