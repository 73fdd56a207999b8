//! The lidar scans of the KITTI data set: x, y, z and reflectance as `f32`, with no header.

use shapevote_geometry::{PointCloud, Shape};

use crate::Error;
use crate::binary::{ByteOrder, Column, Layout, Scalar, array};
use crate::input::{HEAD, Input};

const RECORD: usize = 16;

/// Whether `head` has a reflectance in every fourth place, which other `.bin` files have not.
///
/// KITTI's is from 0 to 1. Sets in its style also have whole numbers up to 255.
pub(crate) fn starts_like_scan(head: &[u8]) -> bool {
    let is_reflectance = |record: &[u8; RECORD]| {
        let value = f32::from_le_bytes(array(&record[12..]));
        let is_byte = f32::from(value as u8) == value;
        is_byte || value.is_normal() && (0.0..1.0).contains(&value)
    };
    // Bare points in the unit cube would pass too, but no lidar's all lie within a metre.
    let is_coordinate = |bytes: &[u8; 4]| !(0.0..=1.0).contains(&f32::from_le_bytes(*bytes));
    head.len() >= RECORD
        && head.as_chunks().0.iter().any(is_coordinate)
        && head.as_chunks().0.iter().all(is_reflectance)
}

pub(crate) fn read(input: &mut Input) -> Result<Shape, Error> {
    if !input.remaining().is_multiple_of(RECORD) || !starts_like_scan(input.peek(HEAD)?) {
        let problem = "a .bin file must be a KITTI scan, with x, y, z and reflectance as 32-bit \
                       floats, and this is none: save it as NPY, PLY or PCD";
        return Err(Error::Unsupported(problem.into()));
    }
    let count = input.remaining() / RECORD;
    Error::check_limit("points", count, PointCloud::MAX_POINTS)?;
    let column =
        |offset| Column { offset, stride: RECORD, scalar: Scalar::F32, order: ByteOrder::Little };
    Layout { points: [0, 4, 8].map(column), normals: None }.read(input, count, RECORD)?.into_shape()
}
