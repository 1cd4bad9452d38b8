use std::fs;
use std::path::{Path, PathBuf};

use super::signature::sign_png;
use super::{Publication, Sink};
use crate::frame::GreyImage;
use crate::image_file::encode_png;
use crate::whole_file::replace;
use crate::{Error, Result};

/// Which picture of an estimate is saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// 255 where drivable, else 0.
    Mask,
    /// The probability of road, from 0 to 255.
    Probability,
}

/// One 8-bit PNG per frame, named after the input image or else the frame's number.
pub struct ImageFolder {
    folder: PathBuf,
    layer: Layer,
    probability: GreyImage,
    encoded: Vec<u8>,
}

impl ImageFolder {
    /// Creates the folder if need be. Files of the same names are replaced.
    pub fn create(folder: &Path, layer: Layer) -> Result<Self> {
        fs::create_dir_all(folder).map_err(|cause| Error::output(folder, cause))?;
        Ok(Self { folder: folder.into(), layer, probability: GreyImage::default(), encoded: Vec::new() })
    }
}

impl Sink for ImageFolder {
    fn backlog(&self) -> usize {
        8
    }

    fn write(&mut self, publication: &Publication) -> Result<()> {
        if publication.is_stale() {
            return Ok(());
        }
        let origin = &publication.origin;
        let mut name =
            if origin.name.is_empty() { format!("{:06}", origin.number).into() } else { origin.name.clone() };
        name.push(".png");
        let path = self.folder.join(name);
        let image = match self.layer {
            Layer::Mask => &publication.estimate.mask,
            Layer::Probability => {
                publication.estimate.probability(&mut self.probability);
                &self.probability
            }
        };
        encode_png(image.pixels(), image.size().width(), None, &mut self.encoded);
        sign_png(&mut self.encoded);
        replace(&path, &self.encoded)
    }
}
