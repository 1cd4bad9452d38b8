//! One set of weights at work: cues to logits, by fusion, then context, then the doubt of verges.

use fearless_simd::Simd;
use tracing::trace_span;

use super::cues::Cues;
use super::cues::verge::doubt_verges;
use super::fusion::fuse;
use super::network::context::{Context, FUSION_SHARE, Output};
use super::network::fixed_point::FixedContext;
use super::weights::Weights;

/// Fusion is fitted on examples full of obstacles, each weighted heavily, so alone it doubts too much by this logit.
const FUSION_ALONE_OFFSET: f32 = 0.8;

/// The context stage, in the arithmetic that this kind of processor is quickest at. NEON gains nothing from 16 bits.
enum Stage {
    Fixed(FixedContext),
    Float(Context),
    Off,
}

pub(crate) struct Classifier {
    weights: Weights,
    stage: Stage,
}

impl Classifier {
    pub fn new(weights: &Weights, with_context: bool) -> Self {
        let stage = match with_context {
            true if cfg!(target_arch = "x86_64") => Stage::Fixed(FixedContext::new(&weights.context)),
            true => Stage::Float(Context::new()),
            false => Stage::Off,
        };
        Self { weights: weights.clone(), stage }
    }

    pub fn decide<S: Simd>(&mut self, simd: S, cues: &Cues, logits: &mut [f32]) {
        trace_span!("fusion").in_scope(|| fuse(simd, cues, &self.weights.fusion_mean, logits));
        match &mut self.stage {
            Stage::Fixed(context) => {
                trace_span!("context").in_scope(|| context.correct(simd, cues, FUSION_SHARE, logits))
            }
            Stage::Float(context) => trace_span!("context").in_scope(|| {
                context.run(simd, cues, &self.weights.context);
                context.add_output(Output::Road, FUSION_SHARE, logits);
            }),
            Stage::Off => logits.iter_mut().for_each(|logit| *logit += FUSION_ALONE_OFFSET),
        }
        doubt_verges(simd, cues, logits);
    }
}
