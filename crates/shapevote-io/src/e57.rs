//! E57 (ASTM E2807): all scans of a file, each moved by its pose.

use std::io::Cursor;

use e57::{CartesianCoordinate, E57Reader, RecordDataType};
use nalgebra::Point3;
use shapevote_geometry::{PointCloud, Shape};

use crate::error::contained;
use crate::parts::Parts;
use crate::{Error, memory};

pub(crate) fn read(bytes: &[u8]) -> Result<Shape, Error> {
    contained(|| read_scans(bytes))?.into_shape()
}

fn read_scans(bytes: &[u8]) -> Result<Parts, Error> {
    let mut file = E57Reader::new(Cursor::new(bytes)).map_err(explain)?;
    let mut scans = file.pointclouds();
    scans.retain(|scan| scan.records > 0);
    let count = scans.iter().map(|scan| scan.records).fold(0, u64::saturating_add);
    let count = count.try_into().unwrap_or(usize::MAX);
    // A point takes a bit at least.
    if count / 8 > bytes.len() || file.header().phys_length > bytes.len() as u64 {
        return Err(Error::Truncated(format!("it is too short for its {count} points")));
    }
    Error::check_limit("points", count, PointCloud::MAX_POINTS)?;
    let mut parts = Parts::default();
    memory::reserve(&mut parts.points.double, count)?;
    for scan in &scans {
        // The decoder would make constant points without end.
        let varies = scan.prototype.iter().any(|field| !is_constant(&field.data_type));
        if !varies || !scan.has_cartesian() && !scan.has_spherical() {
            return Err(Error::Malformed("one of its scans has no coordinates".into()));
        }
        for point in file.pointcloud_simple(scan).map_err(explain)? {
            parts.points.double.push(match point.map(|point| point.cartesian) {
                Ok(CartesianCoordinate::Valid { x, y, z }) => [x, y, z],
                // No return, or a direction with no range.
                Ok(_) => [f64::NAN; 3],
                // A packet that completes no point, such as an index. The next call reads on.
                Err(e57::Error::Internal { .. }) => continue,
                Err(error) => return Err(explain(error)),
            });
        }
    }
    // Rows or angles show that the scan's frame is the sensor's, and not that of a merged cloud.
    if let [scan] = &scans[..]
        && (scan.has_row_column() || scan.has_spherical())
    {
        let place = scan.transform.clone().unwrap_or_default().translation;
        parts.viewpoint = Some(Point3::new(place.x, place.y, place.z));
    }
    Ok(parts)
}

fn is_constant(kind: &RecordDataType) -> bool {
    use RecordDataType::{Integer, ScaledInteger};
    matches!(kind, Integer { min, max } | ScaledInteger { min, max, .. } if min >= max)
}

fn explain(error: e57::Error) -> Error {
    let cause = std::error::Error::source(&error).map(|cause| format!(" ({cause})"));
    Error::Malformed(format!("this is no valid E57 file: {error}{}", cause.unwrap_or_default()))
}
