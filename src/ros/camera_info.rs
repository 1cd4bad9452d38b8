//! `CameraInfo` to and from this crate's camera.

use nalgebra::{Matrix3, Matrix3x4};

use super::messages::{CameraInfo, Header};
use crate::frame::Size;
use crate::geometry::{Intrinsics, Lens, LensKind};

/// The topic beside an image topic that describes its camera.
pub(crate) fn topic_for(image_topic: &str) -> String {
    const TRANSPORTS: [&str; 5] = ["compressed", "ffmpeg", "foxglove", "h264", "h265"];
    let base = image_topic
        .rsplit_once('/')
        .filter(|(_, last)| TRANSPORTS.contains(last))
        .map_or(image_topic, |(base, _)| base);
    format!("{}/camera_info", base.rsplit_once('/').map_or("", |(namespace, _)| namespace))
}

/// The camera of `image_topic`. By ROS's convention, a topic with `rect` in its name is rectified, and `p` describes it.
pub(crate) fn read(info: &CameraInfo, image_topic: &str) -> Result<Intrinsics, String> {
    if info.k[0] == 0.0 {
        return Err("it is of an uncalibrated camera".into());
    }
    let is_rectified = image_topic.split(['/', '_']).any(|word| word == "rect" || word == "rectified");
    let (mut matrix, lens) = if is_rectified {
        (Matrix3x4::from_row_slice(&info.p).remove_column(3), Lens::PERFECT)
    } else {
        let kind = match &info.distortion_model[..] {
            "" if info.d.is_empty() => LensKind::Pinhole,
            name => LensKind::of_model(name)?,
        };
        (Matrix3::from_row_slice(&info.k), Lens::new(Some(kind), &info.d)?)
    };
    // Binning needs nothing, as the camera is scaled to each frame.
    let (roi, mut sides) = (&info.roi, (info.width, info.height));
    if roi.width != 0 && roi.height != 0 && (roi.width, roi.height) != sides {
        if is_rectified && roi.do_rectify {
            return Err("it is of a region that was rectified after it was cut out".into());
        }
        (matrix.m13, matrix.m23) = (matrix.m13 - f64::from(roi.x_offset), matrix.m23 - f64::from(roi.y_offset));
        sides = (roi.width, roi.height);
    }
    let camera = Size::new(sides.0 as usize, sides.1 as usize).and_then(|size| Intrinsics::new(size, matrix, lens));
    camera.map_err(|cause| cause.to_string())
}

/// With no camera the matrices are zero, which is how ROS says uncalibrated.
pub(crate) fn write(header: Header, size: Size, camera: Option<&Intrinsics>) -> CameraInfo {
    let mut info =
        CameraInfo { header, width: size.width() as u32, height: size.height() as u32, ..Default::default() };
    if let Some(camera) = camera {
        let (model, distortion) = camera.lens().ros_model();
        (info.distortion_model, info.d) = (model.into(), distortion.into());
        info.k.copy_from_slice(camera.matrix().transpose().as_slice());
        info.r.copy_from_slice(Matrix3::identity().as_slice());
        info.p.copy_from_slice(camera.matrix().insert_column(3, 0.0).transpose().as_slice());
    }
    info
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_moves_the_centre_and_a_rectified_topic_has_no_distortion() {
        let (size, lens) = (Size::fixed(640, 480), Lens::Pinhole([-0.1, 0.01, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]));
        let camera = Intrinsics::new(size, Matrix3::new(500.0, 0.0, 320.0, 0.0, 500.0, 240.0, 0.0, 0.0, 1.0), lens);
        let mut info = write(Header::default(), size, camera.as_ref().ok());
        assert_eq!(read(&info, "/direct/image_raw").ok(), camera.ok());
        assert_eq!(read(&info, "/front/image_rect_color").unwrap().lens(), &Lens::PERFECT);

        (info.roi.y_offset, info.roi.width, info.roi.height) = (120, 640, 360);
        let cut = read(&info, "/front/image_raw").unwrap();
        assert_eq!((cut.size(), cut.matrix().m23), (Size::fixed(640, 360), 120.0));
        assert_eq!(topic_for("/front/image_raw/compressed"), "/front/camera_info");
    }
}
