//! Asks more evidence of ground that has a strange colour and lies behind an edge, such as a bank beyond a kerb.
//!
//! Some fitted labels call a dirt shoulder drivable, which leaves the weights in doubt there.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{Cue, Cues};
use crate::road::grid::cells::CELLS;
use crate::road::vector::{LANES, Lanes, load, store};

/// Where the doubt begins and where it is whole, in the distance cues: 12 and 18 standard deviations.
const STRANGE: [f32; 2] = [1.6, 2.1];
/// The same in [`Cue::EdgePath`]: gradients of 8 and 13 times the road's.
const BEHIND_AN_EDGE: [f32; 2] = [1.4, 1.9];
/// The same in [`Cue::MixturePath`]: two and four strange cells on the way, so that a painted line is spared.
const DEEP: [f32; 2] = [0.4, 0.8];
/// The logit that is taken off, which ground that is surely road can spare.
const DOUBT: f32 = 1.8;

#[simd]
pub(crate) fn doubt_verges<S: Simd>(simd: S, cues: &Cues, logits: &mut [f32]) {
    let [chroma, patch, edge, way] =
        [Cue::ChromaDistance, Cue::PatchDistance, Cue::EdgePath, Cue::MixturePath].map(|cue| cues.plane(cue));
    for at in (0..CELLS).step_by(LANES) {
        // A new surface that has reached the patch is not strange.
        let distance = load(simd, chroma, at).min(load(simd, patch, at));
        let doubt =
            ramp(distance, STRANGE) * ramp(load(simd, edge, at), BEHIND_AN_EDGE) * ramp(load(simd, way, at), DEEP);
        store(doubt.mul_add(-DOUBT, load(simd, logits, at)), logits, at);
    }
}

#[inline(always)]
fn ramp<S: Simd>(value: Lanes<S>, [from, to]: [f32; 2]) -> Lanes<S> {
    ((value - from) * (1.0 / (to - from))).max(0.0).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::{Frame, PixelFormat, Stamp};
    use crate::road::grid::cells::{COLUMNS, FINE};
    use crate::road::grid::features::Features;
    use crate::road::grid::reduce::Reduced;
    use crate::road::mixture::appearance::{Appearance, surroundings};
    use crate::road::{Patch, instruction_sets};
    use fearless_simd::dispatch;

    /// The doubt on a grey road, and on `ground` to its right, beyond a strip of `kerb`.
    fn doubts(kerb: [u8; 3], ground: [u8; 3]) -> Vec<[f32; 2]> {
        let row = (0..FINE.width()).flat_map(|x| match x {
            ..190 => [110; 3],
            190..200 => kerb,
            _ => ground,
        });
        let pixels = row.collect::<Vec<_>>().repeat(FINE.height());
        let frame = Frame::packed(PixelFormat::Rgb, FINE, &pixels, Stamp(0)).unwrap();
        let (mut reduced, mut features, mut cues) = (Reduced::new(true), Features::new(), Cues::new());
        let measure = |(_, level)| {
            let (mut appearance, mut logits, patch) = (Appearance::new(), vec![0.0; CELLS], Patch::AHEAD.cells());
            dispatch!(level, simd => {
                reduced.sample(simd, &frame);
                features.measure(simd, &reduced);
                appearance.learn(simd, &features, &patch, &surroundings(), 1.0);
                cues.measure(simd, &features, &mut appearance, &patch);
                doubt_verges(simd, &cues, &mut logits);
            });
            [80, 115].map(|column| -logits[60 * COLUMNS + column])
        };
        instruction_sets().into_iter().map(measure).collect()
    }

    #[test]
    fn only_a_strange_colour_behind_an_edge_is_doubted() {
        let (black, sand, sand_as_bright_as_the_road) = ([30; 3], [200, 165, 120], [128, 106, 77]);
        assert!(doubts(black, sand).iter().all(|&doubt| doubt == [0.0, DOUBT]));
        assert!(doubts(black, [170; 3]).iter().all(|&doubt| doubt == [0.0, 0.0]));
        assert!(doubts([110; 3], sand_as_bright_as_the_road).iter().all(|&doubt| doubt == [0.0, 0.0]));
    }
}
