//! Any archive gives the reader an error or events, never a panic or a hang, and the same ones
//! however it is cut into partitions.

#![no_main]

#[path = "../../crates/formats/tests/otf2_reader/read_everything.rs"]
mod read_everything;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Each file begins with the mark of a chunk.
    let starts: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(b"\x03B")).collect();
    let ends = starts.iter().skip(1).copied().chain([bytes.len()]);
    let files: Vec<_> =
        starts.iter().zip(ends).take(8).map(|(&a, b)| bytes[a..b].to_vec()).collect();
    let [whole, cut] = [1 << 20, 211].map(|size| read_everything::read_everything(&files, size, 1));
    assert_eq!(whole.ok(), cut.ok());
});
