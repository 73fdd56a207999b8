//! Finds the coordinates among columns that have no known names, if they are plain to see.

use super::cells::{BLANKS, any_number, cells};
use super::header::Header;
use super::line::Line;
use crate::Error;
use crate::error::quoted;

const NAME_THE_COLUMNS: &str =
    "name the columns of x, y and z, as in `--columns 2,3,4`, or add a header line that does";

/// Fewer rows of whole numbers, and fewer of decimals, may rise by chance.
const LEAST_RISING: [usize; 2] = [3, 8];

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
    // Under a count, seven columns are those of PTS: x, y, z, intensity and a colour.
    let may_have_label = leading > 3 && !(count.is_some() && leading == 7);
    match numeric[..] {
        [x, y, z] if z == x + 2 => Ok(vec![x, y, z]),
        _ if leading < 3 => {
            Err(first.error(format!("{text} does not start with three numbers: {NAME_THE_COLUMNS}")))
        }
        _ if may_have_label && first_may_be_label(rows, delimiter, indices) => Err(first.error(format!(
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

/// Whether the first of four or more numbers is unlike a coordinate: it rises from row to row, or
/// is written as a whole number where the next three are not.
fn first_may_be_label(rows: &[Line], delimiter: u8, indices: usize) -> bool {
    let rows: Vec<Vec<_>> =
        rows.iter().map(|row| cells(row.text, delimiter).skip(indices).take(6).collect()).collect();
    let numbers = rows.iter().map(|row| row.iter().copied().map_while(any_number).collect());
    let table: Vec<Vec<f64>> = numbers.filter(|row: &Vec<f64>| row.len() >= 4).collect();
    let has_normal = |row: &Vec<f64>| {
        row.len() == 6 && (row[3..].iter().map(|it| it * it).sum::<f64>() - 1.0).abs() < 0.01
    };
    if table.iter().all(has_normal) {
        return false;
    }
    let are_whole = table.iter().all(|row| row[0].fract() == 0.0);
    let rises = table.len() >= LEAST_RISING[usize::from(!are_whole)]
        && table.windows(2).all(|pair| pair[0][0] < pair[1][0]);
    let is_digits = |cell: &[u8]| cell.iter().all(u8::is_ascii_digit);
    let are_digits = rows.iter().all(|row| row.first().copied().is_some_and(is_digits));
    rises || are_digits && table.iter().any(|row| row[1..4].iter().any(|it| it.fract() != 0.0))
}
