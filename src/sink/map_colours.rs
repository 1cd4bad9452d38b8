//! The colours of the top-down map, in the overlay and on the page.

use crate::geometry::Cell;

pub(super) const PATH: [u8; 3] = [70, 170, 255];

/// Red, green and blue.
pub(crate) const fn cell_colour(cell: Cell) -> [u8; 3] {
    match cell {
        Cell::Unknown => [38, 41, 48],
        Cell::Drivable => [36, 170, 98],
        Cell::NotDrivable => [226, 84, 70],
    }
}
