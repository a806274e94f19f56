//! Bytes changed, put in, taken out or cut off.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

pub type Edit = (Index, usize, &'static [u8]);

pub fn edit() -> impl Strategy<Value = Edit> {
    const TEXTS: &[&[u8]] = &[
        b"",
        b"\"",
        b"\\",
        b"{",
        b"}",
        b"[",
        b"]",
        b",",
        b":",
        b"\n",
        b"\0",
        b"\xff",
        b"-",
        b"e99",
        b"},{",
        b"}]",
        b"nan",
        b"\"\"",
        b"99999999999999999999",
    ];
    (any::<Index>(), 0..3usize, select(TEXTS))
}

pub fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let cut = any::<Index>().prop_map(|at| (at, usize::MAX / 2, &b""[..]));
    vec(prop_oneof![12 => edit(), 1 => cut], 1..4)
}

pub fn apply(edits: &[Edit], bytes: &mut Vec<u8>) {
    for (index, removed, text) in edits {
        let at = index.index(bytes.len() + 1);
        bytes.splice(at..bytes.len().min(at + removed), text.iter().copied());
    }
}
