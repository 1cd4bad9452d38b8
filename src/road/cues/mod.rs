//! The evidence for road in each cell, as planes of the grid. The weights name the ones that they read.

mod of_mixtures;
mod of_picture;
mod paths;

use fearless_simd::prelude::*;
use serde::{Deserialize, Serialize};

use crate::grid::cells::CELLS;
use crate::vector::{Floats, Lanes, Unfused, zeros};
pub(crate) use of_mixtures::MixtureCues;
pub(crate) use of_picture::measure_picture;

/// Each is scaled to a spread of about one. Files hold these names, so a cue's meaning never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cue {
    /// Rows below the middle.
    Row,
    /// Columns from the middle, to either side.
    Offside,
    /// Log luma.
    Luma,
    /// Log luma less that of the four cells around.
    Detail,
    /// log(R/G).
    RedOverGreen,
    /// log(B/G).
    BlueOverGreen,
    /// The step of log luma across the cell.
    SlopeAcross,
    /// The step down it.
    SlopeDown,
    /// Log gradient strength.
    Texture,
    /// Whether the gradient runs across or down.
    DirectionCos,
    /// Which diagonal it runs along.
    DirectionSin,

    /// The network's logit of road.
    SeenRoad,
    /// Its logit of a person, a vehicle or something else that stands on the road.
    SeenObstacle,
    /// Its logit of the camera's own vehicle, or of anything else that travels with the camera.
    SeenOwnVehicle,

    /// The distance to the remembered road.
    RoadDistance,
    /// The log-likelihood ratio of road to not-road.
    Ratio,
    /// Log gradient strength less the road's.
    Roughness,
    /// Log brightness less the road's.
    Brightness,
    /// log(R/G) less the road's.
    Redness,
    /// log(B/G) less the road's.
    Blueness,
    /// 1 in the trusted region where it matches the remembered road, -1 where it does not, and 0 outside.
    Trust,
    /// The distance to what the trusted region looks like in this frame.
    PatchDistance,
    /// The distance to the remembered road in chroma alone, which a shadow moves little.
    ChromaDistance,
    /// The summed mismatch on the cheapest way from trusted road.
    MixturePath,
    /// The strongest edge on the smoothest way from trusted road.
    EdgePath,
    /// [`Cue::Ratio`] averaged over 7 by 5 cells.
    MeanRatio,
    /// [`Cue::Roughness`] averaged likewise.
    MeanRoughness,
}

const CUES: usize = Cue::MeanRoughness as usize + 1;

impl Cue {
    pub fn is_of_mixtures(self) -> bool {
        self >= Self::RoadDistance
    }
}

pub(crate) struct Cues {
    planes: [Floats; CUES],
    /// Cues that nothing reads are not measured.
    is_wanted: [bool; CUES],
}

impl Cues {
    pub fn new(wanted: impl IntoIterator<Item = Cue>) -> Self {
        let mut cues = Self { planes: std::array::from_fn(|_| zeros(CELLS)), is_wanted: [false; CUES] };
        wanted.into_iter().for_each(|cue| cues.is_wanted[cue as usize] = true);
        of_picture::measure_places(&mut cues);
        cues
    }

    #[inline(always)]
    pub fn plane(&self, cue: Cue) -> &[f32] {
        &self.planes[cue as usize][..CELLS]
    }

    #[inline(always)]
    pub fn plane_mut(&mut self, cue: Cue) -> &mut [f32] {
        &mut self.planes[cue as usize][..CELLS]
    }

    #[inline(always)]
    fn wants(&self, cue: Cue) -> bool {
        self.is_wanted[cue as usize]
    }
}

/// If the cue is wanted, fills its plane, from a first row if one is given, with an expression for the sixteen cells
/// from `at`. A closure would lose the instruction set.
macro_rules! measure {
    ($cues:ident, $cue:expr, |$at:ident| $lanes:expr) => {
        measure!($cues, $cue, 0, |$at| $lanes)
    };
    ($cues:ident, $cue:expr, $first_row:expr, |$at:ident| $lanes:expr) => {
        if $cues.wants($cue) {
            let plane = $cues.plane_mut($cue);
            for $at in ($first_row * COLUMNS / LANES..CELLS / LANES).map(|block| block * LANES) {
                store($lanes, plane, $at);
            }
        }
    };
}
use measure;

/// Linear near zero and never beyond four, so that a vivid colour counts little more than a clear one.
#[inline(always)]
fn limit<S: Simd>(difference: Lanes<S>) -> Lanes<S> {
    difference / difference.abs().times_plus(0.25, 1.0)
}
