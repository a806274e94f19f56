//! The readers that go through a file once, against plain ones that hold all of it.

mod chrome;
mod damage;
mod read_everything;
mod rocm;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use wakeline_formats::staged::Room;

fn seeded(cases: u32) -> Config {
    Config { rng_seed: RngSeed::Fixed(1), cases, failure_persistence: None, ..Config::default() }
}

/// So small that items straddle every bound.
fn room() -> impl Strategy<Value = Room> {
    (1..700usize, 1..5usize, 200..4000u64).prop_map(|(piece_bytes, pieces, sort_bytes)| Room {
        piece_bytes,
        pieces,
        sort_bytes,
    })
}
