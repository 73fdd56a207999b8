//! The numbers on a line of text.

use crate::error::quoted;

/// A cursor over fields that blanks separate. Errors say what is wrong, but not on which line.
pub(crate) struct Fields<'a> {
    rest: &'a [u8],
}

/// Control characters count as blanks: they include tabs, and the ends of continued lines.
#[inline]
pub(crate) fn is_blank(byte: u8) -> bool {
    byte <= b' '
}

impl<'a> Fields<'a> {
    #[inline]
    pub(crate) fn new(line: &'a [u8]) -> Self {
        let mut fields = Self { rest: line };
        fields.advance(0);
        fields
    }

    /// Moves past `count` bytes and the blanks after them, or the backslash that continues a line.
    #[inline]
    fn advance(&mut self, count: usize) {
        self.rest = &self.rest[count..];
        while let [first, rest @ ..] = self.rest
            && (is_blank(*first) || matches!(self.rest, [b'\\', b'\n' | b'\r', ..]))
        {
            self.rest = rest;
        }
    }

    /// Whether only a comment, or nothing, is left.
    #[inline]
    pub(crate) fn is_finished(&self) -> bool {
        self.rest.first().is_none_or(|&byte| byte == b'#')
    }

    /// The next field as it is; empty at the end of the line.
    #[inline]
    pub(crate) fn word(&mut self) -> &'a [u8] {
        let length = self.rest.iter().position(|&byte| is_blank(byte)).unwrap_or(self.rest.len());
        let word = &self.rest[..length];
        self.advance(length);
        word
    }

    /// Passes over a field that has to be there.
    #[inline]
    pub(crate) fn skip(&mut self) -> Result<(), String> {
        if self.is_finished() {
            return Err(self.expected("a value"));
        }
        self.word();
        Ok(())
    }

    #[inline]
    pub(crate) fn number(&mut self) -> Result<f64, String> {
        match fast_float2::parse_partial(self.rest) {
            Ok((number, length)) if self.ends_at(length) => {
                self.advance(length);
                Ok(number)
            }
            _ => self.unusual_number(),
        }
    }

    #[cold]
    fn unusual_number(&mut self) -> Result<f64, String> {
        let problem = self.expected("a number");
        unusual_number(self.word()).ok_or(problem)
    }

    #[inline]
    pub(crate) fn point(&mut self) -> Result<[f64; 3], String> {
        Ok([self.number()?, self.number()?, self.number()?])
    }

    /// A count or an index. Programs that hold everything as floats write `3.0`.
    #[inline]
    pub(crate) fn whole_number(&mut self) -> Result<u32, String> {
        match leading_digits(self.rest) {
            Some((number, length)) if self.ends_at(length) => {
                self.advance(length);
                Ok(number)
            }
            _ => {
                let problem = self.expected("a whole number that is not negative");
                self.number().ok().and_then(as_index).ok_or(problem)
            }
        }
    }

    /// Fails if a field is left over.
    #[inline]
    pub(crate) fn finish(&self) -> Result<(), String> {
        if self.is_finished() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    #[inline]
    fn ends_at(&self, length: usize) -> bool {
        self.rest.get(length).is_none_or(|&byte| is_blank(byte))
    }

    #[cold]
    fn expected(&self, what: &str) -> String {
        match Self::new(self.rest).word() {
            [] => format!("expected {what}, but the line ends: it is cut off or lacks a value"),
            word => format!("expected {what}, but found {}", quoted(word)),
        }
    }
}

/// The number that `text` starts with, and its length; `None` if there is none that fits.
#[inline]
pub(crate) fn leading_digits(text: &[u8]) -> Option<(u32, usize)> {
    let (mut number, mut length) = (0_u64, 0);
    while length < 19
        && let Some(digit @ b'0'..=b'9') = text.get(length)
    {
        number = number * 10 + u64::from(digit - b'0');
        length += 1;
    }
    u32::try_from(number).ok().filter(|_| length > 0).map(|number| (number, length))
}

/// `number` as a count or an index, if it is one.
#[inline]
pub(crate) fn as_index(number: f64) -> Option<u32> {
    (f64::from(number as u32) == number).then_some(number as u32)
}

/// Spellings that C does not read: Visual C's NaNs, Fortran's `1D3`, a typographic minus, and a
/// comment that touches the number.
pub(crate) fn unusual_number(word: &[u8]) -> Option<f64> {
    let word = str::from_utf8(word).ok()?.to_ascii_lowercase().replace('−', "-");
    let unsigned = word.trim_start_matches(['+', '-']);
    if ["nan(", "1.#qnan", "1.#snan", "1.#ind", "1.#inf"].iter().any(|it| unsigned.starts_with(it))
    {
        return Some(f64::NAN);
    }
    word.split('#').next()?.replace('d', "e").parse().ok()
}
