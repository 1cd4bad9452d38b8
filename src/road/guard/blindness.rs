//! Whether the camera can see at all. One frame decides, so that no blind frame ever claims road.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::grid::cells::{COLUMNS, CellSet, ROWS};
use crate::vector::{Floats, LANES, load, splat, store};

/// The side of a block, in cells. Noise averages out over a block, and a scene does not.
const BLOCK: usize = 4;
const BLOCKS_ACROSS: usize = COLUMNS / BLOCK;
const BLOCKS_DOWN: usize = ROWS / BLOCK;

/// A picture is dark unless this share of it is brighter than `DARK_LEVEL`.
const LEAST_LIT_SHARE: f32 = 0.05;
const DARK_LEVEL: f32 = 14.0;
/// It is glared if this share of its lower part is brighter than `GLARE_LEVEL`.
const MOST_GLARED_SHARE: f32 = 0.7;
const GLARE_LEVEL: f32 = 245.0;
const FIRST_LOWER_BLOCK: usize = BLOCKS_DOWN * 2 / 5;
/// It is covered or fogged unless this share of it has structure. Road scenes have over a quarter.
const LEAST_STRUCTURED_SHARE: f32 = 0.09;
const STRUCTURE: Contrast = Contrast { of_level: 0.04, of_grain: 0.8 };
const LEAST_CONTRAST_LEVELS: f32 = 1.5;
/// Between the two sides of an edge that runs across the picture.
const LEAST_EDGE_RATIO: f32 = 1.22;

/// A contrast between blocks, as shares of their brightness and of the noise. It must pass both.
struct Contrast {
    of_level: f32,
    of_grain: f32,
}

/// A camera that looks down at plain ground sees only grain. That is sight if the grain is this share of the
/// brightness, which fog is not, and this share of the blocks has a faint contrast, which noise has not.
const LEAST_GRAIN_SHARE: f32 = 0.0135;
const LEAST_FAINT_SHARE: f32 = 0.33;
const FAINT: Contrast = Contrast { of_level: 0.01, of_grain: 0.5 };

/// The ground is lost in noise if it is darker than this, and its blocks, less a tenth at each end, span less than
/// this many times the grain. A bright sky above it is then no sight.
const DROWNED_LEVEL: f32 = 16.0;
const DROWNED_SPAN_GRAINS: f32 = 1.3;
const FIRST_GROUND_BLOCK: usize = BLOCKS_DOWN * 11 / 20;

/// Why the camera cannot see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blindness {
    /// Next to nothing is lit, or the ground is lost in noise.
    Dark,
    /// The ground is burnt out.
    Glared,
    /// There is light but no detail: the lens is covered or fogged.
    Featureless,
}

