//! The top edge of a bonnet or dashboard: the line across the picture that stays sharp while the scenery blurs.

use std::ops::Range;

use crate::road::cells::{COLUMNS, CellSet, ROWS};
use crate::road::vector::Floats;

/// No bonnet reaches above this row.
const HIGHEST_ROW: usize = ROWS * 11 / 20;
const CANDIDATES: usize = ROWS - HIGHEST_ROW + 1;
/// A step in log colour that makes an edge, and the step beyond which a stronger one counts no more.
const EDGE: (f32, f32) = (0.045, 0.16);
/// The rows that the line may rise or fall from one column to the next, and what each costs.
const STEEPEST: (usize, f32) = (2, 0.02);
/// The worth of lying just where the road ends, and the cost of each cell of known ground below.
const ROAD_END_WORTH: f32 = 0.08;
const GROUND_COST: f32 = 0.02;

/// For each column, the first row of the vehicle; `ROWS` where it has none.
#[derive(Clone, Copy)]
pub(super) struct Outline(pub [usize; COLUMNS]);

/// The steps of log brightness and chroma across a cell, from above to below.
fn steps(colour: &[Floats], x: usize, y: usize) -> [f32; 3] {
    [0, 1, 2].map(|plane| colour[plane][(y + 1).min(ROWS - 1) * COLUMNS + x] - colour[plane][(y - 1) * COLUMNS + x])
}

fn strength([brightness, redness, blueness]: [f32; 3]) -> f32 {
    brightness.abs() + redness.abs() + blueness.abs()
}

impl Outline {
    /// The best line through `columns`, by dynamic programming over the mean colour and the mean share of road.
    pub fn trace(colour: &[Floats], road: &[f32], ground: &CellSet, columns: Range<usize>) -> Self {
        let (mut totals, mut came_from) = ([0.0f32; CANDIDATES], [[0u8; CANDIDATES]; COLUMNS]);
        for x in columns.clone() {
            let (before, mut ground_below) = (totals, 0.0);
            for candidate in (0..CANDIDATES).rev() {
                let (y, mut worth) = (HIGHEST_ROW + candidate, 0.0);
                if y < ROWS {
                    ground_below += f32::from(u8::from(ground.contains(x, y)));
                    let road_ends = road[(y - 3) * COLUMNS + x] - road[(y + 1).min(ROWS - 1) * COLUMNS + x];
                    worth = strength(steps(colour, x, y)).min(EDGE.1) - EDGE.0 + ROAD_END_WORTH * road_ends
                        - GROUND_COST * ground_below;
                }
                let reachable = candidate.saturating_sub(STEEPEST.0)..(candidate + STEEPEST.0 + 1).min(CANDIDATES);
                let ways = reachable.map(|from| (before[from] - STEEPEST.1 * from.abs_diff(candidate) as f32, from));
                let (total, from) = ways.fold((f32::MIN, 0), |best, way| if way.0 > best.0 { way } else { best });
                (totals[candidate], came_from[x][candidate]) = (total + worth, from as u8);
            }
        }
        let mut candidate = (0..CANDIDATES).max_by(|&a, &b| totals[a].total_cmp(&totals[b])).unwrap_or(0);
        let mut rows = [ROWS; COLUMNS];
        for x in columns.rev() {
            (rows[x], candidate) = (HIGHEST_ROW + candidate, came_from[x][candidate].into());
        }
        Self(rows)
    }

    /// The cells that the line passes through.
    pub fn points(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        self.0.iter().copied().enumerate().filter(|&(_, y)| y < ROWS)
    }

    /// The cells from `rows.start` to `rows.end` rows below the line, in the columns where there is one.
    pub fn band(&self, rows: Range<isize>) -> CellSet {
        let mut cells = CellSet::EMPTY;
        for (x, y) in self.points() {
            let [first, end] = [rows.start, rows.end].map(|offset| y.saturating_add_signed(offset).min(ROWS));
            cells.0[first..end].iter_mut().for_each(|row| *row |= 1 << x);
        }
        cells
    }

    /// The share of the line along which `colour` has the edge that `mean` has.
    pub fn share_shown(&self, colour: &[Floats], mean: &[Floats]) -> f32 {
        let is_shown = |&(x, y): &(usize, usize)| {
            let (now, usual) = (steps(colour, x, y), steps(mean, x, y));
            let dot = |a: [f32; 3], b: [f32; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
            strength(usual) > EDGE.0 && dot(now, usual) > 0.3 * dot(usual, usual)
        };
        self.points().filter(is_shown).count() as f32 / self.points().count().max(1) as f32
    }
}
