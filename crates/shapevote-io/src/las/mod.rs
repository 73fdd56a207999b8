//! LAS 1.0 to 1.4, the ASPRS format for lidar.

#[cfg(feature = "laz")]
mod laz;

use las::raw::Header;
use shapevote_geometry::{PointCloud, Shape};

use crate::binary::array;
use crate::input::{HEAD, Input, records_a_piece};
use crate::parts::Parts;
use crate::{Error, memory};

/// LASzip sets one of the two high bits of the point format.
const COMPRESSED: u8 = 0b1100_0000;

/// The record of point format 0. Every format starts with x, y and z as 32-bit integers.
const SHORTEST_RECORD: usize = 20;

/// The byte of a record that has the flag "withheld", in every format.
const FLAGS: usize = 15;

pub(crate) fn read(input: &mut Input) -> Result<Shape, Error> {
    let header = Header::read_from(input.peek(HEAD)?).map_err(|error| match error {
        las::Error::Io(_) => Error::Truncated("it ends inside the header".into()),
        other => Error::Malformed(format!("this is no valid LAS file: {other}")),
    })?;
    let (records, mut parts) = (Records::new(&header)?, Parts::default());
    parts.points.double = match header.point_data_record_format & COMPRESSED {
        0 => read_plain(input, &header, &records)?,
        #[cfg(feature = "laz")]
        _ => laz::read(input.take_all()?, &header, &records)?,
        #[cfg(not(feature = "laz"))]
        _ => return Err(Error::needs_feature("laz")),
    };
    input.release();
    parts.into_shape()
}

fn read_plain(
    input: &mut Input,
    header: &Header,
    records: &Records,
) -> Result<Vec<[f64; 3]>, Error> {
    let (&Records { count, size, .. }, start) = (records, header.offset_to_point_data as usize);
    input.consume(start.min(input.remaining()));
    input.check_room(count, size, "points")?;
    Error::check_limit("points", count, PointCloud::MAX_POINTS)?;
    let mut points = memory::zeros(count)?;
    let targets = points.chunks_mut(records_a_piece(size)).collect();
    input.for_each_piece([count, size], targets, |data, points| records.decode(data, points))?;
    // Waveforms and extended records may follow the points.
    let others =
        [header.start_of_waveform_data_packet_record, header.evlr.map(|it| it.start_of_first_evlr)];
    let others = others.into_iter().flatten().filter_map(|it| (it as usize).checked_sub(start));
    let held = others.fold(input.remaining(), usize::min) / size;
    input.consume(count * size);
    if held > count && input.check_end().is_err() {
        return Err(Error::Malformed(format!(
            "the header counts {count} points, but the data holds {held}: export it again"
        )));
    }
    Ok(points)
}

/// How the points are stored.
struct Records {
    count: usize,
    size: usize,
    scale: [f64; 3],
    shift: [f64; 3],
    /// The bit of [`FLAGS`] by which a point counts as deleted.
    withheld: u8,
}

impl Records {
    fn new(header: &Header) -> Result<Self, Error> {
        // By the specification, the older count holds unless it is 0.
        let count = match (header.number_of_point_records, header.large_file) {
            (0, Some(large)) => large.number_of_point_records.try_into().unwrap_or(usize::MAX),
            (count, _) => count as usize,
        };
        let size = usize::from(header.point_data_record_length);
        let scale = [header.x_scale_factor, header.y_scale_factor, header.z_scale_factor];
        if size < SHORTEST_RECORD
            || header.offset_to_point_data < header.header_size.into()
            || scale.contains(&0.0)
        {
            let problem = "the header's record length, offset to the points or scale is impossible";
            return Err(Error::Malformed(problem.into()));
        }
        let withheld = match header.point_data_record_format & !COMPRESSED {
            // LAS 1.0 has no flags: the whole byte is the class.
            _ if header.version.minor == 0 => 0,
            0..=5 => 1 << 7,
            _ => 1 << 2,
        };
        let shift = [header.x_offset, header.y_offset, header.z_offset];
        Ok(Self { count, size, scale, shift, withheld })
    }

    /// A withheld point becomes NaN, so that it is counted and the others keep their indices.
    fn decode(&self, data: &[u8], points: &mut [[f64; 3]]) {
        for (point, record) in points.iter_mut().zip(data.chunks_exact(self.size)) {
            let coordinate = |axis: usize| {
                let steps = i32::from_le_bytes(array(&record[4 * axis..]));
                f64::from(steps) * self.scale[axis] + self.shift[axis]
            };
            let is_withheld = record[FLAGS] & self.withheld != 0;
            *point = if is_withheld { [f64::NAN; 3] } else { [0, 1, 2].map(coordinate) };
        }
    }
}
