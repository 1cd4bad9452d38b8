//! KITTI's files, which describe rectified pictures by projection matrices. Their lines happen to be YAML.

use nalgebra::{IsometryMatrix3, Matrix3, Matrix3x4, Rotation3, Translation3};
use serde_json::{Map, Value};

use super::keys::to_size;
use super::tree::exactly;
use super::{Entries, Entry};
use crate::geometry::mount::level_from_optical;
use crate::geometry::{LensKind, Mount};

pub(super) fn entries(tree: &Map<String, Value>) -> Entries {
    let names = (0..4).flat_map(|camera| [format!("P{camera}"), format!("P_rect_0{camera}")]);
    names.filter(|name| tree.contains_key(name)).map(|name| (name.clone(), entry(tree, &name))).collect()
}

fn entry(tree: &Map<String, Value>, name: &str) -> Result<Entry, String> {
    let get = |key: &str| tree.get(key).ok_or(format!("it has no {key}"));
    let three_by_four = |key: &str| Ok::<_, String>(Matrix3x4::from_row_slice(&exactly::<12>(key, get(key)?)?));
    let projection = three_by_four(name)?;
    let matrix: Matrix3<f64> = projection.fixed_columns::<3>(0).into();

    let mount = || {
        let rotation = |matrix: Matrix3<f64>, key: &str| match (matrix * matrix.transpose()).is_identity(1e-3)
            && matrix.determinant() > 0.0
        {
            true => Ok(Rotation3::from_matrix_unchecked(matrix)),
            false => Err(format!("{key} holds no rotation")),
        };
        let offset = matrix.try_inverse().ok_or(format!("{name} is no projection"))? * projection.column(3);
        let rectifying = rotation(Matrix3::from_row_slice(&exactly::<9>("R0_rect", get("R0_rect")?)?), "R0_rect")?;
        let optical_from_first = IsometryMatrix3::from_parts(offset.into(), rectifying);
        let to_road = three_by_four("Tr_cam_to_road")?;
        let place = Translation3::from(to_road.column(3).into_owned());
        // The road's axes run as a camera's do: right, down and forward.
        let road_from_first =
            IsometryMatrix3::from_parts(place, rotation(to_road.fixed_columns::<3>(0).into(), "Tr_cam_to_road")?);
        Ok::<_, String>(Mount::from_pose(&(level_from_optical() * road_from_first * optical_from_first.inverse())))
    };
    let size_key = name.replacen('P', "S", 1);
    Ok(Entry {
        matrix,
        distortion: Vec::new(),
        lens: Some(LensKind::Pinhole),
        size: tree.get(&size_key).map(|sides| to_size(exactly(&size_key, sides)?)).transpose()?,
        mount: tree.contains_key("Tr_cam_to_road").then(mount).transpose()?,
    })
}
