//! Consistent orientation along a minimum spanning tree of the neighbour graph (Hoppe et al. 1992).
//!
//! Hoppe turns the highest point's normal up and propagates from there, so one bad link, as at a
//! thin plate's rim, turns a whole side inward. Here every point that is the first to be seen from
//! some direction is such a seed, and a link is left out if the seeds on its two sides clearly
//! contradict it.

use nalgebra::Vector3;

use crate::{PointBlock, PointTree};

/// Links a point. More seldom change the spanning tree, and fewer leave random samples in pieces.
pub(super) const LINKS: usize = 7;

/// Link costs are rounded to this many steps, so that they sort in linear time.
const COST_STEPS: usize = 256;

/// Seeds of about sixty points: less evidence than this may be noise.
const CLEAR_WEIGHT: f32 = 12.0;

/// An open sheet is seen from both sides, so its seeds nearly cancel. A solid's agree.
const CLEAR_AGREEMENT: f32 = 0.6;

/// What speaks for a patch's present signs, and how much speaks at all.
#[derive(Clone, Copy, Default)]
struct Evidence {
    balance: f32,
    weight: f32,
}

impl Evidence {
    fn add(&mut self, balance: f32, weight: f32) {
        self.balance += balance;
        self.weight += weight;
    }

    fn is_clear(self) -> bool {
        self.weight >= CLEAR_WEIGHT && self.leans(CLEAR_AGREEMENT)
    }

    fn leans(self, share: f32) -> bool {
        self.balance.abs() > share * self.weight
    }
}

/// Union-find over points, in which each knows its sign relative to its parent's.
struct Patches {
    parents: Vec<(u32, f32)>,
    sizes: Vec<u32>,
    seen: Vec<Evidence>,
}

impl Patches {
    #[inline]
    fn find(&mut self, mut point: usize) -> (usize, f32) {
        let mut sign = 1.0;
        loop {
            let (parent, step) = self.parents[point];
            let (grandparent, next_step) = self.parents[parent as usize];
            sign *= step * next_step;
            if parent == grandparent {
                return (parent as usize, sign);
            }
            self.parents[point] = (grandparent, step * next_step);
            point = grandparent as usize;
        }
    }

    #[inline]
    fn link(&mut self, a: usize, b: usize, normals: &[Vector3<f32>]) {
        let ((mut large, sign_a), (mut small, sign_b)) = (self.find(a), self.find(b));
        if large == small {
            return;
        }
        if self.sizes[large] < self.sizes[small] {
            (large, small) = (small, large);
        }
        let sign = 1.0_f32.copysign(sign_a * sign_b * normals[a].dot(&normals[b]));
        let (kept, joined) = (self.seen[large], self.seen[small]);
        if kept.is_clear() && joined.is_clear() && kept.balance * joined.balance * sign < 0.0 {
            return;
        }
        self.parents[small] = (large as u32, sign);
        self.sizes[large] += self.sizes[small];
        self.seen[large].add(sign * joined.balance, joined.weight);
    }
}

/// Turns `normals` outward. They and `links`, the ranked neighbours by block, are in tree order.
pub(super) fn outward(
    tree: &PointTree,
    links: &[Vec<[u32; PointBlock::LEN]>],
    normals: &mut [Vector3<f32>],
) {
    if normals.is_empty() {
        return;
    }
    let points = centred(tree);
    let (sorted, seen) =
        rayon::join(|| cheapest_first(&points, normals, links), || seeds(&points, normals));
    let parents = (0..points.len() as u32).map(|point| (point, 1.0)).collect();
    let mut patches = Patches { parents, sizes: vec![1; points.len()], seen };
    for [a, b] in sorted {
        patches.link(a as usize, b as usize, normals);
    }

    // A patch that its seeds leave open faces away from the middle or, if flat, a fixed way.
    let mut bulges = vec![(Evidence::default(), 0.0); points.len()];
    let fixed_way = Vector3::new(0.27, 0.41, 0.87);
    for (place, (point, normal)) in points.iter().zip(normals.iter_mut()).enumerate() {
        let (root, sign) = patches.find(place);
        *normal *= sign;
        bulges[root].0.add(normal.dot(point), point.norm());
        bulges[root].1 += normal.dot(&fixed_way);
    }
    for (place, normal) in normals.iter_mut().enumerate() {
        let root = patches.find(place).0;
        let (seen, (bulge, facing)) = (patches.seen[root], bulges[root]);
        let side = if seen.leans(0.2) {
            seen.balance
        } else if bulge.leans(0.01) {
            bulge.balance
        } else {
            facing
        };
        *normal *= 1.0_f32.copysign(side);
    }
}

