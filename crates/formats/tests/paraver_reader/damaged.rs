//! Traces with bytes changed, put in, taken out or cut off.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::random_traces::trace;
use crate::read_everything::read_everything;
use crate::reference::{self, PREAMBLE_LINES};

type Edit = (Index, usize, &'static [u8]);

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    const TEXTS: &[&[u8]] = &[
        b"",
        b":",
        b"\n",
        b"0",
        b"9",
        b"-",
        b".",
        b" ",
        b"\0",
        b"\xff",
        b",",
        b"(",
        b")",
        b"#",
        b"4294967295",
        b"9223372036854775808",
        b"99999999999999999999",
        b"\nVALUES\n",
        b"\nEVENT_TYPE\n",
        b" (overlap 1)",
    ];
    let removed = prop_oneof![20 => 0..3usize, 1 => Just(usize::MAX / 2)];
    vec((any::<Index>(), removed, select(TEXTS)), 1..4)
}

fn apply(edits: &[Edit], bytes: &mut Vec<u8>, from: usize) {
    for (index, removed, text) in edits {
        let at = from + index.index(bytes.len() - from + 1);
        bytes.splice(at..bytes.len().min(at + removed), text.iter().copied());
    }
}

proptest! {
    #![proptest_config(crate::seeded(600))]

    #[test]
    fn the_first_damaged_line_is_named(
        (dialect, mut files) in trace(true), edits in edits(),
        partition_bytes in 1..400u64, jobs in 1..4usize,
    ) {
        let lines = files[0].split_inclusive(|&byte| byte == b'\n');
        let first_record_end = lines.take(PREAMBLE_LINES + 1).map(<[u8]>::len).sum();
        apply(&edits, &mut files[0], first_record_end);
        match (read_everything(&files, partition_bytes, jobs), reference::read(&files[0], dialect)) {
            (Ok(_), Ok(_)) => {}
            (Err(said), Err(line)) => {
                let names_it = [':', '\n'].iter().any(|end| said.contains(&format!("line {line}{end}")));
                prop_assert!(names_it && said.contains("a.prv") && said.contains("help:"), "{line}: {said}");
            }
            (found, expected) => prop_assert!(false, "{:?}, but {:?}", found.err(), expected.err()),
        }
    }

    #[test]
    fn damage_in_any_file_gives_one_outcome_however_the_trace_is_cut(
        (_, mut files) in trace(false), file in 0..3usize, edits in edits(),
        is_short: bool, partition_bytes in 1..400u64,
    ) {
        // A short trace is mostly header.
        if is_short {
            let lines = files[0].split_inclusive(|&byte| byte == b'\n');
            files[0] = lines.take(PREAMBLE_LINES + 2).flatten().copied().collect();
        }
        apply(&edits, &mut files[file], 0);
        let [whole, cut] = [1 << 19, partition_bytes].map(|bytes| {
            read_everything(&files, bytes, 2).map(|mut all| {
                all.events.sort();
                all
            })
        });
        prop_assert_eq!(whole, cut);
    }
}
