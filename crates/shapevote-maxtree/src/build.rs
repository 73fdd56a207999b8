//! From pixels to a tree: keys, hills, a counting sort, merging, and the node of each pixel.

use fearless_simd::{Level, Simd, dispatch};

use crate::merge::Merger;
use crate::pixel::sealed::Key;
use crate::rows::{MARGIN, Rows, WORD, set_bits};
use crate::{ComponentTree, Connectivity, Image, NO_NODE, Pixel};

/// Which extremes are the leaves.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Leaves {
    Maxima,
    Minima,
}

pub(crate) fn build<T: Pixel>(
    level: Level,
    image: &Image<T>,
    connectivity: Connectivity,
    leaves: Leaves,
) -> ComponentTree<T> {
    let mut keys = Vec::with_capacity(MARGIN + image.pixels.len() + WORD);
    keys.resize(MARGIN, T::Key::default());
    let pixel_of = T::append_keys(image.pixels, &mut keys);
    let validity = dispatch!(level, _ => image.validity());
    let validity = validity.as_deref();
    let range = dispatch!(level, _ => normalise(&mut keys[MARGIN..], validity, leaves));
    let Some([low, high]) = range else {
        let node_map = vec![NO_NODE; image.pixels.len()];
        return ComponentTree { size: image.size, parents: vec![], levels: vec![], node_map };
    };
    keys.resize(keys.len() + WORD, T::Key::default());

    let key_count = (high - low) as usize + 1;
    let Nodes { parents, counts, mut node_map } =
        dispatch!(level, simd => grow(simd, &keys, key_count, image.size, connectivity));
    if let Some(validity) = validity {
        dispatch!(level, _ => mask_out(&mut node_map, validity));
    }
    let mut levels = Vec::with_capacity(parents.len());
    for &(key, count) in counts.iter().rev() {
        let pixel = pixel_of(if leaves == Leaves::Maxima { low + key } else { high - key });
        levels.extend(std::iter::repeat_n(pixel, count as usize));
    }
    ComponentTree { size: image.size, parents, levels, node_map }
}

/// Makes the keys rise from 0 at the root, and gives their former range, if any is valid.
///
/// Masked pixels get the root's key, so that separate pieces share the root.
#[inline(always)]
fn normalise<K: Key>(keys: &mut [K], valid: Option<&[bool]>, leaves: Leaves) -> Option<[u32; 2]> {
    let zero = K::default();
    let (mut low, mut high) = (!zero, zero);
    match valid {
        None => keys.iter().for_each(|&key| (low, high) = (low.min(key), high.max(key))),
        Some(valid) => keys.iter().zip(valid).for_each(|(&key, &is_valid)| {
            low = low.min(if is_valid { key } else { !zero });
            high = high.max(if is_valid { key } else { zero });
        }),
    }
    if low > high {
        return None;
    }
    match leaves {
        Leaves::Maxima => keys.iter_mut().for_each(|key| *key = low.max(*key) - low),
        Leaves::Minima => keys.iter_mut().for_each(|key| *key = high - high.min(*key)),
    }
    for (key, &is_valid) in keys.iter_mut().zip(valid.unwrap_or_default()) {
        *key = if is_valid { *key } else { zero };
    }
    Some([low.into(), high.into()])
}

#[inline(always)]
fn mask_out(node_map: &mut [u32], validity: &[bool]) {
    for (node, &is_valid) in node_map.iter_mut().zip(validity) {
        *node = if is_valid { *node } else { NO_NODE };
    }
}

struct Nodes {
    parents: Vec<u32>,
    /// Each key that occurs, from the highest down, and the number of its nodes.
    counts: Vec<(u32, u32)>,
    node_map: Vec<u32>,
}

/// Items in the order of their keys, and where each key's items start or, once filled, end.
struct Buckets<I> {
    cursors: Vec<u32>,
    items: Vec<I>,
}

impl<I: Copy + Default> Buckets<I> {
    fn with_counts(mut counts: Vec<u32>) -> Self {
        let mut total = 0;
        for count in &mut counts {
            total += std::mem::replace(count, total);
        }
        Self { cursors: counts, items: vec![I::default(); total as usize] }
    }

    #[inline(always)]
    fn next(&mut self, key: impl Key) -> &mut I {
        let cursor = &mut self.cursors[key.into() as usize];
        *cursor += 1;
        &mut self.items[*cursor as usize - 1]
    }

