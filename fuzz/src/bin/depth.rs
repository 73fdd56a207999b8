#![no_main]

use shapevote::io::Format;

// The first bytes decide which of the two gets far.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    shapevote_fuzz::read(bytes, Format::Png);
    shapevote_fuzz::read(bytes, Format::Tiff);
});
