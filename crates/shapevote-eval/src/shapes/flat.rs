use std::f64::consts::TAU;

use fastrand::Rng;
use shapevote_geometry::Mesh;

use super::check_lengths;
use super::outline::{Outline, belt, clearance, ell, polar, polygon, rounded};
use super::solid::Prism;
use crate::Error;

const SEGMENTS: usize = 24;

/// Places that are tried for each hole or boss, which shrinks a little with each.
const PLACES: usize = 1000;

/// A kind of part that is cut from sheet. All lie in the plane of x and y.
///
/// ```
/// use shapevote_eval::FlatPart;
///
/// let [low, high] = FlatPart::Sheet.member(120.0, 2.0, 7)?.bounds();
/// assert_eq!(high.z - low.z, 2.0);
/// # Ok::<(), shapevote_eval::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FlatPart {
    /// Notched rectangles, angles, links and irregular polygons, with holes.
    Sheet,
    /// Flat rings.
    Washer,
    /// Narrow frames, with bolt holes.
    Gasket,
    /// Sheets with low bosses on one side, so that they differ from their mirror images.
    BossedPlate,
}

impl FlatPart {
    /// Every kind.
    pub const ALL: [Self; 4] = [Self::Sheet, Self::Washer, Self::Gasket, Self::BossedPlate];

    /// The watertight member that `seed` picks, about `length` long.
    ///
    /// Fails unless the length is from 0.001 to 10,000, and 2.5 to 10,000 times the thickness.
    pub fn member(self, length: f64, thickness: f64, seed: u64) -> Result<Mesh, Error> {
        self.build(length, thickness, seed, 0)
    }

    /// The same as [`member`](Self::member), less one hole.
    pub fn member_less_a_hole(self, length: f64, thickness: f64, seed: u64) -> Result<Mesh, Error> {
        self.build(length, thickness, seed, 1)
    }

    fn build(self, length: f64, thickness: f64, seed: u64, filled: usize) -> Result<Mesh, Error> {
        check_lengths(length, thickness)?;
        let (random, half) = (&mut Rng::with_seed(seed), length / 2.0);
        let (outline, mut holes) = match self {
            Self::Washer => {
                let bore = half * between(random, 0.3, 0.85);
                let circle = |radius| polygon([0.0; 2], radius, 2 * SEGMENTS);
                (circle(half), vec![circle(bore)])
            }
            Self::Gasket => gasket(half, random),
            Self::Sheet | Self::BossedPlate => (blank(half, random), Vec::new()),
        };
        let mut prism = Prism::new(outline.clone(), [0.0, thickness]);
        if matches!(self, Self::Sheet | Self::BossedPlate) {
            let bosses = if self == Self::BossedPlate { random.usize(2..5) } else { 0 };
            for _ in 0..bosses + random.usize(1..6) {
                holes.extend(free_spot(&outline, &holes, half, random));
            }
            for boss in holes.split_off(holes.len().saturating_sub(bosses).max(1).min(holes.len()))
            {
                let top = thickness * between(random, 1.4, 3.0);
                prism = prism.with_step(Prism::new(boss, [0.0, top]));
            }
        }
        Ok(prism.with_holes(holes.into_iter().skip(filled)).mesh())
    }
}

fn between(random: &mut Rng, low: f64, high: f64) -> f64 {
    low + (high - low) * random.f64()
}

/// An outline that reaches `half` to each side along x.
fn blank(half: f64, random: &mut Rng) -> Outline {
    let side = half * between(random, 0.25, 0.9);
    let shifted = |outline: Outline, [dx, dy]: [f64; 2]| {
        outline.into_iter().map(|[x, y]| [x - dx, y - dy]).collect()
    };
    match random.u8(..6) {
        0 => shifted(ell([2.0 * half, 2.0 * side], side * between(random, 0.6, 1.2)), [half, side]),
        1 => {
            let eyes =
                [(0.25, 0.55), (0.15, 0.35)].map(|(low, high)| half * between(random, low, high));
            shifted(belt(eyes, 2.0 * half - eyes[0] - eyes[1], SEGMENTS / 2), [half - eyes[0], 0.0])
        }
        2 => {
            let corners = random.usize(5..10);
            let corner = |index: usize| {
                let angle = TAU * (index as f64 + between(random, -0.3, 0.3)) / corners as f64;
                let [x, y] = polar(between(random, 0.65, 1.1), angle);
                [half * x, side * y]
            };
            (0..corners).map(corner).collect()
        }
        3 => rounded([half, side], side * between(random, 0.05, 0.6)),
        _ => notched([half, side], random),
    }
}

/// A rectangle with two corners cut off, and up to two notches in each long side.
fn notched([half, side]: [f64; 2], random: &mut Rng) -> Outline {
    let mut outline = Outline::new();
    for sign in [1.0, -1.0] {
        let cut = side * between(random, 0.02, 0.3);
        let mut edge = vec![[-half, cut - side], [cut - half, -side]];
        for start in [-0.7, 0.1] {
            let from = half * (start + between(random, 0.0, 0.3));
            let to = from + half * between(random, 0.1, 0.45);
            let floor = side * between(random, -0.8, -0.3);
            if random.bool() {
                edge.extend([[from, -side], [from, floor], [to, floor], [to, -side]]);
            }
        }
        edge.push([half, -side]);
        outline.extend(edge.into_iter().map(|[x, y]| [sign * x, sign * y]));
    }
    outline
}

/// A frame's outline, and its bolt holes followed by its opening.
fn gasket(half: f64, random: &mut Rng) -> (Outline, Vec<Outline>) {
    let (side, band) = (half * between(random, 0.5, 1.0), half * between(random, 0.1, 0.28));
    let radius = between(random, 1.2 * band, 0.95 * side);
    let inset = |by: f64| rounded([half - by, side - by], radius - by);
    let middle = inset(band / 2.0);
    let bolts = middle.iter().skip(2).step_by(middle.len() / 4);
    let holes = bolts.map(|&at| polygon(at, 0.28 * band, SEGMENTS / 2)).chain([inset(band)]);
    (inset(0.0), holes.collect())
}

/// A round or square spot inside the outline that is clear of the others.
fn free_spot(outline: &Outline, taken: &[Outline], half: f64, random: &mut Rng) -> Option<Outline> {
    let (widest, corners) =
        (half * between(random, 0.07, 0.25), [4, SEGMENTS, SEGMENTS][random.usize(..3)]);
    (0..PLACES).find_map(|attempt| {
        let radius = widest * (1.0 - 0.95 * attempt as f64 / PLACES as f64);
        let at = [(); 2].map(|()| between(random, -half, half));
        let room =
            taken.iter().map(|spot| -clearance(spot, at)).fold(clearance(outline, at), f64::min);
        (room > 1.3 * radius).then(|| polygon(at, radius, corners))
    })
}
