//! Numbers in binary records.

use rayon::prelude::*;

use crate::input::{Input, records_a_piece};
use crate::parts::Parts;
use crate::{Error, memory};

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
pub(crate) struct Layout {
    pub(crate) points: [Column; 3],
    pub(crate) normals: Option<[Column; 3]>,
}

/// Where a run of records goes. The lists that the layout does not fill are empty.
struct Target<'a> {
    single: &'a mut [[f32; 3]],
    double: &'a mut [[f64; 3]],
    normals: &'a mut [[f32; 3]],
}

impl Layout {
    /// The `count` records that `data` holds.
    pub(crate) fn decode(&self, data: &[u8], count: usize) -> Result<Parts, Error> {
        let (mut parts, run) = (self.allocate(count)?, records_a_piece(1));
        let targets = targets(&mut parts, run).into_par_iter().enumerate();
        targets.for_each(|(index, target)| self.fill(data, index * run, target));
        Ok(parts)
    }

    /// Consumes `count` records of `size` bytes, for which `input` has room.
    pub(crate) fn read(
        &self,
        input: &mut Input,
        count: usize,
        size: usize,
    ) -> Result<Parts, Error> {
        let mut parts = self.allocate(count)?;
        let targets = targets(&mut parts, records_a_piece(size));
        input.for_each_piece([count, size], targets, |data, target| self.fill(data, 0, target))?;
        input.consume(count * size);
        Ok(parts)
    }

    fn allocate(&self, count: usize) -> Result<Parts, Error> {
        let mut parts = Parts::default();
        if self.points.iter().all(|column| column.scalar.fits_single()) {
            parts.points.single = memory::zeros(count)?;
        } else {
            parts.points.double = memory::zeros(count)?;
        }
        parts.normals = memory::zeros(self.normals.map_or(0, |_| count))?;
        Ok(parts)
    }

    fn fill(&self, data: &[u8], first: usize, target: Target) {
        let skip = |it: Column| Column { offset: it.offset + first * it.stride, ..it };
        fill_triples(self.points.map(skip), data, target.single, |value| value as f32);
        fill_triples(self.points.map(skip), data, target.double, |value| value);
        if let Some(normals) = self.normals {
            fill_triples(normals.map(skip), data, target.normals, |value| value as f32);
        }
    }
}

fn targets(parts: &mut Parts, run: usize) -> Vec<Target<'_>> {
    let count = parts.points.len().div_ceil(run);
    let (mut single, mut double) =
        (parts.points.single.chunks_mut(run), parts.points.double.chunks_mut(run));
    let mut normals = parts.normals.chunks_mut(run);
    let target = |_| Target {
        single: single.next().unwrap_or_default(),
        double: double.next().unwrap_or_default(),
        normals: normals.next().unwrap_or_default(),
    };
    (0..count).map(target).collect()
}

fn fill_triples<T>(
    columns: [Column; 3],
    data: &[u8],
    triples: &mut [[T; 3]],
    cast: impl Fn(f64) -> T,
) {
    let all =
        |scalar| columns.iter().all(|it| (it.scalar, it.order) == (scalar, ByteOrder::Little));
    if all(Scalar::F32) {
        fill_alike(columns, data, triples, |bytes| cast(f32::from_le_bytes(bytes).into()));
    } else if all(Scalar::F64) {
        fill_alike(columns, data, triples, |bytes| cast(f64::from_le_bytes(bytes)));
    } else {
        for (record, triple) in triples.iter_mut().enumerate() {
            *triple = columns.map(|column| cast(column.get(data, record)));
        }
    }
}

/// The usual case, with a loop of its own for each type: three numbers of `N` bytes.
fn fill_alike<const N: usize, T>(
    [x, y, z]: [Column; 3],
    data: &[u8],
    triples: &mut [[T; 3]],
    decode: impl Fn([u8; N]) -> T,
) {
    let are_adjacent = (y.offset, z.offset) == (x.offset + N, x.offset + 2 * N);
    if are_adjacent && x.stride == 3 * N {
        let (numbers, _) = data[x.offset..].as_chunks();
        triples
            .as_flattened_mut()
            .iter_mut()
            .zip(numbers)
            .for_each(|(to, &from)| *to = decode(from));
    } else {
        for (record, triple) in triples.iter_mut().enumerate() {
            let number = |column: Column| decode(array(column.bytes(data, record)));
            *triple = [number(x), number(y), number(z)];
        }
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
