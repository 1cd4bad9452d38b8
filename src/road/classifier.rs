//! One set of weights at work: the network, the cues, and their fusion.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use tracing::trace_span;

use super::cues::{Cue, Cues, MixtureCues, measure_picture};
use super::fusion::{Fusion, fuse};
use super::mixture::appearance::Appearance;
use super::network::integer::IntegerNetwork;
use super::network::rota::{Rota, Turn};
use super::output::estimate::NO_ROAD_LOGIT;
use super::weights::Weights;
use crate::grid::cells::{CELLS, CellSet, ROWS};
use crate::grid::features::Features;
use crate::vector::{LANES, load, store};

/// The mixtures could not make road of what the network gives this logit.
const RULED_OUT_LOGIT: f32 = -3.0;

pub(crate) struct Classifier {
    pub cues: Cues,
    mixture_cues: MixtureCues,
    network: Option<IntegerNetwork>,
    rota: Rota,
    /// The highest row that the network has not ruled out; 0 if it has not spoken, or has ruled out all.
    road_top: usize,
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
        Self { cues, mixture_cues: MixtureCues::new(), network, rota: Rota::new(), road_top: 0, fusion, can_vouch }
    }

    /// Returns the cues if the network has given its verdict in them.
    pub fn read_picture<S: Simd>(&mut self, simd: S, features: &Features, elapsed_s: f64) -> Option<&Cues> {
        let _span = trace_span!("network").entered();
        let turn = self.rota.next(simd, &features.luma, self.road_top, elapsed_s);
        measure_picture(simd, features, turn.rows(0.0, ROWS / 2).start * 2, &mut self.cues);
        self.network.as_mut().filter(|_| self.can_vouch)?.run(simd, &mut self.cues, &turn);
        self.road_top = CellSet::above(simd, self.cues.plane(Cue::SeenRoad), RULED_OUT_LOGIT).bounds().1.start;
        Some(&self.cues)
    }

    /// The next picture owes nothing to the last.
    pub fn forget_picture(&mut self) {
        self.road_top = 0;
    }

    /// Measures the rest of the cues. `appearance` has learned some road.
    pub fn compare<S: Simd>(&mut self, simd: S, features: &Features, appearance: &mut Appearance, trusted: &CellSet) {
        let _span = trace_span!("cues").entered();
        self.mixture_cues.first_row = self.road_top;
        self.mixture_cues.measure(simd, features, appearance, trusted, &mut self.cues);
        if let Some(network) = self.network.as_mut().filter(|_| !self.can_vouch) {
            network.run(simd, &mut self.cues, &Turn::WHOLE);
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

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;
    use crate::frame::{FrameBuffer, Orientation, Size};
    use crate::grid::reduce::Reduced;
    use crate::scene::Scene;

    const PERIOD_S: f64 = 1.0 / 30.0;

    fn picture_at(along_m: f32) -> FrameBuffer {
        let (mut picture, mut labels) = Default::default();
        Scene::demo().render(along_m, Size::fixed(320, 180), &mut picture, &mut labels);
        picture
    }

    /// The logits of road from `classifier`, and from one that has seen nothing before.
    fn read(classifier: &mut Classifier, picture: &FrameBuffer) -> [Vec<f32>; 2] {
        let (mut reduced, mut features) = (Reduced::new(true), Features::new());
        [classifier, &mut Classifier::new(&Weights::shipped(), true)].map(|classifier| {
            dispatch!(Level::new(), simd => {
                reduced.sample(simd, &picture.frame());
                features.measure(simd, &reduced);
                classifier.read_picture(simd, &features, PERIOD_S).unwrap().plane(Cue::SeenRoad).to_vec()
            })
        })
    }

    #[test]
    fn taking_turns_above_the_road_hardly_moves_the_road_and_catches_up() {
        let mut classifier = Classifier::new(&Weights::shipped(), true);
        for frame in 0..20u8 {
            let [in_turns, whole] = read(&mut classifier, &picture_at(0.4 * f32::from(frame)));
            let differing = in_turns.iter().zip(&whole).filter(|(a, b)| (**a > 0.0) != (**b > 0.0)).count();
            assert!(differing < CELLS / 400 && (frame == 0 || in_turns != whole), "{differing} in frame {frame}");
        }
        let standing = picture_at(8.0);
        let [in_turns, whole] = (0..15).map(|_| read(&mut classifier, &standing)).last().unwrap();
        assert!(in_turns == whole);
    }

    #[test]
    fn a_picture_that_changes_at_a_stroke_is_read_whole() {
        let (mut classifier, mut picture) = (Classifier::new(&Weights::shipped(), true), picture_at(0.0));
        (0..3).for_each(|_| drop(read(&mut classifier, &picture)));
        picture.orientation = Orientation { flip_y: true, ..Orientation::UPRIGHT };
        let [in_turns, whole] = read(&mut classifier, &picture);
        assert!(in_turns == whole);
    }
}
