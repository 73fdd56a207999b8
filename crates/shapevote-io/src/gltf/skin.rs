//! Linear blend skinning, with the joints where their nodes put them.

use std::collections::BTreeMap;

use nalgebra::Matrix4;

use super::buffers::Buffers;
use super::document::{Document, Primitive, Skin, item};
use super::scene;
use crate::{Error, memory};

/// For each joint of a skin, the map from the mesh to the scene.
pub(super) struct Joints(Vec<Matrix4<f64>>);

impl Joints {
    /// Those of the skins that are `used`, by the skin's index.
    pub(super) fn of_skins(
        used: impl Iterator<Item = usize>,
        document: &Document,
        buffers: &Buffers,
    ) -> Result<BTreeMap<usize, Self>, Error> {
        let (mut skins, mut nodes) = (BTreeMap::new(), BTreeMap::new());
        for index in used {
            if nodes.is_empty() {
                nodes.extend(scene::all(document)?);
            }
            if let std::collections::btree_map::Entry::Vacant(entry) = skins.entry(index) {
                entry.insert(Self::new(item(&document.skins, index, "skin")?, &nodes, buffers)?);
            }
        }
        Ok(skins)
    }

    fn new(
        skin: &Skin,
        nodes: &BTreeMap<usize, Matrix4<f64>>,
        buffers: &Buffers,
    ) -> Result<Self, Error> {
        let bound = skin.inverse_bind_matrices.map(|it| buffers.read::<16>(it)).transpose()?;
        let joint = |(at, node): (usize, &usize)| {
            let joint_from_mesh = match &bound {
                Some(bound) => Matrix4::from_column_slice(item(bound, at, "inverse bind matrix")?),
                None => Matrix4::identity(),
            };
            let missing = || Error::Malformed(format!("the joint {node} is in no tree of nodes"));
            Ok(nodes.get(node).ok_or_else(missing)? * joint_from_mesh)
        };
        skin.joints.iter().enumerate().map(joint).collect::<Result<_, Error>>().map(Self)
    }

    /// The map to the scene for each of a primitive's `count` vertices; none if it has no weights.
    pub(super) fn blend(
        &self,
        primitive: &Primitive,
        count: usize,
        buffers: &Buffers,
    ) -> Result<Option<Vec<Matrix4<f64>>>, Error> {
        let sets = (0..).map_while(|set| {
            let attribute = |name: &str| primitive.attribute(&format!("{name}_{set}"));
            attribute("JOINTS").zip(attribute("WEIGHTS"))
        });
        let mut sums = Vec::new();
        for (joints, weights) in sets {
            let (joints, weights) = (buffers.read::<4>(joints)?, buffers.read::<4>(weights)?);
            if joints.len() != count || weights.len() != count {
                return Err(Error::Malformed("not every vertex has joints and weights".into()));
            }
            memory::check(count, size_of::<Matrix4<f64>>())?;
            sums.resize(count, Matrix4::zeros());
            for ((sum, joints), weights) in sums.iter_mut().zip(joints).zip(weights) {
                for (joint, weight) in joints.into_iter().zip(weights).filter(|it| it.1 != 0.0) {
                    *sum += item(&self.0, joint as usize, "joint")? * weight;
                }
            }
        }
        // The last entry is the sum of the weights, which rounding leaves a little off 1.
        for sum in &mut sums {
            *sum = if sum.m44 > 0.0 { *sum / sum.m44 } else { Matrix4::identity() };
        }
        Ok(Some(sums).filter(|sums| !sums.is_empty()))
    }
}
