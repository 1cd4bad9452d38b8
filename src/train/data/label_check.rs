//! Where a set's labels put the road, which shows when they do not mean what they are taken to.

use crate::frame::nearest_pixel;
use crate::label::{IGNORED, ROAD};

/// Each frame is sampled at this many places across and down.
const SAMPLES: usize = 64;
const MOST_ROAD_SHARE: f64 = 0.98;
/// The share of road in the top quarter may pass that in the lower half by this, for a camera that looks down.
const MOST_EXCESS_ON_TOP: f64 = 0.25;

/// The samples that are road, and all that count, in each quarter of the height.
#[derive(Default)]
pub(crate) struct LabelCheck([[u64; 2]; 4]);

impl LabelCheck {
    pub fn add(&mut self, width: usize, height: usize, label_at: impl Fn(usize, usize) -> u8) {
        for (row, column) in (0..SAMPLES * SAMPLES).map(|sample| (sample / SAMPLES, sample % SAMPLES)) {
            let label = label_at(nearest_pixel(column, SAMPLES, width), nearest_pixel(row, SAMPLES, height));
            let [road, counted] = &mut self.0[4 * row / SAMPLES];
            (*road, *counted) = (*road + u64::from(label == ROAD), *counted + u64::from(label != IGNORED));
        }
    }

    pub fn doubt(&self) -> Option<&'static str> {
        let share = |quarters: &[[u64; 2]]| {
            let [road, counted] = [0, 1].map(|kind| quarters.iter().map(|quarter| quarter[kind]).sum::<u64>());
            road as f64 / counted.max(1) as f64
        };
        match share(&self.0) {
            0.0 => Some("its labels mark no road; name the road's value with --road-value"),
            all if all > MOST_ROAD_SHARE => {
                Some("its labels mark everything as road; name the road's value with --road-value")
            }
            _ if share(&self.0[..1]) > share(&self.0[2..]) + MOST_EXCESS_ON_TOP => Some(
                "its labels put the road at the top; if road is black give --road-value 0, and if the pictures are \
                 upside down check source.upside_down",
            ),
            _ => None,
        }
    }
}
