//! An obstacle stands up and stays, while the ground beside it flows past. This holds whatever it looks like.

use super::motion::Motion;
use crate::road::grid::cells::{COLUMNS, CellSet, ROWS};

/// It covers at least this share of the patch, and at most this share of it moves.
const LEAST_COVER: f32 = 0.3;
const MOST_MOVING: f32 = 0.08;
/// At least this share of the road beside it moves, out of at least this many cells.
const FLOWING_GROUND: (f32, usize) = (0.1, 100);
/// Lane lines and the horizon stay too, so it is followed no further than this many cells from the patch.
const REACH: usize = 22;

/// The cells of what stays in the patch. What was found before is kept while it stays, even if the ground stops.
pub(super) fn find_standing(
    motion: &Motion,
    patch: &CellSet,
    own_vehicle: &CellSet,
    road: &CellSet,
    before: &CellSet,
) -> CellSet {
    let share = |part: CellSet, whole: &CellSet| (part & *whole).count() as f32 / whole.count().max(1) as f32;
    if share(motion.stayed, patch) < LEAST_COVER / 2.0 {
        return CellSet::EMPTY;
    }
    let (columns, rows) = patch.bounds();
    let near = CellSet::rectangle(
        columns.start.saturating_sub(REACH)..columns.end + REACH,
        rows.start.saturating_sub(REACH)..ROWS,
    );
    // Closing joins its details into a body, and opening then removes lines.
    let closed = (motion.stayed & !own_vehicle.dilated().dilated()).dilated().dilated().eroded().eroded()
        & !motion.moved.eroded().dilated();
    let body = (closed.eroded().eroded().eroded().dilated().dilated().dilated() & near).connected_to(patch);

    let beside = *road & CellSet::rectangle(0..COLUMNS, rows) & !body.dilated();
    let ground_flows =
        motion.is_driving && beside.count() >= FLOWING_GROUND.1 && share(motion.moved, &beside) >= FLOWING_GROUND.0;
    let stays = share(body, patch) >= LEAST_COVER && share(motion.moved, &(body & *patch)) <= MOST_MOVING;
    if stays && (ground_flows || share(body, before) > 0.5) { body } else { CellSet::EMPTY }
}
