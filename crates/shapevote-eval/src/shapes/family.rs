use std::f64::consts::TAU;

use shapevote_geometry::Mesh;

use super::outline::{belt, ell, polar, polygon, toothed};
use super::solid::{Prism, coil, lathe};

/// Coarse circles keep a member to a few hundred triangles.
const SEGMENTS: usize = 24;

/// A class of parts whose members differ in size and proportions.
///
/// ```
/// use shapevote_eval::Family;
///
/// assert_eq!(Family::Gear.member(7), Family::Gear.member(7));
/// assert_ne!(Family::Gear.member(7), Family::Gear.member(8));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Family {
    /// Round shanks with a hexagonal head.
    Bolt,
    /// Angle sections.
    Bracket,
    /// Discs with a hub and bolt holes.
    Flange,
    /// Toothed wheels with a bore.
    Gear,
    /// Flat rods with two eyes.
    Link,
    /// Hexagonal prisms with a bore.
    Nut,
    /// Wheels with a V groove.
    Pulley,
    /// Coils of round wire.
    Spring,
}

impl Family {
    /// Every family, by name.
    pub const ALL: [Self; 8] = [
        Self::Bolt,
        Self::Bracket,
        Self::Flange,
        Self::Gear,
        Self::Link,
        Self::Nut,
        Self::Pulley,
        Self::Spring,
    ];

    /// A lower-case name that suits a label or a folder.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bolt => "bolt",
            Self::Bracket => "bracket",
            Self::Flange => "flange",
            Self::Gear => "gear",
            Self::Link => "link",
            Self::Nut => "nut",
            Self::Pulley => "pulley",
            Self::Spring => "spring",
        }
    }

    /// The watertight member that `seed` picks, in millimetres and wound outward.
    pub fn member(self, seed: u64) -> Mesh {
        let mut random = fastrand::Rng::with_seed(seed.wrapping_mul(8) ^ self as u64);
        let size = 15.0 + 25.0 * random.f64();
        let (teeth, holes, turns) = (random.usize(9..20), random.usize(4..9), random.f64());
        let mut length = |low: f64, high: f64| size * (low + (high - low) * random.f64());
        let circle = |centre, radius| polygon(centre, radius, SEGMENTS);
        let centred = |radius| circle([0.0; 2], radius);
        let hexagon = |radius| polygon([0.0; 2], radius, 6);
        let prism = match self {
            Self::Bolt => Prism::new(hexagon(length(0.42, 0.55)), [0.0, length(0.25, 0.4)])
                .with_step(Prism::new(centred(length(0.2, 0.3)), [0.0, length(1.4, 3.0)])),
            Self::Bracket => {
                let section = ell([length(1.2, 2.0), length(0.9, 1.6)], length(0.1, 0.25));
                Prism::new(section, [0.0, length(0.8, 1.8)])
            }
            Self::Flange => {
                let (reach, radius) = (length(0.72, 0.8), length(0.08, 0.13));
                let hole = |at: usize| polar(reach, TAU * at as f64 / holes as f64);
                let hub = Prism::new(centred(length(0.4, 0.54)), [0.0, length(0.5, 0.9)]);
                Prism::new(centred(size), [0.0, length(0.12, 0.24)])
                    .with_holes((0..holes).map(|at| polygon(hole(at), radius, SEGMENTS / 2)))
                    .with_step(hub.with_holes([centred(length(0.22, 0.34))]))
            }
            Self::Gear => {
                Prism::new(toothed(length(0.72, 0.84), size, teeth), [0.0, length(0.2, 0.45)])
                    .with_holes([centred(length(0.12, 0.3))])
            }
            Self::Link => {
                let (eyes, reach) = ([length(0.35, 0.5), length(0.22, 0.36)], length(1.4, 2.6));
                Prism::new(belt(eyes, reach, SEGMENTS / 2), [0.0, length(0.12, 0.26)])
                    .with_holes([centred(0.6 * eyes[0]), circle([reach, 0.0], 0.6 * eyes[1])])
            }
            Self::Nut => Prism::new(hexagon(size), [0.0, length(0.6, 1.1)])
                .with_holes([centred(length(0.42, 0.62))]),
            Self::Pulley => {
                let (bore, groove) = (length(0.1, 0.22), length(0.5, 0.7));
                let (half, lip) = (length(0.28, 0.45), length(0.05, 0.1));
                let lower = [[bore, -half], [size, -half], [size, lip - half], [groove, -lip]];
                let upper = lower.iter().rev().map(|&[radius, z]| [radius, -z]);
                return lathe(&lower.iter().copied().chain(upper).collect::<Vec<_>>(), SEGMENTS);
            }
            Self::Spring => {
                let (radius, wire) = (length(0.45, 0.7), length(0.06, 0.11));
                return coil(radius, wire, 3.0 + 3.0 * turns, length(0.35, 0.55));
            }
        };
        prism.mesh()
    }
}
