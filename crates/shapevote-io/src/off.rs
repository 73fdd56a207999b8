//! OFF, as the Geomview manual describes it.

use std::sync::atomic::{AtomicBool, Ordering};

use shapevote_geometry::{Mesh, PointCloud, Shape};

use crate::error::quoted;
use crate::fields::{Fields, is_blank};
use crate::input::Input;
use crate::lines::{self, LineFormat};
use crate::parts::Parts;
use crate::{Error, memory};

/// One vertex or face a line. Colours and texture coordinates at its end are passed over.
struct Body {
    vertices: usize,
    faces: usize,
    has_normals: bool,
    is_homogeneous: bool,
    has_short_face: AtomicBool,
}

pub(crate) fn read(input: &mut Input) -> Result<Shape, Error> {
    let body = read_header(input)?;
    input.check_room(body.vertices, 5, "vertices")?;
    input.check_room(body.faces, 1, "faces")?;
    Error::check_limit("points", body.vertices, PointCloud::MAX_POINTS)?;
    Error::check_limit("triangles", body.faces, Mesh::MAX_TRIANGLES)?;
    let mut again = input.fork();
    let parts = match read_body(input, &body) {
        // Faces rarely run over several lines, so the parallel parser is not made to expect it.
        Err(error) if body.has_short_face.load(Ordering::Relaxed) => {
            let text = with_faces_unwrapped(again.take_all()?, body.vertices)?;
            read_body(&mut Input::new(&text, text.len()), &body).map_err(|_| error)?
        }
        result => result?,
    };
    parts.into_shape()
}

/// `text` with each face on one line. A face ends with the line that has its last corner.
fn with_faces_unwrapped(text: &[u8], vertices: usize) -> Result<Vec<u8>, Error> {
    let (mut joined, mut records, mut missing) = (Vec::new(), 0, 0_usize);
    memory::reserve(&mut joined, text.len() + 1)?;
    for line in text.split(|byte| b"\n\r".contains(byte)) {
        let line = &line[..memchr::memchr(b'#', line).unwrap_or(line.len())];
        let words = line.split(|&byte| is_blank(byte)).filter(|word| !word.is_empty()).count();
        if words > 0 && missing == 0 {
            records += 1;
            let corners = Fields::new(line).whole_number().ok().filter(|_| records > vertices);
            missing = corners.map_or(0, |corners| (corners as usize).saturating_add(1));
        }
        missing = missing.saturating_sub(words);
        joined.extend_from_slice(line);
        joined.push(if missing == 0 { b'\n' } else { b' ' });
    }
    Ok(joined)
}

fn read_body(input: &mut Input, body: &Body) -> Result<Parts, Error> {
    let (parts, records) = lines::parse(input, body)?;
    if records < body.vertices + body.faces {
        let Body { vertices, faces, .. } = body;
        return Err(Error::Truncated(format!(
            "the header counts {vertices} vertices and {faces} faces, but {records} lines follow"
        )));
    }
    Ok(parts)
}

/// `[ST][C][N][4][n]OFF`, which is optional, then the counts, perhaps with no blank between.
fn read_header(input: &mut Input) -> Result<Body, Error> {
    let (mut prefix, mut numbers) = (None::<String>, Vec::new());
    let has_dimension =
        |prefix: &Option<String>| prefix.as_ref().is_some_and(|it| it.contains('n'));
    while numbers.len() < 2 + usize::from(has_dimension(&prefix)) {
        let line = input.header_line()?;
        let line = line.ok_or_else(|| Error::Truncated("it ends before the counts".into()))?;
        let mut text = line.split('#').next().unwrap_or_default().trim();
        if let Some(at) = text.to_ascii_uppercase().find("OFF")
            && prefix.is_none()
            && text[..at].chars().all(|letter| "STCN4stcn".contains(letter))
        {
            // Only beside an upper-case keyword does `n` differ from `N`.
            let is_upper = text[at..].starts_with("OFF");
            prefix = Some(if is_upper { text[..at].into() } else { text[..at].to_uppercase() });
            text = &text[at + 3..];
        }
        for word in text.split_whitespace() {
            if word == "BINARY" {
                let problem = "binary OFF is not read: save it as ASCII OFF or as PLY";
                return Err(Error::Unsupported(problem.into()));
            }
            numbers.push(word.parse::<usize>().map_err(|_| {
                let found = quoted(word);
                input.error_on_line(format!("expected `OFF` and the counts, but found {found}"))
            })?);
        }
    }
    if has_dimension(&prefix) && numbers.remove(0) != 3 {
        return Err(Error::Unsupported("its vertices do not have three dimensions".into()));
    }
    if numbers.len() > 3 {
        return Err(
            input.error_on_line("expected three counts, and the vertices on lines of their own")
        );
    }
    let prefix = prefix.unwrap_or_default();
    let (has_normals, is_homogeneous) = (prefix.contains('N'), prefix.contains('4'));
    Ok(Body {
        vertices: numbers[0],
        faces: numbers[1],
        has_normals,
        is_homogeneous,
        has_short_face: false.into(),
    })
}

impl LineFormat for Body {
    #[inline]
    fn parse(&self, line: &[u8], record: usize, parts: &mut Parts) -> Result<(), String> {
        let mut fields = Fields::new(line);
        if record < self.vertices {
            let mut point = fields.point()?;
            if self.is_homogeneous {
                let weight = fields.number()?;
                point = point.map(|coordinate| coordinate / weight);
            }
            parts.points.double.push(point);
            if self.has_normals && self.faces == 0 {
                parts.normals.push(fields.point()?.map(|component| component as f32));
            }
            Ok(())
        } else if record < self.vertices + self.faces {
            let corners = fields.whole_number()?;
            parts.push_polygon((0..corners).map(|_| {
                if fields.is_finished() {
                    self.has_short_face.store(true, Ordering::Relaxed);
                }
                fields.whole_number()
            }))
        } else {
            Err("there is more data than the header counts".into())
        }
    }
}
