//! PCD, the Point Cloud Library's format.

mod header;
mod lzf;

use shapevote_geometry::{PointCloud, Shape};

use self::header::{Encoding, Header};
use crate::Error;
use crate::binary::{ByteOrder, Column, Layout, array};
use crate::fields::Fields;
use crate::input::Input;
use crate::lines::{self, LineFormat};
use crate::parts::Parts;

pub(crate) fn read(input: &mut Input) -> Result<Shape, Error> {
    let header = header::read(input)?;
    let size = header.offset_of(header.fields.len());
    match header.encoding {
        Encoding::Ascii => input.check_room(header.count, 3, "points")?,
        Encoding::Binary => input.check_room(header.count, size, "points")?,
        Encoding::Compressed => {}
    }
    Error::check_limit("points", header.count, PointCloud::MAX_POINTS)?;
    let parts = match header.encoding {
        Encoding::Ascii => read_ascii(input, &header)?,
        Encoding::Binary => {
            let layout = layout(&header, |field| (header.offset_of(field), size))?;
            layout.read(input, header.count, size)?
        }
        Encoding::Compressed => read_compressed(input, &header.without_padding())?,
    };
    input.check_end()?;
    Parts { viewpoint: header.viewpoint, ..parts }.into_shape()
}

/// `place` gives the offset and the stride of a field.
fn layout(header: &Header, place: impl Fn(usize) -> (usize, usize)) -> Result<Layout, Error> {
    let column = |field: usize| {
        let (offset, stride) = place(field);
        Column { offset, stride, scalar: header.fields[field].scalar, order: ByteOrder::Little }
    };
    let normals = header.normals().map(|fields| fields.map(column));
    Ok(Layout { points: header.points()?.map(column), normals })
}

/// The block unpacks to one field after another, each for all points.
fn read_compressed(input: &mut Input, header: &Header) -> Result<Parts, Error> {
    let short = || Error::Truncated("the compressed block is shorter than its stated size".into());
    let sizes = input.take(8)?.first_chunk::<8>().ok_or_else(short)?;
    let [packed, unpacked] = [0, 4].map(|at| u32::from_le_bytes(array(&sizes[at..])) as usize);
    if packed > input.remaining() {
        return Err(short());
    }
    let count = header.count;
    let expected = count.saturating_mul(header.offset_of(header.fields.len()));
    if unpacked != expected {
        return Err(Error::Malformed(format!(
            "the compressed block holds {unpacked} bytes, but the header's fields take {expected}"
        )));
    }
    let data = lzf::decompress(input.take(packed)?, unpacked)?;
    input.release();
    let layout = layout(header, |at| (count * header.offset_of(at), header.fields[at].size()))?;
    layout.decode(&data, count)
}

/// One point a line.
struct AsciiBody {
    count: usize,
    /// For each field, its number of values, and which of x, y, z, nx, ny and nz the first is.
    fields: Vec<(usize, Option<usize>)>,
    /// The same without `_`, which PCL's writer leaves out of the lines but others do not.
    unpadded: Option<Box<AsciiBody>>,
    has_normals: bool,
}

impl AsciiBody {
    fn new(header: &Header) -> Self {
        let mut fields: Vec<_> = header.fields.iter().map(|field| (field.count, None)).collect();
        for (slot, field) in
            header.points().into_iter().chain(header.normals()).flatten().enumerate()
        {
            fields[field].1 = Some(slot);
        }
        let unpadded = header.without_padding();
        let unpadded = (unpadded.fields.len() < fields.len()).then(|| Self::new(&unpadded).into());
        Self { count: header.count, fields, unpadded, has_normals: header.normals().is_some() }
    }

    #[inline]
    fn values(&self, line: &[u8]) -> Result<[f64; 6], String> {
        let (mut fields, mut values) = (Fields::new(line), [0.0; 6]);
        for &(mut count, slot) in &self.fields {
            if let Some(slot) = slot {
                values[slot] = fields.number()?;
                count -= 1;
            }
            (0..count).try_for_each(|_| fields.skip())?;
        }
        fields.finish().map(|()| values)
    }
}

impl LineFormat for AsciiBody {
    #[inline]
    fn parse(&self, line: &[u8], record: usize, parts: &mut Parts) -> Result<(), String> {
        if record >= self.count {
            return Err(format!(
                "there are more than the {} points that the header counts",
                self.count
            ));
        }
        let [x, y, z, nx, ny, nz] = match &self.unpadded {
            Some(unpadded) => unpadded.values(line).or_else(|_| self.values(line))?,
            None => self.values(line)?,
        };
        parts.points.double.push([x, y, z]);
        if self.has_normals {
            parts.normals.push([nx as f32, ny as f32, nz as f32]);
        }
        Ok(())
    }
}

fn read_ascii(input: &mut Input, header: &Header) -> Result<Parts, Error> {
    let (parts, records) = lines::parse(input, &AsciiBody::new(header))?;
    if records < header.count {
        let count = header.count;
        return Err(Error::Truncated(format!(
            "the header counts {count} points, but the data holds {records}"
        )));
    }
    Ok(parts)
}
