use std::f64::consts::{PI, TAU};

use nalgebra::{Unit, UnitQuaternion, Vector3};
use shapevote_geometry::Mesh;

use super::outline::{Outline, belt, ell, polar, polygon, rectangle};
use super::solid::{Prism, at_height, lathe, loft};

/// Circles are within 0.2 % of their radius, as CAD exports are.
const SEGMENTS: usize = 48;

/// Turns that stand for a solid of revolution's symmetry: half a degree apart.
const REVOLUTION_TURNS: usize = 720;

/// A machined part of fixed size, as a watertight mesh in millimetres.
///
/// ```
/// use shapevote_eval::Part;
///
/// assert_eq!(Part::Block.mesh().triangles().len(), 12);
/// assert_eq!(Part::HexNut.symmetries().len(), 12);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Part {
    /// A flat ring.
    Washer,
    /// A hexagonal prism with a bore.
    HexNut,
    /// A flat L with equal legs and three holes.
    FlatBracket,
    /// A base with two holes and an upright wall; it has no symmetry.
    AngleBracket,
    /// A disc with a hub, a bore and four bolt holes.
    Flange,
    /// A stepped shaft that would be round but for its keyway.
    KeyedShaft,
    /// A flat rod with a large and a small eye.
    Link,
    /// A round shank with a hexagonal head.
    Bolt,
    /// A solid cylinder.
    Cylinder,
    /// A box of 12 triangles, 60 by 40 by 25.
    Block,
    /// A flat L with unequal legs and one hole.
    Plate,
    /// [`Plate`](Self::Plate) with a second hole.
    PlateWithHole,
    /// [`Plate`](Self::Plate) with a tab on its edge.
    PlateWithTab,
    /// The mirror image of [`AngleBracket`](Self::AngleBracket).
    MirroredAngleBracket,
}

impl Part {
    /// Eight unlike parts: flat, round, symmetric and nearly symmetric ones.
    pub const MACHINED: [Self; 8] = [
        Self::Washer,
        Self::HexNut,
        Self::FlatBracket,
        Self::AngleBracket,
        Self::Flange,
        Self::KeyedShaft,
        Self::Link,
        Self::Bolt,
    ];

    /// Parts that are easily taken for each other, or for their surroundings.
    pub const CONFUSABLE: [Self; 6] = [
        Self::Cylinder,
        Self::Block,
        Self::Plate,
        Self::PlateWithHole,
        Self::PlateWithTab,
        Self::MirroredAngleBracket,
    ];

