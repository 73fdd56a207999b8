//! Parses the body of a text format on all threads, a batch of lines at a time.

use rayon::prelude::*;

use crate::Error;
use crate::fields::is_blank;
use crate::input::{BATCH, Input};
use crate::parts::Parts;

/// One thread's share of a batch: about a tenth of a millisecond of work.
const BLOCK: usize = 1 << 17;

/// A format whose lines can be parsed in any order, given how many records precede each.
pub(crate) trait LineFormat: Sync {
    /// Whether blanks at the start of a line mean nothing, and are cut off.
    const IGNORES_INDENT: bool = true;

    /// Whether `line`, which has no blanks at its start, is a comment.
    fn is_comment(&self, line: &[u8]) -> bool {
        line.starts_with(b"#")
    }

    /// Whether `line` counts as a record. Empty lines and comments are never asked about.
    fn is_record(&self, _line: &[u8]) -> bool {
        true
    }

    /// Whether `line` goes on after its line end. Only a line that ends in a backslash may.
    fn continues(&self, _line: &[u8]) -> bool {
        false
    }

    /// Adds what `line` holds to `parts`, or says what is wrong with it.
    fn parse(&self, line: &[u8], records_before: usize, parts: &mut Parts) -> Result<(), String>;
}

/// Parses all that remains of `input`. Returns its content, and the number of records.
pub(crate) fn parse(input: &mut Input, format: &impl LineFormat) -> Result<(Parts, usize), Error> {
    let (mut all, mut records) = (Parts::default(), 0);
    while input.remaining() > 0 {
        let (mut line, remaining) = (input.line, input.remaining());
        let mut batch = input.peek(BATCH)?;
        if batch.len() < remaining {
            batch = whole_lines(batch).ok_or_else(|| Error::Line {
                line: line + 1,
                problem: format!("the line is longer than the limit of {} MiB", BATCH >> 20),
            })?;
        }
        let mut blocks: Vec<_> =
            split(batch).into_par_iter().map(|text| Block::new(text, format)).collect();
        for block in &mut blocks {
            (block.lines_before, block.records_before) = (line, records);
            line += block.line_ends;
            records += block.records;
        }
        let parsed: Vec<_> = blocks.par_iter().map(|block| block.parse(format)).collect();
        let length = batch.len();
        let parsed = parsed.into_iter().collect::<Result<Vec<_>, _>>()?;
        // Room that is never touched costs nothing, so the guess is generous.
        let whole_blocks = parsed.iter().rev().skip(1);
        whole_blocks.for_each(|parts| all.expect(parts, 2 * remaining / BLOCK));
        parsed.into_iter().try_for_each(|parts| all.append(parts))?;
        input.consume(length);
        input.line = line;
    }
    Ok((all, records))
}

/// The longest start of `text` after which a new line is sure to begin.
fn whole_lines(text: &[u8]) -> Option<&[u8]> {
    let last = memchr::memrchr2_iter(b'\n', b'\r', text).find(|&end| {
        let (line, may_split_crlf) = (&text[..end], text.get(end + 1).is_none_or(|&b| b == b'\n'));
        !(line.ends_with(b"\\") || line.ends_with(b"\\\r") || text[end] == b'\r' && may_split_crlf)
    })?;
    Some(&text[..=last])
}

fn split(mut text: &[u8]) -> Vec<&[u8]> {
    let mut blocks = Vec::new();
    while let Some(block) = text.get(..BLOCK).and_then(whole_lines) {
        blocks.push(block);
        text = &text[block.len()..];
    }
    blocks.push(text);
    blocks
}

/// Calls `visit` with the range of each line that has content. Returns how many lines end.
fn for_each_line<F: LineFormat>(
    text: &[u8],
    format: &F,
    mut visit: impl FnMut(usize, usize),
) -> usize {
    let (mut start, mut line_ends) = (0, 0);
    for end in memchr::memchr2_iter(b'\n', b'\r', text).chain([text.len()]) {
        let ends_crlf = end > 0 && text[end - 1] == b'\r' && text.get(end) == Some(&b'\n');
        line_ends += usize::from(end < text.len() && !ends_crlf);
        let indent = start;
        while start < end && is_blank(text[start]) {
            start += 1;
        }
        if start < end && !format.is_comment(&text[start..end]) {
            if end < text.len() && format.continues(&text[start..end - usize::from(ends_crlf)]) {
                continue;
            }
            visit(if F::IGNORES_INDENT { start } else { indent }, end);
        }
        start = end + 1;
    }
    line_ends
}

/// Whole lines, and where they stand in the file.
struct Block<'a> {
    text: &'a [u8],
    lines: Vec<[u32; 2]>,
    line_ends: usize,
    records: usize,
    lines_before: usize,
    records_before: usize,
}

impl<'a> Block<'a> {
    fn new(text: &'a [u8], format: &impl LineFormat) -> Self {
        let (mut lines, mut records) = (Vec::with_capacity(text.len() / 16), 0);
        let line_ends = for_each_line(text, format, |start, end| {
            lines.push([start as u32, end as u32]);
            records += usize::from(format.is_record(&text[start..end]));
        });
        Self { text, lines, line_ends, records, lines_before: 0, records_before: 0 }
    }

    fn parse(&self, format: &impl LineFormat) -> Result<Parts, Error> {
        let (mut parts, mut records) = (Parts::default(), self.records_before);
        for &[start, end] in &self.lines {
            let line = &self.text[start as usize..end as usize];
            format.parse(line, records, &mut parts).map_err(|problem| {
                let before = for_each_line(&self.text[..start as usize], format, |_, _| {});
                Error::Line { line: self.lines_before + before + 1, problem }
            })?;
            records += usize::from(format.is_record(line));
        }
        Ok(parts)
    }
}
