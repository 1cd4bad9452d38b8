//! One set of weights at work: the network, the cues, and their fusion.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use tracing::trace_span;

use super::cues::{Cue, Cues, MixtureCues, measure_picture};
use super::fusion::{Fusion, fuse};
use super::mixture::appearance::Appearance;
use super::network::integer::IntegerNetwork;
use super::output::estimate::NO_ROAD_LOGIT;
use super::weights::Weights;
use crate::grid::cells::{CELLS, CellSet};
use crate::grid::features::Features;
use crate::vector::{LANES, load, store};

/// The mixtures could not make road of what the network gives this logit.
const RULED_OUT_LOGIT: f32 = -5.0;

pub(crate) struct Classifier {
    pub cues: Cues,
    mixture_cues: MixtureCues,
    network: Option<IntegerNetwork>,
    fusion: Fusion,
    /// Whether there is a network that needs nothing but the picture, and so can vouch for the road.
    pub can_vouch: bool,
}

impl Classifier {
    pub fn new(weights: &Weights, with_network: bool) -> Self {
        let network = with_network.then(|| IntegerNetwork::new(weights.network.clone()));
        let inputs = network.iter().flat_map(|network| &network.architecture().inputs);
        let fusion = weights.fusion(with_network).clone();
        let cues = Cues::new(inputs.chain(&fusion.cues).copied());

        let can_vouch = with_network && !weights.architecture().reads_mixtures();
        Self { cues, mixture_cues: MixtureCues::new(), network, fusion, can_vouch }
    }

    /// Returns the cues if the network has given its verdict in them.
    pub fn read_picture<S: Simd>(&mut self, simd: S, features: &Features) -> Option<&Cues> {
        let _span = trace_span!("network").entered();
        measure_picture(simd, features, &mut self.cues);
        self.network.as_mut().filter(|_| self.can_vouch)?.run(simd, &mut self.cues);
        Some(&self.cues)
    }

    /// Measures the rest of the cues. `appearance` has learned some road.
    pub fn compare<S: Simd>(&mut self, simd: S, features: &Features, appearance: &mut Appearance, trusted: &CellSet) {
        let _span = trace_span!("cues").entered();
        if self.can_vouch {
            let open_to_doubt = CellSet::above(simd, self.cues.plane(Cue::SeenRoad), RULED_OUT_LOGIT);
            self.mixture_cues.first_row = open_to_doubt.bounds().1.start;
        }
        self.mixture_cues.measure(simd, features, appearance, trusted, &mut self.cues);
        if let Some(network) = self.network.as_mut().filter(|_| !self.can_vouch) {
            network.run(simd, &mut self.cues);
        }
    }

    pub fn fuse<S: Simd>(&self, simd: S, logits: &mut [f32]) {
        trace_span!("fusion").in_scope(|| fuse(simd, &self.cues, &self.fusion.cues, &self.fusion.mean, logits));
    }

    /// Holds each logit of road to that of there being no obstacle. Doubt is never road.
    #[simd]
    pub fn keep_out_obstacles<S: Simd>(&self, simd: S, logits: &mut [f32]) {
        if self.can_vouch {
            for at in (0..CELLS).step_by(LANES) {
                store(load(simd, logits, at).min(-load(simd, self.cues.plane(Cue::SeenObstacle), at)), logits, at);
            }
        }
    }

    /// The logits when the mixtures have nothing to say.
    pub fn without_mixtures(&self, logits: &mut [f32]) {
        match self.can_vouch {
            true => logits.copy_from_slice(self.cues.plane(Cue::SeenRoad)),
            false => logits.fill(NO_ROAD_LOGIT),
        }
    }
}
