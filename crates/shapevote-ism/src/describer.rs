use std::borrow::Cow;

use nalgebra::{Point3, Vector3};
use shapevote_features::Shot;
use shapevote_geometry::{Orientation, OrientedBox, PointCloud, PointTree, Shape, grid_keypoints};

use crate::features::Placement;
use crate::{Error, Example, Features};

/// How a whole shape becomes features. Lengths are fractions of the shape's radius.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ShapeOptions {
    /// How many points are sampled from a mesh, and the most that are kept of a cloud.
    pub points: usize,
    /// How many points each normal is fitted to.
    pub normal_neighbours: usize,
    /// Whether a cloud's own normals are used. They must then point outward.
    pub trusts_normals: bool,
    /// The edge of the grid cells, each of which gives one keypoint.
    pub keypoint_spacing: f32,
    /// SHOT's support.
    pub radius: f32,
    /// The reference frames' support.
    pub frame_radius: f32,
    /// Decides where a mesh is sampled.
    pub seed: u64,
}

impl ShapeOptions {
    /// The paper's SHOT radius of 0.3, on 10,000 points with keypoints on a 0.2 grid.
    pub fn seib2015() -> Self {
        Self {
            points: 10_000,
            normal_neighbours: 20,
            trusts_normals: false,
            keypoint_spacing: 0.2,
            radius: 0.3,
            frame_radius: 0.3,
            seed: 0,
        }
    }
}

impl Default for ShapeOptions {
    fn default() -> Self {
        Self::seib2015()
    }
}

/// Describes whole shapes as the paper does: sample, scale to the unit sphere, orient normals,
/// pick keypoints on a grid, and take SHOT at each.
#[derive(Debug, Clone, PartialEq)]
pub struct ShapeDescriber {
    options: ShapeOptions,
    shot: Shot,
}

/// A shape's points in the unit sphere.
struct UnitShape {
    points: Vec<Point3<f32>>,
    normals: Option<Vec<Vector3<f32>>>,
    orientation: Orientation,
    placement: Placement,
}

impl ShapeDescriber {
    /// A describer with [`ShapeOptions::seib2015`].
    pub fn new() -> Self {
        Self::with_options(&ShapeOptions::seib2015()).expect("the preset is valid")
    }

    /// Fails if an option is impossible, and names it.
    pub fn with_options(options: &ShapeOptions) -> Result<Self, Error> {
        let (points, neighbours) = (options.points, options.normal_neighbours);
        Error::require(
            (6..=10_000_000).contains(&points),
            "the point count",
            "from 6 to 10,000,000",
        )?;
        Error::require((3..=256).contains(&neighbours), "a normal's neighbours", "from 3 to 256")?;
        Error::require_length("the keypoint spacing", options.keypoint_spacing)?;
        let shot = Shot::new(options.radius)?.with_frame_radius(options.frame_radius)?;
        Ok(Self { options: *options, shot })
    }

    /// The options that it was built with.
    pub fn options(&self) -> &ShapeOptions {
        &self.options
    }

    /// The features of a shape to classify. Fails if it has no surface.
    pub fn describe(&self, shape: &Shape) -> Result<Features, Error> {
        self.features(&self.unit_shape(shape)?)
    }

    /// The features and box of a shape to learn from. Fails if it has no surface.
    pub fn example(&self, shape: &Shape) -> Result<Example, Error> {
        let shape = self.unit_shape(shape)?;
        let mut bounds = OrientedBox::around(&shape.points).ok_or(Error::NoFeatures)?;
        let Placement { origin, unit } = shape.placement;
        let centre = &mut bounds.parent_from_box.translation.vector;
        *centre = origin.coords + *centre * unit;
        bounds.extents *= unit;
        Example::new(self.features(&shape)?, bounds)
    }

    /// The points that are described, in the unit sphere about (0, 0, 0), with their normals.
    ///
    /// Another descriptor can start from here. Fails if the shape has no extent.
    pub fn unit_cloud(&self, shape: &Shape) -> Result<PointCloud, Error> {
        let shape = self.unit_shape(shape)?;
        let normals = self.normals(&shape, &PointTree::new(&shape.points))?;
        Ok(PointCloud::new(&shape.points)?.with_normals(&normals)?)
    }

    fn normals<'a>(
        &self,
        shape: &'a UnitShape,
        tree: &PointTree,
    ) -> Result<Cow<'a, [Vector3<f32>]>, Error> {
        Ok(match &shape.normals {
            Some(normals) => normals.into(),
            None => tree.normals(self.options.normal_neighbours, shape.orientation)?.into(),
        })
    }

    fn features(&self, shape: &UnitShape) -> Result<Features, Error> {
        let (tree, keypoints) = rayon::join(
            || PointTree::new(&shape.points),
            || grid_keypoints(&shape.points, self.options.keypoint_spacing),
        );
        let keypoints: Vec<_> = keypoints?.iter().map(|&i| shape.points[i as usize]).collect();
        let shot = self.shot.describe_at(&tree, &self.normals(shape, &tree)?, &keypoints)?;
        let Placement { origin, unit } = shape.placement;
        Features::from_shot(shot, origin)?.placed(origin, unit)
    }

    fn unit_shape(&self, shape: &Shape) -> Result<UnitShape, Error> {
        let ShapeOptions { points, seed, trusts_normals, .. } = self.options;
        let thinned = |cloud: &PointCloud| {
            let cloud = cloud.bulk(points);
            if trusts_normals && cloud.normals().is_some() {
                return (cloud, None);
            }
            (cloud.without_normals(), shape.sensor().place())
        };
        let (cloud, sensor) = match shape {
            // Faces may be wound either way, so their normals are no guide.
            Shape::Mesh(mesh) => (mesh.sample(points, seed)?.without_normals(), None),
            Shape::Cloud(cloud) => thinned(cloud),
            Shape::Depth(image) => thinned(&image.to_cloud()?),
        };
        let offsets = || cloud.points().iter().map(|point| point.coords.map(f64::from));
        let centroid = offsets().sum::<Vector3<f64>>() / cloud.len() as f64;
        let squared = offsets().map(|offset| (offset - centroid).norm_squared());
        let radius = Some(squared.fold(0.0, f64::max).sqrt()).filter(|radius| radius.is_normal());
        let placement =
            Placement::new(cloud.origin() + centroid, radius.ok_or(Error::NoFeatures)?)?;
        let scale = placement.unit.recip();
        Ok(UnitShape {
            points: offsets()
                .map(|offset| ((offset - centroid) * scale).map(|x| x as f32).into())
                .collect(),
            normals: cloud.normals().map(<[_]>::to_vec),
            orientation: sensor.map_or(Orientation::Outward, |place| {
                Orientation::Toward(placement.to_local(&place))
            }),
            placement,
        })
    }
}

impl Default for ShapeDescriber {
    fn default() -> Self {
        Self::new()
    }
}
