//! What the mixtures have learned, as colours to look at.

use super::gaussian::Moments;
use super::samples::Components;
use crate::grid::features::colour_of;

/// One component of a mixture.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Swatch {
    /// Its mean colour.
    pub rgb: [u8; 3],
    /// Its share of the mixture.
    pub weight: f32,
}

/// The components of both mixtures, heaviest first.
#[derive(Clone, Debug, Default)]
pub struct Palette {
    road: Components<Swatch>,
    not_road: Components<Swatch>,
}

impl Palette {
    pub(crate) fn of<const D: usize>(road: &[Moments<D>], not_road: &[Moments<D>]) -> Self {
        let [road, not_road] = [road, not_road].map(|components| {
            let total: f64 = components.iter().map(|component| component.mass).sum();
            let swatch = |component: &Moments<D>| Swatch {
                rgb: colour_of([0, 1, 2].map(|feature| (component.sum[feature] / component.mass) as f32)),
                weight: (component.mass / total) as f32,
            };
            let mut swatches: Components<_> = components.iter().map(swatch).collect();
            swatches.sort_unstable_by(|a: &Swatch, b| b.weight.total_cmp(&a.weight));
            swatches
        });
        Self { road, not_road }
    }

    /// What the road looks like.
    pub fn road(&self) -> &[Swatch] {
        &self.road
    }

    /// What its surroundings look like. The `stanley` model has none.
    pub fn not_road(&self) -> &[Swatch] {
        &self.not_road
    }
}
