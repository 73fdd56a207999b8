use std::io;

use shapevote_geometry::{Camera, DepthImage};
use shapevote_io::{
    read, write_atomically, write_coloured_ply, write_depth_png, write_npy, write_pcd, write_ply,
};

use super::*;

#[test]
fn clouds_come_back_with_their_detail_normals_and_viewpoint() {
    let folder = tempfile::tempdir().unwrap();
    let [ply, pcd] = ["a.ply", "a.pcd"].map(|name| folder.path().join(name));
    for far in [0.0, 4_000_000.001] {
        let cloud = PointCloud::new(&PYRAMID.map(|[x, y, z]| [x + far, y, z])).unwrap();
        let cloud = cloud.with_normals(&[[0.0, -1.0, 0.0]; 5]).unwrap();
        let cloud = cloud.with_viewpoint(Some([far, 0.1, 9.0].into())).unwrap();
        write_pcd(&pcd, &cloud).unwrap();
        let shape = cloud.into();
        write_coloured_ply(&ply, &shape, &[[1, 2, 3]; 5]).unwrap();
        assert_eq!((&read(&ply).unwrap(), &read(&pcd).unwrap()), (&shape, &shape));
        assert_fails(write_coloured_ply(&ply, &shape, &[[0; 3]]), "expected 5 colours");
    }
}

#[test]
fn a_coloured_mesh_has_the_layout_that_viewers_expect() {
    let folder = tempfile::tempdir().unwrap();
    let shape = Mesh::new(&PYRAMID[..3], vec![[0, 1, 2]]).unwrap().into();
    write_coloured_ply(folder.path().join("a.ply"), &shape, &[[7, 8, 9]; 3]).unwrap();
    let mut expected = b"ply\nformat binary_little_endian 1.0\ncomment coloured by shapevote\n\
        element vertex 3\nproperty float x\n\
        property float y\nproperty float z\nproperty uchar red\nproperty uchar green\n\
        property uchar blue\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n"
        .to_vec();
    for corner in &PYRAMID[..3] {
        expected.extend(corner.iter().flat_map(|&it| (it as f32).to_le_bytes()).chain([7, 8, 9]));
    }
    expected.extend([3, 0, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0]);
    assert_eq!(std::fs::read(folder.path().join("a.ply")).unwrap(), expected);
}

#[test]
fn depths_come_back_to_within_a_step_and_no_reading_is_lost() {
    let folder = tempfile::tempdir().unwrap();
    let (path, camera) = (folder.path().join("a.png"), Camera::centred([2, 2], 99.5).unwrap());
    for (depths, step) in
        [([0.0, 1.0, 700.0, 65535.0], 0.0), ([0.0, 1e-9, 0.7, 2.5], 2.6 / 65535.0)]
    {
        write_depth_png(&path, &DepthImage::new(camera, depths.to_vec()).unwrap()).unwrap();
        let Shape::Depth(image) = read(&path).unwrap() else { panic!("no depth image") };
        assert_eq!(image.camera(), &camera);
        for (found, depth) in image.depths().iter().zip(depths) {
            assert!((found - depth).abs() <= step && (*found > 0.0) == (depth > 0.0), "{found}");
        }
    }
}

#[test]
fn a_matrix_is_written_row_by_row() {
    let folder = tempfile::tempdir().unwrap();
    let (path, values) = (folder.path().join("a.npy"), PYRAMID.map(|it| it.map(|x| x as f32)));
    write_npy(&path, values.as_flattened(), 3).unwrap();
    assert_eq!(places(&cloud(std::fs::read(&path).unwrap(), Format::Npy)), PYRAMID);
    assert_fails(write_npy(&path, values.as_flattened(), 4), "whole rows");
}

#[test]
fn a_write_that_meets_a_full_disk_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a");
    write_atomically(&path, |file| file.write_all(b"old")).unwrap();
    let result = write_atomically(&path, |file| {
        file.write_all(&vec![1; 1 << 20])?;
        assert_eq!(std::fs::read(&path)?, b"old");
        Err(io::ErrorKind::StorageFull.into())
    });
    assert!(matches!(result.unwrap_err().without_path(), Error::Io(_)));
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
    let shape = PointCloud::new(&PYRAMID).unwrap().into();
    assert_fails(write_ply(folder.path().join("absent/a.ply"), &shape), "a.ply");
}

#[cfg(unix)]
#[test]
fn permissions_and_links_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [plain, path, link] = ["plain", "a", "link"].map(|name| folder.path().join(name));
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    std::fs::write(&plain, "").unwrap();
    write_atomically(&path, |file| file.write_all(b"old")).unwrap();
    assert_eq!(mode(&path), mode(&plain));
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&path, &link).unwrap();
    write_atomically(&link, |file| file.write_all(b"new")).unwrap();
    assert_eq!((std::fs::read(&path).unwrap(), mode(&path)), (b"new".to_vec(), 0o640));
    assert!(link.is_symlink());
}

#[cfg(unix)]
#[test]
fn a_dangling_link_is_written_through_and_a_circle_is_an_error() {
    use std::os::unix::fs::symlink;
    let folder = tempfile::tempdir().unwrap();
    let [plain, path, link, circle] = ["plain", "a", "link", "o"].map(|it| folder.path().join(it));
    std::fs::write(&plain, "").unwrap();
    symlink("a", &link).unwrap();
    write_atomically(&link, |file| file.write_all(b"new")).unwrap();
    assert!(link.is_symlink() && std::fs::read(&path).unwrap() == b"new");
    assert_eq!(path.metadata().unwrap().permissions(), plain.metadata().unwrap().permissions());
    symlink("o", &circle).unwrap();
    assert_fails(write_atomically(&circle, |_| Ok(())), "circle");
}

#[cfg(unix)]
#[test]
fn the_longest_name_works_and_keeps_its_mode_and_group() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("n".repeat(255));
    let access = || path.metadata().map(|it| (it.mode(), it.gid())).unwrap();
    write_atomically(&path, |file| file.write_all(b"old")).unwrap();
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o660)).unwrap();
    // Only root may choose any group.
    chown(&path, None, Some(4321)).ok();
    let before = access();
    write_atomically(&path, |file| file.write_all(b"new")).unwrap();
    assert_eq!((std::fs::read(&path).unwrap(), access()), (b"new".to_vec(), before));
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_read_only_file_is_not_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a");
    std::fs::write(&path, "old").unwrap();
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(&path, permissions).unwrap();
    assert_fails(write_atomically(&path, |file| file.write_all(b"new")), "read-only");
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
}
