use super::Size;

/// How to turn a stored picture upright: transpose it, then flip the result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Orientation {
    /// Swap rows and columns.
    pub transpose: bool,
    /// Then swap left and right.
    pub flip_x: bool,
    /// Then swap top and bottom.
    pub flip_y: bool,
}

impl Orientation {
    /// The picture is stored upright.
    pub const UPRIGHT: Self = Self { transpose: false, flip_x: false, flip_y: false };

    /// This orientation followed by half a turn, for a camera mounted upside down.
    #[must_use]
    pub fn half_turned(self) -> Self {
        Self { transpose: self.transpose, flip_x: !self.flip_x, flip_y: !self.flip_y }
    }

    /// The upright size of a stored size, and the other way round.
    pub fn turn(self, size: Size) -> Size {
        if self.transpose { Size::fixed(size.height(), size.width()) } else { size }
    }

    /// Copies the rows of `stored` to `upright`, whose rows have `width` elements.
    pub(crate) fn apply<T: Copy>(self, stored: &[T], upright: &mut [T], width: usize) {
        let height = upright.len() / width;
        for (y, row) in upright.chunks_exact_mut(width).enumerate() {
            let y = if self.flip_y { height - 1 - y } else { y };
            if self.transpose {
                row.iter_mut().zip(stored.chunks_exact(height)).for_each(|(to, from)| *to = from[y]);
            } else {
                row.copy_from_slice(&stored[y * width..][..width]);
            }
            if self.flip_x {
                row.reverse();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transpose_and_a_flip_make_a_clockwise_quarter_turn() {
        let mut upright = [0; 6];
        Orientation { transpose: true, flip_x: true, flip_y: false }.apply(&[1, 2, 3, 4, 5, 6], &mut upright, 2);
        assert_eq!(upright, [4, 1, 5, 2, 6, 3]);
    }
}
