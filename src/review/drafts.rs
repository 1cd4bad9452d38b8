//! Saves frames with the model's outline of their road, as LabelMe reads them.

use std::path::Path;

use opencv::core::{Mat, Point, Vec4i, Vector};
use opencv::imgproc;
use serde_json::{Value, json};

use super::Review;
use super::selection::Kept;
use crate::frame::{GreyImage, Orientation};
use crate::libav::UprightConverter;
use crate::whole_file::replace;
use crate::{Error, Result};

/// As shares of the picture's width: how far an outline may stray from the mask, and the side of the least patch.
const STRAY_SHARE: f64 = 0.003;
const LEAST_SIDE_SHARE: f64 = 0.015;

/// Outlines, each before those within it, since LabelMe paints shapes in their order.
fn shapes(mask: &GreyImage) -> opencv::Result<Vec<Value>> {
    let (mut contours, mut tree, width) =
        (Vector::<Vector<Point>>::new(), Vector::<Vec4i>::new(), mask.size().width() as f64);
    let pixels = Mat::new_rows_cols_with_data(mask.size().height() as i32, width as i32, mask.pixels())?;
    imgproc::find_contours_with_hierarchy(
        &pixels,
        &mut contours,
        &mut tree,
        imgproc::RETR_TREE,
        imgproc::CHAIN_APPROX_SIMPLE,
        Point::default(),
    )?;
    let mut shapes = Vec::new();
    for (place, contour) in contours.iter().enumerate() {
        let depth = std::iter::successors(Some(place), |&place| tree.as_slice()[place][3].try_into().ok()).count();
        let mut corners = Vector::<Point>::new();
        imgproc::approx_poly_dp(&contour, &mut corners, STRAY_SHARE * width, true)?;
        if corners.len() >= 3 && imgproc::contour_area(&contour, false)? > (LEAST_SIDE_SHARE * width).powi(2) {
            let points: Vec<_> = corners.iter().map(|corner| [corner.x, corner.y].map(f64::from)).collect();
            let label = if depth % 2 == 1 { "road" } else { "not road" };
            shapes.push((
                depth,
                json!({ "label": label, "points": points, "group_id": null, "shape_type": "polygon", "flags": {} }),
            ));
        }
    }
    shapes.sort_by_key(|(depth, _)| *depth);
    Ok(shapes.into_iter().map(|(_, shape)| shape).collect())
}

fn save(Kept { publication, .. }: &Kept, picture_path: &Path, upside_down: bool) -> Result<()> {
    let (mut picture, mut mask, size) =
        ((*publication.picture).clone(), publication.estimate.mask.clone(), publication.status.size);
    if upside_down {
        picture.orientation = Orientation::half_turned(picture.orientation);
        mask.reshape(size).reverse();
    }
    let (width, height, mut converter) = (size.width() as u32, size.height() as u32, UprightConverter::default());
    image::save_buffer(picture_path, converter.upright(&picture, size)?.bytes(), width, height, image::ColorType::Rgb8)
        .map_err(|cause| Error::output(picture_path, cause))?;
    let labels = json!({
        "version": "5.0.0",
        "flags": {},
        "shapes": shapes(&mask).map_err(|cause| Error::output(picture_path, cause))?,
        "imagePath": picture_path.file_name().unwrap_or_default().to_string_lossy(),
        "imageData": null,
        "imageHeight": height,
        "imageWidth": width,
    });
    replace(&picture_path.with_extension("json"), format!("{labels:#}\n"))
}

impl Review {
    /// Writes into an empty folder, and returns how many frames. They are as the camera gave them, which `fit` expects.
    pub fn save_drafts(&self, folder: &Path, upside_down: bool) -> Result<usize> {
        let findings = self.findings();
        for draft in &findings.drafts.chosen {
            let (frame, number) = (&draft.frame, draft.frame.publication.origin.number);
            let stem =
                Path::new(&findings.recordings[frame.recording].name).file_stem().unwrap_or_default().to_string_lossy();
            let stem: String =
                stem.chars().take(40).map(|letter| if letter.is_alphanumeric() { letter } else { '_' }).collect();
            save(frame, &folder.join(format!("{}-{stem}-{number:06}.png", frame.recording + 1)), upside_down)?;
        }
        Ok(findings.drafts.chosen.len())
    }
}
