//! Random small jobs give the tables of a plain model.

mod idle;
mod ranges;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::support::*;

fn config() -> Config {
    Config {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 400,
        ..Config::default()
    }
}

// A short axis makes crossing, nested, touching and empty spans common.
fn span(longest: i64) -> impl Strategy<Value = Span> {
    let length = prop_oneof![1 => Just(0), 5 => 0..=longest];
    (0..40_i64, length).prop_map(|(start, length)| start..start + length)
}

fn length(span: &Span) -> i64 {
    span.end - span.start
}

/// A quotient with one decimal. A half goes the way of its nearest double, or up if it is one.
fn tenths(dividend: i64, divisor: i64) -> String {
    let (quotient, is_exact) = (dividend as f64 / divisor as f64, 4 * dividend % divisor == 0);
    format!("{:.1}", if is_exact { quotient.next_up() } else { quotient })
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort();
    items
}
