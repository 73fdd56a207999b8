use super::*;

fn floats(values: impl IntoIterator<Item = f64>) -> Vec<u8> {
    values.into_iter().flat_map(|value| (value as f32).to_le_bytes()).collect()
}

#[test]
fn a_kitti_scan_is_read_and_other_rows_of_floats_are_refused() {
    for reflectance in [0.0, 0.37, 200.0] {
        let scan = floats(PYRAMID.into_iter().flat_map(|[x, y, z]| [x, y, z, reflectance]));
        assert_eq!(places(&cloud(&scan, Format::Kitti)), PYRAMID);
        assert_fails(parse(&scan[..76], Format::Kitti), "KITTI");
    }
    // nuScenes has five floats a point, so four of its points are as long as five of KITTI's.
    assert_fails(parse(floats([-3.5, 2.5, -1.5, 9.0, 1.0].repeat(4)), Format::Kitti), "KITTI");
    let marked = f32::from_le_bytes([0xff, 0xfe, 0x80, 0x3f]).into();
    let scan = floats([marked, 2.0, 3.0, 0.0]);
    assert_eq!(places(&cloud(scan, Format::Kitti)), [[marked, 2.0, 3.0]]);
}

#[test]
fn a_bin_file_with_a_signature_is_of_that_format() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.bin"), sample("mesh-binary.ply")).unwrap();
    assert!(matches!(shapevote_io::read(folder.path().join("a.bin")), Ok(Shape::Mesh(_))));
}

#[cfg(feature = "las")]
mod las {
    use super::*;

    /// Where the points start, and the length of each.
    fn records(las: &[u8]) -> [usize; 2] {
        [96, 105].map(|at| u16::from_le_bytes([las[at], las[at + 1]]).into())
    }

    #[test]
    fn a_withheld_point_is_dropped_and_other_flags_mean_nothing() {
        for (name, withheld) in [("cloud-1.2.las", 0x80), ("cloud-1.4.las", 0x04)] {
            let mut las = sample(name);
            let [start, size] = records(&las);
            las[start + 15] = withheld;
            las[start + size + 15] = !withheld;
            let cloud = cloud(las, Format::Las);
            assert_eq!((places(&cloud), cloud.dropped()), (PYRAMID[1..].to_vec(), 1), "{name}");
        }
    }

    #[test]
    fn points_beyond_the_count_are_refused_but_extended_records_are_not() {
        let mut las = sample("cloud-1.2.las");
        las[107] = 3;
        assert_fails(parse(las, Format::Las), "counts 3 points, but the data holds 5");
        let mut las = sample("cloud-1.4.las");
        let end = las.len() as u64;
        las[235..243].copy_from_slice(&end.to_le_bytes());
        las[243] = 1;
        las.extend([7; 200]);
        assert_eq!(places(&cloud(las, Format::Las)), PYRAMID);
    }
}

#[cfg(feature = "laz")]
#[test]
fn a_laz_file_with_another_count_than_it_holds_is_refused() {
    for (name, at) in [("cloud-1.2.laz", 107), ("cloud-1.4.laz", 247)] {
        for count in [3, 9] {
            let mut laz = sample(name);
            laz[at] = count;
            assert_fails(parse(laz, Format::Las), "header counts");
        }
    }
}

#[cfg(feature = "laz")]
#[test]
fn a_laz_stream_that_no_coder_can_write_is_refused_before_it_is_decoded() {
    let mut laz = sample("cloud-1.2.laz");
    let start = u32::from_le_bytes(*laz[96..].first_chunk().unwrap()) as usize;
    let table = u64::from_le_bytes(*laz[start..].first_chunk().unwrap()) as usize;
    laz[table + 8..table + 12].fill(0xff);
    assert_fails(parse(laz, Format::Las), "arithmetic code");
}

#[cfg(feature = "e57")]
#[test]
fn e57_scans_are_moved_by_their_poses_and_lose_their_invalid_points() {
    use e57::{E57Writer, Quaternion, Record, RecordValue, Transform, Translation};
    let file = |scans: usize| {
        let mut bytes = std::io::Cursor::new(Vec::new());
        let mut writer = E57Writer::new(&mut bytes, "file").unwrap();
        for scan in 0..scans {
            let fields = [
                Record::SPHERICAL_RANGE_F64,
                Record::SPHERICAL_AZIMUTH_F64,
                Record::SPHERICAL_ELEVATION_F64,
                Record::SPHERICAL_INVALID_STATE,
            ];
            let mut points = writer.add_pointcloud("scan", fields.into()).unwrap();
            points.set_transform(Some(Transform {
                rotation: Quaternion { w: 0.5, x: 0.5, y: 0.5, z: 0.5 },
                translation: Translation { x: 10.0, y: 0.0, z: scan as f64 },
            }));
            for state in 0..3 {
                let values = [2.0, 0.0, 0.0].map(RecordValue::Double);
                points
                    .add_point(values.into_iter().chain([RecordValue::Integer(state)]).collect())
                    .unwrap();
            }
            points.finalize().unwrap();
        }
        writer.finalize().unwrap();
        drop(writer);
        cloud(bytes.get_ref(), Format::E57)
    };
    let (one, two) = (file(1), file(2));
    assert_eq!((places(&two), two.dropped()), (vec![[10.0, 2.0, 0.0], [10.0, 2.0, 1.0]], 4));
    assert_eq!([one.viewpoint(), two.viewpoint()], [Some([10.0, 0.0, 0.0].into()), None]);
}
