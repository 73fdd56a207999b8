//! Works out from a table's first lines how to read all of it.

use super::cells::{BLANKS, DecimalMark, any_number, cells, may_be_grouped};
use super::columns::{Choice, Columns};
use super::header::{Header, numbering};
use super::line::{Line, lines};
use super::unnamed;
use crate::Error;
use crate::error::quoted;

/// A header is looked for this far down.
const MOST_TITLE_LINES: usize = 20;

pub(super) const COMMENT_OR_ROW: &str =
    "this may be a comment or a point: put a blank after its `#`, or quotes around its first cell";

pub(super) struct Layout {
    /// Titles, comments, the header and the count.
    pub(super) lines_before: usize,
    pub(super) count: Option<usize>,
    pub(super) delimiter: u8,
    pub(super) decimal_mark: DecimalMark,
    /// For each column, which of x, y, z, nx, ny and nz it is.
    pub(super) slots: Vec<Option<usize>>,
    /// A row with fewer cells has lost one.
    pub(super) least_width: usize,
    pub(super) has_names: bool,
    pub(super) has_normals: bool,
}

/// The number of a line that holds one whole number and nothing else.
pub(super) fn count(line: &[u8]) -> Option<usize> {
    let text = str::from_utf8(line).ok()?.trim_matches([' ', '\t', ',', ';', '|', '"']);
    text.parse::<u32>().ok().map(|count| count as usize)
}

impl Layout {
    /// `head` holds whole lines from the start of the file.
    pub(super) fn infer(head: &[u8], columns: Option<&Columns>) -> Result<Self, Error> {
        let (lines, choice) = (lines(head), columns.map(|columns| &columns.0));
        let names = if let Some(Choice::Names(names)) = choice { Some(&names[..]) } else { None };
        // A title may hold three numbers, such as a date, so a header near the top counts for more.
        let is_header =
            |line: &Line| !line.is_comment() && Header::naming_points(line, names).is_some();
        let top = lines.iter().take(MOST_TITLE_LINES).position(is_header);
        let top = top.filter(|&at| lines[..at].iter().all(|it| it.is_title() || !it.is_row()));
        let Some(start) = (top.unwrap_or(0)..lines.len()).find(|&at| lines[at].is_row()) else {
            check_titles(&lines[top.unwrap_or(0)..], None)?;
            return Err(Error::NoGeometry("no line has three numbers for x, y and z".into()));
        };
        let rows: Vec<_> = lines[start..].iter().copied().filter(Line::is_row).collect();
        let indices = numbering(&rows).filter(|_| top.is_none());
        let (before, rows) = (&lines[..start], &rows[usize::from(indices.is_some())..]);
        let first = &rows[0];
        check_titles(&before[top.unwrap_or(0)..], Some(first))?;
        let above = before.iter().rfind(|line| count(line.text).is_none());
        let count = before.iter().find_map(|line| count(line.text));
        let named = before.iter().rev().find_map(|line| {
            let (header, columns) = Header::naming_points(line, names)?;
            let fits = !line.is_comment() || header.width() == first.cells(first.delimiter()).len();
            fits.then_some((line, header, columns))
        });
        let mut layout = match (choice, named) {
            (Some(Choice::Places(places)), _) => Self::from_places(places, first, above)?,
            (_, Some((line, header, columns))) if header.repeats(&columns, names) => {
                let problem =
                    "it names x, y or z twice: give their numbers, as in `--columns 2,3,4`";
                return Err(line.error(problem));
            }
            (_, Some((line, header, columns))) if header.mixes_units(&columns) => {
                return Err(line.error("x, y and z are in different units: convert them to one"));
            }
            (_, Some((_, header, columns))) => {
                let splits_rows = first.numbers(header.delimiter) >= 3;
                let delimiter = if splits_rows { header.delimiter } else { first.delimiter() };
                Self::named(delimiter, header.width(), &columns)
            }
            (Some(Choice::Names(names)), None) => {
                let names = quoted(names.join(","));
                return Err(above.unwrap_or(first).error(format!("no header names {names}")));
            }
            (None, None) => {
                let columns = unnamed::columns(rows, above, indices.unwrap_or(0), count)?;
                Self::new(first.delimiter(), first.cells(first.delimiter()).len(), &columns)
            }
        };
        layout.decimal_mark = layout.decimal_mark(rows)?;
        if let Some(line) =
            before.iter().find(|line| layout.may_be_row(line.text.trim_ascii_start()))
        {
            return Err(line.error(COMMENT_OR_ROW));
        }
        // Lines between pandas' header and the first sound row are points too, or errors.
        let lines_before = lines[start].number - usize::from(indices.is_none());
        Ok(Self { lines_before, count, ..layout })
    }

