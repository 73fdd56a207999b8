#![no_main]

use shapevote::io::Format;

// The reader of `las`, with a time and a corpus of its own.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| shapevote_fuzz::read(bytes, Format::Las));
