//! The top edge of a bonnet or dashboard: the line across the picture that stays sharp while the scenery blurs.

use std::ops::Range;

use crate::road::grid::cells::{COLUMNS, CellSet, ROWS};
use crate::road::vector::Floats;

/// No bonnet reaches above this row.
const HIGHEST_ROW: usize = ROWS * 11 / 20;
const CANDIDATES: usize = ROWS - HIGHEST_ROW + 1;
/// A step in log colour that makes an edge, and the most that a stronger one can count for.
const EDGE: (f32, f32) = (0.04, 0.16);
/// The line may rise or fall by one row from one column to the next, at this cost.
const SLOPE_COST: f32 = 0.03;
/// How far above the best line another is looked for, and the worth of each row of that.
const MOST_RISE_ROWS: usize = 7;
const RISE_WORTH: f32 = 0.015;
/// The worth of lying just where the road ends.
const ROAD_END_WORTH: f32 = 0.08;

/// A peak that is narrower than this is not part of a bonnet.
const PEAK_COLUMNS: usize = 20;
/// The rows by which it may rise over the middle quarter of the picture.
const MOST_TILT_ROWS: usize = 4;

/// For each column, the first row of the vehicle; `ROWS` where it has none.
#[derive(Clone, Copy)]
pub(super) struct Outline(pub [usize; COLUMNS]);

/// The steps of log brightness and chroma at the top of a cell: from the two rows above to it and the next.
fn steps(colour: &[Floats], x: usize, y: usize) -> [f32; 3] {
    [0, 1, 2].map(|plane| {
        let at = |y: usize| colour[plane][y.min(ROWS - 1) * COLUMNS + x];
        0.6 * (at(y) - at(y - 1)) + 0.4 * (at(y + 1) - at(y - 2))
    })
}

fn strength([brightness, redness, blueness]: [f32; 3]) -> f32 {
    brightness.abs() + redness.abs() + blueness.abs()
}

impl Outline {
    /// The best line through `columns`, from the mean colour and the mean share of road.
    pub fn trace(colour: &[Floats], road: &[f32], columns: Range<usize>) -> Self {
        let (mut edges, mut worth) = ([[0.0; CANDIDATES]; COLUMNS], [[0.0; CANDIDATES]; COLUMNS]);
        for x in columns.clone() {
            for y in HIGHEST_ROW..ROWS {
                let road_ends = road[(y - 2) * COLUMNS + x] - road[(y + 1).min(ROWS - 1) * COLUMNS + x];
                edges[x][y - HIGHEST_ROW] = strength(steps(colour, x, y)).min(EDGE.1) - EDGE.0;
                worth[x][y - HIGHEST_ROW] = edges[x][y - HIGHEST_ROW] + ROAD_END_WORTH * road_ends;
            }
        }
        let first = Self::best(columns.clone(), |x, candidate| worth[x][candidate]);
        // A glossy bonnet mirrors the horizon as a second edge, so a higher line wins if it is an edge too.
        let raised = Self::best(columns, |x, candidate| match first.0[x].checked_sub(HIGHEST_ROW + candidate) {
            Some(rise @ 2..=MOST_RISE_ROWS) if edges[x][candidate] > EDGE.0 => {
                worth[x][candidate] + RISE_WORTH * rise as f32
            }
            Some(0..=MOST_RISE_ROWS) => worth[x][candidate],
            _ => -1.0,
        });
        raised.arched(&first).sharpened(colour).without_peaks()
    }

    /// A bonnet falls away from its middle. Where the line climbs outwards, it goes no higher than `first`.
    fn arched(mut self, first: &Self) -> Self {
        let outwards =
            (COLUMNS * 5 / 8..COLUMNS).map(|x| (x, x - 1)).chain((0..COLUMNS * 3 / 8).rev().map(|x| (x, x + 1)));
        for (x, inner) in outwards {
            self.0[x] = self.0[x].max(self.0[inner]).min(first.0[x]);
        }
        self
    }

    /// The search counts a strong edge no more than a fair one, so the strongest row may be just below.
    fn sharpened(mut self, colour: &[Floats]) -> Self {
        for (x, y) in self.0.iter_mut().enumerate() {
            let step = |y: usize| strength(steps(colour, x, y));
            *y = (*y..(*y + 3).min(ROWS))
                .reduce(|best, next| if step(next) > step(best) { next } else { best })
                .unwrap_or(ROWS);
        }
        self
    }

    /// Cuts off each narrow peak, which is a lane line that the search has climbed.
    fn without_peaks(self) -> Self {
        let window = |x: usize| x.saturating_sub(PEAK_COLUMNS / 2)..(x + PEAK_COLUMNS / 2 + 1).min(COLUMNS);
        let lowest: [usize; COLUMNS] = std::array::from_fn(|x| self.0[window(x)].iter().copied().max().unwrap_or(ROWS));
        Self(std::array::from_fn(|x| lowest[window(x)].iter().copied().min().unwrap_or(ROWS)))
    }

    /// The line with the most `worth`, by dynamic programming.
    fn best(columns: Range<usize>, worth: impl Fn(usize, usize) -> f32) -> Self {
        let (mut totals, mut came_from) = ([0.0f32; CANDIDATES], [[0u8; CANDIDATES]; COLUMNS]);
        for x in columns.clone() {
            let before = totals;
            for (candidate, total) in totals.iter_mut().enumerate() {
                let ways = [candidate.saturating_sub(1), (candidate + 1).min(CANDIDATES - 1)]
                    .map(|from| (before[from] - SLOPE_COST, from));
                let (best, from) = ways
                    .into_iter()
                    .fold((before[candidate], candidate), |best, way| if way.0 > best.0 { way } else { best });
                (*total, came_from[x][candidate]) = (best + worth(x, candidate), from as u8);
            }
        }
        let mut candidate = (0..CANDIDATES).max_by(|&a, &b| totals[a].total_cmp(&totals[b])).unwrap_or(0);
        let mut rows = [ROWS; COLUMNS];
        for x in columns.rev() {
            (rows[x], candidate) = (HIGHEST_ROW + candidate, came_from[x][candidate].into());
        }
        Self(rows)
    }

    /// Whether it runs level across the middle of the picture. Two lane lines stay as still, but meet in a point.
    pub fn is_level(&self) -> bool {
        let middle = &self.0[COLUMNS * 3 / 8..COLUMNS * 5 / 8];
        let (highest, lowest) = middle.iter().fold((ROWS, 0), |(highest, lowest), &y| (highest.min(y), lowest.max(y)));
        lowest < ROWS && lowest - highest <= MOST_TILT_ROWS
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
            (first..end).for_each(|row| cells.insert(x, row));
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
