//! LZF, Lehmann's compression, as PCD uses it.

use crate::{Error, memory};

/// Three bytes stand for at most 264.
const BEST_RATIO: usize = 88;

/// Runs are copied in pieces of this fixed length where there is room, which needs no call.
const PIECE: usize = 32;

/// Unpacks `packed`, and fails unless that gives exactly `size` bytes.
pub(super) fn decompress(packed: &[u8], size: usize) -> Result<Vec<u8>, Error> {
    let damaged = || Error::Malformed("the compressed block is damaged".into());
    if size > packed.len().saturating_mul(BEST_RATIO) {
        return Err(damaged());
    }
    fill(memory::zeros(size + PIECE)?, packed, size).ok_or_else(damaged)
}

fn fill(mut data: Vec<u8>, mut packed: &[u8], size: usize) -> Option<Vec<u8>> {
    let mut filled = 0;
    while let Some(&control) = packed.split_off_first() {
        let (high, low) = (usize::from(control >> 5), usize::from(control & 31));
        let length = match high {
            0 => low + 1,
            7 => 9 + usize::from(*packed.split_off_first()?),
            _ => high + 2,
        };
        if filled + length > size {
            return None;
        }
        if high == 0 {
            match packed.first_chunk::<PIECE>() {
                Some(piece) => data[filled..][..PIECE].copy_from_slice(piece),
                None => data[filled..][..length].copy_from_slice(packed.get(..length)?),
            }
            packed = &packed[length..];
        } else {
            let distance = (low << 8) + usize::from(*packed.split_off_first()?) + 1;
            let from = filled.checked_sub(distance)?;
            if length <= distance.min(PIECE) {
                data.copy_within(from..from + PIECE, filled);
            } else {
                // The run may repeat bytes that it has just written.
                (0..length).for_each(|at| data[filled + at] = data[from + at]);
            }
        }
        filled += length;
    }
    data.truncate(size);
    (filled == size).then_some(data)
}
