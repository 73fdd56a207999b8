use nalgebra::Point2;
use shapevote_geometry::DepthImage;
use shapevote_io::{ExampleSet, read, read_with_options, write_npy};

use super::*;

fn image(shape: Shape) -> DepthImage {
    let Shape::Depth(image) = shape else { panic!("expected a depth image, but got {shape:?}") };
    image
}

/// The sample image, through a camera file of this text.
fn through(camera: &str, depth_scale: Option<f64>) -> Result<Shape, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, camera).unwrap();
    let mut options = ReadOptions::default();
    (options.camera_path, options.depth_scale) = (Some(file.path().into()), depth_scale);
    read_with_options(sample_path("depth.png"), &options)
}

#[track_caller]
fn assert_is_the_samples_camera(camera: &str) {
    assert_eq!(
        through(camera, Some(0.5)).unwrap(),
        read(sample_path("depth.png")).unwrap(),
        "{camera}"
    );
}

const OPEN3D: &str = r#""intrinsic_matrix": [525.5, 0, 0, 0, 520.25, 0, 9.5, 1.5, 1]"#;
const MATRIX: &str = "[525.5, 0, 9.5, 0, 520.25, 1.5, 0, 0, 1]";

#[test]
fn the_json_of_open3d_realsense_and_opencv_is_read() {
    assert_is_the_samples_camera(&format!(r#"{{"width": 20, "height": 4, {OPEN3D}}}"#));
    assert_is_the_samples_camera(&format!(r#"{{"extrinsic": [], "intrinsic": {{{OPEN3D}}}}}"#));
    assert_is_the_samples_camera(&format!(r#"{{"camera_matrix": {{"data": {MATRIX}}}}}"#));
    assert_is_the_samples_camera(&format!(
        r#"{{"cam_K": {MATRIX}, "model": "X", "depth_scale": 9}}"#
    ));
    assert_is_the_samples_camera(
        r#"{"fx": 525.5, "fy": 520.25, "ppx": 9.5, "ppy": 1.5, "model": "distortion.brown_conrady",
            "coeffs": [0, 0, 0, 0, 0]}"#,
    );
    let viewer = r#"{"baseline": "-50", "rectified.0.fx": "9", "rectified.0.width": "20",
        "rectified.0.height": "8", "rectified.1.fx": "525.5", "rectified.1.fy": "520.25",
        "rectified.1.ppx": "9.5", "rectified.1.ppy": "1.5", "rectified.1.width": "20",
        "rectified.1.height": "4"}"#;
    assert_is_the_samples_camera(viewer);
    assert_fails(through(&viewer.replace(r#""4""#, "5"), None), "no camera for 20 x 4");
}

#[cfg(feature = "yaml")]
#[test]
fn the_yaml_of_ros_and_opencv_is_read() {
    assert_is_the_samples_camera(&sample_text("camera.yaml"));
    let message = format!("header:\n  seq: 7\nheight: 4\nwidth: 20\nD: []\nK: {MATRIX}\n---\n");
    assert_is_the_samples_camera(&message.repeat(2));
    assert_is_the_samples_camera(&format!(
        "%YAML:1.0\n---\ncamera_matrix: !!opencv-matrix\n   rows: 3\n   dt: d\n   data: {MATRIX}\n"
    ));
    assert_fails(through("camera_matrix: [1, 2", None), "invalid camera file");
}

#[test]
fn the_depth_scale_is_needed_and_that_of_open3d_divides() {
    assert_fails(through(&format!("{{{OPEN3D}}}"), None), "--depth-scale");
    assert_fails(through(&format!("{{{OPEN3D}}}"), Some(0.0)), "above zero");
    for scale in ["1000", "0.001"] {
        let shape = through(&format!(r#"{{{OPEN3D}, "depth_scale": {scale}}}"#), None);
        assert_eq!(image(shape.unwrap()).depths()[1], 0.3);
    }
}

#[test]
fn a_camera_that_cannot_be_the_images_is_refused_with_the_cause() {
    let camera = |rest: &str| through(&format!(r#"{{"fy": 500, "cy": 1, {rest}}}"#), Some(1.0));
    assert_fails(camera(r#""fx": 500, "cx": 959.5"#), "principal point");
    assert_fails(camera(r#""fx": 0.8, "cx": 0.5"#), "in pixels");
    assert_fails(camera(r#""fx": "n/a", "cx": 9"#), "fx is no number");
    assert!(camera(r#""fx": 500, "cx": 959.5, "width": 20"#).is_ok());
    assert_fails(camera(r#""fx": 500, "cx": 9, "coeffs": [1], "model": 3"#), "ftheta");
    assert_fails(camera(r#""fx": 500, "cx": 9, "D": [0, 0, 0, 0, 0, 0, 0, 0, 1]"#), "more than 8");
    assert_fails(camera(r#""fx": 500, "cx": 9, "distortion": {"radial": [1]}"#), "distortion");
    assert_fails(camera(r#""fx": 500, "cx": 9, "radial_distortion": [1, 0, 1]"#), "one list");
    assert_fails(camera(r#""fx": 500, "cx": 9, "distortion": "0.1 0 0 0""#), "no list");
    assert_fails(camera(r#""fx": 500, "cx": 9, "skew": 5"#), "skew");
    assert_fails(camera(r#""fx": 500, "cx": 9, "image_size": [64, 48]"#), "is for 64");
    assert_fails(
        through(&format!(r#"{{"intrinsic_matrix": {MATRIX}}}"#), None),
        "column by column",
    );
}

#[test]
fn a_bop_scene_gives_each_image_the_camera_of_its_number() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let camera = |scale| format!(r#"{{"cam_K": {MATRIX}, "depth_scale": {scale}}}"#);
    for sensor in ["", "_xyz"] {
        let cameras = format!(r#"{{"3": {}, "10": {}}}"#, camera(1), camera(2));
        std::fs::write(path(&format!("scene_camera{sensor}.json")), cameras).unwrap();
        std::fs::create_dir(path(&format!("depth{sensor}"))).unwrap();
        let numbered = |number: u32| {
            let path = path(&format!("depth{sensor}/{number:06}.png"));
            std::fs::write(&path, sample("depth.png")).unwrap();
            read(path)
        };
        assert_eq!([3, 10].map(|it| image(numbered(it).unwrap()).depths()[1]), [300.0, 600.0]);
        assert_fails(numbered(4), "no camera for image 4");
    }
    assert_eq!(ExampleSet::read(&folder).unwrap().files.len(), 6);
    assert_fails(CameraFile::read(path("scene_camera.json")), "several cameras");
}

/// An image of 200 x 200 pixels with a focal length of 200, through a lens with these entries.
fn undistorted(lens: &str, depth: impl Fn(f32, f32) -> f32) -> DepthImage {
    let folder = tempfile::tempdir().unwrap();
    let depths: Vec<_> =
        (0..40_000).map(|at| depth((at % 200) as f32, (at / 200) as f32)).collect();
    write_npy(folder.path().join("a.npy"), &depths, 200).unwrap();
    let camera =
        format!(r#"{{"fx": 200, "fy": 200, "cx": 100, "cy": 100, "depth_scale": 1, {lens}}}"#);
    std::fs::write(folder.path().join("a.json"), camera).unwrap();
    image(read(folder.path().join("a.npy")).unwrap())
}

/// The places are those of OpenCV's `projectPoints`, and of librealsense's formula.
#[test]
fn a_pixel_gets_the_depth_from_where_the_lens_showed_its_ray() {
    for (lens, [x, y]) in [
        (r#""dist_coeffs": [[-0.3, 0.1, 0.02, -0.01, 0.05]]"#, [172.462, 46.278]),
        (r#""k1": -0.3, "k2": 0.1, "p1": 0.02, "p2": -0.01, "k3": 0.05"#, [172.462, 46.278]),
        (
            r#""distortion_model": "rational_polynomial", "D": [1, 2, 0, 0, 3, 2, 1, 4]"#,
            [170.000, 47.500],
        ),
        (r#""distortion_model": "equidistant", "D": [0.1, -0.2, 0.3, 0.1]"#, [175.330, 43.503]),
        (
            r#""model": "Modified Brown Conrady", "coeffs": [-0.3, 0.1, 0.02, -0.01, 0.05]"#,
            [172.673, 46.121],
        ),
    ] {
        let at = |image: DepthImage| image.depths()[40 * 200 + 180] - 1000.0;
        let found =
            [at(undistorted(lens, |x, _| 1000.0 + x)), at(undistorted(lens, |_, y| 1000.0 + y))];
        assert!((Point2::from(found) - Point2::new(x, y)).norm() < 0.002, "{lens}: {found:?}");
    }
}

#[test]
fn undistorting_invents_no_depth_at_an_edge_and_shows_nothing_twice() {
    let step =
        undistorted(r#""k1": 0.2"#, |x, y| if x < 150.0 { 500.0 } else { (y % 2.0) * 600.0 });
    assert!(step.depths().iter().all(|depth| [0.0, 500.0, 600.0].contains(depth)));
    // This lens turns back at 0.41 focal lengths from the axis.
    let folded = undistorted(r#""k1": -2"#, |_, _| 500.0);
    assert_eq!([175, 190].map(|x| folded.depths()[100 * 200 + x]), [500.0, 0.0]);
}

#[test]
fn a_fisheye_may_be_named_or_flagged() {
    let camera = |lens: &str| {
        let json = format!(r#"{{"cam_K": {MATRIX}, "k1": 0.1, "k3": 0.2{lens}}}"#);
        CameraFile::from_bytes(json.as_bytes()).unwrap()
    };
    let fisheye = camera(r#", "distortion_model": "equidistant""#);
    assert_eq!([r#", "model": "fisheye""#, r#", "fisheye_model": 1"#].map(camera), [fisheye; 2]);
    assert_ne!(camera(""), fisheye);
}

#[test]
fn the_camera_of_the_same_image_at_half_the_size_is_refused_and_that_of_a_crop_is_not() {
    let file = tempfile::Builder::new().suffix(".npy").tempfile().unwrap();
    write_npy(&file, &[1.0; 128 * 96], 128).unwrap();
    let with_centre = |centre| {
        let mut options = ReadOptions::default();
        options.camera = CameraFile::new([60.0; 2], centre, 1.0).ok();
        read_with_options(&file, &options)
    };
    assert_fails(with_centre([31.5, 23.5]), "64 x 48");
    assert!(with_centre([31.5, 47.5]).is_ok() && with_centre([63.5, 47.5]).is_ok());
}