/// The points about their middle, scaled so that nearly all lie in the unit ball, strays or not.
fn centred(tree: &PointTree) -> Vec<Vector3<f32>> {
    let points: Vec<Vector3<f32>> =
        (0..tree.order().len()).map(|place| tree.point(place).into()).collect();
    let (centre, radius) = crate::origin::bulk_sphere(&points);
    points.iter().map(|point| (point - centre) / radius.max(f32::MIN_POSITIVE)).collect()
}

/// The links by rising cost: Hoppe's `1 − |n·m|`, plus a term for steps off the surface.
fn cheapest_first(
    points: &[Vector3<f32>],
    normals: &[Vector3<f32>],
    links: &[Vec<[u32; PointBlock::LEN]>],
) -> Vec<[u32; 2]> {
    let pairs = || {
        (0..points.len()).flat_map(|a| {
            links[a / PointBlock::LEN].iter().map(move |rank| [a as u32, rank[a % PointBlock::LEN]])
        })
    };
    let mut starts = [0; COST_STEPS + 1];
    let mut costs = Vec::with_capacity(points.len() * LINKS);
    pairs().for_each(|[a, b]| {
        let (step, n, m) =
            (points[b as usize] - points[a as usize], normals[a as usize], normals[b as usize]);
        let off_surface = (step.dot(&n).powi(2) + step.dot(&m).powi(2)) / step.norm_squared();
        // The root spends the steps on cheap links, which are the ones that get used.
        let cost =
            (((1.0 - n.dot(&m).abs() + 0.5 * off_surface) * 0.5).sqrt() * COST_STEPS as f32) as u8;
        starts[usize::from(cost) + 1] += 1;
        costs.push(cost);
    });
    for cost in 0..COST_STEPS {
        starts[cost + 1] += starts[cost];
    }
    let mut sorted = vec![[0; 2]; costs.len()];
    pairs().enumerate().for_each(|(link, pair)| {
        let start = &mut starts[usize::from(costs[link])];
        sorted[*start] = pair;
        *start += 1;
    });
    sorted
}

/// Looks at the points from both ends of seven axes. The first point in each cell faces the viewer.
fn seeds(points: &[Vector3<f32>], normals: &[Vector3<f32>]) -> Vec<Evidence> {
    // Cells hold enough points that the far side does not show through the gaps.
    let side = (points.len() / 16).isqrt().clamp(2, 128);
    let mut seen = vec![Evidence::default(); points.len()];
    for axis in (0..7).map(|index| crate::spiral_direction(index, 14)) {
        let half = side as f32 / 2.0;
        let across = axis.cross(&Vector3::z()).normalize() * half;
        let down = axis.cross(&across);
        let mut cells = vec![[(f32::NEG_INFINITY, u32::MAX); 2]; side * side];
        for (point, place) in points.iter().zip(0..) {
            let [column, row] =
                [across, down].map(|way| ((point.dot(&way) + half) as usize).min(side - 1));
            let height = point.dot(&axis);
            for (first, height) in cells[row * side + column].iter_mut().zip([height, -height]) {
                *first = if height > first.0 { (height, place) } else { *first };
            }
        }
        for cell in cells {
            for ((_, place), end) in cell.into_iter().zip([1.0, -1.0]) {
                if let Some(normal) = normals.get(place as usize) {
                    let facing = end * normal.dot(&axis);
                    seen[place as usize].add(facing, facing.abs());
                }
            }
        }
    }
    seen
}
