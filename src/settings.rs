//! The settings file. Every key is optional, and an unknown one is an error.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::frame::nearest_pixel;
use crate::geometry::{CalibrationSettings, GroundSettings, Mount, Rig, VehicleSettings};
use crate::pipeline::LiveSettings;
use crate::road::{CellSet, GRID, ModelSettings};
use crate::ros::RosSettings;
use crate::source::{CameraSettings, SourceSettings};
use crate::text::read_text;
use crate::{Error, Result};

/// The version of the file format that this build reads and writes.
const FORMAT_VERSION: u32 = 1;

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
    /// The camera's geometry.
    pub calibration: CalibrationSettings,
    /// The camera's place. With none, here or in the calibration file, there are no metres.
    pub mount: Option<Mount>,
    /// The vehicle's width and brakes.
    pub vehicle: VehicleSettings,
    /// The top-down grid.
    pub ground: GroundSettings,
    /// ROS 2 topics and bags.
    pub ros2: RosSettings,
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
        let (model, source, camera, live, record, calibration, mount, vehicle, ground, ros2) = Default::default();
        Self { version: FORMAT_VERSION, model, source, camera, live, record, calibration, mount, vehicle, ground, ros2 }
    }
}

impl Settings {
    /// Reads and checks a TOML file.
    pub fn load(path: &Path) -> Result<Self> {
        let text = read_text(path).map_err(|cause| Error::Usage(cause.to_string()));
        let loaded = text.and_then(|text| Self::parse_in(&text, path.parent().unwrap_or(path)));
        loaded.map_err(|cause| Error::Usage(format!("settings file {}: {cause}", path.display())))
    }

    /// Writes [`Settings::to_toml`] to a file. Files beside it are named relative to it, so the folder can move.
    pub fn save(&self, path: &Path) -> Result<()> {
        let (mut settings, place) = (self.clone(), within("".as_ref(), path));
        for file in settings.calibration.file.iter_mut().chain(&mut settings.model.own_vehicle.mask_image) {
            *file = place.parent().and_then(|folder| file.strip_prefix(folder).ok()).unwrap_or(file).into();
        }
        crate::whole_file::replace(path, settings.to_toml())
    }

    /// The settings that differ from the defaults, so that the rest follow later releases.
    pub fn to_toml(&self) -> String {
        let (mut changed, defaults) = (self.to_table(), Self::default().to_table());
        changed.retain(|name, section| {
            let Some(section) = section.as_table_mut() else { return true };
            section.retain(|key, value| defaults.get(name).and_then(|usual| usual.get(key)) != Some(value));
            !section.is_empty()
        });
        changed.to_string()
    }

    /// By way of text, which gives an `f32` no more digits than it has.
    pub(crate) fn to_table(&self) -> toml::Table {
        toml::to_string(self).ok().and_then(|text| text.parse().ok()).expect("settings are tables of plain values")
    }

    /// Reads and checks TOML text. Paths in it start at the working directory.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_in(text, Path::new(""))
    }

    fn parse_in(text: &str, folder: &Path) -> Result<Self> {
        let mut settings: Self = toml::from_str(text).map_err(|cause| {
            let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let index = before.matches('\n').count();
            let line: String = text
                .lines()
                .nth(index)
                .unwrap_or_default()
                .trim()
                .chars()
                .take_while(|c| *c != '\r')
                .take(80)
                .collect();
            Error::Usage(format!("line {} (`{line}`): {}", index + 1, cause.message()))
        })?;
        settings.calibration.file = settings.calibration.file.map(|file| within(folder, &file));
        let own_vehicle = &mut settings.model.own_vehicle;
        if let Some(image) = &mut own_vehicle.mask_image {
            *image = within(folder, image);
            own_vehicle.mask_cells = Some(
                read_cells(image).map_err(|cause| Error::Usage(format!("model.own_vehicle.mask_image: {cause}")))?,
            );
        }
        settings.check()?;
        Ok(settings)
    }

    /// The model's settings with their rig. This reads the calibration file.
    pub fn mounted_model(&self) -> Result<ModelSettings> {
        let rig = Rig::assemble(&self.calibration, self.mount, &self.vehicle, &self.ground)?;
        Ok(ModelSettings { rig, ..self.model.clone() })
    }

    /// The files that the settings name.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.calibration.file.iter().chain(&self.model.own_vehicle.mask_image)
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
        self.calibration.check()?;
        self.mount.as_ref().map_or(Ok(()), Mount::check)?;
        self.vehicle.check()?;
        self.ground.check()?;
        self.ros2.check()?;
        self.model.check()
    }
}

/// Absolute, so that it stays right in a copy of the settings that is saved elsewhere.
pub(crate) fn within(folder: &Path, path: &Path) -> PathBuf {
    std::path::absolute(folder.join(path)).unwrap_or_else(|_| path.into())
}

/// The cells whose middle is marked in a mask image: nearer its brightest value than black, and not transparent.
fn read_cells(path: &Path) -> Result<CellSet> {
    let image = image::open(path).map_err(|cause| Error::input(path, cause))?.into_luma_alpha8();
    let level = |pixel: &image::LumaA<u8>| u32::from(pixel[0]) * u32::from(pixel[1]);
    let brightest = image.pixels().map(level).max().unwrap_or(0);
    let middle = |cell, pixels: u32, cells| nearest_pixel(cell, cells, pixels as usize) as u32;
    if brightest == 0 {
        return Err(Error::input(path, "it marks nothing; paint the vehicle white"));
    }
    Ok(CellSet::from_fn(|x, y| {
        2 * level(&image[(middle(x, image.width(), GRID.width()), middle(y, image.height(), GRID.height()))])
            > brightest
    }))
}
