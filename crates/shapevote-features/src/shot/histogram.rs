//! Each neighbour's shares are worked out in vectors, and then added up as integers, which is
//! quicker than adding floats to memory and does not depend on the neighbours' order.

use std::f32::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4};

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use nalgebra::Rotation3;

use super::support::{Support, axis, dot, load};
use super::{COSINE_BINS, SHOT_LEN, normalise};

/// A share is one word: the entry in the low bits, and the weight above them.
const ENTRY_BITS: u32 = 9;
/// A weight of 1. Weights reach 4, and so fill the rest of the word.
const UNIT_WEIGHT: f32 = (1 << 20) as f32;
/// A neighbour adds to its own entry, and to one beside it along each of four dimensions.
const SHARES: usize = 5;
/// Neighbours whose shares are worked out before any is added; they fit the first-level cache.
const BATCH: usize = 256;

/// `acos(x) / sqrt(1 − x)` on [0, 1], highest power first (Abramowitz and Stegun 4.4.46).
const ACOS: [f32; 8] = [
    -0.001_262_491_1,
    0.006_670_09,
    -0.017_088_126,
    0.030_891_88,
    -0.050_174_303,
    0.088_978_99,
    -0.214_598_8,
    FRAC_PI_2,
];
/// `atan(x) / x` in powers of x² on [0, 1] (Abramowitz and Stegun 4.4.49).
const ATAN: [f32; 9] = [
    0.002_866_225_7,
    -0.016_165_737,
    0.042_909_615,
    -0.075_289_64,
    0.106_562_64,
    -0.142_089,
    0.199_935_51,
    -0.333_331_44,
    1.0,
];

/// Writes the descriptor; false if no neighbour has a normal.
#[simd]
pub(super) fn fill<S: Simd>(
    simd: S,
    support: &Support,
    frame: &Rotation3<f32>,
    descriptor: &mut [f32; SHOT_LEN],
) -> bool {
    let width = S::f32s::LEN;
    let mut sums = [0_u64; 1 << ENTRY_BITS];
    let mut batch = [[0_u32; BATCH]; SHARES];
    for first in (0..support.len).step_by(BATCH) {
        let count = BATCH.min(support.len - first);
        for at in (0..count).step_by(width) {
            let offsets = load(simd, &support.offsets, first + at);
            let cosine = S::f32s::from_slice(simd, &support.cosines[first + at..][..width]);
            let shares = shares(simd, offsets, cosine, frame, support.radius);
            for (words, (entry, weight)) in batch.iter_mut().zip(shares) {
                let entry = entry.to_int::<S::i32s>();
                let weight = weight.mul_add(UNIT_WEIGHT, 0.5).to_int::<S::i32s>();
                let word: S::u32s = (weight << ENTRY_BITS | entry).bitcast();
                let word = cosine.is_finite().select(word, S::u32s::splat(simd, 0));
                word.store_slice(&mut words[at..at + width]);
            }
        }
        for neighbour in 0..count {
            for words in &batch {
                let word = words[neighbour];
                sums[word as usize % sums.len()] += u64::from(word >> ENTRY_BITS);
            }
        }
    }
    descriptor.iter_mut().zip(sums).for_each(|(value, sum)| *value = sum as i64 as f32);
    normalise(descriptor)
}

