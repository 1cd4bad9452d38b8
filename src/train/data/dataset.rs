//! A folder of frames and their labels.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::export;
use super::labels::Legend;
use super::regions::{Drawing, check_classes};
use crate::frame::{FrameBuffer, GreyImage, Orientation, Size};
use crate::image_file::{list_images, open_image, read_image, read_image_file};
use crate::{Error, Result};

/// The most files that one message names.
const MOST_LISTED: usize = 20;

/// A folder with `frames/` and `labels/`, whose files pair up by name; or one with pictures and LabelMe's or COCO's JSON.
///
/// A label is 255 for road, 0 for not road, 64 for a person or vehicle, 192 for the camera's own vehicle and 128 for a pixel that does not count; or 1
/// for road and 0 for the rest; or whatever a [`Legend`] says.
pub struct LabelledSet {
    /// The folder.
    pub path: PathBuf,
    /// What the labels' values mean.
    pub legend: Legend,
    /// Whether frames and labels are as a camera that hangs upside down saved them.
    pub upside_down: bool,
    road_classes: Vec<String>,
    pairs: Vec<Pair>,
}

struct Pair {
    frame: PathBuf,
    label_file: PathBuf,
    /// What that file says, unless it is an image.
    drawing: Option<Drawing>,
}

/// The stems, less any ending that all have from a separator on, such as `_mask` or `_gtFine_labelIds`.
fn bare_stems(files: &[PathBuf]) -> Vec<&[u8]> {
    let stems: Vec<_> = files.iter().map(|file| file.file_stem().unwrap_or_default().as_encoded_bytes()).collect();
    let endings = (0..stems[0].len()).map(|from| &stems[0][from..]).filter(|ending| b"_-. ".contains(&ending[0]));
    let common = endings.filter(|ending| stems.iter().all(|stem| stem.ends_with(ending))).map(<[u8]>::len).max();
    stems.iter().map(|stem| &stem[..stem.len() - common.unwrap_or(0)]).collect()
}

/// The pairs of `frames/` and `labels/`, and the files that have no partner.
fn pair_images(path: &Path) -> Result<(Vec<Pair>, Vec<PathBuf>)> {
    let (frames, labels) = (list_images(&path.join("frames"))?, list_images(&path.join("labels"))?);
    let mut by_name: HashMap<_, _> =
        labels.iter().map(|label| label.file_stem().unwrap_or_default().as_encoded_bytes()).zip(&labels).collect();
    let mut names: Vec<_> =
        frames.iter().map(|frame| frame.file_stem().unwrap_or_default().as_encoded_bytes()).collect();
    if !names.iter().any(|name| by_name.contains_key(name)) {
        (names, by_name) = (bare_stems(&frames), bare_stems(&labels).into_iter().zip(&labels).collect());
    }
    let pair = |(frame, name): (&PathBuf, &[u8])| {
        Some(Pair { frame: frame.clone(), label_file: by_name.remove(name)?.clone(), drawing: None })
    };
    let pairs: Vec<_> = frames.iter().zip(names).filter_map(pair).collect();
    let paired: HashSet<_> = pairs.iter().flat_map(|pair| [&pair.frame, &pair.label_file]).collect();
    let unpaired = frames.iter().chain(&labels).filter(|file| !paired.contains(file)).cloned().collect();
    Ok((pairs, unpaired))
}

fn pair_exports(path: &Path, road_classes: &[String]) -> Result<Vec<Pair>> {
    let exports = export::find(path, road_classes)?;
    if exports.is_empty() {
        let layouts =
            "a set is the folder that holds both frames/ and labels/, or pictures with LabelMe's or COCO's JSON";
        return Err(Error::input(path, layouts));
    }
    check_classes(exports.iter().map(|export| &export.drawing), road_classes)
        .map_err(|cause| Error::input(path, cause))?;
    Ok(exports
        .into_iter()
        .map(|export| Pair { frame: export.picture, label_file: export.file, drawing: Some(export.drawing) })
        .collect())
}

