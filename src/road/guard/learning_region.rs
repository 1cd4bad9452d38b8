//! What the vehicle knows that the picture does not, and what that leaves to learn from a frame.

use super::Trusted;
use crate::frame::GreyImage;
use crate::geometry::Lean;
use crate::grid::cells::{COLUMNS, CellSet, ROWS};

/// Slower than this, the patch may point anywhere: the vehicle is standing, turning on the spot or reversing.
const LEAST_FORWARD_MPS: f32 = 0.05;

/// What other sensors say about one frame. The default says nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Guidance<'a> {
    /// The vehicle's speed, negative in reverse. If given, the model learns only while moving forward, and the map moves by it.
    pub forward_speed_mps: Option<f32>,
    /// How fast it turns, positive to the left. If given, the map turns by it.
    pub yaw_rate_dps: Option<f32>,
    /// Ground that another sensor has verified, as a mask of any size over the upright picture with 255 on it.
    /// If given, the model learns from that ground and nothing else.
    pub verified_ground: Option<&'a GreyImage>,
    /// One over the radius of the vehicle's present arc, positive to the left. The clear range follows it.
    /// At 0, it follows the arc that the speed and the yaw rate give.
    pub curvature_per_m: f64,
    /// Which way the path takes at a fork.
    pub lean: Lean,
}

/// Where a frame may teach the road's look.
#[derive(Clone, Copy, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "the frame path does not allocate")]
pub(crate) enum LearningRegion {
    None,
    /// In the cells that the model itself trusts.
    Trusted,
    Verified(CellSet),
}

impl LearningRegion {
    /// Fewer cells than this teach nothing.
    pub const LEAST_CELLS: usize = 8;

    pub fn new(guidance: &Guidance, is_paused: bool, own_vehicle: &CellSet) -> Self {
        let may_learn = !is_paused && guidance.forward_speed_mps.is_none_or(|speed| speed >= LEAST_FORWARD_MPS);
        match guidance.verified_ground.filter(|_| may_learn).map(|mask| wholly_verified(mask) & !*own_vehicle) {
            Some(cells) if cells.count() >= Self::LEAST_CELLS => Self::Verified(cells),
            None if may_learn => Self::Trusted,
            _ => Self::None,
        }
    }

    /// Another sensor's word replaces the model's own.
    pub fn restrict(&self, trusted: Trusted) -> Trusted {
        match *self {
            Self::Verified(road) => Trusted { road, not_road: trusted.not_road & !road },
            _ => trusted,
        }
    }

    pub fn verified_cells(&self) -> CellSet {
        if let Self::Verified(cells) = self { *cells } else { CellSet::EMPTY }
    }
}

/// The cells whose four corner pixels are all 255.
fn wholly_verified(mask: &GreyImage) -> CellSet {
    let ends =
        |cell: usize, pixels: usize, cells: usize| [cell * pixels / cells, ((cell + 1) * pixels).div_ceil(cells) - 1];
    CellSet::from_fn(|column, row| {
        let (across, down) = (ends(column, mask.size().width(), COLUMNS), ends(row, mask.size().height(), ROWS));
        down.iter().all(|&y| across.iter().all(|&x| mask.at(x, y) == 255))
    })
}
