//! Reduces an image to a small graph, 64 pixels at a time.
//!
//! Each row splits into *hills*: stretches that rise and then fall. A pixel reaches its hill's top
//! without going below its own level, so only hills need joining. Two hills of a row join at the
//! valley between them. Two rows join only where the lower of the two has a peak, since every other
//! crossing has a better one beside it.

use fearless_simd::prelude::*;

use crate::Connectivity;
use crate::pixel::sealed::Key;

/// Pixels a word of bits.
pub(crate) const WORD: usize = 64;

/// Keys start this far into their buffer, so that the first pixel has a left neighbour to load.
pub(crate) const MARGIN: usize = 1;

/// Up to 64 pixels of a row, one bit each.
#[derive(Clone, Copy)]
pub(crate) struct Word {
    /// Pixels that begin a run of equal keys.
    pub(crate) run_starts: u64,
    /// Pixels that begin a hill, apart from the row's first.
    hill_starts: u64,
    /// The hill that is under way when the word begins.
    first_hill: u32,
}

impl Word {
    #[inline(always)]
    fn hill(&self, bit: usize) -> u32 {
        self.first_hill + (self.hill_starts << (WORD - 1 - bit)).count_ones()
    }

    #[inline(always)]
    fn hill_before(&self, bit: usize) -> u32 {
        self.first_hill + (self.hill_starts & ((1 << bit) - 1)).count_ones()
    }
}

pub(crate) struct Rows<'a, S, K> {
    simd: S,
    /// With [`MARGIN`] before and [`WORD`] after.
    keys: &'a [K],
    size: [usize; 3],
    words_per_row: usize,
    pub(crate) words: Vec<Word>,
    pub(crate) hill_count: usize,
}

/// Where a sequence rises and falls from one pixel to the next.
#[derive(Default)]
struct Slopes {
    rises: u64,
    falls: u64,
}

/// The bits of `then` whose nearest earlier bit, of either set, is one of `first`.
///
/// An addition carries each bit of `first` across the gap; `carry` goes on to the next word.
#[inline(always)]
fn following(first: u64, then: u64, carry: &mut bool) -> u64 {
    let sum;
    (sum, *carry) = (!then).carrying_add(first, *carry);
    sum & then
}

#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize % WORD);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

impl<'a, S: Simd, K: Key> Rows<'a, S, K> {
    #[inline(always)]
    pub(crate) fn new(simd: S, keys: &'a [K], size: [usize; 3]) -> Self {
        let (words_per_row, row_count) = (size[0].div_ceil(WORD), size[1] * size[2]);
        let words = Vec::with_capacity(words_per_row * row_count);
        let mut rows = Self { simd, keys, size, words_per_row, words, hill_count: 0 };
        let mut hill = 0;
        for row in 0..row_count {
            let mut falling = false;
            for x in (0..size[0]).step_by(WORD) {
                let Slopes { rises, falls } = rows.slopes([row, row], x);
                let hill_starts = following(falls, rises, &mut falling);
                let run_starts = rises | falls | u64::from(x == 0);
                rows.words.push(Word { run_starts, hill_starts, first_hill: hill });
                hill += hill_starts.count_ones();
            }
            hill += 1;
        }
        rows.hill_count = hill as usize;
        rows
    }

