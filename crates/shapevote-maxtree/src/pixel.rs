//! The pixel types, and how each becomes small whole keys that a counting sort can order.

use std::fmt::Debug;

/// A type of pixel: `u8`, `u16`, `i16`, `u32`, `f32` or `f64`.
pub trait Pixel: Copy + PartialOrd + Into<f64> + Debug + Send + Sync + sealed::Keyed {}

pub(crate) mod sealed {
    use fearless_simd::SimdIntElement;

    pub trait Key: SimdIntElement + Into<u32> + Default {}

    impl Key for u8 {}
    impl Key for u16 {}
    impl Key for u32 {}

    pub trait Keyed: Sized {
        type Key: Key;
        const ALWAYS_FINITE: bool;
        /// What a filter writes where a pixel was masked out.
        const MISSING: Self;

        fn is_finite(&self) -> bool;
        fn from_f64(value: f64) -> Self;

        /// Appends one key a pixel, in the pixels' order; gives the way back from key to pixel.
        fn append_keys(
            pixels: &[Self],
            keys: &mut Vec<Self::Key>,
        ) -> impl Fn(u32) -> Self + use<Self>;
    }
}

macro_rules! keyed_by_value {
    ($($pixel:ty => $key:ty),*) => {$(
        impl Pixel for $pixel {}

        impl sealed::Keyed for $pixel {
            type Key = $key;
            const ALWAYS_FINITE: bool = true;
            const MISSING: Self = 0;

            fn is_finite(&self) -> bool {
                true
            }

            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn append_keys(pixels: &[Self], keys: &mut Vec<$key>) -> impl Fn(u32) -> Self + use<> {
                keys.extend(pixels.iter().map(|&pixel| (pixel ^ Self::MIN) as $key));
                |key| key as Self ^ Self::MIN
            }
        }
    )*};
}

macro_rules! keyed_by_rank {
    ($($pixel:ty => $missing:expr),*) => {$(
        impl Pixel for $pixel {}

        impl sealed::Keyed for $pixel {
            type Key = u32;
            const ALWAYS_FINITE: bool = false;
            const MISSING: Self = $missing;

            #[inline(always)]
            fn is_finite(&self) -> bool {
                f64::from(*self).is_finite()
            }

            fn from_f64(value: f64) -> Self {
                value as Self
            }

            fn append_keys(pixels: &[Self], keys: &mut Vec<u32>) -> impl Fn(u32) -> Self + use<> {
                let distinct = append_ranks(pixels, keys);
                move |rank| distinct[rank as usize]
            }
        }
    )*};
}

keyed_by_value!(u8 => u8, u16 => u16, i16 => u16);
keyed_by_rank!(u32 => 0, f32 => f32::NAN, f64 => f64::NAN);

/// Appends each pixel's rank among the distinct values, and gives those values.
fn append_ranks<T: Pixel>(pixels: &[T], ranks: &mut Vec<u32>) -> Vec<T> {
    let mut runs = Vec::new();
    let mut start = 0;
    for run in pixels.chunk_by(|&a, &b| sortable(a) == sortable(b)) {
        runs.push((sortable(run[0]), start, run.len() as u32));
        start += run.len() as u32;
    }
    runs.sort_unstable_by_key(|run| run.0);

    let offset = ranks.len();
    ranks.resize(offset + pixels.len(), 0);
    let mut distinct = Vec::new();
    for equal in runs.chunk_by(|a, b| a.0 == b.0) {
        for &(_, start, length) in equal {
            ranks[offset + start as usize..][..length as usize].fill(distinct.len() as u32);
        }
        distinct.push(pixels[equal[0].1 as usize]);
    }
    distinct
}

/// An integer that orders as the value does, with the two zeros equal.
fn sortable<T: Pixel>(pixel: T) -> i64 {
    let bits = (pixel.into() + 0.0).to_bits() as i64;
    if bits < 0 { bits ^ i64::MAX } else { bits }
}
