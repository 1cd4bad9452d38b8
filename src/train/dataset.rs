//! A folder of frames and their labels.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::frame::{FrameBuffer, GreyImage, list_images, read_image};
use crate::scene::{BODY, IGNORED, NOT_ROAD, ROAD};
use crate::{Error, Result};

/// A folder with `frames/` and `labels/`, whose files pair up by name.
///
/// A label is 255 for road, 0 for not road, 64 for a person or vehicle and 128 for a pixel that does not count.
pub struct LabelledSet {
    /// The folder.
    pub path: PathBuf,
    pairs: Vec<(PathBuf, PathBuf)>,
}

impl LabelledSet {
    /// Lists the set, and refuses one whose frames and labels do not pair up.
    pub fn open(path: &Path) -> Result<Self> {
        let (frames, labels) = (list_images(&path.join("frames"))?, list_images(&path.join("labels"))?);
        let mut by_name: HashMap<_, _> = labels.iter().map(|label| (label.file_stem(), label)).collect();
        let (mut pairs, mut unpaired) = (Vec::new(), Vec::new());
        for frame in &frames {
            match by_name.remove(&frame.file_stem()) {
                Some(label) => pairs.push((frame.clone(), label.clone())),
                None => unpaired.push(frame),
            }
        }
        unpaired.extend(labels.iter().filter(|label| by_name.contains_key(&label.file_stem())));
        if !unpaired.is_empty() {
            let names: Vec<_> = unpaired
                .iter()
                .take(10)
                .map(|file| file.strip_prefix(path).unwrap_or(file).display().to_string())
                .collect();
            let cause = format!("{} files have no partner of the same name: {}", unpaired.len(), names.join(", "));
            return Err(Error::input(path, cause));
        }
        Ok(Self { path: path.into(), pairs })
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
        let (mut stored, mut coloured) = (FrameBuffer::default(), FrameBuffer::default());
        read_image(label_path, &mut stored)?;
        coloured.copy_upright_rgb(&stored);
        read_image(frame_path, &mut stored)?;
        picture.copy_upright_rgb(&stored);

        let (size, label_size) = (picture.frame().size(), coloured.frame().size());
        if size != label_size {
            return Err(Error::input(label_path, format!("it is {label_size}, but its frame is {size}")));
        }
        for (label, colour) in labels.reshape(size).iter_mut().zip(coloured.bytes().as_chunks::<3>().0) {
            *label = colour[0];
            if *colour != [*label; 3] || ![ROAD, NOT_ROAD, BODY, IGNORED].contains(label) {
                let cause = format!(
                    "it holds the colour {colour:?}; use grey 255 for road, 0, 64 for vehicles or 128 to ignore"
                );
                return Err(Error::input(label_path, cause));
            }
        }
        Ok(())
    }
}
