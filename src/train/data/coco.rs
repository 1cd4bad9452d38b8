//! COCO's JSON, as CVAT, Label Studio and Roboflow export it: polygons, and run lengths as numbers or as text.

use std::collections::HashMap;

use serde::Deserialize;

use super::regions::{Area, Drawing, Region, is_road};

#[derive(Deserialize)]
pub(super) struct File {
    images: Vec<Picture>,
    annotations: Vec<Annotation>,
    categories: Vec<Category>,
}

#[derive(Deserialize)]
struct Picture {
    id: i64,
    file_name: String,
    width: usize,
    height: usize,
}

#[derive(Deserialize)]
struct Category {
    id: i64,
    name: String,
}

#[derive(Deserialize)]
struct Annotation {
    image_id: i64,
    category_id: i64,
    segmentation: Option<Segmentation>,
    /// Left, top, width and height.
    bbox: Option<Vec<f64>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Segmentation {
    /// Each is x, y, x, y and so on.
    Polygons(Vec<Vec<f64>>),
    /// The size is height, then width.
    Runs { size: [usize; 2], counts: Counts },
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Counts {
    Plain(Vec<u32>),
    Packed(String),
}

/// Each letter, less '0', has five bits of a signed number, lowest first, and a sixth that says that more follow.
/// From the fourth on, a number is the difference from the one two before.
fn unpack(text: &str) -> Option<Vec<u32>> {
    let mut counts = Vec::<u32>::new();
    for letters in text.as_bytes().split_inclusive(|letter| letter.wrapping_sub(b'0') & 32 == 0) {
        let sign = -i64::from(letters.last().filter(|_| letters.len() <= 8)?.wrapping_sub(b'0') & 16 != 0);
        let number =
            letters.iter().rev().fold(sign, |number, letter| number << 5 | i64::from(letter.wrapping_sub(b'0') & 31));
        let before = if counts.len() > 2 { counts[counts.len() - 2].into() } else { 0 };
        counts.push((number + before).try_into().ok()?);
    }
    Some(counts)
}

impl Annotation {
    fn areas(self, picture: &Picture, is_road: bool) -> Result<Vec<Area>, &'static str> {
        match (self.segmentation, self.bbox.as_deref()) {
            (Some(Segmentation::Polygons(polygons)), _) if !polygons.is_empty() => {
                Ok(polygons.iter().map(|places| Area::Polygon(places.as_chunks().0.into())).collect())
            }
            (Some(Segmentation::Runs { size, counts }), _) => {
                let counts = match counts {
                    Counts::Plain(counts) => Some(counts),
                    Counts::Packed(text) => unpack(&text),
                };
                let is_whole = |counts: &Vec<u32>| {
                    let pixels = counts.iter().map(|&count| count as usize).sum::<usize>();
                    size == [picture.height, picture.width] && Some(pixels) == picture.width.checked_mul(picture.height)
                };
                counts
                    .filter(is_whole)
                    .map(|counts| vec![Area::Runs(counts)])
                    .ok_or("has run lengths that do not fill the picture")
            }
            _ if is_road => Err("has only a box around its road; export polygons or masks"),
            (_, Some(&[x, y, width, height])) => {
                Ok(vec![Area::Polygon(vec![[x, y], [x + width, y], [x + width, y + height], [x, y + height]])])
            }
            _ => Ok(Vec::new()),
        }
    }
}

impl File {
    /// Each picture's name and labels. One with no annotation is taken as not yet labelled, and left out.
    pub fn drawings(self, road_classes: &[String]) -> Result<Vec<(String, Drawing)>, String> {
        let classes: HashMap<_, _> = self.categories.iter().map(|category| (category.id, &category.name)).collect();
        let mut by_picture = HashMap::<_, Vec<_>>::new();
        self.annotations
            .into_iter()
            .for_each(|annotation| by_picture.entry(annotation.image_id).or_default().push(annotation));
        let mut drawings = Vec::new();
        for picture in &self.images {
            let (mut regions, name) = (Vec::new(), &picture.file_name);
            for annotation in by_picture.remove(&picture.id).unwrap_or_default() {
                let class = classes
                    .get(&annotation.category_id)
                    .ok_or_else(|| format!("{name:?} has a category that is not listed"))?;
                let areas = annotation
                    .areas(picture, is_road(class, road_classes))
                    .map_err(|cause| format!("{name:?} {cause}"))?;
                regions.extend(areas.into_iter().map(|area| Region { class: class.to_string(), area }));
            }
            // Annotations have no order, so whatever overlaps the road stands on it.
            regions.sort_by_key(|Region { class, .. }| {
                (!class.eq_ignore_ascii_case("background"), !is_road(class, road_classes))
            });
            if !regions.is_empty() {
                drawings.push((name.clone(), Drawing { size: [picture.width, picture.height], regions }));
            }
        }
        Ok(drawings)
    }
}
