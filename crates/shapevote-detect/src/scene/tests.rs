use nalgebra::{Point3, Vector3};
use shapevote_eval::Noise;
use shapevote_geometry::spiral_direction;

use super::*;
use crate::fixtures::{Fixture, cuboid, scanner, table};

fn bare_table(noise: Noise) -> Fixture {
    Fixture::new(cuboid([60.0, 40.0, 25.0]), &table(), &scanner(0.0, noise))
}

#[test]
fn the_sensor_model_finds_the_spacing_and_noise_that_were_simulated() {
    for deviation in [0.05, 0.2, 0.5] {
        let fixture = bare_table(Noise::white(deviation, 0.02));
        let found = fixture.scene.resolution_at(&Point3::origin());
        assert!((found.spacing * fixture.unit() / 0.55 - 1.0).abs() < 0.03);
        // Noise tilts the normal of the shortest lag, so only the longer ones are held to the truth.
        for measured in [found.step_noise, found.noise] {
            assert!(
                (measured * fixture.unit() / deviation - 1.0).abs() < 0.2,
                "{deviation}: {found:?}"
            );
        }
    }
}

#[test]
fn errors_that_neighbours_share_show_at_the_longest_lag_only() {
    let mut noise = Noise::white(0.05, 0.0);
    (noise.ripple, noise.ripple_pixels) = (0.3, 4);
    let fixture = bare_table(noise);
    let found = fixture.scene.resolution_at(&Point3::origin());
    assert!(
        (found.noise * fixture.unit() / 0.3 - 1.0).abs() < 0.25 && found.grain < 0.4 * found.noise
    );
}

#[test]
fn a_sheets_edges_are_its_walls_and_its_top_is_no_part_of_the_table() {
    let fixture = Fixture::of_box([60.0, 40.0, 1.2], [60.0, 40.0, 1.2]);
    let (layer, world_from_scene) = (fixture.scene.layer(0), fixture.world_from_scene());
    let mut on_each_side = [0; 4];
    for index in 0..layer.len() as u32 {
        let surfel = layer.surfel(index);
        let (at, normal) = (
            world_from_scene * (surfel.position * fixture.unit()),
            world_from_scene * surfel.normal,
        );
        if layer.is_edge(index) {
            let axis = usize::from(at.x.abs() - 30.0 < at.y.abs() - 20.0);
            assert!((at[axis].abs() - [30.0, 20.0][axis]).abs() < 0.8, "{at}");
            let is_outward = normal.dot(&Vector3::ith(axis, at[axis].signum())) > 0.95;
            on_each_side[2 * axis + usize::from(at[axis] > 0.0)] += usize::from(is_outward);
        } else if at.x.abs() < 25.0 && at.y.abs() < 15.0 {
            assert!(layer.planes.area_at(index) * fixture.unit().powi(2) < 1.2 * 2400.0);
        }
    }
    // Each side is over 35 cells long, less its corners.
    assert!(on_each_side.iter().all(|&count| count > 20), "{on_each_side:?}");
}

#[test]
fn the_images_border_and_dropouts_are_no_edges() {
    let fixture = bare_table(Noise::white(0.2, 0.05));
    assert_eq!(fixture.scene.layer(0).len(), fixture.scene.layer(0).cells.len());
}

#[test]
fn gaps_between_a_scanners_lines_are_filled_and_a_hole_is_not() {
    let grid = (0..200 * 50)
        .map(|at| Point3::new((at % 200 - 100) as f32, (at / 200 * 4 - 100) as f32, 0.0));
    let points: Vec<_> = grid.filter(|point| point.coords.norm() > 25.0).collect();
    let image = RangeImage::of_cloud(&points, 1.0, Point3::new(0.0, 0.0, -500.0), 2.0).unwrap();
    let depth = |x: f32, y: f32| {
        image.points[image.pixel_of(&(image.camera_from_scene * Point3::new(x, y, 0.0))).unwrap()].z
    };
    assert!((40..90).all(|at| (depth(at as f32, 130.0 - at as f32) - 500.0).abs() < 1.0));
    assert_eq!(depth(0.0, 0.0), 0.0);
}

#[test]
fn a_scan_all_round_the_sensor_has_no_image() {
    let points: Vec<_> = (0..5000).map(|at| spiral_direction(at, 6000).into()).collect();
    assert!(RangeImage::of_cloud(&points, 1.0, Point3::origin(), 0.05).is_none());
}

#[test]
fn a_clouds_straight_sides_are_borders_and_its_round_one_is_not() {
    let grid = (0..200 * 200).map(|at| Point3::new((at % 200) as f32, (at / 200) as f32, 0.0));
    let quarter: Vec<_> = grid.filter(|point| point.coords.norm() < 199.0).collect();
    let image = RangeImage::of_cloud(&quarter, 1.0, Point3::new(80.0, 80.0, -900.0), 1.0).unwrap();
    let mut borders = borders::borders(&image);
    borders.retain(|border| border.length * image.pixel_size(900.0) > 150.0);
    let is_cut = |[x, y]: [f32; 2]| {
        let pixel =
            image.camera.project(&(image.camera_from_scene * Point3::new(x, y, 0.0)).cast());
        borders.iter().any(|border| border.cuts_off(pixel.coords.cast()))
    };
    let places = [[-5.0, 100.0], [100.0, -5.0], [150.0, 150.0], [50.0, 50.0]];
    assert_eq!(places.map(is_cut), [true, true, false, false]);
}
