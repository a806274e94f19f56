//! Counts and sums by kind and name: the form in which two readings of a job are compared.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Total {
    count: i128,
    /// Of durations, or of values where the kind is a detail such as a size.
    sum: i128,
    starts: i128,
}

/// A kind, and a name within it.
type Key = (String, String);

#[derive(Default)]
pub struct Totals {
    totals: BTreeMap<Key, Total>,
    earliest: Option<i128>,
    events: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Times {
    /// The two time axes differ by one constant at most.
    Compare,
    Ignore,
}

impl Totals {
    pub fn add(&mut self, kind: &str, name: &str, start: i128, duration: i128) {
        self.events += 1;
        self.add_detail(kind, name, start, duration);
    }

    /// A number that belongs to an event, or another view of one that is already counted.
    pub fn add_detail(&mut self, kind: &str, name: &str, start: i128, value: i128) {
        // A `.pcf` cannot keep blanks around a label.
        let total = self.totals.entry((kind.into(), name.trim_matches(' ').into())).or_default();
        total.count += 1;
        total.sum += value;
        total.starts += start;
        self.earliest = Some(self.earliest.map_or(start, |earliest| earliest.min(start)));
    }

    pub fn events(&self) -> u64 {
        self.events
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.totals.keys().map(|(_, name)| name.as_str())
    }

    /// One line for each kind and name in which we differ from `reference`.
    pub fn differences(&self, reference: &Self, times: Times) -> Vec<String> {
        let keys: BTreeSet<_> = self.totals.keys().chain(reference.totals.keys()).collect();
        let pairs = || keys.iter().map(|&key| (key, self.total(key), reference.total(key)));
        let mut lines = Vec::new();
        for ((kind, name), ours, theirs) in pairs() {
            if (ours.count, ours.sum) != (theirs.count, theirs.sum) {
                lines.push(format!(
                    "{kind} {:?}: count {} and sum {}, but expected {} and {}",
                    format!("{name:.60}"),
                    ours.count,
                    ours.sum,
                    theirs.count,
                    theirs.sum
                ));
            }
        }
        // A missing event can move the origin, and with it every start.
        if lines.is_empty() && times == Times::Compare {
            for ((kind, name), ours, theirs) in pairs() {
                let late = (ours.starts - theirs.starts) as f64 / ours.count as f64;
                if ours.starts != theirs.starts {
                    lines.push(format!("{kind} {name:.60}: starts {late} ns late on average"));
                }
            }
        }
        lines
    }

    /// With starts counted from the earliest event.
    fn total(&self, key: &Key) -> Total {
        let total = self.totals.get(key).copied().unwrap_or_default();
        Total { starts: total.starts - total.count * self.earliest.unwrap_or(0), ..total }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kernels(events: &[(&str, i128, i128)]) -> Totals {
        let mut totals = Totals::default();
        for &(name, start, duration) in events {
            totals.add("kernel", name, start, duration);
        }
        totals
    }

    #[test]
    fn only_a_common_shift_is_forgiven() {
        let reference = kernels(&[("a", 0, 5), ("b", 10, 0)]);
        let differences = |events| kernels(events).differences(&reference, Times::Compare).len();
        assert_eq!(differences(&[("a", 100, 5), ("b", 110, 0)]), 0);
        assert_eq!(differences(&[("a", 100, 5), ("b", 111, 0)]), 1, "moved");
        assert_eq!(differences(&[("a", 0, 6), ("b", 10, 0)]), 1, "longer");
        assert_eq!(differences(&[("a", 0, 5)]), 1, "lost");
        assert_eq!(differences(&[("a", 0, 5), ("b", 10, 0), ("c", 3, 0)]), 1, "invented");
        assert_eq!(differences(&[("b", 0, 5), ("a", 10, 0)]), 2, "names swapped");
    }
}
