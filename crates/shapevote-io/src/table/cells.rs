//! The cells of a line, and the numbers in them.

use crate::fields::{is_blank, unusual_number};

/// As a delimiter, any run of blanks.
pub(super) const BLANKS: u8 = b' ';

/// The cells of `line`, without the blanks and quotes around them.
pub(super) fn cells(line: &[u8], delimiter: u8) -> impl Iterator<Item = &[u8]> {
    let mut rest = Some(line);
    std::iter::from_fn(move || {
        let mut text = rest?;
        if delimiter == BLANKS {
            text = &text[text.iter().position(|&byte| !is_blank(byte))?..];
            text.first().filter(|&&first| first != b'#')?;
        }
        let mut is_quoted = false;
        let end = text.iter().position(|&byte| {
            is_quoted ^= byte == b'"';
            !is_quoted && (byte == delimiter || delimiter == BLANKS && is_blank(byte))
        });
        rest = end.map(|end| &text[end + 1..]);
        Some(match text[..end.unwrap_or(text.len())].trim_ascii() {
            [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => inner.trim_ascii(),
            cell => cell,
        })
    })
}

/// What separates a number's fraction.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    #[inline]
    pub(super) fn number(self, cell: &[u8]) -> Option<f64> {
        match self {
            Self::Point => fast_float2::parse(cell).ok().or_else(|| unusual_number(cell)),
            Self::Comma if cell.contains(&b'.') => None,
            Self::Comma => {
                let swap = |&byte: &u8| if byte == b',' { b'.' } else { byte };
                Self::Point.number(&cell.iter().map(swap).collect::<Vec<_>>())
            }
        }
    }
}

/// The number in a cell, with either decimal mark.
pub(super) fn any_number(cell: &[u8]) -> Option<f64> {
    DecimalMark::Point.number(cell).or_else(|| DecimalMark::Comma.number(cell))
}

/// Whether the comma of a number might as well separate thousands, as in `1,234`.
pub(super) fn may_be_grouped(cell: &[u8]) -> bool {
    let unsigned = cell.strip_prefix(b"-").unwrap_or(cell);
    matches!(unsigned, [b'1'..=b'9', .., b',', _, _, _] if unsigned.len() <= 7)
}

/// Whether a line is a comment, and no row that starts with a spreadsheet's error.
#[inline]
pub(super) fn is_comment(line: &[u8]) -> bool {
    const ERRORS: [&[u8]; 6] = [b"N/A", b"DIV/0!", b"REF!", b"VALUE!", b"NUM!", b"NAME?"];
    match line.trim_ascii_start() {
        [b'#', rest @ ..] => !ERRORS.iter().any(|error| rest.starts_with(error)),
        text => text.starts_with(b"//"),
    }
}

/// Whether a cell marks its row as a spreadsheet's summary of the others.
pub(super) fn names_summary(cell: &[u8]) -> bool {
    const WORDS: [&[u8]; 9] = [
        b"total",
        b"totals",
        b"subtotal",
        b"grand total",
        b"sum",
        b"mean",
        b"average",
        b"min",
        b"max",
    ];
    cell.first().is_some_and(u8::is_ascii_alphabetic)
        && WORDS
            .iter()
            .any(|word| cell.strip_suffix(b":").unwrap_or(cell).eq_ignore_ascii_case(word))
}
