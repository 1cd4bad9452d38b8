//! The working grid, and sets of its cells.

use std::ops::{BitAnd, BitOr, Not, Range};

use fearless_simd::{mask32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::frame::Size;
use crate::vector::{LANES, load, splat, store};

/// The grid that the model works on. It covers the upright picture, whatever its shape.
pub const GRID: Size = Size::fixed(128, 80);
/// Twice the grid's resolution, for texture and edges.
pub(crate) const FINE: Size = Size::fixed(2 * COLUMNS, 2 * ROWS);
pub(crate) const COLUMNS: usize = GRID.width();
pub(crate) const ROWS: usize = GRID.height();
pub(crate) const CELLS: usize = GRID.area();
/// Burnt-in text lies within this many rows of the lower edge.
pub(crate) const TEXT_ROWS: usize = ROWS / 6;

/// A set of cells of the [`GRID`], one bit each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CellSet([u128; ROWS]);

impl CellSet {
    /// No cell.
    pub const EMPTY: Self = Self([0; ROWS]);

    /// The cells in the given columns and rows, as far as they are on the grid.
    pub fn rectangle(columns: Range<usize>, rows: Range<usize>) -> Self {
        let bits = row_bits(columns);
        Self(std::array::from_fn(|row| if rows.contains(&row) { bits } else { 0 }))
    }

    /// The one cell of this index.
    pub(crate) fn of(cell: usize) -> Self {
        Self::rectangle(cell % COLUMNS..cell % COLUMNS + 1, cell / COLUMNS..cell / COLUMNS + 1)
    }

    /// The cells for which `holds(column, row)` is true.
    pub fn from_fn(mut holds: impl FnMut(usize, usize) -> bool) -> Self {
        Self(std::array::from_fn(|row| (0..COLUMNS).fold(0, |bits, x| bits | u128::from(holds(x, row)) << x)))
    }

    /// Whether the cell is in the set.
    pub fn contains(&self, column: usize, row: usize) -> bool {
        self.0[row] >> column & 1 == 1
    }

    /// Whether any cell of the set lies in the given columns and rows.
    #[inline]
    pub(crate) fn touches(&self, columns: Range<usize>, rows: Range<usize>) -> bool {
        let bits = row_bits(columns);
        self.0[rows].iter().any(|row| row & bits != 0)
    }

    pub(crate) fn insert(&mut self, column: usize, row: usize) {
        self.0[row] |= 1 << column;
    }

    /// The number of cells.
    pub fn count(&self) -> usize {
        self.0.iter().map(|bits| bits.count_ones() as usize).sum()
    }

    /// Each side of a cell that parts the set from the rest, as its two corners on the grid.
    pub fn outline(&self) -> impl Iterator<Item = [[usize; 2]; 2]> {
        let inside = |x: usize, y: usize| x < COLUMNS && y < ROWS && self.contains(x, y);
        let rows = (0..=ROWS).filter(|&y| self.0[y.saturating_sub(1)..ROWS.min(y + 1)].iter().any(|&row| row != 0));
        rows.flat_map(|y| (0..=COLUMNS).map(move |x| (x, y))).flat_map(move |(x, y)| {
            let sides = [(inside(x.wrapping_sub(1), y), [x, y + 1]), (inside(x, y.wrapping_sub(1)), [x + 1, y])];
            sides
                .into_iter()
                .filter(move |(neighbour, _)| *neighbour != inside(x, y))
                .map(move |(_, end)| [[x, y], end])
        })
    }

    /// The columns and rows of the smallest rectangle around the set; empty for an empty set.
    pub(crate) fn bounds(&self) -> (Range<usize>, Range<usize>) {
        let columns = self.0.iter().fold(0, |columns, row| columns | row);
        let (first, last) = (self.0.iter().position(|&row| row != 0), self.0.iter().rposition(|&row| row != 0));
        (
            columns.trailing_zeros() as usize..COLUMNS - columns.leading_zeros() as usize,
            first.unwrap_or(0)..last.map_or(0, |last| last + 1),
        )
    }

    /// The index of each cell, counted row by row.
    pub(crate) fn indices(&self) -> impl Iterator<Item = usize> {
        let words = self.0.iter().flat_map(|&bits| [bits as u64, (bits >> 64) as u64]);
        words.enumerate().flat_map(|(word, mut bits)| {
            std::iter::from_fn(move || {
                let bit = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
                bits &= bits - 1;
                Some(64 * word + bit)
            })
        })
    }

    /// The sixteen cells from index `at`, a multiple of sixteen.
    #[inline(always)]
    pub(crate) fn lanes<S: Simd>(&self, simd: S, at: usize) -> mask32x16<S> {
        mask32x16::from_bitmask(simd, bytemuck::cast_slice::<u128, u16>(&self.0)[at / 16].into())
    }

    #[inline(always)]
    pub(crate) fn set_lane_bits(&mut self, at: usize, bits: u64) {
        bytemuck::cast_slice_mut::<u128, u16>(&mut self.0)[at / 16] = bits as u16;
    }

    /// The cells whose value in `plane` is over `threshold`.
    #[simd]
    pub(crate) fn above<S: Simd>(simd: S, plane: &[f32], threshold: f32) -> Self {
        let mut cells = Self::EMPTY;
        for at in (0..CELLS).step_by(LANES) {
            cells.set_lane_bits(at, load(simd, plane, at).simd_gt(threshold).to_bitmask());
        }
        cells
    }

    /// Writes `value` to the set's cells of `plane`.
    #[simd]
    pub(crate) fn fill<S: Simd>(&self, simd: S, plane: &mut [f32], value: f32) {
        let rows = self.bounds().1;
        for at in (rows.start * COLUMNS..rows.end * COLUMNS).step_by(LANES) {
            store(self.lanes(simd, at).select(splat(simd, value), load(simd, plane, at)), plane, at);
        }
    }

    /// The set with its eight neighbours.
    pub(crate) fn dilated(&self) -> Self {
        Self(std::array::from_fn(|row| {
            let bits = self.0[row.saturating_sub(1)] | self.0[row] | self.0[(row + 1).min(ROWS - 1)];
            bits | bits << 1 | bits >> 1
        }))
    }

    /// The cells whose neighbours on the grid are all in the set.
    pub(crate) fn eroded(&self) -> Self {
        !(!*self).dilated()
    }

    /// With every cell that is below one of its own in row `first` or lower.
    pub(crate) fn filled_down(mut self, first: usize) -> Self {
        (first + 1..ROWS).for_each(|row| self.0[row] |= self.0[row - 1]);
        self
    }

    /// With every cell that is below one of its own, by at least as many rows as it is columns aside.
    pub(crate) fn fanned_down(mut self) -> Self {
        (1..ROWS).for_each(|row| self.0[row] |= self.0[row - 1] | self.0[row - 1] << 1 | self.0[row - 1] >> 1);
        self
    }

    /// The gaps under the set: cells with some of it within `rise` rows above, and within `reach` columns on both sides.
    pub(crate) fn arches(&self, rise: usize, reach: usize) -> Self {
        Self(std::array::from_fn(|row| {
            let above = self.0[row.saturating_sub(rise)..row].iter().fold(0, |any, bits| any | bits);
            let bits = self.0[row];
            let [left, right] = (1..=reach).fold([0; 2], |[left, right], by| [left | bits << by, right | bits >> by]);
            above & left & right & !bits
        }))
    }

    /// The cells that reach one of `seeds` through the set, without diagonal steps.
    pub(crate) fn connected_to(&self, seeds: &Self) -> Self {
        let mut reached = Self::EMPTY;
        loop {
            let before = reached;
            for row in (0..ROWS).rev().chain(0..ROWS) {
                let neighbours = reached.0[row.saturating_sub(1)] | reached.0[(row + 1).min(ROWS - 1)];
                let fresh = (seeds.0[row] | neighbours) & self.0[row] & !reached.0[row];
                if fresh != 0 {
                    reached.0[row] |= fill_runs(self.0[row], fresh);
                }
            }
            if reached == before {
                return reached;
            }
        }
    }
}

#[inline]
fn row_bits(columns: Range<usize>) -> u128 {
    let below = |column: usize| !u128::MAX.unbounded_shl(column.min(COLUMNS) as u32);
    below(columns.end) & !below(columns.start)
}

/// The runs of `bits` that hold a seed. An added seed carries to the end of its run.
fn fill_runs(bits: u128, seeds: u128) -> u128 {
    let upwards = |bits: u128, seeds: u128| (bits & !bits.wrapping_add(seeds)) | seeds;
    upwards(bits, seeds) | upwards(bits.reverse_bits(), seeds.reverse_bits()).reverse_bits()
}

impl Default for CellSet {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl BitAnd for CellSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|row| self.0[row] & other.0[row]))
    }
}

