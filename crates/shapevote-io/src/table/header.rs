//! The line that names a table's columns.

use super::cells::any_number;
use super::columns::has_repeats;
use super::line::{DELIMITERS, Line};
use crate::binary::{NORMAL_NAMES, find_triple};

/// As [`plain_name`] leaves them. `Points:0` is ParaView's, and `X1` the first return of an Ouster.
const POINT_NAMES: &[[&str; 3]] = &[
    ["x", "y", "z"],
    ["0", "1", "2"],
    ["posx", "posy", "posz"],
    ["x1", "y1", "z1"],
    ["x", "y", "elevation"],
    ["x", "y", "height"],
    ["easting", "northing", "elevation"],
    ["easting", "northing", "height"],
    ["easting", "northing", "altitude"],
    ["easting", "northing", "z"],
];

/// Words beside an axis in a column's name that do not change its meaning.
const FILLERS: &str = "pos position loc location point points coord coordinate coordinates m cm mm";

/// Names that mark a line of words as a header rather than a title.
const TELLING_NAMES: &str = "x y z id index node frame time timestamp lat lon latitude longitude \
    north east northing easting range azimuth theta";

const UNITS: [&str; 5] = ["m", "cm", "mm", "in", "ft"];

pub(super) struct Header {
    pub(super) delimiter: u8,
    names: Vec<String>,
    /// Each name as it is written, in lower case; none if its brackets hold the delimiter.
    written: Vec<String>,
}

impl Header {
    pub(super) fn new(line: &Line, delimiter: u8) -> Self {
        let start = line.text.iter().take_while(|byte| b"#/%".contains(byte)).count();
        let text = without_brackets(&line.text[start..]);
        let cells = Line { text: &text, ..*line }.cells(delimiter);
        let names: Vec<_> = cells.into_iter().map(plain_name).collect();
        let cells = Line { text: &line.text[start..], ..*line }.cells(delimiter);
        let cells = cells.iter().filter(|_| cells.len() == names.len());
        let written = cells.map(|cell| String::from_utf8_lossy(cell).to_lowercase()).collect();
        Self { delimiter, names, written }
    }

    /// The header that `line` is, if it has the `wanted` names or else the usual ones, and the
    /// columns of x, y and z, followed by the normal's if there is one.
    pub(super) fn naming_points(
        line: &Line,
        wanted: Option<&[String]>,
    ) -> Option<(Self, Vec<usize>)> {
        let delimiters = DELIMITERS.into_iter().filter(|&delimiter| line.numbers(delimiter) < 3);
        delimiters.map(|delimiter| Self::new(line, delimiter)).find_map(|header| {
            let columns = wanted.map_or_else(|| header.usual(), |wanted| header.named(wanted))?;
            Some((header, columns))
        })
    }

    pub(super) fn width(&self) -> usize {
        self.names.len()
    }

    pub(super) fn has_telling_name(&self) -> bool {
        TELLING_NAMES.split(' ').any(|telling| self.names.iter().any(|name| name == telling))
    }

    /// Whether another column could be meant by the name of one of x, y and z.
    pub(super) fn repeats(&self, columns: &[usize], wanted: Option<&[String]>) -> bool {
        columns[..3].iter().enumerate().any(|(axis, &column)| {
            // Beside CloudCompare's `Coord. Z`, the bare `Z` is meant.
            let name = wanted.map_or(&self.names[column], |wanted| &wanted[axis]);
            let is_exact = self.exactly(name) == Some(column);
            !is_exact && self.names.iter().filter(|&it| *it == self.names[column]).count() > 1
        })
    }

    /// Whether x, y and z state different units.
    pub(super) fn mixes_units(&self, columns: &[usize]) -> bool {
        let unit = |&column: &usize| {
            let mut words = self.written.get(column)?.split(|it: char| !it.is_alphanumeric());
            words.rfind(|word| UNITS.contains(word))
        };
        let units: Vec<_> = columns[..3].iter().filter_map(unit).collect();
        units.iter().any(|unit| *unit != units[0])
    }

    /// The one column that is written so, in any case.
    fn exactly(&self, name: &str) -> Option<usize> {
        let name = name.to_lowercase();
        let first = self.written.iter().position(|it| *it == name);
        first.filter(|_| first == self.written.iter().rposition(|it| *it == name))
    }

    fn usual(&self) -> Option<Vec<usize>> {
        let find =
            |spellings| find_triple(spellings, self.names.iter().map(String::as_str).zip(0..));
        Some(
            find(POINT_NAMES)?
                .into_iter()
                .chain(find(NORMAL_NAMES).into_iter().flatten())
                .collect(),
        )
    }

    fn named(&self, wanted: &[String]) -> Option<Vec<usize>> {
        let column = |name: &String| {
            let plain = plain_name(without_brackets(name.as_bytes()).trim_ascii());
            self.exactly(name).or_else(|| self.names.iter().position(|it| *it == plain))
        };
        wanted.iter().map(column).collect::<Option<Vec<_>>>().filter(|it| !has_repeats(it))
    }
}

/// Brackets hold units, and may hold the delimiter.
fn without_brackets(text: &[u8]) -> Vec<u8> {
    let mut depth = 0;
    let is_outside = |&byte: &u8| {
        depth += i32::from(b"([".contains(&byte));
        let is_outside = depth <= 0;
        depth -= i32::from(b")]".contains(&byte));
        is_outside
    };
    text.iter().copied().filter(is_outside).collect()
}

fn plain_name(cell: &[u8]) -> String {
    let name = String::from_utf8_lossy(cell).to_lowercase();
    let words = name.split(|letter: char| !letter.is_alphanumeric());
    let plain: String = words.filter(|&word| !FILLERS.split(' ').any(|it| it == word)).collect();
    if plain.is_empty() { name } else { plain }
}

/// If the first of `rows` is pandas' default header, such as `,0,1,2`, its number of index columns.
pub(super) fn numbering(rows: &[Line]) -> Option<usize> {
    let [first, second, ..] = rows else { return None };
    let delimiter = second.delimiter();
    let cells = first.cells(delimiter);
    let indices = cells.iter().take_while(|cell| cell.is_empty()).count();
    let counts_up =
        cells[indices..].iter().zip(0..).all(|(cell, at)| any_number(cell) == Some(at.into()));
    // With no index, only the decimal marks of all other rows tell it from the point (0, 1, 2).
    let has_decimals = |row: &Line| {
        row.cells(delimiter).iter().take(3).all(|cell| cell.iter().any(|it| b".,e".contains(it)))
    };
    let is_header = match indices {
        0 => !has_decimals(first) && rows[1..].iter().all(has_decimals),
        _ => second.cells(delimiter).first().is_some_and(|cell| !cell.is_empty()),
    };
    (cells.len() >= indices + 3 && counts_up && is_header).then_some(indices)
}
