use std::array::from_fn;

use crate::{Attribute, Run};

/// The variance of a unit pixel about its own centre, along one axis.
const PIXEL_VARIANCE: f64 = 1.0 / 12.0;

/// The attribute that gives a component's area, centroid, covariance and elongation.
///
/// ```
/// use shapevote_maxtree::{ComponentTree, Connectivity, Image, Moments};
///
/// let square = ComponentTree::max_tree(&Image::new(&[1u8; 9], [3, 3])?, Connectivity::Sides);
/// let moments = square.measure(Moments::default())[0];
/// assert_eq!(moments.centroid(), [1.0, 1.0, 0.0]);
/// assert!((moments.elongation() - 1.0 / 6.0).abs() < 1e-12);
/// # Ok::<(), shapevote_maxtree::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Moments {
    /// The first pixel seen. Sums about it stay small, so far from the corner nothing cancels.
    origin: [f64; 3],
    area: f64,
    sums: [f64; 3],
    products: [[f64; 3]; 3],
}

impl Moments {
    /// The number of pixels.
    pub fn area(&self) -> f64 {
        self.area
    }

    /// The mean `[x, y, z]` of the pixels.
    pub fn centroid(&self) -> [f64; 3] {
        from_fn(|axis| self.origin[axis] + self.sums[axis] / self.area)
    }

    /// The covariance of `[x, y, z]`, with each pixel taken as a filled unit cube.
    pub fn covariance(&self) -> [[f64; 3]; 3] {
        let mean = self.sums.map(|sum| sum / self.area);
        from_fn(|i| {
            from_fn(|j| {
                let own = if i == j { PIXEL_VARIANCE } else { 0.0 };
                self.products[i][j] / self.area - mean[i] * mean[j] + own
            })
        })
    }

    /// The moment of inertia in the image's plane over the squared area.
    ///
    /// It does not depend on size: a disc has the least, 1 / 2π, and a square 1 / 6.
    pub fn elongation(&self) -> f64 {
        let covariance = self.covariance();
        (covariance[0][0] + covariance[1][1]) / self.area
    }

    /// The same for volumes: the moment of inertia over the volume to the power 5 / 3.
    pub fn elongation_3d(&self) -> f64 {
        let covariance = self.covariance();
        (covariance[0][0] + covariance[1][1] + covariance[2][2]) / self.area.powf(2.0 / 3.0)
    }
}

impl Attribute for Moments {
    type Value = Self;

    #[inline]
    fn add(&mut self, run: &Run) {
        let length = run.x.len() as f64;
        let middle = [run.x.start as f64 + (length - 1.0) / 2.0, run.y as f64, run.z as f64];
        let mut products = [[0.0; 3]; 3];
        products[0][0] = length * (length * length - 1.0) * PIXEL_VARIANCE;
        self.merge(Self { origin: middle, area: length, sums: [0.0; 3], products });
    }

    #[inline]
    fn merge(&mut self, child: Self) {
        if self.area == 0.0 {
            self.origin = child.origin;
        }
        let shift: [f64; 3] = from_fn(|axis| child.origin[axis] - self.origin[axis]);
        self.area += child.area;
        for i in 0..3 {
            let shifted_sum = child.sums[i] + child.area * shift[i];
            self.sums[i] += shifted_sum;
            for j in 0..3 {
                self.products[i][j] +=
                    child.products[i][j] + shifted_sum * shift[j] + shift[i] * child.sums[j];
            }
        }
    }

    fn value(&self) -> Self {
        *self
    }
}
