//! What the page's handles say, as settings, and what those settings make of a frame.

use nalgebra::Point2;
use serde::{Deserialize, Serialize};

use super::metres::Metres;
use super::pictures::{Pictures, PreviewEncoder};
use super::sketch::{HORIZON_COLUMNS, Sketch};
use super::state::Snapshot;
use crate::error::check_range;
use crate::geometry::{Intrinsics, Mount, Rig, View};
use crate::road::{CellSet, GRID, Patch, State};
use crate::settings::Settings;
use crate::sink::Status;
use crate::{Error, Estimate, Result, RoadModel};

/// What is not given stays as the node has it. No field names a file, so a viewer can make the node read none.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Edit {
    patch: Option<Vec<Patch>>,
    bonnet: Option<Vec<[f32; 2]>>,
    /// Its heights at [`HORIZON_COLUMNS`]. With a typed pitch, it gives only the roll.
    horizon: Option<[f64; 2]>,
    pitch_deg: Option<f64>,
    yaw_deg: Option<f64>,
    height_m: Option<f64>,
    field_of_view_deg: Option<f64>,
}

#[derive(Serialize)]
pub(super) struct Preview {
    toml: String,
    pictures: Pictures,
    state: State,
    cause: &'static str,
    metres: Metres,
    found: Found,
    /// Whether the node itself has a mount, and its bonnet from an image.
    had_mount: bool,
    had_mask_image: bool,
    /// The settings' own patches and bonnet.
    patch: Vec<Patch>,
    bonnet: Vec<[f32; 2]>,
    mount: Option<Mount>,
    field_of_view_deg: Option<f64>,
    /// Whether a file or the source gives the camera, so that no field of view is asked for.
    is_calibrated: bool,
    horizon_fraction: Option<f32>,
    sketch: Option<Sketch>,
}

/// What the running node has found by itself.
#[derive(Serialize)]
struct Found {
    pitch_deg: Option<f64>,
    yaw_deg: Option<f64>,
    bonnet: Option<Vec<[f64; 2]>>,
}

/// The top of what reaches up from the picture's lower edge, at a few columns.
fn outline_of(own_vehicle: &CellSet) -> Option<Vec<[f64; 2]>> {
    const STEPS: usize = 6;
    let corner = |step: usize| {
        let column = (step * GRID.width() / STEPS).min(GRID.width() - 1);
        let rows =
            (GRID.height() / 2..GRID.height()).rev().take_while(|&row| own_vehicle.contains(column, row)).count();
        [step as f64 / STEPS as f64, 1.0 - rows as f64 / GRID.height() as f64].map(|fraction| rounded(fraction, 3))
    };
    let top: Vec<_> = (0..=STEPS).map(corner).collect();
    top[1..STEPS]
        .iter()
        .any(|[_, y]| *y < 1.0)
        .then(|| [[0.0, 1.0]].into_iter().chain(top).chain([[1.0, 1.0]]).collect())
}

fn rounded(value: f64, digits: i32) -> f64 {
    (value * 10f64.powi(digits)).round() / 10f64.powi(digits)
}

fn levelled(placed: Mount, camera: &Intrinsics, horizon: [f64; 2]) -> Result<Mount> {
    let (width, height) = (camera.size().width() as f64, camera.size().height() as f64);
    let ray = |end: usize| camera.ray(&Point2::new(HORIZON_COLUMNS[end] * width - 0.5, horizon[end] * height - 0.5));
    let (left, right) = ray(0).zip(ray(1)).ok_or_else(|| Error::Usage("the horizon is beyond the lens".into()))?;
    let level = placed.levelled_to(&left, &right);
    Ok(Mount { pitch_deg: rounded(level.pitch_deg, 2), roll_deg: rounded(level.roll_deg, 2) + 0.0, ..level })
}

