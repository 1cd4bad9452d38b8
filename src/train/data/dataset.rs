//! A folder of frames and their labels.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::labels::Legend;
use crate::frame::{FrameBuffer, GreyImage, Orientation};
use crate::image_file::{list_images, open_image, read_image, read_image_file};
use crate::{Error, Result};

/// The most files that one message names.
const MOST_LISTED: usize = 20;

/// A folder with `frames/` and `labels/`, whose files pair up by name.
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
    pairs: Vec<(PathBuf, PathBuf)>,
}

fn listed(what: &str, entries: &[String]) -> Option<String> {
    let more = if entries.len() > MOST_LISTED { " and more" } else { "" };
    let shown = entries[..entries.len().min(MOST_LISTED)].join(", ");
    (!entries.is_empty()).then(|| format!("{} {what}: {shown}{more}", entries.len()))
}

impl LabelledSet {
    /// Lists the set, and refuses one whose frames and labels do not pair up by name and size.
    pub fn open(path: &Path) -> Result<Self> {
        if path.is_dir() && !(path.join("frames").is_dir() && path.join("labels").is_dir()) {
            return Err(Error::input(path, "a set is the folder that holds both frames/ and labels/"));
        }
        let (frames, labels) = (list_images(&path.join("frames"))?, list_images(&path.join("labels"))?);
        let name = |file: &Path| file.strip_prefix(path).unwrap_or(file).display().to_string();
        let mut by_name: HashMap<_, _> = labels.iter().map(|label| (label.file_stem(), label)).collect();
        let (mut pairs, mut unpaired) = (Vec::new(), Vec::new());
        for frame in &frames {
            match by_name.remove(&frame.file_stem()) {
                Some(label) => pairs.push((frame.clone(), label.clone())),
                None => unpaired.push(name(frame)),
            }
        }
        let paired: HashSet<_> = pairs.iter().map(|(_, label)| label).collect();
        unpaired.extend(labels.iter().filter(|label| !paired.contains(label)).map(|label| name(label)));

        // A file that cannot be read is reported when it is.
        let size = |file: &Path| {
            open_image(&read_image_file(file).ok()?, None).ok().map(|(_, size, orientation)| orientation.turn(size))
        };
        let misfit = |(frame, label): &(PathBuf, PathBuf)| {
            let (size, label_size) = size(frame).zip(size(label)).filter(|(size, label_size)| size != label_size)?;
            Some(format!("{} ({label_size} for {size})", name(label)))
        };
        let misfits: Vec<_> = pairs.par_iter().filter_map(misfit).collect();
        let faults = [
            ("files have no partner of the same name, or share one with another", unpaired),
            ("labels are not of their frame's size", misfits),
        ];
        match faults.iter().filter_map(|(what, entries)| listed(what, entries)).collect::<Vec<_>>() {
            faults if faults.is_empty() => {
                Ok(Self { path: path.into(), legend: Legend::default(), upside_down: false, pairs })
            }
            faults => Err(Error::input(path, faults.join("; "))),
        }
    }

    /// The frames' files, in natural order.
    pub fn frames(&self) -> impl ExactSizeIterator<Item = &PathBuf> {
        self.pairs.iter().map(|(frame, _)| frame)
    }

    /// Every file of the set.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.pairs.iter().flat_map(|(frame, label)| [frame, label])
    }

    /// Reads one frame, as RGB, and its labels. Both come upright.
    pub fn read(&self, index: usize, picture: &mut FrameBuffer, labels: &mut GreyImage) -> Result<()> {
        let (frame_path, label_path) = &self.pairs[index];
        self.legend.read(&read_image_file(label_path)?, labels).map_err(|cause| Error::input(label_path, cause))?;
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
