//! Oriented points, which models and scenes are both reduced to.

use nalgebra::{Isometry3, Point3, Vector3};

pub use shapevote_geometry::Surfel;
use shapevote_geometry::VoxelGrid;

/// Whether a scene's normals are known to point out of its objects.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sides {
    /// They do.
    Known,
    /// Each may point either way.
    Unknown,
}

impl Sides {
    /// The cosine between two normals, of whichever sign is possible and nearer.
    #[inline]
    pub fn cosine(self, a: &Vector3<f32>, b: &Vector3<f32>) -> f32 {
        match self {
            Self::Known => a.dot(b),
            Self::Unknown => a.dot(b).abs(),
        }
    }
}

/// A rigid motion as a matrix, which moves many points faster than a quaternion does.
#[derive(Debug, Clone, Copy)]
pub struct Motion {
    /// The rotation matrix's rows.
    pub rows: [Vector3<f32>; 3],
    /// The translation, which follows the rotation.
    pub shift: Vector3<f32>,
}

impl Motion {
    /// The motion of a pose.
    pub fn new(pose: &Isometry3<f32>) -> Self {
        let rows =
            pose.rotation.to_rotation_matrix().matrix().transpose().data.0.map(Vector3::from);
        Self { rows, shift: pose.translation.vector }
    }

    /// A point, moved.
    #[inline(always)]
    pub fn point(&self, point: &Point3<f32>) -> Point3<f32> {
        (self.turn(&point.coords) + self.shift).into()
    }

    /// A surfel, moved and turned.
    #[inline(always)]
    pub fn surfel(&self, surfel: &Surfel) -> Surfel {
        Surfel { position: self.point(&surfel.position), normal: self.turn(&surfel.normal) }
    }

    #[inline(always)]
    fn turn(&self, vector: &Vector3<f32>) -> Vector3<f32> {
        let [x, y, z] = &self.rows;
        Vector3::new(x.dot(vector), y.dot(vector), z.dot(vector))
    }
}

/// The mean of some surfels that lie and face alike.
#[derive(Debug, Clone, Copy)]
pub struct Group {
    /// Their mean position and direction.
    pub mean: Surfel,
    /// The index of one of them.
    pub member: u32,
    /// How many they are.
    pub count: u32,
}

/// One surfel for each direction in each cell of a grid, so that edges and thin walls survive
/// (Hinterstoisser et al. 2016). Normals within `cosine` of a group's mean join it.
pub fn thin(surfels: &[Surfel], step: f32, cosine: f32, sides: Sides) -> Vec<Group> {
    let cells = VoxelGrid::new(surfels.len(), step, |index| Some(surfels[index].position));
    let mut groups: Vec<Group> = Vec::new();
    for cell in 0..cells.len() {
        let start = groups.len();
        for &member in cells.members(cell) {
            let surfel = surfels[member as usize];
            let alike = |group: &&mut Group| {
                sides.cosine(&group.mean.normal, &surfel.normal) > cosine * group.mean.normal.norm()
            };
            match groups[start..].iter_mut().find(alike) {
                Some(Group { mean, count, .. }) => {
                    *count += 1;
                    mean.position += (surfel.position - mean.position) / *count as f32;
                    mean.normal += surfel.normal * mean.normal.dot(&surfel.normal).signum();
                }
                None => groups.push(Group { mean: surfel, member, count: 1 }),
            }
        }
    }
    groups.iter_mut().for_each(|group| group.mean.normal = group.mean.normal.normalize());
    groups
}

/// Two unit vectors that make a right-handed frame after the unit vector `axis`.
pub fn tangents(axis: &Vector3<f32>) -> [Vector3<f32>; 2] {
    let first = axis.cross(&Vector3::ith(axis.iamin(), 1.0)).normalize();
    [first, axis.cross(&first)]
}

/// At most `count` of the items, evenly spaced.
pub fn some_of<T>(items: &[T], count: usize) -> impl Iterator<Item = &T> + Clone {
    let count = count.min(items.len());
    // A fixed-point step spares a division for each.
    let step = ((items.len() as u64) << 16) / count.max(1) as u64;
    (0..count as u64).map(move |index| &items[((index * step) >> 16) as usize])
}
