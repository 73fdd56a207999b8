//! Finds the coordinates among columns that have no known names, if they are plain to see.

use super::cells::{BLANKS, any_number, cells};
use super::header::Header;
use super::line::Line;
use crate::Error;
use crate::error::quoted;

const NAME_THE_COLUMNS: &str =
    "name the columns of x, y and z, as in `--columns 2,3,4`, or add a header line that does";

/// Fewer rows of whole numbers, and fewer of decimals, may rise by chance.
const LEAST_ROWS: [usize; 2] = [3, 8];

/// The columns of x, y and z, followed by three that may be a normal's.
///
/// `above` is the line before the rows, the first `indices` columns number them, and `count` is
/// what a line before them says that they are.
pub(super) fn columns(
    rows: &[Line],
    above: Option<&Line>,
    indices: usize,
    count: Option<usize>,
) -> Result<Vec<usize>, Error> {
    let (first, delimiter) = (&rows[0], rows[0].delimiter());
    let cells = first.cells(delimiter);
    let numeric: Vec<_> =
        (indices..cells.len()).filter(|&at| any_number(cells[at]).is_some()).collect();
    if let Some(line) = above.filter(|line| is_header(line, delimiter, cells.len(), numeric.len()))
    {
        let text = quoted(line.text);
        return Err(line.error(format!("{text} does not name x, y and z: {NAME_THE_COLUMNS}")));
    }
    let leading = numeric.iter().zip(indices..).take_while(|&(&at, next)| at == next).count();
    let text = quoted(first.text);
    // Under a count, seven columns are those of PTS, whose x may be in order.
    let is_pts = count.is_some() && leading == 7;
    if delimiter == b',' && has_two_kinds_of_comma(first.text) {
        return Err(first.error(format!("some commas of {text} may mark decimals: write points")));
    }
    match numeric[..] {
        [x, y, z] if z == x + 2 => Ok(vec![x, y, z]),
        _ if leading < 3 => {
            Err(first.error(format!("{text} does not start with three numbers: {NAME_THE_COLUMNS}")))
        }
        _ if leading > 3 && FirstColumn::of(rows, delimiter, indices).may_be_label(is_pts) => Err(first.error(format!(
            "the first column of {text} may be x, or a point's number or time: {NAME_THE_COLUMNS}"
        ))),
        _ => Ok(numeric[..if leading >= 6 { 6 } else { 3 }].to_vec()),
    }
}

/// Whether a line has a name for each of `width` columns, and is unlikely to be a title.
fn is_header(line: &Line, delimiter: u8, width: usize, numeric: usize) -> bool {
    let header = Header::new(line, delimiter);
    let signs = [!line.is_comment(), delimiter != BLANKS, numeric > 3];
    header.width() == width
        && (header.has_telling_name() || signs.into_iter().filter(|&it| it).count() >= 2)
}

/// As in `1,5, 2,25`.
fn has_two_kinds_of_comma(text: &[u8]) -> bool {
    let after = || text.windows(2).filter(|pair| pair[0] == b',').map(|pair| pair[1]);
    after().any(|byte| byte == b' ') && after().any(|byte| byte.is_ascii_digit())
}

/// The signs that the first of four or more numbers is no coordinate.
#[derive(Default)]
struct FirstColumn {
    /// It has whole numbers where the next has decimals.
    is_coarser: bool,
    /// It never falls, never repeats a whole number, or has only digits where z has decimals.
    counts: bool,
}

impl FirstColumn {
    fn of(rows: &[Line], delimiter: u8, indices: usize) -> Self {
        let rows: Vec<Vec<_>> = rows
            .iter()
            .map(|row| cells(row.text, delimiter).skip(indices).take(7).collect())
            .collect();
        let numbers = rows.iter().map(|row| row.iter().copied().map_while(any_number).collect());
        let table: Vec<Vec<f64>> = numbers.filter(|row: &Vec<f64>| row.len() >= 4).collect();
        let has_normal = |row: &Vec<f64>| {
            row.get(3..6)
                .is_some_and(|it| (it.iter().map(|x| x * x).sum::<f64>() - 1.0).abs() < 0.01)
        };
        if table.iter().all(has_normal) {
            return Self::default();
        }
        let is_whole = |column: usize| table.iter().all(|row| row[column].fract() == 0.0);
        let is_digits = |cell: &[u8]| cell.iter().all(u8::is_ascii_digit);
        let are_digits = rows.iter().all(|row| row.first().copied().is_some_and(is_digits));
        // A grid has whole numbers for x and y, but writes them as it does z.
        let is_numbered = are_digits && !(2..4).all(is_whole);
        let mut first: Vec<_> = table.iter().map(|row| row[0]).collect();
        let (is_long, has_colours) = (first.len() >= LEAST_ROWS[1], table[0].len() == 6);
        let rises = match is_long {
            true => first.is_sorted() && first.first() < first.last(),
            false => {
                is_whole(0) && first.len() >= LEAST_ROWS[0] && first.is_sorted_by(|a, b| a < b)
            }
        };
        first.sort_by(f64::total_cmp);
        let is_unique = is_long && is_whole(0) && first.is_sorted_by(|a, b| a < b);
        Self {
            is_coarser: is_whole(0) && !is_whole(1),
            counts: rises || is_numbered || is_unique && !has_colours,
        }
    }

    fn may_be_label(&self, is_pts: bool) -> bool {
        self.is_coarser || self.counts && !is_pts
    }
}
