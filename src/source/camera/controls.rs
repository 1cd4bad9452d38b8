//! Exposure and white balance.
//!
//! They are set through `v4l`. nokhwa lists every control after setting one, which panics on a kind that `v4l` does not
//! know, such as the region of interest of a UVC 1.5 camera.

use std::path::Path;

use tracing::warn;
use v4l::control::{Control, Value};
use v4l::v4l_sys::{
    V4L2_CID_AUTO_WHITE_BALANCE, V4L2_CID_EXPOSURE_ABSOLUTE, V4L2_CID_EXPOSURE_AUTO, V4L2_CID_WHITE_BALANCE_TEMPERATURE,
};

use crate::source::CameraSettings;

const EXPOSURE_MANUAL: i64 = 1;
/// Fully automatic, and aperture priority, which is what most UVC cameras offer for it.
const EXPOSURE_AUTOMATIC: [i64; 2] = [0, 3];
const EXPOSURE_UNIT_US: u32 = 100;

fn set(camera: &Path, id: u32, value: Value) -> bool {
    v4l::Device::with_path(camera).and_then(|device| device.set_control(Control { id, value })).is_ok()
}

/// Makes automatic what is to be locked where it settles; a device remembers an earlier run's lock.
pub(super) fn release(camera: &Path, settings: &CameraSettings) {
    if settings.lock_exposure {
        let _ = EXPOSURE_AUTOMATIC.iter().any(|&mode| set(camera, V4L2_CID_EXPOSURE_AUTO, Value::Integer(mode)));
    }
    if settings.lock_white_balance {
        set(camera, V4L2_CID_AUTO_WHITE_BALANCE, Value::Boolean(true));
    }
}

pub(super) fn lock(camera: &Path, settings: &CameraSettings) {
    use Value::{Boolean, Integer};
    let (exposure, kelvin) = (settings.exposure_us.map(|time| time / EXPOSURE_UNIT_US), settings.white_balance_k);
    let controls = [
        (
            "lock_exposure",
            V4L2_CID_EXPOSURE_AUTO,
            (settings.lock_exposure || exposure.is_some()).then_some(Integer(EXPOSURE_MANUAL)),
        ),
        ("exposure_us", V4L2_CID_EXPOSURE_ABSOLUTE, exposure.map(|time| Integer(time.into()))),
        (
            "lock_white_balance",
            V4L2_CID_AUTO_WHITE_BALANCE,
            (settings.lock_white_balance || kelvin.is_some()).then_some(Boolean(false)),
        ),
        ("white_balance_k", V4L2_CID_WHITE_BALANCE_TEMPERATURE, kelvin.map(|kelvin| Integer(kelvin.into()))),
    ];
    for (key, id, value) in controls {
        if value.is_some_and(|value| !set(camera, id, value)) {
            warn!("camera.{key} has no effect: the camera refuses it; `v4l2-ctl --list-ctrls` shows what it takes");
        }
    }
}
