//! Describes a shape and a moved copy of it with SHOT, and matches their keypoints.

use shapevote::eval::Part;
use shapevote::features::{SHOT_LEN, Shot};
use shapevote::geometry::{diameter, grid_keypoints};
use shapevote::index::DescriptorIndex;
use shapevote::nalgebra::{Isometry3, Vector3};

fn main() -> Result<(), shapevote::Error> {
    let cloud = Part::MACHINED[0].mesh().sample(20_000, 0)?;
    let pose = Isometry3::new(Vector3::new(300.0, 0.0, 50.0), Vector3::new(0.4, 1.0, -0.7));
    let moved = cloud.transformed(&pose, 1.0)?;

    let size = diameter(cloud.points());
    let keypoints = grid_keypoints(cloud.points(), 0.05 * size)?;
    let shot = Shot::new(0.2 * size)?;
    let (here, there) = (shot.describe(&cloud, &keypoints)?, shot.describe(&moved, &keypoints)?);
    println!("{} keypoints described, {} without a frame", here.kept.len(), here.skipped);

    let index = DescriptorIndex::new(here.descriptors.into_flattened(), SHOT_LEN)?;
    let matches = index.nearest(there.descriptors.as_flattened(), 1)?;
    let found_again = (matches.iter().zip(&there.kept))
        .filter(|(nearest, keypoint)| here.kept[nearest[0].row as usize] == **keypoint)
        .count();
    println!("{found_again} of them were found again in the moved copy");
    Ok(())
}
