//! What the fuzz targets share.

use shapevote::Shape;
use shapevote::io::{CameraFile, Format, ReadOptions, read_bytes};

/// Reads `bytes`, and checks that the result is a valid shape or an error with a message.
pub fn read(bytes: &[u8], format: Format) {
    read_with_camera(bytes, format, CameraFile::new([500.0; 2], [0.0; 2], 1.0).unwrap());
}

/// Like [`read`], with this camera for a depth image.
pub fn read_with_camera(bytes: &[u8], format: Format, camera: CameraFile) {
    let mut options = ReadOptions::default();
    (options.camera, options.depth_scale) = (Some(camera), Some(1.0));
    match read_bytes(bytes, format, &options) {
        Ok(Shape::Cloud(cloud)) => {
            assert!(cloud.bounds().iter().all(|it| it.coords.sum().is_finite()))
        }
        Ok(Shape::Mesh(mesh)) => assert!(mesh.area().is_finite()),
        Ok(Shape::Depth(image)) => assert!(image.depths().iter().all(|depth| depth.is_finite())),
        Err(error) => assert!(!error.to_string().is_empty()),
    }
}
