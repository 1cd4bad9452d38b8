//! The settings file. Every key is optional, and an unknown one is an error.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::pipeline::LiveSettings;
use crate::road::{CellSet, GRID, ModelSettings};
use crate::source::{CameraSettings, SourceSettings};
use crate::{Error, Result};

/// The version of the file format that this build reads and writes.
const FORMAT_VERSION: u32 = 1;
const LARGEST_FILE_BYTES: u64 = 4 << 20;

/// Everything that a settings file holds.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The version of the file format.
    pub version: u32,
    /// The road model.
    pub model: ModelSettings,
    /// The frames.
    pub source: SourceSettings,
    /// A USB camera.
    pub camera: CameraSettings,
    /// Live runs.
    pub live: LiveSettings,
    /// Recordings.
    pub record: RecordSettings,
}

/// The `[record]` table.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct RecordSettings {
    /// Record H.264 instead of every pixel. The file is far smaller, and replays to slightly different masks.
    pub compress: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let (model, source, camera, live, record) = Default::default();
        Self { version: FORMAT_VERSION, model, source, camera, live, record }
    }
}

impl Settings {
    /// Reads and checks a TOML file.
    pub fn load(path: &Path) -> Result<Self> {
        let text = read_text(path).map_err(|cause| Error::Usage(cause.to_string()));
        let loaded = text.and_then(|text| Self::parse_in(&text, path.parent().unwrap_or(path)));
        loaded.map_err(|cause| Error::Usage(format!("settings file {}: {cause}", path.display())))
    }

    /// Writes the settings that differ from the defaults as a TOML file, so that the rest follow later releases.
    pub fn save(&self, path: &Path) -> Result<()> {
        let table = |settings| toml::Table::try_from(settings).expect("settings are tables of plain values");
        let (mut changed, defaults) = (table(self), table(&Self::default()));
        changed.retain(|name, section| {
            let Some(section) = section.as_table_mut() else { return true };
            section.retain(|key, value| defaults[name].get(key) != Some(value));
            !section.is_empty()
        });
        std::fs::write(path, changed.to_string()).map_err(|cause| Error::output(path, cause))
    }

    /// Reads and checks TOML text. Paths in it start at the working directory.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_in(text, Path::new(""))
    }

    fn parse_in(text: &str, folder: &Path) -> Result<Self> {
        let mut settings: Self = toml::from_str(text).map_err(|cause| {
            let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let index = before.matches('\n').count();
            let line: String = text.lines().nth(index).unwrap_or_default().trim().chars().take(80).collect();
            Error::Usage(format!("line {} (`{line}`): {}", index + 1, cause.message()))
        })?;
        let own_vehicle = &mut settings.model.own_vehicle;
        if let Some(image) = &mut own_vehicle.mask_image {
            *image = std::path::absolute(folder.join(&image)).map_err(|cause| Error::input(&image, cause))?;
            own_vehicle.mask_cells = Some(
                read_cells(image).map_err(|cause| Error::Usage(format!("model.own_vehicle.mask_image: {cause}")))?,
            );
        }
        settings.check()?;
        Ok(settings)
    }

    /// Refuses an impossible value by its key.
    pub fn check(&self) -> Result<()> {
        if self.version != FORMAT_VERSION {
            let message =
                format!("version is {}, but this roadseg reads version {FORMAT_VERSION}; update it", self.version);
            return Err(Error::Usage(message));
        }
        self.source.check()?;
        self.camera.check()?;
        self.live.check()?;
        self.model.check()
    }
}

/// The cells whose middle is marked in a mask image: nearer its brightest value than black, and not transparent.
fn read_cells(path: &Path) -> Result<CellSet> {
    let image = image::open(path).map_err(|cause| Error::input(path, cause))?.into_luma_alpha8();
    let level = |pixel: &image::LumaA<u8>| u32::from(pixel[0]) * u32::from(pixel[1]);
    let (brightest, middle) = (image.pixels().map(level).max().unwrap_or(0), |cell, pixels, cells| {
        (2 * cell as u32 + 1) * pixels / (2 * cells as u32)
    });
    if brightest == 0 {
        return Err(Error::input(path, "it marks nothing; paint the vehicle white"));
    }
    Ok(CellSet::from_fn(|x, y| {
        2 * level(&image[(middle(x, image.width(), GRID.width()), middle(y, image.height(), GRID.height()))])
            > brightest
    }))
}

/// A small text file: UTF-8, or UTF-16 with a byte-order mark as Windows tools write it.
fn read_text(path: &Path) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(LARGEST_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST_FILE_BYTES {
        return Err(std::io::Error::other("it is over 4 MiB, which no settings file is"));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
