use shapevote_io::{read, read_with_options};

use super::*;

pub(crate) fn png(
    size: [u32; 2],
    colour: png::ColorType,
    depth: png::BitDepth,
    data: Option<&[u8]>,
) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, size[0], size[1]);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    let mut writer = encoder.write_header().unwrap();
    data.into_iter().for_each(|data| writer.write_image_data(data).unwrap());
    drop(writer);
    bytes
}

#[test]
fn every_depth_sample_is_the_ramp_times_its_scale() {
    for (name, _) in samples::all("depth") {
        let Shape::Depth(image) = read(sample_path(&name)).unwrap() else { panic!("{name}") };
        let ramp: Vec<_> = (0..80).map(|pixel| pixel as f32 * 150.0).collect();
        assert_eq!(image.depths(), ramp, "{name}");
        let camera = image.camera();
        assert_eq!(
            (camera.width(), camera.focal(), camera.centre()),
            (20, [525.5, 520.25], [9.5, 1.5])
        );
    }
}

#[test]
fn a_camera_is_needed_and_a_given_one_wins() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("alone.png"), sample("depth.png")).unwrap();
    assert_fails(read(folder.path().join("alone.png")), "cam_K");
    let mut options = ReadOptions::default();
    options.camera = Some(CameraFile::new([1.0; 2], [0.0; 2], 2.0).unwrap());
    let shape = read_with_options(sample_path("depth.png"), &options).unwrap();
    assert!(matches!(shape, Shape::Depth(image) if image.depths()[1] == 600.0));
}

#[test]
fn pictures_and_oversized_images_are_refused() {
    use png::BitDepth::{Eight, Sixteen};
    use png::ColorType::{Grayscale, Rgb};
    assert_fails(parse(png([1, 1], Grayscale, Eight, Some(&[9])), Format::Png), "16-bit");
    assert_fails(parse(png([1, 1], Rgb, Sixteen, Some(&[9; 6])), Format::Png), "colour");
    assert_fails(parse(png([20_000; 2], Grayscale, Sixteen, None), Format::Png), "limit");
    assert_fails(parse(png([10_000; 2], Grayscale, Sixteen, None), Format::Png), "too short");
}

#[test]
fn camera_files_of_both_styles_are_read_and_wrong_ones_are_named() {
    let camera = |json: &str| CameraFile::from_bytes(json.as_bytes());
    let plain = CameraFile::new([5.0, 6.0], [2.0, 3.0], 0.1).unwrap();
    assert_eq!(
        camera(r#"{"cam_K": [[5,0,2],[0,6,3],[0,0,1]], "depth_scale": 0.1}"#).unwrap(),
        plain
    );
    assert_eq!(
        camera(r#"{"fx": 5, "fy": 6, "cx": 2, "cy": 3, "depth_scale": 0.1}"#).unwrap(),
        plain
    );
    assert_fails(camera(r#"{"cam_K": [5,0,0,0,6,0,2,3,1], "depth_scale": 1}"#), "row by row");
    assert_fails(camera(r#"{"cam_K": [0,0,2,0,6,3,0,0,1], "depth_scale": 1}"#), "focal");
    let mut options = ReadOptions::default();
    options.camera =
        camera(r#"{"cam_K": [5,0,2,0,6,3,0,0,1], "depth_scale": 1, "width": 640}"#).ok();
    assert_fails(read_with_options(sample_path("depth.png"), &options), "is for 640");
}

#[test]
fn the_transparent_grey_of_a_png_is_no_reading() {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 20, 20);
    encoder.set_depth(png::BitDepth::Sixteen);
    encoder.set_trns(vec![255, 254]);
    encoder.write_header().unwrap().write_image_data(&[255, 254, 0, 7].repeat(200)).unwrap();
    let Ok(Shape::Depth(image)) = parse(bytes, Format::Png) else { panic!() };
    assert_eq!(image.depths()[..2], [0.0, 7.0]);
}

#[cfg(feature = "tiff")]
#[test]
fn the_no_data_value_of_a_tiff_is_no_reading() {
    use tiff::encoder::{TiffEncoder, colortype::Gray32Float};
    let mut bytes = std::io::Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut bytes).unwrap();
    let mut image = encoder.new_image::<Gray32Float>(20, 20).unwrap();
    image.encoder().write_tag(tiff::tags::Tag::GdalNodata, "9999.9").unwrap();
    image.write_data(&[9999.9, 7.0].repeat(200)).unwrap();
    let Ok(Shape::Depth(image)) = parse(bytes.get_ref(), Format::Tiff) else { panic!() };
    assert_eq!(image.depths()[..2], [0.0, 7.0]);
}
