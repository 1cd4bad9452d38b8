//! Finds the JSON of a labelling tool in a folder, and the pictures that it speaks of.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::regions::Drawing;
use super::{coco, labelme};
use crate::image_file::{is_image, sort_naturally};
use crate::{Error, Result};

/// The tools put their pictures up to this many folders down.
const DEEPEST: usize = 4;
const LARGEST_FILE_BYTES: u64 = 1 << 30;

pub(super) struct Exported {
    pub picture: PathBuf,
    pub file: PathBuf,
    pub drawing: Drawing,
}

/// The keys that tell whose file it is.
#[derive(Default, Deserialize)]
struct Keys {
    shapes: Option<IgnoredAny>,
    images: Option<IgnoredAny>,
    annotations: Option<IgnoredAny>,
}

fn list(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) -> Result<()> {
    for entry in folder.read_dir().map_err(|cause| Error::input(folder, cause))? {
        let entry = entry.map_err(|cause| Error::input(folder, cause))?;
        match entry.path() {
            _ if entry.file_name().as_encoded_bytes().starts_with(b".") => {}
            path if path.is_dir() && depth < DEEPEST => list(&path, depth + 1, files)?,
            path if path.is_file() => files.push(path),
            _ => {}
        }
    }
    Ok(())
}

/// Each picture's name as the tool wrote it, and its labels. Other JSON has none.
fn read(file: &Path, road_classes: &[String]) -> Result<Vec<(String, Drawing)>, Box<dyn std::error::Error>> {
    let (opened, mut bytes) = (File::open(file)?, Vec::new());
    if opened.metadata()?.len() > LARGEST_FILE_BYTES {
        return Err("it is over 1 GiB".into());
    }
    opened.take(LARGEST_FILE_BYTES).read_to_end(&mut bytes)?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    Ok(match if text.trim_start().starts_with('{') { serde_json::from_str(&text)? } else { Keys::default() } {
        Keys { shapes: Some(_), .. } => {
            let labels: labelme::File = serde_json::from_str(&text)?;
            vec![(labels.image_path.clone(), labels.drawing()?)]
        }
        Keys { images: Some(_), annotations: Some(_), .. } => {
            serde_json::from_str::<coco::File>(&text)?.drawings(road_classes)?
        }
        _ => Vec::new(),
    })
}

/// Of pictures with the right name, the one whose folders match those that the tool wrote, or else lie nearest its file.
fn choose<'a>(namesakes: &[&'a PathBuf], written: &Path, file: &Path) -> Result<&'a PathBuf, &'static str> {
    let fit = |picture: &Path| {
        let ending = picture.iter().rev().zip(written.iter().rev()).take_while(|(a, b)| a == b).count();
        let beginning = picture.iter().zip(file).take_while(|(a, b)| a == b).count();
        // CVAT names a subset's file after its folder.
        let subset = picture.parent().and_then(Path::file_name).unwrap_or_default().as_encoded_bytes();
        (ending, beginning, file.file_stem().unwrap_or_default().as_encoded_bytes().ends_with(subset))
    };
    let best = namesakes.iter().map(|picture| fit(picture)).max();
    match namesakes.iter().filter(|picture| Some(fit(picture)) == best).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        [] => Err("is not in the folder; export the images too"),
        _ => Err("could be any of several files"),
    }
}

/// All labelled pictures under `folder`, in natural order.
pub(super) fn find(folder: &Path, road_classes: &[String]) -> Result<Vec<Exported>> {
    let mut files = Vec::new();
    list(folder, 0, &mut files)?;
    let mut by_name = HashMap::<&OsStr, Vec<_>>::new();
    for picture in files.iter().filter(|file| is_image(file)) {
        by_name.entry(picture.file_name().unwrap_or_default()).or_default().push(picture);
    }
    let mut found = HashMap::new();
    for file in files.iter().filter(|file| file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json"))) {
        for (name, drawing) in read(file, road_classes).map_err(|cause| Error::input(file, cause))? {
            let written = PathBuf::from(name.replace('\\', "/"));
            // A picture and its LabelMe file may have been renamed together.
            let renamed = file.with_extension(written.extension().unwrap_or_default());
            let namesakes = [&written, &renamed].into_iter().find_map(|path| by_name.get(path.file_name()?));
            let picture = choose(namesakes.map_or(&[], |namesakes| namesakes), &written, file)
                .map_err(|cause| Error::input(file, format!("its picture {name:?} {cause}")))?;
            if let Some(other) =
                found.insert(picture.clone(), Exported { picture: picture.clone(), file: file.clone(), drawing })
            {
                return Err(Error::input(file, format!("{} labels {name:?} too; keep one", other.file.display())));
            }
        }
    }
    let mut pictures: Vec<_> = found.keys().cloned().collect();
    sort_naturally(&mut pictures);
    Ok(pictures.iter().filter_map(|picture| found.remove(picture)).collect())
}