/// The entries that each neighbour adds to, with the weights.
///
/// The four linear interpolations are added, not multiplied. Each gives `1 − |offset|` to the
/// neighbour's own entry and `|offset|` to the next one, unless that lies outside the sphere.
#[inline(always)]
fn shares<S: Simd>(
    simd: S,
    offsets: [S::f32s; 3],
    cosine: S::f32s,
    frame: &Rotation3<f32>,
    radius: f32,
) -> [(S::f32s, S::f32s); SHARES] {
    const UPPER: f32 = COSINE_BINS as f32;
    const OUTER: f32 = 2.0 * UPPER;
    const SECTOR: f32 = 4.0 * UPPER;
    let [x, y, z] = offsets;
    let distance = (x * x + y * y + z * z).sqrt();
    let height = dot::<S>(offsets, axis(frame, 2));

    let scaled = cosine.clamp(-1.0, 1.0).mul_add(5.0, 5.0);
    let bin = (scaled + 0.5).floor();
    let bin_offset = scaled - bin;
    // PCL wraps at ten bins, not eleven, so the share from bin 9 to bin 10 lands in bin 0.
    let next_bin = wrap(simd, bin + pick(simd, bin_offset.simd_gt(0.0), 1.0, -1.0), 10.0);

    let is_outer = distance.simd_gt(0.5 * radius);
    let to_other_shell = -distance.mul_add(2.0 / radius, -1.0).abs() + 0.5;

    let is_upper = height.simd_gt(0.0);
    let sine = (height.abs() / distance).min(1.0);
    let from_pole = (-sine + 1.0).sqrt() * polynomial(simd, sine, &ACOS);
    let to_other_half = from_pole.mul_add(FRAC_2_PI, -0.5);

    let (x, y) = (dot::<S>(offsets, axis(frame, 0)), dot::<S>(offsets, axis(frame, 1)));
    let (sector, sector_offset) = azimuth(simd, x, y);
    let next_sector = wrap(simd, sector + pick(simd, sector_offset.simd_gt(0.0), 1.0, -1.0), 8.0);
    let has_azimuth = x.simd_ne(0.0) | y.simd_ne(0.0);
    let to_next_sector = has_azimuth.select(sector_offset.abs(), S::f32s::splat(simd, 0.0));

    let in_sector = pick(simd, is_outer, OUTER, 0.0) + pick(simd, is_upper, UPPER, 0.0) + bin;
    let own = sector.mul_add(SECTOR, in_sector);
    let shed = bin_offset.abs() + to_other_shell.abs() + to_other_half.abs() + to_next_sector;
    [
        (own, pick(simd, has_azimuth, 4.0, 3.0) - shed),
        (own - bin + next_bin, bin_offset.abs()),
        (own + pick(simd, is_outer, -OUTER, OUTER), to_other_shell.max(0.0)),
        (own + pick(simd, is_upper, -UPPER, UPPER), to_other_half.max(0.0)),
        (next_sector.mul_add(SECTOR, in_sector), to_next_sector),
    ]
}

/// The sector, 0 to 7 from −180°, and the offset from its middle, in sectors.
///
/// Comparisons find the sector, so that a point on an edge goes to the lower one, as in PCL.
#[inline(always)]
fn azimuth<S: Simd>(simd: S, x: S::f32s, y: S::f32s) -> (S::f32s, S::f32s) {
    let is_left = x.simd_lt(0.0) | (x.simd_eq(0.0) & y.simd_le(0.0));
    let is_below = y.simd_lt(0.0) | (y.simd_eq(0.0) & x.simd_ge(0.0));
    let (x, y) = (x.abs(), y.abs());
    let is_steep = y.simd_gt(x) | (y.simd_eq(x) & (is_left ^ is_below));
    let sector = pick(simd, is_steep, 1.0, 0.0);
    let sector = is_left.select(-sector + 3.0, sector);
    let sector = is_below.select(-sector + 3.0, sector + 4.0);

    let slope = x.min(y) / x.max(y);
    let angle = slope * polynomial(simd, slope * slope, &ATAN);
    let offset = angle.mul_add(1.0 / FRAC_PI_4, -0.5);
    (sector, (is_steep ^ is_left ^ is_below).select(-offset, offset))
}

#[inline(always)]
fn pick<S: Simd>(simd: S, mask: S::mask32s, if_true: f32, if_false: f32) -> S::f32s {
    mask.select(S::f32s::splat(simd, if_true), S::f32s::splat(simd, if_false))
}

/// A value at most one period out of range, brought into it.
#[inline(always)]
fn wrap<S: Simd>(simd: S, value: S::f32s, period: f32) -> S::f32s {
    value + pick(simd, value.simd_lt(0.0), period, 0.0)
        - pick(simd, value.simd_ge(period), period, 0.0)
}

#[inline(always)]
fn polynomial<S: Simd>(simd: S, x: S::f32s, coefficients: &[f32]) -> S::f32s {
    let mut sum = S::f32s::splat(simd, coefficients[0]);
    for &coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, coefficient);
    }
    sum
}
