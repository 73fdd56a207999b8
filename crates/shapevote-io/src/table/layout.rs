//! Works out from a table's first lines how to read all of it.

use super::cells::{BLANKS, DecimalMark, any_number, cells, is_comment, may_be_grouped};
use crate::Error;
use crate::binary::{NORMAL_NAMES, find_triple};
use crate::error::quoted;

/// Where several split a line equally well, the first wins.
const DELIMITERS: [u8; 5] = [b';', b'|', b',', b'\t', BLANKS];

/// As [`plain_name`] leaves them. `Points:0` is ParaView's.
const POINT_NAMES: &[[&str; 3]] = &[
    ["x", "y", "z"],
    ["0", "1", "2"],
    ["posx", "posy", "posz"],
    ["x", "y", "elevation"],
    ["x", "y", "height"],
    ["easting", "northing", "elevation"],
    ["easting", "northing", "height"],
    ["easting", "northing", "altitude"],
    ["easting", "northing", "z"],
];

/// Words beside an axis in a column's name that do not change its meaning.
const FILLERS: &[&str] =
    &["pos", "position", "point", "points", "coord", "coordinate", "m", "cm", "mm"];

/// A header is looked for this far down.
const MOST_TITLE_LINES: usize = 20;

const NAME_THE_COLUMNS: &str = "add a header line that names the columns x, y and z";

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

#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    text: &'a [u8],
}

impl<'a> Line<'a> {
    fn is_comment(&self) -> bool {
        is_comment(self.text)
    }

    /// Without the empty ones at the end.
    fn cells(&self, delimiter: u8) -> Vec<&'a [u8]> {
        let mut cells: Vec<_> = cells(self.text, delimiter).collect();
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        cells
    }

    fn numbers(&self, delimiter: u8) -> usize {
        cells(self.text, delimiter).filter_map(any_number).count()
    }

    fn most_numbers(&self) -> usize {
        DELIMITERS.iter().map(|&delimiter| self.numbers(delimiter)).max().unwrap_or(0)
    }

    fn is_row(&self) -> bool {
        !self.is_comment() && DELIMITERS.iter().any(|&delimiter| self.numbers(delimiter) >= 3)
    }

    fn is_title(&self) -> bool {
        !matches!(self.text.trim_ascii_start(), [b'0'..=b'9' | b'-' | b'+' | b'.', ..])
    }

    fn error(&self, problem: impl Into<String>) -> Error {
        Error::Line { line: self.number, problem: problem.into() }
    }
}

/// A line that names the columns.
struct Header {
    delimiter: u8,
    names: Vec<String>,
}

impl Header {
    fn new(line: &Line, delimiter: u8) -> Self {
        let mut depth = 0;
        let outside_brackets = |&byte: &u8| {
            depth += i32::from(b"([".contains(&byte));
            let is_outside = depth <= 0;
            depth -= i32::from(b")]".contains(&byte));
            is_outside
        };
        let text = line.text.iter().copied().skip_while(|byte| b"#/%".contains(byte));
        let text: Vec<_> = text.filter(outside_brackets).collect();
        let cells = Line { text: &text, ..*line }.cells(delimiter);
        Self { delimiter, names: cells.into_iter().map(plain_name).collect() }
    }

    fn find(&self, spellings: &[[&str; 3]]) -> Option<[usize; 3]> {
        find_triple(spellings, self.names.iter().map(String::as_str).zip(0..))
    }

    /// The header that `line` is, if it names x, y and z.
    fn naming_points(line: &Line) -> Option<Self> {
        let mut headers = DELIMITERS.iter().map(|&delimiter| Self::new(line, delimiter));
        headers
            .find(|header| header.find(POINT_NAMES).is_some() && line.numbers(header.delimiter) < 3)
    }
}

fn plain_name(cell: &[u8]) -> String {
    let name = String::from_utf8_lossy(cell).to_lowercase();
    let words = name.split(|letter: char| !letter.is_alphanumeric());
    let plain: String = words.filter(|word| !FILLERS.contains(word)).collect();
    if plain.is_empty() { name } else { plain }
}

/// The number of a line that holds one whole number and nothing else.
pub(super) fn count(line: &[u8]) -> Option<usize> {
    let text = str::from_utf8(line).ok()?.trim_matches([' ', '\t', ',', ';', '|', '"']);
    text.parse::<u32>().ok().map(|count| count as usize)
}

fn lines(head: &[u8]) -> Vec<Line<'_>> {
    let lines = head.split(|&byte| byte == b'\n');
    let lines =
        lines.flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|&it| it == b'\r'));
    let lines = (1..).zip(lines).map(|(number, text)| Line { number, text });
    lines.filter(|line| line.text.iter().any(|byte| !b" \t,;|\"".contains(byte))).collect()
}

