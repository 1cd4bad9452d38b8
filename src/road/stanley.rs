//! The 2005 method: remember the colours of the patch ahead, and mark what looks like them.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use tracing::trace_span;

use super::guard::learning_region::LearningRegion;
use super::mixture::gaussian::{Moments, load_features, nearest};
use super::mixture::samples::{Components, Samples};
use super::output::estimate::{Estimate, State};
use super::settings::ModelSettings;
use crate::grid::cells::{CELLS, COLUMNS, CellSet, GRID, ROWS};
use crate::grid::features::{COLOUR_NOISE, measure_colour};
use crate::grid::reduce::Reduced;
use crate::vector::{Floats, LANES, load, splat, store, zeros};

/// Gaussians fitted to the patch in each frame.
const FITTED: usize = 3;
/// A Gaussian is heavy, and marks road, from this share of the heaviest one's mass.
const HEAVY_SHARE: f64 = 0.25;
/// With no mount and no horizon, rows above this are taken to be beyond the ground.
const HORIZON_ROW: usize = ROWS * 3 / 8;

pub(crate) struct Stanley {
    pub patch: CellSet,
    /// Only as the settings give it; this method finds nothing itself.
    pub own_vehicle: CellSet,
    /// The cells above the horizon.
    pub sky: CellSet,
    /// The cells where the map holds something to stand.
    pub in_the_way: CellSet,
    half_life_s: f64,
    distance_sigmas: f32,
    features: [Floats; 3],
    samples: Samples<3>,
    pub remembered: Components<Moments<3>>,
}

impl Stanley {
    pub fn new(settings: &ModelSettings) -> Self {
        let own_vehicle = settings.own_vehicle.given_cells().unwrap_or_default();
        Self {
            patch: settings.patch_cells() & !own_vehicle,
            own_vehicle,
            sky: settings.sky().unwrap_or(CellSet::rectangle(0..COLUMNS, 0..HORIZON_ROW)),
            in_the_way: CellSet::EMPTY,
            half_life_s: settings.half_life_s,
            distance_sigmas: settings.stanley_distance_sigmas,
            features: std::array::from_fn(|_| zeros(CELLS)),
            samples: Samples::new(COLOUR_NOISE),
            remembered: Components::new(),
        }
    }

    pub fn reset(&mut self) {
        self.remembered.clear();
    }

    pub fn segment<S: Simd>(
        &mut self,
        simd: S,
        reduced: &Reduced,
        region: &LearningRegion,
        elapsed_s: f64,
        estimate: &mut Estimate,
    ) -> CellSet {
        trace_span!("features").in_scope(|| measure_colour(simd, &reduced.rgb, &mut self.features));
        let cells = match region {
            LearningRegion::None => None,
            LearningRegion::Trusted => Some(self.patch & !self.in_the_way),
            LearningRegion::Verified(cells) => Some(*cells),
        };
        if let Some(cells) = cells {
            let _span = trace_span!("learn").entered();
            self.samples.gather(&self.features, &cells);
            let fitted = self.samples.fit(simd, FITTED);
            remember(&mut self.remembered, &fitted, 0.5f64.powf(elapsed_s / self.half_life_s));
        }
        estimate.state = State::Tracking;
        trace_span!("score").in_scope(|| self.score(simd, estimate.logits_mut(GRID)))
    }

    /// Writes a value that is positive on the road to each cell of `logits`, and returns the road.
    #[simd]
    fn score<S: Simd>(&self, simd: S, logits: &mut [f32]) -> CellSet {
        let heaviest = self.remembered.iter().map(|gaussian| gaussian.mass).fold(0.0, f64::max);
        let heavy = self.remembered.iter().filter(|gaussian| gaussian.mass >= HEAVY_SHARE * heaviest);
        let scorers: Components<_> = heavy.map(Moments::scorer).collect();

        let mut similar = CellSet::EMPTY;
        let first = COLUMNS * (!self.sky).bounds().1.start;
        logits[..first].fill(-1.0);
        for at in (first..CELLS).step_by(LANES) {
            let distance = nearest(&scorers, &load_features(simd, &self.features, at)).sqrt();
            let margin = -distance + self.distance_sigmas;
            similar.set_lane_bits(at, margin.simd_gt(0.0).to_bitmask());
            store(margin, logits, at);
        }
        let road =
            (similar.dilated().eroded().eroded().dilated() & !(self.own_vehicle | self.sky)).connected_to(&self.patch);

        // The margin places the edge between cells; where cleaning overruled it, only the sign is known.
        for at in (0..CELLS).step_by(LANES) {
            let margin = load(simd, logits, at);
            let is_road = road.lanes(simd, at);
            let size = margin.abs().max(0.5).min(3.0);
            store(is_road.select(size, splat(simd, 0.0) - size), logits, at);
        }
        road
    }
}

/// Decays all masses, then merges each fitted Gaussian into its nearest match or else replaces the lightest.
fn remember(remembered: &mut Components<Moments<3>>, fitted: &[Moments<3>], decay: f64) {
    remembered.iter_mut().for_each(|gaussian| *gaussian = *gaussian * decay);
    remembered.retain(|gaussian| gaussian.mass > 1e-9);
    // Gaussians of one frame are kept apart, so only older ones can match.
    let mut older = remembered.len();
    for new in fitted {
        let separations = remembered[..older].iter().map(|old| old.separation(new)).enumerate();
        match separations.min_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((index, separation)) if separation <= 1.0 => remembered[index] = remembered[index] + *new,
            _ => {
                if remembered.is_full() {
                    let lightest = (0..older).min_by(|&a, &b| remembered[a].mass.total_cmp(&remembered[b].mass));
                    remembered.remove(lightest.expect("more are remembered than fitted"));
                    older -= 1;
                }
                remembered.push(*new);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::road::mixture::gaussian::{Square, Vector};

    fn grey(mass: f64, brightness: f64) -> Moments<3> {
        Moments::of(mass, Vector::from([brightness, 0.0, 0.0]), Square::identity() * 0.01)
    }

    #[test]
    fn a_matching_gaussian_merges_with_the_decayed_one() {
        let mut remembered = Components::from_iter([grey(6.0, 4.0)]);
        remember(&mut remembered, &[grey(1.0, 4.1)], 0.5);
        assert_eq!((remembered.len(), remembered[0].mass), (1, 4.0));
        assert!((remembered[0].mean()[0] - 4.025).abs() < 1e-9);
    }

    #[test]
    fn a_new_colour_replaces_the_lightest() {
        let mut remembered: Components<_> = (0..10).map(|i| grey(if i == 4 { 0.1 } else { 1.0 }, i.into())).collect();
        remember(&mut remembered, &[grey(1.0, 20.0)], 1.0);
        let brightness: Vec<_> = remembered.iter().map(|gaussian| gaussian.mean()[0]).collect();
        assert_eq!(brightness, [0.0, 1.0, 2.0, 3.0, 5.0, 6.0, 7.0, 8.0, 9.0, 20.0]);
    }
}
