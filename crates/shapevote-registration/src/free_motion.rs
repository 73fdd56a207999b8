//! The motions that a fit leaves unconstrained.

use nalgebra::{Isometry3, Matrix3, Matrix6, Point3, Translation3, Vector3, Vector6};

use crate::icp::Twist;
use crate::surfel::Surfel;

/// A motion is free if it lifts points off the surface by under 6.3 % of their travel; the facets
/// of a 32-sided cylinder cause 5.7 %.
const FREE: f64 = 4e-3;

/// A way in which a pose could change and still fit the visible surface.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub enum FreeMotion {
    /// Sliding.
    Slide {
        /// The unit direction.
        direction: Vector3<f64>,
    },
    /// Turning about a line.
    Turn {
        /// The line's unit direction.
        axis: Vector3<f64>,
        /// A point on it.
        through: Point3<f64>,
    },
}

impl Twist {
    /// The motion in the world's coordinates, for a shape of this `diameter` about the origin.
    ///
    /// The twist and `diameter` are in multiples of `unit`, and `world_from_body` is not.
    pub fn free_motion(
        &self,
        diameter: f32,
        unit: f64,
        world_from_body: &Isometry3<f64>,
    ) -> FreeMotion {
        let [turn, shift] = [self.turn, self.shift].map(|vector| vector.cast::<f64>());
        // A turn about an axis over a diameter away is, for the shape, a slide.
        if shift.norm() > turn.norm() * f64::from(diameter) {
            return FreeMotion::Slide { direction: world_from_body * shift.normalize() };
        }
        let through = Point3::from(turn.cross(&shift) * unit / turn.norm_squared());
        FreeMotion::Turn {
            axis: world_from_body * turn.normalize(),
            through: world_from_body * through,
        }
    }
}

/// The motions that keep matched surfels on each other: the null space of ICP's normal equations.
pub(crate) struct Freedom {
    /// The mean of the matches, which motions turn about.
    pub(crate) centre: Point3<f64>,
    /// Their root mean square distance from it, by which turns are compared with shifts.
    pub(crate) lever: f64,
    /// Projects a scaled turn and a shift onto the free motions.
    projection: Matrix6<f64>,
}

impl Freedom {
    /// Each pair is a surfel of the source and the normal of the target there; there is at least one.
    pub(crate) fn new(pairs: &[(Surfel, Vector3<f32>)]) -> Self {
        let count = pairs.len() as f64;
        let places = || pairs.iter().map(|(surfel, _)| surfel.position.coords.cast::<f64>());
        let centre = places().sum::<Vector3<f64>>() / count;
        let squares: f64 = places().map(|place| (place - centre).norm_squared()).sum();
        let lever = (squares / count).sqrt().max(f64::EPSILON);
        let (mut stiffness, mut shared) = (Matrix6::zeros(), Matrix6::zeros());
        let mut spread = Matrix3::zeros();
        for (place, (surfel, normal)) in places().zip(pairs) {
            let arm = (place - centre) / lever;
            let [own, other] = [surfel.normal, *normal].map(|normal| {
                let normal = normal.cast::<f64>();
                stacked(&arm.cross(&normal), &normal)
            });
            stiffness += other * other.transpose();
            shared += own * other.transpose();
            spread += arm * arm.transpose();
        }
        // Noise in one shape's normals looks like relief. Only what both shapes show holds a pose.
        let is_free = |motion: &Vector6<f64>| {
            let (turn, shift) = (motion.fixed_rows::<3>(0), motion.fixed_rows::<3>(3));
            let travel =
                count * (turn.norm_squared() + shift.norm_squared()) - turn.dot(&(spread * turn));
            motion.dot(&(shared * motion)) < FREE * travel
        };
        let free = eigenpairs(stiffness).map(|(_, motion)| motion).filter(is_free);
        let projection = free.map(|motion| motion * motion.transpose()).sum();
        Self { centre: centre.into(), lever, projection }
    }

    /// A small motion without its free part, and about how far that moves the matches.
    pub(crate) fn constrained(&self, step: &Isometry3<f64>) -> (Isometry3<f64>, f64) {
        let whole = stacked(
            &(step.rotation.scaled_axis() * self.lever),
            &(step * self.centre - self.centre),
        );
        let held = whole - self.projection * whole;
        let motion =
            Isometry3::new(held.fixed_rows::<3>(3).into(), held.fixed_rows::<3>(0) / self.lever);
        let pivot = Translation3::from(self.centre);
        (pivot * motion * pivot.inverse(), held.norm())
    }

    /// A basis of the free motions about the centre, in which slides and turns are not mixed.
    pub(crate) fn twists(&self) -> Vec<Twist> {
        // Free motions get their share of turning as an eigenvalue, and all others 2.
        let turning = Matrix6::from_diagonal(&stacked(&Vector3::repeat(1.0), &Vector3::zeros()));
        let sorter = self.projection * turning * self.projection
            + (Matrix6::identity() - self.projection) * 2.0;
        let mut free: Vec<_> = eigenpairs(sorter).filter(|(turning, _)| *turning < 1.5).collect();
        free.sort_by(|a, b| a.0.total_cmp(&b.0));
        let twist = |(_, motion): &(f64, Vector6<f64>)| Twist {
            turn: (motion.fixed_rows::<3>(0) / self.lever).cast(),
            shift: motion.fixed_rows::<3>(3).into_owned().cast(),
        };
        free.iter().map(twist).collect()
    }
}

fn stacked(turn: &Vector3<f64>, shift: &Vector3<f64>) -> Vector6<f64> {
    Vector6::new(turn.x, turn.y, turn.z, shift.x, shift.y, shift.z)
}

fn eigenpairs(matrix: Matrix6<f64>) -> impl Iterator<Item = (f64, Vector6<f64>)> {
    matrix.try_symmetric_eigen(1e-14, 1000).into_iter().flat_map(|eigen| {
        (0..6).map(move |at| (eigen.eigenvalues[at], eigen.eigenvectors.column(at).into()))
    })
}