impl Layout {
    /// `head` holds whole lines from the start of the file.
    pub(super) fn infer(head: &[u8]) -> Result<Self, Error> {
        let lines = lines(head);
        // A title may hold three numbers, such as a date, so a header near the top counts for more.
        let is_header = |line: &Line| !line.is_comment() && Header::naming_points(line).is_some();
        let top = lines.iter().take(MOST_TITLE_LINES).position(is_header);
        let top = top.filter(|&at| lines[..at].iter().all(|it| it.is_title() || !it.is_row()));
        let top = top.unwrap_or(0);
        let Some(start) = (top..lines.len()).find(|&at| lines[at].is_row()) else {
            check_titles(&lines[top..], None)?;
            return Err(Error::NoGeometry("no line has three numbers for x, y and z".into()));
        };
        let (before, first) = (&lines[..start], lines[start]);
        check_titles(&before[top..], Some(&first))?;
        let count = before.iter().find_map(|line| count(line.text));
        let rows: Vec<_> = lines[start..].iter().copied().filter(Line::is_row).collect();
        let fits = |line: &Line, header: &Header| {
            !line.is_comment() || header.names.len() == first.cells(delimiter_of(&first)).len()
        };
        let named = before
            .iter()
            .rev()
            .find_map(|line| Header::naming_points(line).filter(|it| fits(line, it)));
        let mut layout = match named {
            Some(header) => Self::from_header(&header, &first),
            None => Self::from_rows(&rows, before.iter().rfind(|it| !it.is_comment()))?,
        };
        layout.decimal_mark = layout.decimal_mark(&rows)?;
        Ok(Self { lines_before: first.number - 1, count, ..layout })
    }

    fn new(delimiter: u8, width: usize, points: [usize; 3], normals: Option<[usize; 3]>) -> Self {
        let mut slots = vec![None; width];
        for (slot, column) in points.into_iter().chain(normals.into_iter().flatten()).enumerate() {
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
            has_normals: normals.is_some(),
        }
    }

    fn from_header(header: &Header, first: &Line) -> Self {
        let points = header.find(POINT_NAMES).unwrap_or([0, 1, 2]);
        let splits_rows = first.numbers(header.delimiter) >= 3;
        let delimiter = if splits_rows { header.delimiter } else { delimiter_of(first) };
        let layout = Self::new(delimiter, header.names.len(), points, header.find(NORMAL_NAMES));
        // Where empty cells can be told, a row may leave them off after its coordinates.
        let least_width = match delimiter {
            BLANKS => layout.least_width,
            _ => points.into_iter().max().unwrap_or(0) + 1,
        };
        Self { has_names: true, least_width, ..layout }
    }

    /// `above` is the line before the rows, which may be a header with names that are not known.
    fn from_rows(rows: &[Line], above: Option<&Line>) -> Result<Self, Error> {
        let delimiter = delimiter_of(&rows[0]);
        let cells = rows[0].cells(delimiter);
        let numeric: Vec<_> =
            (0..cells.len()).filter(|&at| any_number(cells[at]).is_some()).collect();
        if let Some(line) = above
            && let header = Header::new(line, delimiter)
            && header.names.len() == cells.len()
            && (numeric.len() > 3 && delimiter != BLANKS
                || header.names.iter().any(|name| ["x", "y", "z", "id"].contains(&name.as_str())))
        {
            return Err(
                line.error(format!("{} does not name the columns x, y and z", quoted(line.text)))
            );
        }
        let text = quoted(rows[0].text);
        let points = match numeric[..] {
            [0, 1, 2, _, ..] if counts_rows(rows, delimiter) => {
                return Err(rows[0].error(format!(
                    "the first column of {text} may be x or the point's number: {NAME_THE_COLUMNS}"
                )));
            }
            [0, 1, 2, ..] => [0, 1, 2],
            [x, y, z] if z == x + 2 => [x, y, z],
            _ => {
                return Err(rows[0].error(format!(
                    "{text} does not start with three numbers: {NAME_THE_COLUMNS}"
                )));
            }
        };
        let normals = numeric.starts_with(&[0, 1, 2, 3, 4, 5]).then_some([3, 4, 5]);
        Ok(Self::new(delimiter, cells.len(), points, normals))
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

/// The delimiter that finds the most numbers in a row.
fn delimiter_of(row: &Line) -> u8 {
    // With no header, several tabs in a row line the columns up.
    let is_padding =
        |delimiter| delimiter == b'\t' && row.cells(b'\t').iter().any(|it| it.is_empty());
    let candidates = DELIMITERS.into_iter().rev().filter(|&delimiter| !is_padding(delimiter));
    candidates.max_by_key(|&delimiter| row.numbers(delimiter)).unwrap_or(BLANKS)
}

/// Makes sure that no damaged point, before the `first` sound one, is taken for a title.
fn check_titles(lines: &[Line], first: Option<&Line>) -> Result<(), Error> {
    let layout = first.map(|row| (delimiter_of(row), row));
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

/// Whether the first column goes up by one from row to row.
fn counts_rows(rows: &[Line], delimiter: u8) -> bool {
    let firsts: Vec<_> =
        rows.iter().map(|row| cells(row.text, delimiter).next().and_then(count)).collect();
    firsts.len() >= 3
        && firsts.windows(2).all(|pair| matches!(pair, [Some(a), Some(b)] if a + 1 == *b))
}
