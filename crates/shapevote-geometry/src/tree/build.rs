use nalgebra::Point3;

use super::{LANES, Node, PointBlock};

/// Smaller halves are not worth another thread.
const PARALLEL_POINTS: usize = 1024;

/// The longest side of this many points' box stands for that of them all.
const AXIS_SAMPLE: usize = 32;

#[derive(Clone, Copy)]
#[repr(align(16))]
struct Entry {
    /// Coordinates as integers of the same order, which compare faster.
    keys: [i32; 3],
    index: u32,
}

/// Turns a float's bits into an integer that sorts as the float does, and back.
fn flip(bits: i32) -> i32 {
    bits ^ ((bits >> 31) & i32::MAX)
}

fn coordinate(key: i32) -> f32 {
    f32::from_bits(flip(key) as u32)
}

/// The finite points in k-d order, and the input index of each.
pub(super) fn sort(points: &[Point3<f32>]) -> (Vec<PointBlock>, Vec<u32>) {
    let mut entries = Vec::with_capacity(points.len());
    entries.extend(
        points
            .iter()
            .zip(0..=u32::MAX)
            .filter(|(point, _)| point.iter().all(|c| c.is_finite()))
            .map(|(point, index)| Entry {
                keys: [point.x, point.y, point.z].map(|c| flip(c.to_bits() as i32)),
                index,
            }),
    );
    split(&mut entries);
    let blocks = PointBlock::pack(entries.iter().map(|entry| entry.keys.map(coordinate)));
    (blocks, entries.iter().map(|entry| entry.index).collect())
}

/// Splits at a power of two, so that every aligned run of 16, 256, … points is one cell.
/// The recursion is as deep as the logarithm of the count.
fn split(entries: &mut [Entry]) {
    if entries.len() <= LANES {
        return;
    }
    let (mut low, mut high) = ([i32::MAX; 3], [i32::MIN; 3]);
    for entry in entries.iter().step_by(entries.len().div_ceil(AXIS_SAMPLE) | 1) {
        for axis in 0..3 {
            low[axis] = low[axis].min(entry.keys[axis]);
            high[axis] = high[axis].max(entry.keys[axis]);
        }
    }
    let [x, y, z] = [0, 1, 2].map(|axis| coordinate(high[axis]) - coordinate(low[axis]));
    let axis = if x >= y && x >= z {
        0
    } else if y >= z {
        1
    } else {
        2
    };
    let middle = entries.len().next_power_of_two() / 2;
    entries.select_nth_unstable_by_key(middle, |entry| entry.keys[axis]);
    let (left, right) = entries.split_at_mut(middle);
    if right.len() >= PARALLEL_POINTS {
        rayon::join(|| split(left), || split(right));
    } else {
        split(left);
        split(right);
    }
}

/// The levels of boxes over `count` points, from the leaves' up to the root.
pub(super) fn bound(blocks: &[PointBlock], count: usize) -> Vec<Vec<Node>> {
    let leaves = blocks
        .iter()
        .enumerate()
        .map(|(index, block)| enclose(block, block, (count - index * LANES).min(LANES)));
    let mut levels = vec![pack(leaves, blocks.len())];
    while let Some(below) = levels.last().filter(|level| level.len() > 1) {
        let boxes = below.iter().map(|node| enclose(&node.low, &node.high, LANES));
        levels.push(pack(boxes, below.len()));
    }
    levels
}

fn enclose(low: &PointBlock, high: &PointBlock, used: usize) -> [[f32; 3]; 2] {
    [
        low.0.map(|values| values[..used].iter().copied().fold(f32::INFINITY, f32::min)),
        high.0.map(|values| values[..used].iter().copied().fold(f32::NEG_INFINITY, f32::max)),
    ]
}

fn pack(boxes: impl Iterator<Item = [[f32; 3]; 2]>, count: usize) -> Vec<Node> {
    let unused =
        Node { low: PointBlock::UNUSED, high: PointBlock([[f32::NEG_INFINITY; LANES]; 3]) };
    let mut nodes = vec![unused; count.div_ceil(LANES).max(1)];
    for (index, [low, high]) in boxes.enumerate() {
        nodes[index / LANES].low.set(index % LANES, low);
        nodes[index / LANES].high.set(index % LANES, high);
    }
    nodes
}
