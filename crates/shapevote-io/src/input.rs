//! A window that slides over a file, so that large files are never in memory as a whole.

use positioned_io::ReadAt;
use rayon::prelude::*;

use crate::{Error, memory};

/// Bytes taken in at a time: enough to share among threads, few enough to stay in their caches.
pub(crate) const BATCH: usize = 1 << 21;

/// Enough to tell a format, or a table's layout, by.
pub(crate) const HEAD: usize = 1 << 16;

/// Bytes of binary records that one thread takes in at a time; they fit its second-level cache.
const PIECE: usize = 1 << 18;

/// The largest memory page of common systems.
const LARGEST_PAGE: usize = 1 << 16;

fn is_padding(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| b"\0\n\r\x1a ".contains(byte))
}

/// How many records of `size` bytes make a piece of [`Input::for_each_piece`].
pub(crate) fn records_a_piece(size: usize) -> usize {
    PIECE.div_ceil(size.max(1))
}

/// A file or a slice, and how much of it has been consumed.
pub(crate) struct Input<'a> {
    source: &'a (dyn ReadAt + Sync),
    length: usize,
    position: usize,
    buffer: Vec<u8>,
    /// The part of the buffer that holds the bytes from `position` on.
    window: std::ops::Range<usize>,
    /// Lines of text consumed so far.
    pub(crate) line: usize,
}

impl<'a> Input<'a> {
    pub(crate) fn new(source: &'a (dyn ReadAt + Sync), length: usize) -> Self {
        Self { source, length, position: 0, buffer: Vec::new(), window: 0..0, line: 0 }
    }

    /// Bytes not yet consumed.
    pub(crate) fn remaining(&self) -> usize {
        self.length - self.position
    }

    /// The next `wanted` bytes, or all that remain.
    pub(crate) fn peek(&mut self, wanted: usize) -> Result<&[u8], Error> {
        let wanted = wanted.min(self.remaining());
        if self.window.len() < wanted {
            let filled = wanted.max(2 * HEAD).min(self.remaining());
            if self.buffer.len() < filled {
                self.buffer = memory::zeros(filled)?;
            }
            let (source, position) = (self.source, self.position);
            run_all(self.buffer[..filled].chunks_mut(PIECE).collect(), |_, index, piece| {
                Ok(source.read_exact_at((position + index * PIECE) as u64, piece)?)
            })?;
            self.window = 0..filled;
        }
        Ok(&self.buffer[self.window.start..][..wanted])
    }

    /// Moves past `count` bytes, which remain.
    pub(crate) fn consume(&mut self, count: usize) {
        self.position += count;
        self.window.start = self.window.end.min(self.window.start + count);
    }

    /// Lets go of the buffer, which [`take`](Self::take) may have made large.
    pub(crate) fn release(&mut self) {
        (self.buffer, self.window) = (Vec::new(), 0..0);
    }

    /// Reads the next `count` records of `size` bytes, which remain, without consuming them.
    ///
    /// All threads take part: `decode` gets each piece with the one of `targets` in its turn.
    pub(crate) fn for_each_piece<T: Send>(
        &self,
        [count, size]: [usize; 2],
        targets: Vec<T>,
        decode: impl Fn(&[u8], T) + Sync,
    ) -> Result<(), Error> {
        let step = records_a_piece(size) * size;
        run_all(targets, |buffer, index, target| {
            let (start, end) = (index * step, (count * size).min((index + 1) * step));
            match self.buffer[self.window.clone()].get(start..end) {
                Some(held) => decode(held, target),
                None => {
                    buffer.resize(end - start, 0);
                    self.source.read_exact_at((self.position + start) as u64, buffer)?;
                    decode(buffer, target);
                }
            }
            Ok(())
        })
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

    /// Fails unless all that remains is padding: PCL fills up a page, and others add a line end.
    pub(crate) fn check_end(&mut self) -> Result<(), Error> {
        let extra = self.remaining();
        if extra > LARGEST_PAGE || !is_padding(self.peek(extra)?) {
            return Err(Error::Malformed(format!(
                "{extra} bytes follow the data that the header describes: its counts or types are \
                 wrong, or the file's line ends were converted"
            )));
        }
        Ok(())
    }

    /// Another reader of all that remains, which leaves this one where it is.
    pub(crate) fn fork(&self) -> Self {
        Self { position: self.position, line: self.line, ..Self::new(self.source, self.length) }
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

/// Runs `work` on each job, with its index and a buffer to reuse; on all threads, if that pays.
fn run_all<T: Send>(
    jobs: Vec<T>,
    work: impl Fn(&mut Vec<u8>, usize, T) -> Result<(), Error> + Sync,
) -> Result<(), Error> {
    const LEAST_JOBS_A_TASK: usize = 4;
    let jobs = jobs.into_par_iter().with_min_len(LEAST_JOBS_A_TASK).enumerate();
    jobs.try_for_each_init(Vec::new, |buffer, (index, job)| work(buffer, index, job))
}
