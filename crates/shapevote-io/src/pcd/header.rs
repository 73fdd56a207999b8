use std::collections::BTreeMap;
use std::str::FromStr;

use nalgebra::Point3;

use crate::Error;
use crate::binary::{NORMAL_NAMES, POINT_NAMES, Scalar, find_triple};
use crate::error::quoted;
use crate::input::Input;

/// The origin and the identity quaternion, which writers give when they know no viewpoint.
const NO_VIEWPOINT: [f64; 7] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0];

#[derive(Clone, Copy)]
pub(super) enum Encoding {
    Ascii,
    Binary,
    Compressed,
}

#[derive(Clone)]
pub(super) struct Field {
    name: String,
    pub(super) scalar: Scalar,
    /// At least 1.
    pub(super) count: usize,
}

impl Field {
    pub(super) fn size(&self) -> usize {
        self.count.saturating_mul(self.scalar.size())
    }
}

#[derive(Clone)]
pub(super) struct Header {
    pub(super) fields: Vec<Field>,
    pub(super) count: usize,
    pub(super) viewpoint: Option<Point3<f64>>,
    pub(super) encoding: Encoding,
}

impl Header {
    pub(super) fn points(&self) -> Result<[usize; 3], Error> {
        let names = self.fields.iter().map(|field| field.name.as_str());
        find_triple(POINT_NAMES, names.clone().zip(0..)).ok_or_else(|| {
            let names = quoted(names.collect::<Vec<_>>().join(" "));
            Error::NoGeometry(format!("its fields {names} include no x, y and z"))
        })
    }

    pub(super) fn normals(&self) -> Option<[usize; 3]> {
        find_triple(NORMAL_NAMES, self.fields.iter().map(|field| field.name.as_str()).zip(0..))
    }

    /// The bytes of a point that come before a field.
    pub(super) fn offset_of(&self, field: usize) -> usize {
        self.fields[..field].iter().map(Field::size).fold(0, usize::saturating_add)
    }

    pub(super) fn without_padding(&self) -> Self {
        let mut header = self.clone();
        header.fields.retain(|field| field.name != "_");
        header
    }
}

/// The header's lines by keyword, each with its number.
struct Entries(BTreeMap<String, (usize, String)>);

impl Entries {
    fn read(input: &mut Input) -> Result<Self, Error> {
        const KEYWORDS: &str =
            "VERSION FIELDS COLUMNS SIZE TYPE COUNT WIDTH HEIGHT VIEWPOINT POINTS DATA";
        let mut entries = BTreeMap::new();
        while !entries.contains_key("DATA") {
            let line = input.header_line()?;
            let line = line.ok_or_else(|| Error::Truncated("the header has no `DATA`".into()))?;
            let line = line.split('#').next().unwrap_or_default().trim();
            let (keyword, values) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
            if let Some(known) = KEYWORDS.split(' ').find(|it| it.eq_ignore_ascii_case(keyword)) {
                entries.insert(known.replace("COLUMNS", "FIELDS"), (input.line, values.to_owned()));
            } else if !line.is_empty() {
                return Err(
                    input.error_on_line(format!("{} is not valid in a PCD header", quoted(line)))
                );
            }
        }
        Ok(Self(entries))
    }

    /// The `count` values of a line, if the header has it.
    fn values<T: FromStr>(&self, keyword: &str, count: usize) -> Result<Option<Vec<T>>, Error> {
        let Some((_, text)) = self.0.get(keyword) else { return Ok(None) };
        let values: Option<Vec<T>> = text.split_whitespace().map(|it| it.parse().ok()).collect();
        let values = values.filter(|values| values.len() == count);
        values.map(Some).ok_or_else(|| self.invalid(keyword, &format!("{count} valid value(s)")))
    }

    fn number(&self, keyword: &str) -> Result<Option<usize>, Error> {
        Ok(self.values(keyword, 1)?.map(|values| values[0]))
    }

    fn invalid(&self, keyword: &str, expected: &str) -> Error {
        match self.0.get(keyword) {
            Some((line, text)) => Error::Line {
                line: *line,
                problem: format!("{keyword} needs {expected}, but has {}", quoted(text)),
            },
            None => Error::Malformed(format!("the header needs a {keyword} line with {expected}")),
        }
    }

    /// As in PCL, a field is one 4-byte float unless the header says otherwise.
    fn fields(&self) -> Result<Vec<Field>, Error> {
        let (_, names) = self.0.get("FIELDS").ok_or_else(|| self.invalid("FIELDS", "x y z"))?;
        let names: Vec<_> = names.split_whitespace().collect();
        let sizes = self.values::<usize>("SIZE", names.len())?;
        let kinds = self.values::<String>("TYPE", names.len())?;
        let counts = self.values::<u32>("COUNT", names.len())?;
        let mut fields = Vec::new();
        for (at, name) in names.into_iter().enumerate() {
            let kind = kinds.as_ref().map_or("F", |kinds| &kinds[at]);
            let scalar = Scalar::from_kind(kind, sizes.as_ref().map_or(4, |sizes| sizes[at]))
                .ok_or_else(|| {
                    self.invalid("TYPE", "I, U or F, each of a SIZE that it can have")
                })?;
            let count = counts.as_ref().map_or(1, |counts| counts[at] as usize);
            fields.extend((count > 0).then(|| Field { name: name.to_owned(), scalar, count }));
        }
        Ok(fields)
    }

    fn count(&self) -> Result<usize, Error> {
        let height = self.number("HEIGHT")?.unwrap_or(1);
        let grid = self.number("WIDTH")?.map(|width| width.saturating_mul(height));
        match (self.number("POINTS")?, grid.filter(|&grid| grid > 0)) {
            (Some(count), Some(grid)) if count != grid => {
                Err(self.invalid("POINTS", &format!("{grid}, which is WIDTH times HEIGHT")))
            }
            (count, grid) => count.or(grid).ok_or_else(|| self.invalid("POINTS", "their number")),
        }
    }
}

pub(super) fn read(input: &mut Input) -> Result<Header, Error> {
    let entries = Entries::read(input)?;
    let encoding = match entries.0["DATA"].1.trim().to_ascii_lowercase().as_str() {
        "ascii" => Encoding::Ascii,
        "binary" => Encoding::Binary,
        "binary_compressed" => Encoding::Compressed,
        _ => return Err(entries.invalid("DATA", "ascii, binary or binary_compressed")),
    };
    let pose = entries.values::<f64>("VIEWPOINT", 7)?.filter(|pose| *pose != NO_VIEWPOINT);
    let viewpoint = pose.map(|pose| Point3::from_slice(&pose[..3]));
    let header = Header { fields: entries.fields()?, count: entries.count()?, viewpoint, encoding };
    header.points()?;
    if header.count == 0 {
        return Err(Error::NoGeometry("the header declares 0 points".into()));
    }
    Ok(header)
}
