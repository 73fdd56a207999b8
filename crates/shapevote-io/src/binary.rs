//! Numbers in binary records.

use rayon::prelude::*;

use crate::Error;
use crate::input::{BATCH, Input};
use crate::parts::{Parts, Triples};

/// Fewer records than this are decoded sooner than another thread wakes up.
pub(crate) const RECORDS_A_TASK: usize = 1 << 14;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum ByteOrder {
    Little,
    Big,
}

/// The type of a stored number.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Scalar {
    /// From a kind (`I`, `U` or `F`, in either case) and a size in bytes, as PCD and NPY give it.
    pub(crate) fn from_kind(kind: &str, size: usize) -> Option<Self> {
        Some(match (kind.to_ascii_uppercase().as_str(), size) {
            ("I", 1) => Self::I8,
            ("U", 1) => Self::U8,
            ("I", 2) => Self::I16,
            ("U", 2) => Self::U16,
            ("I", 4) => Self::I32,
            ("U", 4) => Self::U32,
            ("I", 8) => Self::I64,
            ("U", 8) => Self::U64,
            ("F", 4) => Self::F32,
            ("F", 8) => Self::F64,
            _ => return None,
        })
    }

    #[inline]
    pub(crate) fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    fn fits_single(self) -> bool {
        self.size() <= 2 || self == Self::F32
    }

    /// The number at the start of `bytes`, which are enough for it.
    #[inline]
    pub(crate) fn decode(self, bytes: &[u8], order: ByteOrder) -> f64 {
        macro_rules! decode {
            ($kind:ty) => {
                match order {
                    ByteOrder::Little => <$kind>::from_le_bytes(array(bytes)) as f64,
                    ByteOrder::Big => <$kind>::from_be_bytes(array(bytes)) as f64,
                }
            };
        }
        match self {
            Self::I8 => decode!(i8),
            Self::U8 => decode!(u8),
            Self::I16 => decode!(i16),
            Self::U16 => decode!(u16),
            Self::I32 => decode!(i32),
            Self::U32 => decode!(u32),
            Self::I64 => decode!(i64),
            Self::U64 => decode!(u64),
            Self::F32 => decode!(f32),
            Self::F64 => decode!(f64),
        }
    }
}

/// The first `N` of `bytes`, which are at least that many.
#[inline]
pub(crate) fn array<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let mut array = [0; N];
    array.copy_from_slice(&bytes[..N]);
    array
}

/// Where one number of each record lies: at `offset + record * stride`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Column {
    pub(crate) offset: usize,
    pub(crate) stride: usize,
    pub(crate) scalar: Scalar,
    pub(crate) order: ByteOrder,
}

impl Column {
    #[inline]
    fn bytes<'a>(&self, data: &'a [u8], record: usize) -> &'a [u8] {
        &data[self.offset + record * self.stride..]
    }

    #[inline]
    pub(crate) fn get(&self, data: &[u8], record: usize) -> f64 {
        self.scalar.decode(self.bytes(data, record), self.order)
    }
}

/// The columns of a table that hold geometry.
#[derive(Default)]
pub(crate) struct Layout {
    pub(crate) points: Option<[Column; 3]>,
    pub(crate) normals: Option<[Column; 3]>,
}

impl Layout {
    /// Adds the `count` records that `data` holds to `parts`.
    pub(crate) fn decode(&self, data: &[u8], count: usize, parts: &mut Parts) {
        for (columns, triples) in self.targets(parts) {
            decode_triples(columns, data, count, triples);
        }
    }

    /// Consumes `count` records of `size` bytes, for which `input` has room.
    pub(crate) fn read(
        &self,
        input: &mut Input,
        count: usize,
        size: usize,
        parts: &mut Parts,
    ) -> Result<(), Error> {
        for (columns, triples) in self.targets(parts) {
            if fit_single(columns) {
                triples.single.reserve_exact(count);
            } else {
                triples.double.reserve_exact(count);
            }
        }
        let mut left = if size == 0 { 0 } else { count };
        while left > 0 {
            let records = left.min(BATCH.div_ceil(size));
            self.decode(input.take(records * size)?, records, parts);
            left -= records;
        }
        Ok(())
    }

    fn targets<'a>(
        &self,
        parts: &'a mut Parts,
    ) -> impl Iterator<Item = ([Column; 3], &'a mut Triples)> {
        let points = self.points.map(|columns| (columns, &mut parts.points));
        points.into_iter().chain(self.normals.map(|columns| (columns, &mut parts.normals)))
    }
}

fn fit_single(columns: [Column; 3]) -> bool {
    columns.iter().all(|column| column.scalar.fits_single())
}

fn decode_triples(columns: [Column; 3], data: &[u8], count: usize, triples: &mut Triples) {
    let [x, y, z] = columns;
    let all =
        |scalar| columns.iter().all(|it| (it.scalar, it.order) == (scalar, ByteOrder::Little));
    let any = |record| [x.get(data, record), y.get(data, record), z.get(data, record)];
    let bytes = |record| [x.bytes(data, record), y.bytes(data, record), z.bytes(data, record)];
    if all(Scalar::F32) {
        extend(&mut triples.single, count, |at| bytes(at).map(|it| f32::from_le_bytes(array(it))));
    } else if all(Scalar::F64) {
        extend(&mut triples.double, count, |at| bytes(at).map(|it| f64::from_le_bytes(array(it))));
    } else if fit_single(columns) {
        extend(&mut triples.single, count, |at| any(at).map(|value| value as f32));
    } else {
        extend(&mut triples.double, count, any);
    }
}

/// Appends `count` items, on all threads if they are many.
pub(crate) fn extend<T: Send>(items: &mut Vec<T>, count: usize, item: impl Fn(usize) -> T + Sync) {
    if count < 2 * RECORDS_A_TASK {
        items.extend((0..count).map(item));
    } else {
        items.par_extend((0..count).into_par_iter().with_min_len(RECORDS_A_TASK).map(&item));
    }
}

/// The three of `items` that have the names of one of the `spellings`, in either case.
pub(crate) fn find_triple<'a, T>(
    spellings: &[[&str; 3]],
    names: impl Iterator<Item = (&'a str, T)> + Clone,
) -> Option<[T; 3]> {
    spellings.iter().find_map(|spelling| {
        let [x, y, z] = spelling.map(|wanted| {
            names.clone().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|found| found.1)
        });
        Some([x?, y?, z?])
    })
}

/// What the columns of points are called.
pub(crate) const POINT_NAMES: &[[&str; 3]] = &[["x", "y", "z"]];

/// What the columns of normals are called.
pub(crate) const NORMAL_NAMES: &[[&str; 3]] =
    &[["nx", "ny", "nz"], ["normal_x", "normal_y", "normal_z"], ["normalx", "normaly", "normalz"]];
