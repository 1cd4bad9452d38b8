//! Draws a scene from near to far, so that each pixel is shaded once.

use super::ground::Spot;
use super::noise::layered;
use super::viewpoint::{OnRails, RoadPlace, Viewpoint};
use super::{Rgb, Scene, SceneCamera, Thing, lit, mix, ramp};
use crate::frame::{FrameBuffer, GreyImage, PixelFormat, Size};
use crate::label::{BODY, IGNORED, NOT_ROAD, ROAD};

/// No finished label has this value.
const UNPAINTED: u8 = IGNORED;
const HAZE: Rgb = [196.0, 208.0, 220.0];
const FARTHEST_THING_M: f32 = 220.0;

/// The camera, and the size of its picture.
struct View {
    height_m: f32,
    size: Size,
    focal_px: f32,
    pitch_sin_cos: (f32, f32),
}

/// One upright slice of a thing.
struct CutOut<'a> {
    thing: &'a Thing,
    forward_m: f32,
    right_m: f32,
    /// Behind the thing's nearest face.
    back_m: f32,
}

impl View {
    /// How far forward and down the rays of a row go, per unit of depth.
    fn ray(&self, row: usize) -> (f32, f32) {
        let (sin, cos) = self.pitch_sin_cos;
        let y = (row as f32 + 0.5 - self.size.height() as f32 / 2.0) / self.focal_px;
        (cos - y * sin, sin + y * cos)
    }

    /// How far right the ray of a column goes, per unit of depth.
    fn right(&self, column: usize) -> f32 {
        (column as f32 + 0.5 - self.size.width() as f32 / 2.0) / self.focal_px
    }

    /// The column, clamped to the picture, whose ray goes `right` per unit of depth.
    fn column(&self, right: f32) -> usize {
        ((right * self.focal_px + self.size.width() as f32 / 2.0).round() as usize).min(self.size.width())
    }
}

struct Canvas<'a> {
    rgb: &'a mut [u8],
    labels: &'a mut [u8],
}

impl Canvas<'_> {
    fn paint(&mut self, pixel: usize, colour: Rgb, distance_m: f32, label: u8) {
        let colour = mix(colour, HAZE, distance_m / (distance_m + 700.0));
        self.rgb[3 * pixel..][..3].copy_from_slice(&colour.map(|channel| channel as u8));
        self.labels[pixel] = label;
    }
}

impl Scene {
    /// Draws the view from `along_m` down the road as RGB, with its labels. The stamp is left to the caller.
    pub fn render(&self, along_m: f32, size: Size, picture: &mut FrameBuffer, labels: &mut GreyImage) {
        self.render_from(&OnRails(self, along_m), self.camera, &self.things, size, picture, labels);
    }

    /// The same from anywhere, with other things.
    pub(crate) fn render_from(
        &self,
        viewpoint: &impl Viewpoint,
        camera: SceneCamera,
        things: &[Thing],
        size: Size,
        picture: &mut FrameBuffer,
        labels: &mut GreyImage,
    ) {
        let focal_px = size.width() as f32 / 2.0 / (camera.field_of_view_deg.to_radians() / 2.0).tan();
        let view =
            View { height_m: camera.height_m, size, focal_px, pitch_sin_cos: camera.pitch_deg.to_radians().sin_cos() };
        let mut canvas = Canvas { rgb: picture.reshape(PixelFormat::Rgb, size), labels: labels.reshape(size) };
        canvas.labels.fill(UNPAINTED);

        cut_outs(viewpoint, things).iter().for_each(|cut_out| draw_cut_out(&view, cut_out, &mut canvas));
        for row in 0..size.height() {
            if view.ray(row).1 > 1e-3 {
                self.draw_ground(&view, viewpoint, row, &mut canvas);
            } else {
                self.draw_sky(&view, viewpoint.heading(), row, &mut canvas);
            }
        }
        for step in [3, 3 * size.width()] {
            soften(canvas.rgb, step);
        }
    }

