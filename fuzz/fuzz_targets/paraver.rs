//! Any `.prv`, `.pcf` and `.row` give the reader an error or events, never a panic or a hang, and
//! the same ones however the trace is cut into partitions.

#![no_main]

#[path = "../../crates/formats/tests/paraver_reader/read_everything.rs"]
mod read_everything;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(3, |&byte| byte == b'~');
    let files = std::array::from_fn(|_| parts.next().unwrap_or_default().to_vec());
    let [whole, cut] = [1 << 19, 61].map(|partition_bytes| {
        read_everything::read_everything(&files, partition_bytes, 1).map(|mut all| {
            all.events.sort();
            all
        })
    });
    assert_eq!(whole, cut);
});
