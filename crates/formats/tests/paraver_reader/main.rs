//! The Paraver reader against a plain one that takes a line at a time.

mod damaged;
mod random_traces;
mod read_everything;
mod reference;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use random_traces::{Dialect, trace};
use read_everything::read_everything;

fn seeded(cases: u32) -> Config {
    Config { rng_seed: RngSeed::Fixed(1), cases, failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn sorted_traces_give_the_same_events_in_the_same_order_however_they_are_cut(
        (dialect, files) in trace(true), partition_bytes in 1..400u64, jobs in 1..4usize,
    ) {
        let found = read_everything(&files, partition_bytes, jobs).unwrap();
        prop_assert_eq!(found, reference::read(&files[0], dialect).unwrap());
    }

    #[test]
    fn unsorted_traces_give_the_same_events(
        (dialect, files) in trace(false), partition_bytes in 1..400u64, jobs in 1..4usize,
    ) {
        let mut found = read_everything(&files, partition_bytes, jobs).unwrap();
        let mut expected = reference::read(&files[0], dialect).unwrap();
        found.events.sort();
        expected.events.sort();
        prop_assert_eq!(found, expected);
    }
}

#[test]
fn lines_longer_than_a_chunk_and_files_of_many_chunks_are_read_whole() {
    let mut files = Dialect::Extrae.files("");
    for time in 0..3000 {
        let filler = ":40000033:1".repeat(if time % 1000 == 7 { 30_000 } else { time % 9 });
        let call = time % 2;
        files[0]
            .extend(format!("2:0:1:1:1:{time}{filler}:50000001:{call}:42000050:{time}\n").bytes());
    }
    let expected = reference::read(&files[0], Dialect::Extrae).unwrap();
    assert_eq!(expected.events.len(), 4500);
    for partition_bytes in [5_000, 70_000, 1 << 19] {
        assert_eq!(read_everything(&files, partition_bytes, 2).unwrap(), expected);
    }
}
