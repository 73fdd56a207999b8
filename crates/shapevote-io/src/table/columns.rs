use std::str::FromStr;

use crate::Error;

/// Which columns of text points hold x, y and z, and perhaps the three of a normal.
///
/// It is parsed from their names in the header, or from their numbers, counted from 1.
///
/// ```
/// use shapevote_geometry::Shape;
/// use shapevote_io::{Format, ReadOptions, read_bytes};
///
/// let mut options = ReadOptions::default();
/// options.columns = Some("2,3,4".parse()?);
/// let shape = read_bytes(b"17 0.5 1.5 2.5", Format::TextPoints, &options)?;
/// assert!(matches!(shape, Shape::Cloud(cloud) if cloud.bounds()[0].x == 0.5));
/// # Ok::<(), shapevote_io::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Columns(pub(super) Choice);

/// Three or six different columns.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Choice {
    /// Counted from 0.
    Places(Vec<usize>),
    Names(Vec<String>),
}

impl FromStr for Columns {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let invalid = || {
            let problem = "the columns must be three different names, or numbers from 1, such as \
                           `east,north,up` or `2,3,4`; or six, with the normal's";
            Error::InvalidArgument(problem.into())
        };
        let items: Vec<_> = text.split(',').map(str::trim).collect();
        if !matches!(items.len(), 3 | 6) || items.contains(&"") {
            return Err(invalid());
        }
        let numbers: Result<Vec<usize>, _> = items.iter().map(|item| item.parse()).collect();
        let choice = match numbers {
            Ok(numbers) if numbers.contains(&0) || has_repeats(&numbers) => return Err(invalid()),
            Ok(numbers) => Choice::Places(numbers.into_iter().map(|it| it - 1).collect()),
            Err(_) if has_repeats(&items) => return Err(invalid()),
            Err(_) => Choice::Names(items.into_iter().map(str::to_owned).collect()),
        };
        Ok(Self(choice))
    }
}

pub(super) fn has_repeats<T: PartialEq>(items: &[T]) -> bool {
    items.iter().enumerate().any(|(at, item)| items[..at].contains(item))
}