/// What `own_vehicle` shows does not count as seeing.
#[simd]
pub(crate) fn find_blindness<S: Simd>(simd: S, rgb: &[Floats; 3], own_vehicle: &CellSet) -> Option<Blindness> {
    let mut blocks = [[0.0; BLOCKS_ACROSS]; BLOCKS_DOWN];
    let (mut grain, mut grain_above) = (splat(simd, 0.0), 0.0);
    for (block_row, blocks) in blocks.iter_mut().enumerate() {
        if block_row == FIRST_GROUND_BLOCK {
            grain_above = grain.reduce_sum();
        }
        let mut columns = [0.0; COLUMNS];
        for x in (0..COLUMNS).step_by(LANES) {
            let mut rows = [splat(simd, 0.0); BLOCK];
            for (y, row) in rows.iter_mut().enumerate() {
                let at = (BLOCK * block_row + y) * COLUMNS + x;
                *row = load(simd, &rgb[0], at) * 0.3 + load(simd, &rgb[1], at) * 0.6 + load(simd, &rgb[2], at) * 0.1;
            }
            let (even, odd) = (rows[0] - rows[1]).deinterleave(rows[2] - rows[3]);
            grain += (even - odd).abs();
            store((rows[0] + rows[1] + rows[2] + rows[3]) * (1.0 / (BLOCK * BLOCK) as f32), &mut columns, x);
        }
        blocks
            .iter_mut()
            .zip(columns.as_chunks::<BLOCK>().0)
            .for_each(|(block, columns)| *block = columns.iter().sum());
    }
    let ground_grain = (grain.reduce_sum() - grain_above) / ((BLOCKS_DOWN - FIRST_GROUND_BLOCK) * COLUMNS) as f32;
    let grain = grain.reduce_sum() / (BLOCKS_DOWN * COLUMNS) as f32;

    let ([mut all, mut lit, mut structured, mut grainy, mut lower, mut glared], mut light) = ([0u16; 6], 0.0);
    for (y, [above, below]) in blocks.array_windows().enumerate() {
        let rows = BLOCK * y..BLOCK * (y + 2);
        let is_clear = !own_vehicle.touches(0..COLUMNS, rows.clone());
        for x in (0..BLOCKS_ACROSS - 1)
            .filter(|x| is_clear || !own_vehicle.touches(BLOCK * x..BLOCK * (x + 2), rows.clone()))
        {
            let level = (above[x] + above[x + 1] + below[x] + below[x + 1]) / 4.0;
            // This difference is zero for an even slope of light, and for the straight edge of a black bar.
            let contrast = (above[x] - above[x + 1] - below[x] + below[x + 1]).abs();
            all += 1;
            lit += u16::from(level > DARK_LEVEL);
            light += level;
            let exceeds = |Contrast { of_level, of_grain }| {
                contrast > LEAST_CONTRAST_LEVELS.max(of_grain * grain).max(of_level * level)
            };
            structured += u16::from(exceeds(STRUCTURE));
            grainy += u16::from(exceeds(FAINT));
            lower += u16::from(y >= FIRST_LOWER_BLOCK);
            glared += u16::from(y >= FIRST_LOWER_BLOCK && level > GLARE_LEVEL);
        }
    }
    let [all, lit, structured, grainy, lower, glared] = [all, lit, structured, grainy, lower, glared].map(f32::from);
    let sees_grain = grain * all > LEAST_GRAIN_SHARE * light && grainy > LEAST_FAINT_SHARE * all;
    let sees_shapes = structured > LEAST_STRUCTURED_SHARE * all || has_level_edge(&blocks, own_vehicle);
    match () {
        () if lit <= LEAST_LIT_SHARE * all
            || is_drowned(blocks[FIRST_GROUND_BLOCK..].as_flattened_mut(), ground_grain) =>
        {
            Some(Blindness::Dark)
        }
        () if glared > MOST_GLARED_SHARE * lower => Some(Blindness::Glared),
        () => (!sees_shapes && !sees_grain).then_some(Blindness::Featureless),
    }
}

/// The foot of a plain wall has no corners, but no cover or fog has so sharp an edge. A black bar's does not count.
fn has_level_edge(blocks: &[[f32; BLOCKS_ACROSS]; BLOCKS_DOWN], own_vehicle: &CellSet) -> bool {
    blocks.array_windows().enumerate().skip(FIRST_LOWER_BLOCK).any(|(y, [above, _, below])| {
        let is_edge = |x: &usize| {
            let (darker, lighter) = (above[*x].min(below[*x]), above[*x].max(below[*x]));
            darker > 2.0 * DARK_LEVEL
                && lighter > LEAST_EDGE_RATIO * darker
                && !own_vehicle.touches(BLOCK * x..BLOCK * (x + 1), BLOCK * y..BLOCK * (y + 3))
        };
        2 * (0..BLOCKS_ACROSS).filter(is_edge).count() > BLOCKS_ACROSS
    })
}

fn is_drowned(ground: &mut [f32], grain: f32) -> bool {
    let tenth = ground.len() / 10;
    let is_dark = ground.iter().filter(|&&level| level < DROWNED_LEVEL).count() > 5 * tenth;
    let mut level_at = |tenths: usize| *ground.select_nth_unstable_by(tenths * tenth, f32::total_cmp).1;
    is_dark && level_at(9) - level_at(1) < DROWNED_SPAN_GRAINS * grain
}
