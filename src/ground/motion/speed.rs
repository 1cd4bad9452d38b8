//! Which fit of a pair of frames is believed when there is no odometry: its own, the one at the speed of late, or none.

use fearless_simd::Simd;

use super::PROOF_FRAMES;
use super::activity::Flow;
use super::filter::{LAST_PITCH, SPEED};
use super::lookback::Lookback;
use super::pair::{FASTEST_MPS, Fit, Pair, STEPS};
use super::profile::SpeedProfile;
use super::pyramid::GRID_LEVEL;

/// The two frames' ground must be this alike for a fit to count.
const LEAST_LIKENESS: f32 = 0.42;
/// Ground whose finest detail is this alike needs no help from earlier frames.
const PLAIN_LIKENESS: f32 = 0.55;
/// Other ground's own speed may be this far from that of late, as a logarithm. Compression makes fine detail lag the road.
const LATE_TOLERANCE: f64 = 0.3;
/// A fit at the speed of late is held to this share of it.
const LATE_SHARE: f64 = 0.05;
/// Under so many steps of the search, the speed of late is found against an older frame. Faster ground has left its view.
const SLOW_STEPS: f64 = 3.0;

/// Why a pair of frames gives no speed.
pub(super) enum Miss {
    Untold,
    /// It shows that the speed being followed is wrong.
    Refuted,
}

/// What is known beside the pair.
pub(super) struct Circumstances {
    pub flow: Flow,
    pub followed_frames: u32,
    pub knows_yaw_rate: bool,
    pub elapsed_s: f64,
}

pub(super) struct SpeedFinder {
    profile: SpeedProfile,
    lookback: Lookback,
    /// Whether the last pair gave its speed plainly.
    pub was_plain: bool,
    last_rival: usize,
}

/// Whether the ground is alike in the detail that would differ at another speed.
pub(super) fn is_alike(fit: &Fit) -> bool {
    fit.fine_likeness.along_flow.max(fit.likeness.along_flow) >= LEAST_LIKENESS
}

impl SpeedFinder {
    pub fn new(height_m: f64) -> Self {
        Self { profile: SpeedProfile::new(height_m), lookback: Lookback::new(), was_plain: false, last_rival: 0 }
    }

    /// For a frame that it is not shown: what it knew of the ones before says nothing of the next.
    pub fn reset(&mut self) {
        self.profile.reset();
        self.lookback.reset();
        self.was_plain = false;
    }

    pub fn find<S: Simd>(&mut self, pair: &mut Pair<S>, now: &Circumstances) -> Result<Fit, Miss> {
        let of_late = self.speed_of_late(pair, now);
        let own = match (now.followed_frames, of_late) {
            (0, Some(_)) => None,
            (0, None) => pair.search(now.knows_yaw_rate, now.elapsed_s),
            _ => pair.fit(pair.filter, STEPS),
        };
        let own = own.filter(is_alike).ok_or(Miss::Untold).and_then(|fit| self.check(pair, fit, now));
        self.was_plain = own.as_ref().is_ok_and(|fit| fit.fine_likeness.along_flow >= PLAIN_LIKENESS);
        let has_slowed = |fit: &Fit| !self.was_plain && self.profile.is_slower_than(fit.state[SPEED]);
        let own = if own.as_ref().is_ok_and(has_slowed) { Err(Miss::Refuted) } else { own };
        let agrees = |speed: &f64| own.as_ref().is_ok_and(|fit| (fit.state[SPEED] / speed).ln().abs() < LATE_TOLERANCE);
        let Some(speed) = of_late.filter(|speed| !self.was_plain && !agrees(speed)) else { return own };
        let mut prior = pair.filter.clone();
        prior.assume(SPEED, speed, LATE_SHARE * speed);
        // Lines along the road are enough for the angles.
        pair.fit(&prior, STEPS).filter(|fit| fit.likeness.of_all >= LEAST_LIKENESS).ok_or(Miss::Untold)
    }

    fn speed_of_late<S: Simd>(&mut self, pair: &mut Pair<S>, now: &Circumstances) -> Option<f64> {
        let (last, last_pitch) = (&pair.last.levels[GRID_LEVEL], pair.filter.state[LAST_PITCH]);
        let earlier = self.lookback.follow(last, last_pitch, now.elapsed_s);
        if self.was_plain {
            self.profile.reset();
            return None;
        }
        let is_slow = self.profile.leading_mps().is_some_and(|speed| speed < SLOW_STEPS * pair.speed_step);
        let (detail, filter) = match earlier.filter(|_| is_slow) {
            Some(earlier) => (&earlier.detail, pair.filter.since(earlier.age_s, earlier.pitch)),
            None => (last, pair.filter.clone()),
        };
        let likeness = |speed| pair.likeness_to(detail, &filter.homography(&filter.state_at(speed)));
        self.profile.observe(now.elapsed_s, likeness);
        self.profile.best_mps().filter(|&speed| now.flow == Flow::Everywhere && speed <= FASTEST_MPS)
    }

    fn check<S: Simd>(&mut self, pair: &mut Pair<S>, fit: Fit, now: &Circumstances) -> Result<Fit, Miss> {
        // Bare road between lines looks as if it stood, so a standstill is believed only if the scenery agrees.
        let may_stand = now.flow == Flow::Nowhere || now.flow == Flow::OnOneSide && now.followed_frames >= PROOF_FRAMES;
        if !may_stand && pair.is_creeping(&fit.state)
            || now.followed_frames > 0 && pair.is_outdone(&fit.state, &mut self.last_rival)
        {
            return Err(Miss::Refuted);
        }
        if fit.state[SPEED].abs() <= FASTEST_MPS && pair.is_told_apart(&fit.state) {
            Ok(fit)
        } else {
            Err(Miss::Untold)
        }
    }
}
