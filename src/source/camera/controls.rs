//! Exposure and white balance.

use nokhwa::NokhwaError;
use nokhwa::utils::{ControlValueSetter, KnownCameraControl};
use tracing::warn;
use v4l::v4l_sys::{
    V4L2_CID_AUTO_WHITE_BALANCE, V4L2_CID_EXPOSURE_ABSOLUTE, V4L2_CID_EXPOSURE_AUTO, V4L2_CID_WHITE_BALANCE_TEMPERATURE,
};

use crate::source::CameraSettings;

const EXPOSURE_MANUAL: i64 = 1;
/// Fully automatic, and aperture priority, which is what most UVC cameras offer for it.
const EXPOSURE_AUTOMATIC: [i64; 2] = [0, 3];
const EXPOSURE_UNIT_US: u32 = 100;

/// nokhwa reads every control back after setting one, and fails on kinds that it does not know; that is no refusal.
fn set(camera: &mut nokhwa::Camera, id: u32, value: ControlValueSetter) -> bool {
    let outcome = camera.set_camera_control(KnownCameraControl::Other(id.into()), value);
    !matches!(outcome, Err(NokhwaError::SetPropertyError { .. }))
}

/// Makes automatic what is to be locked where it settles; a device remembers an earlier run's lock.
pub(super) fn release(camera: &mut nokhwa::Camera, settings: &CameraSettings) {
    if settings.lock_exposure {
        let _ = EXPOSURE_AUTOMATIC
            .iter()
            .any(|&mode| set(camera, V4L2_CID_EXPOSURE_AUTO, ControlValueSetter::Integer(mode)));
    }
    if settings.lock_white_balance {
        set(camera, V4L2_CID_AUTO_WHITE_BALANCE, ControlValueSetter::Boolean(true));
    }
}

pub(super) fn lock(camera: &mut nokhwa::Camera, settings: &CameraSettings) {
    use ControlValueSetter::{Boolean, Integer};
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
