//! Where a cloud was seen from.

use nalgebra::{Point3, Vector3};

use crate::{PointCloud, PointTree};

/// Points that the test looks at.
const SAMPLE: usize = 4096;

/// Fewer points show no layers, whatever they are.
const FEWEST_POINTS: usize = 64;

/// Neighbours by direction. Where two layers overlap, six of them enclose most hidden points.
const NEIGHBOURS: usize = 13;

/// The cosine of half the widest field of view, 150°. Without this bound a whole convex object
/// around the origin would pass as a scan from inside.
const WIDEST_VIEW: f64 = 0.26;

/// A scan has a few points that seem hidden, in narrow gaps between nearer surfaces.
const MOST_HIDDEN: f32 = 0.02;

/// A sensor gets few readings from surfaces that it sees edge-on.
const MOST_EDGE_ON: f32 = 0.2;

/// Where a cloud's sensor stood, and how that is known.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub enum Sensor {
    /// The cloud came with this viewpoint, in world coordinates.
    Given(Point3<f64>),
    /// No viewpoint was given, but the cloud is one layer as seen from the world's origin.
    AssumedAtOrigin,
    /// The cloud is a whole shape, is merged from several scans, or was moved.
    Unknown,
}

impl Sensor {
    /// The sensor's place in world coordinates.
    pub fn place(&self) -> Option<Point3<f64>> {
        match self {
            Self::Given(place) => Some(*place),
            Self::AssumedAtOrigin => Some(Point3::origin()),
            Self::Unknown => None,
        }
    }
}

impl PointCloud {
    /// The given viewpoint, or else the world's origin if the cloud is one layer from there.
    pub fn sensor(&self) -> Sensor {
        match self.viewpoint() {
            Some(viewpoint) => Sensor::Given(viewpoint),
            None if self.is_one_layer_from(&Point3::origin()) => Sensor::AssumedAtOrigin,
            None => Sensor::Unknown,
        }
    }

    /// Whether a sensor at `place`, in world coordinates, could have seen the whole cloud at once:
    /// it lies within a field of view of 150°, and next to no point hides another.
    ///
    /// It looks at a sample, and takes about a millisecond whatever the cloud's size.
    pub fn is_one_layer_from(&self, place: &Point3<f64>) -> bool {
        let rays: Vec<Vector3<f64>> = crate::stratified_indices(self.len(), SAMPLE)
            .map(|index| self.to_world(&self.points()[index]) - place)
            .filter(|ray| ray.norm().is_normal())
            .collect();
        let ahead = rays.iter().map(|ray| ray.normalize()).sum::<Vector3<f64>>().normalize();
        let in_view: Vec<_> =
            rays.iter().filter(|ray| ray.dot(&ahead) > WIDEST_VIEW * ray.norm()).collect();
        if in_view.len() < FEWEST_POINTS || in_view.len() * 100 < rays.len() * 99 {
            return false;
        }
        // Both are taken relative to the first ray, so that distant clouds keep their detail.
        let directions: Vec<Point3<f32>> =
            in_view.iter().map(|ray| (ray.normalize() - ahead).cast().into()).collect();
        let log_ranges: Vec<f32> =
            in_view.iter().map(|ray| (ray.norm() / in_view[0].norm()).ln() as f32).collect();
        let Ok(graph) = PointTree::new(&directions).neighbour_graph(NEIGHBOURS) else {
            return false;
        };

        let ahead = ahead.cast::<f32>();
        let (mut hidden, mut edge_on, mut nearer) = (0, 0, Vec::new());
        for (index, direction) in directions.iter().enumerate() {
            let around = &graph.neighbours(index)[1..];
            let reach = (directions[around[around.len() - 1] as usize] - direction).norm();
            let rise = |other: u32| log_ranges[index] - log_ranges[other as usize];
            let steep = around.iter().filter(|&&other| rise(other).abs() > 3.0 * reach).count();
            edge_on += usize::from(3 * steep > 2 * around.len());
            nearer.clear();
            nearer.extend(
                around
                    .iter()
                    .filter(|&&other| rise(other) > reach)
                    .map(|&other| directions[other as usize] - direction),
            );
            hidden += usize::from(encloses(&nearer, &(direction.coords + ahead)));
        }
        let count = directions.len() as f32;
        hidden as f32 <= MOST_HIDDEN * count && edge_on as f32 <= MOST_EDGE_ON * count
    }
}

/// Whether `offsets` lie all around `axis`. Beside a depth edge they lie to one side only.
fn encloses(offsets: &[Vector3<f32>], axis: &Vector3<f32>) -> bool {
    let has_one_to_its_left = |offset: &Vector3<f32>| {
        let left = axis.cross(offset);
        offsets.iter().any(|other| other != offset && other.dot(&left) > 0.0)
    };
    offsets.len() >= 3 && offsets.iter().all(has_one_to_its_left)
}

#[cfg(test)]
mod tests {
    use nalgebra::Isometry3;

    use super::*;
    use crate::fixtures::{cuboid, sphere};
    use crate::{Camera, Rendering};

    #[test]
    fn a_scan_is_one_layer_from_its_sensor_only() {
        let mut rendering = Rendering::new(Camera::centred([320, 240], 300.0).unwrap());
        rendering.draw_mesh(&cuboid([9.0, 9.0, 0.1]), &Isometry3::translation(0.0, 0.0, 5.0), 0);
        let pose = Isometry3::new(Vector3::new(0.3, 0.0, 3.0), Vector3::new(0.5, 0.6, 0.0));
        rendering.draw_mesh(&cuboid([1.0, 0.8, 0.6]), &pose, 1);
        let scan = rendering.to_image().to_cloud().unwrap();
        assert_eq!(scan.sensor(), Sensor::Given(Point3::origin()));
        let scan = scan.with_viewpoint(None).unwrap();
        assert_eq!(scan.sensor(), Sensor::AssumedAtOrigin);
        let moved = scan.transformed(&Isometry3::translation(2.0, 0.5, 0.0), 1.0).unwrap();
        assert_eq!(moved.sensor(), Sensor::Unknown);
    }

    #[test]
    fn whole_shapes_have_no_sensor_wherever_they_lie() {
        let shapes =
            [PointCloud::new(&sphere(3000)).unwrap(), cuboid([2.0; 3]).sample(3000, 0).unwrap()];
        for shift in [[0.0; 3], [0.0, 0.0, 1.0], [1.0; 3], [0.0, 2.0, 5.0], [5e5, 4e6, 100.0]] {
            for shape in &shapes {
                let moved = shape.transformed(&Isometry3::from(shift), 1.0).unwrap();
                assert_eq!(moved.sensor(), Sensor::Unknown, "{shift:?}");
            }
        }
    }
}
