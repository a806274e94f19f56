//! Tests of the public API, with SQLite itself as the reference.

mod damaged;
mod definitions;
mod files;
mod fixture;
mod plan;
mod random_tables;
mod read_everything;
mod records;
mod reference;
mod refusals;

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