    /// A lower-case name that suits a file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Washer => "washer",
            Self::HexNut => "hex-nut",
            Self::FlatBracket => "flat-bracket",
            Self::AngleBracket => "angle-bracket",
            Self::Flange => "flange",
            Self::KeyedShaft => "keyed-shaft",
            Self::Link => "link",
            Self::Bolt => "bolt",
            Self::Cylinder => "cylinder",
            Self::Block => "block",
            Self::Plate => "plate",
            Self::PlateWithHole => "plate-with-hole",
            Self::PlateWithTab => "plate-with-tab",
            Self::MirroredAngleBracket => "mirrored-angle-bracket",
        }
    }

    /// The part's surface, wound outward.
    pub fn mesh(self) -> Mesh {
        let centred = |radius| circle([0.0, 0.0], radius);
        let prism = match self {
            Self::Washer => Prism::new(centred(25.0), [-2.5, 2.5]).with_holes([centred(12.0)]),
            Self::HexNut => {
                Prism::new(polygon([0.0; 2], 23.0, 6), [-9.0, 9.0]).with_holes([centred(11.0)])
            }
            Self::FlatBracket => Prism::new(ell([55.0; 2], 20.0), [-2.5, 2.5])
                .with_holes([[10.0, 10.0], [45.0, 10.0], [10.0, 45.0]].map(|at| circle(at, 4.5))),
            Self::AngleBracket => angle_bracket(1.0),
            Self::MirroredAngleBracket => angle_bracket(-1.0),
            Self::Flange => Prism::new(centred(32.0), [0.0, 7.0])
                .with_holes((0..4).map(|hole| circle(polar(23.5, f64::from(hole) * PI / 2.0), 4.5)))
                .with_step(Prism::new(centred(15.0), [0.0, 20.0]).with_holes([centred(9.0)])),
            Self::KeyedShaft => return keyed_shaft(),
            Self::Link => {
                let eye = |x, radius| {
                    let boss = Prism::new(circle([x, 0.0], radius), [-6.0, 6.0]);
                    boss.with_holes([circle([x, 0.0], 0.6 * radius)])
                };
                Prism::new(belt([14.0, 10.0], 52.0, SEGMENTS / 2), [-3.0, 3.0])
                    .with_step(eye(0.0, 13.0))
                    .with_step(eye(52.0, 9.0))
            }
            Self::Bolt => Prism::new(polygon([0.0; 2], 16.0, 6), [0.0, 12.0])
                .with_step(Prism::new(centred(9.0), [0.0, 62.0])),
            Self::Cylinder => {
                return lathe(&[[0.0, -25.0], [14.0, -25.0], [14.0, 25.0], [0.0, 25.0]], SEGMENTS);
            }
            Self::Block => Prism::new(rectangle([-30.0, -20.0], [30.0, 20.0]), [-12.5, 12.5]),
            Self::Plate => plate(&[]),
            Self::PlateWithHole => plate(&[]).with_holes([circle([48.0, 12.0], 5.0)]),
            Self::PlateWithTab => plate(&[[30.0, 0.0], [30.0, -8.0], [42.0, -8.0], [42.0, 0.0]]),
        };
        prism.mesh()
    }

    /// The rotations about the origin that leave the part as it is, the identity first.
    ///
    /// They are known from its construction, so they can judge a detector. A part that is round
    /// about z has them half a degree apart.
    pub fn symmetries(self) -> Vec<UnitQuaternion<f64>> {
        let (turns, flip) = match self {
            Self::Washer | Self::Cylinder => (REVOLUTION_TURNS, Some(Vector3::x())),
            Self::HexNut => (6, Some(Vector3::x())),
            Self::Block => (2, Some(Vector3::x())),
            Self::FlatBracket => (1, Some(Vector3::new(1.0, 1.0, 0.0))),
            Self::Link => (1, Some(Vector3::x())),
            Self::Flange => (4, None),
            Self::Bolt => (6, None),
            _ => (1, None),
        };
        let turn = |step| UnitQuaternion::new(Vector3::z() * (TAU * step as f64 / turns as f64));
        let flip = flip.map(|axis| UnitQuaternion::from_axis_angle(&Unit::new_normalize(axis), PI));
        let flipped = flip.into_iter().flat_map(|flip| (0..turns).map(move |at| turn(at) * flip));
        (0..turns).map(turn).chain(flipped).collect()
    }
}

fn circle(centre: [f64; 2], radius: f64) -> Outline {
    polygon(centre, radius, SEGMENTS)
}

/// `hand` is 1 or -1: the side of x on which the wall stands.
fn angle_bracket(hand: f64) -> Prism {
    let wall = rectangle([8.0 * hand - 18.0, -17.0], [8.0 * hand + 18.0, -11.0]);
    Prism::new(rectangle([-28.0, -19.0], [28.0, 19.0]), [0.0, 6.0])
        .with_holes([circle([-17.0 * hand, 7.0], 6.0), circle([15.0 * hand, 7.0], 4.0)])
        .with_step(Prism::new(wall, [0.0, 30.0]))
}

/// `detour` is let into the long edge.
fn plate(detour: &[[f64; 2]]) -> Prism {
    let mut outline = ell([64.0, 44.0], 24.0);
    outline.splice(1..1, detour.iter().copied());
    Prism::new(outline, [-3.0, 3.0]).with_holes([circle([12.0, 30.0], 5.0)])
}

/// Along z, with the keyway toward +x.
fn keyed_shaft() -> Mesh {
    const KEYWAY_FLOOR: f64 = 7.5;
    // The keyway's corners are doubled on the circle, so that its walls can drop straight down.
    let section = |radius: f64, floor: f64, z: f64| {
        let rim = circle([0.0, 0.0], radius);
        let sunk = |&[x, y]: &[f64; 2]| [x.min(floor), y];
        let mut corners: Outline = rim[..=3].iter().map(sunk).collect();
        corners.extend(&rim[3..=SEGMENTS - 3]);
        corners.extend(rim[SEGMENTS - 3..].iter().map(sunk));
        at_height(&corners, z)
    };
    let round = |radius: f64, z: f64| section(radius, radius, z);
    loft(&[
        round(0.0, -35.0),
        round(12.0, -35.0),
        round(12.0, -28.0),
        section(12.0, KEYWAY_FLOOR, -28.0),
        section(12.0, KEYWAY_FLOOR, 4.0),
        round(12.0, 4.0),
        round(12.0, 12.0),
        round(8.0, 12.0),
        round(8.0, 35.0),
        round(0.0, 35.0),
    ])
}
