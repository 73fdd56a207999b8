//! A window that slides over a file, so that large files are never in memory as a whole.

use std::io::Read;

use crate::Error;

/// Bytes taken in at a time: enough to share among threads, few enough to stay in their caches.
pub(crate) const BATCH: usize = 1 << 21;

/// Enough to tell a format, or a table's layout, by.
pub(crate) const HEAD: usize = 1 << 16;

/// A stream of known length.
pub(crate) struct Input<'a> {
    reader: &'a mut dyn Read,
    buffer: Vec<u8>,
    window: std::ops::Range<usize>,
    /// Bytes that the reader has yet to give.
    unread: usize,
    /// Lines of text consumed so far.
    pub(crate) line: usize,
}

impl<'a> Input<'a> {
    pub(crate) fn new(reader: &'a mut dyn Read, length: usize) -> Self {
        Self { reader, buffer: Vec::new(), window: 0..0, unread: length, line: 0 }
    }

    /// Bytes not yet consumed.
    pub(crate) fn remaining(&self) -> usize {
        self.window.len() + self.unread
    }

    /// The next `wanted` bytes, or all that remain.
    pub(crate) fn peek(&mut self, wanted: usize) -> Result<&[u8], Error> {
        let wanted = wanted.min(self.remaining());
        let held = self.window.len();
        if held < wanted {
            let filled = wanted.max(2 * HEAD).min(self.remaining());
            if self.buffer.len() < filled {
                let mut larger = vec![0; filled];
                larger[..held].copy_from_slice(&self.buffer[self.window.clone()]);
                self.buffer = larger;
            } else {
                self.buffer.copy_within(self.window.clone(), 0);
            }
            self.reader.read_exact(&mut self.buffer[held..filled])?;
            self.unread -= filled - held;
            self.window = 0..filled;
        }
        Ok(&self.buffer[self.window.start..][..wanted])
    }

    /// Moves past `count` bytes that were peeked at.
    pub(crate) fn consume(&mut self, count: usize) {
        self.window.start += count;
    }

    /// Consumes and returns the next `wanted` bytes, or all that remain.
    pub(crate) fn take(&mut self, wanted: usize) -> Result<&[u8], Error> {
        let count = self.peek(wanted)?.len();
        self.consume(count);
        Ok(&self.buffer[self.window.start - count..self.window.start])
    }

    /// Consumes all that remains.
    pub(crate) fn take_all(&mut self) -> Result<&[u8], Error> {
        self.take(usize::MAX)
    }

    /// Fails unless `count` records of `size` bytes can follow: the check before an allocation.
    pub(crate) fn check_room(&self, count: usize, size: usize, what: &str) -> Result<(), Error> {
        if count.saturating_mul(size) > self.remaining() {
            let room = self.remaining() / size;
            return Err(Error::Truncated(format!(
                "the header counts {count} {what}, but the data has room for only {room}"
            )));
        }
        Ok(())
    }

    /// Consumes one line of a header, and returns it with its line end; `None` at the end.
    pub(crate) fn header_line(&mut self) -> Result<Option<String>, Error> {
        self.line += 1;
        let head = self.peek(HEAD)?;
        let length = match memchr::memchr2(b'\n', b'\r', head) {
            Some(end) => end + if head[end..].starts_with(b"\r\n") { 2 } else { 1 },
            None if head.len() < HEAD => head.len(),
            None => return Err(self.error_on_line("this is too long for a line of a header")),
        };
        let line = String::from_utf8_lossy(self.take(length)?).into_owned();
        Ok((length > 0).then_some(line))
    }

    /// An error about the line that was consumed last.
    pub(crate) fn error_on_line(&self, problem: impl Into<String>) -> Error {
        Error::Line { line: self.line, problem: problem.into() }
    }
}
