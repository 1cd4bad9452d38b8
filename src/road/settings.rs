//! The `[model]` table of the settings file.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::patch::Patch;
use super::weights::Weights;
use super::weights::adaptation::Adaptation;
use crate::error::check_range;
use crate::geometry::Rig;
use crate::grid::cells::{COLUMNS, CellSet, ROWS};
use crate::{Error, Result};

/// Which road model runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "program", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum ModelKind {
    /// A small network vouches for the road, and online mixtures learn from it.
    #[default]
    Full,
    /// The 2005 method: whatever has the colour of the patch ahead.
    Stanley,
}

/// The part of the picture that shows the vehicle itself. If it is given, it is not looked for.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct OwnVehicleSettings {
    /// Whether the `full` model looks for a bonnet, handlebars, black bars and burnt-in text.
    pub detect: bool,
    /// The corners of its outline as `[x, y]`, in fractions of the upright picture from its top left.
    pub polygon_fraction: Vec<[f32; 2]>,
    /// An image, of any size, that is white on the vehicle and black elsewhere. Its path starts at the settings file.
    pub mask_image: Option<PathBuf>,
    /// The cells of that image, which loading the settings file fills in; or of a mask that a program has.
    #[serde(skip)]
    pub mask_cells: Option<CellSet>,
}

impl Default for OwnVehicleSettings {
    fn default() -> Self {
        Self { detect: true, polygon_fraction: Vec::new(), mask_image: None, mask_cells: None }
    }
}

impl OwnVehicleSettings {
    const MOST_CORNERS: usize = 1000;

    /// The vehicle's cells, with those that it partly covers; `None` if they are to be found.
    pub(crate) fn given_cells(&self) -> Option<CellSet> {
        let corners = &self.polygon_fraction;
        let is_inside = |column: usize, row: usize| {
            let (x, y) = ((column as f32 + 0.5) / COLUMNS as f32, (row as f32 + 0.5) / ROWS as f32);
            let sides = corners.iter().zip(corners.iter().cycle().skip(1));
            let crossed = sides
                .filter(|([ax, ay], [bx, by])| (*ay > y) != (*by > y) && x < ax + (y - ay) / (by - ay) * (bx - ax));
            crossed.count() % 2 == 1
        };
        let is_given = !self.detect || !corners.is_empty() || self.mask_cells.is_some();
        is_given.then(|| (CellSet::from_fn(is_inside) | self.mask_cells.unwrap_or_default()).dilated())
    }

    fn check(&self) -> Result<()> {
        let corners = &self.polygon_fraction;
        if !corners.is_empty() {
            check_range(
                "the number of corners in model.own_vehicle.polygon_fraction",
                corners.len(),
                3..=Self::MOST_CORNERS,
            )?;
        }
        corners
            .as_flattened()
            .iter()
            .try_for_each(|&value| check_range("model.own_vehicle.polygon_fraction", value, 0.0..=1.0))?;
        if self.mask_image.is_some() && self.mask_cells.is_none() {
            return Err(Error::Usage(
                "model.own_vehicle.mask_image is read only by Settings::load; set mask_cells".into(),
            ));
        }
        Ok(())
    }
}

/// How the road model behaves.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    /// Which model runs.
    pub kind: ModelKind,
    /// Time for a surface that is no longer seen to lose half its weight.
    /// Longer rides out shadows; shorter follows a change of surface sooner.
    pub half_life_s: f64,
    /// For `full`, whether the network runs. Without it the patch is taken for road, and masks are faster and much worse.
    pub context: bool,
    /// For `full`, whether the mixtures' cues join the network's. Without them, masks are a little faster and worse.
    pub mixtures: bool,
    /// For `full`, the probability above which a pixel is drivable.
    /// Higher keeps further from vehicles and verges, and gives up some road.
    pub threshold_probability: f32,
    /// For `full`, the time over which doubtful cells are averaged; 0 for none. A cell that is clearly not road is
    /// never averaged. Longer flickers less; shorter finds new road sooner.
    pub smoothing_s: f64,
    /// For `stanley`, the Mahalanobis distance within which a colour is road.
    /// Larger finds more road, and more that only looks like it.
    pub stanley_distance_sigmas: f32,
    /// The ground that must be road, and the only place to learn from. With none, it is where the rig says or else
    /// [`Patch::AHEAD`], which `full` raises above a bonnet; and `full` learns wherever its network vouches for the road.
    pub patch: Vec<Patch>,
    /// The horizon, as a fraction of the upright picture's height from its top. Nothing well above it is road.
    pub horizon_fraction: Option<f32>,
    /// The vehicle's own part of the picture.
    pub own_vehicle: OwnVehicleSettings,
    /// For `full`, weights that `roadseg fit --from-scratch` wrote. With none, the shipped ones.
    pub weights: Option<Weights>,
    /// For `full`, what `roadseg fit` made of those for one vehicle.
    pub adaptation: Option<Adaptation>,
    /// The camera, its mount and the vehicle, which the other tables of a settings file give. With none, no metres.
    #[serde(skip)]
    pub rig: Option<Rig>,
}

