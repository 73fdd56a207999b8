//! NumPy's array files: points in rows or in named fields, or a depth image.

pub(crate) mod header;

use serde_json::Value;
use shapevote_geometry::{Camera, PointCloud};

use self::header::{Header, number_type, size_of_field, size_of_type};
use crate::Error;
use crate::binary::{Column, Layout, NORMAL_NAMES, POINT_NAMES, Scalar, find_triple};
use crate::depth::{Pixels, not_depth};
use crate::input::Input;
use crate::parts::Parts;

/// No point has more values than this, and no depth image so few columns.
const MOST_VALUES_A_POINT: usize = 16;

/// Which index runs fastest through the stored values: the last, or the first.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    C,
    Fortran,
}

pub(crate) enum Array {
    Points(Parts),
    Depths(Pixels),
}

pub(crate) fn read(input: &mut Input) -> Result<Array, Error> {
    let Header { descr, fortran_order, shape } = Header::read(input)?;
    let count = shape.iter().copied().fold(1, usize::saturating_mul);
    let size = size_of_type(&descr).ok_or_else(not_numbers)?;
    if count == 0 || size == 0 {
        return Err(Error::NoGeometry("the array is empty".into()));
    }
    input.check_room(count, size, "values")?;
    let array = if let Value::Array(fields) = &descr {
        Error::check_limit("points", count, PointCloud::MAX_POINTS)?;
        Array::Points(record_layout(fields, size)?.read(input, count, size)?)
    } else {
        let order = if fortran_order { Order::Fortran } else { Order::C };
        read_plain(input, column(&descr, 0, size).ok_or_else(not_numbers)?, &shape, order)?
    };
    if input.peek(header::SIGNATURE.len())? == header::SIGNATURE {
        let problem = "the file holds several arrays: save each in a file of its own";
        return Err(Error::Unsupported(problem.into()));
    }
    input.check_end().map(|()| array)
}

fn not_numbers() -> Error {
    Error::Unsupported("the array's type is not read: save it as float32 or float64".into())
}

fn column(descr: &Value, offset: usize, stride: usize) -> Option<Column> {
    number_type(descr).map(|(scalar, order)| Column { offset, stride, scalar, order })
}

fn record_layout(fields: &[Value], size: usize) -> Result<Layout, Error> {
    let (mut columns, mut offset) = (Vec::new(), 0);
    for field in fields {
        // A field with a title has a pair for its name.
        let name = field[0].as_str().or(field[0][1].as_str()).filter(|_| field.get(2).is_none());
        columns.extend(name.zip(column(&field[1], offset, size)));
        offset += size_of_field(field).unwrap_or(0);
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
        Order::Fortran => layout.decode(input.take(count * width * size)?, count)?,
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
    Pixels::check_memory(width * height)?;
    let data = input.take(width * height * values.stride)?;
    let stored = |at: usize| if order == Order::C { at } else { at % width * height + at / width };
    let values = (0..width * height).map(|at| values.get(data, stored(at)) as f32).collect();
    Ok(Array::Depths(Pixels { size, values }))
}
