use shapevote_geometry::Mesh;

use super::check_lengths;
use super::outline::polygon;
use super::solid::{Prism, lathe};
use crate::Error;

const SEGMENTS: usize = 32;

/// A kind of long or slender part. All are round or regular about z.
///
/// ```
/// use shapevote_eval::ThinPart;
///
/// let [low, high] = ThinPart::Rod.member(200.0, 8.0, 0)?.bounds();
/// assert_eq!((high.x - low.x, high.z - low.z), (8.0, 200.0));
/// # Ok::<(), shapevote_eval::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ThinPart {
    /// Solid cylinders.
    Rod,
    /// Hollow cylinders.
    Tube,
    /// Square, flat or hexagonal stock.
    Bar,
    /// Rods with a point.
    Needle,
    /// Shanks with a hexagonal, socket or countersunk head.
    Screw,
    /// Shanks with a low head or a collar.
    Pin,
    /// O-rings: the length is the outer diameter, and the width the cord's.
    Ring,
}

impl ThinPart {
    /// Every kind.
    pub const ALL: [Self; 7] =
        [Self::Rod, Self::Tube, Self::Bar, Self::Needle, Self::Screw, Self::Pin, Self::Ring];

    /// A watertight member whose shank is `width` across; `seed` picks its other proportions.
    ///
    /// Fails unless the length is from 0.001 to 10,000, and 2.5 to 10,000 times the width.
    pub fn member(self, length: f64, width: f64, seed: u64) -> Result<Mesh, Error> {
        check_lengths(length, width)?;
        let mut random = fastrand::Rng::with_seed(seed);
        let (style, radius) = (random.u8(..3), width / 2.0);
        let mut between = |low: f64, high: f64| low + (high - low) * random.f64();
        let (head, rise) = (radius * between(1.4, 2.1), width * between(0.5, 1.0));
        let shank = |mut profile: Vec<[f64; 2]>| {
            profile.extend([[radius, length], [0.0, length]]);
            profile
        };
        let headed = |rise| [[head, 0.0], [head, rise], [radius, rise]];
        let profile = match (self, style) {
            (Self::Rod, _) => shank(vec![[0.0, 0.0], [radius, 0.0]]),
            (Self::Tube, _) => {
                let bore = radius * between(0.5, 0.88);
                vec![[bore, 0.0], [radius, 0.0], [radius, length], [bore, length]]
            }
            (Self::Bar, _) => {
                let half = if style == 1 { radius * between(0.4, 0.9) } else { radius };
                let section = match style {
                    0 => polygon([0.0; 2], radius, 6),
                    _ => super::outline::rectangle([-radius, -half], [radius, half]),
                };
                return Ok(Prism::new(section, [0.0, length]).mesh());
            }
            (Self::Needle, _) => shank(vec![[0.0, 0.0], [radius, length * between(0.05, 0.25)]]),
            (Self::Screw, 0) => {
                let shank = Prism::new(polygon([0.0; 2], radius, SEGMENTS), [0.0, length]);
                let head = Prism::new(polygon([0.0; 2], head, 6), [0.0, rise]);
                return Ok(head.with_step(shank).mesh());
            }
            (Self::Screw, 1) => {
                let socket = [[0.0, 0.6 * rise], [0.5 * head, 0.6 * rise], [0.5 * head, 0.0]];
                shank([socket, headed(rise)].concat())
            }
            (Self::Screw, _) => shank(vec![[0.0, 0.0], [head, 0.0], [radius, 0.7 * rise]]),
            (Self::Pin, 0) => {
                let from = length * between(0.1, 0.5);
                let collar = headed(rise).map(|[radius, z]| [radius, from + z]);
                shank([[[0.0, 0.0], [radius, 0.0], [radius, from]], collar].concat())
            }
            (Self::Pin, _) => shank([&[[0.0, 0.0]][..], &headed(0.5 * rise)].concat()),
            (Self::Ring, _) => {
                let cord = polygon([length / 2.0 - radius, 0.0], radius, SEGMENTS / 2);
                return Ok(lathe(&cord, 2 * SEGMENTS));
            }
        };
        Ok(lathe(&profile, SEGMENTS))
    }
}
