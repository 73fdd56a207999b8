use std::path::Path;

use super::ExampleFile;
use crate::error::quoted;
use crate::format::{decode_text, foreign_advice};
use crate::{Error, Format};

const PATH_NAMES: &[&str] = &["path", "file", "filename", "filepath"];
const LABEL_NAMES: &[&str] = &["label", "class", "category"];

/// A row that is not empty, and the line that it starts on.
struct Row {
    line: usize,
    cells: Vec<String>,
}

impl Row {
    fn column(&self, names: &[&str]) -> Option<usize> {
        let plain = |cell: &str| cell.to_lowercase().replace(['#', ' ', '_', '-'], "");
        names.iter().find_map(|name| self.cells.iter().position(|cell| plain(cell) == *name))
    }

    fn error(&self, problem: impl Into<String>) -> Error {
        Error::Line { line: self.line, problem: problem.into() }
    }
}

/// Rows of files, and which of their columns mean what.
struct Table {
    rows: Vec<Row>,
    path: usize,
    label: Option<usize>,
    width: usize,
}

pub(super) fn parse(csv: &[u8], folder: &Path) -> Result<Vec<ExampleFile>, Error> {
    let text = decode_text(csv).replace("\r\n", "\n").replace('\r', "\n");
    // A single column fits every delimiter, so the widest table wins, and the comma among equals.
    let tables = b"|\t;,".iter().filter_map(|&delimiter| table(rows(&text, delimiter)));
    let table = tables.max_by_key(|table| table.width).ok_or_else(|| {
        let problem = "a set is a folder, or a CSV file with the header `path,label`";
        Error::Malformed(problem.into())
    })?;
    if table.rows.is_empty() {
        return Err(Error::Malformed("the manifest lists no files".into()));
    }
    if table.label.is_none() && table.width > 2 {
        return Err(Error::Malformed("none of the manifest's columns is called `label`".into()));
    }
    table.rows.iter().map(|row| table.file(row, folder)).collect()
}

fn rows(text: &str, delimiter: u8) -> Vec<Row> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter);
    let records = builder.from_reader(text.as_bytes()).into_records().map_while(Result::ok);
    let row = |record: csv::StringRecord| {
        // A record's position lies before the empty lines that precede it.
        let (line, byte) = record.position().map_or((0, 0), |it| (it.line(), it.byte()));
        let empty = text.as_bytes()[byte as usize..].iter().take_while(|&&it| it == b'\n').count();
        let cell = |cell: &str| {
            let cell = cell.trim_matches(|letter: char| letter.is_whitespace() || letter == '\0');
            cell.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(cell).to_owned()
        };
        let mut cells: Vec<_> = record.iter().map(cell).collect();
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty())? + 1);
        Some(Row { line: line as usize + empty, cells })
    };
    records.filter_map(row).collect()
}

fn names_shape(cell: &str) -> bool {
    Format::from_path(cell).is_some() || foreign_advice(Path::new(cell)).is_some()
}

fn table(mut rows: Vec<Row>) -> Option<Table> {
    let is_comment = |row: &Row| row.cells[0].starts_with("# ") || row.cells[0] == "#";
    let start = rows.iter().position(|row| {
        let has_file = !is_comment(row) && row.cells.iter().any(|cell| names_shape(cell));
        has_file && row.cells.len() > 1 || row.column(PATH_NAMES).is_some()
    });
    let start = start.or_else(|| rows.iter().position(|row| names_shape(&row.cells[0])))?;
    let (path, label, width) = match rows[start].column(PATH_NAMES) {
        Some(path) => {
            let header = rows.drain(..=start).next_back()?;
            let width = header.cells.len();
            // A spreadsheet that joins two lists repeats the header.
            rows.retain(|row| row.cells != header.cells);
            (path, header.column(LABEL_NAMES).or((width == 2).then(|| 1 - path)), width)
        }
        None if start > 1 || rows[start].cells.len() > 2 => return None,
        None => {
            let path = rows[start].cells.iter().position(|cell| names_shape(cell))?;
            let width = rows[start].cells.len();
            rows.drain(..usize::from(!rows[0].cells.iter().any(|cell| names_shape(cell))));
            (path, (width == 2).then(|| 1 - path), width)
        }
    };
    rows.retain(|row| !is_comment(row));
    Some(Table { rows, path, label, width })
}

impl Table {
    fn file(&self, row: &Row, folder: &Path) -> Result<ExampleFile, Error> {
        let cell = |column: usize| row.cells.get(column).filter(|cell| !cell.is_empty());
        if let Some(extra) = row.cells.get(self.width..).and_then(<[_]>::last) {
            return Err(row.error(format!(
                "{} is in no column: put quotes around a path or label that holds the delimiter",
                quoted(extra)
            )));
        }
        let path = cell(self.path).ok_or_else(|| row.error("the row has no path"))?;
        let label = self.label.and_then(cell);
        if path.contains('\u{fffd}') || label.is_some_and(|label| label.contains('\u{fffd}')) {
            return Err(row.error("the text is not UTF-8: save the manifest as \"CSV UTF-8\""));
        }
        if path.contains('\n') || label.is_some_and(|label| label.contains('\n')) {
            return Err(row.error("a path or label runs over the line end: close its quotes"));
        }
        Ok(ExampleFile::new(folder.join(path.replace('\\', "/")), label.map(String::as_str)))
    }
}
