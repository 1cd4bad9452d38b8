//! Paints a publication over its frame.

use memchr::memchr;
use opencv::core::{Mat, Point, Vec3b, Vector};
use opencv::imgproc::{self, LINE_8, LINE_AA};

use super::map_colours::PATH;
use super::pen::{Canvas, label, scalar};
use super::{Publication, Status, inset};
use crate::frame::{FrameBuffer, GreyImage, PixelFormat, Size, nearest_pixel};
use crate::libav::UprightConverter;
use crate::road::{CellSet, GRID, State};
use crate::{Error, Result};

const ROAD_TINT: [u16; 3] = [30, 230, 120];
/// The tint's share of a road pixel, out of 256.
const TINT_SHARE: u16 = 92;
const PATCH: [u8; 3] = [255, 214, 10];
const OWN_VEHICLE: [u8; 3] = [200, 120, 255];

#[derive(Default)]
pub(crate) struct Painter(UprightConverter);

impl Painter {
    /// The upright frame as RGB of `size`, with the mask, the patch, the path, the state and the latency. Stale is black.
    pub fn paint(&mut self, publication: &Publication, size: Size) -> Result<&FrameBuffer> {
        let canvas =
            if publication.is_stale() { self.0.blank(size) } else { self.0.upright(&publication.picture, size)? };
        let pixels = canvas.reshape(PixelFormat::Rgb, size);
        tint(pixels, size, &publication.estimate.mask);
        annotate(pixels, size, publication)
            .map_err(|cause| Error::Picture(format!("cannot draw the overlay: {cause}")))?;
        Ok(canvas)
    }
}

fn tint(pixels: &mut [u8], size: Size, mask: &GreyImage) {
    let (width, own) = (size.width(), mask.size());
    // A run of road is one plain loop over bytes, which the compiler makes vector code of.
    let tints = ROAD_TINT.map(|tint| tint * TINT_SHARE).repeat(width);
    for (y, row) in pixels.chunks_exact_mut(3 * width).enumerate() {
        let marks = &mask.pixels()[nearest_pixel(y, size.height(), own.height()) * own.width()..][..own.width()];
        let mut end = 0;
        while let Some(start) = memchr(255, &marks[end..]).map(|offset| end + offset) {
            end = memchr(0, &marks[start..]).map_or(marks.len(), |offset| start + offset);
            let [first, last] = [start, end].map(|edge| 3 * (edge * width).div_ceil(own.width()));
            for (level, tint) in row[first..last].iter_mut().zip(&tints) {
                *level = ((u16::from(*level) * (256 - TINT_SHARE) + tint) >> 8) as u8;
            }
        }
    }
}

fn annotate(pixels: &mut [u8], size: Size, publication: &Publication) -> opencv::Result<()> {
    let mut canvas = Mat::new_rows_cols_with_bytes_mut::<Vec3b>(size.height() as i32, size.width() as i32, pixels)?;
    if !publication.is_stale() {
        outline(&mut canvas, size, &publication.estimate.own_vehicle, OWN_VEHICLE)?;
        outline(&mut canvas, size, &publication.estimate.patch, PATCH)?;
    }
    let text_scale = (size.width().max(size.height()) as f64 / 1250.0).max(0.35);
    if let Some(ground) = &publication.estimate.ground {
        let pixel = |[x, y]: [f64; 2]| Point::new((x * size.width() as f64) as i32, (y * size.height() as f64) as i32);
        let path: Vector<Point> = ground.path_in_picture().map(pixel).collect();
        if !path.is_empty() {
            imgproc::polylines(&mut canvas, &path, false, scalar(PATH), 2 + size.width() as i32 / 600, LINE_AA, 0)?;
        }
        inset::draw(&mut canvas, ground)?;
    }
    let (text, colour) = caption(&publication.status, publication.origin.number);
    label(&mut canvas, &text, Point::default(), 0, text_scale, colour).map(drop)
}

fn outline(canvas: &mut Canvas, size: Size, cells: &CellSet, colour: [u8; 3]) -> opencv::Result<()> {
    let corner = |[x, y]: [usize; 2]| {
        Point::new((x * size.width() / GRID.width()) as i32, (y * size.height() / GRID.height()) as i32)
    };
    let thickness = 1 + size.width() as i32 / 900;
    cells.outline().try_for_each(|[from, to]| {
        imgproc::line(canvas, corner(from), corner(to), scalar(colour), thickness, LINE_8, 0)
    })
}

fn caption(status: &Status, number: u64) -> (String, [u8; 3]) {
    let text = format!(
        "{}   {}   frame {number}   {:.1} ms",
        status.state,
        status.stamp.on_clock(),
        status.latency.as_secs_f64() * 1e3
    );
    match status.state {
        State::Stale => ("stale: no fresh frame".into(), [255, 110, 100]),
        State::Tracking => (text, [255; 3]),
        State::Blocked | State::Blind => (text, [255, 180, 60]),
    }
}
