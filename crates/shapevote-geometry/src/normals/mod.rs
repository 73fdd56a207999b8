//! Surface normals from planes fitted to nearest neighbours.

mod fit;
mod orient;

use nalgebra::{Point3, Vector3};

use crate::{Error, PointBlock, PointTree};

/// Which of a surface's two sides its normals point to.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Orientation {
    /// Either, point by point. It costs nothing, and suits descriptors that ignore the sign.
    Either,
    /// The side that faces a sensor at this place, in the points' own coordinates.
    Toward(Point3<f32>),
    /// The outside, consistently along the surface (Hoppe et al. 1992). Points of exactly flat
    /// faces get their face's normal even at a sharp edge or on a thin plate.
    Outward,
}

impl PointTree {
    /// A unit normal for each point that the tree was built from, in their order.
    ///
    /// Each is that of the least-squares plane through the point's `neighbours` nearest points,
    /// itself included. Where those span no plane, it is still some unit vector. Fails unless
    /// `neighbours` is from 1 to 256.
    ///
    /// ```
    /// use nalgebra::{Point3, Vector3};
    /// use shapevote_geometry::{Orientation, PointTree};
    ///
    /// let floor: Vec<_> = (0..100).map(|i| Point3::new((i % 10) as f32, (i / 10) as f32, 0.0)).collect();
    /// let normals = PointTree::new(&floor).normals(10, Orientation::Toward(Point3::new(0.0, 0.0, 5.0)))?;
    /// assert!(normals.iter().all(|normal| normal.dot(&Vector3::z()) > 0.999));
    /// # Ok::<(), shapevote_geometry::Error>(())
    /// ```
    pub fn normals(
        &self,
        neighbours: usize,
        orientation: Orientation,
    ) -> Result<Vec<Vector3<f32>>, Error> {
        let k = self.checked_count(neighbours)?;
        let fitted = self.map_blocks(k, |_, ranks| {
            let planes = fit::planes(self, ranks);
            if orientation != Orientation::Outward {
                return (planes, Vec::new());
            }
            let links = ranks[1..].iter().take(orient::LINKS).map(|rank| rank.places);
            (fit::snap_to_faces(self, ranks, &planes), links.collect())
        });
        let places = 0..self.order().len();
        let mut ordered: Vec<Vector3<f32>> = places
            .map(|place| fitted[place / PointBlock::LEN].0.get(place % PointBlock::LEN).into())
            .collect();
        match orientation {
            Orientation::Either => {}
            Orientation::Toward(sensor) => {
                for (place, normal) in ordered.iter_mut().enumerate() {
                    *normal *=
                        1.0_f32.copysign(normal.dot(&(sensor - Point3::from(self.point(place)))));
                }
            }
            Orientation::Outward => {
                let links: Vec<_> = fitted.into_iter().map(|(_, links)| links).collect();
                orient::outward(self, &links, &mut ordered);
            }
        }
        let mut normals = vec![Vector3::z(); self.input_len()];
        for (&index, normal) in self.order().iter().zip(ordered) {
            normals[index as usize] = normal;
        }
        Ok(normals)
    }
}

impl crate::PointCloud {
    /// The cloud with normals: its own if it has them, or else fitted to `neighbours` points each.
    ///
    /// Fitted normals face the [`sensor`](Self::sensor) if there is one, and outward otherwise.
    /// Fails unless `neighbours` is from 1 to 256.
    pub fn ensure_normals(mut self, neighbours: usize) -> Result<Self, Error> {
        if self.normals().is_none() {
            let sensor = self.sensor().place().map(|place| self.to_local(&place));
            let orientation = sensor.map_or(Orientation::Outward, Orientation::Toward);
            self.set_normals(PointTree::new(self.points()).normals(neighbours, orientation)?);
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests;
