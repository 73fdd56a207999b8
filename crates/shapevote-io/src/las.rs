//! LAS 1.0 to 1.4, the ASPRS format for lidar.

use shapevote_geometry::{PointCloud, Shape};

use crate::Error;
use crate::binary::{ByteOrder, Column, Layout, Scalar};
use crate::input::{HEAD, Input};

/// LASzip sets one of the two high bits of the point format.
const COMPRESSED: u8 = 0b1100_0000;

/// The record of point format 0. Every format starts with x, y and z as 32-bit integers.
const SHORTEST_RECORD: usize = 20;

pub(crate) fn read(input: &mut Input) -> Result<Shape, Error> {
    let header = las::raw::Header::read_from(input.peek(HEAD)?).map_err(|error| match error {
        las::Error::Io(_) => Error::Truncated("it ends inside the header".into()),
        other => Error::Malformed(format!("this is no valid LAS file: {other}")),
    })?;
    if header.point_data_record_format & COMPRESSED != 0 {
        let problem = "this is compressed LAS: unpack it to LAS, for example with laszip";
        return Err(Error::Unsupported(problem.into()));
    }
    // By the specification, the older count holds unless it is 0.
    let count = match (header.number_of_point_records, header.large_file) {
        (0, Some(large)) => large.number_of_point_records.try_into().unwrap_or(usize::MAX),
        (count, _) => count as usize,
    };
    let size = usize::from(header.point_data_record_length);
    let scale = [header.x_scale_factor, header.y_scale_factor, header.z_scale_factor];
    let shift = [header.x_offset, header.y_offset, header.z_offset];
    let before = header.offset_to_point_data as usize;
    if size < SHORTEST_RECORD || before < header.header_size.into() || scale.contains(&0.0) {
        let problem = "the header's record length, offset to the points or scale is impossible";
        return Err(Error::Malformed(problem.into()));
    }
    input.consume(before.min(input.remaining()));
    input.check_room(count, size, "points")?;
    Error::check_limit("points", count, PointCloud::MAX_POINTS)?;
    let column =
        |offset| Column { offset, stride: size, scalar: Scalar::I32, order: ByteOrder::Little };
    let layout = Layout { points: [0, 4, 8].map(column), normals: None };
    let mut parts = layout.read(input, count, size)?;
    for point in &mut parts.points.double {
        *point = [0, 1, 2].map(|axis| point[axis] * scale[axis] + shift[axis]);
    }
    parts.into_shape()
}
