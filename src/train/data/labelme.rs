//! LabelMe's JSON, one file for each picture. It is painted as LabelMe's own `shapes_to_label` does.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;

use super::regions::{Area, Drawing, Region};

const CIRCLE_CORNERS: u8 = 64;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct File {
    shapes: Vec<Shape>,
    pub image_path: String,
    image_width: usize,
    image_height: usize,
}

#[derive(Deserialize)]
struct Shape {
    label: String,
    points: Vec<[f64; 2]>,
    shape_type: Option<String>,
    /// Base64 of a PNG, whose first pixel lies on the first point.
    mask: Option<String>,
}

impl Shape {
    /// Lines and points have none.
    fn area(&self) -> Result<Option<Area>, String> {
        // A point is a pixel's number, not its corner.
        let points: Vec<_> = self.points.iter().map(|point| point.map(|place| place + 0.5)).collect();
        let corners = match (self.shape_type.as_deref().unwrap_or("polygon"), &points[..]) {
            ("line" | "linestrip" | "point" | "points", _) => return Ok(None),
            ("rectangle", &[[left, top], [right, bottom]]) => {
                vec![[left, top], [right, top], [right, bottom], [left, bottom]]
            }
            ("polygon" | "rectangle" | "rotation" | "oriented_rectangle", [_, _, _, ..]) => points,
            ("circle", &[[x, y], [rim_x, rim_y]]) => {
                let radius = (rim_x - x).hypot(rim_y - y);
                let angles = (0..CIRCLE_CORNERS)
                    .map(|corner| std::f64::consts::TAU * f64::from(corner) / f64::from(CIRCLE_CORNERS));
                angles.map(|angle| [x + radius * angle.cos(), y + radius * angle.sin()]).collect()
            }
            ("mask", [_, ..]) => {
                let png = self.mask.as_ref().and_then(|mask| BASE64_STANDARD.decode(mask).ok());
                let mask = png.and_then(|png| image::load_from_memory(&png).ok());
                let mask = mask.ok_or_else(|| format!("a mask of {:?} is damaged", self.label))?;
                return Ok(Some(Area::Patch(self.points[0].map(|place| place as i64), mask.into_luma8())));
            }
            (kind, points) => {
                return Err(format!(
                    "a {kind:?} of {} points, labelled {:?}, cannot be read",
                    points.len(),
                    self.label
                ));
            }
        };
        Ok(Some(Area::OutlinedPolygon(corners)))
    }
}

impl File {
    pub fn drawing(&self) -> Result<Drawing, String> {
        let region = |shape: &Shape| {
            shape.area().map(|area| Some(Region { class: shape.label.clone(), area: area? })).transpose()
        };
        let regions = self.shapes.iter().filter_map(region).collect::<Result<_, _>>()?;
        Ok(Drawing { size: [self.image_width, self.image_height], regions })
    }
}
