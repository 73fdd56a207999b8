//! Short tables for people, and for their spreadsheets.

use std::fmt::{self, Display};

use console::{Alignment, measure_text_width, pad_str, style};

use crate::text;

/// Rows under headings. Columns of numbers are set to the right, and others to the left.
pub(crate) struct Table {
    headings: Vec<String>,
    rows: Vec<Vec<String>>,
    notes: Vec<String>,
}

impl Table {
    pub(crate) fn new(headings: impl IntoIterator<Item: Display>) -> Self {
        Self { headings: cells(headings), rows: Vec::new(), notes: Vec::new() }
    }

    /// Adds a row, which may be shorter than the headings.
    pub(crate) fn row(self, row: impl IntoIterator<Item: Display>) -> Self {
        self.rows([row])
    }

    pub(crate) fn rows(
        mut self,
        rows: impl IntoIterator<Item: IntoIterator<Item: Display>>,
    ) -> Self {
        self.rows.extend(rows.into_iter().map(cells));
        self
    }

    /// Adds a line of text below the table.
    pub(crate) fn note(mut self, note: impl Display) -> Self {
        self.notes.push(text::paragraph(&note.to_string()));
        self
    }

    /// Puts `value` before the first row, which reads "none" if the table was empty.
    pub(crate) fn with_first_column(mut self, heading: &str, value: &str) -> Self {
        if self.rows.is_empty() {
            self.rows.push(vec!["none".into()]);
        }
        self.headings.insert(0, heading.into());
        let mut first = cells([value]).into_iter();
        self.rows.iter_mut().for_each(|row| row.insert(0, first.next().unwrap_or_default()));
        self
    }

    /// Puts `value` before every row, or alone in one if the table was empty.
    pub(crate) fn with_repeated_column(mut self, heading: &str, value: &str) -> Self {
        self.rows.resize(self.rows.len().max(1), Vec::new());
        self.headings.insert(0, heading.into());
        self.rows.iter_mut().for_each(|row| row.insert(0, text::line(value)));
        self
    }

    /// Starts each note with `subject`, for a table that will be joined to others.
    pub(crate) fn with_notes_about(mut self, subject: &str) -> Self {
        let about = |note: &str| format!("{}: {note}", text::line(subject));
        self.notes = self.notes().map(about).collect();
        self
    }

    pub(crate) fn notes(&self) -> impl Iterator<Item = &str> {
        self.notes.iter().map(|note| note.trim())
    }

    /// The headings and rows, with no line end after the last. A dash for no value is left out.
    pub(crate) fn to_csv(&self) -> anyhow::Result<String> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in [&self.headings].into_iter().chain(&self.rows) {
            let cell = |column| row.get(column).filter(|&it| it != "-").map_or("", String::as_str);
            writer.write_record((0..self.headings.len()).map(cell).map(text::spreadsheet_cell))?;
        }
        Ok(String::from_utf8(writer.into_inner()?)?.trim_end_matches('\n').into())
    }

    /// Continues the last of `tables` if it has the same headings, and follows it otherwise.
    pub(crate) fn join(self, tables: &mut Vec<Self>) {
        match tables.last_mut() {
            Some(last) if last.headings == self.headings => {
                last.rows.extend(self.rows);
                last.notes.extend(self.notes);
            }
            _ => tables.push(self),
        }
    }

    fn layout(&self, column: usize) -> (usize, Alignment) {
        let cells = || self.rows.iter().filter_map(|row| row.get(column));
        let width = cells().chain([&self.headings[column]]).map(|it| measure_text_width(it)).max();
        let is_number = |cell: &String| {
            let cell = cell.trim_end_matches([' ', '%', '-']);
            cell.is_empty() || cell.parse::<f64>().is_ok()
        };
        (
            width.unwrap_or(0),
            if cells().all(is_number) { Alignment::Right } else { Alignment::Left },
        )
    }
}

/// A label or a file name must not be able to steer the terminal.
fn cells(row: impl IntoIterator<Item: Display>) -> Vec<String> {
    row.into_iter().map(|cell| text::line(&cell.to_string())).collect()
}

impl Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let layouts: Vec<_> = (0..self.headings.len()).map(|column| self.layout(column)).collect();
        let line = |row: &Vec<String>| {
            let cells = row.iter().zip(&layouts);
            let cells = cells.map(|(cell, &(width, side))| pad_str(cell, width, side, None));
            cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
        };
        let headings =
            (!self.rows.is_empty()).then(|| style(line(&self.headings)).bold().to_string());
        let lines =
            headings.into_iter().chain(self.rows.iter().map(line)).chain(self.notes.clone());
        formatter.write_str(&lines.collect::<Vec<_>>().join("\n"))
    }
}

/// A measure of any size to four significant digits, or to a whole number if it has more.
pub(crate) fn significant(value: f64) -> String {
    // Just under a power of ten, rounding adds a digit.
    match (value.abs() * 1.00005).log10().floor() as i32 {
        _ if value == 0.0 => "0".into(),
        magnitude @ -4..=8 => format!("{value:.*}", (3 - magnitude).max(0) as usize),
        _ => format!("{value:.3e}"),
    }
}
