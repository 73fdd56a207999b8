//! STL, ASCII and binary. Each triangle keeps corners of its own, as in the file.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use shapevote_geometry::{Mesh, Shape};

use crate::binary::array;
use crate::error::quoted;
use crate::fields::Fields;
use crate::format::decode_text;
use crate::input::{Input, records_a_piece};
use crate::lines::{self, LineFormat};
use crate::parts::Parts;
use crate::{Error, memory};

/// Eighty bytes of free text, then the number of triangles.
const HEADER: usize = 84;

/// A normal, three corners and two spare bytes.
const RECORD: usize = 50;

pub(crate) fn read(input: &mut Input) -> Result<Shape, Error> {
    let mut parts = if is_binary(input)? { read_binary(input)? } else { read_ascii(input)? };
    let count = parts.points.len() / 3;
    if count == 0 {
        return Err(Error::NoGeometry("its triangle count is 0".into()));
    }
    Error::check_limit("triangles", count, Mesh::MAX_TRIANGLES)?;
    parts.triangles = memory::zeros(count)?;
    let run = records_a_piece(1);
    parts.triangles.as_flattened_mut().par_chunks_mut(run).enumerate().for_each(
        |(index, corners)| {
            corners
                .iter_mut()
                .zip(index * run..)
                .for_each(|(corner, vertex)| *corner = vertex as u32);
        },
    );
    parts.into_shape()
}

fn stated_count(input: &mut Input) -> Result<Option<usize>, Error> {
    let count = input.peek(HEADER)?.get(HEADER - 4..HEADER);
    Ok(count.map(|bytes| u32::from_le_bytes(array(bytes)) as usize))
}

/// Binary files may start with `solid` too, so it is the length and the content that tell.
pub(crate) fn is_binary(input: &mut Input) -> Result<bool, Error> {
    let length =
        stated_count(input)?.map(|count| count.saturating_mul(RECORD).saturating_add(HEADER));
    let is_control = |letter| matches!(letter, '\0'..='\x08' | '\x0e'..='\x19');
    Ok(length == Some(input.remaining()) || decode_text(input.peek(1024)?).contains(is_control))
}

fn read_binary(input: &mut Input) -> Result<Parts, Error> {
    let count = stated_count(input)?;
    let count = count.ok_or_else(|| Error::Truncated("it ends inside the header".into()))?;
    input.consume(HEADER);
    input.check_room(count, RECORD, "triangles")?;
    Error::check_limit("triangles", count, Mesh::MAX_TRIANGLES)?;
    let held = input.remaining() / RECORD;
    let mut triangles = memory::zeros::<[[f32; 3]; 3]>(count)?;
    let targets = triangles.chunks_mut(records_a_piece(RECORD)).collect();
    input.for_each_piece([count, RECORD], targets, |data, triangles| {
        for (triangle, record) in triangles.iter_mut().zip(data.as_chunks::<RECORD>().0) {
            let (numbers, _) = record[12..48].as_chunks();
            let coordinates = triangle.as_flattened_mut().iter_mut();
            coordinates.zip(numbers).for_each(|(to, &from)| *to = f32::from_le_bytes(from));
        }
    })?;
    input.consume(count * RECORD);
    if held > count && input.check_end().is_err() {
        return Err(Error::Malformed(format!(
            "the header counts {count} triangles, but the data holds {held}: export it again"
        )));
    }
    let mut parts = Parts::default();
    parts.points.single = triangles.into_flattened();
    Ok(parts)
}

/// Records are vertices.
#[derive(Default)]
struct AsciiBody {
    /// How many precede the last `endsolid`.
    closed: AtomicUsize,
}

fn read_ascii(input: &mut Input) -> Result<Parts, Error> {
    let body = AsciiBody::default();
    let (parts, vertices) = lines::parse(input, &body)?;
    if body.closed.into_inner() < vertices {
        return Err(Error::Truncated("it ends without `endsolid`".into()));
    }
    Ok(parts)
}

impl LineFormat for AsciiBody {
    #[inline]
    fn is_record(&self, line: &[u8]) -> bool {
        matches!(line, [b'v' | b'V', ..])
    }

    #[inline]
    fn parse(&self, line: &[u8], vertices: usize, parts: &mut Parts) -> Result<(), String> {
        let starts =
            |word: &[u8]| line.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
        if starts(b"vertex") {
            let mut fields = Fields::new(&line[6..]);
            parts.points.double.push(fields.point()?);
            return fields.finish();
        }
        if starts(b"endsolid") || starts(b"end solid") {
            self.closed.fetch_max(vertices, Ordering::Relaxed);
        } else if starts(b"facet") || starts(b"outer") || starts(b"end") {
            // No keyword or number of such a line has a `v`.
            if memchr::memchr2(b'v', b'V', line).is_some() && !line.contains(&b'#') {
                return Err("each vertex must stand on a line of its own".into());
            }
        } else if !starts(b"solid") && !starts(b"color") {
            return Err(format!("{} is not valid in an STL file", quoted(line)));
        }
        if vertices.is_multiple_of(3) { Ok(()) } else { Err("a facet needs three vertices".into()) }
    }
}