impl Default for ModelSettings {
    fn default() -> Self {
        Self {
            kind: ModelKind::default(),
            half_life_s: 0.5,
            context: true,
            mixtures: true,
            threshold_probability: 0.59,
            smoothing_s: 0.08,
            stanley_distance_sigmas: 3.5,
            patch: Vec::new(),
            horizon_fraction: None,
            own_vehicle: OwnVehicleSettings::default(),
            weights: None,
            adaptation: None,
            rig: None,
        }
    }
}

impl ModelSettings {
    /// A road may climb, and a vehicle pitches, so road may lie this far above the horizon.
    const ABOVE_HORIZON_FRACTION: f32 = 0.075;

    /// Refuses an impossible value by its key.
    pub fn check(&self) -> Result<()> {
        check_range("model.half_life_s", self.half_life_s, 0.001..=3600.0)?;
        check_range("model.stanley_distance_sigmas", self.stanley_distance_sigmas, 0.5..=20.0)?;
        check_range("model.threshold_probability", self.threshold_probability, 0.05..=0.99)?;
        check_range("model.smoothing_s", self.smoothing_s, 0.0..=2.0)?;
        if !self.context && !self.mixtures {
            return Err(Error::Usage("model.context and model.mixtures are both off; one must find the road".into()));
        }
        self.patch.iter().try_for_each(Patch::check)?;
        self.own_vehicle.check()?;
        self.rig.iter().try_for_each(Rig::check)?;
        self.horizon_fraction.map_or(Ok(()), |horizon| check_range("model.horizon_fraction", horizon, 0.0..=0.9))?;
        if self.sky().is_some_and(|sky| self.patch_cells() & sky != CellSet::EMPTY) {
            return Err(Error::Usage("the patch is above model.horizon_fraction; move one of them".into()));
        }
        let may_move = self.kind == ModelKind::Full && self.patch.is_empty();
        let room = if may_move {
            CellSet::rectangle(COLUMNS * 2 / 5..COLUMNS * 3 / 5, ROWS / 2..ROWS)
        } else {
            self.patch_cells()
        };
        if (room & !self.own_vehicle.given_cells().unwrap_or_default()).count() < Patch::LEAST_CELLS {
            return Err(Error::Usage(
                "model.own_vehicle covers the patch; mark only the vehicle (in white), or move model.patch".into(),
            ));
        }
        Ok(())
    }

    /// The weights before any adaptation.
    pub fn base_weights(&self) -> Weights {
        self.weights.clone().unwrap_or_else(Weights::shipped)
    }

    /// The logit above which a pixel is drivable.
    pub(crate) fn threshold_logit(&self) -> f32 {
        let odds = self.threshold_probability / (1.0 - self.threshold_probability);
        if self.kind == ModelKind::Full { odds.ln() } else { 0.0 }
    }

    /// The weights that run.
    pub(crate) fn weights_in_use(&self) -> Weights {
        self.adaptation.as_ref().map_or_else(|| self.base_weights(), |adaptation| adaptation.weights.clone())
    }

    /// The cells too far above a given horizon to be road.
    pub(crate) fn sky(&self) -> Option<CellSet> {
        let rows = |horizon: f32| ((horizon - Self::ABOVE_HORIZON_FRACTION) * ROWS as f32).round() as usize;
        self.horizon_fraction.map(|horizon| CellSet::rectangle(0..COLUMNS, 0..rows(horizon)))
    }

    pub(crate) fn patch_cells(&self) -> CellSet {
        self.patch.iter().map(Patch::cells).reduce(|all, cells| all | cells).unwrap_or_else(|| Patch::AHEAD.cells())
    }
}
