//! How long the instances of one kernel or call take, in bounded memory.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Shape;

/// A doubling of the duration is cut into 2 to the power of this many buckets.
const FINE: u32 = 6;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Bucket {
    pub count: u64,
    pub ns: i128,
}

/// All in integers, so that the order of merging does not matter.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Durations {
    /// By the least duration that they can hold.
    pub buckets: BTreeMap<i64, Bucket>,
    pub shapes: BTreeMap<Shape, u64>,
}

/// The bounds of the bucket that holds `ns`, of `2^bits` for each doubling.
pub fn bounds(ns: i64, bits: u32) -> (i64, i64) {
    let shift = ns.max(1).ilog2().saturating_sub(bits);
    let from = ns >> shift << shift;
    (from, from.saturating_add(1 << shift))
}

impl Durations {
    pub fn add(&mut self, ns: i64, shape: Option<Shape>) {
        let bucket = self.buckets.entry(bounds(ns, FINE).0).or_default();
        (bucket.count, bucket.ns) = (bucket.count + 1, bucket.ns + i128::from(ns));
        shape.into_iter().for_each(|shape| *self.shapes.entry(shape).or_default() += 1);
    }

    pub fn merge(&mut self, other: &Self) {
        for (&from, more) in &other.buckets {
            let bucket = self.buckets.entry(from).or_default();
            (bucket.count, bucket.ns) = (bucket.count + more.count, bucket.ns + more.ns);
        }
        for (&shape, count) in &other.shapes {
            *self.shapes.entry(shape).or_default() += count;
        }
    }

    pub fn count(&self) -> u64 {
        self.buckets.values().map(|bucket| bucket.count).sum()
    }

    pub fn total_ns(&self) -> i128 {
        self.buckets.values().map(|bucket| bucket.ns).sum()
    }

    pub fn mean(&self) -> Option<f64> {
        crate::robust::share(self.total_ns(), self.count())
    }

    /// The mean of the bucket that holds it, so within 1.6%.
    pub fn quantile(&self, q: f64) -> Option<i64> {
        let (rank, mut seen) = (((self.count() as f64 * q).ceil() as u64).max(1), 0);
        let bucket = self.buckets.values().find(|bucket| {
            seen += bucket.count;
            seen >= rank
        })?;
        Some((bucket.ns / i128::from(bucket.count)) as i64)
    }

    /// The sum of the squared distances from the mean, less what lies within buckets.
    pub fn scatter(&self) -> f64 {
        let mean = self.mean().unwrap_or(0.0);
        let of = |&Bucket { count, ns }: &Bucket| {
            count as f64 * (ns as f64 / count as f64 - mean).powi(2)
        };
        self.buckets.values().map(of).sum()
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn quantiles_are_near_those_of_sorting(raw in vec((0..300i64, 0..30u32), 1..60), q in 0.0..=1.0) {
            let mut values: Vec<_> = raw.iter().map(|&(digits, shift)| digits << shift).collect();
            let mut halves = [Durations::default(), Durations::default()];
            values.iter().enumerate().for_each(|(at, &ns)| halves[at % 2].add(ns, None));
            let [mut all, other] = halves;
            all.merge(&other);
            prop_assert_eq!(all.total_ns(), i128::from(values.iter().sum::<i64>()));
            let exact = crate::robust::quantile(&mut values, q).unwrap();
            prop_assert!((all.quantile(q).unwrap() - exact).abs() <= exact / 64);
        }
    }
}