impl BitOr for CellSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|row| self.0[row] | other.0[row]))
    }
}

impl Not for CellSet {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.map(|bits| !bits))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drawn(rows: &[&str]) -> CellSet {
        CellSet::from_fn(|x, y| rows.get(y).and_then(|row| row.as_bytes().get(x)) == Some(&b'#'))
    }

    #[test]
    fn only_what_connects_to_the_seed_is_kept() {
        let cells = drawn(&["#####.#", "#...#.#", "#.#.#..", "#.###.#"]);
        let kept = drawn(&["#####..", "#...#..", "#.#.#..", "#.###.."]);
        assert_eq!(cells.connected_to(&CellSet::rectangle(2..3, 2..3)), kept);
    }

    #[test]
    fn closing_fills_a_pinhole_and_opening_removes_a_speck() {
        let block = CellSet::rectangle(10..20, 10..20);
        let (hole, speck) = (CellSet::rectangle(14..15, 14..15), CellSet::rectangle(60..61, 40..41));
        assert_eq!(((block & !hole) | speck).dilated().eroded().eroded().dilated(), block);
    }

    #[test]
    fn indices_cross_the_middle_of_a_row() {
        assert_eq!(CellSet::rectangle(63..65, 1..2).indices().collect::<Vec<_>>(), [191, 192]);
    }
}
