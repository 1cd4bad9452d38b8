//! The `full` model: a network vouches for the road, the mixtures learn its look, and fusion joins the two.

use fearless_simd::Simd;
use tracing::trace_span;

use super::classifier::Classifier;
use super::cues::Cue;
use super::guard::learning_region::LearningRegion;
use super::guard::{Guard, Trusted};
use super::mixture::appearance::{Appearance, near_field};
use super::output::estimate::{Estimate, State};
use super::output::refine::refine;
use super::output::smoothing::Smoothing;
use super::settings::ModelSettings;
use crate::grid::cells::{CELLS, CellSet, FINE};
use crate::grid::features::Features;
use crate::vector::{Floats, zeros};

/// On a first look, the trusted region has given the road's colour if at least this share of it turns out to be road.
const CLEAN_SHARE: f32 = 0.8;

/// Road is doubtful up to the first logit, and plain from the second.
const SURE_LOGIT: f32 = 1.5;
const PLAIN_LOGIT: f32 = 3.0;
/// Road that is cut off from the rest gets this logit.
const ISLAND_LOGIT: f32 = -2.0;

pub(crate) struct Full {
    classifier: Classifier,
    pub guard: Guard,
    pub appearance: Appearance,
    uses_mixtures: bool,
    half_life_s: f64,
    /// Whether `appearance` holds more than a guess about the last frame.
    remembers: bool,
    smoothing: Smoothing,
    threshold_logit: f32,
    logits: Floats,
    obstacles: CellSet,
    doubtful_road: CellSet,
    plain_road: CellSet,
}

impl Full {
    pub fn new(settings: &ModelSettings) -> Self {
        let classifier = Classifier::new(&settings.weights_in_use(), settings.context);
        Self {
            uses_mixtures: settings.mixtures || !classifier.can_vouch,
            classifier,
            guard: Guard::new(settings),
            appearance: Appearance::new(),
            half_life_s: settings.half_life_s,
            remembers: false,
            smoothing: Smoothing::new(settings.smoothing_s),
            threshold_logit: settings.threshold_logit(),
            logits: zeros(CELLS),
            obstacles: CellSet::EMPTY,
            doubtful_road: CellSet::EMPTY,
            plain_road: CellSet::EMPTY,
        }
    }

    /// Writes the estimate's logits and state, and returns the cells of the road.
    pub fn segment<S: Simd>(
        &mut self,
        simd: S,
        features: &Features,
        region: &LearningRegion,
        elapsed_s: f64,
        estimate: &mut Estimate,
    ) -> CellSet {
        let seen = self.classifier.read_picture(simd, features, elapsed_s);
        let trusted =
            trace_span!("guard").in_scope(|| region.restrict(self.guard.trust(simd, features, seen, elapsed_s)));
        let road = if self.remembers {
            self.decide(simd, features, &trusted)
        } else {
            self.first_look(simd, features, &trusted)
        };
        let is_blocked = self.guard.is_blocked(&(road | region.verified_cells()));
        if *region != LearningRegion::None && !is_blocked {
            let confirmed = Trusted {
                road: trusted.road & (road.eroded() | region.verified_cells()),
                not_road: trusted.not_road & !road,
            };
            self.learn(simd, features, &confirmed, elapsed_s);
        }
        estimate.state = if is_blocked { State::Blocked } else { State::Tracking };
        trace_span!("refine").in_scope(|| self.finish(simd, features, elapsed_s, estimate))
    }

    /// What the network takes for people, vehicles and things.
    pub fn obstacles(&self) -> &CellSet {
        &self.obstacles
    }

    /// The cells that pass for road, but only just.
    pub fn doubtful_road(&self) -> CellSet {
        self.doubtful_road
    }

    /// The cells that are plainly road.
    pub fn plain_road(&self) -> CellSet {
        self.plain_road
    }

    pub fn forget_road(&mut self) {
        self.remembers = false;
        self.smoothing.reset();
    }

    pub fn forget_camera(&mut self) {
        self.classifier.forget_picture();
        self.guard.reset();
    }

    /// The frame before a blind one says nothing of the frame after.
    pub fn skip_frame(&mut self) {
        self.smoothing.reset();
    }

    /// Writes the logits, and returns the cells that are more likely road than not.
    fn decide<S: Simd>(&mut self, simd: S, features: &Features, trusted: &Trusted) -> CellSet {
        if self.appearance.road.is_empty() {
            self.classifier.without_mixtures(&mut self.logits);
        } else {
            self.classifier.compare(simd, features, &mut self.appearance, &trusted.road);
            self.classifier.fuse(simd, &mut self.logits);
        }
        self.classifier.keep_out_obstacles(simd, &mut self.logits);
        self.guard.keep_out(simd, &mut self.logits);
        CellSet::above(simd, &self.logits, 0.0)
    }

    /// With no memory, takes the trusted cells at their word; if the result says otherwise, starts again from it.
    fn first_look<S: Simd>(&mut self, simd: S, features: &Features, trusted: &Trusted) -> CellSet {
        let mut guess = |road: &CellSet, not_road: &CellSet| {
            self.appearance.forget();
            if self.uses_mixtures && road.count() >= LearningRegion::LEAST_CELLS {
                self.appearance.learn(simd, features, road, not_road, 1.0);
            }
            self.decide(simd, features, trusted)
        };
        let road = guess(&trusted.road, &trusted.not_road);
        let near_road = near_field() & road.eroded();
        let is_clean = (trusted.road & road).count() as f32 >= CLEAN_SHARE * trusted.road.count() as f32;
        if is_clean || near_road.count() < LearningRegion::LEAST_CELLS {
            road
        } else {
            guess(&near_road, &(trusted.not_road & !road))
        }
    }

    fn learn<S: Simd>(&mut self, simd: S, features: &Features, Trusted { road, not_road }: &Trusted, elapsed_s: f64) {
        if !self.uses_mixtures || road.count() < LearningRegion::LEAST_CELLS {
            return;
        }
        let _span = trace_span!("learn").entered();
        if !std::mem::replace(&mut self.remembers, true) {
            self.appearance.forget();
        }
        self.appearance.learn(simd, features, road, not_road, 1.0 - 0.5f64.powf(elapsed_s / self.half_life_s));
    }

    /// Steadies the logits, drops what no road leads to, and fits the edges to the picture's.
    fn finish<S: Simd>(&mut self, simd: S, features: &Features, elapsed_s: f64, estimate: &mut Estimate) -> CellSet {
        self.smoothing.apply(simd, &mut self.logits, &features.luma, elapsed_s);
        let marked = CellSet::above(simd, &self.logits, self.threshold_logit);
        self.obstacles = CellSet::above(simd, self.classifier.cues.plane(Cue::SeenObstacle), 0.0) & !marked;
        self.doubtful_road = marked & !CellSet::above(simd, &self.logits, SURE_LOGIT);
        self.plain_road = CellSet::above(simd, &self.logits, PLAIN_LOGIT);
        let islands = self.guard.islands(&marked, &self.plain_road, &self.obstacles);
        islands.fill(simd, &mut self.logits, ISLAND_LOGIT);
        refine(simd, &self.logits, features, estimate.logits_mut(FINE));
        marked & !islands
    }
}
