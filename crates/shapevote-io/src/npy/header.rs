//! The header of an NPY file: a Python dictionary, which is read as the JSON that it nearly is.

use serde::Deserialize;
use serde_json::Value;

use crate::Error;
use crate::binary::{ByteOrder, Scalar, array};
use crate::input::{HEAD, Input};

pub(crate) const SIGNATURE: &[u8] = b"\x93NUMPY";

#[derive(Deserialize)]
pub(super) struct Header {
    /// A type such as `<f4`, or a list of fields, each with a name, a type and perhaps a shape.
    pub(super) descr: Value,
    pub(super) fortran_order: bool,
    pub(super) shape: Vec<usize>,
}

impl Header {
    pub(super) fn read(input: &mut Input) -> Result<Self, Error> {
        let invalid =
            |problem: &str| Error::Malformed(format!("this is no valid NPY file: {problem}"));
        let head = input.peek(HEAD)?;
        let (start, length) = match head.strip_prefix(SIGNATURE) {
            Some([1, _, length @ ..]) if length.len() >= 2 => {
                (10, u16::from_le_bytes(array(length)).into())
            }
            Some([_, _, length @ ..]) if length.len() >= 4 => {
                (12, u32::from_le_bytes(array(length)))
            }
            _ => return Err(invalid("it lacks the signature")),
        };
        let text = head[start..].get(..length as usize);
        let text = text.ok_or_else(|| Error::Truncated("it ends inside the header".into()))?;
        let header = serde_json::from_str(&to_json(&String::from_utf8_lossy(text)));
        input.consume(start + length as usize);
        header.map_err(|_| invalid("its header is unlike those that NumPy writes"))
    }
}

fn to_json(python: &str) -> String {
    let (mut json, mut quote) = (String::new(), None);
    for letter in python.chars() {
        match (quote, letter) {
            (Some(open), _) if letter == open => {
                quote = None;
                json.push('"');
            }
            (Some(_), '"' | '\\') => json.extend(['\\', letter]),
            (Some(_), _) => json.push(letter),
            (None, '\'' | '"') => {
                quote = Some(letter);
                json.push('"');
            }
            (None, '(') => json.push('['),
            (None, ')' | ']' | '}') => {
                json.truncate(json.trim_end_matches(',').len());
                json.push(if letter == '}' { '}' } else { ']' });
            }
            (None, 'T' | 'F') => json.push(letter.to_ascii_lowercase()),
            // Python 2 wrote `4L` and `u'x'`.
            (None, 'L' | ' ') => {}
            (None, 'u') if !json.ends_with('r') => {}
            (None, _) => json.push(letter),
        }
    }
    json
}

/// A type's byte order, its letter, and the number after that.
fn split_type(descr: &str) -> Option<(ByteOrder, &str, usize)> {
    let order = if descr.starts_with('>') { ByteOrder::Big } else { ByteOrder::Little };
    let (letter, rest) = descr.trim_start_matches(['<', '>', '|', '=']).split_at_checked(1)?;
    // A time has its unit in brackets.
    Some((order, letter, rest.split('[').next()?.parse().ok()?))
}

/// The bytes of a value. Python objects have none, as they are pickled.
pub(super) fn size_of_type(descr: &Value) -> Option<usize> {
    if let Value::Array(fields) = descr {
        return fields.iter().try_fold(0_usize, |sum, it| sum.checked_add(size_of_field(it)?));
    }
    match split_type(descr.as_str()?)? {
        (_, "O", _) => None,
        (_, "U", letters) => letters.checked_mul(4),
        (_, _, size) => Some(size),
    }
}

pub(super) fn size_of_field(field: &Value) -> Option<usize> {
    let shape = field.get(2).map_or(Some(&[][..]), |it| it.as_array().map(Vec::as_slice))?;
    shape.iter().try_fold(size_of_type(&field[1])?, |size, length| {
        size.checked_mul(length.as_u64()?.try_into().ok()?)
    })
}

/// What a type is, if it is a number that is read.
pub(super) fn number_type(descr: &Value) -> Option<(Scalar, ByteOrder)> {
    let (order, letter, size) = split_type(descr.as_str()?).filter(|it| it.1 != "U")?;
    Some((Scalar::from_kind(letter, size)?, order))
}