    /// `columns` are those of x, y and z, and perhaps of a normal; all are below `width`.
    fn new(delimiter: u8, width: usize, columns: &[usize]) -> Self {
        let mut slots = vec![None; width];
        for (slot, &column) in columns.iter().enumerate() {
            slots[column] = Some(slot);
        }
        Self {
            lines_before: 0,
            count: None,
            delimiter,
            decimal_mark: DecimalMark::Point,
            slots,
            least_width: width,
            has_names: false,
            has_normals: columns.len() == 6,
        }
    }

    fn named(delimiter: u8, width: usize, columns: &[usize]) -> Self {
        // Where empty cells can be told, a row may leave them off after its coordinates.
        let last = columns[..3].iter().max().filter(|_| delimiter != BLANKS);
        let least_width = last.map_or(width, |last| last + 1);
        Self { has_names: true, least_width, ..Self::new(delimiter, width, columns) }
    }

    fn from_places(places: &[usize], first: &Line, above: Option<&Line>) -> Result<Self, Error> {
        // Under a header with as many tabs, an empty cell is a column and no padding.
        let tabs = |line: &Line| cells(line.text, b'\t').count();
        let is_tabbed = tabs(first) >= 3 && above.map(tabs) == Some(tabs(first));
        let delimiter = if is_tabbed { b'\t' } else { first.delimiter() };
        let width = cells(first.text, delimiter).count();
        if let Some(place) = places.iter().find(|&&place| place >= width) {
            let text = quoted(first.text);
            return Err(first.error(format!("{text} has no column {}", place + 1)));
        }
        let headings = above.filter(|_| delimiter != BLANKS).map(|it| it.cells(delimiter).len());
        Ok(Self::named(delimiter, width.max(headings.unwrap_or(0)), places))
    }

    /// Whether a comment is as well a row whose first cell is a name, such as `#7` or `#ff0000`.
    pub(super) fn may_be_row(&self, line: &[u8]) -> bool {
        let [b'#', first, ..] = line else { return false };
        let row = || cells(&line[1..], self.delimiter);
        let is_sound = |(cell, slot): (_, &Option<_>)| slot.is_none() || any_number(cell).is_some();
        self.slots[0].is_none()
            && !first.is_ascii_whitespace()
            && row().count() == self.slots.len()
            && row().zip(&self.slots).all(is_sound)
    }

    fn decimal_mark(&self, rows: &[Line]) -> Result<DecimalMark, Error> {
        let coordinates = rows.iter().flat_map(|row| {
            let cells = cells(row.text, self.delimiter).zip(&self.slots);
            cells.filter(|(_, slot)| matches!(slot, Some(0..3))).map(move |(cell, _)| (row, cell))
        });
        let commas: Vec<_> = coordinates
            .filter(|(_, cell)| cell.contains(&b',') && any_number(cell).is_some())
            .collect();
        match commas.first() {
            None => Ok(DecimalMark::Point),
            // Semicolons are what spreadsheets take where the comma is the decimal mark.
            Some((row, cell))
                if self.delimiter != b';' && commas.iter().all(|it| may_be_grouped(it.1)) =>
            {
                Err(row.error(format!(
                    "the comma in {} may mark decimals or thousands: write decimal points, and no \
                     separator of thousands",
                    quoted(cell)
                )))
            }
            Some(_) => Ok(DecimalMark::Comma),
        }
    }
}

/// Makes sure that no damaged point, before the `first` sound one, is taken for a title.
fn check_titles(lines: &[Line], first: Option<&Line>) -> Result<(), Error> {
    let layout = first.map(|row| (row.delimiter(), row));
    let is_like_first = |line: &Line| {
        layout.is_some_and(|(it, row)| {
            line.numbers(it) >= 2 && line.cells(it).len() == row.cells(it).len()
        })
    };
    let mut has_count = false;
    for line in lines.iter().filter(|line| !line.is_comment()) {
        if line.text.get(..5).is_some_and(|start| start.eq_ignore_ascii_case(b"ncols")) {
            let problem = "this is an Esri grid, not a list of points: convert it to XYZ";
            return Err(Error::Unsupported(problem.into()));
        }
        if count(line.text).is_some() && !has_count {
            has_count = true;
        } else if is_like_first(line) || !line.is_title() && line.most_numbers() > 0 {
            let found = quoted(line.text);
            return Err(
                line.error(format!("expected x, y and z as plain numbers, but found {found}"))
            );
        }
    }
    Ok(())
}
