use super::*;

const PADDED: &str =
    "FIELDS rgb x _ y z\nSIZE 2 4 1 8 2\nTYPE U F U F I\nCOUNT 3 1 4 1 1\nPOINTS 1\n";

#[test]
fn padding_counts_and_mixed_types_are_read_in_every_encoding() {
    let (x, y, z) = (1.5_f32.to_le_bytes(), 2.5_f64.to_le_bytes(), (-3_i16).to_le_bytes());
    // Compressed data has no padding: a literal, five copies of it, then fourteen literals.
    let packed = [[0, 9, 3 << 5, 0, 13].as_slice(), &x, &y, &z].concat();
    let sizes = [packed.len() as u32, 20].map(u32::to_le_bytes);
    for (encoding, data) in [
        ("ascii", b"9 9 9 1.5 2.5 -3".to_vec()),
        ("ascii", b"9 9 9 1.5 0 0 0 0 2.5 -3".to_vec()),
        ("binary", [[9; 6].as_slice(), &x, &[0; 4], &y, &z].concat()),
        ("binary_compressed", [sizes.as_flattened(), &packed].concat()),
    ] {
        let bytes = [format!("{PADDED}DATA {encoding}\n").into_bytes(), data].concat();
        assert_eq!(places(&cloud(bytes, Format::Pcd)), [[1.5, 2.5, -3.0]], "{encoding}");
    }
}

#[test]
fn a_viewpoint_other_than_the_identity_is_the_sensors_place() {
    for (pose, place) in [
        ("0 0 0 1 0 0 0", None),
        ("0 0 0 0 1 0 0", Some([0.0; 3].into())),
        ("7 8 9 1 0 0 0", Some([7.0, 8.0, 9.0].into())),
    ] {
        let cloud =
            cloud(replaced(&sample("cloud-binary.pcd"), "0 0 0 1 0 0 0", pose), Format::Pcd);
        assert_eq!((cloud.viewpoint(), places(&cloud)), (place, PYRAMID.to_vec()));
    }
}

#[test]
fn a_header_that_contradicts_itself_is_refused_by_line() {
    let text = sample_text("cloud-ascii.pcd");
    assert_fails(parse(text.replace("WIDTH 5", "WIDTH 4"), Format::Pcd), "line 10: POINTS");
    assert_fails(parse(text.replace("SIZE 4 ", "SIZE "), Format::Pcd), "line 4: SIZE");
    assert_fails(parse(text.replace("FIELDS x", "FIELDS a"), Format::Pcd), "no x, y and z");
}

#[test]
fn a_compressed_block_cannot_claim_more_than_it_can_hold() {
    let header = b"FIELDS x y z\nPOINTS 300000000\nDATA binary_compressed\n";
    let sizes = [2, 3_600_000_000_u32].map(u32::to_le_bytes);
    assert_fails(parse([header, sizes.as_flattened(), &[0, 0]].concat(), Format::Pcd), "damaged");
}

#[test]
fn a_page_of_padding_may_follow_the_data_but_nothing_else() {
    for name in ["cloud-binary.pcd", "cloud-compressed.pcd"] {
        let with = |tail: &[u8]| [&sample(name), tail].concat();
        assert_eq!(places(&cloud(with(&[0; 3900]), Format::Pcd)), PYRAMID);
        assert_fails(parse(with(&[0, 0, 154, 66]), Format::Pcd), "4 bytes follow");
        assert_fails(parse(with(&[0; 70_000]), Format::Pcd), "70000 bytes follow");
    }
}
