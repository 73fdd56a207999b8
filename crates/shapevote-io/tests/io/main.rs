//! The readers and writers, from outside. `samples` holds one small pyramid in every format.

mod cad;
mod cameras;
mod depth;
mod gltf;
mod large;
mod lidar;
mod meshes;
mod npy;
mod pcd;
mod properties;
mod samples;
mod sets;
mod tables;
mod writing;

use std::path::{Path, PathBuf};

use shapevote_geometry::{Mesh, PointCloud, Shape};
use shapevote_io::{CameraFile, Error, Format, ReadOptions, read_bytes};

const PYRAMID: [[f64; 3]; 5] =
    [[1.0, 2.0, 3.0], [3.0, 2.0, 3.0], [3.0, 4.0, 3.0], [1.0, 4.0, 3.0], [2.0, 3.0, 4.5]];

fn sample_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").join(name)
}

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(sample_path(name)).unwrap()
}

fn sample_text(name: &str) -> String {
    String::from_utf8(sample(name)).unwrap()
}

fn parse(bytes: impl AsRef<[u8]>, format: Format) -> Result<Shape, Error> {
    let mut options = ReadOptions::default();
    options.camera = Some(CameraFile::new([500.0; 2], [0.0; 2], 1.0).unwrap());
    read_bytes(bytes.as_ref(), format, &options)
}

#[track_caller]
fn mesh(bytes: impl AsRef<[u8]>, format: Format) -> Mesh {
    match parse(bytes, format) {
        Ok(Shape::Mesh(mesh)) => mesh,
        other => panic!("expected a mesh, but got {other:?}"),
    }
}

#[track_caller]
fn cloud(bytes: impl AsRef<[u8]>, format: Format) -> PointCloud {
    match parse(bytes, format) {
        Ok(Shape::Cloud(cloud)) => cloud,
        other => panic!("expected a cloud, but got {other:?}"),
    }
}

fn places(cloud: &PointCloud) -> Vec<[f64; 3]> {
    cloud.points().iter().map(|point| cloud.to_world(point).into()).collect()
}

/// By the divergence theorem, so it is positive only if the triangles are wound outward.
fn volume(mesh: &Mesh) -> f64 {
    mesh.corners().map(|[a, b, c]| f64::from(a.coords.dot(&b.coords.cross(&c.coords))) / 6.0).sum()
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T, Error>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "\"{message}\" does not say \"{cause}\"");
}

/// `bytes` with the first `from` replaced.
#[track_caller]
fn replaced(bytes: &[u8], from: &str, to: &str) -> Vec<u8> {
    let at = bytes.windows(from.len()).position(|it| it == from.as_bytes()).unwrap();
    [&bytes[..at], to.as_bytes(), &bytes[at + from.len()..]].concat()
}
