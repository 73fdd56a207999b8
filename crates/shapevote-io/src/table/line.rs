//! The first lines of a table, whose delimiter is not yet known.

use super::cells::{BLANKS, any_number, cells, is_comment};
use crate::Error;

/// Where several split a line equally well, the first wins.
pub(super) const DELIMITERS: [u8; 5] = [b';', b'|', b',', b'\t', BLANKS];

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub(super) number: usize,
    pub(super) text: &'a [u8],
}

impl<'a> Line<'a> {
    pub(super) fn is_comment(&self) -> bool {
        is_comment(self.text)
    }

    /// Without the empty ones at the end.
    pub(super) fn cells(&self, delimiter: u8) -> Vec<&'a [u8]> {
        let mut cells: Vec<_> = cells(self.text, delimiter).collect();
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        cells
    }

    pub(super) fn numbers(&self, delimiter: u8) -> usize {
        cells(self.text, delimiter).filter_map(any_number).count()
    }

    pub(super) fn most_numbers(&self) -> usize {
        DELIMITERS.iter().map(|&delimiter| self.numbers(delimiter)).max().unwrap_or(0)
    }

    pub(super) fn is_row(&self) -> bool {
        !self.is_comment() && DELIMITERS.iter().any(|&delimiter| self.numbers(delimiter) >= 3)
    }

    /// The delimiter that finds the most numbers.
    pub(super) fn delimiter(&self) -> u8 {
        // With no header, several tabs in a row line the columns up.
        let is_padding =
            |delimiter| delimiter == b'\t' && self.cells(b'\t').iter().any(|it| it.is_empty());
        let candidates = DELIMITERS.into_iter().rev().filter(|&delimiter| !is_padding(delimiter));
        candidates.max_by_key(|&delimiter| self.numbers(delimiter)).unwrap_or(BLANKS)
    }

    pub(super) fn is_title(&self) -> bool {
        !matches!(self.text.trim_ascii_start(), [b'0'..=b'9' | b'-' | b'+' | b'.', ..])
    }

    pub(super) fn error(&self, problem: impl Into<String>) -> Error {
        Error::Line { line: self.number, problem: problem.into() }
    }
}

/// Those that are not empty.
pub(super) fn lines(head: &[u8]) -> Vec<Line<'_>> {
    let lines = head.split(|&byte| byte == b'\n');
    let lines =
        lines.flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|&it| it == b'\r'));
    let lines = (1..).zip(lines).map(|(number, text)| Line { number, text });
    lines.filter(|line| line.text.iter().any(|byte| !b" \t,;|\"".contains(byte))).collect()
}