impl Edit {
    fn mount(&self, mount: Option<Mount>, camera: Option<&Intrinsics>) -> Result<Option<Mount>> {
        let (Some(height_m), Some(camera)) = (self.height_m.or(mount.map(|mount| mount.height_m)), camera) else {
            return Ok(mount);
        };
        let start = mount.unwrap_or(Mount { finds_pitch: true, ..Mount::default() });
        let placed = Mount { height_m, yaw_deg: self.yaw_deg.unwrap_or(start.yaw_deg), ..start };
        let level = self.horizon.map_or(Ok(placed), |horizon| levelled(placed, camera, horizon))?;
        Ok(Some(self.pitch_deg.map_or(level, |pitch_deg| Mount { pitch_deg, finds_pitch: false, ..level })))
    }

    /// The frame is taken alone, with no memory of others.
    pub fn preview(&self, running: &Settings, snapshot: &Snapshot, encoder: &mut PreviewEncoder) -> Result<Preview> {
        let (mut settings, size) = (running.clone(), snapshot.status.size);
        self.horizon.iter().flatten().try_for_each(|&height| check_range("the horizon", height, 0.0..=1.0))?;
        settings.model.patch = self.patch.clone().unwrap_or(settings.model.patch);
        if let Some(corners) = &self.bonnet {
            let own = &mut settings.model.own_vehicle;
            own.polygon_fraction = corners.clone();
            if !corners.is_empty() {
                (own.mask_image, own.mask_cells) = (None, None);
            }
        }
        let sources_camera = settings.calibration.accept_source_camera(snapshot.camera);
        let is_calibrated = settings.calibration.file.is_some() || sources_camera.is_some();
        if !is_calibrated {
            settings.calibration.field_of_view_deg = self.field_of_view_deg.or(settings.calibration.field_of_view_deg);
        }
        settings.calibration.check()?;
        let camera = settings.calibration.camera_for(snapshot.status.raster(), snapshot.camera)?;
        // A KITTI file has a mount of its own.
        let running_mount = running.mount.or(running.mounted_model().ok().and_then(|model| Some(model.rig?.mount)));
        let mount = self.mount(running_mount, camera.as_ref())?;
        settings.mount = if mount == running_mount { running.mount } else { mount };
        if self.horizon.is_some() || self.pitch_deg.is_some() && mount.is_some() {
            let middle = self.horizon.map(|[left, right]| rounded((left + right) / 2.0, 3) as f32);
            settings.model.horizon_fraction = middle.filter(|_| mount.is_none());
        }
        settings.check()?;

        let (placed, mut model, mut estimate) = (camera.zip(mount), settings.model.clone(), Estimate::default());
        model.rig = placed.map(|(camera, mount)| Rig::with_camera(camera, mount, &settings.vehicle, &settings.ground));
        RoadModel::new(&model)?.segment(&snapshot.frame.frame(), &mut estimate)?;
        let across = |camera: Intrinsics| 2.0 * (size.width() as f64 / 2.0).atan2(camera.matrix().m11).to_degrees();
        let (ground, found) = (estimate.ground.as_ref(), snapshot.found_mount);
        Ok(Preview {
            toml: settings.to_toml(),
            pictures: encoder.encode(&snapshot.frame, &estimate)?,
            state: estimate.state,
            cause: Status { state: estimate.state, blindness: estimate.blindness, ..Status::default() }.cause(),
            metres: Metres::new(ground.map(|ground| ground.clearance), ground.and_then(|ground| ground.path)),
            found: Found {
                pitch_deg: found.map(|mount| rounded(mount.pitch_deg, 1) + 0.0),
                yaw_deg: found.map(|mount| rounded(mount.yaw_deg, 1) + 0.0),
                bonnet: outline_of(&snapshot.own_vehicle),
            },
            had_mount: running_mount.is_some(),
            had_mask_image: running.model.own_vehicle.mask_image.is_some(),
            patch: model.patch,
            bonnet: model.own_vehicle.polygon_fraction,
            mount,
            field_of_view_deg: camera.map(|camera| rounded(across(camera), 1)),
            is_calibrated,
            horizon_fraction: model.horizon_fraction,
            sketch: placed
                .filter(|(_, mount)| !mount.finds_pitch)
                .map(|(camera, mount)| Sketch::of(&View::new(camera, &mount))),
        })
    }
}
