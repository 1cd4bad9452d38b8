use serde::Serialize;

/// When a picture was taken, in nanoseconds on its source's own clock.
///
/// Stamps order frames and size the model's forgetting. Latency uses [`std::time::Instant`] instead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Stamp(pub i64);

impl Stamp {
    /// The stamp `seconds` after the clock's zero.
    pub fn from_seconds(seconds: f64) -> Self {
        Self((seconds * 1e9).round() as i64)
    }

    /// As a clock shows it, to a tenth of a second. Unix time shows the time of day in UTC.
    pub fn on_clock(self) -> String {
        let tenths = (self.0 / 100_000_000).rem_euclid(24 * 36_000);
        format!("{}:{:02}:{:02}.{}", tenths / 36_000, tenths / 600 % 60, tenths / 10 % 60, tenths % 10)
    }

    /// Seconds from `earlier` to this stamp; negative if the clock went back.
    pub fn seconds_since(self, earlier: Self) -> f64 {
        self.0.saturating_sub(earlier.0) as f64 * 1e-9
    }
}
