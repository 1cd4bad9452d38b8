//! Labels that are drawn as named regions, and their pixels.

use std::collections::BTreeSet;

use crate::frame::{GreyImage, Size};
use crate::label::{BODY, IGNORED, NOT_ROAD, OWN_VEHICLE, ROAD};

/// What classes of these names mean, in any case. Any other but the road's is not road.
const KNOWN_CLASSES: [(u8, &[&str]); 3] = [
    (BODY, &["person", "pedestrian", "rider", "vehicle", "car", "truck", "bus", "bicycle", "motorcycle", "obstacle"]),
    (OWN_VEHICLE, &["bonnet", "hood", "own vehicle", "ego vehicle"]),
    (IGNORED, &["ignore", "__ignore__"]),
];

/// Places are in pixels, from the picture's top left corner.
pub(super) enum Area {
    /// The pixels whose centres it holds.
    Polygon(Vec<[f64; 2]>),
    /// Those, and every pixel that its sides pass through.
    OutlinedPolygon(Vec<[f64; 2]>),
    /// Pixels out, in, out and so on, counted down each column in turn.
    Runs(Vec<u32>),
    /// A small mask, and the pixel that its own first lies on.
    Patch([i64; 2], image::GrayImage),
}

pub(super) struct Region {
    pub class: String,
    pub area: Area,
}

/// The labels of one picture. Later regions cover earlier ones.
pub(super) struct Drawing {
    pub size: [usize; 2],
    pub regions: Vec<Region>,
}

/// `road_classes` are the user's; with none, the road's is named road.
pub(super) fn is_road(class: &str, road_classes: &[String]) -> bool {
    let is_named = |name: &str| name.trim().to_lowercase() == class.trim().to_lowercase();
    if road_classes.is_empty() { is_named("road") } else { road_classes.iter().any(|name| is_named(name)) }
}

/// Says which classes there are, unless one of them is the road's.
pub(super) fn check_classes<'a>(
    drawings: impl Iterator<Item = &'a Drawing>,
    road_classes: &[String],
) -> Result<(), String> {
    let classes: BTreeSet<_> = drawings.flat_map(|drawing| &drawing.regions).map(|region| &region.class[..]).collect();
    let is_found = |names: &[String]| classes.iter().any(|class| is_road(class, names));
    let missing = road_classes.chunks(1).find(|name| !is_found(name)).map(|name| &name[0][..]);
    match missing.or((!is_found(road_classes)).then_some("road")) {
        Some(name) => {
            let listed: Vec<_> = classes.iter().take(60).collect();
            Err(format!("no region is of the class {name:?}; name the road's with --road-class, of {listed:?}"))
        }
        None => Ok(()),
    }
}

fn label_of(class: &str, road_classes: &[String]) -> u8 {
    let known = KNOWN_CLASSES.iter().find(|(_, names)| names.contains(&&class.trim().to_lowercase()[..]));
    if is_road(class, road_classes) { ROAD } else { known.map_or(NOT_ROAD, |(label, _)| *label) }
}

impl Drawing {
    pub fn paint(&self, road_classes: &[String], labels: &mut GreyImage) -> crate::Result<()> {
        let [width, height] = self.size;
        let pixels = labels.reshape(Size::new(width, height)?);
        pixels.fill(NOT_ROAD);
        for Region { class, area } in &self.regions {
            let label = label_of(class, road_classes);
            area.for_each_pixel(width, height, |x, y| pixels[y * width + x] = label);
        }
        Ok(())
    }
}

impl Area {
    fn for_each_pixel(&self, width: usize, height: usize, mut visit: impl FnMut(usize, usize)) {
        let mut visit_within = |x: i64, y: i64| {
            if (0..width as i64).contains(&x) && (0..height as i64).contains(&y) {
                visit(x as usize, y as usize);
            }
        };
        match self {
            Self::Polygon(corners) | Self::OutlinedPolygon(corners) => {
                let sides = corners.iter().zip(corners.iter().cycle().skip(1));
                for y in 0..height as i64 {
                    let middle = y as f64 + 0.5;
                    let crossed = sides.clone().filter(|(from, to)| (from[1] <= middle) != (to[1] <= middle));
                    let crossings =
                        crossed.map(|(from, to)| from[0] + (middle - from[1]) * (to[0] - from[0]) / (to[1] - from[1]));
                    let mut columns: Vec<_> =
                        crossings.map(|x| (x - 0.5).ceil().clamp(0.0, width as f64) as i64).collect();
                    columns.sort_unstable();
                    columns.as_chunks().0.iter().flat_map(|&[first, end]| first..end).for_each(|x| visit_within(x, y));
                }
                for (from, to) in sides.filter(|_| matches!(self, Self::OutlinedPolygon(_))) {
                    let steps = (to[0] - from[0])
                        .abs()
                        .max((to[1] - from[1]).abs())
                        .ceil()
                        .clamp(1.0, 4.0 * Size::MAX_SIDE as f64);
                    for share in (0..=steps as u32).map(|step| f64::from(step) / steps) {
                        let [x, y] = [0, 1].map(|axis| (from[axis] + share * (to[axis] - from[axis])).floor() as i64);
                        visit_within(x, y);
                    }
                }
            }
            Self::Runs(runs) => {
                let mut end = 0;
                for &[outside, inside] in runs.as_chunks().0 {
                    let first = end + outside as usize;
                    end = first + inside as usize;
                    (first..end).for_each(|at| visit_within((at / height) as i64, (at % height) as i64));
                }
            }
            Self::Patch([left, top], mask) => {
                let marked = mask.enumerate_pixels().filter(|(.., level)| level[0] > 0);
                marked.for_each(|(x, y, _)| visit_within(left.saturating_add(x.into()), top.saturating_add(y.into())));
            }
        }
    }
}