    fn draw_ground(&self, view: &View, viewpoint: &impl Viewpoint, row: usize, canvas: &mut Canvas) {
        let (forward, down) = view.ray(row);
        let depth = view.height_m / down;
        let (forward_m, pixel_wide_m) = (depth * forward, depth / view.focal_px / viewpoint.scale());
        let place_at = viewpoint.ground_line(forward_m);
        for (column, pixel) in (row * view.size.width()..(row + 1) * view.size.width()).enumerate() {
            if canvas.labels[pixel] == UNPAINTED {
                let RoadPlace { along, across, half_width } = place_at(depth * view.right(column));
                let spot = Spot { along, across, half_width, pixel_wide_m, pixel_long_m: pixel_wide_m / down };
                let (colour, is_road) = self.ground_at(spot);
                let colour = viewpoint.finish_ground(colour, spot, is_road);
                canvas.paint(pixel, colour, forward_m, if is_road { ROAD } else { NOT_ROAD });
            }
        }
    }

    fn draw_sky(&self, view: &View, heading: f32, row: usize, canvas: &mut Canvas) {
        let (up, heading) = (-view.ray(row).1, heading + self.texture_offset);
        for (column, pixel) in (row * view.size.width()..(row + 1) * view.size.width()).enumerate() {
            if canvas.labels[pixel] != UNPAINTED {
                continue;
            }
            let bearing = view.right(column) + heading;
            if up < 0.1 && up < 0.04 + 0.025 * layered(bearing * 3.0, 0.0, 4, 0.0) {
                let woods = 1.0 + 0.14 * layered(bearing * 30.0, up * 70.0, 2, 0.0);
                canvas.paint(pixel, lit(self.hills, woods), 500.0, NOT_ROAD);
            } else {
                let clouds = ramp(layered(bearing * 3.5, 2.5 / (up + 0.35), 4, 0.0) - 0.5, 1.4);
                let clear = mix(HAZE, self.sky, (up * 3.0).min(1.0));
                canvas.paint(pixel, mix(clear, [244.0, 245.0, 248.0], clouds), 0.0, NOT_ROAD);
            }
        }
    }
}

/// Those in view, nearest first.
fn cut_outs<'a>(viewpoint: &impl Viewpoint, things: &'a [Thing]) -> Vec<CutOut<'a>> {
    let (mut cut_outs, scale) = (Vec::new(), viewpoint.scale());
    for thing in things.iter().filter(|thing| viewpoint.locate(thing, 0.0)[0] < FARTHEST_THING_M * scale) {
        let mut back_m = 0.0;
        while back_m <= thing.length_m() {
            let [forward_m, right_m] = viewpoint.locate(thing, back_m);
            if forward_m > 0.4 * scale {
                cut_outs.push(CutOut { thing, forward_m, right_m, back_m });
            }
            back_m += 0.012 * forward_m.abs().max(2.0);
        }
    }
    cut_outs.sort_by(|a, b| a.forward_m.total_cmp(&b.forward_m));
    cut_outs
}

fn draw_cut_out(view: &View, &CutOut { thing, forward_m, right_m: middle, back_m }: &CutOut, canvas: &mut Canvas) {
    let label = if thing.shape.is_obstacle() { BODY } else { NOT_ROAD };
    for row in 0..view.size.height() {
        let (forward, down) = view.ray(row);
        let depth = forward_m / forward;
        let up = view.height_m - depth * down;
        if depth <= 0.0 || !(0.0..thing.height_m).contains(&up) {
            continue;
        }
        let edge = |side: f32| view.column((middle + side * thing.width_m) / depth);
        for column in edge(-0.5)..edge(0.5) {
            let pixel = row * view.size.width() + column;
            if canvas.labels[pixel] == UNPAINTED
                && let Some(colour) =
                    thing.colour_at(depth * view.right(column) - middle, up, back_m, depth / view.focal_px)
            {
                canvas.paint(pixel, colour, forward_m, label);
            }
        }
    }
}

/// Blurs as a lens would, between bytes that are `step` apart.
fn soften(rgb: &mut [u8], step: usize) {
    let sharp = rgb.to_vec();
    let neighbours = sharp.iter().zip(&sharp[2 * step..]);
    for (value, (&before, &after)) in rgb[step..].iter_mut().zip(neighbours) {
        *value = ((u16::from(before) + 4 * u16::from(*value) + u16::from(after) + 3) / 6) as u8;
    }
}