    #[inline(always)]
    fn filled(&mut self, key: usize) -> &mut [I] {
        let start = key.checked_sub(1).map_or(0, |before| self.cursors[before]);
        &mut self.items[start as usize..self.cursors[key] as usize]
    }

    fn rewind(&mut self) {
        self.cursors.rotate_right(1);
        self.cursors[0] = 0;
    }
}

#[inline(always)]
fn grow<S: Simd, K: Key>(
    simd: S,
    keys: &[K],
    key_count: usize,
    size: [usize; 3],
    connectivity: Connectivity,
) -> Nodes {
    let rows = Rows::new(simd, keys, size);
    let (mut run_counts, mut join_counts) = (vec![0; key_count], vec![0; key_count]);
    rows.for_each_run(|key, _| run_counts[key.into() as usize] += 1);
    rows.for_each_join(connectivity, |key, _| join_counts[key.into() as usize] += 1);
    let mut runs = Buckets::with_counts(run_counts);
    let mut joins = Buckets::with_counts(join_counts);
    rows.for_each_run(|key, hill| *runs.next(key) = hill);
    rows.for_each_join(connectivity, |key, hills| *joins.next(key) = hills);

    let (parents, counts) = merge(rows.hill_count, joins, &mut runs);
    runs.rewind();
    let node_map = paint(&rows, size, runs, parents.len() as u32);
    Nodes { parents, counts, node_map }
}

fn merge(
    hill_count: usize,
    mut joins: Buckets<[u32; 2]>,
    runs: &mut Buckets<u32>,
) -> (Vec<u32>, Vec<(u32, u32)>) {
    let mut merger = Merger::new(hill_count);
    let (mut counts, mut node_count) = (Vec::new(), 0);
    for key in (0..runs.cursors.len()).rev() {
        if !runs.filled(key).is_empty() {
            let before = node_count;
            node_count = merger.descend(joins.filled(key), runs.filled(key));
            counts.push((key as u32, (node_count - before) as u32));
        }
    }
    (merger.into_parents(), counts)
}

/// Each pixel's node. Walking the runs in the same order again finds each one's place in the sort.
#[inline(always)]
fn paint<S: Simd, K: Key>(
    rows: &Rows<S, K>,
    [width, height, depth]: [usize; 3],
    mut runs: Buckets<u32>,
    node_count: u32,
) -> Vec<u32> {
    let mut node_map = Vec::with_capacity(width * height * depth + WORD);
    // Twice as long as needed, so that a masked index needs no bounds check.
    let mut nodes = [0; 2 * WORD];
    for (row, words) in rows.words.chunks_exact(width.div_ceil(WORD)).enumerate() {
        for (index, word) in words.iter().enumerate() {
            let keys = rows.window(row, index * WORD);
            let mut count = 0;
            for bit in set_bits(word.run_starts) {
                count += 1;
                nodes[count % nodes.len()] = node_count - *runs.next(keys[bit + MARGIN]);
            }
            match count {
                0 => node_map.extend_from_slice(&[nodes[0]; WORD]),
                WORD => node_map.extend_from_slice(&nodes[1..=WORD]),
                _ => {
                    node_map.extend((0..WORD).map(|bit| {
                        nodes[(word.run_starts << (WORD - 1 - bit)).count_ones() as usize]
                    }))
                }
            }
            nodes[0] = nodes[count];
        }
        node_map.truncate((row + 1) * width);
    }
    node_map
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_same_at_every_width<T: Pixel>(pixels: &[T]) {
        #[allow(unused_mut)]
        let mut levels = vec![Level::baseline()];
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        {
            levels.extend(Level::new().as_sse4_2().map(Level::Sse4_2));
            levels.extend(Level::new().as_avx2().map(Level::Avx2));
        }
        let image = Image::volume(pixels, [150, 5, 3]).unwrap();
        let tree = |level| build(level, &image, Connectivity::Corners, Leaves::Maxima);
        levels.into_iter().for_each(|level| assert_eq!(tree(level), tree(Level::new())));
    }

    #[test]
    fn every_vector_width_gives_the_same_tree() {
        let mut rng = fastrand::Rng::with_seed(1);
        assert_same_at_every_width(&[(); 2250].map(|()| rng.u8(..)));
        assert_same_at_every_width(&[(); 2250].map(|()| rng.u16(..)));
        assert_same_at_every_width(&[(); 2250].map(|()| rng.f32()));
    }
}
