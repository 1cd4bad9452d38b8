//! What a SOURCE argument means.

use std::path::{Path, PathBuf};

use crate::frame::list_images;
use crate::settings::Settings;
use crate::source::{Demo, Images, Source, Video};
use crate::{Error, Result};

pub(super) enum Input {
    Demo,
    Images(Vec<PathBuf>),
    Video(PathBuf),
}

impl Input {
    pub fn identify(argument: &Path) -> Result<Self> {
        if argument == Path::new("demo") && !argument.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Ok(Self::Demo);
        }
        let metadata = argument.metadata().map_err(|cause| Error::input(argument, cause))?;
        Ok(if metadata.is_dir() {
            Self::Images(list_images(argument)?)
        } else if crate::frame::is_image(argument) {
            Self::Images(vec![argument.into()])
        } else {
            Self::Video(argument.into())
        })
    }

    /// The files that are read, which no output may replace.
    pub fn files(&self) -> &[PathBuf] {
        match self {
            Self::Demo => &[],
            Self::Images(paths) => paths,
            Self::Video(path) => std::slice::from_ref(path),
        }
    }

    /// With `endless`, the demo loops.
    pub fn open(&self, settings: &Settings, endless: bool) -> Result<Box<dyn Source>> {
        let fps = settings.source.fps();
        Ok(match self {
            Self::Demo => {
                let demo = Demo::new(settings.source.size_px.unwrap_or(Demo::USUAL_SIZE), fps);
                Box::new(if endless { demo.endless() } else { demo })
            }
            Self::Images(paths) => Box::new(Images::new(paths.clone(), fps)),
            Self::Video(path) => Box::new(Video::open(path, fps)?),
        })
    }
}