fn listed(what: &str, entries: &[String]) -> Option<String> {
    let more = if entries.len() > MOST_LISTED { " and more" } else { "" };
    let shown = entries[..entries.len().min(MOST_LISTED)].join(", ");
    (!entries.is_empty()).then(|| format!("{} {what}: {shown}{more}", entries.len()))
}

impl LabelledSet {
    /// Lists the set, and refuses one whose frames and labels do not pair up by name and size.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_with_classes(path, &[])
    }

    /// The same, where the road's classes in the JSON have other names than road.
    pub fn open_with_classes(path: &Path, road_classes: &[String]) -> Result<Self> {
        let is_json = |entry: std::fs::DirEntry| entry.path().extension().is_some_and(|ending| ending == "json");
        let has_only_json = |folder: &Path| {
            folder.read_dir().is_ok_and(|entries| entries.flatten().any(is_json)) && list_images(folder).is_err()
        };
        let (pairs, unpaired) = match path.join("labels") {
            labels if labels.is_dir() && path.join("frames").is_dir() && !has_only_json(&labels) => pair_images(path)?,
            _ => (pair_exports(path, road_classes)?, Vec::new()),
        };
        let name = |file: &Path| file.strip_prefix(path).unwrap_or(file).display().to_string();
        let unpaired: Vec<_> = unpaired.iter().map(|file| name(file)).collect();

        // A file that cannot be read is reported when it is.
        let size = |file: &Path| {
            open_image(&read_image_file(file).ok()?, None).ok().map(|(_, size, orientation)| orientation.turn(size))
        };
        let misfit = |Pair { frame, label_file, drawing }: &Pair| {
            let sides = |size: Size| [size.width(), size.height()];
            let (own, [width, height]) =
                (size(frame)?, drawing.as_ref().map(|drawing| drawing.size).or_else(|| size(label_file).map(sides))?);
            let named = if drawing.is_some() { frame } else { label_file };
            (sides(own) != [width, height]).then(|| format!("{} ({width}x{height} for {own})", name(named)))
        };
        let misfits: Vec<_> = pairs.par_iter().filter_map(misfit).collect();
        let faults = [
            ("files have no partner of the same name, or share one with another", unpaired),
            ("labels are not of their frame's size", misfits),
        ];
        match faults.iter().filter_map(|(what, entries)| listed(what, entries)).collect::<Vec<_>>() {
            faults if faults.is_empty() => Ok(Self {
                path: path.into(),
                legend: Legend::default(),
                upside_down: false,
                road_classes: road_classes.into(),
                pairs,
            }),
            faults => Err(Error::input(path, faults.join("; "))),
        }
    }

    /// The frames' files, in natural order.
    pub fn frames(&self) -> impl ExactSizeIterator<Item = &PathBuf> {
        self.pairs.iter().map(|pair| &pair.frame)
    }

    /// Every file of the set.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.pairs.iter().flat_map(|pair| [&pair.frame, &pair.label_file])
    }

    /// Reads one frame, as RGB, and its labels. Both come upright.
    pub fn read(&self, index: usize, picture: &mut FrameBuffer, labels: &mut GreyImage) -> Result<()> {
        let Pair { frame: frame_path, label_file: label_path, drawing } = &self.pairs[index];
        match drawing {
            Some(drawing) => {
                drawing.paint(&self.road_classes, labels).map_err(|cause| Error::input(label_path, cause))?
            }
            None => self
                .legend
                .read(&read_image_file(label_path)?, labels)
                .map_err(|cause| Error::input(label_path, cause))?,
        }
        read_image(frame_path, picture)?;
        if self.upside_down {
            picture.orientation = picture.orientation.half_turned();
            labels.reshape(labels.size()).reverse();
        }
        if picture.orientation != Orientation::UPRIGHT {
            picture.copy_upright_rgb(&picture.clone());
        }
        if picture.frame().size() != labels.size() {
            return Err(Error::input(label_path, "it or its frame has changed its size"));
        }
        Ok(())
    }
}
