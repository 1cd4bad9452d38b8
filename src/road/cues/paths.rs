//! The cheapest way to each cell from known road, by sweeps: along the rows and back, then along the columns.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::grid::cells::{CELLS, COLUMNS, CellSet, ROWS};
use crate::vector::transpose::transpose_square;
use crate::vector::{Floats, LANES, load, splat, store, zeros};

const UNREACHED: f32 = 400.0;

pub(crate) struct Paths {
    turned_steps: Floats,
    turned_costs: Floats,
}

impl Paths {
    pub fn new() -> Self {
        Self { turned_steps: zeros(CELLS), turned_costs: zeros(CELLS) }
    }

    /// Writes the cost of reaching each cell from `starts`: the sum of the `steps` on the way, or the worst of them.
    #[simd]
    pub fn find<S: Simd, const WORST: bool>(&mut self, simd: S, starts: &CellSet, steps: &[f32], costs: &mut [f32]) {
        for at in (0..CELLS).step_by(LANES) {
            store(starts.lanes(simd, at).select(splat(simd, 0.0), splat(simd, UNREACHED)), costs, at);
        }
        turn(simd, steps, &mut self.turned_steps, COLUMNS);
        turn(simd, costs, &mut self.turned_costs, COLUMNS);
        sweep::<S, WORST, { ROWS / LANES }>(simd, &self.turned_steps, &mut self.turned_costs);
        turn(simd, &self.turned_costs, costs, ROWS);
        sweep::<S, WORST, { COLUMNS / LANES }>(simd, steps, costs);
    }
}

/// Transposes a plane whose rows have `width` cells.
#[simd]
fn turn<S: Simd>(simd: S, plane: &[f32], turned: &mut [f32], width: usize) {
    let height = CELLS / width;
    for y in (0..height).step_by(LANES) {
        for x in (0..width).step_by(LANES) {
            transpose_square(simd, &plane[y * width + x..], &mut turned[x * height + y..], [width, height]);
        }
    }
}

/// Down the rows and up again; a step goes to one of the three nearest cells of the next row.
#[inline(always)]
fn sweep<S: Simd, const WORST: bool, const VECTORS: usize>(simd: S, steps: &[f32], costs: &mut [f32]) {
    let (rows, unreached) = (CELLS / (VECTORS * LANES), splat(simd, UNREACHED));
    let mut last = [unreached; VECTORS];
    for visit in 0..2 * rows - 1 {
        let (y, before) = (visit.min(2 * rows - 2 - visit), last);
        for i in 0..VECTORS {
            let left = if i == 0 { unreached } else { before[i - 1] }.slide::<15>(before[i]);
            let right = before[i].slide::<1>(if i + 1 == VECTORS { unreached } else { before[i + 1] });
            let (at, nearest) = ((y * VECTORS + i) * LANES, before[i].min(left).min(right));
            let step = load(simd, steps, at);
            last[i] = load(simd, costs, at).min(if WORST { nearest.max(step) } else { nearest + step });
            store(last[i], costs, at);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::road::instruction_sets;
    use fearless_simd::dispatch;

    #[test]
    fn a_wall_is_paid_for_once_and_only_behind_it() {
        let mut steps = vec![1.0; CELLS];
        steps[40 * COLUMNS..41 * COLUMNS].fill(30.0);
        let starts = CellSet::rectangle(64..65, 60..61);
        for (name, level) in instruction_sets() {
            let (mut sum, mut worst) = (zeros(CELLS), zeros(CELLS));
            dispatch!(level, simd => Paths::new().find::<_, false>(simd, &starts, &steps, &mut sum));
            dispatch!(level, simd => Paths::new().find::<_, true>(simd, &starts, &steps, &mut worst));
            let at = |x: usize, y: usize| (sum[y * COLUMNS + x], worst[y * COLUMNS + x]);
            assert_eq!([at(64, 50), at(4, 70), at(64, 30)], [(10.0, 1.0), (60.0, 1.0), (59.0, 30.0)], "{name}");
        }
    }
}