    /// The keys of a word, preceded by the key to its left.
    #[inline(always)]
    pub(crate) fn window(&self, row: usize, x: usize) -> &'a [K; WORD + MARGIN] {
        self.keys[row * self.size[0] + x..].first_chunk().expect("the keys are padded")
    }

    #[inline(always)]
    fn word(&self, row: usize, x: usize) -> Word {
        self.words[row * self.words_per_row + x / WORD]
    }

    /// The pixels of the word at `x` that lie in the row and have a left neighbour.
    #[inline(always)]
    fn inner(&self, x: usize) -> u64 {
        (u64::MAX >> (x + WORD).saturating_sub(self.size[0])) & !u64::from(x == 0)
    }

    /// The slopes of the lower of two rows.
    #[inline(always)]
    fn slopes(&self, rows: [usize; 2], x: usize) -> Slopes {
        let (upper, lower) = (self.window(rows[0], x), self.window(rows[1], x));
        let mut slopes = Slopes::default();
        for at in (0..WORD).step_by(K::Native::<S>::LEN) {
            let left = self.load(upper, at).min(self.load(lower, at));
            let here = self.load(upper, at + 1).min(self.load(lower, at + 1));
            slopes.rises |= here.simd_gt(left).to_bitmask() << at;
            slopes.falls |= here.simd_lt(left).to_bitmask() << at;
        }
        Slopes { rises: slopes.rises & self.inner(x), falls: slopes.falls & self.inner(x) }
    }

    /// The pixels of `rows[1]` that, with the one to their left in `rows[0]`, top both of the
    /// other two pixels of their square. No other diagonal joins anything new.
    #[inline(always)]
    fn saddles(&self, rows: [usize; 2], x: usize) -> u64 {
        let (from, to) = (self.window(rows[0], x), self.window(rows[1], x));
        let mut saddles = 0;
        for at in (0..WORD).step_by(K::Native::<S>::LEN) {
            let diagonal = self.load(from, at).min(self.load(to, at + 1));
            let around = self.load(from, at + 1).max(self.load(to, at));
            saddles |= diagonal.simd_gt(around).to_bitmask() << at;
        }
        saddles & self.inner(x)
    }

    /// The pixels whose left neighbour has a higher pixel above or below it. Across a valley one
    /// pixel wide, that pixel joins the two hills at a higher level.
    #[inline(always)]
    fn bridged(&self, row: usize, x: usize) -> u64 {
        let y = row % self.size[1];
        let above = self.window(row - usize::from(y > 0), x);
        let below = self.window(row + usize::from(y + 1 < self.size[1]), x);
        let (here, mut bridged) = (self.window(row, x), 0);
        for at in (0..WORD).step_by(K::Native::<S>::LEN) {
            let higher = self.load(above, at).max(self.load(below, at));
            bridged |= higher.simd_gt(self.load(here, at)).to_bitmask() << at;
        }
        bridged
    }

    /// The pixels to whose left the straight crossing has a higher diagonal one beside it.
    #[inline(always)]
    fn outdone(&self, rows: [usize; 2], x: usize) -> u64 {
        let (upper, lower) = (self.window(rows[0], x), self.window(rows[1], x));
        let (mut from_right, mut from_left) = (0, 0);
        for at in (0..WORD).step_by(K::Native::<S>::LEN) {
            let (a, b) = (self.load(upper, at), self.load(upper, at + 1));
            let (c, d) = (self.load(lower, at), self.load(lower, at + 1));
            let diagonal = a.min(d).max(b.min(c));
            from_right |= diagonal.simd_gt(a.min(c)).to_bitmask() << at;
            from_left |= diagonal.simd_gt(b.min(d)).to_bitmask() << at;
        }
        from_right | (from_left & self.inner(x)) << 1
    }

    #[inline(always)]
    fn load(&self, keys: &[K], at: usize) -> K::Native<S> {
        K::Native::<S>::from_slice(self.simd, &keys[at..][..K::Native::<S>::LEN])
    }

    /// Visits the key and the hill of every run of equal keys, in the order of the pixels.
    #[inline(always)]
    pub(crate) fn for_each_run(&self, mut visit: impl FnMut(K, u32)) {
        for (row, words) in self.words.chunks_exact(self.words_per_row).enumerate() {
            for (index, word) in words.iter().enumerate() {
                let keys = self.window(row, index * WORD);
                for bit in set_bits(word.run_starts) {
                    visit(keys[bit + MARGIN], word.hill(bit));
                }
            }
        }
    }

    /// Visits enough pairs of hills, each with the key at which it joins, to make every component.
    #[inline(always)]
    pub(crate) fn for_each_join(
        &self,
        connectivity: Connectivity,
        mut visit: impl FnMut(K, [u32; 2]),
    ) {
        let earlier_rows: &[[isize; 2]] = match connectivity {
            Connectivity::Sides => &[[-1, 0], [0, -1]],
            Connectivity::Corners => &[[-1, 0], [-1, -1], [0, -1], [1, -1]],
        };
        let height = self.size[1];
        for (row, words) in self.words.chunks_exact(self.words_per_row).enumerate() {
            for (index, word) in words.iter().enumerate() {
                let keys = self.window(row, index * WORD);
                let mut valleys = word.hill_starts;
                if connectivity == Connectivity::Corners && valleys != 0 {
                    valleys &= !(word.run_starts << 1 & self.bridged(row, index * WORD));
                }
                for bit in set_bits(valleys) {
                    let hill = word.hill(bit);
                    visit(keys[bit], [hill - 1, hill]);
                }
            }
            for &[dy, dz] in earlier_rows {
                let y = (row % height).checked_add_signed(dy).filter(|&y| y < height);
                let Some((y, z)) = y.zip((row / height).checked_add_signed(dz)) else { continue };
                let other = z * height + y;
                self.join_straight([other, row], connectivity, &mut visit);
                if connectivity == Connectivity::Corners {
                    self.join_diagonally([other, row], &mut visit);
                    self.join_diagonally([row, other], &mut visit);
                }
            }
        }
    }

    #[inline(always)]
    fn join_straight(
        &self,
        rows: [usize; 2],
        connectivity: Connectivity,
        visit: &mut impl FnMut(K, [u32; 2]),
    ) {
        let mut rising = true;
        for x in (0..self.size[0]).step_by(WORD) {
            let Slopes { rises, falls } = self.slopes(rows, x);
            let (upper, lower) = (self.window(rows[0], x), self.window(rows[1], x));
            let words = [self.word(rows[0], x), self.word(rows[1], x)];
            // A peak is the pixel before the first fall after a rise.
            let mut peaks = following(rises, falls, &mut rising);
            if connectivity == Connectivity::Corners && peaks != 0 {
                peaks &= !self.outdone(rows, x);
            }
            for bit in set_bits(peaks) {
                let hills = [words[0].hill_before(bit), words[1].hill_before(bit)];
                visit(upper[bit].min(lower[bit]), hills);
            }
        }
        if rising {
            let x = self.size[0] - 1;
            let key = self.window(rows[0], x)[MARGIN].min(self.window(rows[1], x)[MARGIN]);
            visit(key, rows.map(|row| self.word(row, x).hill(x % WORD)));
        }
    }

    #[inline(always)]
    fn join_diagonally(&self, rows: [usize; 2], visit: &mut impl FnMut(K, [u32; 2])) {
        for x in (0..self.size[0]).step_by(WORD) {
            let (from, to) = (self.window(rows[0], x), self.window(rows[1], x));
            let words = [self.word(rows[0], x), self.word(rows[1], x)];
            for bit in set_bits(self.saddles(rows, x)) {
                visit(from[bit].min(to[bit + 1]), [words[0].hill_before(bit), words[1].hill(bit)]);
            }
        }
    }
}
