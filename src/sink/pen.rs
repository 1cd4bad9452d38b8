//! What the overlay's parts draw with.

use opencv::boxed_ref::BoxedRefMut;
use opencv::core::{Mat, Point, Rect, Scalar};
use opencv::imgproc::{self, FONT_HERSHEY_SIMPLEX, LINE_8, LINE_AA};

/// RGB pixels that OpenCV borrows.
pub(super) type Canvas<'a> = BoxedRefMut<'a, Mat>;

pub(super) fn scalar([red, green, blue]: [u8; 3]) -> Scalar {
    Scalar::new(red.into(), green.into(), blue.into(), 0.0)
}

/// Writes on a dark panel, at least `width` wide, whose top left is `corner`. Returns the row below it.
pub(super) fn label(
    canvas: &mut Canvas,
    text: &str,
    corner: Point,
    width: i32,
    scale: f64,
    colour: [u8; 3],
) -> opencv::Result<i32> {
    let (thickness, margin) = ((1.6 * scale).round().max(1.0) as i32, (12.0 * scale) as i32);
    let extent = imgproc::get_text_size(text, FONT_HERSHEY_SIMPLEX, scale, thickness, &mut 0)?;
    let panel = Rect::new(corner.x, corner.y, width.max(extent.width + 2 * margin), extent.height + 2 * margin);
    imgproc::rectangle(canvas, panel, scalar([24, 26, 30]), imgproc::FILLED, LINE_8, 0)?;
    let origin = corner + Point::new(margin, margin + extent.height - thickness);
    imgproc::put_text(canvas, text, origin, FONT_HERSHEY_SIMPLEX, scale, scalar(colour), thickness, LINE_AA, false)?;
    Ok(panel.y + panel.height)
}
