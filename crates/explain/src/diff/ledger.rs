//! Time by name, and averages that still add up.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// What an instant is spent on. Where several apply, the earliest in this order counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Kernel,
    Copy,
    /// In a communication kernel or an MPI call, until the last partner arrives.
    Waiting,
    /// The rest of such a kernel or call.
    Transfer,
    /// One that has no known partner.
    Communication,
    /// A CUDA call, while the GPU is idle.
    Call,
    /// A state of the main thread other than running.
    State,
    /// The GPU is idle, and its host is in no recorded call.
    Idle,
    /// The same for a rank without a GPU, whose work this is.
    Compute,
}

impl Kind {
    pub fn is_busy(self) -> bool {
        matches!(self, Kind::Kernel | Kind::Copy | Kind::Compute)
    }

    pub fn is_communication(self) -> bool {
        matches!(self, Kind::Waiting | Kind::Transfer | Kind::Communication)
    }

    pub fn label(self) -> &'static str {
        match self {
            Kind::Kernel => "kernels",
            Kind::Copy => "copies",
            Kind::Waiting => "waiting for others",
            Kind::Transfer => "transfer",
            Kind::Communication => "unmatched communication",
            Kind::Call => "idle, in CUDA calls",
            Kind::State => "other states",
            Kind::Idle => "idle, in host code",
            Kind::Compute => "computing",
        }
    }

    /// `waiting in MPI_Wait`.
    pub fn describe(self, name: &str) -> String {
        match self {
            Kind::Kernel => format!("kernel {name}"),
            Kind::Waiting => format!("waiting in {name}"),
            Kind::Transfer => format!("transfer in {name}"),
            Kind::Call => format!("idle in {name}"),
            Kind::State => format!("state {name}"),
            Kind::Copy | Kind::Communication => name.into(),
            Kind::Idle | Kind::Compute => self.label().into(),
        }
    }
}

/// Names are text here, as ids differ between runs.
pub type Key = (Kind, Arc<str>);

/// The families of nested ranges, the outermost first.
pub type Path = Vec<Arc<str>>;

pub type Ledger<K> = BTreeMap<K, i128>;

/// For a worker's entries. Thousands of workers have the same names, which are sent and kept once.
pub mod shared_keys {
    use serde::{Deserialize, Deserializer, Serializer};
    use wakeline_model::portable::SharedText;

    use super::Key;

    pub fn serialize<S: Serializer>(entries: &[(Key, i128)], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(
            entries.iter().map(|((kind, name), ns)| (kind, SharedText(name.clone()), ns)),
        )
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<(Key, i128)>, D::Error> {
        let entries = Vec::deserialize(from)?.into_iter();
        Ok(entries.map(|(kind, SharedText(name), ns)| ((kind, name), ns)).collect())
    }
}

pub fn sum<K: Ord>(entries: impl IntoIterator<Item = (K, i128)>) -> Ledger<K> {
    let mut all = Ledger::new();
    add(&mut all, entries);
    all
}

pub fn add<K: Ord>(ledger: &mut Ledger<K>, entries: impl IntoIterator<Item = (K, i128)>) {
    for (key, ns) in entries.into_iter().filter(|&(_, ns)| ns != 0) {
        *ledger.entry(key).or_default() += ns;
    }
}

/// Divides each entry, so that the results add up to the divided total. The nanoseconds that
/// rounding down leaves over go to the entries that lost the most by it.
pub fn divide<K: Ord>(mut ledger: Ledger<K>, by: u64) -> Ledger<K> {
    let by = i128::from(by.max(1));
    let spare = ledger.values().map(|ns| ns % by).sum::<i128>() / by;
    let mut entries: Vec<_> = ledger.values_mut().collect();
    entries.sort_by_key(|ns| std::cmp::Reverse(**ns % by));
    for (place, ns) in (0..).zip(entries) {
        *ns = *ns / by + i128::from(place < spare);
    }
    ledger
}

pub fn mean<'a, K: Ord + Clone + 'a>(all: impl Iterator<Item = &'a Ledger<K>>) -> Ledger<K> {
    let mut count = 0;
    let total = sum(all.inspect(|_| count += 1).flatten().map(|(key, &ns)| (key.clone(), ns)));
    divide(total, count)
}

/// Each key of either, with both its times, the largest change first.
pub fn join<K: Ord + Clone>([a, b]: &[Ledger<K>; 2]) -> Vec<(K, i64, i64)> {
    let keys = a.keys().chain(b.keys().filter(|key| !a.contains_key(key)));
    let ns = |ledger: &Ledger<K>, key| ledger.get(key).map_or(0, |&ns| ns as i64);
    let mut all: Vec<_> = keys.map(|key| (key.clone(), ns(a, key), ns(b, key))).collect();
    all.retain(|&(_, a, b)| (a, b) != (0, 0));
    let size = |a: i64, b: i64| std::cmp::Reverse((a.abs_diff(b), a.max(b)));
    all.sort_by(|x, y| (size(x.1, x.2), &x.0).cmp(&(size(y.1, y.2), &y.0)));
    all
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
        fn divided_entries_add_up_and_are_off_by_less_than_one(times in vec(1..50i128, 0..12), by in 1..9u64) {
            let divided = divide(sum(times.iter().copied().enumerate()), by);
            let by = i128::from(by);
            prop_assert_eq!(divided.values().sum::<i128>(), times.iter().sum::<i128>() / by);
            prop_assert!(divided.iter().all(|(&at, ns)| (ns * by - times[at]).abs() < by));
        }
    }
}
