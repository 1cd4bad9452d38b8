//! A frame and its estimate, as the small pictures that the page lays over each other.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;

use crate::frame::{FrameBuffer, GreyImage, Size, nearest_pixel};
use crate::geometry::{Cell, Ground};
use crate::image_file::encode_png;
use crate::libav::JpegEncoder;
use crate::road::{CellSet, GRID, Swatch};
use crate::sink::map_colours::cell_colour;
use crate::{Estimate, Result};

/// The longer side of the picture and the mask, and of the probability, which has less detail.
const PICTURE_SIDE: usize = 800;
const PROBABILITY_SIDE: usize = 256;
const CLEAR: [u8; 4] = [0; 4];
const ROAD: [u8; 4] = [30, 230, 120, 100];
const OWN_VEHICLE: [u8; 4] = [200, 120, 255, 120];
/// In the order of their values, which index the map's palette.
const CELLS: [Cell; 3] = [Cell::Unknown, Cell::Drivable, Cell::NotDrivable];

/// Each picture is a `data:` address.
#[derive(Clone, Serialize)]
pub(super) struct Pictures {
    size_px: [usize; 2],
    picture: String,
    mask: String,
    own_vehicle: String,
    probability: String,
    /// The patch's outline, as an SVG path in fractions of the picture, and its left, top, right and bottom.
    patch: String,
    patch_bounds: [f32; 4],
    /// The part of the path that is in view, in fractions.
    path: Vec<[f32; 2]>,
    map: Option<Map>,
    road_colours: Vec<Swatch>,
    other_colours: Vec<Swatch>,
}

/// Forward is up.
#[derive(Clone, Serialize)]
struct Map {
    picture: String,
    length_m: f64,
    width_m: f64,
    /// The corners of the clear corridor and the points of the path, from the map's top left.
    corridor_m: Vec<[f64; 2]>,
    path_m: Vec<[f64; 2]>,
}

#[derive(Default)]
pub(super) struct PreviewEncoder {
    jpeg: JpegEncoder,
    probability: GreyImage,
}

fn address(kind: &str, bytes: &[u8]) -> String {
    format!("data:image/{kind};base64,{}", BASE64_STANDARD.encode(bytes))
}

fn png([width, height]: [usize; 2], palette: &[[u8; 4]], at: impl Fn(usize, usize) -> u8) -> String {
    let (mut pixels, mut encoded) = (Vec::with_capacity(width * height), Vec::new());
    (0..height).for_each(|y| pixels.extend((0..width).map(|x| at(x, y))));
    encode_png(&pixels, width, Some(palette), &mut encoded);
    address("png", &encoded)
}

fn shrunk(image: &GreyImage, to: Size, palette: &[[u8; 4]], place_of: fn(u8) -> u8) -> String {
    let columns: Vec<_> = (0..to.width()).map(|x| nearest_pixel(x, to.width(), image.size().width())).collect();
    let rows: Vec<_> = (0..to.height()).map(|y| nearest_pixel(y, to.height(), image.size().height())).collect();
    png([to.width(), to.height()], palette, |x, y| place_of(image.at(columns[x], rows[y])))
}

fn outline(cells: &CellSet) -> String {
    let fraction =
        |[x, y]: [usize; 2]| format!("{} {}", x as f32 / GRID.width() as f32, y as f32 / GRID.height() as f32);
    cells.outline().map(|[from, to]| format!("M{}L{}", fraction(from), fraction(to))).collect()
}

fn map(ground: &Ground) -> Map {
    let ([along, across], [length_m, width_m]) =
        (ground.grid_size, ground.grid_size.map(|cells| cells as f64 * ground.cell_m));
    let far_left = ground.corner_m + nalgebra::Vector2::new(length_m, width_m);
    let palette = CELLS.map(cell_colour).map(|[red, green, blue]| [red, green, blue, 255]);
    Map {
        picture: png([across, along], &palette, |x, y| ground.cells[(across - 1 - x) * along + along - 1 - y] as u8),
        length_m,
        width_m,
        corridor_m: ground.clearance.outline().map(|corner| (far_left - corner).yx().into()).collect(),
        path_m: ground.path.iter().flat_map(|path| path.points_m).map(|point| (far_left - point).yx().into()).collect(),
    }
}

impl PreviewEncoder {
    pub fn encode(&mut self, frame: &FrameBuffer, estimate: &Estimate) -> Result<Pictures> {
        let (size, (columns, rows)) = (frame.frame().raster().display_size(), estimate.patch.bounds());
        let (shown, grid) = (size.within(PICTURE_SIDE), [GRID.width(), GRID.height()]);
        let greys: Vec<_> = (0..=255).map(|level| [level, level, level, 255]).collect();
        let edges = [(columns.start, grid[0]), (rows.start, grid[1]), (columns.end, grid[0]), (rows.end, grid[1])];
        let probability_size = size.within(PROBABILITY_SIDE);
        estimate.probability_at(probability_size, &mut self.probability);
        Ok(Pictures {
            size_px: [size.width(), size.height()],
            picture: address("jpeg", &self.jpeg.encode(frame, shown)?),
            mask: shrunk(&estimate.mask, shown, &[CLEAR, ROAD], |level| level >> 7),
            own_vehicle: png(grid, &[CLEAR, OWN_VEHICLE], |x, y| estimate.own_vehicle.contains(x, y).into()),
            probability: shrunk(&self.probability, probability_size, &greys, |level| level),
            patch: outline(&estimate.patch),
            patch_bounds: edges.map(|(cell, cells)| cell as f32 / cells as f32),
            path: estimate
                .ground
                .iter()
                .flat_map(Ground::path_in_picture)
                .map(|place| place.map(|share| share as f32))
                .collect(),
            map: estimate.ground.as_ref().map(map),
            road_colours: estimate.palette.road().into(),
            other_colours: estimate.palette.not_road().into(),
        })
    }
}
