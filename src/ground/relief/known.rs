//! A marking that was shown to be flat. It stays so where nothing can be shown, as when it is half out of view.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use nalgebra::{Matrix3, Vector3};

use crate::grid::cells::{COLUMNS, CellSet, ROWS};
use crate::ground::Sighting;
use crate::ground::cell_words::CHANGE;
use crate::ground::projector::Projector;
use crate::vector::{LANES, load};

/// One frame's verdict may be a fluke, so it counts only after so many.
const LEAST_SHOWINGS: u8 = 3;

#[derive(Clone, Copy)]
pub(super) struct KnownMarking {
    /// In the frame that showed it, with a cell to spare for the motion's error.
    cells: CellSet,
    /// The least and the most of log luma and of log(R/B) there.
    looks: [[f32; 2]; 2],
    /// Takes a present ray of the ground to that frame's.
    from_present: Matrix3<f32>,
    /// The frames in a row that have shown it to be flat.
    showings: u8,
}

impl KnownMarking {
    /// `marking` includes its rim. `before` is what the last frame knew of it.
    pub fn new(marking: &CellSet, seen: &Sighting, before: Option<&Self>) -> Self {
        let bounds = |plane: &[f32]| {
            let values = marking.indices().map(|cell| plane[cell]);
            values.fold([f32::MAX, f32::MIN], |[least, most], value| [least.min(value), most.max(value)])
        };
        Self {
            cells: marking.dilated(),
            looks: [seen.luma, seen.hue].map(bounds),
            from_present: Matrix3::identity(),
            showings: before.map_or(1, |before| before.showings.saturating_add(1)),
        }
    }

    pub fn is_sure(&self) -> bool {
        self.showings >= LEAST_SHOWINGS
    }

    pub fn follow(&mut self, last_from_present: &Matrix3<f32>) {
        self.from_present *= last_from_present;
    }

    /// Whether all of `hole` lies on this marking's ground, and shows nothing that it did not.
    #[simd]
    pub fn explains<S: Simd>(&self, simd: S, hole: &CellSet, seen: &Sighting<'_>, projector: &Projector) -> bool {
        let looks_so = |cell: usize| {
            let mut looks = [seen.luma[cell], seen.hue[cell]].into_iter().zip(self.looks).zip(CHANGE);
            looks.all(|((look, [least, most]), change)| (least - change..most + change).contains(&look))
        };
        let mut cells = hole.indices().peekable();
        while cells.peek().is_some() {
            let (mut rays, mut count) = ([[1.0; LANES]; 3], 0);
            for cell in cells.by_ref().take(LANES) {
                let Some(ray) = projector.cell_rays[cell].filter(|_| looks_so(cell)) else { return false };
                let ray: Vector3<f32> = self.from_present * ray;
                (0..3).for_each(|axis| rays[axis][count] = ray[axis]);
                count += 1;
            }
            let places = projector.project([load(simd, &rays[0], 0), load(simd, &rays[1], 0), load(simd, &rays[2], 0)]);
            let in_view = places.is_in_view.to_bitmask();
            let was_on_it = |lane: usize| {
                let (x, y) = (places.across[lane] * COLUMNS as f32, places.down[lane] * ROWS as f32);
                in_view >> lane & 1 == 1 && self.cells.contains(x as usize, y as usize)
            };
            if !(0..count).all(was_on_it) {
                return false;
            }
        }
        true
    }
}
