//! Points as a table of text: XYZ, PTS, CSV and ASC.

mod cells;
mod columns;
mod header;
mod layout;
mod line;
mod unnamed;

use std::sync::atomic::{AtomicUsize, Ordering};

use shapevote_geometry::Shape;

use self::cells::{cells, is_comment, names_summary};
pub use self::columns::Columns;
use self::layout::{COMMENT_OR_ROW, Layout};
use crate::Error;
use crate::error::quoted;
use crate::input::{HEAD, Input};
use crate::lines::{self, LineFormat};
use crate::parts::Parts;

struct Body {
    layout: Layout,
    /// The sum of the count lines: a PTS file has one before each scan.
    counted: AtomicUsize,
}

/// Whether the columns of the coordinates can be told from the start of a file.
pub(crate) fn has_layout(head: &[u8], columns: Option<&Columns>) -> bool {
    Layout::infer(head, columns).is_ok()
}

/// Whether the start of a file has a header that names x, y and z.
pub(crate) fn names_points(head: &[u8]) -> bool {
    Layout::infer(head, None).is_ok_and(|layout| layout.has_names)
}

pub(crate) fn read(input: &mut Input, columns: Option<&Columns>) -> Result<Shape, Error> {
    let remaining = input.remaining();
    let mut head = input.peek(HEAD)?;
    if head.len() < remaining {
        head = &head[..memchr::memrchr2(b'\n', b'\r', head).unwrap_or(head.len())];
    }
    let layout = Layout::infer(head, columns)?;
    for _ in 0..layout.lines_before {
        input.header_line()?;
    }
    let body = Body { counted: layout.count.unwrap_or(0).into(), layout };
    let (mut parts, _) = lines::parse(input, &body)?;
    let (counted, held) = (body.counted.into_inner(), parts.points.len());
    if body.layout.count.is_some() && counted != held {
        let problem = format!("its count line says {counted} points, but it holds {held}");
        return Err(if held < counted {
            Error::Truncated(problem)
        } else {
            Error::Malformed(problem)
        });
    }
    if !body.layout.has_names {
        parts.drop_doubtful_normals();
    }
    parts.into_shape()
}

impl LineFormat for Body {
    /// A tab there ends an empty cell.
    const IGNORES_INDENT: bool = false;

    #[inline]
    fn is_comment(&self, line: &[u8]) -> bool {
        is_comment(line) && !self.layout.may_be_row(line)
    }

    #[inline]
    fn parse(&self, line: &[u8], _: usize, parts: &mut Parts) -> Result<(), String> {
        let layout = &self.layout;
        if is_comment(line) {
            return Err(COMMENT_OR_ROW.into());
        }
        let (mut wanted, mut width, mut filled) = ([[].as_slice(); 6], 0, 0);
        for cell in cells(line, layout.delimiter) {
            if let Some(&Some(slot)) = layout.slots.get(width) {
                wanted[slot] = cell;
            } else if names_summary(cell) {
                return Err(format!("{} is a summary, not a point: delete it", quoted(line)));
            }
            width += 1;
            filled = if cell.is_empty() { filled } else { width };
        }
        if filled == 0 {
            return Ok(());
        }
        if let Some(count) = layout.count.filter(|_| filled == 1).and_then(|_| layout::count(line))
        {
            self.counted.fetch_add(count, Ordering::Relaxed);
            return Ok(());
        }
        let expected = layout.slots.len();
        if filled > expected || width < layout.least_width {
            return Err(format!("expected {expected} columns, but {} has {filled}", quoted(line)));
        }
        let number = |cell: &[u8]| {
            layout.decimal_mark.number(cell).ok_or_else(|| match cell {
                [] => format!("a coordinate is missing in {}", quoted(line)),
                _ => format!("{} is no plain number like the others", quoted(cell)),
            })
        };
        parts.points.double.push(match wanted[..3] {
            // This is how data frames write a point that is NaN.
            [[], [], []] => [f64::NAN; 3],
            _ => [number(wanted[0])?, number(wanted[1])?, number(wanted[2])?],
        });
        if layout.has_normals {
            let component =
                |slot: usize| layout.decimal_mark.number(wanted[slot]).unwrap_or(f64::NAN);
            parts.normals.push([3, 4, 5].map(|slot| component(slot) as f32));
        }
        Ok(())
    }
}
