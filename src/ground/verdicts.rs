//! What the map makes of each of its cells in one frame, to be looked up by a place ahead of the camera.

use fearless_simd::{i32x16, prelude::*, u8x16};
use nalgebra::{Matrix2, Vector2};

use crate::vector::{LANES, Lanes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub(super) enum Verdict {
    Unknown,
    /// Unknown too, but at the picture's foot, behind text or the vehicle. The view begins again beyond it.
    Hidden,
    /// The same, but it was road when it was last seen.
    HiddenRoad,
    /// It was road when it left the view.
    RememberedRoad,
    Road,
    /// In view but not road, and so far beyond an edge that something may hide it.
    Behind,
    Edge,
    Obstacle,
    /// An edge was seen there, or an obstacle for no more than a moment.
    RememberedEdge,
    /// Something was seen there, and has not been seen to go.
    Remembered,
}

/// A bit that is set beside a verdict of road where that is plain, or was when it was last seen.
pub(super) const PLAIN: u8 = 16;

impl From<u8> for Verdict {
    #[inline(always)]
    fn from(byte: u8) -> Self {
        use Verdict::*;
        let all =
            [Unknown, Hidden, HiddenRoad, RememberedRoad, Road, Behind, Edge, Obstacle, RememberedEdge, Remembered];
        all[usize::from(byte).min(all.len() - 1)]
    }
}

/// A square of cells around the mapped ground. Its border is unknown, and stands for all that is beyond.
pub(super) struct Verdicts {
    cells: Vec<u8>,
    side: usize,
    cells_from_metres: Matrix2<f32>,
    foot: Vector2<f32>,
}

impl Verdicts {
    pub fn new(side: usize) -> Self {
        Self { cells: vec![0; side * side], side, cells_from_metres: Matrix2::zeros(), foot: Vector2::zeros() }
    }

    /// Starts a frame in which all is unknown. `foot` is the camera's, in cells.
    pub fn begin(&mut self, cells_from_metres: Matrix2<f64>, foot: Vector2<f64>) {
        self.cells.fill(Verdict::Unknown as u8);
        (self.cells_from_metres, self.foot) = (cells_from_metres.cast(), foot.cast());
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, column: usize, row: usize, verdicts: i32x16<S>) {
        let (low, high) = verdicts.split();
        let (low, high) = low.saturating_narrow(high).split();
        low.saturating_narrow(high)
            .bitcast::<u8x16<S>>()
            .store_slice(&mut self.cells[row * self.side + column..][..LANES]);
    }

    /// At sixteen points that are so many metres from the camera's foot, each as `u8`.
    #[inline(always)]
    pub fn bytes_at<S: Simd>(&self, ahead: Lanes<S>, left: Lanes<S>) -> [u8; LANES] {
        (u8x16::load_array(ahead.token(), self.flagged_bytes_at(ahead, left)) & !PLAIN).into()
    }

    /// The same with the bit of [`PLAIN`].
    #[inline(always)]
    pub fn flagged_bytes_at<S: Simd>(&self, ahead: Lanes<S>, left: Lanes<S>) -> [u8; LANES] {
        let mut place = [ahead; 2];
        for (axis, place) in place.iter_mut().enumerate() {
            let cells = ahead.mul_add(
                self.cells_from_metres[(axis, 0)],
                left.mul_add(self.cells_from_metres[(axis, 1)], self.foot[axis]),
            );
            *place = cells.max(0.0).min(self.side as f32 - 1.0).floor();
        }
        let (indices, mut bytes) = (place[1].mul_add(self.side as f32, place[0]).to_int::<i32x16<S>>(), [0; LANES]);
        for (byte, at) in bytes.iter_mut().zip(<[i32; LANES]>::from(indices)) {
            *byte = self.cells[at as usize];
        }
        bytes
    }
}
