//! NumPy's array files: points in rows or in named fields, or a depth image.

use npyz::{DType, Endianness, NpyHeader, Order, TypeStr};
use shapevote_geometry::{Camera, PointCloud};

use crate::Error;
use crate::binary::{
    ByteOrder, Column, Layout, NORMAL_NAMES, POINT_NAMES, Scalar, array, find_triple,
};
use crate::depth::{Pixels, not_depth};
use crate::input::{HEAD, Input};
use crate::parts::Parts;

/// No point has more values than this, and no depth image so few columns.
const MOST_VALUES_A_POINT: usize = 16;

/// A dictionary of a list of fields with shapes. The parser's time doubles with each level.
const DEEPEST_HEADER: usize = 5;

pub(crate) enum Array {
    Points(Parts),
    Depths(Pixels),
}

pub(crate) fn read(input: &mut Input) -> Result<Array, Error> {
    let header = read_header(input)?;
    let shape: Vec<_> =
        header.shape().iter().map(|&it| it.try_into().unwrap_or(usize::MAX)).collect();
    let count = shape.iter().copied().fold(1, usize::saturating_mul);
    let dtype = header.dtype();
    let size = dtype.num_bytes().filter(|_| !dtype.uses_pickled_array()).ok_or_else(not_numbers)?;
    if count == 0 || size == 0 {
        return Err(Error::NoGeometry("the array is empty".into()));
    }
    input.check_room(count, size, "values")?;
    match dtype {
        DType::Plain(kind) => read_plain(input, column(&kind, 0, size)?, &shape, header.order()),
        DType::Record(fields) => {
            Error::check_limit("points", count, PointCloud::MAX_POINTS)?;
            Ok(Array::Points(record_layout(&fields, size)?.read(input, count, size)?))
        }
        DType::Array(..) => Err(not_numbers()),
    }
}

fn read_header(input: &mut Input) -> Result<NpyHeader, Error> {
    let invalid = |problem: &str| Error::Malformed(format!("this is no valid NPY file: {problem}"));
    let head = input.peek(HEAD)?;
    let (start, length) = match head.strip_prefix(b"\x93NUMPY") {
        Some([1, _, length @ ..]) if length.len() >= 2 => {
            (10, u16::from_le_bytes(array(length)).into())
        }
        Some([_, _, length @ ..]) if length.len() >= 4 => (12, u32::from_le_bytes(array(length))),
        _ => return Err(invalid("it lacks the signature")),
    };
    let text = head[start..].get(..length as usize);
    let text = text.ok_or_else(|| Error::Truncated("it ends inside the header".into()))?;
    if !is_plain_header(text) {
        return Err(invalid("its header is unlike those that NumPy writes"));
    }
    let length = start + text.len();
    NpyHeader::from_reader(input.take(length)?).map_err(|_| invalid("its header cannot be parsed"))
}

/// Screens out what would make `npyz` take exponential time, or overflow on the shape.
fn is_plain_header(text: &[u8]) -> bool {
    let (mut depth, mut quote, mut digits) = (0_usize, None, 0);
    for &byte in text {
        match (quote, byte) {
            (_, b'\\') => return false,
            (Some(open), _) if byte == open => quote = None,
            (Some(_), _) => {}
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'(' | b'[' | b'{') => (depth, digits) = (depth + 1, 0),
            (None, b')' | b']' | b'}') => depth = depth.saturating_sub(1),
            (None, b'0'..=b'9') => digits += 1,
            (None, _) if b"TrueFals:, \n".contains(&byte) => {}
            (None, _) => return false,
        }
        if depth > DEEPEST_HEADER || digits > 18 {
            return false;
        }
    }
    true
}

fn not_numbers() -> Error {
    Error::Unsupported("the array's type is not read: save it as float32 or float64".into())
}

fn column(kind: &TypeStr, offset: usize, stride: usize) -> Result<Column, Error> {
    let letter = kind.type_char().to_str();
    let scalar =
        kind.num_bytes().filter(|_| letter != "U").and_then(|it| Scalar::from_kind(letter, it));
    let order =
        if kind.endianness() == Endianness::Big { ByteOrder::Big } else { ByteOrder::Little };
    Ok(Column { offset, stride, scalar: scalar.ok_or_else(not_numbers)?, order })
}

fn record_layout(fields: &[npyz::Field], size: usize) -> Result<Layout, Error> {
    let (mut columns, mut offset) = (Vec::new(), 0);
    for field in fields {
        if let DType::Plain(kind) = &field.dtype {
            columns.extend(column(kind, offset, size).ok().map(|it| (field.name.as_str(), it)));
        }
        offset += field.dtype.num_bytes().unwrap_or(0);
    }
    let points = find_triple(POINT_NAMES, columns.iter().copied())
        .ok_or_else(|| Error::NoGeometry("the array has no numeric fields x, y and z".into()))?;
    Ok(Layout { points, normals: find_triple(NORMAL_NAMES, columns.iter().copied()) })
}

/// `values` runs through all of the array's numbers in the order in which they are stored.
fn read_plain(
    input: &mut Input,
    values: Column,
    shape: &[usize],
    order: Order,
) -> Result<Array, Error> {
    let shape: Vec<_> = match *shape {
        [1, rows, columns] | [rows, columns, 1] => vec![rows, columns],
        _ => shape.to_vec(),
    };
    let (count, width) = match shape[..] {
        [count, width @ 3..=MOST_VALUES_A_POINT] => (count, width),
        [_, _, 3 | 4] if values.scalar == Scalar::U8 => {
            return Err(not_depth("an array of colours"));
        }
        [rows, columns, width @ (3 | 4 | 6)] => (rows * columns, width),
        [height @ (4..), width @ (3..)] => {
            return read_depths(input, values, [width, height], order);
        }
        _ => {
            return Err(Error::Unsupported(format!(
                "the array has the shape {shape:?}: save points as N x 3, one a row, or depths as \
                 height x width"
            )));
        }
    };
    Error::check_limit("points", count, PointCloud::MAX_POINTS)?;
    let size = values.stride;
    let (step, stride) =
        if order == Order::C { (size, width * size) } else { (count * size, size) };
    let triple =
        |first: usize| [0, 1, 2].map(|it| Column { offset: (first + it) * step, stride, ..values });
    let layout = Layout { points: triple(0), normals: (width >= 6).then(|| triple(3)) };
    let mut parts = match order {
        Order::C => layout.read(input, count, stride)?,
        Order::Fortran => layout.decode(input.take_all()?, count),
    };
    parts.drop_doubtful_normals();
    Ok(Array::Points(parts))
}

fn read_depths(
    input: &mut Input,
    values: Column,
    size: [usize; 2],
    order: Order,
) -> Result<Array, Error> {
    let [width, height] = size;
    if values.scalar.size() == 1 {
        return Err(not_depth("an array of 8-bit values"));
    }
    Error::check_limit("pixels", width * height, Camera::MAX_PIXELS)?;
    let data = input.take_all()?;
    let stored = |at: usize| if order == Order::C { at } else { at % width * height + at / width };
    let values = (0..width * height).map(|at| values.get(data, stored(at)) as f32).collect();
    Ok(Array::Depths(Pixels { size, values }))
}
