//! The labelled sets of a trial: `FOLDER/fit/*` to learn from, and `FOLDER/check/*` to measure on.

use std::error::Error;
use std::path::Path;

use image::imageops::{self, FilterType};
use image::{GrayImage, RgbImage};
use roadseg::frame::{FrameBuffer, GreyImage};
use roadseg::train::LabelledSet;

pub struct Labelled {
    pub picture: RgbImage,
    pub labels: GreyImage,
}

/// Of each set, at most `most` frames, evenly spread. The folder is the command's first argument.
pub fn read(part: &str, most: usize) -> Result<Vec<Vec<Labelled>>, Box<dyn Error>> {
    let folder =
        std::env::args().skip(1).find(|word| !word.starts_with("--")).ok_or("give the folder of fit/ and check/")?;
    let mut paths = Path::new(&folder)
        .join(part)
        .read_dir()?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    let read_set = |path: &Path| {
        let set = LabelledSet::open(path)?;
        let read_frame = |index| {
            let (mut frame, mut labels) = (FrameBuffer::default(), GreyImage::default());
            set.read(index, &mut frame, &mut labels)?;
            let (width, height) = (labels.size().width() as u32, labels.size().height() as u32);
            Ok(Labelled { picture: RgbImage::from_raw(width, height, frame.bytes().into()).ok_or("not RGB")?, labels })
        };
        (0..set.frames().len()).step_by(set.frames().len().div_ceil(most)).map(read_frame).collect()
    };
    paths.iter().filter(|path| path.is_dir()).map(|path| read_set(path)).collect()
}

/// The grey picture at twice the working grid's resolution, where the model takes its texture.
pub fn fine_grey(picture: &RgbImage) -> GrayImage {
    imageops::resize(&imageops::grayscale(picture), 256, 160, FilterType::Triangle)
}
