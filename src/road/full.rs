//! The `full` model: mixtures with memory give cues, fusion and context decide, and the guard says what is learned.

use fearless_simd::Simd;
use tracing::trace_span;

use super::classifier::Classifier;
use super::cues::Cues;
use super::cues::night::is_night;
use super::grid::cells::{CELLS, CellSet, FINE};
use super::grid::features::Features;
use super::grid::reduce::Reduced;
use super::guard::learning_region::LearningRegion;
use super::guard::{Guard, Verdict};
use super::mixture::appearance::{Appearance, near_field, surroundings};
use super::output::estimate::{Estimate, NO_ROAD_LOGIT, State};
use super::output::refine::refine;
use super::output::smoothing::Smoothing;
use super::settings::ModelSettings;
use super::vector::{Floats, zeros};
use super::weights::Weights;

/// On a first look, the patch is taken for the road's colour if at least this share of it turns out to be road.
const CLEAN_SHARE: f32 = 0.8;

pub(crate) struct Full {
    pub guard: Guard,
    /// The cells above the horizon, where a mount or the settings tell it.
    pub sky: CellSet,
    half_life_s: f64,
    day: Classifier,
    night: Option<Classifier>,
    is_night: bool,
    features: Features,
    pub appearance: Appearance,
    /// Whether `appearance` holds more than a guess about the last frame.
    remembers: bool,
    cues: Cues,
    smoothing: Smoothing,
    logits: Floats,
}

impl Full {
    pub fn new(settings: &ModelSettings, weights: &Weights) -> Self {
        Self {
            guard: Guard::new(settings),
            sky: settings.sky().unwrap_or_default(),
            half_life_s: settings.half_life_s,
            day: Classifier::new(weights, settings.context),
            night: weights.night().map(|weights| Classifier::new(weights, settings.context)),
            is_night: false,
            features: Features::new(),
            appearance: Appearance::new(),
            remembers: false,
            cues: Cues::new(),
            smoothing: Smoothing::new(settings.smoothing_s),
            logits: zeros(CELLS),
        }
    }

    pub fn forget_road(&mut self) {
        (self.remembers, self.is_night) = (false, false);
        self.guard.distrust_memory();
        self.smoothing.reset();
    }

    /// The frame before a blind one says nothing of the frame after.
    pub fn skip_frame(&mut self) {
        self.smoothing.reset();
    }

    pub fn segment<S: Simd>(
        &mut self,
        simd: S,
        reduced: &Reduced,
        region: &LearningRegion,
        elapsed_s: f64,
        estimate: &mut Estimate,
    ) {
        trace_span!("features").in_scope(|| self.features.measure(simd, reduced));
        self.is_night = is_night(simd, &self.features, self.is_night);
        let road = if self.remembers { self.decide(simd) } else { self.first_look(simd, region) };
        let verdict = trace_span!("guard").in_scope(|| {
            let verdict = self.guard.judge(&(road | region.verified_cells()));
            self.guard.observe(simd, &self.features, &road, &verdict, elapsed_s);
            verdict
        });
        // A provisional memory may be of the very thing that has turned out to stand there.
        if self.guard.standing != CellSet::EMPTY && self.guard.is_provisional() && !verdict.is_blocked {
            self.remembers = false;
        }
        trace_span!("learn").in_scope(|| self.learn(simd, &road, &verdict, region, elapsed_s));

        let _span = trace_span!("refine").entered();
        self.guard.own_vehicle().fill(simd, &mut self.logits, NO_ROAD_LOGIT);
        self.smoothing.apply(simd, &mut self.logits, &self.features.luma, elapsed_s);
        refine(simd, &self.logits, &self.features, estimate.logits_mut(FINE));
        estimate.state = if verdict.is_blocked { State::Blocked } else { State::Tracking };
    }

    /// Writes the logits, and returns the cells that are more likely road than not.
    fn decide<S: Simd>(&mut self, simd: S) -> CellSet {
        trace_span!("cues")
            .in_scope(|| self.cues.measure(simd, &self.features, &mut self.appearance, self.guard.patch()));
        if *self.guard.own_vehicle() != CellSet::EMPTY {
            self.cues.paint_over(simd, self.guard.own_vehicle());
        }
        self.night.as_mut().filter(|_| self.is_night).unwrap_or(&mut self.day).decide(
            simd,
            &self.cues,
            &mut self.logits,
        );
        (self.sky | self.guard.standing).fill(simd, &mut self.logits, NO_ROAD_LOGIT);
        CellSet::above(simd, &self.logits, 0.0)
    }

    /// With no memory, takes the patch for road; if the result says otherwise, starts again from the road it found.
    fn first_look<S: Simd>(&mut self, simd: S, region: &LearningRegion) -> CellSet {
        let (patch, outside) = (*self.guard.patch(), !*self.guard.own_vehicle());
        let verified = region.verified_cells();
        let Some(road) = self.guess(simd, if verified == CellSet::EMPTY { &patch } else { &verified }, &CellSet::EMPTY)
        else {
            self.logits.fill(NO_ROAD_LOGIT);
            return CellSet::EMPTY;
        };
        let is_clean =
            verified != CellSet::EMPTY || (patch & road).count() as f32 >= CLEAN_SHARE * patch.count() as f32;
        let second =
            if is_clean { Some(road) } else { self.guess(simd, &(near_field() & road.eroded() & outside), &road) };
        self.remembers = second.is_some() && *region != LearningRegion::None;
        second.unwrap_or(road)
    }

    /// Decides with mixtures of this frame alone, if `cells` give any.
    fn guess<S: Simd>(&mut self, simd: S, cells: &CellSet, known_road: &CellSet) -> Option<CellSet> {
        let not_road = surroundings() & !(*known_road | *self.guard.own_vehicle());
        self.appearance.forget();
        self.appearance.learn(simd, &self.features, cells, &not_road, 1.0);
        (!self.appearance.road.is_empty()).then(|| self.decide(simd))
    }

    fn learn<S: Simd>(&mut self, simd: S, road: &CellSet, verdict: &Verdict, region: &LearningRegion, elapsed_s: f64) {
        let cells = match region {
            LearningRegion::Patch if !verdict.is_blocked => &verdict.passed,
            LearningRegion::Verified(cells) if !verdict.is_blocked => cells,
            _ => return,
        };
        if cells.count() < LearningRegion::LEAST_CELLS || !self.remembers {
            return;
        }
        // Provisional learning does not build up: each frame replaces the last.
        if self.guard.is_provisional() {
            self.appearance.forget();
        }
        let not_road = surroundings() & !(*road | *self.guard.own_vehicle());
        self.appearance.learn(simd, &self.features, cells, &not_road, 1.0 - 0.5f64.powf(elapsed_s / self.half_life_s));
    }
}
