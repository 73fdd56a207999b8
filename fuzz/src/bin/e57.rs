#![no_main]

use shapevote::io::Format;

// Each page gets its checksum, so that damage reaches the decoder behind it.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut bytes = bytes.to_vec();
    for page in bytes.as_chunks_mut::<1024>().0 {
        let (data, checksum) = page.split_at_mut(1020);
        checksum.copy_from_slice(&crc32c::crc32c(data).to_be_bytes());
    }
    shapevote_fuzz::read(&bytes, Format::E57);
});
