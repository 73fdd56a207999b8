//! Wavefront OBJ: its vertices and faces, of all objects and groups.

use shapevote_geometry::Shape;

use crate::Error;
use crate::error::quoted;
use crate::fields::{Fields, is_blank, leading_digits};
use crate::input::{HEAD, Input};
use crate::lines::{self, LineFormat};
use crate::parts::Parts;

/// Records are vertices, which negative indices count back through.
struct Body;

pub(crate) fn read(input: &mut Input) -> Result<Shape, Error> {
    if input.peek(HEAD)?.trim_ascii_end().split_last().is_some_and(|(_, it)| it.contains(&0)) {
        return Err(Error::Malformed("this is no Wavefront OBJ file: it is not text".into()));
    }
    lines::parse(input, &Body)?.0.into_shape()
}

impl LineFormat for Body {
    #[inline]
    fn is_record(&self, line: &[u8]) -> bool {
        matches!(line, [b'v' | b'V', next, ..] if is_blank(*next))
    }

    /// A Windows path in another statement may end in a backslash too.
    #[inline]
    fn continues(&self, line: &[u8]) -> bool {
        matches!(line, [b'v' | b'f' | b'l' | b'p', .., b'\\'])
    }

    #[inline]
    fn parse(&self, line: &[u8], vertices: usize, parts: &mut Parts) -> Result<(), String> {
        let mut fields = Fields::new(line);
        match fields.word() {
            b"v" | b"V" => parts.points.double.push(fields.point()?),
            b"f" | b"F" | b"fo" => {
                let corner = || (!fields.is_finished()).then(|| corner(fields.word(), vertices));
                parts.push_polygon(std::iter::from_fn(corner))?;
            }
            // They serve a cloud only, and a faulty one only spoils the normals.
            b"vn" if parts.triangles.is_empty() => {
                parts.normals.push(fields.point().unwrap_or_default().map(|it| it as f32));
            }
            b"surf" => return Err("free-form surfaces are not read: export them as a mesh".into()),
            [b'v' | b'f', b'0'..=b'9' | b'-' | b',' | b';' | 0x80.., ..]
            | [..=b'@' | 0x80.., ..] => {
                return Err(format!("{} is no OBJ statement", quoted(line)));
            }
            _ => {}
        }
        Ok(())
    }
}

/// The vertex of `7`, `7/2`, `7//3` or `-1/-1/-1`, counted from 0.
#[inline]
fn corner(word: &[u8], vertices: usize) -> Result<u32, String> {
    let digits = word.strip_prefix(b"-").or(word.strip_prefix(b"+")).unwrap_or(word);
    let number = leading_digits(digits).filter(|&(number, length)| {
        number > 0 && matches!(digits.get(length), None | Some(b'/' | b'#'))
    });
    let index = number.and_then(|(number, _)| match word {
        [b'-', ..] => (vertices as u32).checked_sub(number),
        _ => Some(number - 1),
    });
    index.ok_or_else(|| format!("{} names no vertex: they are counted from 1", quoted(word)))
}
