use std::f64::consts::{FRAC_PI_2, PI};

use shapevote_geometry::Mesh;

use super::outline::{polar, polygon, rounded};
use super::solid::{at_height, joined, lathe, loft};

const SEGMENTS: usize = 40;

/// Steps along a curved profile.
const STEPS: usize = 8;

/// A kind of household object, whose members differ in size and proportions.
///
/// ```
/// use shapevote_eval::Household;
///
/// let [low, high] = Household::Bottle.member(7).bounds();
/// assert!(low.z.abs() < 1e-3 && high.z > 100.0);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Household {
    /// Boxes with rounded edges.
    Carton,
    /// Cylinders with a sunken lid.
    Can,
    /// Round or oval bottles with a shoulder and a cap.
    Bottle,
    /// Open bowls.
    Bowl,
    /// Open cups with a handle, which is a second solid that reaches into the wall.
    Mug,
    /// Tapered cups with a lid.
    LiddedCup,
}

impl Household {
    /// Every kind.
    pub const ALL: [Self; 6] =
        [Self::Carton, Self::Can, Self::Bottle, Self::Bowl, Self::Mug, Self::LiddedCup];

    /// The watertight member that `seed` picks, in millimetres and standing on z = 0.
    pub fn member(self, seed: u64) -> Mesh {
        let mut random = fastrand::Rng::with_seed(seed.wrapping_mul(8) ^ self as u64);
        let mut between = |low: f64, high: f64| low + (high - low) * random.f64();
        let profile = match self {
            Self::Carton => {
                let half = [between(25.0, 85.0), between(13.0, 45.0)];
                return carton(half, between(55.0, 210.0), between(1.0, 3.3).powi(2));
            }
            Self::Can => {
                let (radius, top) = (between(26.0, 55.0), between(35.0, 170.0));
                let (rim, lid) = (radius - 2.0, top - between(0.5, 4.0));
                vec![[0.0, 0.0], [radius, 0.0], [radius, top], [rim, top], [rim, lid], [0.0, lid]]
            }
            Self::Bottle => {
                let (radius, top, neck) =
                    (between(28.0, 52.0), between(130.0, 260.0), between(11.0, 20.0));
                let [from, to] = [between(0.45, 0.7), between(0.8, 0.9)].map(|share| share * top);
                let (waist, oval) =
                    (radius * between(0.85, 1.1).min(1.0), between(0.5, 1.4).min(1.0));
                let mut profile =
                    vec![[0.0, 0.0], [radius - 5.0, 0.0], [radius, 5.0], [waist, 0.6 * from]];
                profile.extend(shares().map(|at| {
                    [
                        neck + (radius - neck) * (0.5 + 0.5 * (PI * at).cos()),
                        from + (to - from) * at,
                    ]
                }));
                profile.extend([[neck + 2.0, to], [neck + 2.0, top], [0.0, top]]);
                let section = |&[radius, z]: &[f64; 2]| {
                    let flatness = if z < to { oval.max(neck / radius).min(1.0) } else { 1.0 };
                    let ring = polygon([0.0; 2], radius, SEGMENTS).into_iter();
                    ring.map(|[x, y]| [x, flatness * y, z]).collect()
                };
                return loft(&profile.iter().map(section).collect::<Vec<_>>());
            }
            Self::Bowl => {
                let radius = between(50.0, 105.0);
                let (foot, top) = (radius * between(0.35, 0.6), radius * between(0.45, 0.9));
                let bulge = between(1.3, 2.8);
                let side = shares().map(|at| [foot + (radius - foot) * at, top * at.powf(bulge)]);
                hollow(side.collect(), between(3.0, 6.0))
            }
            Self::Mug => {
                let (radius, top, wall) =
                    (between(34.0, 48.0), between(70.0, 115.0), between(3.5, 6.0));
                let foot = radius * between(0.75, 1.2).min(1.0);
                let cup = lathe(&hollow(vec![[foot, 0.0], [radius, top]], wall), SEGMENTS);
                let wall_at = |z: f64| foot + (radius - foot) * z / top - wall / 2.0;
                return joined([cup, handle(wall_at, top, between(22.0, 36.0), between(4.0, 7.0))]);
            }
            Self::LiddedCup => {
                let (radius, top) = (between(34.0, 48.0), between(80.0, 150.0));
                let (lip, dome) = (radius + between(1.5, 3.5), radius * between(0.75, 0.92));
                let (brim, lid) = (top - between(8.0, 18.0), top - between(0.5, 5.0));
                let cup = [[0.0, 0.0], [radius * between(0.6, 0.8), 0.0], [radius, brim - 6.0]];
                let rim = [[lip, brim - 6.0], [lip, brim], [dome + 2.0, brim]];
                [&cup[..], &rim, &[[dome, top], [dome - 4.0, top], [dome - 5.0, lid], [0.0, lid]]]
                    .concat()
            }
        };
        lathe(&profile, SEGMENTS)
    }
}

/// From 0 to 1 in even steps.
fn shares() -> impl DoubleEndedIterator<Item = f64> {
    (0..=STEPS).map(|step| step as f64 / STEPS as f64)
}

/// The profile of an open vessel whose outside rises along `side`.
fn hollow(side: Vec<[f64; 2]>, wall: f64) -> Vec<[f64; 2]> {
    let top = side[side.len() - 1][1];
    let inside = side.iter().rev().map(|[radius, z]| [radius - wall, z + wall * (1.0 - z / top)]);
    [[0.0, 0.0]]
        .into_iter()
        .chain(side.iter().copied())
        .chain(inside)
        .chain([[0.0, wall]])
        .collect()
}

fn carton([x, y]: [f64; 2], top: f64, radius: f64) -> Mesh {
    // The faces keep a trace of a corner radius, so that every section has distinct corners.
    let section =
        |inset: f64, z: f64| at_height(&rounded([x - inset, y - inset], 1.05 * radius - inset), z);
    let arc = || shares().step_by(2).map(|at| polar(radius, FRAC_PI_2 * at));
    let mut sections: Vec<_> =
        arc().map(|[down, out]| section(radius - out, radius - down)).collect();
    sections.extend(arc().map(|[out, up]| section(radius - out, top - radius + up)));
    let corners = sections[0].len();
    sections.insert(0, vec![[0.0; 3]; corners]);
    sections.push(vec![[0.0, 0.0, top]; corners]);
    loft(&sections)
}

/// Half a ring of round cord on the side of +x, which ends in the wall.
fn handle(wall_at: impl Fn(f64) -> f64, top: f64, reach: f64, cord: f64) -> Mesh {
    let section = |at: f64, cord: f64| {
        let corner = |[out, y]: [f64; 2]| {
            let [x, up] = polar(1.0, PI * (at - 0.5));
            let z = 0.52 * top + (0.3 * top + out) * up;
            [wall_at(z) + (reach + out) * x, y, z]
        };
        polygon([0.0; 2], cord, 10).into_iter().map(corner).collect()
    };
    let mut sections = vec![section(0.0, 0.0)];
    sections.extend(shares().map(|at| section(at, cord)));
    sections.push(section(1.0, 0.0));
    loft(&sections)
}
